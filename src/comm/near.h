/* Private to comm: messages between rank 0 and the workers that share its memory.
 *
 * Each such pair has two rings of its own. MPI is not used for them, because the ranks of a host
 * share queues inside UCX: one that is killed in a send silences the rest.
 */
#ifndef TASKFARM_COMM_NEAR_H
#define TASKFARM_COMM_NEAR_H

#include "comm/comm.h"

typedef struct near near_t;

/* Collective, like near_close, which first sends what is left. */
near_t *near_open(const comm_t *comm);
void near_close(near_t *near);

/* COMM_PATH_MPI if there are no rings between us and that rank. */
comm_path_t near_path(const near_t *near, int rank);
/* These are as in comm.h. */
void near_send(near_t *near, int to, buf_t *message);
int near_receive(near_t *near, buf_t *message);
void near_watch(near_t *near, waitset_t *set);
void near_woke(near_t *near, const waitset_t *set);
void near_forget(near_t *near, int rank);
/* Writes what has been waiting for room. */
void near_progress(near_t *near);
/* Whether a message to or from a living rank is part of the way. */
bool near_is_moving(const near_t *near);

#endif
