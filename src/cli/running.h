/* The tasks that a run has under way, as `status --tasks` and `log` show them. */
#ifndef TASKFARM_CLI_RUNNING_H
#define TASKFARM_CLI_RUNNING_H

#include "cli/cli.h"

/* The study that is running or ran last, whose outputs the directory has; or 0. */
long running_last_study(const char *out_dir);
/* The study that a run has open, or 0. */
long running_study(const char *out_dir);
/* Fails if the run will never come to a model of this number. */
int running_check_model(const char *out_dir, long model, err_t *err);
/* An array of the objects of calc/glance.h, for the caller to delete: those of one model with their
 * logs, or all if that is -1. Without a run it is JSON's null. */
cJSON *running_ask(const char *out_dir, long model, err_t *err);
/* Prints a table of them, oldest first. */
void running_print(const cJSON *tasks);
/* "task 3_0_0_0_0", or "step 2 of 3_-1_-1_-1_-1". The caller frees it. */
char *running_name(const cJSON *task);

#endif
