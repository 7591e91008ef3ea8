/* The shared map and the `farm` keys, on top of the window. */
#ifndef TASKFARM_STATE_STATE_H
#define TASKFARM_STATE_STATE_H

#include "comm/window.h"
#include "state/stateops.h"

typedef struct {
    comm_t *comm;
    window_t *window;
    statemap_t *map; /* NULL away from rank 0's node */
    statemap_change_fn *changed;
    void *context;
} shared_t;

/* Collective, like shared_close. */
void shared_open(shared_t *shared, comm_t *comm, size_t map_size);
void shared_close(shared_t *shared);
/* For rank 0, the only writer: runs any request. Appends members to an open JSON object. */
void shared_execute(shared_t *shared, const cJSON *request, buf_t *reply);
/* For other ranks: answers a request that only reads, straight from the window, if it can. */
bool shared_try_read(shared_t *shared, const cJSON *request, buf_t *reply);
/* Appends a row of the workers' table as a JSON object. */
void shared_worker_json(const worker_row_t *row, buf_t *out);

#endif
