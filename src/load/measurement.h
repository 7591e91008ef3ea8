/* A scan's `file`: its positions, intensities and deviations, from a table. */
#ifndef TASKFARM_LOAD_MEASUREMENT_H
#define TASKFARM_LOAD_MEASUREMENT_H

#include "load/points.h"

void load_measurement(points_t *points, const ynode_t *file, scan_t *scan);
/* Call it after the last scan. */
void load_measurements_end(loader_t *l);

#endif
