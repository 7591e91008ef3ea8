/* How much of a fit's residuals is the rounding of printed numbers, where it has several parts.
 *
 * A stored model has one relative noise, that of its coarsest curve. That overstates the noise of
 * the other curves, and leaves out that of the observations, whose digits are the calculator's too.
 */
#ifndef TASKFARM_SEARCH_ROUNDING_H
#define TASKFARM_SEARCH_ROUNDING_H

#include "search/findings.h"

/* Sets the residuals' `rounding`, from the model's prediction and its stored noise. */
void rounding_of_curves(const project_t *project, const double *predicted, outcome_t *outcome);
/* Sets the outcome's noise from that, and from the digits that the observations have shown. */
void rounding_set_noise(const project_t *project, const findings_t *findings, outcome_t *outcome);

#endif
