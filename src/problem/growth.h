/* Whether a fit's residuals show noise whose size varies otherwise than is assumed. The variances
 * that are tried are a floor plus the curve, as for counts, or its square; an exponential of the
 * row; and a constant in the place of the given ones, which may be no more than the scatter of a
 * few readings. They are judged as in streaks.h. */
#ifndef TASKFARM_PROBLEM_GROWTH_H
#define TASKFARM_PROBLEM_GROWTH_H

#include "problem/features.h"

typedef struct {
    /* At most one of these three is set, and none if the deviations are as assumed. */
    double power;    /* of the curve that they go with */
    double trend;    /* the last one over the first */
    bool is_even;    /* they are all the same */
    double evidence; /* ln of the odds for that, were the noise white */
} growth_t;

static inline bool growth_is_seen(growth_t growth) {
    return growth.power > 0 || growth.trend > 0 || growth.is_even;
}

/* If that is seen, it sets their `sizes` over the assumed ones, whose mean square is 1, and
 * replaces the scan's residuals and directions by those of a fit that is weighted by them.
 * `correlation` is that of neighbours, which feigns evidence. */
growth_t growth_find(const fitted_scan_t *scan, double correlation, double *sizes);

#endif
