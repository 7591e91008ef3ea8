/* The fit in all its real parameters, the cheap ones too, as a profile and the posterior see it. */
#ifndef TASKFARM_SEARCH_ERRORS_WHOLE_H
#define TASKFARM_SEARCH_ERRORS_WHOLE_H

#include "search/batch.h"
#include "search/errors/covariance.h"

/* The arena owns the arrays, which have a number for each axis of the context's space. */
typedef struct {
    covariance_t covariance;
    int rows;               /* without passengers */
    double *low, *high;     /* on the line */
    double *sizes;          /* an error, or else a share of the size */
    double *steps;          /* for differences */
    double *errors, *rises; /* see covariance.h; NaN if undetermined */
    double *following;      /* per axis: how each other one follows a step along it */
} whole_t;

void whole_init(whole_t *whole, batch_t *batch);
/* Adds x to the batch, and a neighbour along each axis. */
void whole_propose_slopes(const whole_t *whole, batch_t *batch, const double *x);
/* Fills in the `fit` columns from those points, of which x is `first`. Returns false if any has
 * failed. */
bool whole_take_slopes(const whole_t *whole, const batch_t *batch, int first, jacobian_t *jacobian);

#endif
