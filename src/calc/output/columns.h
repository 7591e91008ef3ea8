/* A result as a table: which columns are the axes and the intensity, and the curve that they give.
 */
#ifndef TASKFARM_CALC_OUTPUT_COLUMNS_H
#define TASKFARM_CALC_OUTPUT_COLUMNS_H

#include "data/result.h"
#include "project/project.h"

/* Sets the result's curve, with a value for each of `positions`. */
int columns_read(const table_t *table, const output_spec_t *spec, const positions_t *positions,
                 result_t *result, err_t *err);

#endif
