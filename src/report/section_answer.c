/* What a reader wants first: the verdict, the warnings and the best model's values; and what
 * failed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/number.h"
#include "report/cause.h"
#include "report/figures.h"
#include "report/fit_text.h"
#include "report/html.h"
#include "report/secrets.h"
#include "report/status_text.h"
#include "tree/replicas.h"
#include "util/text.h"

/* These keep the page readable however large the study; the store and best.json have the rest. */
enum { SHOWN_ERRORS = 20, SHOWN_LOG_LINES = 5, MAX_ROWS = 500 };
/* What is beyond these is folded away, so that the first screen keeps its figures in sight. */
enum { OPEN_ROWS = 12, OPEN_WARNINGS = 3, LISTED_TEXTS = 3 };

static void add_row(buf_t *out, const char *name, buf_t *text) {
    buf_puts(out, "<tr>");
    html_element(out, "td", name);
    buf_puts(out, "<td>");
    html_with_signs(out, buf_text(text));
    buf_free(text);
}

typedef enum { PARAMETERS, SCALES, OUTPUTS } group_t;

static void add_value(buf_t *out, group_t group, const cJSON *value, const cJSON *best) {
    if (cJSON_IsString(value)) {
        buf_puts(out, "<tr>");
        html_element(out, "td", value->string);
        html_element(out, "td", value->valuestring);
        return;
    }
    buf_t text = {0};
    if (group == SCALES)
        fit_text_estimate(value, &text);
    else
        fit_text_value(value, best, &text);
    add_row(out, value->string, &text);
}

/* The estimates are also of the parameters and the outputs. */
static bool belongs(group_t group, const cJSON *value, const cJSON *best) {
    if (group == OUTPUTS)
        return !fit_text_shows_beside(value, best);
    return group != SCALES || !(json_get(json_get(best, "parameters"), value->string) ||
                                json_get(json_get(best, "values"), value->string));
}

static bool is_observed(const project_t *project, const char *name) {
    for (int i = 0; i < project->observation_count; i++)
        if (streq(project->observations[i].name, name))
            return true;
    return false;
}

/* Appends its first rows to `open`, and a table of the rest to `folded`. Many scales, or many
 * values that were observed, are no part of the answer. */
static void add_group(const report_t *r, group_t group, const cJSON *values, buf_t *open,
                      buf_t *folded) {
    static const char *const headings[] = {"Best parameters", "Scales", "Outputs"};
    static const char *const nouns[] = {"parameters", "scales", "outputs"};
    int count = 0;
    JSON_EACH (value, values)
        count += belongs(group, value, r->best);
    int room = group == PARAMETERS && count <= 2 * OPEN_ROWS ? OPEN_ROWS : OPEN_ROWS / 2;

    buf_t rest = {0};
    int shown = 0, hidden = 0;
    JSON_EACH (value, values) {
        if (shown + hidden == MAX_ROWS || !belongs(group, value, r->best))
            continue;
        bool is_incidental =
            group == SCALES || (group == OUTPUTS && is_observed(r->project, value->string));
        bool is_open = shown < room && (count <= room || !is_incidental);
        if (is_open && shown == 0)
            buf_printf(open, "<tr><th colspan=2>%s", headings[group]);
        add_value(is_open ? open : &rest, group, value, r->best);
        ++*(is_open ? &shown : &hidden);
    }
    if (hidden)
        buf_printf(
            folded,
            "<details><summary>%s %d %s%s</summary><table class=values>%s</table>%s</details>",
            shown ? "And" : "Also", count - shown, shown ? "more " : "", nouns[group], rest.data,
            count > MAX_ROWS ? "<p class=note>best.json has the rest.</p>" : "");
    buf_free(&rest);
}

static void add_values(const report_t *r, buf_t *out) {
    buf_t folded = {0};
    buf_puts(out, "<table class=values>");
    add_group(r, PARAMETERS, json_get(r->best, "parameters"), out, &folded);
    add_group(r, SCALES, json_get(json_get(r->best, "fit"), "estimates"), out, &folded);
    add_group(r, OUTPUTS, json_get(r->best, "values"), out, &folded);
    buf_printf(out, "</table>%s", buf_text(&folded));
    buf_free(&folded);
}

static void add_ranges(const char *heading, const model_columns_t *columns, buf_t *out) {
    int shown = 0;
    for (const model_column_t *c = columns->items; c < columns->items + columns->count; c++) {
        if (c->range.low > c->range.high || replicas_name_is_error(c->name) || shown == OPEN_ROWS)
            continue;
        if (shown++ == 0)
            buf_printf(out, "<tr><th colspan=2>%s", heading);
        buf_t text = {0};
        if (c->categories.count > 0 && c->categories.count <= LISTED_TEXTS) {
            for (int i = 0; i < c->categories.count; i++)
                buf_printf(&text, "%s%s", i ? ", " : "", c->categories.items[i]);
        } else if (c->categories.count > 0) {
            buf_printf(&text, "%d different ones", c->categories.count);
        } else {
            buf_puts(&text, number_brief(c->range.low, NAN).text);
            if (c->range.low < c->range.high)
                buf_printf(&text, " to %s", number_brief(c->range.high, NAN).text);
        }
        buf_puts(out, "<tr>");
        html_element(out, "td", c->name);
        html_element(out, "td", buf_text(&text));
        buf_free(&text);
    }
}

/* For a sweep without a best model: what went in, and what came out. */
static void add_overview(const report_t *r, buf_t *out) {
    long count = r->view->study->tally.models[MODEL_OK];
    buf_printf(out, "<p>%ld model%s succeeded.</p><table class=values>", count,
               count == 1 ? " has" : "s have");
    add_ranges("Parameters", &r->sample->parameters, out);
    add_ranges("Outputs", &r->sample->outputs, out);
    buf_puts(out, "</table>");
    if (r->sample->thinned)
        buf_printf(out, "<p class=note>These are of a sample of %zu models.</p>", r->sample->count);
}

typedef struct {
    buf_t *open, folded;
    int count;
} warnings_t;

static buf_t *place_of_next(warnings_t *w) {
    return w->count++ < OPEN_WARNINGS ? w->open : &w->folded;
}

/* The warnings of the runs, but for those that the verdict or the section on failures has. */
static void add_notes(const report_t *r, const strings_t *given, warnings_t *w) {
    strings_t notes = {0};
    err_t damage;
    if (view_notes(r->view, &notes, &damage) < 0)
        strings_add_once(&notes, damage.text);
    for (int i = 0; i < notes.count; i++)
        if (!strings_has(given, notes.items[i]) && !starts_with(notes.items[i], CAUSES_HEADING))
            secrets_element(r->project->root, place_of_next(w), "p class=notice", notes.items[i]);
    strings_free(&notes);
}

/* In the order of how much they bear on the answer. */
static void add_verdict(const report_t *r, buf_t *out) {
    const study_t *study = r->view->study;
    const cJSON *fit = json_get(r->best, "fit");
    strings_t verdict = {0};
    fit_text_warnings(r->best, &verdict);
    if (!fit && cJSON_IsObject(r->best))
        status_text_bounds(r->best, r->project, &verdict);
    if (!study->complete)
        buf_puts(out, "<p class=warning>Work remains, so these results are not final.</p>");
    if (fit && verdict.count == 0)
        buf_puts(out, "<p class=sound>Nothing speaks against this fit.</p>");

    warnings_t warnings = {.open = out};
    for (int i = 0; i < verdict.count; i++)
        html_element(place_of_next(&warnings), "p class=warning", verdict.items[i]);
    if (study->tally.models[MODEL_FAILED] > 0)
        buf_printf(place_of_next(&warnings),
                   "<p class=warning>%ld of the %ld models <a href=#failures>failed</a>.</p>",
                   study->tally.models[MODEL_FAILED], tally_models(&study->tally));
    add_notes(r, &verdict, &warnings);
    int further = warnings.count - OPEN_WARNINGS;
    if (further > 0)
        buf_printf(out,
                   "<details class=warnings><summary>And %d more warning%s</summary>%s</details>",
                   further, further == 1 ? "" : "s", warnings.folded.data);
    buf_free(&warnings.folded);
    strings_free(&verdict);
}

void section_answer(const report_t *r, const buf_t *of_design, buf_t *out) {
    add_verdict(r, out);
    buf_puts(out, buf_text(of_design));
    if (of_design->len && !cJSON_IsObject(r->best))
        return;
    if (!cJSON_IsObject(r->best)) {
        add_overview(r, out);
        return;
    }
    add_values(r, out);
    buf_printf(out, "<p class=note>The best model is number %ld, with ",
               json_get_long(r->best, "model", 0));
    if (!fit_text_measure(r->best, out))
        buf_printf(out, "the objective %.7g", json_get_number(r->best, "objective", NAN));
    if (json_get_long(json_get(r->best, "mean"), "runs", 0) > 1) {
        buf_puts(out, ": ");
        fit_text_mean(r->best, out);
    }
    if (json_get(r->best, "fit")) {
        buf_puts(out, ": ");
        fit_text_goodness(json_get(r->best, "fit"), out);
        buf_puts(out, json_get(r->best, "errors") ? ". Errors are 68&nbsp;% intervals" : "");
        buf_t noise = {0};
        fit_text_noise(json_get(r->best, "fit"), &noise);
        buf_puts(out, noise.len ? ". As for the noise, " : "");
        html_text(out, buf_text(&noise));
        buf_free(&noise);
    }
    buf_puts(out, ".</p>");
}

typedef struct {
    const ynode_t *root; /* of the project */
    buf_t *out;
} failures_t;

static void add_failure(void *context, long count, const task_record_t *example) {
    const ynode_t *root = ((failures_t *)context)->root;
    buf_t *out = ((failures_t *)context)->out;
    buf_t lines = {0};
    cause_describe(example->result, SHOWN_LOG_LINES, &lines);
    buf_printf(out, "<tr><td>%ld", count);
    secrets_element(root, out, "td class=prose", example->result->error);
    buf_printf(out, "<td>%s<td>", id_text(example->id).text);
    secrets_element(root, out, "pre", buf_text(&lines));
    buf_free(&lines);
}

int section_failures(const report_t *r, buf_t *out) {
    const tally_t *tally = &r->view->study->tally;
    if (tally->models[MODEL_FAILED] == 0 && tally->tasks_failed == 0)
        return 0;
    buf_puts(out, "<div class=scroll><table><tr><th>count<th>cause<th>example<th>from its log");
    int rc = store_each_error(r->view->store, r->view->study->id, SHOWN_ERRORS, add_failure,
                              &(failures_t){r->project->root, out}, r->err);
    buf_printf(out,
               "</table></div><p class=note>These are up to %d causes, the commonest first; "
               "<code>taskfarm results --failed</code> lists every model.</p>",
               SHOWN_ERRORS);
    return rc;
}
