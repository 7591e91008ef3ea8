/* Minimising a quadratic within a ball: the trust region subproblem.
 *
 * The solution is the Newton step for curvatures that are all raised by one shift (Moré and
 * Sorensen, "Computing a Trust Region Step", 1983). The problems here are small, so the shift is
 * found by bisection in the Hessian's eigenvectors, and not by repeated factorisation. A variable
 * that meets a bound is held there and never released, so with bounds the step may not be the best.
 */
#ifndef TASKFARM_SEARCH_NUMERIC_TRUST_H
#define TASKFARM_SEARCH_NUMERIC_TRUST_H

#include <stdbool.h>

/* Minimises the sum of slope * step + curvature * step^2 / 2 over |step| <= radius. */
void trust_diagonal(int n, const double *slope, const double *curvature, double radius,
                    double *step);
/* Nearly minimises gradient.step + step.hessian.step / 2 over |step| <= radius and
 * low <= step <= high, where low <= 0 <= high. Returns the quadratic's value there. */
double trust_step(int n, const double *gradient, const double *hessian, double radius,
                  const double *low, const double *high, double *step);
/* Whether a variable whose step is bounded so is on a bound, and would go downhill through it. */
bool trust_is_blocked(double slope, double low, double high);

#endif
