/* What a model costs in runs of the calculator, for `check`. */
#ifndef TASKFARM_CLI_COST_H
#define TASKFARM_CLI_COST_H

#include "cli/options.h"

/* For a project of version 1, it also tells what version 2 would save. */
void cost_print(const options_t *options, int version);

#endif
