/* Slopes for named outputs that are printed with fewer digits than the curves.
 *
 * The fit's differences are sized for the curves, and may move such an output by less than its last
 * digit. It then gets longer, central ones, at two models a parameter. */
#ifndef TASKFARM_SEARCH_ERRORS_OUTPUT_SLOPES_H
#define TASKFARM_SEARCH_ERRORS_OUTPUT_SLOPES_H

#include "search/errors/covariance.h"
#include "search/method.h"

/* Needs the fit's Jacobian, and mends its rows of the outputs. */
extern const method_t output_slopes_method;

/* Whether rounding has spoilt the slopes that an output's error rests on. */
bool output_slopes_are_coarse(const covariance_t *covariance, const findings_t *findings,
                              int output);

#endif
