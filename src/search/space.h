/* The parameters that a search varies, as coordinates.
 *
 * On the line, a coordinate is the value or its logarithm. In the unit cube it runs from 0 to 1
 * over the range, with an equal share for each integer or choice.
 */
#ifndef TASKFARM_SEARCH_SPACE_H
#define TASKFARM_SEARCH_SPACE_H

#include "project/project.h"

typedef struct {
    const model_spec_t *model;
    value_t *start; /* of every parameter */
    int *varied;    /* indices of parameters */
    int count;
} space_t;

/* `start` NULL means the project's. With `continuous`, integers and choices stay as they start. */
void space_init(space_t *space, const model_spec_t *model, const value_t *start, bool continuous);
void space_clear(space_t *space);
const parameter_t *space_parameter(const space_t *space, int axis);

void space_from_unit(const space_t *space, const double *unit, value_t *values);
void space_unit_start(const space_t *space, double *unit);

typedef struct {
    double start, low, high;
    double size; /* a typical magnitude or distance; never 0 */
} line_axis_t;
line_axis_t space_line(const space_t *space, int axis);
void space_from_line(const space_t *space, const double *line, value_t *values);

#endif
