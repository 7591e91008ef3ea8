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
} shelf_t;

/* For workers. Products appear by rename, so they are whole or absent. */
bool shelf_has_products(const shelf_t *shelf, const task_t *step);
int shelf_publish(const shelf_t *shelf, const task_t *step, const char *dir, err_t *err);
/* Copies the products of all steps above a task into `dir`. */
int shelf_fetch(const shelf_t *shelf, const task_t *task, const char *dir, err_t *err);
int shelf_read_list(const shelf_t *shelf, const task_t *task, buf_t *text, err_t *err);
/* Whether any rule of `keep` matches this name. */
bool shelf_wants(const shelf_t *shelf, const char *name);
/* Copies what `keep` asks for from `dir`, unless NULL, and the logs in `logs`. */
int shelf_keep(const shelf_t *shelf, const task_t *task, const char *dir, const char *logs, bool failed,
               err_t *err);
/* Moves a failed task's directory here, if fewer than keep.failed are. */
void shelf_keep_failure(const shelf_t *shelf, const task_t *task, const char *dir);

/* For rank 0. */
bool shelf_keeps_files(const shelf_t *shelf);
bool shelf_keeps_best(const shelf_t *shelf);
/* Removes products that a deleted store's study of this number has left. */
void shelf_begin_study(const shelf_t *shelf);
void shelf_end_node(const shelf_t *shelf, task_id_t id);
void shelf_end_model(const shelf_t *shelf, long model, bool among_best);
void shelf_evict(const shelf_t *shelf, long model);
/* Finishes what a killed run left half done. */
void shelf_tidy(const shelf_t *shelf, bool (*is_finished)(void *, long), bool (*is_best)(void *, long),
                void *context);

#endif
