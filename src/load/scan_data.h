/* A scan's points: where they come from, which of them count, and in which order. */
#ifndef TASKFARM_LOAD_SCAN_DATA_H
#define TASKFARM_LOAD_SCAN_DATA_H

#include "load/loader.h"

/* Sets the positions and all that depends on them. The scan's `usage` must be set. */
void load_scan_data(loader_t *l, scan_t *scan);

#endif
