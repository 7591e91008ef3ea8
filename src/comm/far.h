/* Private to comm: messages through MPI, for the pairs that have no rings. Nothing here blocks,
 * because the other end may die at any time. */
#ifndef TASKFARM_COMM_FAR_H
#define TASKFARM_COMM_FAR_H

#include <mpi.h>

#include "util/buf.h"

typedef struct far far_t;

far_t *far_open(MPI_Comm world);
/* Waits for the messages that are on their way. */
void far_close(far_t *far);

/* These are as in comm.h. */
void far_send(far_t *far, int to, buf_t *message);
int far_receive(far_t *far, buf_t *message);
void far_forget(far_t *far, int rank);
/* Lets MPI advance our sends, and the one-sided operations of others. */
void far_progress(far_t *far);
/* Whether a message to or from a living rank is on its way. */
bool far_is_moving(const far_t *far);

#endif
