/* Turns a model's residuals into scores, whose squares add up to the posterior's chi-square.
 *
 * A score is a residual over its noise, whatever its weight. Where rows are correlated, the scores
 * are stretched along the directions in which the parameters move them, so that a linear fit gets
 * the covariance of covariance.h. That is the adjustment of Chandler and Bate, "Inference for
 * clustered data using the independence loglikelihood", 2007, made on the residuals. */
#ifndef TASKFARM_SEARCH_ERRORS_LIKELIHOOD_H
#define TASKFARM_SEARCH_ERRORS_LIKELIHOOD_H

#include "search/errors/whole.h"

typedef struct {
    const whole_t *whole;
    double *inverse_noises; /* per row of `fit`; a copy shares them */
    int direction_count;
    double *directions, *stretches;
    arena_t *arena;
} likelihood_t;

likelihood_t likelihood_make(const whole_t *whole, arena_t *arena);
/* Noise that was estimated at the best model includes what a scan has had to yield to heavier ones.
 * This estimates it again, where the scans' own noises put the minimum. The Jacobian is at x. */
void likelihood_estimate_noise(likelihood_t *l, const jacobian_t *jacobian, const double *x,
                               const double *fit);
/* Finds the stretches, and turns the Jacobian into that of the scores. */
void likelihood_adjust(likelihood_t *l, jacobian_t *jacobian);
/* Works in place. */
void likelihood_score(const likelihood_t *l, double *fit);

#endif
