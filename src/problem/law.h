/* Deviations that are a formula of the expected value or of parameters; see noise_law_t.
 *
 * With only the expected value m, the misfit of a measured y is the quasi-deviance of Wedderburn
 * (Biometrika 61, 1974): twice the integral of (t - y) / s(t)^2 from y to m. That is Poisson's
 * likelihood for s = sqrt(m), the binomial for sqrt(m (1 - m) / n), the gamma distribution's for s
 * in proportion to m, and the plain square for a constant; its minimum has no bias for any noise of
 * that variance. With parameters that are fitted the noise is taken to be normal, and the problem
 * adds the logarithms of the deviations. */
#ifndef TASKFARM_PROBLEM_LAW_H
#define TASKFARM_PROBLEM_LAW_H

#include "project/project.h"

/* Completes a law that has its formula and columns, and gives deviations that need no curve. After
 * a failure `point` is the one at fault. */
int law_prepare(noise_law_t *law, const measurement_t *data, double *sigma, size_t *point,
                err_t *err);

/* `model` has the parameters and derived values. If it is NULL their start values stand in. */
int law_deviations(const measurement_t *data, const vars_t *model, const double *expected,
                   double *sigma, err_t *err);
/* The signed root of each point's misfit, given those deviations. */
int law_scores(const measurement_t *data, const vars_t *model, const double *expected,
               const double *sigma, double *scores, err_t *err);
/* What a point's -ln L has besides half the square of that and ln sqrt(2 pi). */
double law_log_deviation(const measurement_t *data, size_t point, double sigma);

#endif
