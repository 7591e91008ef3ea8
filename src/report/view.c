#include "report/view.h"

#include <math.h>

#include "load/load.h"
#include "problem/block.h"
#include "store/notes.h"
#include "study/upgrade.h"
#include "util/text.h"

project_t *view_project(const view_t *view, err_t *err) {
    project_t *project =
        project_load_stored(view->study->snapshot, view->study->snapshot_size, err);
    if (project && view->store &&
        upgrade_recall_draws(view->store, view->study->id, project, err) < 0) {
        project_destroy(project);
        return NULL;
    }
    const project_t *current = view->current;
    for (int i = 0; project && current && i < project->scan_count; i++) {
        memcpy(project->scans[i].labels, current->scans[i].labels, sizeof current->scans[i].labels);
        project->scans[i].intensity_label = current->scans[i].intensity_label;
    }
    return project;
}

typedef struct {
    buf_t *out;
    double mean; /* of a noisy objective; else NaN */
} best_writer_t;

static int add_model(void *context, const model_record_t *model) {
    const best_writer_t *writer = context;
    model_record_t shown = *model;
    if (!isnan(writer->mean))
        shown.objective = writer->mean;
    model_record_json(&shown, writer->out);
    return 0;
}

double view_mean(const study_t *study) {
    err_t ignored;
    cJSON *found = starts_with(study->fit, "{\"mean\"")
                       ? json_parse(study->fit, strlen(study->fit), &ignored)
                       : NULL;
    double mean = json_get_number(json_get(found, "mean"), "objective", NAN);
    cJSON_Delete(found);
    return mean;
}

int view_notes(const view_t *view, strings_t *notes, err_t *err) {
    return notes_read(view->store, view->study->id, notes, err);
}

static int add_notes(const view_t *view, buf_t *out, err_t *err) {
    strings_t notes = {0};
    int rc = view_notes(view, &notes, err);
    json_key(out, "notes");
    buf_putc(out, '[');
    for (int i = 0; i < notes.count; i++) {
        if (i > 0)
            buf_putc(out, ',');
        json_string(out, notes.items[i]);
    }
    buf_putc(out, ']');
    strings_free(&notes);
    return rc;
}

int view_best(const view_t *view, buf_t *out, err_t *err) {
    const study_t *study = view->study;
    if (study->tally.best < 0) {
        buf_puts(out, "null");
        return 0;
    }

    buf_putc(out, '{');
    model_query_t query = {.study = study->id, .from = study->tally.best, .limit = 1};
    int rc = store_each_model(view->store, query, add_model,
                              &(best_writer_t){out, view_mean(study)}, err);
    if (rc == 0)
        rc = add_notes(view, out, err);

    /* The members of the fit's object join the model's, and its closing brace ends both. */
    if (*study->fit)
        buf_printf(out, ",%s", study->fit + strlen("{"));
    else
        buf_putc(out, '}');
    return rc;
}

int view_artefact(const view_t *view, const char *name, buf_t *out, err_t *err) {
    return view->study->complete ? store_get_artefact(view->store, view->study->id, name, out, err)
                                 : 0;
}

int view_each_model(const view_t *view, long best, model_fn *visit, void *context, err_t *err) {
    model_query_t query = {.study = view->study->id, .order = MODELS_BY_ID, .limit = best};
    if (best != 0)
        query.order = view->study->maximize ? MODELS_HIGHEST : MODELS_LOWEST;
    return store_each_model(view->store, query, visit, context, err);
}

int view_visit_curves(const view_t *view, long model, model_fn *visit, void *context, err_t *err) {
    model_query_t query = {.study = view->study->id, .from = model, .limit = 1, .curves = true};
    return store_each_model(view->store, query, visit, context, err);
}

double **view_bands(const view_t *view, const project_t *project, arena_t *arena) {
    buf_t stored = {0};
    err_t ignored;
    view_artefact(view, ARTEFACT_BAND, &stored, &ignored);
    const double *rows = arena_own(arena, stored.data);
    blocks_t blocks = blocks_of(project, arena);
    if (!rows || stored.len != blocks.rows * sizeof *rows)
        return NULL;

    double **bands = arena_calloc(arena, (size_t)project->scan_count, sizeof *bands);
    for (const block_t *b = blocks.items; b < blocks.items + blocks.scan_count; b++) {
        if (b->transform)
            continue;
        double *band = bands[b->index] = arena_calloc(arena, b->data.count, sizeof *band);
        for (size_t point = 0; point < b->data.count; point++)
            band[point] = NAN;
        for (size_t k = 0; k < b->count; k++)
            band[b->points[k]] = rows[b->first + k];
    }
    return bands;
}
