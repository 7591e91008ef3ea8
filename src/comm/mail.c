/* Messages, and sleeping until one comes.
 *
 * A sender on the receiver's node counts the message in shared memory, sends it through MPI, and
 * rings a datagram socket if the receiver is asleep. The receiver sleeps soundly only when it has
 * taken as many messages as were counted. Otherwise, and for other nodes, it polls at intervals
 * that grow with the time since the last traffic.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "comm/collective.h"
#include "comm/private.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/local.h"

static const double SHORTEST_POLL = 2e-5, LONGEST_POLL = 0.02;
enum { TAG = 1 };

/* A message on its way, in a list in order of posting. */
struct transfer {
    transfer_t *next;
    MPI_Request request;
    int peer;
    buf_t bytes;
};

static local_address_t bell_address(const comm_t *c, int rank) {
    char name[64];
    snprintf(name, sizeof name, "taskfarm.%llx.bell.%d", (unsigned long long)c->token, rank);
    return local_address(name);
}

static bool ring(const comm_t *c, int rank) {
    local_address_t to = bell_address(c, rank);
    return sendto(c->bell_fd, "", 1, MSG_DONTWAIT, (struct sockaddr *)&to.address, to.size) == 1;
}

static bool can_reach(const comm_t *c, int rank) {
    local_address_t to = bell_address(c, rank);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool reached = fd >= 0 && connect(fd, (struct sockaddr *)&to.address, to.size) == 0;
    fd_close(&fd);
    return reached;
}

/* Ranks in different network namespaces share memory but not sockets, so each pair tries it. */
static bool *agree_on_bells(comm_t *c, bool bound) {
    bool *works = xcalloc((size_t)c->size, sizeof *works);
    const char *off = getenv("TASKFARM_DOORBELL");
    MPI_Request request;
    collective_barrier(c->world);
    bool mine =
        bound && c->peers[c->rank].node == 0 && !(off && strcmp(off, "0") == 0) && can_reach(c, 0);
    MPI_Iallgather(&mine, 1, MPI_C_BOOL, works, 1, MPI_C_BOOL, c->world, &request);
    collective_wait(&request);
    return works;
}

void mail_open(comm_t *c) {
    local_address_t self = bell_address(c, c->rank);
    bell_t *own;
    c->bells = xcalloc((size_t)c->size, sizeof(bell_t *));
    c->forgotten = xcalloc((size_t)c->size, sizeof(bool));
    MPI_Win_allocate_shared(sizeof *own, 1, MPI_INFO_NULL, c->node, &own, &c->bell_window);
    memset(own, 0, sizeof *own);
    c->bell_fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool *works = agree_on_bells(
        c, c->bell_fd >= 0 && bind(c->bell_fd, (struct sockaddr *)&self.address, self.size) == 0);
    for (int rank = 0, local = 0; rank < c->size; local += c->peers[rank++].node == 0) {
        MPI_Aint size;
        int unit;
        if (c->rank && rank && rank != c->rank)
            continue;
        if (works[rank] && works[c->rank])
            MPI_Win_shared_query(c->bell_window, local, &size, &unit, &c->bells[rank]);
        else
            c->polling |= rank != c->rank;
    }
    free(works);
    c->last_traffic = clock_now();
}

static transfer_t *append(transfer_t **list, int peer) {
    while (*list)
        list = &(*list)->next;
    *list = xcalloc(1, sizeof **list);
    **list = (transfer_t){.request = MPI_REQUEST_NULL, .peer = peer};
    return *list;
}

static void remove_transfer(transfer_t **link) {
    transfer_t *t = *link;
    *link = t->next;
    buf_free(&t->bytes);
    free(t);
}

/* A transfer that MPI reports as failed is over, and has no contents. */
static bool is_over(transfer_t *t) {
    int done = 1;
    if (t->request != MPI_REQUEST_NULL &&
        MPI_Test(&t->request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        t->request = MPI_REQUEST_NULL;
        buf_cut(&t->bytes, 0);
        return true;
    }
    return done;
}

static void retire_sends(comm_t *c) {
    for (transfer_t **link = &c->sending; *link;)
        if (is_over(*link))
            remove_transfer(link);
        else
            link = &(*link)->next;
}

void comm_send(comm_t *c, int to, buf_t *message) {
    transfer_t *t = append(to == c->rank ? &c->receiving : &c->sending, to);
    bell_t *bell = to == c->rank ? NULL : c->bells[to];
    t->bytes = *message;
    *message = (buf_t){0};
    if (to == c->rank)
        return;
    if (bell)
        atomic_fetch_add(&bell->posted, 1);
    if (MPI_Isend(t->bytes.data, (int)t->bytes.len, MPI_BYTE, to, TAG, c->world, &t->request) !=
        MPI_SUCCESS)
        t->request = MPI_REQUEST_NULL;
    if (bell && atomic_exchange(&bell->asleep, 0))
        ring(c, to);
    c->last_traffic = clock_now();
    retire_sends(c);
}

static bool is_awaited(const comm_t *c) {
    return c->bells[c->rank] && atomic_load(&c->bells[c->rank]->posted) > c->received;
}

/* Receiving does not wait for the body: its sender may die before that has come. */
static bool begin_receive(comm_t *c) {
    MPI_Message handle;
    MPI_Status status;
    int found = 0, size = 0;
    /* MPICH's probe looks first and makes progress afterwards. */
    for (int tries = is_awaited(c) ? 4 : 2; !found && tries; tries--)
        if (MPI_Improbe(MPI_ANY_SOURCE, TAG, c->world, &found, &handle, &status) != MPI_SUCCESS)
            return false;
    if (!found)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    transfer_t *t = append(&c->receiving, status.MPI_SOURCE);
    t->bytes = (buf_t){
        .data = xrealloc(NULL, (size_t)size + 1), .len = (size_t)size, .cap = (size_t)size + 1};
    t->bytes.data[size] = '\0';
    MPI_Imrecv(t->bytes.data, size, MPI_BYTE, &handle, &t->request);
    c->received += c->bells[t->peer] != NULL;
    c->last_traffic = clock_now();
    return true;
}

static int deliver(comm_t *c, buf_t *message) {
    for (transfer_t **link = &c->receiving; *link; link = &(*link)->next) {
        const transfer_t *first = c->receiving;
        while (first->peer != (*link)->peer)
            first = first->next;
        if (first != *link || !is_over(*link))
            continue;
        int peer = first->peer;
        buf_t old = *message;
        *message = (*link)->bytes;
        (*link)->bytes = old;
        remove_transfer(link);
        return peer;
    }
    return -1;
}

/* Rank 0 always looks: its calls to MPI are what completes the others' one-sided operations. */
bool comm_has_news(comm_t *c) {
    return c->rank == 0 || c->polling || c->sending || c->receiving || is_awaited(c);
}

int comm_receive(comm_t *c, buf_t *message) {
    int from;
    retire_sends(c);
    while ((from = deliver(c, message)) < 0 && c->size > 1 && begin_receive(c))
        continue;
    return from;
}

static bool in_flight(const comm_t *c, const transfer_t *t) {
    for (; t; t = t->next)
        if (!c->forgotten[t->peer])
            return true;
    return false;
}

void comm_watch(comm_t *c, waitset_t *set) {
    if (c->bells[c->rank])
        atomic_store(&c->bells[c->rank]->asleep, 1);
    c->bell_ticket = waitset_add(set, c->bell_fd, POLLIN);
    for (const transfer_t *t = c->receiving; t; t = t->next)
        if (t->peer == c->rank)
            waitset_deadline(set, 0);
    bool moving = in_flight(c, c->sending) || in_flight(c, c->receiving);
    if (!moving && !c->polling && !is_awaited(c))
        return;
    /* A large message advances only while both ends call MPI. */
    double now = clock_now(), pause = (now - c->last_traffic) / (moving ? 1000 : 6);
    waitset_deadline(set, now + fmin(LONGEST_POLL, fmax(SHORTEST_POLL, pause)));
}

void comm_woke(comm_t *c, const waitset_t *set) {
    char ignored;
    if (c->bells[c->rank])
        atomic_store(&c->bells[c->rank]->asleep, 0);
    if (waitset_ready(set, c->bell_ticket))
        recv(c->bell_fd, &ignored, 1, MSG_DONTWAIT);
}

void comm_forget(comm_t *c, int rank) {
    c->forgotten[rank] = true;
}

bool comm_has_doorbell(const comm_t *c, int rank) {
    return c->bells[rank];
}

void mail_close(comm_t *c) {
    transfer_t **lists[] = {&c->sending, &c->receiving};
    for (int i = 0; i < COUNT_OF(lists); i++)
        while (*lists[i]) {
            collective_wait(&(*lists[i])->request);
            remove_transfer(lists[i]);
        }
    collective_barrier(c->world);
    MPI_Win_free(&c->bell_window);
    fd_close(&c->bell_fd);
    free(c->bells);
    free(c->forgotten);
}
