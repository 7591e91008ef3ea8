/* Loess: at each point, a straight line fitted to the nearest points with tricube weights. */
#ifndef TASKFARM_FIT_LOESS_H
#define TASKFARM_FIT_LOESS_H

#include <stddef.h>

/* `x` is ascending. `span` is the share of the points in each local fit. */
void loess_smooth(const double *x, const double *y, size_t count, double span, double *smooth);
/* The smooth curve is a matrix times y. This multiplies by its transpose. In large neighbourhoods,
 * points that are close together share a row of it. */
void loess_transpose(const double *x, const double *amounts, size_t count, double span,
                     double *shares);

#endif
