/* The steps of `gather`, which rank 0 runs once the study is complete and its outputs are written.
 *
 * As with any calculation, what they make holds until something that they were told, or have read,
 * changes. */
#ifndef TASKFARM_CLI_GATHER_H
#define TASKFARM_CLI_GATHER_H

#include "cli/console.h"

/* Does nothing if the products still hold, or if the study has nothing to gather yet. */
int gather_run(console_t *console, const run_summary_t *summary, err_t *err);

#endif
