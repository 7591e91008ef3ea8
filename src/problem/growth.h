/* Whether a fit's residuals show noise that grows with the curve. The variances that are tried are
 * a floor plus the curve, as for counts, or its square; they are judged as in streaks.h. */
#ifndef TASKFARM_PROBLEM_GROWTH_H
#define TASKFARM_PROBLEM_GROWTH_H

#include "linalg/matrix.h"

typedef struct {
    double power;    /* of the curve that the deviations go with; 0 if they are not seen to grow */
    double evidence; /* ln of the odds for that, were the noise white */
} growth_t;

/* If they grow, it sets their `sizes`, whose mean square is 1, and replaces the residuals and the
 * basis by those of a fit that is weighted by them. `correlation` is that of neighbours, which
 * feigns evidence. */
growth_t growth_find(const double *curve, double correlation, double *residuals, matrix_t basis,
                     double *sizes);

#endif
