/* What a change of each parameter calls for: a run, or less. */
#ifndef TASKFARM_LOAD_COSTS_H
#define TASKFARM_LOAD_COSTS_H

#include "load/loader.h"

/* Sets the parameters' `cost` and the programs' `uses_file`. All names must have been checked. */
void load_costs(loader_t *l);

/* Sets `named[i]` for each parameter that a formula depends on, through derived values and the
 * `vars` of a scan, which may be NULL. */
void costs_trace(const project_t *project, const scan_t *scan, const expr_t *expr, bool *named);

#endif
