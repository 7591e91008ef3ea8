/* What the loop of a descent shares with its local model of the function. For this folder only.
 *
 * The loop owns the point, the radius, the constraints and the merit of steps. A model says what
 * the function looks like near the point, asks for the points that it needs to know that, and says
 * when there is no more to gain. To add one, write a model_kind_t and choose it in descent_create.
 */
#ifndef TASKFARM_SOLVE_MODEL_H
#define TASKFARM_SOLVE_MODEL_H

#include "solve/descent.h"
#include "util/mem.h"

typedef struct {
    double *step;
    double radius, length; /* in units of the scales */
    double promise;        /* the gain in merit that is expected */
    bool is_held_back;     /* by the radius */
    bool restores;         /* it is expected to mend much of a broken constraint on outputs */
} trial_t;

/* How a round of trials has gone. */
typedef struct {
    const trial_t *trial; /* the best of them */
    double gain, ratio;   /* in merit, and that over the promise */
    bool is_poor;         /* it has kept too little of that, and not for the noise */
    int moved_to;         /* the index of the sample that is now the point; or -1 */
} judgement_t;

/* A call asks for points by adding them to the descent's `round`, and ends the descent by setting
 * its status. Rows and constraints are in the order of descent_state_t. */
typedef struct {
    /* The start may have yet to be evaluated; it is then the first of the round. */
    void *(*create)(descent_t *d);
    void (*destroy)(void *model);
    /* As descent_awaits, for the points that it has asked for. In a round of trials, `chosen` is
     * the one to which the descent is about to move, or -1. NULL awaits them all. */
    int (*awaits)(const void *model, int chosen);
    /* Reads those points. */
    void (*measure)(void *model, const sample_t *samples, int count);
    /* Fills in the descent's scale, gradient, and outputs' normals, and the Hessian of the
     * objective plus the outputs' excesses times their multipliers. */
    void (*expand)(void *model);
    /* Returns the objective's change on a step, and gives what the curvature adds to the gradient
     * and to the excesses on the way, where the expansion leaves that out. */
    double (*predict)(void *model, const double *step, double *gradient, double *excess);
    /* Whether a step is worth a point. If not, it has done something about that. */
    bool (*approves)(void *model, const trial_t *trial);
    /* Adds up to so many points to a round of trials, for slots that would idle. */
    void (*fill)(void *model, int count);
    /* Hears of a round of trials, after the loop has moved the point and adapted the radius. */
    void (*learn)(void *model, const round_t *round, const judgement_t *judged);
    /* Fills in its part of the state. May be NULL. */
    void (*describe)(const void *model, descent_state_t *state);
} model_kind_t;

extern const model_kind_t gauss_newton_model, quadratic_model;

struct descent {
    descent_problem_t problem;
    const model_kind_t *kind;
    void *model;
    int n, constraints;
    descent_status_t status;
    round_t round;
    bool has_asked; /* for the round */
    sample_t at;
    double radius;
    double blur; /* the model's to set: a loss below this is no sign of a wrong step */

    /* The expansion at the point. */
    double *scale, *gradient, *low, *high;
    matrix_t hessian, normals;
    matrix_t root;  /* of the Hessian, if that is too ill-conditioned to do without; else empty */
    bool is_curved; /* some constraint on the variables is */

    /* Per constraint. The merit is the objective plus penalty * max(excess + margin, 0) for each.
     */
    double *multipliers, *penalties, *margins;
    double slack;   /* what keeping clear of the edges' rounding may cost in merit */
    double *aimed;  /* the excess that a step is to remove */
    double *misses; /* how far the last trial's excess was from the predicted one */

    trial_t *trials; /* the first points of the round */
    int trial_count;
    int companions;  /* the model's to set: how many points it would send along with a trial */
    int accompanied; /* the first so many trials have got them */
    double last_ratio;
    int steps, last_failure; /* rounds of trials, and the last of them with a failed point */
    int steps_along_bends;   /* those with a curved constraint on the variables in the way */
    int corners;             /* short trials that have missed a constraint on outputs by much */
    double best_feasible;    /* objective */
    int relapses;            /* returns to feasible points in a row that were no better than that */
    arena_t arena;
};

static inline const double *descent_excess(const sample_t *sample) {
    return sample->rows + sample->residual_count;
}

#endif
