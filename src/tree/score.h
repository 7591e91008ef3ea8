/* From the scans' curves and values to a model's objective. fit/ compares each single scan. */
#ifndef TASKFARM_TREE_SCORE_H
#define TASKFARM_TREE_SCORE_H

#include "fit/compare.h"
#include "fit/residuals.h"
#include "tree/tree.h"

/* Zeroed, it is empty. */
typedef struct {
    double objective; /* NaN if the project has none */
    double noise;     /* the most that any scan has */
    buf_t values;     /* a JSON object: the named values, averaged over the scans */
    buf_t scans;      /* a JSON object: each measured scan's R-factor */
    buf_t curves;     /* doubles, scan after scan; NaN for a scan that returned no curve */
} score_t;

/* Scores a tree whose root is complete. */
int score_model(const tree_t *tree, score_t *score, err_t *err);
void score_clear(score_t *score);

/* Where a scan's curve starts among a model's curves, or NULL if they have none for it. */
const double *score_curve(const project_t *project, const double *curves, size_t points, int scan);
/* The residuals of all measured scans, which the caller clears, also after a failure. The tree
 * needs only its root. `curves` are a model_record_t's. */
int score_residuals(const tree_t *tree, const double *curves, size_t points, residuals_t *residuals,
                    err_t *err);

#endif
