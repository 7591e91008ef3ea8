#include "report/page.h"

#include <math.h>

#include "data/number.h"
#include "report/figures.h"
#include "report/fit_text.h"
#include "report/html.h"
#include "report/status_text.h"

/* These keep the page readable however large the study; the store and best.json have the rest. */
enum { SHOWN_ERRORS = 20, SHOWN_LOG_LINES = 5, MAX_CORRELATED_PARAMETERS = 16 };

/* The text of style.css, which build-aux/embed builds into the program. */
extern const unsigned char page_style[];

void page_study_stamp(const study_t *study, buf_t *out) {
    buf_printf(out, "<!DOCTYPE html>\n<!-- %s %ld ", study->fingerprint, study->id);
}

/* Labels may change while a study goes on. */
static uint64_t hash_labels(const project_t *project, uint64_t hash) {
    for (int i = 0; project && i < project->scan_count; i++) {
        Y_EACH (label, ynode_get(project->scans[i].node, "labels"))
            hash = hash_word(label->text, strlen(label->text), hash);
    }
    return hash;
}

void page_stamp(const view_t *view, buf_t *out) {
    const study_t *study = view->study;
    const tally_t *tally = &study->tally;
    unsigned long long fit_hash =
        hash_labels(view->current, hash_word(study->fit, strlen(study->fit), 0));
    page_study_stamp(study, out);
    buf_printf(out, "%ld %ld %ld %ld %ld %d %llx -->\n", tally->models[MODEL_OK],
               tally->models[MODEL_FAILED], tally->models[MODEL_SKIPPED], tally->tasks_ok,
               tally->tasks_failed, study->complete, fit_hash);
}

static void add_head(buf_t *out, const view_t *view) {
    const study_t *study = view->study;
    page_stamp(view, out);
    /* The empty icon keeps a browser from asking a server for one. */
    buf_puts(out, "<html lang=en><meta charset=utf-8>"
                  "<meta name=viewport content='width=device-width'>"
                  "<link rel=icon href='data:,'>\n");
    buf_printf(out, "<style>%s</style>\n", (const char *)page_style);
    html_element(out, "title", study->name);
}

static void add_summary(buf_t *out, const study_t *study, const project_t *project) {
    html_element(out, "h1", study->name);
    buf_printf(out, "<p>Study %ld, mode %s: %s. ", study->id, project->model.mode,
               study->complete ? "complete" : "work remains");
    if (*study->reason)
        html_element(out, "i", study->reason);

    const tally_t *tally = &study->tally;
    buf_printf(out, "<br>Models: %ld ok, %ld failed, %ld skipped. ", tally->models[MODEL_OK],
               tally->models[MODEL_FAILED], tally->models[MODEL_SKIPPED]);
    buf_printf(out, "Tasks: %ld ok (%ld reused), %ld failed.</p>\n", tally->tasks_ok,
               tally->tasks_reused, tally->tasks_failed);
}

static void add_value_cell(buf_t *out, const cJSON *value, const cJSON *best) {
    buf_t text = {0};
    fit_text_value(value, best, &text);
    html_element(out, "td", buf_text(&text));
    buf_free(&text);
}

/* With `best`, the values get their errors. */
static void add_table(buf_t *out, const char *heading, const cJSON *values, const cJSON *best) {
    if (!json_first(values))
        return;
    buf_printf(out, "<table><tr><th>%s<th>value", heading);
    JSON_EACH (value, values) {
        buf_puts(out, "<tr>");
        html_element(out, "td", value->string);
        add_value_cell(out, value, best);
    }
    buf_puts(out, "</table>\n");
}

static void add_correlations(buf_t *out, const cJSON *matrix) {
    int size = cJSON_GetArraySize(matrix);
    if (size < 2 || size > MAX_CORRELATED_PARAMETERS)
        return;

    buf_puts(out, "<table><tr><th>correlation");
    JSON_EACH (row, matrix)
        html_element(out, "th", row->string);

    JSON_EACH (row, matrix) {
        buf_puts(out, "<tr>");
        html_element(out, "td", row->string);
        JSON_EACH (item, row) {
            buf_puts(out, "<td>");
            if (cJSON_IsNumber(item))
                buf_printf(out, "%.3f", item->valuedouble);
        }
    }
    buf_puts(out, "</table>\n");
}

static void add_best(buf_t *out, const cJSON *best, const project_t *project) {
    if (!cJSON_IsObject(best))
        return;
    buf_printf(out, "<h2>Best model</h2><p>Model %ld, with objective <b>%.7g</b></p>",
               json_get_long(best, "model", 0), json_get_number(best, "objective", NAN));

    strings_t warnings = {0};
    const cJSON *fit = json_get(best, "fit");
    fit_text_warnings(best, &warnings);
    if (fit) {
        buf_puts(out, "<p>");
        fit_text_goodness(fit, out);
        buf_puts(out, warnings.count ? ".</p>" : ". Nothing speaks against this fit.</p>");
    } else {
        status_text_bounds(best, project, &warnings);
    }
    for (int i = 0; i < warnings.count; i++)
        html_element(out, "p class=warning", warnings.items[i]);
    strings_free(&warnings);

    add_table(out, "parameter", json_get(best, "parameters"), best);
    add_table(out, "output", json_get(best, "values"), best);
    add_table(out, "R-factor of scan", json_get(best, "scans"), NULL);
    add_correlations(out, json_get(best, "correlations"));
}

static void add_failure(void *context, long count, const task_record_t *example) {
    buf_t *out = context;
    buf_t tail = {0};
    status_text_tail(example->result->err_tail, SHOWN_LOG_LINES, &tail);

    buf_printf(out, "<tr><td>%ld", count);
    html_element(out, "td", example->result->error);
    buf_printf(out, "<td>%s<td>", id_text(example->id).text);
    html_element(out, "pre", buf_text(&tail));
    buf_free(&tail);
}

static int add_failures(buf_t *out, const view_t *view, err_t *err) {
    const tally_t *tally = &view->study->tally;
    if (tally->models[MODEL_FAILED] == 0 && tally->tasks_failed == 0)
        return 0;

    buf_puts(out,
             "<h2>Failures</h2><table><tr><th>count<th>cause<th>example<th>its standard error");
    int rc = store_each_error(view->store, view->study->id, SHOWN_ERRORS, add_failure, out, err);
    buf_puts(out, "</table>\n");
    return rc;
}

static int add_sections(buf_t *out, const view_t *view, const project_t *project, const cJSON *best,
                        err_t *err) {
    add_head(out, view);
    add_summary(out, view->study, project);
    add_best(out, best, project);
    if (figure_curves(view, project, out, err) < 0)
        return -1;
    if (figure_search(view, project, out, err) < 0)
        return -1;
    if (figure_timeline(view, out, err) < 0)
        return -1;
    if (add_failures(out, view, err) < 0)
        return -1;
    buf_puts(out, "</html>\n");
    return 0;
}

int page_render(const view_t *view, buf_t *out, err_t *err) {
    buf_t best_json = {0};
    project_t *project = NULL;
    if (view_best(view, &best_json, err) == 0)
        project = view_project(view, err);

    int rc = -1;
    if (project) {
        cJSON *best = json_parse(best_json.data, best_json.len, err);
        rc = add_sections(out, view, project, best, err);
        cJSON_Delete(best);
    }
    project_destroy(project);
    buf_free(&best_json);
    return rc;
}
