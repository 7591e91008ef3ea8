#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "comm/collective.h"
#include "comm/private.h"
#include "util/clock.h"

static peer_t describe_self(const comm_t *c) {
    peer_t self = {.host = process_host(),
                   .pid = getpid(),
                   .node = c->rank,
                   .host_cores = (int)sysconf(_SC_NPROCESSORS_ONLN)};
    cpu_set_t cores;
    MPI_Request request;
    CPU_ZERO(&cores);
    bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
    self.cores = known ? CPU_COUNT(&cores) : self.host_cores;
    MPI_Iallreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, c->node, &request);
    collective_wait(&request);
    self.node_cores = known ? CPU_COUNT(&cores) : self.host_cores;
    MPI_Ibcast(&self.node, 1, MPI_INT, 0, c->node, &request);
    collective_wait(&request);
    return self;
}

comm_t *comm_adopt(MPI_Comm world) {
    comm_t *c = xcalloc(1, sizeof *c);
    MPI_Request request;
    c->world = world;
    MPI_Comm_rank(world, &c->rank);
    MPI_Comm_size(world, &c->size);
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, c->rank, MPI_INFO_NULL, &c->node);
    peer_t self = describe_self(c);
    c->peers = xcalloc((size_t)c->size, sizeof self);
    MPI_Iallgather(&self, sizeof self, MPI_BYTE, c->peers, sizeof self, MPI_BYTE, world, &request);
    collective_wait(&request);
    if (getrandom(&c->token, sizeof c->token, 0) < 0)
        c->token = (uint64_t)(clock_wall() * 1e6);
    MPI_Ibcast(&c->token, 1, MPI_UINT64_T, 0, world, &request);
    collective_wait(&request);
    mail_open(c);
    /* From here on, a message to a dead rank must not end the job. */
    MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    return c;
}

comm_t *comm_start(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    comm_t *c = comm_adopt(MPI_COMM_WORLD);
    c->owns_mpi = true;
    return c;
}

void comm_broadcast(comm_t *c, buf_t *bytes) {
    const uint64_t piece = 1 << 30;
    uint64_t size = bytes->len;
    MPI_Request request;
    MPI_Ibcast(&size, 1, MPI_UINT64_T, 0, c->world, &request);
    collective_wait(&request);
    if (c->rank) {
        buf_free(bytes);
        *bytes = (buf_t){.data = xcalloc(size + 1, 1), .len = size, .cap = size + 1};
    }
    for (uint64_t at = 0; at < size; at += piece) {
        MPI_Ibcast(bytes->data + at, (int)(size - at < piece ? size - at : piece), MPI_BYTE, 0,
                   c->world, &request);
        collective_wait(&request);
    }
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
    free(c->peers);
    free(c);
}

void comm_abort(comm_t *c, int code) {
    MPI_Abort(c->world, code);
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
