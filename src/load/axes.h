/* A scan's `axes`: positions to calculate, where nothing was measured. */
#ifndef TASKFARM_LOAD_AXES_H
#define TASKFARM_LOAD_AXES_H

#include "load/loader.h"

/* Makes every combination of the axes' values. The last axis varies fastest. */
void load_axes(loader_t *l, const ynode_t *map, positions_t *positions);

#endif
