/* The mean, the scatter and the quantiles of a sample. */
#ifndef TASKFARM_DESIGN_STATISTICS_H
#define TASKFARM_DESIGN_STATISTICS_H

#include <stddef.h>

typedef struct {
    double mean, error, s;
    double q05, q50, q95;
    size_t count;
    double bearers; /* how many of the values the variance rests on, in effect */
} statistics_t;

/* Of the values that are not NaN. The error is that of independent draws. Where few values bear
 * the variance, it is widened as Student's t says for so many degrees of freedom. */
statistics_t statistics_of(size_t count, const double *values);

#endif
