/* How a scan's calculated curve is to be compared with its measurement. fit/ compares them. */
#ifndef TASKFARM_LOAD_COMPARISON_H
#define TASKFARM_LOAD_COMPARISON_H

#include "load/points.h"

/* Reads `modulation`. For a measured scan it also reads `transform`, `scale`, `rfactor` and
 * `point_weight`, and prepares the measurement's side of the comparison. */
void load_comparison(const points_t *points, scan_t *scan);

#endif
