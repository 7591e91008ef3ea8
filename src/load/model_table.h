/* model.file: a table or a file of lines, each column of which becomes a parameter. */
#ifndef TASKFARM_LOAD_MODEL_TABLE_H
#define TASKFARM_LOAD_MODEL_TABLE_H

#include "load/loader.h"

/* The programs must have been loaded: their templates tell how the headers are to be spelt. */
void load_model_table(loader_t *l);

#endif
