#include "search/uncertainty/quantities.h"

#include <float.h>
#include <stdlib.h>

#include "linalg/vector.h"

/* Of a parameter's error, for the differences of formulas. */
static const double FORMULA_STEP = 1e-5;
/* In linear errors. A best value that is farther from a bound is not on it. A bound that closes a
 * profile from farther away is arbitrary, and a posterior that reaches farther has run off. */
static const double OFF_BOUND = 0.1;
static const double FAR_BOUND = 4;
static const double RUN_OFF = 8;

typedef struct {
    quantities_t list;
    const analysis_t *analysis;
    const findings_t *findings;
    bool has_errors;
    bool *is_lopsided; /* per parameter: its profile departs from its linear interval */
    value_t *values;   /* work space, as is the tree */
    tree_t tree;
} listing_t;

static estimate_t linear_estimate(const listing_t *l, double value, gradient_t gradient) {
    double error = l->has_errors ? covariance_error(l->analysis->covariance, gradient) : NAN;
    allowance_t more = error > 0 ? analysis_allowance(l->analysis, gradient) : (allowance_t){1, 1};
    error *= more.factor;
    double half = more.student * error;
    return (estimate_t){value, error, value - half, value + half};
}

/* What a profile or the posterior has found for a quantity; or NULL. */
static const estimate_t *found_interval(const listing_t *l, int index) {
    const estimate_t *intervals = l->findings->intervals;
    return l->has_errors && intervals && !l->list.is_improper && !isnan(intervals[index].low)
               ? &intervals[index]
               : NULL;
}

/* What has been found, unless that is NULL, takes the place of the estimate. */
static quantity_evidence_t *add(listing_t *l, const char *name, estimate_t estimate,
                                const estimate_t *found) {
    int index = l->list.count++;
    l->list.estimates[index] = found ? *found : estimate;
    if (isnan(l->list.estimates[index].value))
        l->list.estimates[index].value = estimate.value;
    l->list.evidence[index].name = name;
    return &l->list.evidence[index];
}

/* The side, -1 or 1, on which only a bound ends what was found for a parameter; or 0. */
static int open_side(const listing_t *l, int axis) {
    const space_t *space = &l->list.space;
    const parameter_t *p = space_parameter(space, axis);
    const estimate_t *intervals = l->findings->intervals;
    if (!l->has_errors || !intervals || l->findings->posterior.share_count > 1)
        return 0;
    line_axis_t line = space_line(space, axis);
    double error = analysis_error(l->analysis, matrix_column(l->list.gradients, axis));
    for (int side = 1; side >= -1; side -= 2) {
        double end =
            side > 0 ? intervals[space->varied[axis]].high : intervals[space->varied[axis]].low;
        double reach = side * ((p->log ? log(end) : end) - line.start) / error;
        double room = side * ((side > 0 ? line.high : line.low) - line.start) / error;
        bool is_open = space->model->uncertainty == UNCERTAINTY_PROFILE
                           ? reach > FAR_BOUND && reach >= (1 - 1e-9) * room
                           : reach > RUN_OFF || (reach > FAR_BOUND && reach > room / 2);
        if (is_open)
            return side;
    }
    return 0;
}

static bool is_improper(const listing_t *l) {
    const space_t *space = &l->list.space;
    for (int axis = 0; l->findings->posterior.models > 0 && axis < space->count; axis++) {
        int side = open_side(l, axis);
        line_axis_t line = space_line(space, axis);
        if (side && isinf(side > 0 ? line.high : line.low) &&
            !(space_parameter(space, axis)->prior.s > 0))
            return true;
    }
    return false;
}

static bool has_profiled_limit(const quantity_evidence_t *evidence) {
    return evidence->bound && evidence->is_profiled && isfinite(evidence->limit);
}

static void judge_ends(listing_t *l, int axis, double linear_error) {
    const parameter_t *p = space_parameter(&l->list.space, axis);
    double value = l->list.space.start[l->list.space.varied[axis]].number;
    quantity_evidence_t *evidence = &l->list.evidence[axis];
    estimate_t *e = &l->list.estimates[axis];
    evidence->bound = parameter_bound_reached(p, value);
    bool is_lower = evidence->bound && *evidence->bound == 'l';
    if (fabs(value - (is_lower ? p->min : p->max)) > OFF_BOUND * linear_error)
        evidence->bound = NULL;
    /* Beside a small bound, the error of the logarithm says nothing. */
    if (evidence->bound && p->log && !found_interval(l, l->list.space.varied[axis]) && is_lower)
        e->high = fmin(e->high, value + linear_error);
    evidence->limit = is_lower ? e->high : e->low;
    if (evidence->limit == (is_lower ? p->max : p->min))
        evidence->limit = NAN;
    evidence->spans_a_turn = fabs(p->max - p->min - 2 * M_PI) < 0.02 || p->max - p->min == 360;
    evidence->limit_error = fabs(evidence->limit - value);
    evidence->is_profiled = found_interval(l, l->list.space.varied[axis]) != NULL;

    int side = evidence->bound ? 0 : open_side(l, axis);
    bool is_profile = l->list.space.model->uncertainty == UNCERTAINTY_PROFILE;
    if (side && (is_profile || !(p->prior.s > 0)))
        evidence->open = side > 0 ? "upper" : "lower";
    if (side && is_profile) {
        *(side > 0 ? &e->high : &e->low) = copysign(INFINITY, side);
        e->error = INFINITY;
    }
    bool is_held_by_bounds_alone = linear_error > p->max - p->min && !(p->prior.s > 0);
    bool is_loose = (isinf(e->low) && isinf(e->high)) || is_held_by_bounds_alone;
    if (is_loose && !has_profiled_limit(evidence)) {
        evidence->group = axis + 1;
        evidence->open = NULL;
    }
}

static void add_parameter(listing_t *l, int axis) {
    const space_t *space = &l->list.space;
    const parameter_t *p = space_parameter(space, axis);
    double value = space->start[space->varied[axis]].number;
    gradient_t gradient = {.by_parameters = matrix_column(l->list.gradients, axis)};
    bool has_fields = l->analysis->linear->subspace.fields != NULL;
    estimate_t e = linear_estimate(l, p->log ? 0 : value, gradient);
    if (p->log)
        e = (estimate_t){value, value * e.error, value * exp(e.low), value * exp(e.high)};
    if (!isnan(e.error) && !p->periodic) {
        e.low = fmax(e.low, p->min);
        e.high = fmin(e.high, p->max);
    }
    l->list.linear_errors[axis] = e.error;

    const estimate_t *found = found_interval(l, space->varied[axis]);
    quantity_evidence_t *evidence = add(l, p->name, e, found);
    judge_ends(l, axis, e.error);
    evidence->lacks_interval = !l->list.is_improper &&
                               space->model->uncertainty != UNCERTAINTY_LINEAR && !has_fields &&
                               !found && !isnan(e.error);
    if (found && space->model->uncertainty != UNCERTAINTY_POSTERIOR)
        l->is_lopsided[axis] = fmax(fabs(found->low - e.low), fabs(found->high - e.high)) >
                               NOTABLE_NONLINEARITY * e.error;
}

static void group_undetermined(listing_t *l) {
    matrix_t all = l->list.gradients;
    matrix_t loose = matrix_new(all.rows, all.columns);
    int *axes = arena_calloc(&l->list.arena, 2 * (size_t)all.columns, sizeof *axes);
    int *groups = axes + all.columns;
    loose.columns = 0;
    for (int axis = 0; axis < all.columns; axis++) {
        gradient_t gradient = {.by_parameters = matrix_column(all, axis)};
        if (!covariance_determines(l->analysis->covariance, gradient) &&
            !has_profiled_limit(&l->list.evidence[axis])) {
            vec_copy(all.rows, gradient.by_parameters, matrix_column(loose, loose.columns));
            axes[loose.columns++] = axis;
        }
    }
    covariance_group(l->analysis->covariance, loose, groups);
    for (int k = 0; k < loose.columns; k++)
        l->list.evidence[axes[k]].group = axes[groups[k]] + 1;
    matrix_free(&loose);
}

/* A text counts as a constant. */
static void evaluate_derived(void *context, const double *x, double *numbers) {
    listing_t *l = context;
    const model_spec_t *model = l->list.space.model;
    err_t ignored;
    space_from_line(&l->list.space, x, l->values);
    analysis_unwrap(&l->list.space, x, l->values);
    tree_reset(&l->tree, l->values, &ignored);
    for (int i = 0; i < model->derived_count; i++) {
        value_t value = l->tree.vars.items[model->parameter_count + i].value;
        numbers[i] = value.text ? 0 : value.number;
    }
}

/* The ends of a lopsided profile carry over to a function of that parameter alone. Returns false
 * if the formula depends on such a one, and cannot follow it. */
static bool follow_profile(const listing_t *l, const formulas_t *f, matrix_t jacobian, int formula,
                           estimate_t *estimate) {
    int count = 0;
    int lopsided = -1;
    for (int axis = 0; axis < jacobian.columns; axis++) {
        count += MATRIX_AT(jacobian, formula, axis) != 0;
        if (MATRIX_AT(jacobian, formula, axis) != 0 && l->is_lopsided[axis])
            lopsided = axis;
    }
    if (lopsided < 0 || count > 1)
        return lopsided < 0;
    const estimate_t *e = &l->list.estimates[lopsided];
    if (space_parameter(&l->list.space, lopsided)->log)
        return formulas_follow_range(f, formula, lopsided, log(e->low), log(e->high), estimate);
    return formulas_follow_range(f, formula, lopsided, e->low, e->high, estimate);
}

/* One that no varied parameter moves is left out. */
static void add_derived(listing_t *l) {
    const analysis_t *a = l->analysis;
    const space_t *space = &l->list.space;
    arena_t *arena = &l->list.arena;
    int count = space->model->derived_count;
    double *x = arena_own(arena, vec_new(space->count));
    variable_t *variables = arena_own(arena, space_variables(space));
    space_to_line(space, space->start, x);
    for (int axis = 0; axis < space->count; axis++) {
        double size = space_parameter(space, axis)->log || x[axis] == 0 ? 1 : fabs(x[axis]);
        double error = analysis_error(a, matrix_column(l->list.gradients, axis));
        variables[axis].step = fmax(FORMULA_STEP * fmin(error, space_usual_size(space, axis)),
                                    sqrt(DBL_EPSILON) * size);
    }
    formulas_t f = {count, evaluate_derived, l, space->count, variables, x};
    double *values = arena_own(arena, vec_new(count));
    evaluate_derived(l, x, values);
    matrix_t jacobian = differences_of(evaluate_derived, l, count, space->count, variables, x);

    matrix_t gradients = matrix_product(l->list.gradients, AS_IS, jacobian, TRANSPOSED);
    estimate_t *estimates = arena_calloc(arena, (size_t)count, sizeof *estimates);
    for (int i = 0; i < count; i++)
        estimates[i] = linear_estimate(l, values[i],
                                       (gradient_t){.by_parameters = matrix_column(gradients, i)});
    matrix_t moves =
        matrix_product(l->list.gradients, TRANSPOSED, covariance_root(a->covariance, false), AS_IS);
    vec_scale(moves.rows * moves.columns, a->noise.student, moves.entries);
    double *undefined = arena_own(arena, vec_new(count));
    bool has_moves = l->has_errors && matrix_is_finite(moves);
    if (has_moves)
        formulas_follow_bends(&f, jacobian, moves, estimates, undefined);

    for (int i = 0; i < count; i++) {
        bool is_moved = estimates[i].error > 0;
        for (int axis = 0; axis < space->count; axis++)
            is_moved = is_moved || MATRIX_AT(jacobian, i, axis) != 0;
        if (!is_moved)
            continue;
        const estimate_t *found = found_interval(l, space->model->parameter_count + i);
        double gap[2] = {NAN, NAN};
        bool has_pole = has_moves && !found && !isnan(estimates[i].error) &&
                        formulas_follow_pole(&f, jacobian, moves, i, &estimates[i], gap);
        bool misses_profile = !has_pole && !follow_profile(l, &f, jacobian, i, &estimates[i]);
        quantity_evidence_t *evidence = add(l, space->model->derived[i].name, estimates[i], found);
        evidence->misses_profile =
            misses_profile && space->model->uncertainty == UNCERTAINTY_PROFILE;
        evidence->has_pole = has_pole;
        vec_copy(2, gap, evidence->gap);
        evidence->undefined = found ? 0 : undefined[i];
    }
    matrix_free(&moves);
    matrix_free(&gradients);
    matrix_free(&jacobian);
}

static void add_output(listing_t *l, int output, double *gradient) {
    const findings_t *findings = l->findings;
    const model_spec_t *model = l->list.space.model;
    const char *name = findings->outputs.items[output];
    for (int i = 0; i < l->list.count; i++)
        if (strcmp(l->list.evidence[i].name, name) == 0)
            return;

    const residuals_t *r = &findings->best.outcome.residuals;
    size_t row = residuals_named_row(r, l->analysis->project, output);
    analysis_row_gradient(l->analysis, row, gradient);
    estimate_t e = linear_estimate(l, r->values[row], (gradient_t){.by_parameters = gradient});
    double rounding = findings_output_rounding(findings, r, output);
    bool lacks_digits = l->has_errors && analysis_lacks_digits(l->analysis, output, rounding);
    if (lacks_digits)
        e = estimate_unknown(e.value);
    else if (e.error < rounding) /* it is no better than its last digit */
        e = (estimate_t){e.value, rounding, e.value - rounding, e.value + rounding};

    const estimate_t *found =
        found_interval(l, model->parameter_count + model->derived_count + output);
    quantity_evidence_t *evidence = add(l, name, e, found);
    evidence->lacks_digits = lacks_digits && !found;
    evidence->bends = strings_has(&findings->bent_outputs, name);
}

static void add_scale(listing_t *l, int block, double *gradient) {
    const analysis_t *a = l->analysis;
    const block_t *b = &a->blocks.items[block];
    const residuals_t *r = &l->findings->best.outcome.residuals;
    double *by_terms = vec_new(a->terms[block].terms.columns);
    by_terms[0] = 1;
    analysis_row_gradient(a, residuals_scale_row(r, a->project, b->index), gradient);
    add(l, arena_own(&l->list.arena, xprintf("%s.scale", b->name)),
        linear_estimate(l, r->scales[b->index], (gradient_t){gradient, by_terms, block}), NULL);
    free(by_terms);
}

quantities_t quantities_list(const analysis_t *a, const findings_t *findings, bool has_errors) {
    const model_spec_t *model = &a->project->model;
    listing_t l = {.analysis = a, .findings = findings, .has_errors = has_errors};
    quantities_t *list = &l.list;
    size_t parameters = (size_t)model->parameter_count;
    size_t room = parameters +
                  (size_t)(model->derived_count + findings->outputs.count + a->blocks.scan_count);
    list->estimates = arena_calloc(&list->arena, room, sizeof *list->estimates);
    list->evidence = arena_calloc(&list->arena, room, sizeof *list->evidence);
    list->linear_errors = arena_calloc(&list->arena, parameters, sizeof(double));
    l.is_lopsided = arena_calloc(&list->arena, parameters, sizeof(bool));
    l.values =
        arena_own(&list->arena, xmemdup(findings->best.values, parameters * sizeof(value_t)));
    outcome_fill_fitted(&findings->best.outcome, model, l.values);
    space_init(&list->space, model, l.values, SPACE_WHOLE);
    list->gradients = analysis_gradients(a, &list->space);
    list->is_improper = is_improper(&l);

    for (int axis = 0; axis < list->space.count; axis++)
        add_parameter(&l, axis);
    if (has_errors)
        group_undetermined(&l);
    if (model->derived_count > 0) {
        err_t ignored;
        tree_init(&l.tree, a->project, NULL, 0, l.values, &ignored);
        add_derived(&l);
        tree_clear(&l.tree);
    }
    double *gradient = arena_own(&list->arena, vec_new(a->unknowns));
    for (int i = 0; i < findings->outputs.count; i++)
        add_output(&l, i, gradient);
    for (int i = 0; i < a->blocks.scan_count; i++)
        if (a->blocks.items[i].has_scale)
            add_scale(&l, i, gradient);
    return l.list;
}

void quantities_clear(quantities_t *list) {
    space_clear(&list->space);
    matrix_free(&list->gradients);
    arena_clear(&list->arena);
}
