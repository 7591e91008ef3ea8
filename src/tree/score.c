#include "tree/score.h"

#include <math.h>
#include <stdlib.h>

#include "util/text.h"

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

/* Joins the scans' curves, and takes the greatest of their noises. */
static void add_curve(score_t *score, const scan_t *scan, const result_t *result) {
    score->noise = fmax(score->noise, result->noise);
    if (result->curve) {
        buf_add(&score->curves, result->curve, result->points * sizeof(double));
        return;
    }

    const double missing = NAN;
    for (size_t i = 0; i < scan->positions.count; i++)
        buf_add(&score->curves, &missing, sizeof missing);
}

static int add_rfactor(score_t *score, const scan_t *scan, const node_t *node, mean_t *rfactors,
                       err_t *err) {
    if (!node->result.curve)
        return errf(err,
                    "scan '%s' is compared with a curve, but the output has none; in JSON, write "
                    "{\"i\": [...]}",
                    scan->entry.name);

    comparison_t comparison;
    int rc = compare_scan(scan, node->result.curve, &comparison, err);
    json_put_number(&score->scans, scan->entry.name, comparison.rfactor);
    mean_add(rfactors, node->weight, comparison.rfactor);
    free(comparison.curve);
    return rc;
}

/* `rfactor` gets the weighted mean over the measured scans, if there are any. */
static int add_scans(score_t *score, const tree_t *t, double *rfactor, err_t *err) {
    mean_t rfactors = {0};
    buf_putc(&score->scans, '{');
    for (int i = 0; i < t->root.child_count; i++) {
        const scan_t *scan = &t->project->scans[i];
        const node_t *node = &t->root.children[i];
        add_curve(score, scan, &node->result);
        if (scan->intensity && add_rfactor(score, scan, node, &rfactors, err) < 0)
            return -1;
    }
    buf_putc(&score->scans, '}');
    if (rfactors.count == 0)
        return 0;

    *rfactor = mean_value(&rfactors);
    if (rfactors.total_weight <= 0 || !isfinite(*rfactor))
        return errf(err, "the weights of the measured scans add up to zero, or overflow");
    return 0;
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
} scope_t;

static bool objective_lookup(void *context, const char *name, value_t *value) {
    const scope_t *scope = context;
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

static double default_objective(const scope_t *scope) {
    if (scope->tree->project->measured)
        return scope->rfactor;
    if (scope->values.value_count == 1)
        return scope->values.values[0].value;
    return NAN;
}

static int find_objective(scope_t *scope, double *objective, err_t *err) {
    const expr_t *expr = scope->tree->project->model.objective;
    if (!expr)
        *objective = default_objective(scope);
    else if (expr_number(expr, objective_lookup, scope, objective, err) < 0)
        return errf(err, "the objective: %s", err->text);

    if (isinf(*objective))
        return errf(err, "the objective overflows");
    return 0;
}

int score_model(const tree_t *t, score_t *score, err_t *err) {
    scope_t scope = {.tree = t, .rfactor = NAN};
    if (add_scans(score, t, &scope.rfactor, err) < 0)
        return -1;

    average_values(&t->root, &scope.values);
    result_values_json(&scope.values, &score->values);
    int rc = find_objective(&scope, &score->objective, err);
    result_clear(&scope.values);
    return rc;
}

void score_clear(score_t *score) {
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

/* Evaluates each scan's weight without expanding the tree, and adds up those of the measured. */
static int weigh_scans(const tree_t *t, double *weights, double *total, err_t *err) {
    *total = 0;
    for (int i = 0; i < t->project->scan_count; i++) {
        const scan_t *scan = &t->project->scans[i];
        node_t node = {.parent = (node_t *)&t->root, .level = LEVEL_SCAN, .entry = &scan->entry};
        if (tree_weigh(t, &node, err) < 0)
            return -1;
        weights[i] = node.weight;
        if (scan->intensity)
            *total += node.weight;
    }
    return 0;
}

static int add_residuals(residuals_t *residuals, const scan_t *scan, const double *curve,
                         double weight, double total_weight, err_t *err) {
    if (!curve)
        return errf(err, "a stored curve is missing");

    comparison_t comparison;
    int rc = compare_scan(scan, curve, &comparison, err);
    if (rc == 0)
        residuals_add(residuals, scan, &comparison, weight, total_weight);
    free(comparison.curve);
    return rc;
}

int score_residuals(const tree_t *t, const double *curves, size_t points, residuals_t *residuals,
                    err_t *err) {
    const project_t *project = t->project;
    residuals_init(residuals, points);

    double *weights = xcalloc((size_t)project->scan_count, sizeof *weights);
    double total_weight;
    int rc = weigh_scans(t, weights, &total_weight, err);
    for (int i = 0; rc == 0 && i < project->scan_count; i++) {
        const scan_t *scan = &project->scans[i];
        if (!scan->intensity)
            continue;
        const double *curve = score_curve(project, curves, points, i);
        rc = add_residuals(residuals, scan, curve, weights[i], total_weight, err);
    }
    free(weights);

    residuals_finish(residuals, project);
    return rc;
}
