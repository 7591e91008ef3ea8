/* The farm's shared memory: a one-sided MPI window at rank 0.
 *
 * It holds counters, the board (stop flag and best objective), the workers' table and the shared
 * map. Any rank adds to counters, with atomic operations. Everything else has one writer, rank 0,
 * under a version number, so no lock exists that a dying worker could hold. Ranks on rank 0's node
 * use it as shared memory, without MPI; the others use one-sided operations that never block.
 */
#ifndef TASKFARM_COMM_WINDOW_H
#define TASKFARM_COMM_WINDOW_H

#include "comm/comm.h"

typedef struct window window_t;

typedef enum { COUNTER_STARTED, COUNTER_SUCCEEDED, COUNTER_FAILED, COUNTERS } counter_t;

typedef struct {
    int64_t stop;
    double best; /* NaN until there is one */
    int64_t best_model;
} board_t;

typedef enum {
    WORKER_INITIALIZED,
    WORKER_ACTIVE,
    WORKER_INACTIVE,
    WORKER_TERMINATED
} worker_mode_t;

typedef struct {
    worker_mode_t mode;
    int initial_rank, initial_size;
    int active_rank, active_size; /* -1 unless it is active */
    int pid, slots, running, iteration;
    double heartbeat; /* when it was last heard, since the epoch */
    host_name_t host;
    char tasks[256]; /* ids of running tasks between spaces, as many as fit */
    char last_error[256];
} worker_row_t;

/* Collective, like window_destroy. */
window_t *window_create(comm_t *comm, size_t map_size);
void window_destroy(window_t *window);

/* On other nodes this only notes the amount, and window_progress sends it. */
void window_add(window_t *window, counter_t counter, int64_t amount);
/* Sends what was added and completes earlier operations, without waiting for rank 0. */
void window_progress(window_t *window);
/* Waits until this rank's additions are in the window. Rank 0 must be calling MPI. */
void window_settle(window_t *window);

/* The latest view: exact on rank 0's node, elsewhere as of the last refresh that has completed. */
void window_refresh(window_t *window);
board_t window_board(window_t *window);
/* A number that grows while rank 0 lives. */
int64_t window_pulse(window_t *window);
void window_counters(window_t *window, int64_t counters[COUNTERS]);
/* Copies a consistent table, a row per rank. On other nodes this waits for rank 0, up to `patience`
 * seconds. */
bool window_workers(window_t *window, worker_row_t *rows, double patience);
/* The map's block, or NULL on other nodes. */
void *window_map(window_t *window);

/* For rank 0. Any of its threads may beat. */
void window_beat(window_t *window);
void window_set_board(window_t *window, board_t board);
void window_set_workers(window_t *window, const worker_row_t *rows);

#endif
