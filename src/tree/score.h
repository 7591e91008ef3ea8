/* From the scans' curves and values to a model's objective. */
#ifndef TASKFARM_TREE_SCORE_H
#define TASKFARM_TREE_SCORE_H

#include "tree/tree.h"

/* A calculated curve as it is compared: modulated and scaled. */
typedef struct {
    double *curve; /* the caller frees it, also after a failure */
    double scale, rfactor, denominator;
} comparison_t;
int score_compare(const scan_t *scan, const double *calculated, comparison_t *comparison,
                  err_t *err);

/* Zeroed, it is empty. */
typedef struct {
    double objective; /* NaN if the project has none */
    double noise;
    buf_t values, scans; /* JSON objects */
    buf_t curves;        /* doubles: see model_record_t */
} score_t;

/* Scores a tree whose root is complete. */
int score_model(const tree_t *tree, score_t *score, err_t *err);
void score_clear(score_t *score);

/* The residuals of all measured scans, for the caller to free with residuals_clear. The squares of
 * `fit` add up to the objective; `plain` are in units of the data's deviations, where it has them.
 */
typedef struct {
    double *fit, *plain;
    size_t count;
    double size; /* of the calculated curves, in the units of `fit` */
} residuals_t;
/* The tree needs only its root. `curves` are a model_record_t's. */
int score_residuals(const tree_t *tree, const double *curves, size_t points, residuals_t *residuals,
                    err_t *err);
void residuals_clear(residuals_t *residuals);
/* Where a scan's curve starts among a model's curves, or NULL if they have none for it. */
const double *score_curve(const project_t *project, const double *curves, size_t points, int scan);

#endif
