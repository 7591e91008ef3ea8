/* Parameters whose values are files: {files: GLOB}, and a table's column with {type: file}. */
#ifndef TASKFARM_LOAD_FILE_PARAMETER_H
#define TASKFARM_LOAD_FILE_PARAMETER_H

#include "load/loader.h"

void load_file_parameter(loader_t *l, const ynode_t *node, parameter_t *p);
/* Comes after the model's table: each {type: file} must have found its column. */
void load_check_file_columns(loader_t *l);

#endif
