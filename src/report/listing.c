#include "report/listing.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "tree/score.h"
#include "util/text.h"

enum { GROUPS = 3 };

typedef struct {
    const view_t *view;
    tabulator_t tabulator;
    strings_t names[GROUPS]; /* raw JSON names of parameters, values and scans */
    buf_t line;
    err_t *err;
} listing_t;

static model_query_t query_for(const view_t *view, long best) {
    return (model_query_t){.study = view->study->id,
                           .limit = best,
                           .order = !best                   ? MODELS_BY_ID
                                    : view->study->maximize ? MODELS_HIGHEST
                                                            : MODELS_LOWEST};
}

static bool is_named(const member_t *m, const char *name) {
    return strncmp(name, m->name, m->name_size) == 0 && !name[m->name_size];
}

static void gather(strings_t *names, const char *json) {
    int expected = 0;
    for (member_t m = {.next = json}; member_next(&m); expected++) {
        if (expected < names->count && is_named(&m, names->items[expected]))
            continue;
        char *name = xstrndup(m.name, m.name_size);
        if (names->count < 4 * MAX_VALUES)
            strings_add_once(names, name);
        free(name);
    }
}

static int gather_model(void *context, const model_record_t *m) {
    listing_t *l = context;
    gather(&l->names[0], m->parameters);
    gather(&l->names[1], m->values);
    gather(&l->names[2], m->scans);
    return 0;
}

static void add_columns(tabulator_t *tabulator, const char *const *names) {
    for (; *names; names++)
        strings_push(&tabulator->columns, xstrdup(*names));
}

/* A user's name gets its group's prefix only where it would clash. */
static void add_group_columns(listing_t *l) {
    static const char *const prefixes[] = {"parameters.", "values.", "scans."};
    for (int g = 0; g < GROUPS; g++)
        for (int i = 0; i < l->names[g].count; i++) {
            char *quoted = xprintf("\"%s\"", l->names[g].items[i]);
            buf_t name = {0};
            member_unquote(quoted, strlen(quoted), &name);
            bool clash = g == 2 || strings_has(&l->tabulator.columns, name.data) ||
                         streq(name.data, "seconds") || streq(name.data, "error");
            strings_push(&l->tabulator.columns,
                         xprintf("%s%s", clash ? prefixes[g] : "", name.data));
            buf_free(&name);
            free(quoted);
        }
    add_columns(&l->tabulator, (const char *const[]){"seconds", "error", NULL});
}

static void add_group(listing_t *l, int group, const char *json) {
    member_t m = {.next = json};
    for (int i = 0; i < l->names[group].count; i++) {
        bool found = member_next(&m) && is_named(&m, l->names[group].items[i]);
        if (!found)
            m.next = json;
        while (!found && member_next(&m))
            found = is_named(&m, l->names[group].items[i]);
        tabulate_json(&l->tabulator, found ? m.value : NULL, m.value_size);
    }
}

static int print_line(listing_t *l) {
    buf_puts(&l->line, "}\n");
    fwrite(l->line.data, 1, l->line.len, l->tabulator.out);
    buf_cut(&l->line, 0);
    return 0;
}

static int print_model(void *context, const model_record_t *m) {
    listing_t *l = context;
    if (l->tabulator.format == FORMAT_JSONL) {
        buf_putc(&l->line, '{');
        model_record_json(m, &l->line);
        return print_line(l);
    }
    tabulate_number(&l->tabulator, (double)m->model);
    tabulate_text(&l->tabulator, model_status_names[m->status]);
    tabulate_number(&l->tabulator, m->objective);
    add_group(l, 0, m->parameters);
    add_group(l, 1, m->values);
    add_group(l, 2, m->scans);
    tabulate_number(&l->tabulator, m->seconds);
    tabulate_text(&l->tabulator, m->error);
    return 0;
}

static int finish(listing_t *l, int rc) {
    tabulate_finish(&l->tabulator);
    for (int g = 0; g < GROUPS; g++)
        strings_free(&l->names[g]);
    buf_free(&l->line);
    return rc;
}

int list_models(const view_t *view, long best, format_t format, FILE *out, err_t *err) {
    listing_t l = {.tabulator = {.out = out, .format = format}};
    if (format != FORMAT_JSONL &&
        store_each_model(view->store, query_for(view, best), gather_model, &l, err) < 0)
        return finish(&l, -1);
    add_columns(&l.tabulator, (const char *const[]){"model", "status", "objective", NULL});
    add_group_columns(&l);
    return finish(&l, store_each_model(view->store, query_for(view, best), print_model, &l, err));
}

static int gather_task(void *context, const task_record_t *t) {
    listing_t *l = context;
    result_values_json(t->result, &l->line);
    gather(&l->names[1], buf_text(&l->line));
    buf_cut(&l->line, 0);
    return 0;
}

static int print_task_json(listing_t *l, const task_record_t *t) {
    buf_t *out = &l->line;
    buf_putc(out, '{');
    json_put_string(out, "id", id_text(t->id).text);
    for (int level = 0; level < LEVELS; level++)
        json_put_long(out, level_names[level], t->id.at[level]);
    json_put_string(out, "status", t->result->error ? "failed" : "ok");
    json_put_raw(out, "reused", t->reused ? "true" : "false");
    json_put_long(out, "attempt", t->attempt);
    json_put_number(out, "rank", t->reused ? NAN : (double)t->rank);
    json_put_number(out, "started", t->reused ? NAN : t->result->started);
    json_key(out, "values");
    result_values_json(t->result, out);
    json_put_number(out, "seconds", t->result->seconds);
    json_put_string(out, "error", t->result->error);
    return print_line(l);
}

static int print_task(void *context, const task_record_t *t) {
    listing_t *l = context;
    if (l->tabulator.format == FORMAT_JSONL)
        return print_task_json(l, t);
    tabulate_text(&l->tabulator, id_text(t->id).text);
    tabulate_text(&l->tabulator, t->result->error ? "failed" : "ok");
    tabulate_text(&l->tabulator, t->reused ? "true" : "false");
    tabulate_number(&l->tabulator, t->attempt);
    tabulate_number(&l->tabulator, t->reused ? NAN : (double)t->rank);
    result_values_json(t->result, &l->line);
    add_group(l, 1, buf_text(&l->line));
    buf_cut(&l->line, 0);
    tabulate_number(&l->tabulator, t->result->seconds);
    tabulate_text(&l->tabulator, t->result->error);
    return 0;
}

static int note_model(void *ids, const model_record_t *m) {
    buf_add(ids, &m->model, sizeof m->model);
    return 0;
}

static int each_task(listing_t *l, const buf_t *ids, task_fn *visit) {
    task_query_t query = {.study = l->view->study->id, .to = LONG_MAX};
    int rc = ids ? 0 : store_each_task(l->view->store, query, visit, l, l->err);
    for (size_t at = 0; ids && rc == 0 && at < ids->len; at += sizeof(long)) {
        memcpy(&query.from, ids->data + at, sizeof(long));
        query.to = query.from;
        rc = store_each_task(l->view->store, query, visit, l, l->err);
    }
    return rc;
}

int list_tasks(const view_t *view, long best, format_t format, FILE *out, err_t *err) {
    listing_t l = {.view = view, .tabulator = {.out = out, .format = format}, .err = err};
    buf_t ids = {0};
    int rc = best ? store_each_model(view->store, query_for(view, best), note_model, &ids, err) : 0;
    if (rc == 0 && format != FORMAT_JSONL)
        rc = each_task(&l, best ? &ids : NULL, gather_task);
    add_columns(&l.tabulator,
                (const char *const[]){"id", "status", "reused", "attempt", "rank", NULL});
    add_group_columns(&l);
    if (rc == 0)
        rc = each_task(&l, best ? &ids : NULL, print_task);
    buf_free(&ids);
    return finish(&l, rc);
}

typedef struct {
    const project_t *project;
    long model;
    tabulator_t tabulator;
    strings_t axes;
    bool modulated;
    err_t *err;
} curves_t;

static void print_scan(curves_t *c, const scan_t *scan, const double *curve,
                       const comparison_t *compared) {
    bool modulated = scan->modulation.method;
    for (size_t i = 0; i < scan->positions.count; i++) {
        tabulate_text(&c->tabulator, scan->entry.name);
        for (int k = 0; k < c->axes.count; k++) {
            int axis = positions_axis(&scan->positions, c->axes.items[k]);
            tabulate_number(&c->tabulator, axis < 0 ? NAN : scan->positions.values[axis][i]);
        }
        tabulate_number(&c->tabulator, curve[i]);
        tabulate_number(&c->tabulator, scan->intensity ? scan->intensity[i] : NAN);
        tabulate_number(&c->tabulator, scan->sigma ? scan->sigma[i] : NAN);
        if (c->modulated)
            tabulate_number(&c->tabulator, modulated ? compared->curve[i] / compared->scale : NAN);
        if (c->modulated)
            tabulate_number(&c->tabulator,
                            modulated && scan->intensity ? scan->data.measured[i] : NAN);
        tabulate_number(&c->tabulator, compared->scale);
        tabulate_number(&c->tabulator,
                        scan->intensity ? compared->curve[i] - scan->data.measured[i] : NAN);
    }
}

/* Returns 1 once it has printed. */
static int print_curves(void *context, const model_record_t *m) {
    curves_t *c = context;
    int rc = 0;
    if (m->model != c->model)
        return 0;
    if (m->status != MODEL_OK)
        return errf(c->err, "model %ld has no curves: %s", m->model, m->error);
    for (int i = 0; rc >= 0 && i < c->project->scan_count; i++) {
        const double *curve = score_curve(c->project, m->curves, m->points, i);
        comparison_t compared = {0};
        if (curve)
            rc = score_compare(&c->project->scans[i], curve, &compared, c->err) < 0 ? -1 : 1;
        if (curve && rc > 0)
            print_scan(c, &c->project->scans[i], curve, &compared);
        free(compared.curve);
    }
    return rc ? rc
              : errf(c->err, "model %ld has no curves; they need a scan with 'file' or 'axes'",
                     m->model);
}

int list_curves(const view_t *view, long model, format_t format, FILE *out, err_t *err) {
    project_t *p = view_project(view, err);
    if (!p)
        return -1;
    curves_t c = {
        .project = p, .model = model, .tabulator = {.out = out, .format = format}, .err = err};
    for (const scan_t *scan = p->scans; scan < p->scans + p->scan_count; scan++) {
        for (int axis = 0; axis < scan->positions.axes; axis++)
            strings_add_once(&c.axes, scan->positions.names[axis]);
        c.modulated |= scan->modulation.method != MODULATION_NONE;
    }
    add_columns(&c.tabulator, (const char *const[]){"scan", NULL});
    for (int i = 0; i < c.axes.count; i++)
        strings_push(&c.tabulator.columns, xstrdup(c.axes.items[i]));
    add_columns(&c.tabulator, (const char *const[]){"calculated", "measured", "s",
                                                    c.modulated ? "calculated_modulation" : NULL,
                                                    "measured_modulation", NULL});
    add_columns(&c.tabulator, (const char *const[]){"scale", "residual", NULL});
    int rc = store_each_model(
        view->store,
        (model_query_t){.study = view->study->id, .from = model, .limit = 1, .curves = true},
        print_curves, &c, err);
    if (rc == 0)
        err_set(err, "study %ld has no finished model %ld; 'taskfarm results' lists them",
                view->study->id, model);
    if (rc <= 0)
        strings_free(&c.tabulator.columns);
    tabulate_finish(&c.tabulator);
    strings_free(&c.axes);
    project_destroy(p);
    return rc > 0 ? 0 : -1;
}
