/* How far a whole model is from all that is known:
 *
 *   (sum of weight * R over the scans + sum of squared residuals of observations and priors)
 *   / sum of the weights
 *
 * The scans with Pendry's R share one numerator and one denominator. */
#ifndef TASKFARM_FIT_MISFIT_H
#define TASKFARM_FIT_MISFIT_H

#include "fit/residuals.h"

/* Borrows all that it points to. */
typedef struct {
    const project_t *project;
    const named_t *parameters;
    const double *weights; /* per scan */
    /* Each scan's curve at its positions, one after another, and then each observed value. */
    const double *predicted;
} prediction_t;

/* How many numbers `predicted` has. */
size_t misfit_size(const project_t *project);
/* Whether the misfit is the sum of the squares of the residuals. */
bool misfit_is_squares(const project_t *project);
/* Whether misfit_for_search can differ from misfit_compute. */
bool misfit_may_be_inverted(const project_t *project);

/* `rfactors` gets each measured scan's own, unless it is NULL. */
int misfit_compute(const prediction_t *prediction, double *misfit, double *rfactors, err_t *err);
/* As compare_scan_for_search has it. The caller clears the residuals, also after a failure. */
int misfit_for_search(const prediction_t *prediction, double *misfit, residuals_t *residuals,
                      err_t *err);

#endif
