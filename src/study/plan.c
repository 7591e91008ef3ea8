#include "study/plan.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "identity/task_key.h"
#include "study/gate.h"
#include "study/linking.h"
#include "study/reuse.h"
#include "study/sharing.h"
#include "study/turns.h"
#include "util/clock.h"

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
    gates_t gates;
    turns_t turns;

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
    reuse_init(&plan->reuse, totals);
    plan->gates = (gates_t){.sched = sched, .reuse = &plan->reuse};

    if (learn_durations(plan, err) < 0 || start_fitter(plan, err) < 0) {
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
    turns_clear(&plan->turns);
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
    if (plan->models.fitting >= MAX_WAITING_FITS)
        return true;
    if (plan->reuse.following >= MAX_WAITING_WORK)
        return true;
    if (plan->reuse.following && plan->models.work - plan->reuse.following >= MAX_OPEN_WORK)
        return true;
    return sched_demand(plan->sched) <= plan->reuse.asking_count + plan->turns.waiting;
}

plan_state_t plan_advance(plan_t *plan, err_t *why) {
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
        .attempt = work->job.attempt,
        .rank = reused ? NO_WORKER : work->job.worker,
        .result = &work->result,
    };
    totals_warn(plan->totals, record.id, work->result.warning);
    linking_post(plan->totals, work);

    /* A printout is stored once, and is not needed afterwards. */
    char *printout = work->result.printout;
    if (reused)
        work->result.printout = NULL;
    totals_task(plan->totals, &record);
    work->result.printout = NULL;
    free(printout);
}

static void take_list(plan_t *plan, work_t *work, source_t source) {
    const char *text = work->result.list ? work->result.list : "";
    open_node(plan, work->model, work->node, text);

    /* A list that was refused is not kept, so that its step runs again with the model. */
    bool accepted = work->node->children != NULL;
    if (accepted && source == SOURCE_RUN)
        record_work(plan, work, source);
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
        totals_warn(plan->totals, step->node->id, step->result.warning);
        linking_post(plan->totals, step);
        gate_continue(&plan->gates, step);
        open_model_add_time(step->model, step->result.seconds);
        work_destroy(step);
        return;
    }

    /* A step is recorded only if it fails, and then as a task. */
    drop_work_behind(plan, step);
    plan->tasks++;
    step->key = task_key(step->tree, step->node);
    conclude(plan, step, source);
}

/* The followers that the result does not serve try for themselves. */
static void conclude_with_followers(plan_t *plan, work_t *work, source_t source) {
    work_queue_t followers, served, unserved;
    STAILQ_INIT(&served);
    STAILQ_INIT(&unserved);
    reuse_resign(&plan->reuse, work, &followers);
    while (!STAILQ_EMPTY(&followers)) {
        work_t *follower = work_dequeue(&followers);
        work_queue_t *queue = sharing_pass_on(work, follower) ? &served : &unserved;
        STAILQ_INSERT_TAIL(queue, follower, link);
        if (queue == &served)
            follower->origin = source == SOURCE_RUN
                                   ? (origin_t){plan->totals->study.id, work->node->id}
                                   : work->origin;
    }

    void (*finish)(plan_t *, work_t *, source_t) =
        work->kind == WORK_STEP ? conclude_step : conclude;
    finish(plan, work, source);
    while (!STAILQ_EMPTY(&served))
        finish(plan, work_dequeue(&served), SOURCE_REUSED);
    submit_all(plan, &unserved);
}

void plan_note_attempt(plan_t *plan, const work_t *work) {
    if (work->job.attempt <= 1 || !work->result.error)
        return;
    attempt_record_t attempt = {work->node->id, work->step, work->job.attempt, work->result.error};
    store_put_attempt(plan->totals->store, plan->totals->study.id, &attempt);
}

void plan_finish(plan_t *plan, work_t *work) {
    pass_turn(plan, work);
    conclude_with_followers(plan, work, SOURCE_RUN);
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

/* The ticket is not needed, since answers come in the order of asking. */
static void take_answer(void *context, void *ticket, result_t *found, origin_t origin) {
    (void)ticket;
    plan_t *plan = context;
    work_t *work = reuse_end_question(&plan->reuse);
    bool is_served = found != NULL;
    if (found && work_keeps_printout(work)) {
        is_served = sharing_take_printout(work, found->list);
        result_clear(found);
    } else if (found) {
        result_clear(&work->result);
        work->result = *found;
    }

    if (!is_served) {
        admit(plan, work);
        return;
    }
    work->origin = origin;
    conclude_with_followers(plan, work, SOURCE_REUSED);
}

void plan_take_answers(plan_t *plan, bool abandon) {
    store_answers(plan->totals->store, take_answer, plan);
    while (abandon && plan_awaits_answers(plan))
        take_answer(plan, NULL, NULL, (origin_t){0});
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
