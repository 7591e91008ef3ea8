#include "study/totals.h"

#include <math.h>
#include <stdlib.h>

#include "calc/keep.h"
#include "search/search.h"
#include "tree/recorded.h"
#include "util/text.h"

enum {
    NO_MODEL = -1,
    /* The errors of earlier runs leave room for those of this one. */
    STORED_ERRORS = TOTALS_ERRORS / 2,
    MAX_WARNINGS = 10,
};

/* Of equally good models the earlier wins, so that the order of finishing does not matter. */
static bool beats(const totals_t *totals, ranked_t a, ranked_t b) {
    if (a.infeasible != b.infeasible)
        return b.infeasible;
    if (a.objective == b.objective)
        return a.model < b.model;
    if (totals->project->model.maximize)
        return a.objective > b.objective;
    return a.objective < b.objective;
}

static bool is_fit(const project_t *project) {
    return search_minimizes_misfit(project) && !search_is_sweep(project);
}

static void note_best(totals_t *totals, const model_record_t *record) {
    totals->study.tally.best = record->model;
    buf_cut(&totals->best_json, 0);
    buf_putc(&totals->best_json, '{');
    model_record_json(record, &totals->best_json);
    if (is_fit(totals->project))
        recorded_measure(totals->project, record, &totals->best_json);
    buf_putc(&totals->best_json, '}');
}

/* Returns the model that drops out of the best, which may be this one; or NO_MODEL. */
static long rank_model(totals_t *totals, const model_record_t *record) {
    ranked_t entry = {record->model, record->objective, record->feasibility == INFEASIBLE};
    int at = totals->best_count;
    while (at > 0 && beats(totals, entry, totals->best[at - 1])) {
        totals->best[at] = totals->best[at - 1];
        at--;
    }
    totals->best[at] = entry;
    if (at == 0)
        note_best(totals, record);

    if (totals->best_count == totals->best_capacity)
        return totals->best[totals->best_count].model;
    totals->best_count++;
    return NO_MODEL;
}

static int rank_stored_model(void *context, const model_record_t *record) {
    rank_model(context, record);
    return 0;
}

static int read_best_models(totals_t *totals, err_t *err) {
    long best = totals->study.tally.best;
    if (best < 0)
        return 0;

    model_query_t query = {.study = totals->study.id, .from = best, .limit = totals->best_capacity};
    query.curves = is_fit(totals->project);
    /* The tally names the very best, so one model can be read without sorting. */
    if (totals->best_capacity == 1)
        query.order = MODELS_BY_ID;
    else if (totals->project->model.maximize)
        query.order = MODELS_HIGHEST;
    else
        query.order = MODELS_LOWEST;
    return store_each_model(totals->store, query, rank_stored_model, totals, err);
}

/* Once the table is full, errors that are not in it go uncounted. */
static void count_error(void *context, long count, const task_record_t *task) {
    totals_t *totals = context;
    common_error_t *errors = totals->errors;
    const char *text = task->result->error;
    int at = 0;
    while (at < totals->error_count && !streq(errors[at].text, text))
        at++;
    if (at == TOTALS_ERRORS)
        return;
    if (at == totals->error_count) {
        errors[at] = (common_error_t){.text = xstrdup(text), .example = task->id};
        totals->error_count++;
    }

    common_error_t error = errors[at];
    error.count += count;
    while (at > 0 && error.count > errors[at - 1].count) {
        errors[at] = errors[at - 1];
        at--;
    }
    errors[at] = error;
}

int totals_open(totals_t *totals, const project_t *project, store_t *store, const char *out_dir,
                study_t *study, err_t *err) {
    *totals = (totals_t){
        .project = project,
        .store = store,
        .study = *study,
        .dirs = {.project = project, .out_dir = out_dir, .study = study->id},
        .best_capacity = 1,
        .changed = true,
    };
    *study = (study_t){0};

    if (project->step_count)
        totals->dirs.shelf = shelf_create(out_dir, project->step_count, project->keep.products);
    if (keep_has_best_rules(&totals->dirs) && project->keep.best)
        totals->best_capacity = project->keep.best;
    /* The extra place is for the model that drops out. */
    totals->best = xcalloc((size_t)totals->best_capacity + 1, sizeof *totals->best);
    if (read_best_models(totals, err) < 0 ||
        store_get_artefact(store, totals->study.id, RERUN_ARTEFACT, &totals->rerun, err) < 0)
        return -1;

    if (totals->study.tally.models[MODEL_FAILED] == 0)
        return 0;
    return store_each_error(store, totals->study.id, STORED_ERRORS, count_error, totals, err);
}

void totals_clear(totals_t *totals) {
    for (int i = 0; i < totals->error_count; i++)
        free(totals->errors[i].text);
    strings_free(&totals->warnings);
    dict_clear(&totals->warned);
    shelf_destroy(totals->dirs.shelf);
    study_clear(&totals->study);
    buf_free(&totals->best_json);
    buf_free(&totals->rerun);
    free(totals->best);
    *totals = (totals_t){0};
}

int totals_reload(totals_t *totals, err_t *err) {
    totals_t old = *totals;
    study_t study = {0};
    if (store_get_study(old.store, STUDY_BY_ID, number_text((double)old.study.id).text, &study,
                        err) < 0)
        return -1;
    int rc = totals_open(totals, old.project, old.store, old.dirs.out_dir, &study, err);
    totals_clear(&old);
    return rc;
}

void totals_task(totals_t *totals, const task_record_t *task) {
    store_put_task(totals->store, totals->study.id, task);
    totals->changed = true;

    tally_t *tally = &totals->study.tally;
    if (task->result->error) {
        tally->tasks_failed++;
        totals->failures += !task->is_shared;
        totals->failures_in_a_row += !task->is_shared;
        count_error(totals, 1, task);
    } else if (!task->result->list) {
        tally->tasks_ok++;
        totals->failures_in_a_row = 0;
        if (task->reused)
            tally->tasks_reused++;
    }
}

void totals_warn(totals_t *totals, task_id_t id, const char *warning) {
    if (!warning || totals->warned_count == MAX_WARNINGS)
        return;
    buf_t kind = {0};
    for (const char *p = warning; *p; p++)
        if (!strchr("0123456789.e+-", *p))
            buf_putc(&kind, *p);
    bool *warned = dict_enter(&totals->warned, buf_text(&kind), sizeof *warned);
    if (!*warned) {
        strings_push(&totals->warnings, xprintf("task %s: %s", id_text(id).text, warning));
        totals->warned_count++;
    }
    *warned = true;
    buf_free(&kind);
}

void totals_forget_task(totals_t *totals, const task_record_t *task) {
    store_forget_task(totals->store, totals->study.id, task->id);
    totals->changed = true;

    tally_t *tally = &totals->study.tally;
    if (task->result->error)
        tally->tasks_failed--;
    else
        tally->tasks_ok--;
    if (task->reused)
        tally->tasks_reused--;
}

static void post_errand(const totals_t *totals, errand_t errand, long model) {
    totals->errands.post(totals->errands.context, errand, (task_id_t){{model}});
}

/* `dropped_out` is as rank_model returns it. */
static void tidy_after(const totals_t *totals, long model, long dropped_out) {
    bool keeps_best_files = keep_has_best_rules(&totals->dirs);
    if (totals->dirs.shelf)
        post_errand(totals, ERRAND_TRIM_SHELF, model);
    if (!keeps_best_files)
        return;

    bool among_best = dropped_out != model;
    if (among_best && totals->project->keep.best)
        post_errand(totals, ERRAND_END_BEST_MODEL, model);
    else
        post_errand(totals, ERRAND_END_MODEL, model);

    bool displaced_another = among_best && dropped_out != NO_MODEL;
    if (displaced_another)
        post_errand(totals, ERRAND_EVICT, dropped_out);
}

void totals_model(totals_t *totals, const model_record_t *record) {
    store_put_model(totals->store, totals->study.id, record);
    totals->study.tally.models[record->status]++;
    totals->changed = true;

    long dropped_out = record->model;
    if (!isnan(record->objective))
        dropped_out = rank_model(totals, record);
    if (record->status != MODEL_SKIPPED)
        tidy_after(totals, record->model, dropped_out);
}

void totals_choose_best(totals_t *totals, long model) {
    totals->study.tally.best = model;
    buf_cut(&totals->best_json, 0);
    totals->changed = true;
}

int totals_flush(totals_t *totals, err_t *err) {
    if (totals->changed)
        store_put_tally(totals->store, totals->study.id, &totals->study.tally);
    totals->changed = false;
    return store_flush(totals->store, err);
}

long totals_models(const totals_t *totals) {
    return tally_models(&totals->study.tally);
}

double totals_best(const totals_t *totals) {
    return totals->best_count ? totals->best[0].objective : NAN;
}

bool totals_is_best(void *context, long model) {
    const totals_t *totals = context;
    for (int i = 0; i < totals->best_count && i < totals->project->keep.best; i++) {
        if (totals->best[i].model == model)
            return true;
    }
    return false;
}

/* Without a target or a best model, one side is NaN and the comparison is false. */
bool totals_on_target(const totals_t *totals) {
    double target = totals->project->limits.target;
    if (totals->best_count && totals->best[0].infeasible)
        return false;
    if (totals->project->model.maximize)
        return totals_best(totals) >= target;
    return totals_best(totals) <= target;
}

char *study_limits(const project_t *project) {
    const limits_spec_t *limits = &project->limits;
    return xprintf("%ld %ld %s", limits->models, limits->tasks, number_text(limits->target).text);
}

bool study_is_complete(const study_t *study, const project_t *project) {
    if (!study->complete)
        return false;
    bool ended_by_itself = !*study->limits;
    if (ended_by_itself)
        return true;

    char *limits = study_limits(project);
    bool same_limits = streq(study->limits, limits);
    free(limits);
    return same_limits;
}
