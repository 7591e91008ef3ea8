#include "search/errors/quantities.h"

#include <math.h>
#include <stdlib.h>

#include "search/numeric/vector.h"

/* Of a parameter's error, for the central differences of formulas. */
static const double FORMULA_STEP = 1e-3;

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

/* Gives each derived value with one parameter moved on the line; NaN for a text. */
static void evaluate_derived(const listing_t *l, const parameter_t *moved, double by, double *out) {
    size_t size = (size_t)l->model->parameter_count * sizeof(value_t);
    value_t *values = xmemdup(l->values, size);
    if (moved) {
        double *number = &values[moved - l->model->parameters].number;
        *number = moved->log ? *number * exp(by) : *number + by;
    }
    tree_t tree;
    err_t ignored;
    tree_init(&tree, l->covariance->project, NULL, 0, values, &ignored);
    for (int i = 0; i < l->model->derived_count; i++) {
        value_t value = tree.vars.items[l->model->parameter_count + i].value;
        out[i] = value.text ? NAN : value.number;
    }
    tree_clear(&tree);
    free(values);
}

static double formula_step(const listing_t *l, const quantity_t *q) {
    double size = q->parameter->log || q->value == 0 ? 1 : fabs(q->value);
    double error = l->has_errors ? covariance_error(l->covariance, q->gradient) : NAN;
    return fmax(FORMULA_STEP * fmin(error, size), 1e-9 * size);
}

/* One that no varied parameter moves is left out. */
static void add_derived(listing_t *l) {
    size_t count = (size_t)l->model->derived_count;
    size_t n = (size_t)l->list.parameter_count;
    double *here = xcalloc(count * (2 * n + 1), sizeof *here);
    for (size_t k = 0; count && k < n; k++) {
        const quantity_t *q = &l->list.items[k];
        evaluate_derived(l, q->parameter, formula_step(l, q), here + (2 * k + 1) * count);
        evaluate_derived(l, q->parameter, -formula_step(l, q), here + (2 * k + 2) * count);
    }
    evaluate_derived(l, NULL, 0, here);

    for (size_t i = 0; i < count; i++) {
        quantity_t *q = add(l, l->model->derived[i].name, here[i]);
        bool moves = false;
        for (size_t k = 0; k < n; k++) {
            double above = here[(2 * k + 1) * count + i];
            double below = here[(2 * k + 2) * count + i];
            double slope = (above - below) / (2 * formula_step(l, &l->list.items[k]));
            moves = moves || above != here[i] || below != here[i];
            vector_add(l->covariance->count, slope, l->list.items[k].gradient, q->gradient);
        }
        take_linear_error(l, q);
        take_spread(l, q, l->model->parameter_count + (int)i);
        if (!moves || isnan(here[i]))
            l->list.count--;
    }
    free(here);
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

static void add_outputs_and_scales(listing_t *l) {
    const project_t *project = l->covariance->project;
    const strings_t *outputs = &l->findings->outputs;
    for (int i = 0; i < outputs->count; i++)
        if (!is_listed(l, outputs->items[i]))
            take_spread(l, add_passenger(l, outputs->items[i], project->scan_count + i),
                        l->model->parameter_count + l->model->derived_count + i);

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
