#include "sched/packer.h"

/* These count in farms: in as many cores as all workers have. */
enum {
    LOOK_AHEAD = 6, /* the jobs to choose among; more keep more models open */
    PATIENCE = 6,   /* the later jobs that may start first; less leaves more cores idle */
};

/* The least busy one that may take an ordinary job; NO_WORKER if there is none. */
static int worker_in(const seats_t *seats, const pool_t *pool) {
    int best = NO_WORKER;
    for (int i = 0; i < pool->worker_count; i++) {
        int worker = pool->workers[i];
        const seat_record_t *seat = &seats->records[worker];
        if (seat->accused || !seats_has_room(seats, worker, ROOM_FREE_SLOT))
            continue;
        if (best == NO_WORKER || seat->jobs.count < seats->records[best].jobs.count)
            best = worker;
    }
    return best;
}

/* A job of one host takes the smallest gap; one that spans hosts, the largest. */
static int worker_for(const seats_t *seats, const job_t *job) {
    const pools_t *pools = seats->pools;
    int sign = job->fit == FIT_SPANNING ? -1 : 1;
    int chosen = NO_WORKER, least = 0;
    for (int i = 0; i < pools->count; i++) {
        int gap = sign * pools->items[i].free.cores;
        if ((chosen != NO_WORKER && gap >= least) || !pools_can_hold(pools, job, i))
            continue;
        int worker = worker_in(seats, &pools->items[i]);
        if (worker != NO_WORKER) {
            chosen = worker;
            least = gap;
        }
    }
    return chosen;
}

static bool needs_the_same(const job_t *a, const job_t *b) {
    const needs_t *x = &a->needs, *y = &b->needs;
    bool same_cores = x->cores == y->cores && x->ranks == y->ranks;
    return same_cores && x->gpus == y->gpus && x->memory == y->memory;
}

static choice_t largest_that_fits(const seats_t *seats, job_queue_t *queue) {
    choice_t choice = {.queue = queue};
    const job_t *misfit = NULL;
    job_t *job = queue->first;
    for (int seen = 0; job && seen < PACKER_WINDOW; job = job->next, seen++) {
        long cores = pools_cores_of(job);
        bool is_larger = !choice.job || cores > pools_cores_of(choice.job);
        if (!is_larger || cores > seats->pools->free_cores ||
            (misfit && needs_the_same(job, misfit)))
            continue;
        int worker = worker_for(seats, job);
        if (worker == NO_WORKER)
            misfit = job;
        else
            choice = (choice_t){queue, job, worker};
    }
    return choice;
}

static bool is_starved(const pools_t *pools, const job_t *job) {
    return job && job->overtaken >= PATIENCE * pools->cores;
}

choice_t packer_choose(const seats_t *seats, backlog_t *backlog) {
    /* A choosy job waits for certain workers, so nothing less than the whole farm is kept for it.
     */
    if (seats->load > 0 && is_starved(seats->pools, backlog->choosy.first))
        return (choice_t){0};

    job_queue_t *queue = &backlog->urgent;
    if (!is_starved(seats->pools, queue->first))
        queue = &backlog->waiting;
    if (is_starved(seats->pools, queue->first)) {
        int worker = worker_for(seats, queue->first);
        if (worker != NO_WORKER)
            return (choice_t){queue, queue->first, worker};
        pools_reserve(seats->pools, queue->first);
    }

    choice_t choice = largest_that_fits(seats, &backlog->urgent);
    if (!choice.job)
        choice = largest_that_fits(seats, &backlog->waiting);
    return choice;
}

static void note_overtaking(job_queue_t *queue, const job_t *started) {
    job_t *job = queue->first;
    for (int seen = 0; job && seen < PACKER_WINDOW; job = job->next, seen++)
        if (job->order < started->order)
            job->overtaken += pools_cores_of(started);
}

void packer_note_start(backlog_t *backlog, const job_t *job) {
    note_overtaking(&backlog->choosy, job);
    note_overtaking(&backlog->urgent, job);
    note_overtaking(&backlog->waiting, job);
}

/* Those beyond the window count as one core each. */
static long cores_waiting(const job_queue_t *queue) {
    long cores = queue->count;
    const job_t *job = queue->first;
    for (int seen = 0; job && seen < PACKER_WINDOW; job = job->next, seen++)
        cores += pools_cores_of(job) - 1;
    return cores;
}

long packer_demand(const pools_t *pools, const backlog_t *backlog) {
    long wanted = pools->free_cores;
    if (pools->packing.looks_ahead)
        wanted += LOOK_AHEAD * pools->cores;
    long by_cores = wanted - cores_waiting(&backlog->urgent) - cores_waiting(&backlog->waiting);
    long by_count = pools->free_cores + PACKER_WINDOW - backlog_ordinary_jobs(backlog);
    return by_cores < by_count ? by_cores : by_count;
}
