/* A rank's access to the shared map and to the read-only `farm` keys, on top of the window. */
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
} state_t;

/* Collective, like state_close. */
void state_open(state_t *state, comm_t *comm, size_t map_size);
void state_close(state_t *state);
/* For rank 0, the only writer: runs any request. Appends members to an open JSON object. */
void state_execute(state_t *state, const cJSON *request, buf_t *reply);
/* For other ranks: answers a request that only reads, straight from the window, if it can. */
bool state_try_read(state_t *state, const cJSON *request, buf_t *reply);
/* Appends a row of the workers' table as a JSON object. */
void state_worker_json(const worker_row_t *row, buf_t *out);

#endif
