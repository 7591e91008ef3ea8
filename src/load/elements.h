/* The key `elements` of a parameter, which makes it an array, and the correlation of its prior. */
#ifndef TASKFARM_LOAD_ELEMENTS_H
#define TASKFARM_LOAD_ELEMENTS_H

#include "load/loader.h"
#include "project/array.h"
#include "table/table.h"

/* Adds the array and its elements to the model, which must have room for the array, and for
 * MAX_ELEMENTS further parameters. */
void load_array(loader_t *l, const ynode_t *node);

/* These also serve load/correlation_file.c. The node is that of the prior's `correlation`, or NULL;
 * the caller destroys the table, and has room for a number for each of its rows. */
const ynode_t *elements_correlation(const array_t *array);
table_t *elements_open_table(loader_t *l, const ynode_t *file, table_form_t *form);
void elements_read_numbers(loader_t *l, const table_t *table, int index, double *numbers);

#endif
