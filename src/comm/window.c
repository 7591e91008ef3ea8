#include "comm/window.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "comm/collective.h"
#include "comm/private.h"
#include "comm/yielding.h"
#include "util/clock.h"

static const double FETCH_PAUSE_SECONDS = 1e-4;

/* What ranks on other nodes fetch at each refresh. Each word is meaningful by itself. */
typedef struct {
    /* MPI's atomic operations and the processor's must not meet in one word. */
    int64_t far_counters[COUNTERS];
    _Atomic int64_t near_counters[COUNTERS];
    _Atomic int64_t pulse;
    board_t board;
} summary_t;

/* The start of the window. The workers' table follows, and then the map. */
typedef struct {
    summary_t summary;
    _Atomic int64_t table_version; /* odd while the table changes */
} head_t;

enum { SUMMARY_WORDS = sizeof(summary_t) / sizeof(int64_t), NO_VERSION = 1 };

struct window {
    comm_t *comm;
    MPI_Win shared; /* of the node */
    MPI_Win all;    /* MPI_WIN_NULL if the job has one node */
    head_t *head;   /* NULL on other nodes */
    size_t table_size;

    /* For ranks on other nodes. MPI may write to a buffer after its reader has given up. */
    int64_t added[COUNTERS], sending[COUNTERS];
    summary_t summary, incoming;
    int64_t version;
    worker_row_t *rows;
    MPI_Request adding, refreshing, fetching;
};

static const board_t EMPTY_BOARD = {.best = NAN, .best_model = -1};

static bool has_one_node(const comm_t *comm) {
    for (int rank = 0; rank < comm->size; rank++)
        if (!comm_shares_memory(comm, rank))
            return false;
    return true;
}

static void share_on_node(window_t *w, size_t size) {
    const comm_t *comm = w->comm;
    void *own;
    MPI_Aint bytes = comm->rank == 0 ? (MPI_Aint)size : 0;
    yielding_t yielding = yielding_begin();
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, comm->node, &own, &w->shared);
    yielding_end(&yielding);
    int unit;
    if (comm_shares_memory(comm, comm->rank))
        MPI_Win_shared_query(w->shared, 0, &bytes, &unit, &w->head);
}

static void expose_to_all(window_t *w, size_t size) {
    if (w->comm->rank == 0)
        MPI_Win_create(w->head, (MPI_Aint)size, 1, MPI_INFO_NULL, w->comm->world, &w->all);
    else
        MPI_Win_create(NULL, 0, 1, MPI_INFO_NULL, w->comm->world, &w->all);
    MPI_Win_set_errhandler(w->all, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->all);
}

window_t *window_create(comm_t *comm, size_t map_size) {
    window_t *w = xcalloc(1, sizeof *w);
    *w = (window_t){.comm = comm,
                    .all = MPI_WIN_NULL,
                    .table_size = (size_t)comm->size * sizeof(worker_row_t),
                    .summary.board = EMPTY_BOARD,
                    .adding = MPI_REQUEST_NULL,
                    .refreshing = MPI_REQUEST_NULL,
                    .fetching = MPI_REQUEST_NULL};
    size_t exposed = sizeof(head_t) + w->table_size;
    share_on_node(w, exposed + map_size);
    if (comm->rank == 0 && w->head) {
        memset(w->head, 0, exposed);
        w->head->summary.board = EMPTY_BOARD;
    }
    if (!has_one_node(comm))
        expose_to_all(w, exposed);
    collective_barrier(comm->world);
    return w;
}

void window_destroy(window_t *w) {
    if (!w)
        return;
    collective_wait(&w->adding);
    collective_wait(&w->refreshing);
    collective_wait(&w->fetching);
    collective_barrier(w->comm->world);
    if (w->all != MPI_WIN_NULL) {
        MPI_Win_unlock_all(w->all);
        MPI_Win_free(&w->all);
    }
    yielding_t yielding = yielding_begin();
    MPI_Win_free(&w->shared);
    yielding_end(&yielding);
    free(w->rows);
    free(w);
}

/* The one-sided operations. Each holds the lock only while it is in MPI. */

static bool is_done(window_t *w, MPI_Request *request) {
    int done = 0;
    pthread_mutex_lock(&w->comm->lock);
    int code = MPI_Test(request, &done, MPI_STATUS_IGNORE);
    pthread_mutex_unlock(&w->comm->lock);
    return code == MPI_SUCCESS && done;
}

/* Returns whether it was done before the time `end`. */
static bool await(window_t *w, MPI_Request *request, double end) {
    while (!is_done(w, request)) {
        if (clock_now() >= end)
            return false;
        clock_sleep(FETCH_PAUSE_SECONDS);
    }
    return true;
}

static void fetch_words(window_t *w, void *into, size_t offset, int count, MPI_Request *request) {
    pthread_mutex_lock(&w->comm->lock);
    MPI_Rget_accumulate(NULL, 0, MPI_INT64_T, into, count, MPI_INT64_T, 0, (MPI_Aint)offset, count,
                        MPI_INT64_T, MPI_NO_OP, w->all, request);
    pthread_mutex_unlock(&w->comm->lock);
}

static void fetch_rows(window_t *w) {
    if (!w->rows)
        w->rows = xcalloc(1, w->table_size);
    int size = (int)w->table_size;
    pthread_mutex_lock(&w->comm->lock);
    MPI_Rget(w->rows, size, MPI_BYTE, 0, sizeof(head_t), size, MPI_BYTE, w->all, &w->fetching);
    pthread_mutex_unlock(&w->comm->lock);
}

static void send_additions(window_t *w) {
    memcpy(w->sending, w->added, sizeof w->added);
    memset(w->added, 0, sizeof w->added);
    pthread_mutex_lock(&w->comm->lock);
    MPI_Raccumulate(w->sending, COUNTERS, MPI_INT64_T, 0, 0, COUNTERS, MPI_INT64_T, MPI_SUM, w->all,
                    &w->adding);
    pthread_mutex_unlock(&w->comm->lock);
}

/* Makes rank 0's stores visible to the reads of others. */
static void publish(window_t *w) {
    atomic_thread_fence(memory_order_seq_cst);
    if (w->all == MPI_WIN_NULL)
        return;
    pthread_mutex_lock(&w->comm->lock);
    MPI_Win_sync(w->all);
    pthread_mutex_unlock(&w->comm->lock);
}

void window_add(window_t *w, counter_t counter, int64_t amount) {
    if (w->head)
        w->head->summary.near_counters[counter] += amount;
    else
        w->added[counter] += amount;
}

static bool has_additions(const window_t *w) {
    static const int64_t none[COUNTERS];
    return memcmp(w->added, none, sizeof none) != 0;
}

void window_progress(window_t *w) {
    if (w->refreshing != MPI_REQUEST_NULL && is_done(w, &w->refreshing))
        memcpy(&w->summary, &w->incoming, sizeof w->summary);
    if (has_additions(w) && is_done(w, &w->adding))
        send_additions(w);
}

void window_settle(window_t *w) {
    if (w->head)
        return;
    await(w, &w->adding, INFINITY);
    window_progress(w);
    await(w, &w->adding, INFINITY);

    /* Atomics from one rank to one place keep their order, so this read follows the additions. */
    int64_t counters[COUNTERS];
    MPI_Request request;
    fetch_words(w, counters, 0, COUNTERS, &request);
    await(w, &request, INFINITY);
}

void window_refresh(window_t *w) {
    window_progress(w);
    if (!w->head && w->refreshing == MPI_REQUEST_NULL)
        fetch_words(w, &w->incoming, 0, SUMMARY_WORDS, &w->refreshing);
}

static const volatile summary_t *summary_of(window_t *w) {
    atomic_thread_fence(memory_order_acquire);
    return w->head ? &w->head->summary : &w->summary;
}

board_t window_board(window_t *w) {
    return summary_of(w)->board;
}

int64_t window_pulse(window_t *w) {
    return summary_of(w)->pulse;
}

void window_counters(window_t *w, int64_t counters[COUNTERS]) {
    const volatile summary_t *summary = summary_of(w);
    for (int i = 0; i < COUNTERS; i++)
        counters[i] = summary->near_counters[i] + summary->far_counters[i];
}

static int64_t table_version(window_t *w, double end) {
    atomic_thread_fence(memory_order_acquire);
    if (w->head)
        return w->head->table_version;
    if (!await(w, &w->fetching, end))
        return NO_VERSION;
    fetch_words(w, &w->version, offsetof(head_t, table_version), 1, &w->fetching);
    return await(w, &w->fetching, end) ? w->version : NO_VERSION;
}

static bool copy_table(window_t *w, worker_row_t *rows, double end) {
    if (w->head) {
        memcpy(rows, w->head + 1, w->table_size);
        return true;
    }
    fetch_rows(w);
    if (!await(w, &w->fetching, end))
        return false;
    memcpy(rows, w->rows, w->table_size);
    return true;
}

bool window_workers(window_t *w, worker_row_t *rows, double patience) {
    double end = clock_now() + patience;
    while (true) {
        int64_t version = table_version(w, end);
        bool copied = version % 2 == 0 && copy_table(w, rows, end);
        if (copied && table_version(w, end) == version)
            return true;
        if (clock_now() >= end)
            return false;
        clock_sleep(FETCH_PAUSE_SECONDS);
    }
}

void *window_map(window_t *w) {
    return w->head ? (char *)(w->head + 1) + w->table_size : NULL;
}

void window_beat(window_t *w) {
    w->head->summary.pulse++;
}

void window_set_board(window_t *w, board_t board) {
    *(volatile board_t *)&w->head->summary.board = board;
    publish(w);
}

void window_set_workers(window_t *w, const worker_row_t *rows) {
    w->head->table_version++;
    publish(w);
    memcpy(w->head + 1, rows, w->table_size);
    publish(w);
    w->head->table_version++;
}
