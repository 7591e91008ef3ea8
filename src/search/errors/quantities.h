/* All that a fit has an estimate of: the varied parameters, the derived values that follow from
 * them, the named outputs and the scales. */
#ifndef TASKFARM_SEARCH_ERRORS_QUANTITIES_H
#define TASKFARM_SEARCH_ERRORS_QUANTITIES_H

#include "search/errors/covariance.h"

typedef struct {
    const char *name;
    const parameter_t *parameter; /* NULL if it is none */
    double value;
    double *gradient; /* see covariance.h; for a parameter, on the line */
    bool undetermined;
    double linear_error; /* these are NaN if they are not known */
    double error, low, high;
} quantity_t;

typedef struct {
    quantity_t *items; /* the real parameters come first */
    int count, parameter_count;
} quantities_t;

/* The values are the best model's. Without `has_errors`, they are all that is known. The
 * covariance's arena owns the result. */
quantities_t quantities_list(covariance_t *covariance, const findings_t *findings, bool has_errors);

#endif
