/* A worker's messages to rank 0. Successes of short tasks travel in bundles; all else goes at once.
 */
#ifndef TASKFARM_WORKER_OUTBOX_H
#define TASKFARM_WORKER_OUTBOX_H

#include "comm/comm.h"
#include "comm/protocol.h"

typedef struct {
    comm_t *comm;
    buf_t bundle;
    double send_at; /* infinite while the bundle is empty */
    int successes;  /* in the bundle */
} outbox_t;

outbox_t outbox_make(comm_t *comm);
void outbox_clear(outbox_t *outbox);

/* The message goes with the next outbox_watch. */
void outbox_post(outbox_t *outbox, const message_t *message);
/* The message may wait a moment for others. */
void outbox_post_success(outbox_t *outbox, const message_t *message);
/* Sends what is due, given that `queued` tasks wait to be started here. */
void outbox_watch(outbox_t *outbox, int queued, waitset_t *set);

#endif
