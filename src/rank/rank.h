/* The life of one process of a run: start-up, the event loop, and the way out. */
#ifndef TASKFARM_RANK_RANK_H
#define TASKFARM_RANK_RANK_H

#include "dispatch/observer.h"

/* Every rank calls this. Returns the exit code of this process. */
int rank_run(const observer_t *observer);

#endif
