#include "report/page.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "dispatch/status_json.h"
#include "load/entries.h"
#include "report/figures.h"
#include "report/html.h"

/* So many figures stand beside the answer. */
enum { FIRST_FIGURES = 2 };

/* The texts of style.css and page.js, which build-aux/embed builds into the program. */
extern const unsigned char page_style[], page_script[];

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

static uint64_t hash_notes(const view_t *view, uint64_t hash) {
    strings_t notes = {0};
    err_t ignored;
    view_notes(view, &notes, &ignored);
    for (int i = 0; i < notes.count; i++)
        hash = hash_word(notes.items[i], strlen(notes.items[i]), hash);
    strings_free(&notes);
    return hash;
}

void page_stamp(const view_t *view, buf_t *out) {
    const study_t *study = view->study;
    const tally_t *tally = &study->tally;
    unsigned long long fit_hash =
        hash_notes(view, hash_labels(view->current, hash_word(study->fit, strlen(study->fit), 0)));
    page_study_stamp(study, out);
    buf_printf(out, "%ld %ld %ld %ld %ld %d %llx " PACKAGE_VERSION " -->\n",
               tally->models[MODEL_OK], tally->models[MODEL_FAILED], tally->models[MODEL_SKIPPED],
               tally->tasks_ok, tally->tasks_failed, study->complete, fit_hash);
}

static void add_head(buf_t *out, const view_t *view) {
    page_stamp(view, out);
    /* The policy and the empty icon keep a browser from asking any server for anything. */
    buf_puts(out, "<html lang=en><meta charset=utf-8>"
                  "<meta name=viewport content='width=device-width'>"
                  "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                  "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">"
                  "<link rel=icon href='data:,'>\n");
    buf_printf(out, "<style>%s</style>\n", (const char *)page_style);
    html_element(out, "title", view->study->name);
}

typedef enum {
    DESIGN,
    CURVES,
    ERRORS,
    MINIMA,
    SEARCH,
    MODELS,
    FAILURES,
    METHODS,
    SECTIONS
} section_t;

static const struct {
    const char *anchor, *heading;
    bool has_only_figures;
} sections[SECTIONS] = {
    [DESIGN] = {"design", "Design", true},         [CURVES] = {"curves", "Curves", true},
    [ERRORS] = {"errors", "Errors", true},         [MINIMA] = {"minima", "Rival minima", false},
    [SEARCH] = {"parameters", "Parameters", true}, [MODELS] = {"table", "Models", false},
    [FAILURES] = {"failures", "Failures", false},  [METHODS] = {"methods", "Methods", false},
};

/* Moves the first figures of a section, and its notes too if no figure is left. */
static void move_figures(int count, buf_t *from, buf_t *to) {
    static const char END[] = "</figure>\n";
    const char *rest = buf_text(from);
    for (int i = 0; i < count && strstr(rest, END); i++)
        rest = strstr(rest, END) + strlen(END);
    size_t size = strstr(rest, END) ? (size_t)(rest - buf_text(from)) : from->len;
    buf_add(to, buf_text(from), size);
    if (size > 0)
        buf_drop(from, size);
}

/* The first of these stand beside the answer: an array is a part of that, and then comes how well
 * the data are met. */
static int add_fitted_curves(const report_t *r, buf_t *out) {
    buf_t arrays = {0}, agreement = {0};
    double *misfits;
    figure_arrays(r, &arrays);
    int rc = figure_agreement(r, &misfits, &agreement);
    move_figures(1, &arrays, out);
    move_figures(1, &agreement, out);
    buf_printf(out, "%s%s", buf_text(&arrays), buf_text(&agreement));
    if (rc == 0)
        rc = figure_curves(r, misfits, out);
    free(misfits);
    buf_free(&arrays);
    buf_free(&agreement);
    return rc < 0 || figure_family(r, out) < 0 ? -1 : 0;
}

/* Where no model is the best, one alone adds to the family only the scatter of its replicas. */
static int add_curves(const report_t *r, buf_t *out) {
    if (r->project->measured)
        return add_fitted_curves(r, out);
    figure_arrays(r, out);
    int scans = figure_family(r, out);
    bool says_all = scans == r->project->scan_count && !cJSON_IsObject(r->best);
    for (int i = 0; says_all && i < scans; i++)
        says_all = !load_has_replicas(&r->project->scans[i]);
    if (scans < 0 || says_all)
        return scans < 0 ? -1 : 0;
    return figure_curves(r, NULL, out);
}

static int fill_sections(const report_t *r, buf_t *answer, buf_t *texts) {
    if (section_front(r, answer, &texts[DESIGN]) < 0 ||
        section_sensitivity(r, answer, &texts[DESIGN]) < 0 ||
        section_tolerance(r, answer, &texts[DESIGN]) < 0)
        return -1;
    /* One figure alone does not fill a section. */
    figure_correlations(
        r, &texts[r->project->model.uncertainty == UNCERTAINTY_LINEAR ? SEARCH : ERRORS]);
    figure_search(r, &texts[SEARCH]);
    section_models(r, &texts[MODELS]);
    if (add_curves(r, &texts[CURVES]) < 0 || section_minima(r, &texts[MINIMA]) < 0)
        return -1;
    if (figure_profiles(r, &texts[ERRORS]) < 0 || figure_corner(r, &texts[ERRORS]) < 0)
        return -1;
    if (section_failures(r, &texts[FAILURES]) < 0)
        return -1;
    return section_methods(r, &texts[METHODS]);
}

static void add_header(const report_t *r, const buf_t *texts, buf_t *out) {
    const study_t *study = r->view->study;
    buf_puts(out, "<header>");
    html_element(out, "h1", study->name);
    buf_printf(out, "<p>Study %ld, mode %s: %s", study->id, r->project->model.mode,
               study->complete ? "complete" : "work remains");
    buf_puts(out, *study->reason ? "; " : "");
    html_text(out, study->reason);
    buf_puts(out, ".</p><nav>");
    for (section_t section = 0; section < SECTIONS; section++)
        if (texts[section].len)
            buf_printf(out, "<a href=#%s>%s</a> ", sections[section].anchor,
                       sections[section].heading);
    buf_puts(out, "</nav></header>\n");
}

static void arrange(const report_t *r, const buf_t *answer, buf_t *texts, buf_t *out) {
    buf_t first = {0};
    move_figures(FIRST_FIGURES,
                 &texts[texts[DESIGN].len && !cJSON_IsObject(r->best) ? DESIGN
                        : texts[CURVES].len                           ? CURVES
                                                                      : SEARCH],
                 &first);
    add_head(out, r->view);
    add_header(r, texts, out);
    buf_puts(out, "<main><section id=answer><div>");
    section_answer(r, answer, out);
    buf_puts(out, "</div>");
    if (first.len)
        buf_printf(out, "<div class=figures>%s</div>", first.data);
    buf_puts(out, "</section>\n");
    buf_free(&first);

    for (section_t section = 0; section < SECTIONS; section++) {
        if (texts[section].len == 0)
            continue;
        buf_printf(out, "<section id=%s><h2>%s</h2><div%s>%s</div></section>\n",
                   sections[section].anchor, sections[section].heading,
                   sections[section].has_only_figures ? " class=figures" : "", texts[section].data);
    }
    buf_printf(out, "</main><script>%s</script></html>\n", (const char *)page_script);
}

static int render(report_t *report, const buf_t *best_json, buf_t *out) {
    bool ranks = status_ranks_models(report->project);
    cJSON *best = ranks ? json_parse(best_json->data, best_json->len, report->err) : NULL;
    report->best = best;
    buf_t texts[SECTIONS] = {0};
    buf_t answer = {0};
    int rc = fill_sections(report, &answer, texts);
    if (rc == 0)
        arrange(report, &answer, texts, out);
    buf_free(&answer);
    for (section_t section = 0; section < SECTIONS; section++)
        buf_free(&texts[section]);

    cJSON_Delete(best);
    return rc;
}

int page_render(const view_t *view, const model_sample_t *sample, buf_t *out, err_t *err) {
    buf_t best_json = {0};
    project_t *project = view_best(view, &best_json, err) == 0 ? view_project(view, err) : NULL;
    report_t report = {.view = view, .project = project, .sample = sample, .err = err};
    int rc = project ? render(&report, &best_json, out) : -1;
    project_destroy(project);
    buf_free(&best_json);
    return rc;
}
