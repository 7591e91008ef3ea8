/* A worker: takes tasks from rank 0, runs them in its slots, and answers. Rank 0 has one too. */
#ifndef TASKFARM_WORKER_WORKER_H
#define TASKFARM_WORKER_WORKER_H

#include "rank/supervisor.h"
#include "state/state.h"
#include "worker/placement.h"

typedef struct worker worker_t;

/* What the parts of one rank share. They borrow it. */
typedef struct {
    const project_t *project;
    const char *out_dir, *scratch;
    comm_t *comm;
    supervisor_t *supervisor;
    state_t state;
    duty_t *placement;
} rank_t;

typedef enum {
    WORKER_RUNNING,
    WORKER_RELEASED, /* every rank is alive, and MPI may be finalised */
    WORKER_ORPHANED, /* rank 0 is dead */
} worker_state_t;

worker_t *worker_create(rank_t *rank);
void worker_destroy(worker_t *worker);
void worker_receive(worker_t *worker, const buf_t *message);
void worker_signal(worker_t *worker, int number);
/* Before sleeping: starts tasks, sends what is due, and adds what to wait for. */
void worker_watch(worker_t *worker, waitset_t *set);
void worker_step(worker_t *worker, const waitset_t *set);
/* Whether it, or any rank, has had a signal to stop. */
bool worker_was_signalled(const worker_t *worker);
worker_state_t worker_state(const worker_t *worker);

#endif
