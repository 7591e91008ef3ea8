/* The section `observations`, and what it and the priors ask of the scans. */
#ifndef TASKFARM_LOAD_OBSERVATIONS_H
#define TASKFARM_LOAD_OBSERVATIONS_H

#include "load/loader.h"

/* The scans' data must have been loaded. */
void load_observations(loader_t *l);

#endif
