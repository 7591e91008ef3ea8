/* The names that formulas and templates see at a node of a model's tree. */
#ifndef TASKFARM_TREE_SCOPE_H
#define TASKFARM_TREE_SCOPE_H

#include "data/number.h"
#include "tree/tree.h"

/* Set `tree` and `node`, and zero the rest. */
typedef struct {
    const tree_t *tree;
    const node_t *node;
    bool with_real_dir;         /* optional: `project_dir` is the path, and not its own name */
    const program_t *program;   /* optional: for task.cores and task.ranks */
    int attempt;                /* optional: the first if it is 0 */
    number_text_t replica_name; /* these have to outlive the lookup */
    id_text_t id;
} scope_t;

/* A lookup_fn: the model's values, and the names and vars of the node and of those above it. */
bool scope_lookup(void *scope, const char *name, value_t *value);
/* Also all that a worker's templates see, but that a host or a path, which is another in
 * every run, is its own name. */
bool scope_lookup_task(void *scope, const char *name, value_t *value);

#endif
