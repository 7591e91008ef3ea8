/* How each scan's points are cut into regions. */
#ifndef TASKFARM_TREE_CUT_H
#define TASKFARM_TREE_CUT_H

#include "project/project.h"

typedef struct {
    size_t *points; /* indices into the scan's `asked`, ascending */
    size_t count;
    const char *spaced_axis; /* along which it has one value, and is told `spacing`; or NULL */
    double spacing;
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
/* A slice's own positions, which the scan or the arena owns. */
positions_t cut_positions(const scan_t *scan, const slice_t *slice, arena_t *arena);
/* The `wanted` that fills `slots` when `width` models can run at once. */
long cut_auto(const project_t *project, long slots, long width);
/* A scan's tasks per region; a list from a file counts as one. */
long cut_branches(const scan_t *scan);

/* A cut for each scan. `auto_regions` is that number as a study stores it. */
cut_t *cut_scans(const project_t *project, const char *auto_regions);
void cut_free_scans(const project_t *project, cut_t *cuts);

#endif
