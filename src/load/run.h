/* The sections that govern a run but not its results: workers, limits and keep. Also `state`. */
#ifndef TASKFARM_LOAD_RUN_H
#define TASKFARM_LOAD_RUN_H

#include "load/loader.h"

void load_run_settings(loader_t *l);

#endif
