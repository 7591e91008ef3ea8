/* What a run says when it has ended. */
#ifndef TASKFARM_CLI_SUMMARY_H
#define TASKFARM_CLI_SUMMARY_H

#include "cli/console.h"

/* `best` is as in best.json, or NULL. */
void summary_print(console_t *console, const run_summary_t *summary, const cJSON *best);

#endif
