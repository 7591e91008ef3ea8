/* The directory of an attempt, and what is put in it before the program starts. save.h has what is
 * taken out afterwards. */
#ifndef TASKFARM_CALC_WORKDIR_H
#define TASKFARM_CALC_WORKDIR_H

#include "calc/config.h"

typedef struct {
    char *path;
    bool clean; /* it is there and empty, so the next attempt need not make it */
} workdir_t;

/* Where the task's program runs: here, or in the project's directory. */
const char *workdir_cwd(const workdir_t *dir, const task_t *task);

/* Makes the directory, and writes all that a new process reads: the task's file, its positions,
 * the project's files, the products of prepare steps and the inputs. */
int workdir_prepare(workdir_t *dir, const runner_config_t *config, task_t *task, err_t *err);
/* The same for a persistent calculator that is running already, and gets only the products. */
int workdir_refresh(const workdir_t *dir, const runner_config_t *config, const task_t *task,
                    err_t *err);
/* Sets the task's `began`, by the file system's clock, which can lag behind ours. */
void workdir_note_time(const workdir_t *dir, task_t *task);

/* Leaves the directory for the next attempt if it is empty, and else removes it. */
void workdir_recycle(workdir_t *dir);
void workdir_remove(workdir_t *dir);

#endif
