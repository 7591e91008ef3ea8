#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "comm/collective.h"
#include "comm/private.h"
#include "comm/yielding.h"
#include "util/clock.h"

/* MPI counts bytes in an int. */
enum { BROADCAST_PIECE_BYTES = 1 << 30 };

static void broadcast(MPI_Comm ranks, void *data, size_t size) {
    for (size_t at = 0; at < size; at += BROADCAST_PIECE_BYTES) {
        int piece = (int)MIN(size - at, BROADCAST_PIECE_BYTES);
        MPI_Request request;
        MPI_Ibcast((char *)data + at, piece, MPI_BYTE, 0, ranks, &request);
        collective_wait(&request);
    }
}

static void meet_peers(comm_t *c) {
    peer_t self = {.host = process_host(), .pid = getpid(), .node = c->rank};
    self.allowance = allowance_find();
    broadcast(c->node, &self.node, sizeof self.node);

    c->peers = xcalloc((size_t)c->size, sizeof self);
    MPI_Request request;
    MPI_Iallgather(&self, sizeof self, MPI_BYTE, c->peers, sizeof self, MPI_BYTE, c->world,
                   &request);
    collective_wait(&request);

    const peer_t *first = &c->peers[0];
    for (int rank = 1; rank < c->size; rank++)
        if (!process_is_same_host(c->peers[rank].host.text, first->host.text))
            allowance_restore_gpus(&c->peers[rank].allowance, &first->allowance, rank == c->rank);
}

static void draw_token(comm_t *c) {
    if (getrandom(&c->token, sizeof c->token, 0) < 0)
        c->token = (uint64_t)(clock_wall() * 1e6);
    broadcast(c->world, &c->token, sizeof c->token);
}

comm_t *comm_adopt(MPI_Comm world) {
    comm_t *c = xcalloc(1, sizeof *c);
    c->world = world;
    pthread_mutex_init(&c->lock, NULL);
    MPI_Comm_rank(world, &c->rank);
    MPI_Comm_size(world, &c->size);
    yielding_t yielding = yielding_begin();
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, c->rank, MPI_INFO_NULL, &c->node);
    yielding_end(&yielding);
    meet_peers(c);
    draw_token(c);
    mail_open(c);
    /* From here on, a message to a dead rank must not end the job. */
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    return c;
}

comm_t *comm_start(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    comm_t *c = comm_adopt(MPI_COMM_WORLD);
    c->owns_mpi = true;
    c->allows_threads = provided >= MPI_THREAD_SERIALIZED;
    return c;
}

void comm_broadcast(comm_t *c, buf_t *bytes) {
    uint64_t size = bytes->len;
    broadcast(c->world, &size, sizeof size);
    if (c->rank != 0) {
        buf_free(bytes);
        *bytes = (buf_t){.data = xcalloc(size + 1, 1), .len = size, .cap = size + 1};
    }
    broadcast(c->world, bytes->data, size);
}

void **comm_gather(comm_t *c, const buf_t *bytes) {
    int size = (int)bytes->len, total = 0;
    int *sizes = xcalloc((size_t)c->size, sizeof(int));
    int *starts = xcalloc((size_t)c->size, sizeof(int));
    MPI_Request request;
    MPI_Igather(&size, 1, MPI_INT, sizes, 1, MPI_INT, 0, c->world, &request);
    collective_wait(&request);
    for (int rank = 0; rank < c->size; rank++) {
        starts[rank] = total;
        total += sizes[rank];
    }

    char *joined = xcalloc((size_t)total + 1, 1);
    MPI_Igatherv(buf_text(bytes), size, MPI_BYTE, joined, sizes, starts, MPI_BYTE, 0, c->world,
                 &request);
    collective_wait(&request);
    void **all = c->rank == 0 ? xcalloc((size_t)c->size, sizeof *all) : NULL;
    for (int rank = 0; all && rank < c->size; rank++)
        if (sizes[rank])
            all[rank] =
                memcpy(xcalloc((size_t)sizes[rank], 1), joined + starts[rank], (size_t)sizes[rank]);
    free(joined);
    free(starts);
    free(sizes);
    return all;
}

bool comm_agree(comm_t *c, bool ok) {
    return collective_agree(c->world, ok);
}

void comm_finish(comm_t *c) {
    if (!c)
        return;
    mail_close(c);
    MPI_Comm_free(&c->node);
    if (c->owns_mpi)
        MPI_Finalize();
    pthread_mutex_destroy(&c->lock);
    free(c->peers);
    free(c);
}

void comm_abort(comm_t *c, int code) {
    MPI_Abort(c->world, code);
}

char *comm_library(void) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(text, &length);
    text[strcspn(text, "\n,")] = '\0';
    for (char *tab = strchr(text, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    return xstrdup(text);
}

int comm_rank(const comm_t *c) {
    return c->rank;
}

int comm_size(const comm_t *c) {
    return c->size;
}

const peer_t *comm_peer(const comm_t *c, int rank) {
    return &c->peers[rank];
}

uint64_t comm_token(const comm_t *c) {
    return c->token;
}
