/* Leaves out the rows of a calculator's own grid that no shift or broadening can reach. */
#ifndef TASKFARM_TREE_CROP_H
#define TASKFARM_TREE_CROP_H

#include "data/result.h"
#include "project/project.h"

/* Sets each scan's `crop`. The scans of one calculator have the same, so that a calculation serves
 * them all. */
void tree_find_crops(project_t *project);
/* For a task's result, before it is stored and when a stored one is read anew. Any two that have
 * the same rows near the scan's `crop` come out alike. */
void tree_crop(const scan_t *scan, result_t *result);

#endif
