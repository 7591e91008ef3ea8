/* What a fit's residuals say about the correlation of the noise along a scan.
 *
 * Stationary noise is nearly independent in the basis of cosines, so a model of it is a spectrum. A
 * fit takes the slowest part of the noise along, which is the part that matters for its errors; the
 * restricted likelihood (Patterson and Thompson, Biometrika 58, 1971) allows for that. The models
 * are white noise plus autoregressive noise, of all lengths and shares, or plus flicker noise, and
 * the result is their mean by probability. A model that lacks something leaves a pattern that is
 * smoother, or one of the shapes of features.h. */
#ifndef TASKFARM_PROBLEM_STREAKS_H
#define TASKFARM_PROBLEM_STREAKS_H

#include "problem/features.h"

typedef struct {
    bool is_tested;     /* there were enough points for a spectrum */
    double evidence;    /* ln of the odds for correlated noise against white, from even ones */
    double pattern;     /* the same for the likeliest pattern, with any noise */
    double correlation; /* of neighbours, by the spectrum */
} streaks_t;

/* `power` gets the variance of each cosine, from the constant on, if the noise is correlated. */
streaks_t streaks_find(const fitted_scan_t *scan, double *power);

/* Other scans hold the rest of some directions, and count as one more residual for each. Returns
 * the sum of their squares, and adds them to the degrees of freedom. The columns must be
 * orthogonal. */
double streaks_rest(const double *residuals, matrix_t basis, double *freedom);

/* The orthonormal cosine transform, which may be in place. */
void streaks_transform(int count, const double *values, double *cosines);

#endif
