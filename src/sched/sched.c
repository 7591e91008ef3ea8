/* Invariants: a job is in exactly one list. A worker is in the `idle` ring if it has a free slot,
 * or else perhaps in the `hungry` ring, from which short jobs are queued ahead; the rings may hold
 * stale entries, which are passed over.
 *
 * While another worker could take over, a worker's failures are held, not final. A success on that
 * worker shows them to be the jobs' own. After max_errors in a row, one job is tried elsewhere, and
 * decides: if it succeeds the worker is retired and the held jobs run again, else they fail.
 */
#include "sched/sched.h"

#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

/* Jobs worth this many seconds are queued ahead at each slot. */
static const double AHEAD_SECONDS = 0.02, LEARNING_RATE = 0.1;
enum { MAX_AHEAD = 512, IDLE = 0, HUNGRY = 1 };

typedef struct {
    job_t *first, *last;
    long count;
} list_t;

typedef struct {
    seat_state_t state;
    int slots, host, active_rank, streak;
    list_t jobs, held;
    double silent;
    bool accused, proven, wary; /* wary: it has handed jobs back, and gets none ahead for now */
    bool ringed[2];
} worker_t;

typedef struct {
    int *items, head, count;
} ring_t;

typedef struct {
    double mean, spread, least;
    long count;
} estimate_t;

struct sched {
    sched_config_t config;
    worker_t *workers;
    estimate_t *kinds, all;
    ring_t rings[2];
    list_t urgent, waiting, choosy, leaving; /* choosy jobs cannot go to just any worker */
    action_t *notices;
    size_t notice_count;
    long dispatches, slots, load, holding;
    int active, iteration;
    double now;
    bool stopped, out_of_time;
};

static void push(list_t *list, job_t *job) {
    job->next = NULL;
    *(list->last ? &list->last->next : &list->first) = job;
    list->last = job;
    list->count++;
}

static job_t *take(list_t *list, job_t *job) {
    job_t *before = NULL;
    for (job_t *j = list->first; j != job; j = j->next)
        before = j;
    *(before ? &before->next : &list->first) = job->next;
    if (list->last == job)
        list->last = before;
    list->count--;
    return job;
}

sched_t *sched_create(const sched_config_t *config) {
    sched_t *s = xcalloc(1, sizeof *s);
    *s = (sched_t){.config = *config,
                   .workers = xcalloc((size_t)config->workers, sizeof(worker_t)),
                   .kinds = xcalloc((size_t)config->kinds, sizeof(estimate_t))};
    for (int i = 0; i < 2; i++)
        s->rings[i].items = xcalloc((size_t)config->workers, sizeof(int));
    return s;
}

void sched_destroy(sched_t *s) {
    if (!s)
        return;
    free(s->rings[IDLE].items);
    free(s->rings[HUNGRY].items);
    free(s->workers);
    free(s->kinds);
    free(s->notices);
    free(s);
}

static long ahead(const sched_t *s) {
    return s->all.count ? (long)fmin(fmin(MAX_AHEAD, (double)s->all.count),
                                     AHEAD_SECONDS / (s->all.mean + 1e-9))
                        : 0;
}

static bool has_room(const sched_t *s, const worker_t *w, int ring) {
    if (w->state != SEAT_ACTIVE)
        return false;
    if (ring == IDLE)
        return w->jobs.count < w->slots;
    return w->proven && !w->wary && !w->streak && w->jobs.count < w->slots * (1 + ahead(s)) &&
           !(w->jobs.last && w->jobs.last->losses);
}

static void offer(sched_t *s, int index) {
    worker_t *w = &s->workers[index];
    int which = has_room(s, w, IDLE) ? IDLE : HUNGRY;
    ring_t *ring = &s->rings[which];
    if (w->ringed[which] || w->accused || !has_room(s, w, which))
        return;
    w->ringed[which] = true;
    ring->items[(ring->head + ring->count++) % s->config.workers] = index;
}

static int pick(sched_t *s, int which) {
    for (ring_t *ring = &s->rings[which]; ring->count;) {
        int index = ring->items[ring->head];
        worker_t *w = &s->workers[index];
        ring->head = (ring->head + 1) % s->config.workers;
        ring->count--;
        w->ringed[which] = false;
        if (!w->accused && has_room(s, w, which))
            return index;
    }
    return -1;
}

static void activate(sched_t *s, int index, int active_rank) {
    s->workers[index].state = SEAT_ACTIVE;
    s->workers[index].active_rank = active_rank;
    s->active++;
    s->slots += s->workers[index].slots;
    offer(s, index);
}

void sched_join(sched_t *s, int worker, int slots, int host, bool spare) {
    s->workers[worker] =
        (worker_t){.state = SEAT_SPARE, .slots = slots, .host = host, .active_rank = -1};
    if (!spare && slots)
        activate(s, worker, s->active);
}

void sched_add(sched_t *s, job_t *job, bool urgent) {
    job->attempt = 1;
    job->avoid = job->accused = -1;
    push(urgent ? &s->urgent : &s->waiting, job);
}

job_t *sched_find(const sched_t *s, int worker, long dispatch) {
    job_t *job = s->workers[worker].jobs.first;
    while (job && job->dispatch != dispatch)
        job = job->next;
    return job;
}

static void learn(estimate_t *e, double seconds) {
    double rate = fmax(LEARNING_RATE, 1 / (double)++e->count);
    e->least = e->count > 1 ? fmin(e->least, seconds) : seconds;
    e->spread += rate * ((e->count > 1 ? fabs(seconds - e->mean) : 0) - e->spread);
    e->mean += rate * (seconds - e->mean);
}

void sched_learn(sched_t *s, int kind, double seconds) {
    learn(&s->kinds[kind], seconds);
}

static void leave(sched_t *s, job_t *job, action_kind_t verdict) {
    job->verdict = (int)verdict;
    push(&s->leaving, job);
}

static void requeue(sched_t *s, job_t *job) {
    push(job->avoid >= 0 || job->losses ? &s->choosy : &s->urgent, job);
}

static void fail(sched_t *s, job_t *job) {
    if (job->attempt > job->retries)
        leave(s, job, ACTION_FINISH);
    else {
        job->attempt++;
        job->avoid = job->worker;
        requeue(s, job);
    }
}

static job_t *unhold(sched_t *s, worker_t *w) {
    s->holding--;
    return take(&w->held, w->held.first);
}

static void release(sched_t *s, worker_t *w) {
    while (w->held.first)
        fail(s, unhold(s, w));
}

static void acquit(sched_t *s, int index) {
    worker_t *w = &s->workers[index];
    w->streak = 0;
    w->accused = false;
    release(s, w);
    offer(s, index);
}

/* A spare takes the vacant active rank. Without one, the last active worker does. */
static void fill_vacancy(sched_t *s, int active_rank) {
    s->iteration++;
    for (int i = 0; i < s->config.workers; i++)
        if (s->workers[i].state == SEAT_SPARE && s->workers[i].slots) {
            activate(s, i, active_rank);
            return;
        }
    for (int i = 0; i < s->config.workers; i++)
        if (s->workers[i].active_rank == s->active)
            s->workers[i].active_rank = active_rank;
}

static void remove_worker(sched_t *s, int index, bool died) {
    worker_t *w = &s->workers[index];
    int active_rank = w->active_rank;
    bool was_active = w->state == SEAT_ACTIVE;
    w->state = SEAT_GONE;
    w->active_rank = -1;
    if (!was_active)
        return;
    s->active--;
    s->slots -= w->slots;
    s->load -= w->jobs.count;
    while (w->held.first)
        requeue(s, unhold(s, w));
    while (w->jobs.first) {
        job_t *job = take(&w->jobs, w->jobs.first);
        if (died && ++job->losses >= MAX_LOSSES)
            leave(s, job, ACTION_DOOM);
        else
            requeue(s, job);
    }
    fill_vacancy(s, active_rank);
}

static void notify(sched_t *s, action_kind_t kind, int worker) {
    s->notices = xgrow(s->notices, s->notice_count, sizeof *s->notices);
    s->notices[s->notice_count++] = (action_t){.kind = kind, .worker = worker};
}

void sched_lose(sched_t *s, int worker) {
    remove_worker(s, worker, true);
}

static void on_success(sched_t *s, job_t *job, double seconds) {
    worker_t *w = &s->workers[job->worker];
    int accused = job->accused;
    learn(&s->kinds[job->kind], seconds);
    learn(&s->all, seconds);
    w->proven = true;
    w->wary = false;
    if (w->streak)
        acquit(s, job->worker);
    if (accused >= 0 && s->workers[accused].accused && s->workers[accused].state == SEAT_ACTIVE) {
        remove_worker(s, accused, false);
        notify(s, ACTION_RETIRE, accused);
        job->accused = -1;
    }
    leave(s, job, ACTION_FINISH);
}

static void on_failure(sched_t *s, job_t *job) {
    worker_t *w = &s->workers[job->worker];
    if (job->accused >= 0 || s->stopped || s->active < 2 || !s->config.max_errors) {
        if (job->accused >= 0)
            acquit(s, job->accused);
        job->accused = -1;
        fail(s, job);
    } else if (++w->streak >= s->config.max_errors && !w->accused) {
        w->accused = true;
        job->accused = job->avoid = job->worker;
        requeue(s, job);
    } else {
        push(&w->held, job);
        s->holding++;
    }
}

void sched_result(sched_t *s, job_t *job, result_kind_t kind, double seconds) {
    int index = job->worker;
    worker_t *w = &s->workers[index];
    take(&w->jobs, job);
    s->load--;
    w->wary |= kind == RESULT_RETURNED;
    if (kind == RESULT_OK)
        on_success(s, job, seconds);
    else if (kind == RESULT_FAILED)
        on_failure(s, job);
    else
        requeue(s, job);
    offer(s, index);
}

void sched_heard(sched_t *s, int worker) {
    s->workers[worker].silent = 0;
}

void sched_set_time(sched_t *s, double now) {
    s->now = now;
}

void sched_listen(sched_t *s, double seconds) {
    for (int i = 0; i < s->config.workers; i++) {
        worker_t *w = &s->workers[i];
        if ((w->state != SEAT_ACTIVE && w->state != SEAT_SPARE) ||
            (w->silent += seconds) <= s->config.silence)
            continue;
        remove_worker(s, i, true);
        notify(s, ACTION_LOSE, i);
    }
}

void sched_stop(sched_t *s) {
    s->stopped = true;
    /* Failures that are in doubt are left for the next run to try again. */
    for (int i = 0; i < s->config.workers; i++) {
        worker_t *w = &s->workers[i];
        while (w->accused && w->held.first)
            leave(s, unhold(s, w), ACTION_DROP);
        release(s, w);
    }
}

void sched_starved(sched_t *s) {
    if (s->urgent.count || s->waiting.count)
        return;
    for (int i = 0; s->holding && i < s->config.workers; i++)
        if (!s->workers[i].accused && s->workers[i].jobs.count == 0)
            release(s, &s->workers[i]);
}

static bool must_drop(sched_t *s, const job_t *job) {
    const estimate_t *e = &s->kinds[job->kind];
    if (s->stopped || (job->dropped && *job->dropped && job->accused < 0))
        return true;
    /* Until a run has done something it hopes for the best, or every run might start nothing. */
    bool late = s->now + (s->all.count ? e->mean + 2 * e->spread : e->least) > s->config.deadline;
    s->out_of_time |= late;
    return late;
}

static bool has_suspect(const worker_t *w) {
    for (const job_t *job = w->jobs.first; job; job = job->next)
        if (job->losses)
            return true;
    return false;
}

/* How fit a worker is for a choosy job. A witness should be sound, and on another host. */
static int fitness(const sched_t *s, const job_t *job, int index) {
    const worker_t *w = &s->workers[index];
    if (w->state != SEAT_ACTIVE)
        return -1;
    if (index == job->avoid)
        return 0;
    if (job->accused < 0)
        return 1 + !w->accused;
    return 1 + (w->streak == 0) + 2 * (w->proven && !w->accused) +
           4 * (w->host != s->workers[job->accused].host);
}

/* Waits for a free slot on one of the fittest workers. Jobs that may kill a worker are kept apart.
 */
static int choose(const sched_t *s, const job_t *job) {
    int best = 0, chosen = -1;
    for (int i = 0; i < s->config.workers; i++) {
        int fit = fitness(s, job, i);
        if (fit > best) {
            best = fit;
            chosen = -1;
        }
        if (fit == best && chosen < 0 && has_room(s, &s->workers[i], IDLE) &&
            !(job->losses && has_suspect(&s->workers[i])))
            chosen = i;
    }
    return chosen;
}

static bool send(sched_t *s, job_t *job, int worker, action_t *action) {
    job->worker = worker;
    job->dispatch = ++s->dispatches;
    push(&s->workers[worker].jobs, job);
    s->load++;
    offer(s, worker);
    *action = (action_t){ACTION_SEND, job, worker};
    return true;
}

static bool hand_back(sched_t *s, job_t *job, action_kind_t kind, action_t *action) {
    if (job->accused >= 0)
        acquit(s, job->accused);
    job->accused = -1;
    if (kind == ACTION_DOOM)
        leave(s, job, ACTION_FINISH);
    *action = (action_t){kind, job, job->worker};
    return true;
}

static bool next_choosy(sched_t *s, action_t *action) {
    int looked = 0;
    for (job_t *job = s->choosy.first; job && looked++ < 64; job = job->next) {
        if (must_drop(s, job))
            return hand_back(s, take(&s->choosy, job), ACTION_DROP, action);
        int worker = choose(s, job);
        if (worker >= 0)
            return send(s, take(&s->choosy, job), worker, action);
    }
    return false;
}

bool sched_next(sched_t *s, action_t *action) {
    if (s->notice_count) {
        *action = s->notices[--s->notice_count];
        return true;
    }
    if (s->leaving.first) {
        job_t *job = take(&s->leaving, s->leaving.first);
        return hand_back(s, job, (action_kind_t)job->verdict, action);
    }
    if (next_choosy(s, action))
        return true;
    list_t *list = s->urgent.first ? &s->urgent : &s->waiting;
    job_t *job = list->first;
    if (!job)
        return false;
    if (must_drop(s, job))
        return hand_back(s, take(list, job), ACTION_DROP, action);
    int worker = pick(s, IDLE);
    const estimate_t *e = &s->kinds[job->kind];
    if (worker < 0 && !s->choosy.first && e->count && e->mean < AHEAD_SECONDS)
        worker = pick(s, HUNGRY);
    return worker >= 0 && send(s, take(list, job), worker, action);
}

long sched_demand(const sched_t *s) {
    if (s->stopped || s->out_of_time)
        return 0;
    long demand = s->slots * (1 + ahead(s)) - s->load - s->urgent.count - s->waiting.count;
    /* A worker may hold more than its share, from when jobs were shorter, while another is idle. */
    long idle = s->rings[IDLE].count - s->urgent.count - s->waiting.count;
    return demand > idle ? demand : idle;
}

bool sched_out_of_time(const sched_t *s) {
    return s->out_of_time;
}

seat_t sched_seat(const sched_t *s, int worker) {
    const worker_t *w = &s->workers[worker];
    return (seat_t){w->state, w->slots, w->active_rank, (int)w->jobs.count, w->jobs.first};
}

int sched_active(const sched_t *s) {
    return s->active;
}

int sched_iteration(const sched_t *s) {
    return s->iteration;
}
