/* What outlives an attempt: the files that `keep` asks for, a step's products, and the directory
 * of a failure. This decides which attempts leave them; keep.h and products.h do the copying. */
#ifndef TASKFARM_CALC_SAVE_H
#define TASKFARM_CALC_SAVE_H

#include "calc/config.h"

/* An attempt that has ended. */
typedef struct {
    const task_t *task;
    task_end_t end;
    result_t *result;
    const char *dir;  /* the attempt's own directory */
    const char *logs; /* the directory of its logs */
} save_attempt_t;

/* A task and its backup keep their files under the same names, so only one may. Tells whether the
 * other has begun to; then this attempt must not count. */
bool save_is_forestalled(const runner_config_t *config, const save_attempt_t *attempt);
/* Copies files out of the attempt's directory. */
int save_files(const runner_config_t *config, const save_attempt_t *attempt, err_t *err);
/* Moves the directory itself away, if the task has failed for good. No process may be using it. */
void save_failed_dir(const runner_config_t *config, const save_attempt_t *attempt);

#endif
