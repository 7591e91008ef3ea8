/* Tasks that run at once must not write one output file, or they would read each other's. */
#ifndef TASKFARM_DISPATCH_SHARED_OUTPUT_H
#define TASKFARM_DISPATCH_SHARED_OUTPUT_H

#include "project/project.h"

/* Refuses a project whose tasks would, with this many slots. */
int shared_output_check(const project_t *project, long slots, err_t *err);

#endif
