#include "study/plan.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "calc/products.h"
#include "identity/task_key.h"
#include "study/failures.h"
#include "study/gate.h"
#include "study/linking.h"
#include "study/reuse.h"
#include "study/sharing.h"
#include "study/turns.h"
#include "tree/crop.h"
#include "util/clock.h"
#include "util/text.h"

enum {
    /* Ends a search that has no limit of its own and does not converge. */
    DEFAULT_TASK_LIMIT = 1000000,
    /* Ends a search whose constraints leave nothing to calculate. */
    MAX_FAILED_AT_ONCE = 100000,
    /* How far back the durations of earlier runs are read. More takes longer to start. */
    RECENT_MODELS = 50,
    RECENT_TASKS = 2000,
    /* A sweep begins models so fast that reading the clock after each would show. */
    MODELS_PER_CLOCK_READING = 64,
    /* Work that waits for its equal asks for no slot. This much of it ends the search for other. */
    MAX_WAITING_WORK = 20000,
    MAX_OPEN_WORK = 500000, /* likewise, with all that waits behind equal steps */
    MAX_WAITING_FITS = 256,
    /* Of the tasks that follow one calculation, so many get their results at once, with at most so
     * many points in all. More take memory, and keep the store and the event loop waiting. */
    MAX_SERVED = 256,
    MAX_SERVED_POINTS = 50000,
};

/* How long plan_advance may keep the event loop waiting, in seconds. */
static const double TIME_SLICE = 0.02;

struct plan {
    const project_t *project;
    totals_t *totals;
    replay_t *replay;
    sched_t *sched;

    cut_t *cuts; /* per scan */
    open_models_t models;
    reuse_t reuse;
    failures_t failures;
    ledger_t ledger;
    gates_t gates;
    turns_t turns;
    work_queue_t deferred; /* followers that are to find their calculation in the store */

    bool finite;         /* the number of models is known */
    long tasks;          /* of the study, done or under way; a failed step counts as one */
    long task_limit;     /* LONG_MAX if there is none */
    long failed_at_once; /* models in a row that failed as soon as they were begun */
};

/* Setting up. */

int plan_kinds(const project_t *project) {
    return work_job_kinds(project);
}

static long task_limit(const limits_spec_t *limits, bool finite) {
    if (limits->tasks)
        return limits->tasks;
    if (limits->models || finite)
        return LONG_MAX;
    return DEFAULT_TASK_LIMIT;
}

typedef struct {
    const plan_t *plan;
    int tasks_left;
} learning_t;

static int learn_duration(void *context, const task_record_t *task) {
    learning_t *learning = context;
    const plan_t *plan = learning->plan;
    long scan = task->id.at[LEVEL_SCAN];
    bool was_calculated = !task->reused && !task->result->error;
    bool has_scan = scan >= 0 && scan < plan->project->scan_count;
    if (was_calculated && has_scan)
        sched_learn(plan->sched, (int)scan, task->result->seconds);

    learning->tasks_left--;
    return learning->tasks_left == 0;
}

/* With the durations of earlier runs, the scheduler can heed the deadline from the start. */
static int learn_durations(const plan_t *plan, err_t *err) {
    task_query_t recent = {
        .study = plan->totals->study.id,
        .from = totals_models(plan->totals) - RECENT_MODELS,
        .to = LONG_MAX,
    };
    learning_t learning = {.plan = plan, .tasks_left = RECENT_TASKS};
    return store_each_task(plan->totals->store, recent, learn_duration, &learning, err);
}

static int start_fitter(plan_t *plan, err_t *err) {
    if (plan->project->model.fitted_count == 0)
        return 0;
    plan->models.fitter = fitter_start(err);
    return plan->models.fitter ? 0 : -1;
}

plan_t *plan_create(totals_t *totals, replay_t *replay, sched_t *sched, err_t *err) {
    const project_t *project = totals->project;
    const tally_t *tally = &totals->study.tally;
    bool finite = search_total(project) != 0;

    plan_t *plan = xcalloc(1, sizeof *plan);
    *plan = (plan_t){
        .project = project,
        .totals = totals,
        .replay = replay,
        .sched = sched,
        .cuts = cut_scans(project, totals->study.cut),
        .finite = finite,
        .tasks = tally->tasks_ok + tally->tasks_failed,
        .task_limit = task_limit(&project->limits, finite),
    };
    plan->models = (open_models_t){.totals = totals, .replay = replay, .cuts = plan->cuts};
    STAILQ_INIT(&plan->deferred);
    reuse_init(&plan->reuse, totals);
    ledger_init(&plan->ledger, totals);
    plan->gates = (gates_t){.sched = sched, .reuse = &plan->reuse};

    if (learn_durations(plan, err) < 0 || failures_read(&plan->failures, totals, err) < 0 ||
        start_fitter(plan, err) < 0) {
        plan_destroy(plan);
        return NULL;
    }
    return plan;
}

void plan_destroy(plan_t *plan) {
    if (!plan)
        return;
    fitter_destroy(plan->models.fitter);
    cut_free_scans(plan->project, plan->cuts);
    reuse_clear(&plan->reuse);
    failures_clear(&plan->failures);
    ledger_clear(&plan->ledger);
    turns_clear(&plan->turns);
    buf_free(&plan->models.cancelled);
    free(plan);
}

bool plan_needs_lookups(const plan_t *plan) {
    return plan->reuse.seeks_tasks;
}

bool plan_awaits_answers(const plan_t *plan) {
    return plan->reuse.asking_count > 0;
}

long plan_open_models(const plan_t *plan) {
    return plan->models.count;
}

long plan_next_model(const plan_t *plan) {
    return replay_peek(plan->replay);
}

void plan_cancel(plan_t *plan, const char *models, buf_t *numbers) {
    open_models_cancel(&plan->models, models, numbers);
}

void plan_note_cancelled(plan_t *plan, const work_t *work, const result_t *attempt) {
    result_t failure = *attempt;
    failure.error = work->model->error;
    open_model_add_time(work->model, attempt->seconds);
    plan->tasks++;
    totals_task(plan->totals, &(task_record_t){.id = work->node->id,
                                               .is_shared = true, /* it counts against no limit */
                                               .attempt = work->job.attempt,
                                               .rank = work->job.worker,
                                               .result = &failure});
}

/* From models to work. */

static void admit(plan_t *plan, work_t *work) {
    bool has_turn = turns_take(&plan->turns, work);
    work->job.may_be_copied =
        work->kind == WORK_TASK && work_calculator(work)->backup && !work->output;
    if (has_turn)
        gate_admit(&plan->gates, work, false);
}

static void pass_turn(plan_t *plan, work_t *work) {
    work_t *next = turns_pass(&plan->turns, work);
    if (next)
        gate_admit(&plan->gates, next, true);
}

static void submit(plan_t *plan, work_t *work) {
    if (work->kind == WORK_STEP)
        gate_start_step(&plan->gates, work, false);
    else if (!reuse_seek(&plan->reuse, work))
        admit(plan, work);
}

static void submit_all(plan_t *plan, work_queue_t *queue) {
    while (!STAILQ_EMPTY(queue))
        submit(plan, work_dequeue(queue));
}

static void open_leaf(plan_t *plan, open_model_t *model, node_t *leaf) {
    if (plan->tasks >= plan->task_limit) {
        open_model_cut_short(model);
        return;
    }
    plan->tasks++;
    submit(plan, work_create_task(model, leaf));
}

/* Returns whether an earlier run has left a result for the node. */
static bool use_earlier_result(plan_t *plan, open_model_t *model, node_t *node) {
    result_t *result = earlier_claim(replay_earlier(plan->replay), &model->tree, node);
    if (!result)
        return false;
    if (result->error)
        open_model_fail(model, node->id, result->error);
    else
        open_model_deliver(model, node, result);
    return true;
}

/* Submits the work below a node. If its children come from a file, the node is opened twice: first
 * to have that read, and then with the text in `list`. */
static void open_node(plan_t *plan, open_model_t *model, node_t *node, const char *list) {
    if (model->failed || use_earlier_result(plan, model, node))
        return;
    if (node->level == LEVEL_REGION) {
        open_leaf(plan, model, node);
        return;
    }
    const char *file = tree_list_file(&model->tree, node);
    if (file && !list) {
        submit(plan, work_create_list(model, node, file));
        return;
    }

    err_t err;
    if (tree_expand(&model->tree, node, list, &err) < 0) {
        open_model_fail(model, node->id, err.text);
        return;
    }
    for (int i = 0; i < node->child_count; i++)
        open_node(plan, model, &node->children[i], NULL);
}

static void begin_model(plan_t *plan, long id, const value_t *values) {
    open_model_t *model = open_model_begin(&plan->models, id, values);
    open_node(plan, model, &model->tree.root, NULL);
    if (model->failed)
        plan->failed_at_once++;
    else
        plan->failed_at_once = 0;
    open_model_release(model);
}

/* A limit that leaves nothing undone does not count as reached. */
static bool is_at_limit(const plan_t *plan, err_t *why) {
    long next_model = replay_peek(plan->replay);
    long model_limit = plan->project->limits.models;
    bool any_cut_short = plan->models.cut_short > 0;
    bool out_of_tasks = any_cut_short || plan->tasks >= plan->task_limit;
    bool out_of_models = model_limit && next_model >= model_limit;
    if (!out_of_tasks && !out_of_models)
        return false;

    bool all_begun = plan->finite && next_model >= search_total(plan->project);
    if (all_begun && !any_cut_short)
        return false;

    if (out_of_tasks)
        err_set(why, "the limit of %ld tasks is reached", plan->task_limit);
    else
        err_set(why, "the limit of %ld models is reached", model_limit);
    return true;
}

static bool has_enough_work(const plan_t *plan) {
    /* With nothing open it goes on even without demand, to learn whether anything is left. */
    if (plan->models.count == 0)
        return false;
    if (plan->models.fitting >= MAX_WAITING_FITS || !STAILQ_EMPTY(&plan->deferred))
        return true;
    if (plan->reuse.following >= MAX_WAITING_WORK)
        return true;
    if (plan->reuse.following && plan->models.work - plan->reuse.following >= MAX_OPEN_WORK)
        return true;
    return sched_demand(plan->sched) <= plan->reuse.asking_count + plan->turns.waiting;
}

plan_state_t plan_advance(plan_t *plan, err_t *why) {
    if (*plan->ledger.change.text) {
        *why = plan->ledger.change;
        return PLAN_ERROR;
    }
    double slice_end = clock_now() + TIME_SLICE;
    for (long begun = 1;; begun++) {
        if (has_enough_work(plan))
            return PLAN_FULL;
        if (is_at_limit(plan, why))
            return PLAN_LIMIT;
        if (!plan->finite && plan->failed_at_once >= MAX_FAILED_AT_ONCE) {
            err_set(why, "%d models in a row could not be calculated; check the constraints",
                    MAX_FAILED_AT_ONCE);
            return PLAN_ERROR;
        }

        long id;
        const value_t *values;
        switch (replay_next(plan->replay, &id, &values, why)) {
        case ASK_MODEL:
            begin_model(plan, id, values);
            break;
        case ASK_WAIT:
            return PLAN_WAITING;
        case ASK_DONE:
            return PLAN_DONE;
        case ASK_ERROR:
            return PLAN_ERROR;
        }

        bool read_clock = !plan->finite || begun % MODELS_PER_CLOCK_READING == 0;
        if (read_clock && clock_now() > slice_end)
            return PLAN_BUSY;
    }
}

/* From results to models. */

typedef enum { SOURCE_RUN, SOURCE_REUSED } source_t;

static void record_work(plan_t *plan, work_t *work, source_t source) {
    bool reused = source == SOURCE_REUSED;
    task_record_t record = {
        .id = work->node->id,
        .key = work->key,
        .reused = reused && !work->result.error,
        .is_shared = reused,
        .attempt = work->job.attempt,
        .rank = reused ? NO_WORKER : work->job.worker,
        .result = &work->result,
        .reads = work->reads,
        .reading = work->reading,
    };
    totals_warn(plan->totals, record.id, work->result.warning);
    linking_post(plan->totals, work);
    totals_task(plan->totals, &record);

    /* These are stored once, and are not needed afterwards. */
    free(work->result.printout);
    free(work->result.reads);
    work->result.printout = work->result.reads = NULL;
}

/* The step has succeeded, but what it made is of no use, so --retry-failed is to run it again. */
static void doubt_makers_of(plan_t *plan, const work_t *list) {
    const project_t *project = plan->project;
    hash_t *keys = xcalloc((size_t)project->step_count, sizeof *keys);
    task_key_steps(list->tree, list->node, keys);
    for (int i = 0; i < project->step_count; i++) {
        const char *made = gate_products(list->node, i);
        if (!made || text_index(list->list, project->steps[i].produces) < 0)
            continue;
        result_t result = {.list = products_doubt(made)};
        totals_task(plan->totals,
                    &(task_record_t){.key = keys[i], .reads = list->reads, .result = &result});
        result_clear(&result);
    }
    free(keys);
}

static void take_list(plan_t *plan, work_t *work, source_t source) {
    const char *text = work->result.list ? work->result.list : "";
    open_node(plan, work->model, work->node, text);

    /* A list that was refused is not kept, so that its step runs again with the model. */
    bool accepted = work->node->children != NULL;
    if (accepted && source == SOURCE_RUN)
        record_work(plan, work, source);
    else if (!accepted)
        doubt_makers_of(plan, work);
}

/* Records the result of a task or a list, or any failure, and passes it to the model. */
static void conclude(plan_t *plan, work_t *work, source_t source) {
    if (work->result.error) {
        record_work(plan, work, source);
        open_model_add_time(work->model, work->result.seconds);
        open_model_fail(work->model, work->node->id, work->result.error);
    } else if (work->kind == WORK_LIST) {
        take_list(plan, work, source);
    } else {
        tree_crop(tree_scan(work->tree, work->node), &work->result);
        record_work(plan, work, source);
        open_model_deliver(work->model, work->node, &work->result);
    }
    work_destroy(work);
}

static void drop_work_behind(plan_t *plan, const work_t *step) {
    work_queue_t stranded;
    gate_give_up(step, &stranded);
    while (!STAILQ_EMPTY(&stranded))
        plan_drop(plan, work_dequeue(&stranded));
}

static void conclude_step(plan_t *plan, work_t *step, source_t source) {
    if (!step->result.error) {
        if (source == SOURCE_RUN)
            record_work(plan, step, source);
        else
            linking_post(plan->totals, step);
        gate_continue(&plan->gates, step);
        open_model_add_time(step->model, step->result.seconds);
        work_destroy(step);
        return;
    }

    /* A step that fails is recorded as a task. */
    drop_work_behind(plan, step);
    plan->tasks++;
    step->key = task_key(step->tree, step->node);
    conclude(plan, step, source);
}

/* Gives work its result from an equal calculation, if that has one for it. */
static bool share(plan_t *plan, const found_t *calculation, work_t *work) {
    if (work->kind == WORK_TASK) {
        if (!sharing_read(&plan->totals->dirs, calculation, work->tree, work->node, &work->result))
            return false;
    } else {
        if (!calculation->result.list || calculation->result.error)
            return false;
        result_clear(&work->result);
        work->result = result_copy(&calculation->result);
    }
    work->reads = calculation->reads;
    work->origin = calculation->origin;
    return true;
}

static bool holds_for_follower(holds_for_t holds_for, const work_t *leader,
                               const work_t *follower) {
    return holds_for == HOLDS_FOR_ALL ||
           (holds_for == HOLDS_FOR_MODEL && follower->model == leader->model);
}

/* How many such tasks are served at once. */
static long portion_of(const work_t *task) {
    long portion = MAX_SERVED_POINTS / (1 + (long)tree_scan(task->tree, task->node)->asked.count);
    return portion > MAX_SERVED ? MAX_SERVED : portion + 1;
}

/* A task that reads the output as one of these has done need not parse it again. */
static bool share_among(const work_queue_t *served, work_t *task) {
    const work_t *other;
    STAILQ_FOREACH (other, served, link) {
        if (other->reading != task->reading || other->result.error)
            continue;
        result_clear(&task->result);
        task->result = result_copy(&other->result);
        task->reads = other->reads;
        task->origin = other->origin;
        return true;
    }
    return false;
}

/* The calculation may borrow from the work. The followers that it does not serve try for
 * themselves, and those beyond the first few ask the store for it later, a portion at a time. */
static void conclude_with_followers(plan_t *plan, work_t *work, source_t source,
                                    const found_t *calculation, holds_for_t holds_for) {
    work_queue_t followers, served, unserved;
    STAILQ_INIT(&served);
    STAILQ_INIT(&unserved);
    reuse_resign(&plan->reuse, work, &followers);
    bool will_be_found = work->kind == WORK_TASK && !work->result.error && !work->is_rerun &&
                         reuse_asks_store(&plan->reuse, work);
    for (long count = 1; !STAILQ_EMPTY(&followers); count++) {
        work_t *follower = work_dequeue(&followers);
        if (will_be_found && count > portion_of(follower) &&
            sharing_has(&plan->totals->dirs, calculation, follower->tree, follower->node)) {
            STAILQ_INSERT_TAIL(&plan->deferred, follower, link);
            continue;
        }
        bool is_served =
            holds_for_follower(holds_for, work, follower) &&
            ((will_be_found && share_among(&served, follower)) ||
             share(plan, calculation, follower) || failures_pass_on(&plan->failures, follower));
        STAILQ_INSERT_TAIL(is_served ? &served : &unserved, follower, link);
    }

    void (*finish)(plan_t *, work_t *, source_t) =
        work->kind == WORK_STEP ? conclude_step : conclude;
    finish(plan, work, source);
    while (!STAILQ_EMPTY(&served))
        finish(plan, work_dequeue(&served), SOURCE_REUSED);
    submit_all(plan, &unserved);
}

void plan_serve(plan_t *plan, bool give_up) {
    work_queue_t *deferred = &plan->deferred;
    while (give_up && !STAILQ_EMPTY(deferred))
        plan_drop(plan, work_dequeue(deferred));
    while (!STAILQ_EMPTY(deferred) && !plan_awaits_answers(plan) &&
           plan->models.fitting < MAX_WAITING_FITS)
        for (long left = portion_of(STAILQ_FIRST(deferred)); left && !STAILQ_EMPTY(deferred);
             left--)
            submit(plan, work_dequeue(deferred));
}

void plan_note_attempt(plan_t *plan, const work_t *work) {
    if (work->job.attempt <= 1 || !work->result.error)
        return;
    attempt_record_t attempt = {work->node->id, work->step, work->job.attempt, work->result.error};
    store_put_attempt(plan->totals->store, plan->totals->study.id, &attempt);
}

/* What the work's own result is to its equals. */
static found_t as_calculation(const work_t *work, origin_t origin) {
    return (found_t){work->result, !work->result.error, work->reads, work->reading, origin};
}

/* The worker has found the stored products sound, and so has run nothing. */
static void finish_stored_step(plan_t *plan, work_t *step) {
    step->result.list = step->stored;
    step->stored = NULL;
    ledger_adopt(&plan->ledger, step->reads);
    found_t calculation = as_calculation(step, step->origin);
    conclude_with_followers(plan, step, SOURCE_REUSED, &calculation, HOLDS_FOR_ALL);
}

void plan_finish(plan_t *plan, work_t *work) {
    if (work->stored && !work->result.list && !work->result.error) {
        finish_stored_step(plan, work);
        return;
    }
    ledger_entry_t entry = {.id = gate_reads(work->node)};
    if (work->kind != WORK_LIST)
        entry = ledger_enter(&plan->ledger, work_program(work), &work->result, entry.id);
    if (entry.is_doubtful) {
        result_clear(&work->result);
        plan_drop(plan, work);
        return;
    }
    work->reads = entry.id;
    work->origin = (origin_t){0};

    /* A step runs once for each node that its key stands for, whatever it reads. */
    holds_for_t holds_for = work->kind == WORK_TASK ? entry.holds_for : HOLDS_FOR_ALL;
    /* That one task has given up says nothing of the others. */
    if (work->kind == WORK_TASK && !result_find_text(&work->result, TEXT_GAVE_UP))
        reuse_narrow(&plan->reuse, work_calculator(work), holds_for);
    if (work->result.error && work->is_leader && work->kind != WORK_LIST &&
        holds_for == HOLDS_FOR_ALL)
        failures_note(&plan->failures, work);

    pass_turn(plan, work);
    found_t calculation = as_calculation(work, (origin_t){plan->totals->study.id, work->node->id});
    conclude_with_followers(plan, work, SOURCE_RUN, &calculation, holds_for);
}

void plan_drop(plan_t *plan, work_t *work) {
    plan_note_attempt(plan, work);
    pass_turn(plan, work);
    work_queue_t followers;
    reuse_resign(&plan->reuse, work, &followers);
    if (work->kind == WORK_STEP)
        drop_work_behind(plan, work);
    else if (work->kind == WORK_TASK)
        plan->tasks--;
    work_destroy(work);
    submit_all(plan, &followers);
}

/* If the calculation runs again, it does so once, for all that is wanted of it. */
static bool has_enough_for_followers(const plan_t *plan, const found_t *found,
                                     const work_t *leader) {
    const work_t *follower;
    STAILQ_FOREACH (follower, &leader->followers, link)
        if (follower->kind == WORK_TASK && !follower->model->failed &&
            !sharing_has(&plan->totals->dirs, found, follower->tree, follower->node))
            return false;
    return true;
}

/* A worker has yet to see that the products are sound. */
static void note_stored_products(const plan_t *plan, work_t *step, const found_t *found) {
    if (!products_serve(found->result.list, plan->project, plan->totals->retries_failures,
                        &step->origin.id))
        return;
    step->stored = xstrdup(found->result.list);
    step->origin.study = found->origin.study;
    step->reads = found->reads;
}

/* Answers come in the order of asking. */
static void take_answer(void *context, found_t *found) {
    plan_t *plan = context;
    work_t *work = reuse_end_question(&plan->reuse);
    if (found && work->kind == WORK_STEP)
        note_stored_products(plan, work, found);

    if (found && work->kind != WORK_STEP && has_enough_for_followers(plan, found, work) &&
        share(plan, found, work)) {
        ledger_adopt(&plan->ledger, found->reads);
        conclude_with_followers(plan, work, SOURCE_REUSED, found, HOLDS_FOR_ALL);
    } else if (work->kind != WORK_LIST && failures_pass_on(&plan->failures, work)) {
        work->origin = (origin_t){0};
        conclude_with_followers(plan, work, SOURCE_REUSED, &(found_t){0}, HOLDS_FOR_ALL);
    } else if (work->kind == WORK_STEP) {
        sched_add(plan->sched, &work->job, work->is_urgent);
    } else {
        admit(plan, work);
    }
    if (found)
        result_clear(&found->result);
}

int plan_verify(plan_t *plan, err_t *err) {
    return ledger_verify(&plan->ledger, err);
}

void plan_take_answers(plan_t *plan, bool abandon) {
    store_answers(plan->totals->store, take_answer, plan);
    while (abandon && plan_awaits_answers(plan))
        take_answer(plan, NULL);
}

int plan_fits_fd(const plan_t *plan) {
    return plan->models.fitter ? fitter_fd(plan->models.fitter) : -1;
}

void plan_take_fits(plan_t *plan) {
    open_models_take_fits(&plan->models);
}

void plan_abandon_fits(plan_t *plan) {
    if (plan->models.fitter)
        fitter_abandon(plan->models.fitter);
}
