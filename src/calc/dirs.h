/* A study's files in the output directory, which every host sees:
 *
 *   work/shared/KEY.HASH/       products of a prepare step: see shelf.h
 *   work/STUDY/MODEL/ID/STEP/   those of a trial, which has no shelf
 *   work/STUDY/MODEL/best/      files that are kept if the model turns out to be among the best
 *   work/spanning/DISPATCH/     the home of an attempt that spans hosts
 *   work/spanning/DISPATCH.won  says that the attempt, or its backup, has succeeded
 *   files/STUDY/                  kept files; .best/MODEL lists those that go when their model does
 *   failed/STUDY/ID/            directories of failed tasks
 */
#ifndef TASKFARM_CALC_DIRS_H
#define TASKFARM_CALC_DIRS_H

#include "calc/shelf.h"
#include "project/project.h"
#include "store/layout.h"

/* In a model's work directory: its files for the best, until its objective is known. */
#define CANDIDATES_DIR "best"
/* Among the kept files: for each of the best models, the names of the files that go with it. */
#define BEST_LISTS_DIR ".best"
/* In a study's kept files: lines of a kept file's name, a slash and the path of a link to it. One
 * directory up: the number of the study whose links are there. */
#define VIEWS_LIST ".to"

typedef struct {
    const project_t *project;
    const char *out_dir;
    long study;
    shelf_t *shelf; /* on rank 0, if some step's products are shared */
} study_dirs_t;

/* The caller frees each of these paths. */
/* The study's part of LAYOUT_WORK, LAYOUT_KEPT or LAYOUT_FAILED. */
char *dirs_study(const study_dirs_t *dirs, layout_entry_t entry);
char *dirs_model(const study_dirs_t *dirs, long model);
char *dirs_in_model(const study_dirs_t *dirs, long model, const char *name);
/* The products of a prepare step that ran at or above `id`. */
char *dirs_products(const study_dirs_t *dirs, task_id_t id, int step);
char *dirs_kept(const study_dirs_t *dirs, const char *name);

/* Whether a path from a study's part of LAYOUT_WORK has a form that runs make there. */
bool dirs_is_work(const char *path);

/* A dispatch of 0 gives the directory of them all. */
char *dirs_spanning(const char *out_dir, long dispatch);
char *dirs_claim(const char *out_dir, long dispatch);

/* Removes a directory by renaming it first, so that a kill leaves it whole or absent. */
void dirs_discard(const char *path);

#endif
