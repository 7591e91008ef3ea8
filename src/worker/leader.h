/* Whether rank 0 is still there, as a worker can tell: by the pulse in the window and, if that has
 * stopped, by the output directory. */
#ifndef TASKFARM_WORKER_LEADER_H
#define TASKFARM_WORKER_LEADER_H

#include "worker/rank_context.h"

typedef enum {
    LEADER_HEARD,
    LEADER_CUT_OFF, /* it is alive, but its pulse does not reach us */
    LEADER_DEAD,
} leader_state_t;

/* Zeroed, it has just been heard. */
typedef struct {
    int64_t pulse;
    double quiet; /* seconds since the pulse changed */
    double status_stamp;
    double status_age; /* seconds since status.json changed, as far as we have looked */
    bool status_moves; /* it has changed while we were looking */
} leader_t;

/* Call it every `interval` seconds. Silence counts only while `working`, since rank 0 is busy
 * before and after. */
leader_state_t leader_check(leader_t *leader, const rank_t *rank, double interval, bool working);
/* How long rank 0 may be frozen before the job ends. */
double leader_longest_pause(const project_t *project);

#endif
