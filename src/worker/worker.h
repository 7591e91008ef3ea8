/* A worker: takes tasks from rank 0, runs them in its slots, and answers. Rank 0 has one too. */
#ifndef TASKFARM_WORKER_WORKER_H
#define TASKFARM_WORKER_WORKER_H

#include "comm/protocol.h"
#include "worker/rank_context.h"

typedef struct worker worker_t;

/* A worker only goes forward through these. */
typedef enum {
    WORKER_WAITING, /* for the run to start */
    WORKER_WORKING,
    WORKER_STOPPING, /* it starts nothing new */
    WORKER_LEAVING,  /* it has said goodbye */
    WORKER_RELEASED, /* every rank is alive, and MPI may be finalised */
    WORKER_ORPHANED, /* rank 0 is dead */
} worker_phase_t;

worker_t *worker_create(rank_t *rank);
void worker_destroy(worker_t *worker);

void worker_receive(worker_t *worker, const message_t *message);
void worker_signal(worker_t *worker, int number);
/* Before sleeping: starts tasks, sends what is due, and adds what to wait for. */
void worker_watch(worker_t *worker, waitset_t *set);
void worker_step(worker_t *worker, const waitset_t *set);

worker_phase_t worker_phase(const worker_t *worker);
bool worker_is_done(const worker_t *worker);
/* Whether it, or any rank, has had a signal to stop. */
bool worker_was_signalled(const worker_t *worker);

#endif
