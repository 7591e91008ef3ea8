/* All that a fit has an estimate of: the varied parameters, the derived values that follow from
 * them, the named outputs and the scales. */
#ifndef TASKFARM_SEARCH_ERRORS_QUANTITIES_H
#define TASKFARM_SEARCH_ERRORS_QUANTITIES_H

#include "search/errors/covariance.h"
#include "search/errors/quantity.h"

typedef struct {
    quantity_t *items; /* the real parameters come first */
    int count, parameter_count;
} quantities_t;

/* The values are the best model's. Without `has_errors`, they are all that is known. The
 * covariance's arena owns the result. */
quantities_t quantities_list(covariance_t *covariance, const findings_t *findings, bool has_errors);

#endif
