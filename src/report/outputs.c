#include "report/outputs.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "report/figures.h"
#include "report/listing.h"
#include "report/status_text.h"
#include "util/files.h"
#include "util/text.h"

enum { SHOWN_ERRORS = 20, MAX_CORRELATIONS = 16 };

static const char head[] =
    "<html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'><link "
    "rel=icon "
    "href='data:,'>\n"
    "<style>body{font:15px/1.45 system-ui,sans-serif;color:#1d2530;max-width:1220px;margin:2em "
    "auto;padding:0 1em}"
    "h2{border-bottom:1px solid "
    "#d5dae0;margin-top:1.6em}figure{display:inline-block;width:575px;max-width:100%;margin:.5em "
    "8px;vertical-align:top}"
    "figcaption{font-weight:600;margin-left:13%}text{font-size:12px;fill:#39434f}table{border-"
    "collapse:"
    "collapse;display:inline-table;margin:0 3em 1em 0;vertical-align:top}"
    "td,th{padding:.2em .8em;border-bottom:1px solid "
    "#e4e8ec;text-align:left;vertical-align:top}pre{margin:0;white-space:pre-wrap}"
    ".grid{stroke:#e4e8ec}.frame{fill:none;stroke:#7d8894}.dots{stroke-width:4.5;stroke-linecap:"
    "round}.line{"
    "fill:none;stroke-width:1.6}"
    ".data{stroke:#2f6db0}.mark{stroke:#d2451e}.dots.mark{stroke-width:9}.warning{color:#a8360f}</"
    "style>\n";

static void add_element(buf_t *out, const char *tag, const char *text) {
    buf_printf(out, "<%s>", tag);
    html_text(out, text);
    buf_printf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static void add_table(buf_t *out, const char *heading, const cJSON *group, const cJSON *errors) {
    if (!json_first(group))
        return;
    buf_printf(out, "<table><tr><th>%s<th>value%s", heading,
               errors ? "<th>standard deviation" : "");
    JSON_EACH (item, group) {
        const cJSON *error = json_get(errors, item->string);
        buf_puts(out, "<tr>");
        add_element(out, "td", item->string);
        if (cJSON_IsString(item))
            add_element(out, "td", item->valuestring);
        else
            buf_printf(out, "<td>%s",
                       number_brief(item->valuedouble, cJSON_GetNumberValue(error)).text);
        if (cJSON_IsNumber(error))
            buf_printf(out, "<td>&plusmn; %.2g", error->valuedouble);
        else if (errors)
            buf_puts(out, error ? "<td>not determined" : "<td>");
    }
    buf_puts(out, "</table>\n");
}

static void add_correlations(buf_t *out, const cJSON *matrix) {
    if (cJSON_GetArraySize(matrix) < 2 || cJSON_GetArraySize(matrix) > MAX_CORRELATIONS)
        return;
    buf_puts(out, "<table><tr><th>correlation");
    JSON_EACH (row, matrix)
        add_element(out, "th", row->string);
    JSON_EACH (row, matrix) {
        buf_puts(out, "<tr>");
        add_element(out, "td", row->string);
        JSON_EACH (item, row)
            buf_printf(out, cJSON_IsNumber(item) ? "<td>%.3f" : "<td>", item->valuedouble);
    }
    buf_puts(out, "</table>\n");
}

static void add_best(buf_t *out, const cJSON *best, const project_t *project) {
    strings_t warnings = {0};
    if (!cJSON_IsObject(best))
        return;
    buf_printf(out, "<h2>Best model</h2><p>Model %ld, with objective <b>%.7g</b></p>",
               json_get_long(best, "model", 0), json_get_number(best, "objective", NAN));
    status_text_bounds(best, project, &warnings);
    for (int i = 0; i < warnings.count; i++)
        add_element(out, "p class=warning", warnings.items[i]);
    strings_free(&warnings);
    add_table(out, "parameter", json_get(best, "parameters"), json_get(best, "errors"));
    add_table(out, "output", json_get(best, "values"), NULL);
    add_table(out, "R-factor of scan", json_get(best, "scans"), NULL);
    add_correlations(out, json_get(best, "correlations"));
}

static void add_failure(void *context, long count, const task_record_t *task) {
    buf_t *out = context, tail = {0};
    status_text_tail(task->result->err_tail, 5, &tail);
    buf_printf(out, "<tr><td>%ld", count);
    add_element(out, "td", task->result->error);
    buf_printf(out, "<td>%s<td>", id_text(task->id).text);
    add_element(out, "pre", buf_text(&tail));
    buf_free(&tail);
}

static int add_failures(const view_t *view, buf_t *out, err_t *err) {
    if (view->study->tally.models[MODEL_FAILED] + view->study->tally.tasks_failed == 0)
        return 0;
    buf_puts(out,
             "<h2>Failures</h2><table><tr><th>count<th>cause<th>example<th>its standard error");
    int rc = store_each_error(view->store, view->study->id, SHOWN_ERRORS, add_failure, out, err);
    buf_puts(out, "</table>\n");
    return rc;
}

/* The report's first lines tell which state of the store it shows. */
static void add_study_stamp(const study_t *s, buf_t *out) {
    buf_printf(out, "<!DOCTYPE html>\n<!-- %s %ld ", s->fingerprint, s->id);
}

static void add_stamp(const study_t *s, buf_t *out) {
    const tally_t *t = &s->tally;
    add_study_stamp(s, out);
    buf_printf(out, "%ld %ld %ld %ld %ld %d %llx -->\n", t->models[0], t->models[1], t->models[2],
               t->tasks_ok, t->tasks_failed, s->complete,
               (unsigned long long)hash_word(s->fit, strlen(s->fit), 0));
}

static int render(const view_t *view, const buf_t *best_json, buf_t *out, err_t *err) {
    const study_t *s = view->study;
    const tally_t *t = &s->tally;
    project_t *project = view_project(view, err);
    if (!project)
        return -1;
    cJSON *best = json_parse(best_json->data, best_json->len, err);
    add_stamp(s, out);
    buf_puts(out, head);
    add_element(out, "title", s->name);
    add_element(out, "h1", s->name);
    buf_printf(out, "<p>Study %ld, mode %s: %s. ", s->id, project->model.mode,
               s->complete ? "complete" : "work remains");
    if (*s->reason)
        add_element(out, "i", s->reason);
    buf_printf(out,
               "<br>Models: %ld ok, %ld failed, %ld skipped. Tasks: %ld ok (%ld reused), %ld "
               "failed.</p>\n",
               t->models[MODEL_OK], t->models[MODEL_FAILED], t->models[MODEL_SKIPPED], t->tasks_ok,
               t->tasks_reused, t->tasks_failed);
    add_best(out, best, project);
    int rc = figures_curves(view, project, out, err) < 0 ||
                     figures_search(view, project, out, err) < 0 ||
                     figures_timeline(view, out, err) < 0
                 ? -1
                 : add_failures(view, out, err);
    buf_puts(out, "</html>\n");
    cJSON_Delete(best);
    project_destroy(project);
    return rc;
}

static int fill_csv(FILE *out, void *view, err_t *err) {
    return list_models(view, 0, FORMAT_CSV, out, err);
}

int outputs_write_report(const view_t *view, const char *out_dir, err_t *err) {
    char *path = path_join(out_dir, "report.html");
    buf_t best = {0}, html = {0};
    int rc = view_best(view, &best, err) < 0 || render(view, &best, &html, err) < 0
                 ? -1
                 : file_replace(path, html.data, html.len, err);
    buf_free(&best);
    buf_free(&html);
    free(path);
    return rc;
}

int outputs_write(const view_t *view, const char *out_dir, err_t *err) {
    char *csv = path_join(out_dir, "models.csv"), *best_path = path_join(out_dir, "best.json");
    buf_t best = {0};
    int rc = view_best(view, &best, err);
    buf_putc(&best, '\n');
    if (view->study->tally.best < 0)
        unlink(best_path);
    else if (rc == 0)
        rc = file_replace(best_path, best.data, best.len, err);
    if (rc == 0)
        rc = file_replace_with(csv, fill_csv, (void *)view, err);
    buf_free(&best);
    free(csv);
    free(best_path);
    return rc < 0 ? -1 : outputs_write_report(view, out_dir, err);
}

static bool report_starts_with(const char *out_dir, const buf_t *stamp) {
    char *path = path_join(out_dir, "report.html");
    buf_t html = {0};
    err_t ignored;
    bool starts = file_read(path, MAX_TEMPLATE_BYTES, &html, &ignored) == 0 &&
                  starts_with(buf_text(&html), stamp->data);
    buf_free(&html);
    free(path);
    return starts;
}

void outputs_drop_foreign(const study_t *study, const char *out_dir) {
    static const char *const names[] = {"best.json", "models.csv", "report.html"};
    buf_t stamp = {0};
    add_study_stamp(study, &stamp);
    bool own = report_starts_with(out_dir, &stamp);
    for (int i = 0; !own && i < COUNT_OF(names); i++) {
        char *path = path_join(out_dir, names[i]);
        unlink(path);
        free(path);
    }
    buf_free(&stamp);
}

bool outputs_are_current(const view_t *view, const char *out_dir) {
    char *csv = path_join(out_dir, "models.csv"), *best = path_join(out_dir, "best.json");
    buf_t stamp = {0};
    add_stamp(view->study, &stamp);
    bool current = path_exists(csv) && path_exists(best) == (view->study->tally.best >= 0) &&
                   report_starts_with(out_dir, &stamp);
    buf_free(&stamp);
    free(csv);
    free(best);
    return current;
}
