/* Tells by the stored times of a study's tasks whether a file that no list of calc/holdings.h has
 * is a task's. Release 0.2 made no lists, and a run that is killed leaves some files out. */
#ifndef TASKFARM_CLI_PROVENANCE_H
#define TASKFARM_CLI_PROVENANCE_H

#include "calc/holdings.h"
#include "store/store.h"

/* Calls holdings_adopt for the study. One that the store no longer has is passed over. */
void provenance_adopt(store_t *store, long study, holdings_t *holdings);

#endif
