/* The comparisons that need a scan along one axis: a background, a transform, Pendry's R. */
#ifndef TASKFARM_LOAD_LINE_SETTINGS_H
#define TASKFARM_LOAD_LINE_SETTINGS_H

#include "load/points.h"

/* The scan's `points` must have been set. It may replace its `data`. */
void load_line_settings(const points_t *points, scan_t *scan);

#endif
