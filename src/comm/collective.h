/* Private to comm: waiting for MPI without taking a core, as MPI's own waits do. */
#ifndef TASKFARM_COMM_COLLECTIVE_H
#define TASKFARM_COMM_COLLECTIVE_H

#include <mpi.h>
#include <stdbool.h>

void collective_wait(MPI_Request *request);
/* Whether `ok` is true on every rank. */
bool collective_agree(MPI_Comm ranks, bool ok);
void collective_barrier(MPI_Comm ranks);

#endif
