/* Keeps the shared map in the store, so that it outlasts a run. */
#ifndef TASKFARM_DISPATCH_STORED_MAP_H
#define TASKFARM_DISPATCH_STORED_MAP_H

#include "state/state.h"
#include "study/totals.h"

/* Fills the map from the store, or for a new study from the project's `state`. From then on each
 * change goes to the store, and is committed with the results. */
int stored_map_attach(state_t *state, totals_t *totals, err_t *err);

#endif
