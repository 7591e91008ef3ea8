/* The products of prepare steps. They appear and go by rename, so they are whole or absent. */
#ifndef TASKFARM_CALC_PRODUCTS_H
#define TASKFARM_CALC_PRODUCTS_H

#include "calc/dirs.h"
#include "calc/task.h"

/* For workers. */

bool products_exist(const study_dirs_t *dirs, const task_t *step);
/* Copies what a step `produces` from `dir` to where every host sees it. */
int products_publish(const study_dirs_t *dirs, const task_t *step, const char *dir, err_t *err);
/* Copies the products of all steps above a task into `dir`. */
int products_fetch(const study_dirs_t *dirs, const task_t *task, const char *dir, err_t *err);
/* Whether a step above the task produces a file of this name. */
bool products_include(const study_dirs_t *dirs, const task_t *task, const char *name);
/* Appends the product that a WORK_LIST task names, as UTF-8. */
int products_read_list(const study_dirs_t *dirs, const task_t *task, buf_t *text, err_t *err);

/* For rank 0. */

/* Removes products that a deleted store's study of this number has left. */
void products_begin_study(const study_dirs_t *dirs);
/* Empties the shelf, so that every step runs again. */
void products_forget_shared(const char *out_dir);
/* Removes the products of the steps that ran at this node. */
void products_end_node(const study_dirs_t *dirs, task_id_t id);

#endif
