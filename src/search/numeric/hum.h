/* Finds a calculator's noise from the first two or three models of a fit.
 *
 * Beside the start goes a model that differs from it in the eighth digit of one parameter. A smooth
 * calculator answers with a change in about that digit, and that is the first difference. A far
 * larger change is noise or a steep slope; if it does not run smoothly along the curve it is noise,
 * and else a model that is much nearer tells. This is the idea of Moré and Wild, "Estimating
 * Computational Noise", 2011, with the curve's many points in place of many models. */
#ifndef TASKFARM_SEARCH_NUMERIC_HUM_H
#define TASKFARM_SEARCH_NUMERIC_HUM_H

#include "search/batch.h"

/* Adds the model beside the batch's only point. */
void hum_propose(batch_t *batch);
/* Once those have been run: returns the relative noise, which is 0 if there is none beyond
 * rounding. Or it adds a third model, and is to be asked again. */
double hum_judge(batch_t *batch);

#endif
