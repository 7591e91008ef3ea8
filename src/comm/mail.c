/* Messages by the path that suits each pair, and sleeping until one comes. Where no doorbell can
 * wake us, we poll at intervals that grow with the time since the last traffic. */
#include <math.h>
#include <stdlib.h>

#include "comm/far.h"
#include "comm/letters.h"
#include "comm/near.h"
#include "comm/private.h"
#include "util/clock.h"

static const double SHORTEST_POLL_SECONDS = 2e-5;
static const double LONGEST_POLL_SECONDS = 0.02;
/* A pause is a share of the quiet so far. A large message advances only while both ends poll. */
static const double POLL_SHARE = 1.0 / 6;
static const double POLL_SHARE_WHILE_MOVING = 0.001;

struct mail {
    near_t *near;
    far_t *far;
    letters_t to_self;
    bool uses_mpi, polls; /* for some partner */
    bool far_first;       /* the paths take turns */
    double last_traffic;
};

void mail_open(comm_t *comm) {
    mail_t *mail = xcalloc(1, sizeof *mail);
    *mail = (mail_t){
        .near = near_open(comm), .far = far_open(comm->world), .last_traffic = clock_now()};
    for (int rank = 0; rank < comm->size; rank++) {
        bool is_partner = (rank == 0) != (comm->rank == 0);
        if (!is_partner)
            continue;
        mail->uses_mpi |= near_path(mail->near, rank) == COMM_PATH_MPI;
        mail->polls |= near_path(mail->near, rank) != COMM_PATH_RINGS;
    }
    comm->mail = mail;
}

void mail_close(comm_t *comm) {
    far_close(comm->mail->far);
    near_close(comm->mail->near);
    letters_clear(&comm->mail->to_self);
    free(comm->mail);
}

comm_path_t comm_path(const comm_t *comm, int rank) {
    return near_path(comm->mail->near, rank);
}

static void note_traffic(mail_t *mail) {
    if (mail->polls)
        mail->last_traffic = clock_now();
}

static void send_to_partner(comm_t *comm, int to, buf_t *message) {
    if (comm_path(comm, to) == COMM_PATH_MPI)
        far_send(comm->mail->far, to, message);
    else
        near_send(comm->mail->near, to, message);
    note_traffic(comm->mail);
}

void comm_send(comm_t *comm, int to, buf_t *message) {
    if (to == comm->rank) {
        letters_push(&comm->mail->to_self, message);
        return;
    }
    pthread_mutex_lock(&comm->lock);
    send_to_partner(comm, to, message);
    pthread_mutex_unlock(&comm->lock);
}

static int receive_from_partner(mail_t *mail, buf_t *message) {
    if (!mail->uses_mpi)
        return near_receive(mail->near, message);
    for (int tried = 0; tried < 2; tried++) {
        mail->far_first = !mail->far_first;
        int from =
            mail->far_first ? far_receive(mail->far, message) : near_receive(mail->near, message);
        if (from >= 0)
            return from;
    }
    return -1;
}

int comm_receive(comm_t *comm, buf_t *message) {
    mail_t *mail = comm->mail;
    if (mail->to_self.first) {
        buf_free(message);
        *message = letters_pop(&mail->to_self);
        return comm->rank;
    }
    pthread_mutex_lock(&comm->lock);
    int from = receive_from_partner(mail, message);
    if (from >= 0)
        note_traffic(mail);
    else
        near_progress(mail->near);
    pthread_mutex_unlock(&comm->lock);
    return from;
}

static double next_poll(const mail_t *mail) {
    double now = clock_now();
    bool moving = far_is_moving(mail->far) || near_is_moving(mail->near);
    double share = moving ? POLL_SHARE_WHILE_MOVING : POLL_SHARE;
    double pause = share * (now - mail->last_traffic);
    return now + fmin(LONGEST_POLL_SECONDS, fmax(SHORTEST_POLL_SECONDS, pause));
}

void comm_watch(comm_t *comm, waitset_t *set) {
    mail_t *mail = comm->mail;
    pthread_mutex_lock(&comm->lock);
    near_watch(mail->near, set);
    if (mail->to_self.first)
        waitset_deadline(set, 0);
    if (mail->polls)
        waitset_deadline(set, next_poll(mail));
    pthread_mutex_unlock(&comm->lock);
}

void comm_woke(comm_t *comm, const waitset_t *set) {
    near_woke(comm->mail->near, set);
}

void comm_forget(comm_t *comm, int rank) {
    pthread_mutex_lock(&comm->lock);
    if (comm_path(comm, rank) == COMM_PATH_MPI)
        far_forget(comm->mail->far, rank);
    else
        near_forget(comm->mail->near, rank);
    pthread_mutex_unlock(&comm->lock);
}

bool comm_stand_in(comm_t *comm, buf_t *message) {
    mail_t *mail = comm->mail;
    if (mail->uses_mpi && !comm->allows_threads)
        return false;
    if (pthread_mutex_trylock(&comm->lock) != 0)
        return false;
    if (message)
        send_to_partner(comm, 0, message);
    near_progress(mail->near);
    if (mail->uses_mpi)
        far_progress(mail->far);
    pthread_mutex_unlock(&comm->lock);
    return true;
}
