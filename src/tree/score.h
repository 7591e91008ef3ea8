/* From the scans' curves and values to a model's objective. problem/ does the comparing. */
#ifndef TASKFARM_TREE_SCORE_H
#define TASKFARM_TREE_SCORE_H

#include "problem/problem.h"
#include "tree/tree.h"

#define SCORE_NO_OBJECTIVE                                                                         \
    "the output does not have exactly one value to improve; choose with model.objective"

/* Zeroed, it is empty. */
typedef struct {
    double objective; /* NaN if the project has none */
    double noise;     /* the most that any scan has */
    buf_t values;     /* a JSON object: the named values, averaged over the scans */
    int value_count;
    buf_t scans; /* a JSON object: each measured scan's R-factor */
    /* Doubles: a prediction as problem.h has it, with NaN for a scan that returned no curve. For
     * the errors, score_add_neighbour and then score_add_corrected may have appended more. */
    buf_t curves;
    buf_t errors; /* of that prediction, from the replicas; empty if no curve has any */
    buf_t minima; /* doubles: the cheap parameters at each other minimum that their fit has met */
} score_t;

/* These three need a tree whose root is complete. */
int score_model(const tree_t *tree, score_t *score, err_t *err);
/* The objective as a search is to see it; and the residuals, which the caller clears in any case.
 */
int score_for_search(const tree_t *tree, double *objective, residuals_t *residuals, err_t *err);
/* Appends the value of a fitted parameter, and the prediction and the named values when that alone
 * has been moved to it. Each gets its turn, in order. With a tree of NULL, all are NaN. */
void score_add_neighbour(score_t *score, const project_t *project, const tree_t *tree,
                         int parameter);
/* If a measured scan's curve is interpolated, appends the prediction again with the estimated error
 * of that added. */
void score_add_corrected(score_t *score, const tree_t *tree);
/* Appends the other minima and the replicas' errors to the curves, after all else. Each ends in a
 * mark. */
void score_add_tails(score_t *score);
/* Where the errors are in a record, as a prediction with NaN for a scan without replicas; or NULL.
 */
const double *score_errors(const project_t *project, const model_record_t *record);
/* Where the other minima are, or would be, which is the end of all that comes before the tails.
 * `count` gets how many numbers they have. */
size_t score_minima(const project_t *project, const model_record_t *record, size_t *count);
void score_clear(score_t *score);

/* Where a scan's curve starts among a model's curves, or NULL if they have none for it. */
const double *score_curve(const project_t *project, const double *curves, size_t points, int scan);
/* What problem_evaluate gives for a prediction. The tree needs only its root. The caller clears
 * the residuals, also after a failure. */
int score_prediction(const tree_t *tree, const double *predicted, double *misfit,
                     residuals_t *residuals, err_t *err);

#endif
