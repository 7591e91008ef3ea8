/* The errors and correlations at the end of a least-squares fit.
 *
 * They are the usual linear ones, the roots of the diagonal of (J'J)^-1 times the variance of a
 * residual. They are left out if the columns of J are dependent to within their own error.
 *
 * A search's Jacobian is taken with the cheap parameters c following the others p, at the rates
 * D = dc/dp that its passenger rows show. With a column added for each c alone, it is the Jacobian
 * in p and u = c - D p; the covariance is found in those, and turned into that of p and c. */
#ifndef TASKFARM_SEARCH_NUMERIC_ERRORS_H
#define TASKFARM_SEARCH_NUMERIC_ERRORS_H

#include "search/method.h"
#include "search/numeric/jacobian.h"

typedef struct {
    context_t *context;
    const outcome_t *at;
    const jacobian_t *jacobian; /* along the context's axes, which may be none */
    const double *x;            /* on the line */
    const bool *dead;           /* per axis: the output does not respond */
    double tolerance;           /* the relative error of the columns */
} errors_t;

bool errors_are_undetermined(const errors_t *errors);
/* Writes the context's `fit`. */
void errors_report(const errors_t *errors);

#endif
