/* A result as a table: which columns are the axes and the intensity, and the curve that they give.
 */
#ifndef TASKFARM_CALC_OUTPUT_COLUMNS_H
#define TASKFARM_CALC_OUTPUT_COLUMNS_H

#include "calc/output/vicinity.h"
#include "data/result.h"
#include "project/project.h"

/* Sets the result's curve, with a value for each of `positions`. */
int columns_read(const table_t *table, const output_spec_t *spec, const positions_t *positions,
                 result_t *result, err_t *err);
/* Sets it to the intensities as they were printed, followed by the rows' values of each axis. */
int columns_read_grid(const table_t *table, const output_spec_t *spec, const positions_t *positions,
                      result_t *result, err_t *err);

/* The two halves of those. The first gives all rows, and returns false also after a warning. The
 * caller clears the arena in any case. */
bool columns_read_rows(const table_t *table, const output_spec_t *spec,
                       const positions_t *positions, vicinity_t *whole);
int columns_read_vicinity(const vicinity_t *vicinity, const output_spec_t *spec,
                          const positions_t *positions, bool as_grid, result_t *result, err_t *err);

#endif
