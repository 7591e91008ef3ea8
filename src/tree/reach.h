/* Whether each scan's calculated range covers its positions, wherever the bounds let it shift. */
#ifndef TASKFARM_TREE_REACH_H
#define TASKFARM_TREE_REACH_H

#include "project/project.h"

/* Fails if not. For a calculator that chooses its own grid, it sets what the axes need, and has
 * crop.h find what is kept of that grid. */
int reach_check(project_t *project, bool is_search, err_t *err);

#endif
