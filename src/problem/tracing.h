/* Follows the noise of a scan's points into rows that mix them. The background of a modulation is
 * made of the noisy points themselves; and each value of a linear transform is a sum over all
 * points, whose weighted noise may differ a hundredfold. */
#ifndef TASKFARM_PROBLEM_TRACING_H
#define TASKFARM_PROBLEM_TRACING_H

#include "problem/block.h"

/* Gives how the noise of points without deviations varies along a smooth curve, with a mean square
 * near 1. */
void tracing_roughness(const measurement_t *points, double *deviations);
/* The rows, each over its deviation, are L times the points, each over its own. This gives L' times
 * a vector. */
void tracing_pull_back(const block_t *block, const double *deviations, const double *of_rows,
                       double *of_points);

#endif
