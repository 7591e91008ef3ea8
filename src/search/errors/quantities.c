#include "search/errors/quantities.h"

#include <math.h>
#include <stdlib.h>

#include "search/errors/formulas.h"
#include "search/errors/output_slopes.h"
#include "search/numeric/vector.h"

/* Of a parameter's error, for the central differences of formulas. */
static const double FORMULA_STEP = 1e-3;
/* Between the ends of a profile, where a formula may turn. */
enum { PROFILE_STEPS = 200 };

typedef struct {
    covariance_t *covariance;
    const findings_t *findings;
    const model_spec_t *model;
    bool has_errors;
    value_t *values; /* of the best model, with its fitted parameters */
    quantities_t list;
} listing_t;

static quantity_t *add(listing_t *l, const char *name, double value) {
    quantity_t *q = &l->list.items[l->list.count++];
    *q = (quantity_t){
        .name = name,
        .value = value,
        .gradient =
            arena_calloc(&l->covariance->arena, (size_t)l->covariance->count, sizeof(double)),
        .linear_error = NAN,
        .error = NAN,
        .low = NAN,
        .high = NAN,
    };
    return q;
}

static void take_linear_error(const listing_t *l, quantity_t *q) {
    if (!l->has_errors)
        return;
    const parameter_t *p = q->parameter;
    double error = covariance_error(l->covariance, q->gradient);
    double half = l->covariance->student * error;
    bool is_log = p && p->log;
    q->undetermined = !covariance_is_determined(l->covariance, q->gradient);
    q->linear_error = q->error = is_log ? error * q->value : error;
    q->low = is_log ? q->value * exp(-half) : q->value - half;
    q->high = is_log ? q->value * exp(half) : q->value + half;
    if (p && !isnan(error)) {
        q->low = fmax(q->low, p->min);
        q->high = fmin(q->high, p->max);
    }
}

static void take_spread(const listing_t *l, quantity_t *q, int index) {
    const spread_t *spread = l->findings->spreads ? &l->findings->spreads[index] : NULL;
    if (!l->has_errors || !spread || !spread->known)
        return;
    double departure = fmax(fabs(spread->low - q->low), fabs(spread->high - q->high));
    bool is_profile = isnan(spread->value);
    q->is_lopsided = is_profile && departure > NOTABLE_CURVATURE * q->linear_error;
    q->low = spread->low;
    q->high = spread->high;
    q->error = isnan(spread->error) ? (q->high - q->low) / 2 : spread->error;
    if (!isnan(spread->value))
        q->value = spread->value;
}

static void add_parameters(listing_t *l) {
    for (int i = 0; i < l->model->parameter_count; i++) {
        const parameter_t *p = &l->model->parameters[i];
        if (p->kind != PARAMETER_FITTED && (!space_is_range(p) || p->integer))
            continue;
        quantity_t *q = add(l, p->name, l->values[i].number);
        q->parameter = p;
        covariance_parameter_gradient(l->covariance, i, q->gradient);
        take_linear_error(l, q);
        take_spread(l, q, i);
    }
    l->list.parameter_count = l->list.count;
}

static double formula_step(const listing_t *l, const quantity_t *q) {
    double size = q->parameter->log || q->value == 0 ? 1 : fabs(q->value);
    double error = l->has_errors ? covariance_error(l->covariance, q->gradient) : NAN;
    return fmax(FORMULA_STEP * fmin(error, size), 1e-9 * size);
}

/* The parameters that move a derived value. */
typedef struct {
    int count, last;
    bool has_lopsided;
} movers_t;

/* Adds to the derived values' gradients what comes through one parameter, and notes those that it
 * moves. */
static void follow_parameter(const listing_t *l, const formulas_t *f, int index,
                             quantity_t *derived, movers_t *movers) {
    size_t count = (size_t)l->model->derived_count;
    double *above = xcalloc(2 * count + (size_t)f->parameter_count, sizeof *above);
    double *below = above + count;
    double *move = below + count;
    double step = formula_step(l, &f->parameters[index]);
    move[index] = step;
    formulas_evaluate(f, move, above);
    move[index] = -step;
    formulas_evaluate(f, move, below);
    for (size_t i = 0; i < count; i++) {
        if (above[i] != derived[i].value || below[i] != derived[i].value)
            movers[i] = (movers_t){movers[i].count + 1, index,
                                   movers[i].has_lopsided || f->parameters[index].is_lopsided};
        vector_add(l->covariance->count, (above[i] - below[i]) / (2 * step),
                   f->parameters[index].gradient, derived[i].gradient);
    }
    free(above);
}

/* The ends of a profile carry over to a function of that parameter alone. */
static void follow_profile(const listing_t *l, const formulas_t *f, movers_t movers, int index,
                           quantity_t *q) {
    const quantity_t *mover = &f->parameters[movers.last];
    q->is_doubtful = true;
    if (movers.count > 1 || isinf(mover->error))
        return;

    arena_t *arena = &l->covariance->arena;
    double *move = arena_calloc(arena, (size_t)f->parameter_count, sizeof *move);
    double *values = arena_calloc(arena, (size_t)l->model->derived_count, sizeof *values);
    double low = q->value, high = q->value;
    for (int k = 0; k <= PROFILE_STEPS; k++) {
        double at = mover->low + (mover->high - mover->low) * k / PROFILE_STEPS;
        move[movers.last] = mover->parameter->log ? log(at / mover->value) : at - mover->value;
        formulas_evaluate(f, move, values);
        if (!isfinite(values[index]))
            return;
        low = fmin(low, values[index]);
        high = fmax(high, values[index]);
    }
    q->is_doubtful = false;
    q->low = low;
    q->high = high;
    q->error = (q->high - q->low) / 2;
}

/* One that no varied parameter moves is left out. */
static void add_derived(listing_t *l) {
    int count = l->model->derived_count;
    if (count == 0)
        return;
    formulas_t f = {l->covariance, l->values, l->list.items, l->list.parameter_count};
    arena_t *arena = &l->covariance->arena;
    double *here = arena_calloc(arena, (size_t)count, sizeof *here);
    movers_t *movers = arena_calloc(arena, (size_t)count, sizeof *movers);
    formulas_evaluate(&f, arena_calloc(arena, (size_t)f.parameter_count, sizeof(double)), here);

    quantity_t *derived = l->list.items + l->list.count;
    for (int i = 0; i < count; i++)
        add(l, l->model->derived[i].name, here[i]);
    for (int k = 0; k < f.parameter_count; k++)
        follow_parameter(l, &f, k, derived, movers);
    for (int i = 0; i < count; i++)
        take_linear_error(l, &derived[i]);
    if (l->has_errors)
        formulas_follow_bends(&f, derived);

    l->list.count -= count;
    for (int i = 0; i < count; i++) {
        if (movers[i].has_lopsided)
            follow_profile(l, &f, movers[i], i, &derived[i]);
        take_spread(l, &derived[i], l->model->parameter_count + i);
        if (movers[i].count > 0 && !isnan(here[i]))
            l->list.items[l->list.count++] = derived[i];
    }
}

static quantity_t *add_passenger(listing_t *l, const char *name, int index) {
    size_t row = l->covariance->scatter.rows.count + (size_t)(l->model->fitted_count + index);
    quantity_t *q = add(l, name, l->findings->best.outcome.residuals.values[row]);
    covariance_row_gradient(l->covariance, row, q->gradient);
    take_linear_error(l, q);
    return q;
}

static bool is_listed(const listing_t *l, const char *name) {
    for (int i = 0; i < l->list.count; i++)
        if (strcmp(l->list.items[i].name, name) == 0)
            return true;
    return false;
}

static void add_output(listing_t *l, int index) {
    quantity_t *q = add_passenger(l, l->findings->outputs.items[index],
                                  l->covariance->project->scan_count + index);
    if (l->has_errors && output_slopes_are_coarse(l->covariance, l->findings, index)) {
        q->linear_error = q->error = q->low = q->high = NAN;
        q->lacks_digits = true;
    }
    /* The value is no better than its last digit. */
    double rounding =
        findings_output_rounding(l->findings, &l->findings->best.outcome.residuals, index);
    if (q->error < rounding) {
        q->error = rounding;
        q->low = q->value - rounding;
        q->high = q->value + rounding;
    }
    take_spread(l, q, l->model->parameter_count + l->model->derived_count + index);
}

static void add_outputs_and_scales(listing_t *l) {
    const project_t *project = l->covariance->project;
    const strings_t *outputs = &l->findings->outputs;
    for (int i = 0; i < outputs->count; i++)
        if (!is_listed(l, outputs->items[i]))
            add_output(l, i);

    for (int i = 0; i < project->scan_count; i++) {
        const scan_t *scan = &project->scans[i];
        if (scan->scale != SCALE_ONE && scan->rfactor != RFACTOR_PENDRY)
            add_passenger(
                l, arena_own(&l->covariance->arena, xprintf("%s.scale", scan->entry.name)), i);
    }
}

quantities_t quantities_list(covariance_t *covariance, const findings_t *findings,
                             bool has_errors) {
    const project_t *project = covariance->project;
    const model_spec_t *model = &project->model;
    int room = model->parameter_count + model->derived_count + findings->outputs.count +
               project->scan_count;
    listing_t l = {
        .covariance = covariance,
        .findings = findings,
        .model = model,
        .has_errors = has_errors,
        .values = xmemdup(findings->best.values, (size_t)model->parameter_count * sizeof(value_t)),
        .list.items = arena_calloc(&covariance->arena, (size_t)room, sizeof(quantity_t)),
    };
    outcome_fill_fitted(&findings->best.outcome, model, l.values);
    add_parameters(&l);
    add_derived(&l);
    add_outputs_and_scales(&l);
    free(l.values);
    return l.list;
}
