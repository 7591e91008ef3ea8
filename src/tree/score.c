#include "tree/score.h"

#include <math.h>
#include <stdlib.h>

#include "fit/modulation.h"
#include "fit/rfactor.h"
#include "util/text.h"

int score_compare(const scan_t *scan, const double *calculated, comparison_t *c, err_t *err) {
    *c = (comparison_t){.curve = xmemdup(calculated, scan->positions.count * sizeof(double)),
                        .scale = 1,
                        .rfactor = NAN};
    if (modulation_apply(&scan->modulation, &scan->positions, c->curve, NULL, err) < 0 ||
        (scan->intensity &&
         ((scan->fit_scale && rfactor_fit_scale(&scan->data, c->curve, &c->scale, err) < 0) ||
          rfactor_compute(scan->rfactor, &scan->data, c->curve, &c->rfactor, &c->denominator, err) <
              0)))
        return errf(err, "scan '%s': %s", scan->entry.name, err->text);
    return 0;
}

typedef struct {
    const tree_t *tree;
    result_t values;
    double rfactor;
} scope_t;

static bool objective_lookup(void *context, const char *name, value_t *value) {
    scope_t *s = context;
    const double *number = streq(name, "rfactor") && s->tree->project->measured
                               ? &s->rfactor
                               : result_find(&s->values, name);
    if (number)
        *value = (value_t){.number = *number};
    return number || tree_lookup_vars((void *)&s->tree->vars, name, value);
}

/* Each name's weighted mean over the scans that have it. */
static void average_values(const node_t *root, result_t *out) {
    for (const node_t *scan = root->children; scan < root->children + root->child_count; scan++)
        for (int k = 0; k < scan->result.value_count; k++) {
            const char *name = scan->result.values[k].name;
            double sum = 0, total = 0;
            int having = 0;
            if (result_find(out, name))
                continue;
            for (const node_t *other = scan; other < root->children + root->child_count; other++) {
                const double *value = result_find(&other->result, name);
                sum += value ? other->weight * *value : 0;
                total += value ? other->weight : 0;
                having += value != NULL;
            }
            result_add_value(out, name, having == 1 ? scan->result.values[k].value : sum / total);
        }
}

static int add_scan(const scan_t *scan, const result_t *result, score_t *score, double *rfactor,
                    err_t *err) {
    score->noise = fmax(score->noise, result->noise);
    if (result->curve)
        buf_add(&score->curves, result->curve, result->points * sizeof(double));
    else
        for (size_t i = 0; i < scan->positions.count; i++)
            buf_add(&score->curves, &(double){NAN}, sizeof(double));
    if (!scan->intensity)
        return 0;
    if (!result->curve)
        return errf(err,
                    "scan '%s' is compared with a curve, but the output has none; in JSON, write "
                    "{\"i\": [...]}",
                    scan->entry.name);
    comparison_t c;
    int rc = score_compare(scan, result->curve, &c, err);
    json_put_number(&score->scans, scan->entry.name, *rfactor = c.rfactor);
    free(c.curve);
    return rc;
}

static int add_scans(const tree_t *t, score_t *score, double *mean, err_t *err) {
    double sum = 0, total = 0, rfactor = NAN;
    int measured = 0;
    buf_putc(&score->scans, '{');
    for (int i = 0; i < t->root.child_count; i++) {
        const node_t *node = &t->root.children[i];
        if (add_scan(&t->project->scans[i], &node->result, score, &rfactor, err) < 0)
            return -1;
        if (!t->project->scans[i].intensity)
            continue;
        sum += node->weight * rfactor;
        total += node->weight;
        measured++;
    }
    buf_putc(&score->scans, '}');
    *mean = measured == 1 ? rfactor : sum / total;
    return measured && (total <= 0 || !isfinite(*mean))
               ? errf(err, "the weights of the measured scans add up to zero, or overflow")
               : 0;
}

int score_model(const tree_t *t, score_t *score, err_t *err) {
    const project_t *p = t->project;
    scope_t scope = {.tree = t};
    if (add_scans(t, score, &scope.rfactor, err) < 0)
        return -1;
    average_values(&t->root, &scope.values);
    result_values_json(&scope.values, &score->values);
    int rc = 0;
    if (!p->model.objective)
        score->objective = p->measured                     ? scope.rfactor
                           : scope.values.value_count == 1 ? scope.values.values[0].value
                                                           : NAN;
    else if (expr_number(p->model.objective, objective_lookup, &scope, &score->objective, err) < 0)
        rc = errf(err, "the objective: %s", err->text);
    if (rc == 0 && isinf(score->objective))
        rc = errf(err, "the objective overflows");
    result_clear(&scope.values);
    return rc;
}

void score_clear(score_t *score) {
    buf_free(&score->values);
    buf_free(&score->scans);
    buf_free(&score->curves);
}

const double *score_curve(const project_t *p, const double *curves, size_t points, int scan) {
    size_t at = 0;
    for (int i = 0; i < scan; i++)
        at += p->scans[i].positions.count;
    size_t count = p->scans[scan].positions.count;
    return curves && count && at + count <= points && !isnan(curves[at]) ? curves + at : NULL;
}

static void add_residuals(const scan_t *scan, const comparison_t *c, double weight, double total,
                          residuals_t *r) {
    for (size_t k = 0; k < scan->data.count; k++) {
        size_t i = scan->data.order[k];
        double unit = sqrt(weight * scan->data.weight[i]),
               fit_unit = unit / sqrt(total * c->denominator);
        if (scan->data.weight[i] == 0)
            continue;
        r->plain[r->count] = unit * (c->curve[i] - scan->data.measured[i]);
        r->fit[r->count++] = fit_unit * (c->curve[i] - scan->data.measured[i]);
        r->size =
            hypot(r->size, fit_unit * (c->curve[i] + (scan->modulation.method ? c->scale : 0)));
    }
}

int score_residuals(const tree_t *t, const double *curves, size_t points, residuals_t *r,
                    err_t *err) {
    const project_t *p = t->project;
    node_t *scans = xcalloc((size_t)p->scan_count, sizeof *scans);
    double total = 0;
    int rc = 0, measured = 0, with_sigma = 0;
    *r = (residuals_t){.fit = xcalloc(points, sizeof(double)),
                       .plain = xcalloc(points, sizeof(double))};
    for (int i = 0; rc == 0 && i < p->scan_count; i++) {
        scans[i] = (node_t){
            .parent = (node_t *)&t->root, .level = LEVEL_SCAN, .entry = &p->scans[i].entry};
        rc = tree_weigh(t, &scans[i], err);
        total += p->scans[i].intensity ? scans[i].weight : 0;
        measured += p->scans[i].intensity != NULL;
        with_sigma += p->scans[i].sigma != NULL;
    }
    for (int i = 0; rc == 0 && i < p->scan_count; i++) {
        const double *curve = score_curve(p, curves, points, i);
        comparison_t c = {0};
        if (!p->scans[i].intensity)
            continue;
        rc = curve ? score_compare(&p->scans[i], curve, &c, err)
                   : errf(err, "a stored curve is missing");
        if (rc == 0)
            add_residuals(&p->scans[i], &c, scans[i].weight, total, r);
        free(c.curve);
    }
    /* Scans in unlike units can be set against each other only as the objective does it. */
    if (measured > 1 && with_sigma < measured)
        memcpy(r->plain, r->fit, r->count * sizeof(double));
    free(scans);
    return rc;
}

void residuals_clear(residuals_t *r) {
    free(r->fit);
    free(r->plain);
    *r = (residuals_t){0};
}
