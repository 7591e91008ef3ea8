/* The prior of an array whose elements are correlated.
 *
 * With u the elements, or their logarithms, it is normal with the covariance s^2 R. If R = L L',
 * the residuals L^-1 (u - mean) / s are independent, and have a deviation of 1. */
#ifndef TASKFARM_PROBLEM_PRIOR_H
#define TASKFARM_PROBLEM_PRIOR_H

#include "linalg/matrix.h"
#include "project/array.h"

static inline bool prior_is_correlated(const parameter_t *p) {
    return p->array && p->array->correlation != CORRELATION_NONE;
}

/* Takes over R, for CORRELATION_GIVEN. False unless it is positive definite. */
bool prior_give(array_t *array, matrix_t correlations);
/* A view of L. The first call for an array takes a time of the order of its size cubed. Once
 * cancel_requested it is left unfinished, for the next call to go on with. */
matrix_t prior_factor(const array_t *array);
/* Gives those residuals, for the caller to free. `parameters` are all of the model's. */
double *prior_residuals(const model_spec_t *model, const array_t *array, const named_t *parameters);

#endif
