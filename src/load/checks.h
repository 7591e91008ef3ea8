/* The last stage of loading: checks that the sections, each sound by itself, fit together. */
#ifndef TASKFARM_LOAD_CHECKS_H
#define TASKFARM_LOAD_CHECKS_H

#include "load/loader.h"

void load_checks(loader_t *l);

#endif
