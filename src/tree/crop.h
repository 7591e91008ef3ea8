/* Leaves out the rows of a calculator's own grid that no shift or broadening can reach. */
#ifndef TASKFARM_TREE_CROP_H
#define TASKFARM_TREE_CROP_H

#include "data/result.h"
#include "project/project.h"

/* For a task's result. Any two that have the same rows near the scan's `crop` come out alike. */
void tree_crop(const scan_t *scan, result_t *result);

#endif
