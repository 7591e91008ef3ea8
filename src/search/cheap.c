#include "search/cheap.h"

#include <gsl/gsl_qrng.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/crossing.h"
#include "search/numeric/vector.h"
#include "search/search.h"
#include "search/space.h"

enum {
    SURVEY_PER_AXIS = 32,
    MAX_SURVEY = 256,
    MAX_SURVEYED_AXES = 40, /* GSL's sequence has no more */
    FURTHER_STARTS = 2,
};

/* Bounds that are this many times wider than the start value, or than 1, only keep it in. */
static const double LOOSE_BOUNDS = 1e4;

/* The distance of a neighbour, in units of the parameter's size. */
static const double NEIGHBOUR_STEP = 1e-6;
/* What the fit adds to the relative noise of the curves, for a search that takes differences. */
static const double FIT_NOISE = 9e-11;

typedef struct {
    tree_t *tree;
    const atomic_bool *abandoned;
    space_t space;
    descent_t descent;
    value_t *values;
    bool *surveyed; /* per axis */

    /* Why points had no value. */
    bool has_failed;
    err_t failure, exclusion;
    arena_t arena;
} fit_t;

static double *new_point(fit_t *f) {
    return arena_calloc(&f->arena, (size_t)f->space.count, sizeof(double));
}

static tree_status_t move_to(fit_t *f, const double *x, err_t *err) {
    space_from_line(&f->space, x, f->values);
    tree_status_t status = tree_reset(f->tree, f->values, err);
    if (status == TREE_READY && tree_refold(f->tree, err) < 0)
        return TREE_FAILED;
    return status;
}

static double evaluate(void *context, const double *x, residuals_t *residuals) {
    fit_t *f = context;
    if (atomic_load(f->abandoned))
        return INFINITY;

    err_t err;
    double objective = NAN;
    tree_status_t status = move_to(f, x, &err);
    if (status == TREE_EXCLUDED) {
        f->exclusion = err;
        return INFINITY;
    }
    if (status == TREE_READY && score_for_search(f->tree, &objective, residuals, &err) == 0) {
        if (!isnan(objective))
            return f->tree->project->model.maximize ? -objective : objective;
        err_set(&err, SCORE_NO_OBJECTIVE);
    }
    f->failure = err;
    f->has_failed = true;
    return INFINITY;
}

static void describe_axes(fit_t *f, double *start) {
    double *low = new_point(f);
    double *high = new_point(f);
    double *size = new_point(f);
    f->surveyed = arena_calloc(&f->arena, (size_t)f->space.count, sizeof(bool));
    for (int axis = 0; axis < f->space.count; axis++) {
        line_axis_t line = space_line(&f->space, axis);
        const parameter_t *p = space_parameter(&f->space, axis);
        double usual = p->log || line.start == 0 ? 1 : fabs(line.start);
        double range = line.high - line.low;
        f->surveyed[axis] = isfinite(range) && (!p->has_start || range <= LOOSE_BOUNDS * usual);
        start[axis] = line.start;
        low[axis] = line.low;
        high[axis] = line.high;
        size[axis] = f->surveyed[axis] ? range : usual;
    }
    f->descent = (descent_t){
        .count = f->space.count,
        .low = low,
        .high = high,
        .size = size,
        .is_squares = search_has_residuals(f->tree->project),
        .evaluate = evaluate,
        .context = f,
    };
}

typedef struct {
    double *x;
    double value;
} start_t;

/* Keeps the starts in ascending order of value. */
static void offer(fit_t *f, start_t *starts, const double *x, double value) {
    if (value >= starts[FURTHER_STARTS - 1].value)
        return;
    start_t entry = {starts[FURTHER_STARTS - 1].x, value};
    vector_copy(f->space.count, x, entry.x);
    int at = FURTHER_STARTS - 1;
    for (; at > 0 && value < starts[at - 1].value; at--)
        starts[at] = starts[at - 1];
    starts[at] = entry;
}

static void survey(fit_t *f, const double *start, start_t *starts) {
    for (int i = 0; i < FURTHER_STARTS; i++)
        starts[i] = (start_t){new_point(f), INFINITY};
    int axes = 0;
    for (int axis = 0; axis < f->space.count; axis++)
        axes += f->surveyed[axis];
    if (axes == 0 || axes > MAX_SURVEYED_AXES)
        return;

    gsl_qrng *sequence = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)axes);
    double *x = new_point(f);
    double *unit = new_point(f);
    for (int point = 1; point < SURVEY_PER_AXIS * axes && point < MAX_SURVEY; point++) {
        gsl_qrng_get(sequence, unit);
        const double *share = unit;
        for (int axis = 0; axis < f->space.count; axis++) {
            x[axis] = start[axis];
            if (f->surveyed[axis])
                x[axis] = f->descent.low[axis] + *share++ * f->descent.size[axis];
        }
        offer(f, starts, x, descent_value(&f->descent, x));
    }
    gsl_qrng_free(sequence);
}

/* Its value is infinite if no point has one. */
static start_t find_lowest(fit_t *f) {
    start_t best = {.x = new_point(f)};
    describe_axes(f, best.x);
    start_t further[FURTHER_STARTS];
    survey(f, best.x, further);

    best.value = descent_value(&f->descent, best.x);
    if (isfinite(best.value))
        best.value = descent_go_down(&f->descent, best.x);
    for (int i = 0; i < FURTHER_STARTS && isfinite(further[i].value); i++) {
        double value = descent_go_down(&f->descent, further[i].x);
        if (value + CROSSING_CLEARLY_LOWER * fabs(value) < best.value)
            best = (start_t){further[i].x, value};
    }
    if (isfinite(best.value))
        best.value = crossing_search(&f->descent, f->surveyed, best.x, best.value);
    return best;
}

static void add_neighbours(fit_t *f, const double *x, score_t *score) {
    double *beside = new_point(f);
    for (int axis = 0; axis < f->space.count; axis++) {
        double step = NEIGHBOUR_STEP * f->descent.size[axis];
        bool found = false;
        for (int side = 1; side >= -1 && !found; side -= 2) {
            err_t ignored;
            vector_copy(f->space.count, x, beside);
            beside[axis] += side * step;
            found = beside[axis] <= f->descent.high[axis] && beside[axis] >= f->descent.low[axis] &&
                    move_to(f, beside, &ignored) == TREE_READY;
        }
        score_add_neighbour(score, f->tree->project, found ? f->tree : NULL, f->space.varied[axis]);
    }
}

static cheap_status_t fit(fit_t *f, score_t *score, err_t *err) {
    start_t best = find_lowest(f);
    if (!isfinite(best.value)) {
        *err = f->has_failed ? f->failure : f->exclusion;
        return f->has_failed ? CHEAP_FAILED : CHEAP_EXCLUDED;
    }

    /* A fit that ends where the comparison breaks down has been stopped, and found no minimum. */
    f->has_failed = false;
    descent_refine(&f->descent, best.x, best.value);
    if (f->has_failed) {
        err_set(err,
                "the cheap parameters ran to where %s; give them bounds that keep clear of that",
                f->failure.text);
        return CHEAP_FAILED;
    }

    if (move_to(f, best.x, err) != TREE_READY || score_model(f->tree, score, err) < 0)
        return CHEAP_FAILED;
    score->noise = fmax(score->noise, FIT_NOISE);
    if (search_has_residuals(f->tree->project)) {
        add_neighbours(f, best.x, score);
        move_to(f, best.x, err);
    }
    tree_print_vars(f->tree);
    return CHEAP_FITTED;
}

cheap_status_t cheap_fit(tree_t *tree, const atomic_bool *abandoned, score_t *score, err_t *err) {
    fit_t f = {.tree = tree, .abandoned = abandoned};
    f.values = arena_own(&f.arena, tree_parameters(tree));
    space_init(&f.space, &tree->project->model, f.values, SPACE_FITTED);

    cheap_status_t status = fit(&f, score, err);
    if (atomic_load(abandoned))
        status = CHEAP_ABANDONED;
    if (status != CHEAP_FITTED)
        score_clear(score);
    space_clear(&f.space);
    arena_clear(&f.arena);
    return status;
}
