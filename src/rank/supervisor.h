/* The process that the launcher starts stays outside MPI, as the supervisor of a child that is the
 * rank.
 *
 * A launcher ends the whole job when one of its own children is killed. So when a worker dies, its
 * supervisor kills the calculators, tells rank 0 through a file, and stays. When the supervisor
 * dies, the rank kills its calculators and exits. The supervisor passes signals on.
 */
#ifndef TASKFARM_RANK_SUPERVISOR_H
#define TASKFARM_RANK_SUPERVISOR_H

#include <stdbool.h>

typedef struct supervisor supervisor_t;

/* Forks. Returns NULL in the supervisor once the rank has ended, with the exit code in *code. In
 * the rank, the signals of signals_block are blocked. */
supervisor_t *supervisor_start(int *code);
/* If the rank dies: the directory to remove, and the file to make. With `linger`, the supervisor
 * then stays until `leader_marker` exists or the job ends. */
void supervisor_set_will(supervisor_t *supervisor, const char *scratch, const char *marker,
                         const char *leader_marker, bool linger);
/* Unless it is called again, ends the rank with `code` after `seconds`; 0 seconds cancels that. */
void supervisor_set_alarm(supervisor_t *supervisor, double seconds, int code);
/* The rank is about to exit on purpose, with this code. */
void supervisor_leave(supervisor_t *supervisor, int code);

#endif
