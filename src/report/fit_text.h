/* The best model in words, with its errors and how well it fits. */
#ifndef TASKFARM_REPORT_FIT_TEXT_H
#define TASKFARM_REPORT_FIT_TEXT_H

#include "data/json.h"

/* Takes the object of best.json, or null. */
void fit_text_best(const cJSON *best, buf_t *out);
/* Its chi-square or its likelihood, by name; returns false, and appends nothing, if it has neither.
 */
bool fit_text_measure(const cJSON *best, buf_t *out);
/* A sentence on a noisy objective, without its full stop; or nothing. */
void fit_text_mean(const cJSON *best, buf_t *out);
/* A value rounded to its error, with that; or with both ends of a lopsided interval. The estimate
 * is a member of the fit's `estimates`. */
void fit_text_estimate(const cJSON *estimate, buf_t *out);
/* The same for one of the best model's parameters or values, whether or not it has an error. */
void fit_text_value(const cJSON *value, const cJSON *best, buf_t *out);
/* Whether it is an error from replicas, which that function gives beside its value. */
bool fit_text_shows_beside(const cJSON *value, const cJSON *best);
/* Any value, rounded to its error if that is above 0. */
void fit_text_with_error(double value, double error, buf_t *out);
/* Chi-square and the points, as a line without its end. */
void fit_text_goodness(const cJSON *fit, buf_t *out);
/* What the residuals show of the noise, likewise; nothing if it is as described. */
void fit_text_noise(const cJSON *fit, buf_t *out);
/* Adds the fit's advice, and a warning if no model is feasible. */
void fit_text_warnings(const cJSON *best, strings_t *lines);

#endif
