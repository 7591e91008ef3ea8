#include "study/plan.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "identity/task_key.h"
#include "util/clock.h"
#include "util/text.h"

enum {
    DEFAULT_TASKS = 1000000,
    MAX_SKIPPED = 100000,
    BUCKETS = 1 << 14,
    RECENT_MODELS = 50,
    RECENT_TASKS = 2000
};
static const double TIME_SLICE = 0.02;

typedef struct open_model {
    tree_t tree;
    long holds; /* its jobs, and whoever is working on it */
    bool failed, skipped, cut_short;
    char *error;
    task_id_t culprit;
    long microseconds; /* whole, so that the order of adding does not matter */
} model_t;

/* The prepare steps of one node. */
typedef struct {
    bool open;
    work_t *first, *last; /* waiting for them; if there are none, the steps have not begun */
} gate_t;

struct plan {
    const project_t *project;
    totals_t *totals;
    replay_t *replay;
    sched_t *sched;
    cut_t *cuts;
    bool lookups, finite;
    long cut_short; /* models that the limit on tasks leaves unfinished */
    long open_models, tasks, task_limit, skipped, asking;
    work_t *asked, **asked_tail; /* waiting for the store, in order */
    work_t **running;            /* by key */
};

static void open_node(plan_t *p, model_t *m, node_t *node, const char *list);
static void submit(plan_t *p, work_t *w);

int plan_kinds(const project_t *project) {
    return project->scan_count + project->step_count + 1;
}

typedef struct {
    plan_t *plan;
    int left;
} lesson_t;

static int learn_duration(void *context, const task_record_t *task) {
    lesson_t *lesson = context;
    long scan = task->id.at[LEVEL_SCAN];
    if (!task->reused && !task->result->error && scan >= 0 &&
        scan < lesson->plan->project->scan_count)
        sched_learn(lesson->plan->sched, (int)scan, task->result->seconds);
    return --lesson->left == 0;
}

plan_t *plan_create(totals_t *totals, replay_t *replay, sched_t *sched, err_t *err) {
    const project_t *project = totals->project;
    const study_t *study = &totals->study;
    const limits_spec_t *limits = &project->limits;
    plan_t *p = xcalloc(1, sizeof *p);
    *p = (plan_t){.project = project,
                  .totals = totals,
                  .replay = replay,
                  .sched = sched,
                  .finite = search_total(project),
                  .tasks = study->tally.tasks_ok + study->tally.tasks_failed,
                  .lookups = study->id > (study->reuse_from ? study->reuse_from : 1) ||
                             search_may_repeat(project),
                  .asked_tail = &p->asked,
                  .cuts = xcalloc((size_t)project->scan_count, sizeof(cut_t)),
                  .running = xcalloc(BUCKETS, sizeof(work_t *))};
    p->task_limit = limits->tasks                 ? limits->tasks
                    : limits->models || p->finite ? LONG_MAX
                                                  : DEFAULT_TASKS;
    for (int i = 0; i < project->scan_count; i++)
        cut_make(&p->cuts[i], &project->scans[i], (long)fmax(1, strtod(study->cut, NULL)));
    task_query_t recent = {
        .study = study->id, .from = totals_models(totals) - RECENT_MODELS, .to = LONG_MAX};
    if (store_each_task(totals->store, recent, learn_duration, &(lesson_t){p, RECENT_TASKS}, err) >=
        0)
        return p;
    plan_destroy(p);
    return NULL;
}

void plan_destroy(plan_t *p) {
    if (!p)
        return;
    for (int i = 0; i < p->project->scan_count; i++)
        cut_clear(&p->cuts[i]);
    free(p->cuts);
    free(p->running);
    free(p);
}

bool plan_needs_lookups(const plan_t *p) {
    return p->lookups;
}

long plan_open_models(const plan_t *p) {
    return p->open_models;
}

/* Of several failures, the first in the tree is the model's. */
static void fail_model(model_t *m, task_id_t id, const char *error) {
    if (m->failed && id_compare(m->culprit, id) <= 0)
        return;
    free(m->error);
    m->error = xstrdup(error);
    m->culprit = id;
    m->failed = true;
}

static void record_model(plan_t *p, model_t *m) {
    score_t score = {.objective = NAN};
    err_t err;
    bool folded = !m->failed;
    if (folded)
        replay_forget_unclaimed(p->replay, m->tree.root.id.at[0]);
    if (!m->failed && score_model(&m->tree, &score, &err) < 0)
        fail_model(m, m->tree.root.id, err.text);
    if (!m->failed && isnan(score.objective) && !search_is_sweep(p->project))
        fail_model(
            m, m->tree.root.id,
            "the output does not have exactly one value to improve; choose with model.objective");
    p->totals->unscored += folded && m->failed;
    p->cut_short -= m->cut_short;
    model_record_t record = {.model = m->tree.root.id.at[0],
                             .status = m->skipped  ? MODEL_SKIPPED
                                       : m->failed ? MODEL_FAILED
                                                   : MODEL_OK,
                             .objective = NAN,
                             .parameters = m->tree.vars_json,
                             .values = "{}",
                             .scans = "{}",
                             .seconds = (double)m->microseconds / 1e6,
                             .error = m->error};
    if (!m->failed) {
        record.objective = score.objective;
        record.values = buf_text(&score.values);
        record.scans = buf_text(&score.scans);
        record.noise = score.noise;
        record.curves = (const double *)score.curves.data;
        record.points = score.curves.len / sizeof(double);
    }
    replay_tell(p->replay, &m->tree, &record);
    totals_model(p->totals, &record);
    score_clear(&score);
}

/* A model that is neither complete nor failed was cut short, and is left to the next run. */
static void let_go(plan_t *p, model_t *m) {
    if (--m->holds)
        return;
    if (m->failed || m->tree.root.waiting == 0)
        record_model(p, m);
    tree_clear(&m->tree);
    free(m->error);
    free(m);
    p->open_models--;
}

static work_t *new_work(plan_t *p, model_t *m, node_t *node, int step, const char *list) {
    const project_t *project = p->project;
    work_t *w = xcalloc(1, sizeof *w);
    int scan = (int)node->id.at[LEVEL_SCAN];
    *w = (work_t){.step = step, .list = list, .node = node, .tree = &m->tree, .model = m};
    w->kind = list ? WORK_LIST : step < 0 ? WORK_TASK : WORK_STEP;
    w->job = (job_t){.dropped = &m->failed,
                     .kind = list       ? plan_kinds(project) - 1
                             : step < 0 ? scan
                                        : project->scan_count + step};
    w->job.retries = list       ? 0
                     : step < 0 ? project->scans[scan].calculator->retries
                                : project->steps[step].retries;
    if (step < 0)
        w->key = task_key(&m->tree, node);
    m->holds++;
    return w;
}

static void end_work(plan_t *p, work_t *w) {
    model_t *m = w->model;
    result_clear(&w->result);
    free(w);
    let_go(p, m);
}

static void on_folded(void *plan, node_t *node) {
    const errand_sink_t *errands = &((plan_t *)plan)->totals->errands;
    if (node->owner)
        errands->post(errands->context, ERRAND_END_NODE, node->id);
}

static void deliver(plan_t *p, model_t *m, node_t *leaf, result_t *result) {
    err_t err;
    m->microseconds += lround(result->seconds * 1e6);
    if (!m->failed && tree_deliver(&m->tree, leaf, result, on_folded, p, &err) < 0)
        fail_model(m, m->tree.root.id, err.text);
}

/* Enters the result of a task or a list, or any failure, and passes it up the tree. */
static void conclude(plan_t *p, work_t *w, bool reused) {
    bool list = w->list && !w->result.error;
    if (list)
        open_node(p, w->model, w->node, w->result.list ? w->result.list : "");
    /* A list that was refused is not kept, so that its step runs again with the model. */
    if (!list || (!reused && w->node->children))
        totals_task(p->totals, &(task_record_t){w->node->id, w->key, reused, w->job.attempt,
                                                reused ? -1 : w->job.worker, &w->result});
    if (w->result.error) {
        w->model->microseconds += lround(w->result.seconds * 1e6);
        fail_model(w->model, w->node->id, w->result.error);
    } else if (!list)
        deliver(p, w->model, w->node, &w->result);
    end_work(p, w);
}

static int next_step(const plan_t *p, level_t level, int after) {
    for (int i = after + 1; i < p->project->step_count; i++)
        if (p->project->steps[i].per == level)
            return i;
    return -1;
}

/* Schedules the work, or has it wait for the highest steps above it that have not run. */
static void require_steps(plan_t *p, work_t *w, bool urgent) {
    node_t *closed = NULL;
    for (node_t *node = w->node; node && p->project->step_count; node = node->parent)
        if (next_step(p, node->level, -1) >= 0 && !(node->owner && ((gate_t *)node->owner)->open))
            closed = node;
    if (!closed || w->model->failed) {
        sched_add(p->sched, &w->job, urgent);
        return;
    }
    gate_t *gate = closed->owner
                       ? closed->owner
                       : (closed->owner = arena_calloc(&w->model->tree.arena, 1, sizeof(gate_t)));
    if (!gate->first)
        sched_add(p->sched,
                  &new_work(p, w->model, closed, next_step(p, closed->level, -1), NULL)->job,
                  urgent);
    w->next = NULL;
    *(gate->first ? &gate->last->next : &gate->first) = w;
    gate->last = w;
}

static void end_steps(plan_t *p, node_t *node, bool succeeded) {
    gate_t *gate = node->owner;
    work_t *w = gate->first;
    *gate = (gate_t){.open = succeeded};
    for (work_t *next; w; w = next) {
        next = w->next;
        if (succeeded)
            require_steps(p, w, true);
        else
            plan_drop(p, w);
    }
}

static bool allows_reuse(const plan_t *p, const work_t *w) {
    return p->project->scans[w->node->id.at[LEVEL_SCAN]].calculator->reuse;
}

/* A list is always looked for: the study's own may be there from an earlier run. */
static bool is_reusable(const plan_t *p, const work_t *w) {
    return w->list || (p->lookups && w->step < 0 && allows_reuse(p, w));
}

static work_t **running_link(plan_t *p, hash_t key) {
    work_t **link = &p->running[(key.bytes[0] << 8 | key.bytes[1]) % BUCKETS];
    while (*link && !hash_equal((*link)->key, key))
        link = &(*link)->chain;
    return link;
}

/* Ends a task's lead over its equals, and returns them. */
static work_t *resign(plan_t *p, work_t *w) {
    work_t **link = is_reusable(p, w) ? running_link(p, w->key) : NULL;
    if (link && *link == w)
        *link = w->chain;
    return w->followers;
}

static void resubmit(plan_t *p, work_t *followers) {
    for (work_t *next; followers; followers = next) {
        next = followers->next;
        submit(p, followers);
    }
}

static void submit(plan_t *p, work_t *w) {
    work_t **link = is_reusable(p, w) ? running_link(p, w->key) : NULL;
    if (!link)
        require_steps(p, w, false);
    else if (*link) {
        w->next = (*link)->followers;
        (*link)->followers = w;
    } else {
        *link = *p->asked_tail = w;
        w->next = w->chain = NULL;
        p->asked_tail = &w->next;
        p->asking++;
        store_lookup(p->totals->store, w->key, w->list,
                     allows_reuse(p, w) ? p->totals->study.reuse_from : p->totals->study.id, w);
    }
}

static void settle(plan_t *p, work_t *w, bool reused) {
    work_t *followers = resign(p, w);
    for (work_t *next; followers && !w->result.error; followers = next) {
        next = followers->next;
        followers->result = result_copy(&w->result);
        conclude(p, followers, true);
    }
    conclude(p, w, reused);
    resubmit(p, followers);
}

static void take_answer(void *plan, void *ticket, result_t *found) {
    plan_t *p = plan;
    work_t *w = ticket;
    if (!(p->asked = w->next))
        p->asked_tail = &p->asked;
    p->asking--;
    if (found) {
        w->result = *found;
        settle(p, w, true);
    } else
        require_steps(p, w, false);
}

void plan_take_answers(plan_t *p, bool abandon) {
    store_answers(p->totals->store, take_answer, p);
    while (abandon && p->asked)
        take_answer(p, p->asked, NULL);
}

void plan_finish(plan_t *p, work_t *w) {
    if (w->step < 0) {
        settle(p, w, false);
        return;
    }
    int next = w->result.error ? -1 : next_step(p, w->node->level, w->step);
    if (next >= 0)
        sched_add(p->sched, &new_work(p, w->model, w->node, next, NULL)->job, true);
    else
        end_steps(p, w->node, !w->result.error);
    if (w->result.error) {
        p->tasks++;
        w->key = task_key(w->tree, w->node);
        conclude(p, w, false);
        return;
    }
    w->model->microseconds += lround(w->result.seconds * 1e6);
    end_work(p, w);
}

void plan_drop(plan_t *p, work_t *w) {
    work_t *followers = resign(p, w);
    if (w->step >= 0)
        end_steps(p, w->node, false);
    p->tasks -= w->step < 0 && !w->list;
    end_work(p, w);
    resubmit(p, followers);
}

static void open_leaf(plan_t *p, model_t *m, node_t *leaf) {
    if (p->tasks < p->task_limit) {
        p->tasks++;
        submit(p, new_work(p, m, leaf, -1, NULL));
    } else if (!m->cut_short) {
        m->cut_short = true;
        p->cut_short++;
    }
}

static void open_node(plan_t *p, model_t *m, node_t *node, const char *list) {
    const char *file = tree_list_file(&m->tree, node);
    err_t err;
    if (m->failed)
        return;
    result_t *earlier = replay_earlier_result(p->replay, &m->tree, node);
    if (earlier && earlier->error)
        fail_model(m, node->id, earlier->error);
    else if (earlier)
        deliver(p, m, node, earlier);
    else if (node->level == LEVEL_REGION)
        open_leaf(p, m, node);
    else if (file && !list)
        submit(p, new_work(p, m, node, -1, file));
    else if (tree_expand(&m->tree, node, list, &err) < 0)
        fail_model(m, node->id, err.text);
    else
        for (int i = 0; i < node->child_count; i++)
            open_node(p, m, &node->children[i], NULL);
}

static void begin_model(plan_t *p, long id, const value_t *values) {
    model_t *m = xcalloc(1, sizeof *m);
    err_t err;
    int rc = tree_init(&m->tree, p->project, p->cuts, id, values, &err);
    m->holds = 1;
    m->skipped = rc > 0;
    p->open_models++;
    if (rc)
        fail_model(m, m->tree.root.id, err.text);
    open_node(p, m, &m->tree.root, NULL);
    p->skipped = m->failed ? p->skipped + 1 : 0;
    let_go(p, m);
}

static bool at_limit(const plan_t *p, err_t *why) {
    long models = p->project->limits.models, next = replay_peek(p->replay);
    bool tasks = p->cut_short || p->tasks >= p->task_limit;
    if (!tasks && !(models && next >= models))
        return false;
    if (!p->cut_short && p->finite && next >= search_total(p->project))
        return false;
    err_set(why, "the limit of %ld %s is reached", tasks ? p->task_limit : models,
            tasks ? "tasks" : "models");
    return true;
}

plan_state_t plan_advance(plan_t *p, err_t *why) {
    double end = clock_now() + TIME_SLICE;
    for (long count = 1;; count++) {
        /* With nothing open it goes on even without demand, to learn whether anything is left. */
        if (sched_demand(p->sched) <= p->asking && p->open_models)
            return PLAN_FULL;
        if (at_limit(p, why))
            return PLAN_LIMIT;
        if (!p->finite && p->skipped >= MAX_SKIPPED)
            return err_set(why, "%d models in a row could not be calculated; check the constraints",
                           MAX_SKIPPED),
                   PLAN_ERROR;
        long id;
        const value_t *values;
        ask_t answer = replay_next(p->replay, &id, &values, why);
        if (answer != ASK_MODEL)
            return answer == ASK_WAIT ? PLAN_WAITING : answer == ASK_DONE ? PLAN_DONE : PLAN_ERROR;
        begin_model(p, id, values);
        if ((!p->finite || count % 64 == 0) && clock_now() > end)
            return PLAN_BUSY;
    }
}
