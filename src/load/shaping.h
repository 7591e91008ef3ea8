/* The keys of a scan that lead from the calculated curve to its positions. */
#ifndef TASKFARM_LOAD_SHAPING_H
#define TASKFARM_LOAD_SHAPING_H

#include "load/loader.h"

/* Sets `asked` and `shaping`. The scan's positions and usage must have been loaded. */
void load_shaping(loader_t *l, scan_t *scan);

#endif
