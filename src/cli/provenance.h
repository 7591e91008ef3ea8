/* Releases before 0.3 made none of the lists of calc/holdings.h. For the studies that they began,
 * this tells by the stored times of the tasks whether a file is a task's. That is a guess, so in
 * any other study a file that no list has stays. */
#ifndef TASKFARM_CLI_PROVENANCE_H
#define TASKFARM_CLI_PROVENANCE_H

#include "calc/holdings.h"
#include "store/store.h"

/* Calls holdings_adopt for the study. One that the store no longer has is passed over. */
void provenance_adopt(store_t *store, long study, holdings_t *holdings);

#endif
