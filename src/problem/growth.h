/* Whether a fit's residuals show noise that grows with the curve, or along the scan. The variances
 * that are tried are a floor plus the curve, as for counts, or its square; and an exponential of
 * the row. They are judged as in streaks.h. */
#ifndef TASKFARM_PROBLEM_GROWTH_H
#define TASKFARM_PROBLEM_GROWTH_H

#include "linalg/matrix.h"

typedef struct {
    /* At most one of these is above 0, and none if the deviations are not seen to grow. */
    double power;    /* of the curve that they go with */
    double trend;    /* the last one over the first */
    double evidence; /* ln of the odds for that, were the noise white */
} growth_t;

static inline bool growth_is_seen(growth_t growth) {
    return growth.power > 0 || growth.trend > 0;
}

/* If they grow, it sets their `sizes`, whose mean square is 1, and replaces the residuals and the
 * basis by those of a fit that is weighted by them. `correlation` is that of neighbours, which
 * feigns evidence. */
growth_t growth_find(const double *curve, double correlation, double *residuals, matrix_t basis,
                     double *sizes);

#endif
