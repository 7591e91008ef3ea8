#include "study/open_model.h"

#include <math.h>
#include <stdlib.h>

#include "data/ranges.h"
#include "tree/recorded.h"

static const double MICROSECONDS_PER_SECOND = 1e6;

static long number_of(const open_model_t *model) {
    return model->tree.root.id.at[LEVEL_MODEL];
}

void open_model_fail(open_model_t *model, task_id_t culprit, const char *error) {
    if (model->failed && id_compare(model->culprit, culprit) <= 0)
        return;
    free(model->error);
    model->error = xstrdup(error);
    model->culprit = culprit;
    model->failed = true;
}

static void fail_at_root(open_model_t *model, const char *error) {
    open_model_fail(model, model->tree.root.id, error);
}

static void cancel(open_model_t *model) {
    fail_at_root(model, "cancelled by the user");
    model->cancelled = true;
}

void open_models_cancel(open_models_t *all, const char *ranges, buf_t *numbers) {
    buf_printf(&all->cancelled, "%s%s", all->cancelled.len ? "," : "", ranges);
    const char *comma = "";
    open_model_t *model;
    LIST_FOREACH (model, &all->list, link) {
        if (model->holds == 0 || !ranges_have(ranges, number_of(model)))
            continue;
        cancel(model);
        buf_printf(numbers, "%s%ld", comma, number_of(model));
        comma = ",";
    }
}

open_model_t *open_model_begin(open_models_t *all, long id, const value_t *values) {
    open_model_t *model = xcalloc(1, sizeof *model);
    model->all = all;
    model->holds = 1;
    all->count++;
    LIST_INSERT_HEAD(&all->list, model, link);

    err_t err;
    tree_status_t status =
        tree_init(&model->tree, all->totals->project, all->cuts, id, values, &err);
    model->holds_cheap = replay_holds_cheap(all->replay, id);
    if (status == TREE_READY && model->holds_cheap)
        status = tree_reset(&model->tree, values, &err); /* no constraint waits for a fit */
    model->skipped = status == TREE_EXCLUDED;
    if (status != TREE_READY)
        fail_at_root(model, err.text);
    else if (ranges_have(all->cancelled.data, id))
        cancel(model);
    return model;
}

void open_model_hold(open_model_t *model) {
    model->holds++;
}

void open_model_add_time(open_model_t *model, double seconds) {
    model->microseconds += lround(seconds * MICROSECONDS_PER_SECOND);
}

void open_model_cut_short(open_model_t *model) {
    if (model->cut_short)
        return;
    model->cut_short = true;
    model->all->cut_short++;
}

void open_model_deliver(open_model_t *model, node_t *leaf, result_t *result) {
    open_model_add_time(model, result->seconds);
    if (model->failed)
        return;

    err_t err;
    if (tree_deliver(&model->tree, leaf, result, &err) < 0)
        fail_at_root(model, err.text);
}

static void fail_unscored(open_model_t *model, const char *error) {
    fail_at_root(model, error);
    model->all->totals->unscored++;
}

/* Fails the model if its results give no objective, unless a sweep can do without one. */
static void find_objective(open_model_t *model, score_t *score) {
    err_t err;
    if (score_model(&model->tree, score, &err) < 0)
        fail_unscored(model, err.text);
    else if (isnan(score->objective) && !search_is_sweep(model->tree.project))
        fail_unscored(model, SCORE_NO_OBJECTIVE);
}

/* The record borrows from the model and the score. */
static model_record_t describe(const open_model_t *model, const score_t *score) {
    model_record_t record = {
        .model = number_of(model),
        .parameters = model->tree.vars_json,
        .seconds = (double)model->microseconds / MICROSECONDS_PER_SECOND,
    };
    if (model->failed) {
        record.status = model->skipped ? MODEL_SKIPPED : MODEL_FAILED;
        record.error = model->error;
        record.objective = NAN;
        record.values = "{}";
        record.scans = "{}";
    } else {
        record.status = MODEL_OK;
        record.objective = score->objective;
        record.values = buf_text(&score->values);
        record.scans = buf_text(&score->scans);
        record.noise = score->noise;
        record.curves = (const double *)score->curves.data;
        record.points = score->curves.len / sizeof(double);
    }
    return record;
}

/* For an infeasible model, `err` says why. */
static feasibility_t judge_outputs(open_model_t *model, const score_t *score, err_t *err) {
    if (model->failed || model->tree.project->model.output_constraint_count == 0)
        return UNCONSTRAINED;
    tree_status_t status = recorded_constraints(&model->tree, buf_text(&score->values), NULL, err);
    if (status == TREE_FAILED) {
        fail_unscored(model, err->text);
        return UNCONSTRAINED;
    }
    return status == TREE_READY ? FEASIBLE : INFEASIBLE;
}

/* Of a sweep's models, only the best has its interpolation judged. */
static bool may_be_judged(const totals_t *totals, const score_t *score) {
    const model_spec_t *model = &totals->project->model;
    bool is_worse = model->maximize ? score->objective < totals_best(totals)
                                    : score->objective > totals_best(totals);
    return !is_worse || model->output_constraint_count || !search_is_sweep(totals->project);
}

/* Clears the score. */
static void record_model(open_model_t *model, score_t *score) {
    open_models_t *all = model->all;
    /* A failure has finished this model, although some of its tasks were kept out. */
    if (model->cut_short)
        all->cut_short--;

    err_t breach;
    feasibility_t feasibility = judge_outputs(model, score, &breach);
    if (!model->failed && model->tree.project->measured && may_be_judged(all->totals, score))
        score_add_corrected(score, &model->tree);
    score_add_tails(score);
    model_record_t record = describe(model, score);
    record.feasibility = feasibility;
    if (feasibility == INFEASIBLE)
        record.error = breach.text;
    replay_tell(all->replay, &model->tree, &record);
    totals_model(all->totals, &record);
    score_clear(score);
}

static void close_model(open_model_t *model) {
    model->all->count--;
    LIST_REMOVE(model, link);
    tree_clear(&model->tree);
    free(model->error);
    free(model);
}

void open_model_hold_products(open_model_t *model, int step, hash_t key) {
    shelf_hold(model->all->totals->dirs.shelf, step, key);
    buf_add(&model->products, &key, sizeof key);
}

static void release_products(open_model_t *model) {
    const hash_t *keys = (const hash_t *)model->products.data;
    for (size_t i = 0; i < model->products.len / sizeof *keys; i++)
        shelf_release(model->all->totals->dirs.shelf, keys[i]);
    buf_free(&model->products);
}

static void begin_fit(open_model_t *model) {
    fit_job_t *job = xcalloc(1, sizeof *job);
    job->tree = &model->tree;
    job->owner = model;
    model->all->fitting++;
    fitter_post(model->all->fitter, job);
}

void open_model_release(open_model_t *model) {
    model->holds--;
    if (model->holds > 0)
        return;
    release_products(model);

    bool complete = model->tree.root.waiting == 0 && !model->failed;
    if (complete)
        earlier_forget_unclaimed(replay_earlier(model->all->replay), number_of(model));
    if (complete && model->all->fitter && !model->holds_cheap) {
        begin_fit(model);
        return;
    }

    score_t score = {.objective = NAN};
    if (complete)
        find_objective(model, &score);
    if (complete || model->failed)
        record_model(model, &score);
    close_model(model);
}

void open_models_take_fits(open_models_t *all) {
    for (fit_job_t *job = fitter_take(all->fitter); job; job = fitter_take(all->fitter)) {
        open_model_t *model = job->owner;
        all->fitting--;
        model->skipped = job->status == CHEAP_EXCLUDED;
        if (job->status == CHEAP_EXCLUDED)
            fail_at_root(model, job->err.text);
        else if (job->status == CHEAP_FAILED)
            fail_unscored(model, job->err.text);

        if (job->status != CHEAP_ABANDONED)
            record_model(model, &job->score);
        close_model(model);
        free(job);
    }
}
