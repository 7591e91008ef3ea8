/* How much a curve has lost by being printed with few digits. Searches choose their steps by it. */
#ifndef TASKFARM_CALC_OUTPUT_NOISE_H
#define TASKFARM_CALC_OUTPUT_NOISE_H

#include "data/number.h"

/* The length of the rounding errors over the length of the curve, or 0 for a curve of zeros. */
double noise_of_curve(const precision_t *precision, const double *curve, size_t count);

#endif
