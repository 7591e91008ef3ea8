#include "study/refold.h"

#include <math.h>
#include <stdlib.h>

#include "identity/task_key.h"
#include "search/cheap.h"
#include "study/sharing.h"
#include "tree/curve.h"
#include "tree/recorded.h"

/* It is there once the study has been gone through. */
static const char ARTEFACT[] = "refolded";
/* A point that moves by less than this share of itself, or than the rounding of its curve, stays.
 */
static const double SAME_POINT = 1e-6, SAME_CURVE = 1e-13;

typedef struct {
    const study_dirs_t *dirs;
    store_t *store;
    study_t *study;
    patience_t patience;
    err_t *err;
    cut_t *cuts;
    long changed; /* models */

    tree_t tree;    /* of the model at hand */
    bool is_broken; /* it cannot be put together from what is stored */
} refolding_t;

static bool differ(const double *before, const double *now, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(now[i]));
    for (size_t i = 0; i < count; i++)
        if (fabs(now[i] - before[i]) > SAME_POINT * fabs(now[i]) + SAME_CURVE * largest)
            return true;
    return false;
}

/* Expands the tree as far as the task. NULL if it has no such leaf. */
static node_t *find_leaf(refolding_t *r, task_id_t id) {
    node_t *node = &r->tree.root;
    while (node && node->level < LEVEL_REGION) {
        buf_t list = {0};
        err_t ignored;
        if (!node->children && tree_list_file(&r->tree, node))
            store_get_list(r->store, task_key(&r->tree, node), r->study->id, &list, &ignored);
        bool is_expanded =
            node->children || tree_expand(&r->tree, node, buf_text(&list), &ignored) == 0;
        buf_free(&list);
        long index = id.at[node->level + 1];
        node =
            is_expanded && index >= 0 && index < node->child_count ? &node->children[index] : NULL;
    }
    return node;
}

/* Reads the task's printout again, if there is one, and stores the curve that it gives now. */
static int deliver(void *context, const task_record_t *task) {
    refolding_t *r = context;
    const result_t *stored = task->result;
    node_t *leaf = stored->error ? NULL : find_leaf(r, task->id);
    if (!leaf)
        return 0;

    buf_t printout = {0};
    int rc = store_get_list(r->store, task->key, r->study->id, &printout, r->err);
    result_t result = result_copy(stored);
    if (printout.len && stored->curve)
        sharing_read(r->dirs, &(found_t){.result.printout = printout.data}, &r->tree, leaf,
                     &result);
    buf_free(&printout);

    if (stored->curve && result.points == stored->points &&
        differ(stored->curve, result.curve, result.points)) {
        result_t updated = *stored;
        updated.curve = result.curve;
        task_record_t record = *task;
        record.result = &updated;
        record.reading = task_reading(&r->tree, leaf);
        store_put_task(r->store, r->study->id, &record);
    }
    err_t ignored;
    if (tree_deliver(&r->tree, leaf, &result, &ignored) < 0)
        r->is_broken = true;
    return rc;
}

static bool has_other_curves(const refolding_t *r, const model_record_t *record) {
    const project_t *project = r->tree.project;
    bool has = false;
    for (int i = 0; i < project->scan_count && !has; i++) {
        const double *before = score_curve(project, record->curves, record->points, i);
        if (!before)
            continue;
        size_t count = project->scans[i].positions.count;
        double *now = xcalloc(count, sizeof *now);
        err_t ignored;
        has = curve_of_scan(&r->tree, &r->tree.root.children[i], now, &ignored) < 0 ||
              differ(before, now, count);
        free(now);
    }
    return has;
}

/* A search has yet to find the minimum of the new curves, and its errors. */
static void reopen(refolding_t *r) {
    r->study->complete = false;
    r->study->limits = r->study->fit = "";
    store_put_ending(r->store, r->study);
}

static void score_again(refolding_t *r, model_record_t record) {
    static const atomic_bool never_abandoned;
    const model_spec_t *model = &r->tree.project->model;
    score_t score = {.objective = NAN};
    err_t why;
    bool is_scored = model->fitted_count
                         ? cheap_fit(&r->tree, &never_abandoned, &score, &why) == CHEAP_FITTED
                         : score_model(&r->tree, &score, &why) == 0;
    if (is_scored && model->output_constraint_count) {
        bool holds =
            recorded_constraints(&r->tree, buf_text(&score.values), NULL, &why) == TREE_READY;
        record.feasibility = holds ? FEASIBLE : INFEASIBLE;
        record.error = holds ? NULL : why.text;
    }

    if (is_scored) {
        if (r->tree.project->measured && !search_is_sweep(r->tree.project))
            score_add_corrected(&score, &r->tree);
        score_add_tails(&score);
        record.parameters = r->tree.vars_json;
        record.values = buf_text(&score.values);
        record.objective = score.objective;
        record.scans = buf_text(&score.scans);
        record.curves = (const double *)score.curves.data;
        record.points = score.curves.len / sizeof(double);
    } else {
        record.status = MODEL_FAILED;
        record.feasibility = UNCONSTRAINED;
        record.error = why.text;
        record.objective = NAN;
        record.values = record.scans = "{}";
        record.curves = NULL;
        record.points = 0;
        r->study->tally.models[MODEL_OK]--;
        r->study->tally.models[MODEL_FAILED]++;
        store_put_tally(r->store, r->study->id, &r->study->tally);
    }
    store_put_model(r->store, r->study->id, &record);
    score_clear(&score);
}

static int refold_model(void *context, const model_record_t *record) {
    refolding_t *r = context;
    if (r->patience.is_over && r->patience.is_over(r->patience.context, r->err))
        return -1;
    if (record->status != MODEL_OK || !record->curves)
        return 0;

    const project_t *project = r->dirs->project;
    err_t ignored;
    cJSON *parameters = json_parse(record->parameters, strlen(record->parameters), &ignored);
    value_t *values = xcalloc((size_t)project->model.parameter_count, sizeof *values);
    for (int i = 0; i < project->model.parameter_count; i++) {
        const char *name = project->model.parameters[i].name;
        values[i] = (value_t){json_get_string(parameters, name, NULL),
                              json_get_number(parameters, name, NAN)};
    }
    r->is_broken =
        tree_init(&r->tree, project, r->cuts, record->model, values, &ignored) != TREE_READY;
    task_query_t tasks = {
        .study = r->study->id, .from = record->model, .to = record->model, .whole = true};
    int rc = r->is_broken ? 0 : store_each_task(r->store, tasks, deliver, r, r->err);

    if (rc == 0 && !r->is_broken && r->tree.root.waiting == 0 && has_other_curves(r, record)) {
        if (r->changed++ == 0)
            reopen(r);
        score_again(r, *record);
    }
    tree_clear(&r->tree);
    free(values);
    cJSON_Delete(parameters);
    return rc;
}

static int note_best(void *context, const model_record_t *best) {
    refolding_t *r = context;
    r->study->tally.best = best->model;
    store_put_tally(r->store, r->study->id, &r->study->tally);
    return 0;
}

static int refold_models(refolding_t *r) {
    model_query_t all = {.study = r->study->id, .curves = true};
    int rc = store_each_model(r->store, all, refold_model, r, r->err);
    if (r->changed == 0)
        return rc;

    /* What has been done counts, even if the rest is left for the next run. */
    model_query_t best = {.study = r->study->id,
                          .order = r->study->maximize ? MODELS_HIGHEST : MODELS_LOWEST,
                          .limit = 1};
    if (store_flush(r->store, r->err) < 0 ||
        store_each_model(r->store, best, note_best, r, r->err) < 0 ||
        store_flush(r->store, r->err) < 0)
        return -1;
    return rc;
}

int refold_study(const study_dirs_t *dirs, store_t *store, study_t *study, patience_t patience,
                 buf_t *news, err_t *err) {
    const project_t *project = dirs->project;
    buf_t mark = {0};
    int rc = store_get_artefact(store, study->id, ARTEFACT, &mark, err);
    bool has_curves = false;
    for (int i = 0; i < project->scan_count; i++)
        has_curves = has_curves || project->scans[i].positions.axes > 0;
    if (rc < 0 || mark.len || !has_curves) {
        buf_free(&mark);
        return rc;
    }

    refolding_t r = {.dirs = dirs,
                     .store = store,
                     .study = study,
                     .patience = patience,
                     .err = err,
                     .cuts = cut_scans(project, study->cut)};
    rc = refold_models(&r);
    cut_free_scans(project, r.cuts);
    if (rc == 0) {
        buf_puts(&mark, "yes");
        store_put_artefact(store, study->id, ARTEFACT, &mark);
        rc = store_flush(store, err);
    }
    buf_free(&mark);
    if (r.changed)
        buf_printf(news,
                   "%s%ld stored models were interpolated or broadened as an earlier release did, "
                   "and have been scored again",
                   news->len ? "; " : "", r.changed);
    return rc;
}
