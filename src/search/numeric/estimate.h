/* The present point of a least-squares fit, and what the linearised problem says about it: where to
 * step, whether that is worth it, and how well the parameters are determined.
 */
#ifndef TASKFARM_SEARCH_NUMERIC_ESTIMATE_H
#define TASKFARM_SEARCH_NUMERIC_ESTIMATE_H

#include "search/numeric/differences.h"

/* Noise above this leaves forward differences too few digits for the final result. */
#define ESTIMATE_COARSE_NOISE 1e-10
/* With more, a step takes too long unless it is found the quick way. */
enum { ESTIMATE_MANY_PARAMETERS = 40 };

typedef struct {
    batch_t *batch;
    jacobian_t jacobian;
    differences_t differences;

    double *x;                    /* on the line */
    outcome_t outcome;            /* at x */
    double *scale;                /* the units in which steps are measured */
    double *step;                 /* the last one that was solved for or recalled */
    double *step_low, *step_high; /* the bounds, as seen from x */
} estimate_t;

/* The batch owns the arrays. The estimate must not be copied afterwards. */
void estimate_init(estimate_t *e, batch_t *batch, int residual_count);
/* Also takes a zeroed estimate. */
void estimate_clear(estimate_t *e);
/* Takes over the outcome's arrays. */
void estimate_move(estimate_t *e, const double *x, outcome_t *outcome);
/* A linear axis's scale at the start. */
double estimate_first_scale(line_axis_t line);
/* Brings the scales up to date after new differences. */
void estimate_rescale(estimate_t *e);

/* Sets `step` to the best one within the radius. Returns the gain that it promises. */
double estimate_solve(estimate_t *e, double radius);
/* Sets `step` to the one that leads to a point of the batch. Returns its length. */
double estimate_recall_step(estimate_t *e, int index);
double estimate_step_length(const estimate_t *e);
/* Adds the end of `step` to the batch. */
void estimate_propose_step(estimate_t *e);

typedef struct {
    double length;    /* of the straight step */
    double turn;      /* the distance between its end and that of the bent one */
    double objective; /* that is expected of the bent one */
} bend_t;

/* Solves the step to a point of the batch again, with what the Jacobian got wrong about it taken as
 * given, and leaves the result in `step`. */
bend_t estimate_bend(estimate_t *e, int index);

/* The gain that a step of one standard deviation brings. */
double estimate_one_deviation(const estimate_t *e);
/* How much the noise moves the objective. */
double estimate_blur(const estimate_t *e);
/* Whether the full step is too small to matter, or its gain too small to see through the noise. It
 * changes `step`. */
bool estimate_is_settled(estimate_t *e);
/* Whether a step within the radius would matter, were it not for the output's few digits. */
bool estimate_is_settled_by_digits(estimate_t *e, double radius);
/* Whether a parameter has next to no effect here. */
bool estimate_is_on_plateau(const estimate_t *e, int axis);
/* Whether the output is so coarse, or the columns so alike, that better differences would help. */
bool estimate_is_doubtful(const estimate_t *e);

/* Copies the point and its Jacobian to the search's findings. */
void estimate_publish(const estimate_t *e);
/* Does so, and sets the search's reason if some parameter is not determined. */
void estimate_pass_verdict(estimate_t *e);

#endif
