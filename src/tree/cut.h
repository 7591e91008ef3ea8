/* How each scan's points are cut into regions. */
#ifndef TASKFARM_TREE_CUT_H
#define TASKFARM_TREE_CUT_H

#include "project/project.h"

typedef struct {
    size_t *points; /* indices into the scan, ascending */
    size_t count;
    char *json;  /* the task's members that describe the slice */
    hash_t hash; /* of them */
} slice_t;

typedef struct {
    slice_t whole, *slices;
    int count;
} cut_t;

/* Cuts a scan. `wanted` is the number of slices if the project leaves it to `auto`. */
void cut_make(cut_t *cut, const scan_t *scan, long wanted);
void cut_clear(cut_t *cut);
/* The `wanted` that fills `slots` when `width` models can run at once. */
long cut_auto(const project_t *project, long slots, long width);
/* A scan's tasks per region; a list from a file counts as one. */
long cut_branches(const scan_t *scan);

#endif
