/* Runs tasks one at a time outside any run, for try and gather: through the same runner as in a
 * run, but with a shared map of its own, and leaving each task's directory in place. */
#ifndef TASKFARM_CLI_TRIAL_H
#define TASKFARM_CLI_TRIAL_H

#include "calc/runner.h"
#include "state/server.h"
#include "state/statemap.h"

typedef struct {
    const project_t *project;
    char *root, *home, *task_dir; /* the directories of the trial, its one slot, and the task */
    result_t result;              /* of the latest task */
    bool interrupted;             /* a signal has ended that task */

    /* Private to trial.c. */
    runner_t *runner;
    strings_t devices;
    char *socket;
    state_server_t *server;
    statemap_t *map;
    void *map_memory;
} trial_t;

typedef enum { TRIAL_PLAIN, TRIAL_WATCHED } trial_kind_t;

/* Only a watched one tells what its tasks have read. It works in `root`, from which it first
 * removes everything. Close it in any case. */
int trial_open(trial_t *trial, const project_t *project, const char *out_dir, const char *root,
               trial_kind_t kind, err_t *err);
void trial_close(trial_t *trial);
/* Takes over a task, and returns when it has ended. */
void trial_run(trial_t *trial, task_t *task);
/* The directory in which a program runs. */
const char *trial_working_dir(const trial_t *trial, const program_t *program);

#endif
