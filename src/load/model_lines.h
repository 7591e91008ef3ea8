/* A model file of `format: lines`: a command on each line. */
#ifndef TASKFARM_LOAD_MODEL_LINES_H
#define TASKFARM_LOAD_MODEL_LINES_H

#include "load/loader.h"

/* `file` is its name for messages. */
void load_model_lines(loader_t *l, const buf_t *bytes, const char *file);

#endif
