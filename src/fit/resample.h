/* A curve's values at other positions, by splines along one axis after another.
 *
 * The points need not be a full grid: those that agree in all axes but the last form a line, the
 * lines that agree in all but the one before form a sheet, and so on. */
#ifndef TASKFARM_FIT_RESAMPLE_H
#define TASKFARM_FIT_RESAMPLE_H

#include "data/positions.h"
#include "project/comparison.h"

/* Both sets of positions have the same axes. Fails if one of `to` is not covered. */
int resample(const shaping_t *shaping, const positions_t *from, const double *curve,
             const positions_t *to, double *out, err_t *err);

#endif
