/* The derived values as functions of the parameters, near the best model. They cost no run, so one
 * that bends within the errors need not be taken for straight. */
#ifndef TASKFARM_SEARCH_ERRORS_FORMULAS_H
#define TASKFARM_SEARCH_ERRORS_FORMULAS_H

#include "search/errors/covariance.h"
#include "search/errors/quantity.h"

typedef struct {
    const covariance_t *covariance;
    const value_t *values;        /* of the best model, with its fitted parameters */
    const quantity_t *parameters; /* those that have errors */
    int parameter_count;
} formulas_t;

/* Gives each derived value with those parameters moved on the line; NaN for a text. */
void formulas_evaluate(const formulas_t *f, const double *move, double *out);
/* `derived` has a quantity for each. One that bends gets the interval that it has over draws of the
 * parameters from their linear errors. */
void formulas_follow_bends(const formulas_t *f, quantity_t *derived);

#endif
