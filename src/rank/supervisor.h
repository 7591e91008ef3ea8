/* The process that the launcher starts stays outside MPI, as the supervisor of a child that is the
 * rank.
 *
 * A launcher ends the whole job when one of its own children is killed. So when a worker dies, its
 * supervisor kills the calculators, tells rank 0 through a file, and stays. When a rank dies or
 * freezes that the others cannot do without, its supervisor says so and ends the job. When the
 * supervisor dies, the rank kills its calculators and exits. The supervisor passes signals on.
 */
#ifndef TASKFARM_RANK_SUPERVISOR_H
#define TASKFARM_RANK_SUPERVISOR_H

#include <stdbool.h>

typedef struct supervisor supervisor_t;

typedef enum {
    ROLE_STARTING, /* the others wait for it in collective calls */
    ROLE_LEADER,
    ROLE_WORKER, /* the job can go on without it */
    ROLE_LEAVING,
} role_t;

/* Paths, or NULL. */
typedef struct {
    const char *scratch;       /* to remove in any case */
    const char *out_dir;       /* holds the rest, which are written only once it is taskfarm's */
    const char *marker;        /* to make if the rank dies */
    const char *leader_marker; /* a dead worker's supervisor stays until this exists */
    const char *log;           /* to add to, if it exists */
} will_t;

/* Forks. Returns NULL in the supervisor once the rank has ended, with the exit code in *code. In
 * the rank, the signals of signals_block are blocked, and the role is ROLE_STARTING. */
supervisor_t *supervisor_start(int *code);

void supervisor_set_will(supervisor_t *supervisor, const will_t *will);
/* The rank counts as frozen after `patience` seconds without a pulse. */
void supervisor_set_role(supervisor_t *supervisor, role_t role, double patience);
/* Any thread may call it. */
void supervisor_pulse(supervisor_t *supervisor);
/* Unless it is called again, ends the rank with `code` after `seconds`; 0 seconds cancels that. */
void supervisor_set_alarm(supervisor_t *supervisor, double seconds, int code);
/* The rank is about to exit on purpose, with this code. */
void supervisor_leave(supervisor_t *supervisor, int code);
/* The rank's last call: a supervisor that has been stopped would keep the job from ending. */
void supervisor_wake(supervisor_t *supervisor);

#endif
