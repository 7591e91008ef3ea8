/* Starts a task's program in a directory that has been prepared: its command, its executable and
 * its standard streams. This runs for every task, so it does little and remembers what it can. */
#ifndef TASKFARM_CALC_LAUNCH_H
#define TASKFARM_CALC_LAUNCH_H

#include "calc/environment.h"

typedef struct {
    const project_t *project;
    environment_t environment;
    int null_fd;
    strings_t names, paths; /* the programs that have been found on the inherited PATH */
} launcher_t;

void launch_init(launcher_t *launcher, const runner_config_t *config);
void launch_clear(launcher_t *launcher);
/* Sets the child's pid and pipes. If it fails, the caller closes the child. */
int launch_child(launcher_t *launcher, child_t *child, task_t *task, int slot, err_t *err);

#endif
