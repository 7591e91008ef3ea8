/* A study's files in the output directory, which every host sees:
 *
 *   work/STUDY/MODEL/ID/STEP/   products of a prepare step, until the node's subtree ends
 *   work/STUDY/MODEL/best/      files that are kept if the model turns out to be among the best
 *   files/STUDY/                kept files; .best/MODEL lists those that go when their model does
 *   failed/STUDY/ID/            directories of failed tasks
 */
#ifndef TASKFARM_CALC_SHELF_H
#define TASKFARM_CALC_SHELF_H

#include "calc/task.h"

typedef struct {
    const project_t *project;
    const char *out_dir;
    long study;
} study_dirs_t;

/* For workers. Products appear by rename, so they are whole or absent. */
bool products_exist(const study_dirs_t *dirs, const task_t *step);
int products_publish(const study_dirs_t *dirs, const task_t *step, const char *dir, err_t *err);
/* Copies the products of all steps above a task into `dir`. */
int products_fetch(const study_dirs_t *dirs, const task_t *task, const char *dir, err_t *err);
int products_read_list(const study_dirs_t *dirs, const task_t *task, buf_t *text, err_t *err);
/* Whether any rule of `keep` matches this name. */
bool keep_wants_log(const study_dirs_t *dirs, const char *name);
/* Copies what `keep` asks for from `dir`, unless NULL, and the logs in `logs`. */
int keep_task_files(const study_dirs_t *dirs, const task_t *task, const char *dir, const char *logs, bool failed,
               err_t *err);
/* Moves a failed task's directory here, if fewer than keep.failed are. */
void keep_failed_dir(const study_dirs_t *dirs, const task_t *task, const char *dir);

/* For rank 0. */
bool keep_has_file_rules(const study_dirs_t *dirs);
bool keep_has_best_rules(const study_dirs_t *dirs);
/* Removes products that a deleted store's study of this number has left. */
void products_begin_study(const study_dirs_t *dirs);
void products_end_node(const study_dirs_t *dirs, task_id_t id);
void keep_end_model(const study_dirs_t *dirs, long model, bool among_best);
void keep_evict(const study_dirs_t *dirs, long model);
/* Finishes what a killed run left half done. */
void keep_tidy(const study_dirs_t *dirs, bool (*is_finished)(void *, long), bool (*is_best)(void *, long),
                void *context);

#endif
