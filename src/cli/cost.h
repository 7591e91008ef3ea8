/* What a model costs in runs of the calculator, for `check`. */
#ifndef TASKFARM_CLI_COST_H
#define TASKFARM_CLI_COST_H

#include "cli/preview.h"

void cost_print(const preview_t *shown);

#endif
