/* The Jacobian of the residuals: difference steps that suit the calculator's precision, steps of
 * the linearised problem, and the covariance. */
#ifndef TASKFARM_SEARCH_NUMERIC_JACOBIAN_H
#define TASKFARM_SEARCH_NUMERIC_JACOBIAN_H

#include "search/batch.h"

typedef struct {
    int n, m;            /* parameters and residuals */
    double *fit, *plain; /* column by column, for the two kinds of residual */
    double *steps;       /* the next difference steps, signed */
    double *taken;       /* the steps that were used */
    double *forward; /* signed, the one-sided step at x that its mirror image may complete; or 0 */
    int *tries;      /* per column in this Jacobian; -1 once it is done */
    bool *dead;      /* no step brought a response */
    int *columns;    /* of the batch's points */
    bool central;
    double drift; /* the most that the last columns were off, times their steps, if x is the same */
    double stretch; /* of the probe along the weakest direction, over the difference steps */
} jacobian_t;

void jacobian_init(jacobian_t *j, batch_t *batch, int residuals);
/* Starts differences at `x`, whose typical sizes are `scale`. `noise` is relative. `here` says
 * that the columns are one-sided differences at this very point. */
void jacobian_begin(jacobian_t *j, const batch_t *batch, const double *x, const double *scale,
                    double noise, bool here);
/* Adds a point, or two, for each column that is missing. Returns whether there was one. */
bool jacobian_propose(jacobian_t *j, batch_t *batch, const double *x);
/* Reads those points. A column that failed, or drowned in the noise, stays missing. */
void jacobian_take(jacobian_t *j, const batch_t *batch, const double *x, const double *scale,
                   const outcome_t *at_x);
/* Columns that are each well above the noise can still cancel to below it. Adds a pair of points,
 * far apart, for each direction in which they do, and returns whether there was one. */
bool jacobian_probe(jacobian_t *j, batch_t *batch, const double *x, const double *scale,
                    const outcome_t *at_x);
void jacobian_take_probes(jacobian_t *j, const batch_t *batch);
/* The relative noise that explains what the Jacobian got wrong about a step, or 0 if curvature can.
 */
double jacobian_noise(const jacobian_t *j, const double *step, const double *scale,
                      const outcome_t *before, const outcome_t *after);
/* Broyden's update, times `weight`, after a step that led from `before` to `after`. */
void jacobian_update(jacobian_t *j, const double *step, const double *scale,
                     const outcome_t *before, const outcome_t *after, double weight);
/* The residuals from which a step would have led to `after`, were they linear. The caller frees
 * them. */
double *jacobian_origin(const jacobian_t *j, const double *step, const double *after);
/* The step that most reduces the linearised squares, within low <= step <= high and a radius that
 * is measured in `scale`. Returns the reduction. */
double jacobian_step(const jacobian_t *j, const double *residuals, const double *scale,
                     double radius, const double *low, const double *high, double *step);
/* Whether the columns are dependent, to within the error of their differences. */
bool jacobian_is_singular(const jacobian_t *j, double noise);
/* The length of a column. */
double jacobian_slope(const jacobian_t *j, int index);
/* Writes the search's `fit`: standard deviations and correlations at `x`. */
void jacobian_report(const jacobian_t *j, context_t *context, const double *x,
                     const outcome_t *at_x);

#endif
