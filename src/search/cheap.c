#include "search/cheap.h"

#include <stdlib.h>

#include "linalg/vector.h"
#include "search/constraints.h"
#include "search/search.h"
#include "solve/multistart.h"
#include "tree/recorded.h"
#include "util/cancel.h"

/* Bounds that are this many times wider than the start value, or than 1, only keep it in. */
static const double LOOSE_BOUNDS = 1e4;
/* The distance of a neighbour, in units of the parameter's span. */
static const double NEIGHBOUR_STEP = 1e-6;
/* It is this many times farther if the curves bend by less than STRAIGHT of their change. */
static const double FARTHER = 1e5;
static const double STRAIGHT = 1e-8;
/* What the fit adds to the relative noise of the curves, for a search that takes differences. */
static const double FIT_NOISE = 9e-11;

typedef struct {
    constraints_t constraints; /* first, so that a fit_t is the context of both callbacks */
    tree_t *tree;
    const atomic_bool *abandoned;
    space_t space;
    variable_t *variables;
    value_t *values;
    bool judges_outputs; /* a constraint on them names a cheap parameter */
    outcome_t outcome;   /* at the last point */
    matrix_t others;     /* minima, on the line */

    /* Why points had no value. */
    bool has_failed;
    err_t failure, exclusion;
} fit_t;

static tree_status_t move_to(fit_t *f, const double *x, err_t *err) {
    space_from_line(&f->space, x, f->values);
    tree_status_t status = tree_reset(f->tree, f->values, err);
    if (status == TREE_READY && tree_refold(f->tree, err) < 0)
        return TREE_FAILED;
    return status;
}

static int find_outcome(fit_t *f, err_t *err) {
    outcome_t *outcome = &f->outcome;
    if (score_for_search(f->tree, &outcome->objective, &outcome->residuals, err) < 0)
        return -1;
    if (isnan(outcome->objective))
        return errf(err, SCORE_NO_OBJECTIVE);
    if (f->tree->project->model.maximize)
        outcome->objective = -outcome->objective;
    if (!f->judges_outputs)
        return 0;

    score_t score = {0};
    outcome->excess = vec_new(f->constraints.on_outputs);
    bool judged =
        score_model(f->tree, &score, err) == 0 &&
        recorded_constraints(f->tree, buf_text(&score.values), outcome->excess, err) != TREE_FAILED;
    score_clear(&score);
    return judged ? 0 : -1;
}

static evaluation_t evaluate(void *context, const double *x) {
    fit_t *f = context;
    outcome_clear(&f->outcome);
    err_t err;
    if (atomic_load(f->abandoned))
        return (evaluation_t){.objective = NAN};
    tree_status_t status = move_to(f, x, &err);
    if (status == TREE_READY && find_outcome(f, &err) == 0) {
        evaluation_t evaluation = constraints_evaluation(&f->constraints, 0, &f->outcome);
        evaluation.carried_count = 0;
        return evaluation;
    }
    if (status == TREE_EXCLUDED) {
        f->exclusion = err;
    } else {
        f->failure = err;
        f->has_failed = true;
    }
    return (evaluation_t){.objective = NAN};
}

/* Returns whether a neighbour of `centre` along an axis is allowed, and has the tree there. */
static bool move_beside(fit_t *f, double *centre, int axis, double step) {
    const variable_t *v = &f->variables[axis];
    double value = centre[axis];
    bool found = false;
    for (int side = 1; side >= -1 && !found; side -= 2) {
        err_t ignored;
        centre[axis] = value + side * step;
        found = centre[axis] <= v->high && centre[axis] >= v->low &&
                move_to(f, centre, &ignored) == TREE_READY;
    }
    centre[axis] = value;
    return found;
}

/* If so, a neighbour that far away gives the slope with all its digits. */
static bool is_straight(fit_t *f, double *centre, int axis, double step, int value_count) {
    score_t points = {.value_count = value_count};
    bool found = true;
    for (int k = 0; k < 3 && found; k++) {
        found = move_beside(f, centre, axis, k * step / 2);
        score_add_neighbour(&points, f->tree->project, found ? f->tree : NULL,
                            f->space.varied[axis]);
    }
    if (found) {
        int length = (int)(points.curves.len / sizeof(double) / 3);
        double *near = (double *)points.curves.data, *middle = near + length,
               *far = middle + length;
        vec_add(length, -1, near, middle);
        vec_add(length, -1, near, far);
        vec_add(length, -0.5, far, middle);
        found = vec_norm(length - 1, middle + 1) < STRAIGHT * vec_norm(length - 1, far + 1);
    }
    score_clear(&points);
    return found;
}

/* The tree is at x. In a corner of the constraints, the neighbours are those of a point just
 * inside, moved back by the way to that. */
static void add_neighbours(fit_t *f, const descent_problem_t *problem, const double *x,
                           double *steps, score_t *score) {
    const project_t *project = f->tree->project;
    int n = f->space.count;
    for (int axis = 0; axis < n; axis++)
        steps[axis] =
            fmax(NEIGHBOUR_STEP * (steps[axis] > 0 ? steps[axis] : f->variables[axis].size),
                 1e-11 * fabs(x[axis]));
    double *centre = vec_clone(n, x);
    if (!descent_move_inside(problem, centre, steps))
        vec_copy(n, x, centre);

    err_t ignored;
    score_t ends = {.value_count = score->value_count};
    score_add_neighbour(&ends, project, f->tree, 0);
    score_add_neighbour(&ends, project, move_to(f, centre, &ignored) == TREE_READY ? f->tree : NULL,
                        0);
    int length = (int)(ends.curves.len / sizeof(double) / 2);
    double *way_back = (double *)ends.curves.data;
    vec_add(length, -1, way_back + length, way_back);
    for (int axis = 0; axis < n; axis++) {
        space_from_line(&f->space, x, f->values);
        double shift = f->values[f->space.varied[axis]].number;
        space_from_line(&f->space, centre, f->values);
        way_back[0] = shift - f->values[f->space.varied[axis]].number;
        if (is_straight(f, centre, axis, FARTHER * steps[axis], score->value_count))
            steps[axis] *= FARTHER;
        bool found = move_beside(f, centre, axis, steps[axis]);
        score_add_neighbour(score, project, found ? f->tree : NULL, f->space.varied[axis]);
        vec_add(length, 1, way_back, (double *)(score->curves.data + score->curves.len) - length);
    }
    score_clear(&ends);
    free(centre);
}

static void add_other_minima(fit_t *f, score_t *score) {
    for (int k = 0; k < f->others.columns; k++) {
        space_from_line(&f->space, matrix_column(f->others, k), f->values);
        for (int axis = 0; axis < f->space.count; axis++)
            buf_add(&score->minima, &f->values[f->space.varied[axis]].number, sizeof(double));
    }
}

static cheap_status_t fit(fit_t *f, double *x, double *spans, score_t *score, err_t *err) {
    for (int axis = 0; axis < f->space.count; axis++) {
        line_axis_t line = space_line(&f->space, axis);
        const parameter_t *p = space_parameter(&f->space, axis);
        double usual = p->log || line.start == 0 ? 1 : fabs(line.start);
        double range = line.high - line.low;
        bool is_meant = isfinite(range) && (!p->has_start || range <= LOOSE_BOUNDS * usual);
        x[axis] = line.start;
        f->variables[axis] = (variable_t){
            .low = line.low,
            .high = line.high,
            .size = is_meant ? range : usual,
            .is_relative = !is_meant && !p->log,
            .largest_size = line.start == 0 ? fmin(range, 1e20) : 0,
            .is_searched = is_meant,
        };
    }
    descent_problem_t problem = constraints_problem(&f->constraints, f->variables);
    problem.is_squares = search_has_residuals(f->tree->project);
    for (int k = 0; k < problem.output_constraints; k++)
        f->judges_outputs |= !f->constraints.is_idle[problem.variable_constraints + k];

    multistart_status_t status = multistart_minimise(&problem, evaluate, x, spans, &f->others);
    if (status == MULTISTART_NOTHING) {
        *err = f->has_failed ? f->failure : f->exclusion;
        return f->has_failed ? CHEAP_FAILED : CHEAP_EXCLUDED;
    }
    if (!descent_has_room(&problem, x)) {
        err_set(err, CONSTRAINTS_LEAVE_NO_ROOM);
        return CHEAP_FAILED;
    }
    if (status == MULTISTART_UNSETTLED) {
        err_set(err,
                "the cheap parameters have not settled; give them bounds, or better start values");
        return CHEAP_FAILED;
    }
    if (status == MULTISTART_BLOCKED && f->has_failed) {
        err_set(err,
                "the cheap parameters ran to where %s; give them bounds that keep clear of that",
                f->failure.text);
        return CHEAP_FAILED;
    }

    if (move_to(f, x, err) != TREE_READY || score_model(f->tree, score, err) < 0)
        return CHEAP_FAILED;
    score->noise = fmax(score->noise, FIT_NOISE);
    if (problem.is_squares) {
        add_neighbours(f, &problem, x, spans, score);
        add_other_minima(f, score);
        move_to(f, x, err);
    }
    tree_print_vars(f->tree);
    return CHEAP_FITTED;
}

cheap_status_t cheap_fit(tree_t *tree, const atomic_bool *abandoned, score_t *score, err_t *err) {
    fit_t f = {.tree = tree, .abandoned = abandoned, .values = tree_parameters(tree)};
    space_init(&f.space, &tree->project->model, f.values, SPACE_FITTED);
    constraints_init(&f.constraints, tree->project, &f.space);
    f.variables = xcalloc((size_t)f.space.count, sizeof *f.variables);
    double *x = vec_new(2 * f.space.count);

    cheap_status_t status = fit(&f, x, x + f.space.count, score, err);
    if (atomic_load(abandoned) || cancel_requested())
        status = CHEAP_ABANDONED;
    if (status != CHEAP_FITTED)
        score_clear(score);
    free(x);
    free(f.variables);
    free(f.values);
    matrix_free(&f.others);
    outcome_clear(&f.outcome);
    constraints_clear(&f.constraints);
    space_clear(&f.space);
    return status;
}
