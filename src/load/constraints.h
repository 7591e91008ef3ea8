/* model.constraints: those on parameters, and those on output values. */
#ifndef TASKFARM_LOAD_CONSTRAINTS_H
#define TASKFARM_LOAD_CONSTRAINTS_H

#include "load/loader.h"

void load_constraints(loader_t *l, const ynode_t *list);
/* Once all names are known, this sets apart those that name an output. */
void load_output_constraints(loader_t *l);

#endif
