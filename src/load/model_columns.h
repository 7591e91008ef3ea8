/* Parameters that come from the columns of the model's file. */
#ifndef TASKFARM_LOAD_MODEL_COLUMNS_H
#define TASKFARM_LOAD_MODEL_COLUMNS_H

#include "load/loader.h"

/* Comes before so many are added. */
void model_columns_make_room(loader_t *l, int columns);
/* A column takes the place of a declared parameter of its name. */
parameter_t *model_columns_add(loader_t *l, const char *name, size_t rows);

#endif
