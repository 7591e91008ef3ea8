/* A trust region step for many bounded variables and a convex quadratic.
 *
 * trust.h decomposes the Hessian anew for each variable that meets a bound, which takes minutes
 * with hundreds of them. This holds and releases all at once, by the primal-dual active set method,
 * and finds the shift by Newton's method on Cholesky factors (Moré and Sorensen, 1983). */
#ifndef TASKFARM_SEARCH_NUMERIC_BOXED_H
#define TASKFARM_SEARCH_NUMERIC_BOXED_H

/* As trust_step. */
void boxed_step(int n, const double *gradient, const double *hessian, double radius,
                const double *low, const double *high, double *step);

#endif
