#include "study/totals.h"

#include <math.h>
#include <stdlib.h>

#include "calc/keep.h"
#include "util/text.h"

static bool beats(const totals_t *l, ranked_t a, ranked_t b) {
    if (a.objective == b.objective)
        return a.model < b.model;
    return (a.objective > b.objective) == l->project->model.maximize;
}

/* Returns the model that drops out of the list: perhaps this one, or -1. */
static long rank_model(totals_t *l, const model_record_t *m) {
    ranked_t entry = {m->model, m->objective};
    int at = l->best_count;
    for (; at && beats(l, entry, l->best[at - 1]); at--)
        l->best[at] = l->best[at - 1];
    l->best[at] = entry;
    if (at == 0) {
        l->study.tally.best = m->model;
        buf_cut(&l->best_json, 0);
        buf_putc(&l->best_json, '{');
        model_record_json(m, &l->best_json);
        buf_putc(&l->best_json, '}');
    }
    if (l->best_count == l->best_capacity)
        return l->best[l->best_count].model;
    l->best_count++;
    return -1;
}

static int take_stored_best(void *totals, const model_record_t *m) {
    rank_model(totals, m);
    return 0;
}

static void count_error(void *totals, long count, const task_record_t *task) {
    totals_t *l = totals;
    int i = 0;
    while (i < l->error_count && !streq(l->errors[i].text, task->result->error))
        i++;
    if (i == TOTALS_ERRORS)
        return;
    if (i == l->error_count)
        l->errors[l->error_count++] =
            (common_error_t){.text = xstrdup(task->result->error), .example = task->id};
    for (l->errors[i].count += count; i && l->errors[i].count > l->errors[i - 1].count; i--) {
        common_error_t other = l->errors[i - 1];
        l->errors[i - 1] = l->errors[i];
        l->errors[i] = other;
    }
}

int totals_open(totals_t *l, const project_t *project, store_t *store, const char *out_dir,
                study_t *study, err_t *err) {
    *l = (totals_t){.project = project,
                    .store = store,
                    .study = *study,
                    .dirs = {project, out_dir, study->id},
                    .changed = true};
    *study = (study_t){0};
    const tally_t *t = &l->study.tally;
    l->best_capacity = keep_has_best_rules(&l->dirs) && project->keep.best ? project->keep.best : 1;
    l->best = xcalloc((size_t)l->best_capacity + 1, sizeof *l->best);
    model_query_t query = {.study = l->study.id,
                           .from = t->best,
                           .limit = l->best_capacity,
                           .order = l->best_capacity == 1     ? MODELS_BY_ID
                                    : project->model.maximize ? MODELS_HIGHEST
                                                              : MODELS_LOWEST};
    if (t->best >= 0 && store_each_model(store, query, take_stored_best, l, err) < 0)
        return -1;
    return t->models[MODEL_FAILED]
               ? store_each_error(store, l->study.id, TOTALS_ERRORS / 2, count_error, l, err)
               : 0;
}

void totals_clear(totals_t *l) {
    for (int i = 0; i < l->error_count; i++)
        free(l->errors[i].text);
    study_clear(&l->study);
    buf_free(&l->best_json);
    free(l->best);
    *l = (totals_t){0};
}

void totals_task(totals_t *l, const task_record_t *task) {
    tally_t *t = &l->study.tally;
    store_put_task(l->store, l->study.id, task);
    l->changed = true;
    if (task->result->error) {
        t->tasks_failed++;
        l->failures++;
        count_error(l, 1, task);
    } else if (!task->result->list) {
        t->tasks_ok++;
        t->tasks_reused += task->reused;
    }
}

void totals_forget_task(totals_t *l, const task_record_t *task) {
    tally_t *t = &l->study.tally;
    store_forget_task(l->store, l->study.id, task->id);
    l->changed = true;
    t->tasks_failed -= task->result->error != NULL;
    t->tasks_ok -= !task->result->error;
    t->tasks_reused -= task->reused;
}

void totals_model(totals_t *l, const model_record_t *m) {
    bool keeping = keep_has_best_rules(&l->dirs);
    store_put_model(l->store, l->study.id, m);
    l->study.tally.models[m->status]++;
    l->changed = true;
    long out = isnan(m->objective) ? m->model : rank_model(l, m);
    if (m->status == MODEL_SKIPPED || (!keeping && l->project->step_count == 0))
        return;
    l->errands.post(l->errands.context,
                    out != m->model && l->project->keep.best ? ERRAND_END_BEST_MODEL
                                                             : ERRAND_END_MODEL,
                    (task_id_t){{m->model}});
    if (keeping && out >= 0 && out != m->model)
        l->errands.post(l->errands.context, ERRAND_EVICT, (task_id_t){{out}});
}

int totals_flush(totals_t *l, err_t *err) {
    if (l->changed)
        store_put_tally(l->store, l->study.id, &l->study.tally);
    l->changed = false;
    return store_flush(l->store, err);
}

long totals_models(const totals_t *l) {
    const long *models = l->study.tally.models;
    return models[MODEL_OK] + models[MODEL_FAILED] + models[MODEL_SKIPPED];
}

double totals_best(const totals_t *l) {
    return l->best_count ? l->best[0].objective : NAN;
}

bool totals_is_best(void *totals, long model) {
    const totals_t *l = totals;
    for (int i = 0; i < l->best_count && i < l->project->keep.best; i++)
        if (l->best[i].model == model)
            return true;
    return false;
}

bool totals_on_target(const totals_t *l) {
    double target = l->project->limits.target;
    return l->project->model.maximize ? totals_best(l) >= target : totals_best(l) <= target;
}
