#include "state/server.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/bounds.h"
#include "util/files.h"
#include "util/local.h"

typedef enum { READING, WAITING, WRITING } phase_t;

typedef struct client {
    struct client *next;
    int fd, watch;
    long ticket;
    phase_t phase;
    buf_t bytes;
    size_t sent;
} client_t;

struct state_server {
    int fd, watch;
    long tickets;
    client_t *clients;
    state_serve_fn *serve;
    void *context;
};

state_server_t *state_server_create(const char *name, state_serve_fn *serve, void *context,
                                    err_t *err) {
    local_address_t local = local_address(name);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && bind(fd, (struct sockaddr *)&local.address, local.size) == 0 &&
        listen(fd, SOMAXCONN) == 0)
        return xmemdup(&(state_server_t){.fd = fd, .serve = serve, .context = context},
                       sizeof(state_server_t));
    err_set(err, "cannot make the socket for the shared map: %s", strerror(errno));
    fd_close(&fd);
    return NULL;
}

static void remove_client(client_t **link) {
    client_t *c = *link;
    *link = c->next;
    fd_close(&c->fd);
    buf_free(&c->bytes);
    free(c);
}

void state_server_destroy(state_server_t *s) {
    if (!s)
        return;
    while (s->clients)
        remove_client(&s->clients);
    fd_close(&s->fd);
    free(s);
}

void state_server_watch(state_server_t *s, waitset_t *set) {
    s->watch = waitset_add(set, s->fd, POLLIN);
    for (client_t *c = s->clients; c; c = c->next)
        c->watch = c->phase == WAITING
                       ? 0
                       : waitset_add(set, c->fd, c->phase == READING ? POLLIN : POLLOUT);
}

static bool is_own_user(int fd) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/* Returns whether the client is still of interest. */
static bool step_client(state_server_t *s, client_t *c) {
    char chunk[16384];
    ssize_t n = 0;
    while (c->phase == READING && c->bytes.len <= MAX_STATE_REQUEST &&
           (n = read(c->fd, chunk, sizeof chunk)) > 0)
        buf_add(&c->bytes, chunk, (size_t)n);
    if (c->phase == READING && n)
        return n < 0 && errno == EAGAIN;
    if (c->phase == READING) {
        buf_t request = c->bytes;
        c->bytes = (buf_t){0};
        c->phase = WAITING;
        s->serve(s->context, c->ticket, &request);
        buf_free(&request);
    }
    if (c->phase == WAITING)
        return true;
    n = send(c->fd, c->bytes.data + c->sent, c->bytes.len - c->sent, MSG_NOSIGNAL);
    return n < 0 ? errno == EAGAIN : (c->sent += (size_t)n) < c->bytes.len;
}

void state_server_step(state_server_t *s, const waitset_t *set) {
    for (client_t **link = &s->clients; *link;)
        if (waitset_ready(set, (*link)->watch) && !step_client(s, *link))
            remove_client(link);
        else
            link = &(*link)->next;
    for (int fd; waitset_ready(set, s->watch) &&
                 (fd = accept4(s->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;)
        if (is_own_user(fd))
            s->clients = xmemdup(&(client_t){.next = s->clients, .fd = fd, .ticket = ++s->tickets},
                                 sizeof(client_t));
        else
            close(fd);
}

void state_server_reply(state_server_t *s, long ticket, const char *reply, size_t size) {
    for (client_t *c = s->clients; c; c = c->next)
        if (c->ticket == ticket) {
            buf_add(&c->bytes, reply, size);
            c->phase = WRITING;
        }
}

int state_call(const char *name, const buf_t *request, buf_t *reply, err_t *err) {
    local_address_t local = local_address(name);
    char chunk[16384];
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool connected = fd >= 0 && connect(fd, (struct sockaddr *)&local.address, local.size) == 0;
    ssize_t n = 0;
    for (size_t sent = 0;
         connected && sent < request->len &&
         (n = send(fd, request->data + sent, request->len - sent, MSG_NOSIGNAL)) > 0;)
        sent += (size_t)n;
    if (connected && shutdown(fd, SHUT_WR) == 0)
        while ((n = read(fd, chunk, sizeof chunk)) > 0)
            buf_add(reply, chunk, (size_t)n);
    fd_close(&fd);
    return reply->len
               ? 0
               : errf(
                     err,
                     connected
                         ? "the run refused the request; only its own user can reach the shared map"
                         : "cannot reach the run's shared map; is the run over?");
}
