/* Points for a fit to try where the slope is no guide. Each call adds to a batch on the line. */
#ifndef TASKFARM_SEARCH_EXPLORE_H
#define TASKFARM_SEARCH_EXPLORE_H

#include "search/batch.h"

/* The start values in round 0; then two points on each axis, three times as far out in each round.
 */
void explore_start(batch_t *batch, int round);
/* `x` with one parameter halved, and doubled, again and again. */
void explore_magnitudes(batch_t *batch, const double *x, int axis);

#endif
