/* The Sobol indices of a sample's outputs.
 *
 * They take seconds, so a run keeps them in the store, under the hash of what they were found from.
 * They are a JSON object with `parameters`, a list of names; `failed`, a count of models;
 * `confined`, 1 if constraints on parameters cut the distribution; `gaps`, warnings
 * if models lack values; and `outputs`, a list of objects
 * with
 *
 *   output       the name of a value or a scan
 *   scan, point  for a curve: their indices
 *   verdict, explained: as in indices_t
 *   is_copy      it equals an output before it
 *   first, total, first_error, total_error: a list each, unless the output is constant or the
 *                regression does not hold */
#ifndef TASKFARM_REPORT_SENSITIVITY_H
#define TASKFARM_REPORT_SENSITIVITY_H

#include "report/view.h"

/* The caller deletes the result. `keep` is for the run that holds the store. */
cJSON *sensitivity_find(const view_t *view, const project_t *project, bool keep, err_t *err);
/* One of an output's lists, at a parameter; NaN if it has none. */
double sensitivity_index(const cJSON *output, const char *list, int parameter);
/* Gives at most `room` parameters, those with the largest total index first. For a curve, that is
 * the largest at any of its points from this one on. Returns how many. */
int sensitivity_ranking(const cJSON *output, int *parameters, int room);
/* The entry after all those of this one's curve, or after a value's; or NULL. */
const cJSON *sensitivity_next(const cJSON *output);
/* Says which outputs have no indices, and why. */
void sensitivity_warnings(const cJSON *indices, strings_t *warnings);

#endif
