/* A thread that shows the rank to be alive while its event loop is busy with hashing, copying or a
 * search's algebra. It also keeps the clock, so that time spent suspended is left out. */
#ifndef TASKFARM_RANK_PULSE_H
#define TASKFARM_RANK_PULSE_H

#include "comm/window.h"
#include "rank/supervisor.h"

typedef struct pulse pulse_t;

/* Call it from the thread of the event loop. NULL, with errno set, if no thread can be had. */
pulse_t *pulse_start(supervisor_t *supervisor);
void pulse_stop(pulse_t *pulse);

/* From here on it also speaks to the other ranks, or no longer if both are NULL. */
void pulse_connect(pulse_t *pulse, comm_t *comm, window_t *window);
/* The event loop has made a turn, and so speaks for itself. */
void pulse_note_turn(pulse_t *pulse);

#endif
