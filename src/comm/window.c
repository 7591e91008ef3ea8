#include "comm/window.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "comm/collective.h"
#include "comm/private.h"
#include "util/clock.h"

/* The start of the window. The workers' table follows, and then the map. */
typedef struct {
    int64_t counters[COUNTERS];
    int64_t pulse;
    board_t board;                 /* each word is meaningful by itself */
    _Atomic int64_t table_version; /* odd while the table changes */
} head_t;

enum { VIEW_WORDS = offsetof(head_t, table_version) / sizeof(int64_t) };

struct window {
    comm_t *comm;
    MPI_Win shared, all; /* the same, if the job has one node */
    head_t *head;        /* NULL on other nodes */
    size_t table_size;
    int64_t added[COUNTERS], sending[COUNTERS];
    head_t view, incoming;
    MPI_Request adding, reading, copying;
    int64_t version;
    worker_row_t *copy; /* MPI may write here after a reader has given up */
};

static bool has_one_node(const comm_t *c) {
    for (int rank = 0; rank < c->size; rank++)
        if (c->peers[rank].node != 0)
            return false;
    return true;
}

window_t *window_create(comm_t *c, size_t map_size) {
    window_t *w = xcalloc(1, sizeof *w);
    *w = (window_t){.comm = c,
                    .table_size = (size_t)c->size * sizeof(worker_row_t),
                    .view.board = {.best = NAN, .best_model = -1}};
    w->adding = w->reading = w->copying = MPI_REQUEST_NULL;
    MPI_Aint exposed = (MPI_Aint)(sizeof(head_t) + w->table_size), size;
    void *base;
    int unit;
    MPI_Win_allocate_shared(c->rank ? 0 : exposed + (MPI_Aint)map_size, 1, MPI_INFO_NULL, c->node,
                            &base, &w->shared);
    if (c->peers[c->rank].node == 0)
        MPI_Win_shared_query(w->shared, 0, &size, &unit, &w->head);
    if (c->rank == 0 && w->head) {
        memset(w->head, 0, (size_t)exposed);
        w->head->board = w->view.board;
    }
    w->all = w->shared;
    if (!has_one_node(c))
        MPI_Win_create(c->rank ? NULL : base, c->rank ? 0 : exposed, 1, MPI_INFO_NULL, c->world,
                       &w->all);
    MPI_Win_set_errhandler(w->all, MPI_ERRORS_RETURN);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->all);
    collective_barrier(c->world);
    return w;
}

void window_destroy(window_t *w) {
    if (!w)
        return;
    collective_wait(&w->adding);
    collective_wait(&w->reading);
    collective_wait(&w->copying);
    collective_barrier(w->comm->world);
    MPI_Win_unlock_all(w->all);
    if (w->all != w->shared)
        MPI_Win_free(&w->all);
    MPI_Win_free(&w->shared);
    free(w->copy);
    free(w);
}

void window_add(window_t *w, counter_t counter, int64_t amount) {
    w->added[counter] += amount;
}

static bool is_done(MPI_Request *request) {
    int done = 1;
    return *request == MPI_REQUEST_NULL ||
           (MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done);
}

static bool has_additions(const window_t *w) {
    static const int64_t none[COUNTERS];
    return memcmp(w->added, none, sizeof none) != 0;
}

void window_progress(window_t *w) {
    if (w->reading != MPI_REQUEST_NULL && is_done(&w->reading))
        memcpy(&w->view, &w->incoming, VIEW_WORDS * sizeof(int64_t));
    if (!has_additions(w) || !is_done(&w->adding))
        return;
    memcpy(w->sending, w->added, sizeof w->added);
    memset(w->added, 0, sizeof w->added);
    MPI_Raccumulate(w->sending, COUNTERS, MPI_INT64_T, 0, 0, COUNTERS, MPI_INT64_T, MPI_SUM, w->all,
                    &w->adding);
    if (w->comm->rank == 0)
        MPI_Win_flush(0, w->all);
}

static void fetch_words(window_t *w, void *into, size_t offset, int count, MPI_Request *request) {
    MPI_Rget_accumulate(NULL, 0, MPI_INT64_T, into, count, MPI_INT64_T, 0, (MPI_Aint)offset, count,
                        MPI_INT64_T, MPI_NO_OP, w->all, request);
}

void window_settle(window_t *w) {
    int64_t counters[COUNTERS];
    MPI_Request request;
    collective_wait(&w->adding);
    window_progress(w);
    collective_wait(&w->adding);
    /* Atomics from one rank to one place keep their order, so this read follows the additions. */
    fetch_words(w, counters, 0, COUNTERS, &request);
    collective_wait(&request);
}

void window_refresh(window_t *w) {
    window_progress(w);
    if (!w->head && w->reading == MPI_REQUEST_NULL)
        fetch_words(w, &w->incoming, 0, VIEW_WORDS, &w->reading);
}

static const volatile head_t *current(window_t *w) {
    atomic_thread_fence(memory_order_acquire);
    return w->head ? w->head : &w->view;
}

board_t window_board(window_t *w) {
    return current(w)->board;
}

int64_t window_pulse(window_t *w) {
    return current(w)->pulse;
}

void window_counters(window_t *w, int64_t counters[COUNTERS]) {
    for (int i = 0; i < COUNTERS; i++)
        counters[i] = current(w)->counters[i];
}

static bool await_copy(window_t *w, double end) {
    while (!is_done(&w->copying) && clock_now() < end)
        clock_sleep(1e-4);
    return w->copying == MPI_REQUEST_NULL;
}

/* Odd if it cannot be had. */
static int64_t table_version(window_t *w, double end) {
    if (w->head)
        return current(w)->table_version;
    if (!await_copy(w, end))
        return 1;
    fetch_words(w, &w->version, offsetof(head_t, table_version), 1, &w->copying);
    return await_copy(w, end) ? w->version : 1;
}

bool window_workers(window_t *w, worker_row_t *rows, double patience) {
    if (!w->head && !w->copy)
        w->copy = xcalloc(1, w->table_size);
    for (double end = clock_now() + patience;; clock_sleep(1e-5)) {
        int64_t version = table_version(w, end);
        if (version % 2 == 0) {
            if (!w->head)
                MPI_Rget(w->copy, (int)w->table_size, MPI_BYTE, 0, sizeof(head_t),
                         (int)w->table_size, MPI_BYTE, w->all, &w->copying);
            if (await_copy(w, end))
                memcpy(rows, w->head ? (void *)(w->head + 1) : (void *)w->copy, w->table_size);
            if (w->copying == MPI_REQUEST_NULL && table_version(w, end) == version)
                return true;
        }
        if (clock_now() >= end)
            return false;
    }
}

void *window_map(window_t *w) {
    return w->head ? (char *)(w->head + 1) + w->table_size : NULL;
}

void window_beat(window_t *w) {
    w->head->pulse++;
    MPI_Win_sync(w->all);
}

void window_set_board(window_t *w, board_t board) {
    *(volatile board_t *)&w->head->board = board;
    MPI_Win_sync(w->all);
}

void window_set_workers(window_t *w, const worker_row_t *rows) {
    atomic_fetch_add(&w->head->table_version, 1);
    MPI_Win_sync(w->all);
    memcpy(w->head + 1, rows, w->table_size);
    MPI_Win_sync(w->all);
    atomic_fetch_add(&w->head->table_version, 1);
}
