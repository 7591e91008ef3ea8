/* Losses that give outliers less say than squares do. With z = (c - e) / s they are
 *
 *   huber    z^2 up to |z| = k, and 2 k |z| - k^2 beyond, with k = 1.345
 *   cauchy   k^2 ln(1 + z^2 / k^2), with k = 2.385
 *
 * Those are the usual constants, which keep 95 % of the efficiency of squares on normal noise. */
#ifndef TASKFARM_FIT_LOSS_H
#define TASKFARM_FIT_LOSS_H

#include "project/comparison.h"

/* By loss_kind_t; NULL-terminated. */
extern const char *const loss_names[];

/* The difference whose square is the loss of this one, in the units of the data. */
double loss_soften(const measurement_t *data, size_t point, double difference);
/* The share of its weight that the point has in a step of reweighted least squares. */
double loss_share(const measurement_t *data, size_t point, double difference);
/* The slope of that share times the difference: the loss's curvature over that of a square. */
double loss_slope(const measurement_t *data, size_t point, double difference);

#endif
