/* An entry of model.parameters: a constant, a range or choices. */
#ifndef TASKFARM_LOAD_PARAMETER_H
#define TASKFARM_LOAD_PARAMETER_H

#include "load/loader.h"

/* Checks all but the name. */
void load_parameter(loader_t *l, const ynode_t *node, parameter_t *parameter);

#endif
