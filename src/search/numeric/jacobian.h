/* The Jacobian of the residuals, and the linear problem that it stands for.
 *
 * Steps come from its singular values, so J'J is never formed and dependent columns do no harm.
 * The update is from Broyden, "A Class of Methods for Solving Nonlinear Simultaneous Equations",
 * 1965, here in scaled variables and with a weight. differences.h fills in the columns.
 */
#ifndef TASKFARM_SEARCH_NUMERIC_JACOBIAN_H
#define TASKFARM_SEARCH_NUMERIC_JACOBIAN_H

#include "tree/score.h"

typedef struct {
    int rows;             /* one for each residual */
    int columns;          /* one for each axis */
    double *fit, *values; /* column by column, of those arrays of residuals_t */
} jacobian_t;

/* The arena owns the arrays. */
void jacobian_init(jacobian_t *j, int rows, int columns, arena_t *arena);
double *jacobian_fit_column(const jacobian_t *j, int axis);
double *jacobian_value_column(const jacobian_t *j, int axis);
/* The length of a column of `fit`. */
double jacobian_slope(const jacobian_t *j, int axis);

/* The residuals from which a step would have led to `after`, were they linear. The caller frees
 * them. */
double *jacobian_origin(const jacobian_t *j, const double *step, const double *after);
/* How far the residuals after a step are from the predicted ones. */
double jacobian_misprediction(const jacobian_t *j, const double *step, const double *before,
                              const double *after);
/* Broyden's update, times `weight`, after a step that led from `before` to `after`. */
void jacobian_update(jacobian_t *j, const double *step, const double *scale,
                     const residuals_t *before, const residuals_t *after, double weight);

/* The step that most reduces the linearised squares, within low <= step <= high and a radius that
 * is measured in `scale`. Returns the reduction. */
double jacobian_step(const jacobian_t *j, const double *residuals, const double *scale,
                     double radius, const double *low, const double *high, double *step);
/* The same through J'J, which is far quicker with many columns, but halves the digits that are left
 * for telling nearly dependent ones apart. */
double jacobian_large_step(const jacobian_t *j, const double *residuals, const double *scale,
                           double radius, const double *low, const double *high, double *step);

#endif
