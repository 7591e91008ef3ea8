/* Prepare steps run only when work below them has to, and that work waits for them.
 *
 * A node whose level has steps has a gate. The first work to reach a closed gate starts the steps,
 * which run one after another, and the gate opens when the last has succeeded. Work passes the
 * gates above it from the root down.
 */
#ifndef TASKFARM_STUDY_GATE_H
#define TASKFARM_STUDY_GATE_H

#include "sched/sched.h"
#include "study/reuse.h"

typedef struct {
    sched_t *sched;
    reuse_t *reuse;
} gates_t;

/* Schedules a step, or has it wait for an equal one. */
void gate_start_step(const gates_t *gates, work_t *step, bool urgent);
/* Schedules a task or a list, or has it wait at the highest closed gate above it. */
void gate_admit(const gates_t *gates, work_t *work, bool urgent);
/* After a step has succeeded: schedules the next, or else opens the gate and lets the work on. */
void gate_continue(const gates_t *gates, const work_t *step);
/* After a step has failed or was dropped: gives the work that waited for it to the caller. */
void gate_give_up(const work_t *step, work_queue_t *stranded);

#endif
