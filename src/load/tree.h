/* The sections that shape the tree: prepare, scan, symmetry, emitter, region and calculator. */
#ifndef TASKFARM_LOAD_TREE_H
#define TASKFARM_LOAD_TREE_H

#include "load/loader.h"

/* Reads no measurement and makes no positions; scan_data.h does. `model` must have been loaded. */
void load_tree(loader_t *l);

#endif
