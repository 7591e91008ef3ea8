/* How good a model is, in a number that users know. The misfit is a mean over the scans, and beside
 * fitted noise only some rising function of the likelihood. */
#ifndef TASKFARM_PROBLEM_MEASURE_H
#define TASKFARM_PROBLEM_MEASURE_H

#include "problem/residuals.h"
#include "util/buf.h"

/* Appends the member `measure` to an open JSON object. It has `chi2` if all deviations are given,
 * and `nll` if the misfit fits the noise. There is none for an R-factor or a plain sum of squares,
 * which speak for themselves. */
void measure_write(const project_t *project, const residuals_t *residuals, buf_t *out);

#endif
