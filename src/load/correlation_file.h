/* The correlations of an array's prior, where a file gives them as a matrix. */
#ifndef TASKFARM_LOAD_CORRELATION_FILE_H
#define TASKFARM_LOAD_CORRELATION_FILE_H

#include "load/loader.h"

/* Reads those of all arrays. Only rank 0 needs them. */
void load_correlation_files(loader_t *l);

#endif
