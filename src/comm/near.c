/* No wake-up is lost: a rank announces its nap and then looks at its rings once more, while its
 * partner changes a ring and then looks for a nap. */
#include "comm/near.h"

#include <stdlib.h>
#include <sys/param.h>

#include "comm/collective.h"
#include "comm/doorbell.h"
#include "comm/letters.h"
#include "comm/private.h"
#include "comm/ring.h"
#include "comm/yielding.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

static const double CLOSING_PAUSE_SECONDS = 1e-4;

/* A rank's part of the shared memory. Rank 0's rings stay unused. */
typedef struct {
    _Atomic uint64_t naps; /* grows on falling asleep and on waking, so it is odd in a nap */
    char apart[CACHE_LINE_BYTES - sizeof(uint64_t)];
    ring_t to_worker, from_worker;
} segment_t;

typedef struct {
    int rank;
    comm_path_t path;
    const segment_t *theirs;
    ring_t *in, *out;
    uint64_t rung; /* the nap for which we last rang */
    letters_t unsent;
    size_t sent;   /* of the first of those */
    buf_t arrived; /* of the next message */
    bool forgotten;
} pair_t;

struct near {
    MPI_Comm world;
    MPI_Win window;
    segment_t *own;
    doorbell_t bell;
    int bell_ticket;
    pair_t *pairs;
    int pair_count;
    int turn;         /* the pair that is read first */
    pair_t **by_rank; /* NULL where there is none */
};

static bool is_turned_off(const char *variable) {
    const char *value = getenv(variable);
    return value && streq(value, "0");
}

/* Each rank's best path to rank 0. The caller frees the array. */
static int *agree_on_paths(const near_t *near, const comm_t *comm) {
    collective_barrier(comm->world); /* by now every doorbell is there, and every ring empty */
    int path = COMM_PATH_RINGS;
    if (!comm_shares_memory(comm, comm->rank) || is_turned_off("TASKFARM_RINGS"))
        path = COMM_PATH_MPI;
    else if (is_turned_off("TASKFARM_DOORBELL") || !doorbell_reaches(&near->bell, 0))
        path = COMM_PATH_POLLED_RINGS;

    int *paths = xcalloc((size_t)comm->size, sizeof *paths);
    MPI_Request request;
    MPI_Iallgather(&path, 1, MPI_INT, paths, 1, MPI_INT, comm->world, &request);
    collective_wait(&request);
    return paths;
}

/* `place` is the partner's rank within the node. */
static void add_pair(near_t *near, int rank, int place, comm_path_t path) {
    segment_t *theirs;
    MPI_Aint size;
    int unit;
    MPI_Win_shared_query(near->window, place, &size, &unit, &theirs);

    pair_t *pair = &near->pairs[near->pair_count++];
    *pair = (pair_t){.rank = rank, .path = path, .theirs = theirs};
    if (rank == 0) {
        pair->in = &near->own->to_worker;
        pair->out = &near->own->from_worker;
    } else {
        pair->in = &theirs->from_worker;
        pair->out = &theirs->to_worker;
    }
    near->by_rank[rank] = pair;
}

static void find_pairs(near_t *near, const comm_t *comm) {
    int *paths = agree_on_paths(near, comm);
    int place = 0;
    for (int worker = 1; worker < comm->size; worker++) {
        if (comm_shares_memory(comm, worker))
            place++;
        comm_path_t path = (comm_path_t)MIN(paths[0], paths[worker]);
        if (path == COMM_PATH_MPI)
            continue;
        if (comm->rank == 0)
            add_pair(near, worker, place, path);
        else if (comm->rank == worker)
            add_pair(near, 0, 0, path);
    }
    free(paths);
}

near_t *near_open(const comm_t *comm) {
    near_t *near = xcalloc(1, sizeof *near);
    near->world = comm->world;
    near->pairs = xcalloc(comm->rank == 0 ? (size_t)comm->size : 1, sizeof(pair_t));
    near->by_rank = xcalloc((size_t)comm->size, sizeof(pair_t *));
    near->bell = doorbell_open(comm->token, comm->rank);

    size_t size = comm_shares_memory(comm, comm->rank) ? sizeof(segment_t) : 0;
    yielding_t yielding = yielding_begin();
    MPI_Win_allocate_shared((MPI_Aint)size, 1, MPI_INFO_NULL, comm->node, &near->own,
                            &near->window);
    yielding_end(&yielding);
    if (size)
        memset(near->own, 0, size);
    find_pairs(near, comm);
    return near;
}

comm_path_t near_path(const near_t *near, int rank) {
    return near->by_rank[rank] ? near->by_rank[rank]->path : COMM_PATH_MPI;
}

static void wake(const near_t *near, pair_t *pair) {
    uint64_t nap = pair->theirs->naps;
    bool asleep = nap % 2 == 1;
    if (pair->path != COMM_PATH_RINGS || !asleep || nap == pair->rung)
        return;
    pair->rung = nap;
    doorbell_ring(&near->bell, pair->rank);
}

static void write_unsent(const near_t *near, pair_t *pair) {
    while (pair->unsent.first && ring_write(pair->out, &pair->unsent.first->bytes, &pair->sent)) {
        letters_drop_first(&pair->unsent);
        pair->sent = 0;
    }
    wake(near, pair);
}

void near_send(near_t *near, int to, buf_t *message) {
    pair_t *pair = near->by_rank[to];
    letters_push(&pair->unsent, message);
    write_unsent(near, pair);
}

static bool can_write(const pair_t *pair) {
    return pair->unsent.first && ring_has_room(pair->out);
}

static bool can_read(const pair_t *pair) {
    return !pair->forgotten && ring_has_chunks(pair->in);
}

void near_progress(near_t *near) {
    for (int i = 0; i < near->pair_count; i++)
        if (can_write(&near->pairs[i]))
            write_unsent(near, &near->pairs[i]);
}

static bool read_message(const near_t *near, pair_t *pair, buf_t *message) {
    bool whole = ring_read(pair->in, &pair->arrived);
    if (pair->in->writer_waits)
        wake(near, pair);
    if (!whole)
        return false;
    buf_free(message);
    *message = pair->arrived;
    pair->arrived = (buf_t){0};
    return true;
}

int near_receive(near_t *near, buf_t *message) {
    for (int tried = 0; tried < near->pair_count; tried++) {
        pair_t *pair = &near->pairs[near->turn];
        near->turn = (near->turn + 1) % near->pair_count;
        if (can_read(pair) && read_message(near, pair, message))
            return pair->rank;
    }
    return -1;
}

bool near_is_moving(const near_t *near) {
    for (int i = 0; i < near->pair_count; i++) {
        const pair_t *pair = &near->pairs[i];
        if (!pair->forgotten && (pair->unsent.first || pair->arrived.len))
            return true;
    }
    return false;
}

void near_watch(near_t *near, waitset_t *set) {
    if (near->pair_count == 0)
        return;
    near->own->naps++;
    near->bell_ticket = waitset_add(set, near->bell.fd, POLLIN);
    for (int i = 0; i < near->pair_count; i++)
        if (can_read(&near->pairs[i]) || can_write(&near->pairs[i]))
            waitset_deadline(set, 0);
}

void near_woke(near_t *near, const waitset_t *set) {
    if (near->pair_count == 0)
        return;
    near->own->naps++;
    if (waitset_ready(set, near->bell_ticket))
        doorbell_answer(&near->bell);
}

void near_forget(near_t *near, int rank) {
    pair_t *pair = near->by_rank[rank];
    pair->forgotten = true;
    buf_free(&pair->arrived);
}

void near_close(near_t *near) {
    for (int i = 0; i < near->pair_count; i++) {
        pair_t *pair = &near->pairs[i];
        while (pair->unsent.first) {
            clock_sleep(CLOSING_PAUSE_SECONDS);
            write_unsent(near, pair);
        }
        buf_free(&pair->arrived);
    }
    collective_barrier(near->world);
    yielding_t yielding = yielding_begin();
    MPI_Win_free(&near->window);
    yielding_end(&yielding);
    fd_close(&near->bell.fd);
    free(near->pairs);
    free(near->by_rank);
    free(near);
}
