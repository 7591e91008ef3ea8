/* Private to comm: waiting for MPI without taking a core, as MPI's own waits do. */
#ifndef TASKFARM_COMM_COLLECTIVE_H
#define TASKFARM_COMM_COLLECTIVE_H

#include <mpi.h>
#include <stdbool.h>

void collective_wait(MPI_Request *request);
/* Whether `ok` is true on every rank. */
bool collective_agree(MPI_Comm ranks, bool ok);
void collective_barrier(MPI_Comm ranks);

/* Some collective calls have no form that does not block, and MPICH spins in them. Where ranks
 * outnumber the cores, each of their rounds then takes a time slice of the kernel. Between these
 * two calls, a timer makes this rank give its core to the others often. */
void collective_begin_yielding(void);
void collective_end_yielding(void);

#endif
