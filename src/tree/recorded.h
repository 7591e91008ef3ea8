/* What a search needs to know of a model, worked out from its record. A result that has just come
 * and one that is replayed thus give the same bits. The tree needs only its root. */
#ifndef TASKFARM_TREE_RECORDED_H
#define TASKFARM_TREE_RECORDED_H

#include "tree/score.h"

/* The misfit as a search is to see it, and the residuals with their outputs, of which these are
 * the named ones. The caller clears the residuals, also after a failure. */
int recorded_residuals(const tree_t *tree, const model_record_t *record, const strings_t *named,
                       double *misfit, residuals_t *residuals, err_t *err);
/* As measure_write, for a record alone. It appends nothing if that has no curves. */
void recorded_measure(const project_t *project, const model_record_t *record, buf_t *out);
/* Adds the names of the record's values, up to a limit. */
void recorded_output_names(const model_record_t *record, strings_t *names);

/* The prediction that score_add_corrected has appended, or NULL. */
const double *recorded_corrected(const project_t *project, const model_record_t *record);
/* Gives the objectives of a model that has succeeded, each negated if it is to be high. */
void recorded_objectives(const project_t *project, const model_record_t *record,
                         double *objectives);

/* Judges the constraints on outputs, given the record's `values`. Unless it is NULL, `excess` gets
 * a number for each, which is above 0 if it is broken. `err` then names the first such one. */
tree_status_t recorded_constraints(const tree_t *tree, const char *values, double *excess,
                                   err_t *err);

#endif
