#include "tree/score.h"

#include <math.h>
#include <stdlib.h>

#include "tree/curve.h"
#include "tree/replicas.h"
#include "util/text.h"

/* NaNs that no calculation gives. Stored curves depend on them. */
static const uint64_t ERRORS_MARK = 0x7ff8e44045000001;
static const uint64_t MINIMA_MARK = 0x7ff8e44045000002;

/* The mean of one term is that term exactly, whatever its weight. */
typedef struct {
    double sum, total_weight, last;
    int count;
} mean_t;

static void mean_add(mean_t *mean, double weight, double value) {
    mean->sum += weight * value;
    mean->total_weight += weight;
    mean->last = value;
    mean->count++;
}

static double mean_value(const mean_t *mean) {
    if (mean->count == 1)
        return mean->last;
    return mean->sum / mean->total_weight;
}

/* Appends each scan's curve. */
static int add_curves(const tree_t *t, buf_t *out, err_t *err) {
    int rc = 0;
    for (int i = 0; rc == 0 && i < t->root.child_count; i++) {
        const scan_t *scan = &t->project->scans[i];
        const node_t *node = &t->root.children[i];
        size_t count = scan->positions.count;
        if (!node->result.curve && scan->intensity)
            return errf(err,
                        "scan '%s' is compared with a curve, but the output has none; in JSON, "
                        "write {\"i\": [...]}",
                        scan->entry.name);
        if (count == 0)
            continue;

        double *curve = xcalloc(count, sizeof *curve);
        for (size_t k = 0; k < count; k++)
            curve[k] = NAN;
        if (node->result.curve)
            rc = curve_of_scan(t, node, curve, err);
        buf_add(out, curve, count * sizeof *curve);
        free(curve);
    }
    return rc;
}

/* A value's weighted mean over the scans that have it. */
static double average_value(const node_t *root, const char *name) {
    mean_t mean = {0};
    for (int i = 0; i < root->child_count; i++) {
        const node_t *scan = &root->children[i];
        const double *value = result_find(&scan->result, name);
        if (value)
            mean_add(&mean, scan->weight, *value);
    }
    return mean_value(&mean);
}

static void average_values(const node_t *root, result_t *out) {
    for (int i = 0; i < root->child_count; i++) {
        const result_t *result = &root->children[i].result;
        for (int k = 0; k < result->value_count; k++) {
            const char *name = result->values[k].name;
            if (!result_find(out, name))
                result_add_value(out, name, average_value(root, name));
        }
    }
}

/* What an objective may name: `rfactor`, the calculator's values, and the model's own. */
typedef struct {
    const tree_t *tree;
    result_t values;
    double rfactor;
    int error_count; /* the last so many values are the errors of others */
} objective_scope_t;

static bool objective_lookup(void *context, const char *name, value_t *value) {
    const objective_scope_t *scope = context;
    if (streq(name, "rfactor") && scope->tree->project->measured) {
        *value = (value_t){.number = scope->rfactor};
        return true;
    }

    const double *number = result_find(&scope->values, name);
    if (number) {
        *value = (value_t){.number = *number};
        return true;
    }
    return tree_lookup_vars((void *)&scope->tree->vars, name, value);
}

static double default_objective(const objective_scope_t *scope) {
    if (scope->tree->project->measured)
        return scope->rfactor;
    if (scope->values.value_count - scope->error_count -
            scope->tree->project->model.of_outputs_count ==
        1)
        return scope->values.values[0].value;
    return NAN;
}

static int find_objective(objective_scope_t *scope, double *objective, err_t *err) {
    const expr_t *expr = scope->tree->project->model.objective;
    if (!expr)
        *objective = default_objective(scope);
    else if (expr_number(expr, objective_lookup, scope, objective, err) < 0)
        return errf(err, "the objective: %s", err->text);

    if (isinf(*objective))
        return errf(err, "the objective overflows");
    const model_spec_t *model = &scope->tree->project->model;
    for (int i = 1; i < model->objective_count; i++)
        if (expr_number(model->objectives[i].name, objective_lookup, scope, &(double){0}, err) < 0)
            return errf(err, "the objectives: %s", err->text);
    return 0;
}

/* Appends the prediction, and leaves the named values in the scope. */
static int predict(objective_scope_t *scope, buf_t *out, err_t *err) {
    const tree_t *t = scope->tree;
    if (add_curves(t, out, err) < 0)
        return -1;
    average_values(&t->root, &scope->values);
    for (int i = 0; i < t->project->model.of_outputs_count; i++) {
        const derived_t *formula = &t->project->model.of_outputs[i];
        double number;
        if (result_find(&scope->values, formula->name))
            return errf(err, "'%s' is both a derived value and one of the output; rename one",
                        formula->name);
        if (expr_number(formula->expr, objective_lookup, scope, &number, err) < 0)
            return errf(err, "the derived value '%s': %s", formula->name, err->text);
        result_add_value(&scope->values, formula->name, number);
    }

    for (int i = 0; i < t->project->observation_count; i++) {
        const char *name = t->project->observations[i].name;
        value_t value;
        if (!objective_lookup(scope, name, &value) || value.text || !isfinite(value.number))
            return errf(err, "the output has no number '%s', which is among the observations",
                        name);
        buf_add(out, &value.number, sizeof value.number);
    }
    return 0;
}

/* The prediction, and then the named values. */
static int estimate(const tree_t *t, double *numbers, err_t *err) {
    objective_scope_t scope = {.tree = t, .rfactor = NAN};
    buf_t all = {0};
    int rc = predict(&scope, &all, err);
    for (int i = 0; i < scope.values.value_count; i++)
        buf_add(&all, &scope.values.values[i].value, sizeof(double));
    memcpy(numbers, buf_text(&all), all.len);
    result_clear(&scope.values);
    buf_free(&all);
    return rc;
}

static bool has_replicas(const tree_t *t, const char *name) {
    for (const node_t *scan = t->root.children; scan < t->root.children + t->root.child_count;
         scan++)
        if (result_find(&scan->result, name) && replicas_are_below(t, scan))
            return true;
    return false;
}

/* Also for a derived value, through the first `formulas` of those. */
static bool rests_on_replicas(const tree_t *t, const char *name, int formulas) {
    for (int i = 0; i < formulas; i++) {
        const derived_t *formula = &t->project->model.of_outputs[i];
        for (int k = 0; streq(formula->name, name) && k < expr_name_count(formula->expr); k++)
            if (rests_on_replicas(t, expr_name(formula->expr, k).name, i))
                return true;
    }
    return has_replicas(t, name);
}

/* Adds the values' errors to the scope, and appends those of the prediction. If the model cannot be
 * scored without one of its replicas, it has none. */
static void find_errors(objective_scope_t *scope, buf_t *out) {
    const tree_t *t = scope->tree;
    size_t size = prediction_size(t->project);
    int count = scope->values.value_count;
    double *errors = xcalloc(size + (size_t)count, sizeof *errors);
    err_t ignored;
    bool are_known = replicas_errors(t, estimate, size + (size_t)count, errors, &ignored) == 0;
    for (int i = 0; are_known && i < count; i++) {
        const char *of = scope->values.values[i].name;
        char *name = xprintf("%s" ERROR_SUFFIX, of);
        if (rests_on_replicas(t, of, t->project->model.of_outputs_count) &&
            !replicas_name_is_error(of) && !result_find(&scope->values, name))
            result_add_value(&scope->values, name, errors[size + (size_t)i]);
        free(name);
    }
    scope->error_count = scope->values.value_count - count;

    bool has_curves = false;
    double *curve = errors;
    for (int i = 0; i < t->root.child_count; curve += t->project->scans[i++].positions.count) {
        const node_t *scan = &t->root.children[i];
        if (scan->result.curve && replicas_are_below(t, scan))
            has_curves = true;
        else if (t->project->scans[i].positions.count)
            *curve = NAN;
    }
    if (are_known && has_curves)
        buf_add(out, errors, size * sizeof *errors);
    free(errors);
}

static bool names_error(const expr_t *expr) {
    for (int i = 0; expr && i < expr_name_count(expr); i++)
        if (replicas_name_is_error(expr_name(expr, i).name))
            return true;
    return false;
}

/* The tree need not be expanded. The arena owns the weights. */
static int make_prediction(const tree_t *t, const void *predicted, prediction_t *prediction,
                           arena_t *arena, err_t *err) {
    double *weights = arena_calloc(arena, (size_t)t->project->scan_count, sizeof *weights);
    *prediction = (prediction_t){t->project, t->vars.items, weights, predicted};
    for (int i = 0; i < t->project->scan_count; i++) {
        node_t node;
        if (tree_lone_scan(t, i, &node, arena, err) < 0)
            return -1;
        weights[i] = node.weight;
    }
    return 0;
}

static int find_rfactors(objective_scope_t *scope, score_t *score, err_t *err) {
    const project_t *project = scope->tree->project;
    arena_t arena = {0};
    double *rfactors = arena_calloc(&arena, (size_t)project->scan_count, sizeof *rfactors);
    prediction_t prediction;
    int rc = make_prediction(scope->tree, score->curves.data, &prediction, &arena, err);
    if (rc == 0)
        rc = problem_evaluate(&prediction, &scope->rfactor, rfactors, NULL, err);
    for (int i = 0; rc == 0 && i < project->scan_count; i++)
        if (project->scans[i].intensity)
            json_put_number(&score->scans, project->scans[i].entry.name, rfactors[i]);
    arena_clear(&arena);
    return rc;
}

int score_model(const tree_t *t, score_t *score, err_t *err) {
    for (int i = 0; i < t->root.child_count; i++)
        score->noise = fmax(score->noise, t->root.children[i].result.noise);

    objective_scope_t scope = {.tree = t, .rfactor = NAN};
    int rc = predict(&scope, &score->curves, err);
    if (rc == 0 && replicas_are_below(t, &t->root))
        find_errors(&scope, &score->errors);
    buf_putc(&score->scans, '{');
    if (rc == 0 && t->project->measured)
        rc = find_rfactors(&scope, score, err);
    buf_putc(&score->scans, '}');
    for (int i = 0; i < t->root.child_count; i++)
        result_join_texts(&scope.values, &t->root.children[i].result);
    result_values_json(&scope.values, &score->values);
    score->value_count = scope.values.value_count;
    if (rc == 0)
        rc = find_objective(&scope, &score->objective, err);
    result_clear(&scope.values);
    return rc;
}

int score_prediction(const tree_t *t, const double *predicted, double *misfit,
                     residuals_t *residuals, err_t *err) {
    arena_t arena = {0};
    prediction_t prediction;
    int rc = make_prediction(t, predicted, &prediction, &arena, err);
    if (rc == 0)
        rc = problem_evaluate(&prediction, misfit, NULL, residuals, err);
    arena_clear(&arena);
    return rc;
}

int score_for_search(const tree_t *t, double *objective, residuals_t *residuals, err_t *err) {
    objective_scope_t scope = {.tree = t, .rfactor = NAN};
    buf_t predicted = {0};
    int rc = predict(&scope, &predicted, err);
    if (rc == 0 && names_error(t->project->model.objective))
        find_errors(&scope, &predicted);
    if (rc == 0 && t->project->measured)
        rc = score_prediction(t, (const double *)predicted.data, &scope.rfactor, residuals, err);
    if (rc == 0)
        rc = find_objective(&scope, objective, err);
    result_clear(&scope.values);
    buf_free(&predicted);
    return rc;
}

void score_add_neighbour(score_t *score, const project_t *project, const tree_t *t, int parameter) {
    objective_scope_t scope = {.tree = t, .rfactor = NAN};
    size_t start = score->curves.len;
    err_t ignored;
    if (t)
        buf_add(&score->curves, &t->vars.items[parameter].value.number, sizeof(double));
    if (t && predict(&scope, &score->curves, &ignored) == 0) {
        for (int i = 0; i < score->value_count; i++)
            buf_add(&score->curves,
                    &(double){i < scope.values.value_count ? scope.values.values[i].value : NAN},
                    sizeof(double));
    } else {
        const double missing = NAN;
        buf_cut(&score->curves, start);
        for (size_t i = 0; i <= prediction_size(project) + (size_t)score->value_count; i++)
            buf_add(&score->curves, &missing, sizeof missing);
    }
    result_clear(&scope.values);
}

void score_add_corrected(score_t *score, const tree_t *t) {
    size_t size = prediction_size(t->project) * sizeof(double);
    double *corrected = xmemdup(score->curves.data, size);
    double *curve = corrected;
    bool has_any = false;
    for (int i = 0; i < t->root.child_count; i++) {
        const scan_t *scan = &t->project->scans[i];
        const node_t *node = &t->root.children[i];
        double *out = xcalloc(scan->positions.count, sizeof *out);
        err_t ignored;
        if (scan->intensity && curve_is_interpolated(t, node) &&
            curve_corrected(t, node, out, &ignored) == 0) {
            memcpy(curve, out, scan->positions.count * sizeof *out);
            has_any = true;
        }
        curve += scan->positions.count;
        free(out);
    }
    if (has_any)
        buf_add(&score->curves, corrected, size);
    free(corrected);
}

void score_add_tails(score_t *score) {
    size_t count = score->minima.len / sizeof(double);
    if (count > 0) {
        buf_add(&score->curves, score->minima.data, score->minima.len);
        buf_add(&score->curves, &(double){(double)count}, sizeof(double));
        buf_add(&score->curves, &MINIMA_MARK, sizeof MINIMA_MARK);
    }
    if (score->errors.len == 0)
        return;
    buf_add(&score->curves, score->errors.data, score->errors.len);
    buf_add(&score->curves, &ERRORS_MARK, sizeof ERRORS_MARK);
}

const double *score_errors(const project_t *project, const model_record_t *record) {
    size_t size = prediction_size(project);
    uint64_t last = 0;
    if (record->curves && record->points > 2 * size)
        memcpy(&last, record->curves + record->points - 1, sizeof last);
    return last == ERRORS_MARK ? record->curves + record->points - 1 - size : NULL;
}

size_t score_minima(const project_t *project, const model_record_t *record, size_t *count) {
    const double *errors = score_errors(project, record);
    size_t end = errors ? (size_t)(errors - record->curves) : record->points;
    uint64_t last = 0;
    if (record->curves && end > 2)
        memcpy(&last, record->curves + end - 1, sizeof last);
    double stated = last == MINIMA_MARK ? record->curves[end - 2] : 0;
    *count = stated > 0 && stated + 2 < (double)end ? (size_t)stated : 0;
    return *count ? end - 2 - *count : end;
}

void score_clear(score_t *score) {
    buf_free(&score->minima);
    buf_free(&score->errors);
    buf_free(&score->values);
    buf_free(&score->scans);
    buf_free(&score->curves);
}

const double *score_curve(const project_t *project, const double *curves, size_t points, int scan) {
    size_t start = 0;
    for (int i = 0; i < scan; i++)
        start += project->scans[i].positions.count;
    size_t count = project->scans[scan].positions.count;

    bool is_stored = curves && count > 0 && start + count <= points;
    if (!is_stored || isnan(curves[start]))
        return NULL;
    return curves + start;
}
