/* Private to comm, and to the tests that run on several ranks. */
#ifndef TASKFARM_COMM_PRIVATE_H
#define TASKFARM_COMM_PRIVATE_H

#include <mpi.h>
#include <pthread.h>

#include "comm/comm.h"

typedef struct mail mail_t;

struct comm {
    MPI_Comm world, node;
    bool owns_mpi;
    int rank, size;
    uint64_t token;
    peer_t *peers;
    mail_t *mail;

    bool allows_threads;  /* MPI may be called from any thread, one at a time */
    pthread_mutex_t lock; /* keeps comm_stand_in apart from all other use of MPI and the rings */
};

/* As comm_start, on a communicator of an MPI that is running already. */
comm_t *comm_adopt(MPI_Comm world);
/* Whether that rank shares memory with rank 0. */
static inline bool comm_shares_memory(const comm_t *comm, int rank) {
    return comm->peers[rank].node == 0;
}

void mail_open(comm_t *comm);
void mail_close(comm_t *comm);

#endif
