/* The files that `keep` asks for, and the directories of failed tasks. */
#ifndef TASKFARM_CALC_KEEP_H
#define TASKFARM_CALC_KEEP_H

#include "calc/dirs.h"
#include "calc/task.h"

/* For workers. */

/* Whether a rule names this log, "stdout" or "stderr". */
bool keep_wants_log(const study_dirs_t *dirs, const char *name);
/* Copies what `keep` asks for from `dir`, unless NULL, and the logs in `logs`. */
int keep_task_files(const study_dirs_t *dirs, const task_t *task, const char *dir, const char *logs,
                    bool failed, err_t *err);
/* Moves a failed task's directory to failed/, unless keep.failed others are there. */
void keep_failed_dir(const study_dirs_t *dirs, const task_t *task, const char *dir);

/* For rank 0. */

/* Whether any rule asks for more than the logs. */
bool keep_has_file_rules(const study_dirs_t *dirs);
bool keep_has_best_rules(const study_dirs_t *dirs);
/* Removes a model's work directory, after moving its files for the best to the kept ones. */
void keep_end_model(const study_dirs_t *dirs, long model, bool among_best);
/* Removes the files that were kept only because the model was among the best. */
void keep_evict(const study_dirs_t *dirs, long model);
/* Finishes what a killed run left half done. */
void keep_tidy(const study_dirs_t *dirs, bool (*is_finished)(void *, long),
               bool (*is_best)(void *, long), void *context);

#endif
