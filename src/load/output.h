/* A calculator's `output`: where its result is, and in what form. calc/output/ reads it. */
#ifndef TASKFARM_LOAD_OUTPUT_H
#define TASKFARM_LOAD_OUTPUT_H

#include "load/loader.h"

void load_output(loader_t *l, const ynode_t *node, output_spec_t *output);

#endif
