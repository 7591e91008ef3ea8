/* A result as a JSON object: named numbers, a curve in "i", or a failure in "error". */
#ifndef TASKFARM_CALC_OUTPUT_OBJECT_H
#define TASKFARM_CALC_OUTPUT_OBJECT_H

#include "data/positions.h"
#include "data/result.h"

/* Adds the values and the curve to `result`. */
int object_read(const cJSON *json, const positions_t *positions, result_t *result, err_t *err);

#endif
