/* A descent to the nearest minimum, within bounds and constraints, behind ask and tell.
 *
 *   descent_t *descent = descent_create(&problem, x, NULL);
 *   for (int count; (count = descent_ask(descent)) > 0;)
 *       for (int k = 0; k < count; k++)
 *           descent_tell(descent, k, evaluate(descent_point(descent, k)));
 *
 * It is sequential quadratic programming in a trust region, for a function that is dear, may be
 * noisy, and may fail. Any number of descents can be under way. What one asks depends only on what
 * it has been told, and unless it is impatient, not on which results have come first. */
#ifndef TASKFARM_SOLVE_DESCENT_H
#define TASKFARM_SOLVE_DESCENT_H

#include "derive/differences.h"

/* A constraint is known by its excess, which is above 0 where it is broken. */
typedef struct {
    int count;
    const variable_t *variables; /* copied */
    /* The objective is the sum of the squares of the residuals, which then guide the steps. */
    bool is_squares;

    /* Constraints on the variables cost nothing to evaluate, and no point that is asked for breaks
     * one; a start that does is moved. An excess that is NaN counts as broken. */
    int variable_constraints;
    void (*find_excess)(void *context, const double *x, double *excess);
    void *context;
    /* Those on outputs come with each evaluation. They may be broken on the way. */
    int output_constraints;

    /* The first trust radius, in units of the variables' sizes; 0 for the usual one. A larger one
     * is quicker on a nearly linear problem, and more often leaves the start's valley. */
    double radius;
    /* How many points a round should have where one would do. More save rounds. 0 is 1. */
    int width;
    /* It does without the slowest points of a round, where others can stand in for them. */
    bool is_impatient;

    /* The rest is for sums of squares. */

    /* The relative noise, where evaluations may understate it. With 0 the first round or two are
     * spent on measuring it; otherwise the start goes with its differences. */
    double noise;
    /* It ends when a full step promises less than `tolerance`, or changes each variable by less
     * than `step_tolerance` of its value, or is lost in the noise. */
    double tolerance, step_tolerance;
    /* The last Jacobian is taken again, by central differences, if its resolution is below this;
     * see differences_resolution. With 0, the last one need not be at the very end. */
    double resolution;
    /* It takes the Jacobian at the start, and no step. */
    bool stays;
    /* A guess at the first Jacobian, which saves its differences: a row for each residual, and
     * then for each constraint on outputs. Copied; the start must be known. May be empty. */
    matrix_t guess;
} descent_problem_t;

/* The function at a point. Its arrays are copied; their lengths must not change between points. */
typedef struct {
    long id;              /* comes back in sample_t */
    double objective;     /* NaN if it has failed, and then nothing else is read */
    const double *excess; /* per constraint on outputs */

    /* For sums of squares. See sample_t; a size of 0 stands for the norm of the residuals. */
    const double *residuals;
    int residual_count;
    double size, variation, noise;
    /* Further values whose derivatives are wanted. */
    const double *carried;
    int carried_count;
    const double *gains; /* may be NULL */
} evaluation_t;

typedef enum {
    DESCENT_RUNNING,
    DESCENT_CONVERGED, /* for sums of squares: by the word of a Jacobian from differences */
    DESCENT_STALLED,   /* no step gains, though the model promises that it will */
    DESCENT_BLOCKED,   /* likewise, beside points that have failed */
    DESCENT_CREEPING,  /* it has taken too many steps */
    DESCENT_FLAT,      /* the objective is the same all around the start */
    DESCENT_NO_START,  /* the start has failed */
    DESCENT_CANCELLED, /* see util/cancel.h */
} descent_status_t;

/* Borrowed from the descent, and good until it is next asked. Rows, here and in the Jacobian, are
 * the residuals, the excesses on variables, those on outputs, and the carried values. */
typedef struct {
    descent_status_t status;
    const sample_t *at; /* the present point; it has no rows until the start has succeeded */
    bool is_feasible;
    bool is_stepping; /* the round that has been asked for tries steps */
    int steps;        /* so many; they come first */
    /* Per constraint, those on variables first: what the objective would gain for each unit by
     * which it were eased. Above 0 if it is active. */
    const double *multipliers;
    /* Even short steps have missed the edge of a constraint on outputs, as where that has a corner.
     */
    bool has_met_corner;

    /* For sums of squares. */
    int jacobians;                    /* how many have been taken by differences */
    const differences_t *differences; /* has the last of them, as long as `is_fresh` */
    bool is_fresh;                    /* that one holds at the present point */
    matrix_t jacobian;                /* brought up to date, without the carried rows */
    double promise;                   /* what a full step would gain, by the last of them */
    double blur;                      /* by how much the noise moves the objective */
} descent_state_t;

typedef struct descent descent_t;

/* `known` is the evaluation at x, or NULL if that has yet to be made. */
descent_t *descent_create(const descent_problem_t *problem, const double *x,
                          const evaluation_t *known);
void descent_destroy(descent_t *descent);

/* Returns how many points the next round has, or 0 at the end. None of the last must be awaited. */
int descent_ask(descent_t *descent);
const double *descent_point(const descent_t *descent, int index);
void descent_tell(descent_t *descent, int index, const evaluation_t *evaluation);
/* The index of a point that has not been told and that the next round needs, or -1. The rest of a
 * round, such as the differences at a trial that has lost, need never be told. */
int descent_awaits(const descent_t *descent);

descent_state_t descent_state(const descent_t *descent);
void descent_set_tolerance(descent_t *descent, double tolerance);
void descent_set_width(descent_t *descent, int width);

/* Moves x until it keeps to the constraints on the variables, also with each variable changed by
 * its clearance, if there are any. Returns whether it has found such a point. */
bool descent_move_inside(const descent_problem_t *problem, double *x, const double *clearances);
/* Whether those constraints leave a descent room to move near x. An equality does not. */
bool descent_has_room(const descent_problem_t *problem, const double *x);

/* Goes all the way, for a function that is cheap. It gets the problem's context, and its arrays
 * must last until its next call. */
void descent_run(descent_t *descent, evaluation_t (*evaluate)(void *context, const double *x));

#endif
