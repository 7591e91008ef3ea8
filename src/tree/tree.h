/* A model's tree: expanding it into tasks, and folding their results.
 *
 * Nothing here does input or output. A node folds its children in index order once all are there,
 * so neither the order of arrival nor the cut into regions changes a bit.
 */
#ifndef TASKFARM_TREE_TREE_H
#define TASKFARM_TREE_TREE_H

#include "data/result.h"
#include "tree/cut.h"

typedef struct node node_t;

struct node {
    node_t *parent, *children;
    int child_count, waiting;
    level_t level;
    task_id_t id;
    const entry_t *entry; /* NULL for a replica, a region or the model */
    double weight;
    result_t result;
    void *owner; /* for the caller */
};

typedef struct {
    const project_t *project;
    const cut_t *cuts; /* per scan */
    vars_t vars;       /* parameters and derived values */
    char *vars_json;   /* the same, as an object */
    node_t root;
    long leaves;
    arena_t arena;
} tree_t;

/* Starts a tree with only its root. Returns 1 if the model breaks a constraint and -1 if a derived
 * value cannot be had; `err` then says why. Clear the tree in every case. */
int tree_init(tree_t *tree, const project_t *project, const cut_t *cuts, long model,
              const value_t *parameters, err_t *err);
void tree_clear(tree_t *tree);

/* The file that a node's children come from, or NULL if the project lists them. */
const char *tree_list_file(const tree_t *tree, const node_t *node);
/* Gives a node above the regions its children. `list` is the text of its list file, if it has one.
 */
int tree_expand(tree_t *tree, node_t *node, const char *list, err_t *err);
/* Appends the JSON of a task, or of a step at this node. */
void tree_task_json(const tree_t *tree, const node_t *node, int attempt, buf_t *out);
/* Appends the members of that JSON that say what is calculated, apart from the positions. They are
 * hashed for the task's key, so their text must never change. */
void tree_subject_json(const tree_t *tree, const node_t *node, buf_t *out);
/* The positions of a region, or of the whole scan for a node above the regions. */
const slice_t *tree_slice(const tree_t *tree, const node_t *node);

/* Takes over a leaf's result and folds as far up as it can, calling `folded` on each node that is
 * complete, the leaf included. The root is complete when root.waiting is 0. */
int tree_deliver(tree_t *tree, node_t *leaf, result_t *result, void (*folded)(void *, node_t *),
                 void *context, err_t *err);
/* Evaluates a node's weight; `node->entry` and its ancestors' give the names. */
int tree_weigh(const tree_t *tree, node_t *node, err_t *err);
/* The parameters and derived values, as a lookup_fn whose context is a vars_t. */
bool tree_lookup_vars(void *vars, const char *name, value_t *value);

#endif
