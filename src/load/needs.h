/* What programs ask of the farm: cores, ranks, gpus, memory and timeout. */
#ifndef TASKFARM_LOAD_NEEDS_H
#define TASKFARM_LOAD_NEEDS_H

#include "load/loader.h"

void load_needs(loader_t *l, program_t *program);
/* Refuses what a persistent calculator cannot be given task by task. */
void load_check_persistent_needs(loader_t *l, const program_t *calculator);
/* Reads one need into `needs`, unless the node is left out. */
void load_need(loader_t *l, const ynode_t *node, need_t need, needs_t *needs);
/* Decides how tasks are placed. The programs and the rest of `workers` must have been loaded. */
void load_packing(loader_t *l);

#endif
