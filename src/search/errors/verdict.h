/* What speaks against a fit, in plain words and with what to do about it. */
#ifndef TASKFARM_SEARCH_ERRORS_VERDICT_H
#define TASKFARM_SEARCH_ERRORS_VERDICT_H

#include "search/errors/quantities.h"

typedef struct {
    double points, independent, freedom;
    double chi2; /* NaN unless all data have deviations */
} goodness_t;

typedef enum {
    PROGRESS_CONVERGED, /* or within an error of it */
    PROGRESS_SHORT,     /* of the minimum, or it is not known how far that is */
    PROGRESS_UNMEASURED /* the search has ended, but there is no Jacobian to be had */
} progress_t;

/* Borrows what it points to. */
typedef struct {
    const findings_t *findings;
    const covariance_t *covariance;
    quantities_t quantities;
    goodness_t goodness;
    progress_t progress;
} fit_facts_t;

/* Appends the members `warnings`, `advice` and `undetermined` to an open JSON object. */
void verdict_write(const fit_facts_t *facts, buf_t *out);

#endif
