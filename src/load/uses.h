/* The key `uses` of a calculator or a prepare step: what it sees of its task. */
#ifndef TASKFARM_LOAD_USES_H
#define TASKFARM_LOAD_USES_H

#include "load/loader.h"

/* The rest of the program, but for its dependencies, must have been loaded. */
void load_uses(loader_t *l, program_t *program);

#endif
