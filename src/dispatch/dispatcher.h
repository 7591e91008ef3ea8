/* Rank 0's part in the event loop: it joins the plan and the scheduler to the workers, the store
 * and the user's requests. */
#ifndef TASKFARM_DISPATCH_DISPATCHER_H
#define TASKFARM_DISPATCH_DISPATCHER_H

#include "comm/protocol.h"
#include "dispatch/observer.h"
#include "worker/rank_context.h"

typedef struct dispatcher dispatcher_t;

/* If the run cannot begin, the dispatcher only sends the workers home. */
dispatcher_t *dispatcher_create(rank_t *rank, const observer_t *observer);

/* A bundle has come from this rank. */
void dispatcher_heard(dispatcher_t *dispatcher, int from);
void dispatcher_receive(dispatcher_t *dispatcher, int from, message_t *message);
/* Before sleeping: does what is due, and adds what to wait for. */
void dispatcher_watch(dispatcher_t *dispatcher, waitset_t *set);
void dispatcher_step(dispatcher_t *dispatcher, const waitset_t *set);
bool dispatcher_is_done(const dispatcher_t *dispatcher);

/* Stores, reports, releases the workers and frees the dispatcher. Returns the exit code, and
 * whether all ranks are alive. */
int dispatcher_finish(dispatcher_t *dispatcher, bool *together);

#endif
