/* The files that a program depends on: those that it lists, and those that its command names. */
#ifndef TASKFARM_LOAD_DEPENDENCIES_H
#define TASKFARM_LOAD_DEPENDENCIES_H

#include "load/loader.h"

/* Reads `writes`, `files` and `depends`. The rest of the program must have been loaded. */
void load_dependencies(loader_t *l, program_t *program);

/* Reads the items of `files` and `depends` that are templates. It comes first. */
void load_file_templates(loader_t *l, program_t *program);

#endif
