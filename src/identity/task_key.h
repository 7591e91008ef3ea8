/* What makes two calculations the same. The keys are stored, so they must never change. */
#ifndef TASKFARM_IDENTITY_TASK_KEY_H
#define TASKFARM_IDENTITY_TASK_KEY_H

#include "tree/tree.h"

/* The key of a task, or of the entry list that is read at a node. */
hash_t task_key(const tree_t *tree, const node_t *node);

#endif
