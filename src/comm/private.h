/* Private to comm, and to the tests that run on several ranks. */
#ifndef TASKFARM_COMM_PRIVATE_H
#define TASKFARM_COMM_PRIVATE_H

#include <mpi.h>
#include <stdatomic.h>

#include "comm/comm.h"

/* In memory that the ranks of a node share. */
typedef struct {
    _Atomic uint64_t posted; /* messages that this rank's neighbours have begun to send it */
    _Atomic int asleep;
    char padding[52];
} bell_t;

typedef struct transfer transfer_t;

struct comm {
    MPI_Comm world, node;
    bool owns_mpi;
    int rank, size;
    uint64_t token;
    peer_t *peers;

    MPI_Win bell_window;
    int bell_fd, bell_ticket;
    bell_t **bells;    /* per rank; NULL where there is no doorbell between us */
    bool polling;      /* some partner has none */
    uint64_t received; /* from partners with a doorbell */
    double last_traffic;
    transfer_t *sending, *receiving;
    bool *forgotten;
};

/* As comm_start, on a communicator of an MPI that is running already. */
comm_t *comm_adopt(MPI_Comm world);
void mail_open(comm_t *comm);
void mail_close(comm_t *comm);

#endif
