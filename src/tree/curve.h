/* A scan's curve at its own positions: the folded one, shaped, and put through `calculated`. */
#ifndef TASKFARM_TREE_CURVE_H
#define TASKFARM_TREE_CURVE_H

#include "tree/tree.h"

/* The node is a scan's, is complete, and has a curve. */
int curve_of_scan(const tree_t *tree, const node_t *node, double *out, err_t *err);

#endif
