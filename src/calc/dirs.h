/* A study's files in the output directory, which every host sees:
 *
 *   work/STUDY/MODEL/ID/STEP/   products of a prepare step, until the node's subtree ends
 *   work/STUDY/MODEL/best/      files that are kept if the model turns out to be among the best
 *   files/STUDY/                kept files; .best/MODEL lists those that go when their model does
 *   failed/STUDY/ID/            directories of failed tasks
 */
#ifndef TASKFARM_CALC_DIRS_H
#define TASKFARM_CALC_DIRS_H

#include "project/project.h"

typedef struct {
    const project_t *project;
    const char *out_dir;
    long study;
} study_dirs_t;

#endif
