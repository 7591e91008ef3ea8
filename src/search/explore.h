/* Points for a fit to try where the slope is no guide. Each call adds to a batch on the line. */
#ifndef TASKFARM_SEARCH_EXPLORE_H
#define TASKFARM_SEARCH_EXPLORE_H

#include "search/batch.h"

/* Round 0 adds the start values. Later rounds add two points on each axis, ever farther out. */
void explore_start(batch_t *batch, int round);
/* Adds `x` with one parameter halved, and doubled, again and again. */
void explore_magnitudes(batch_t *batch, const double *x, int axis);

#endif
