/* The bounds of the elements of fields, for a descent in a subspace.
 *
 * An element that reaches a bound is pinned: it becomes a variable of its own, which the descent
 * keeps within its bounds like any other. Its direction moves the neighbours as the prior expects,
 * by the weights of kriging, and the modes are changed so that they leave it alone. The minimum
 * within bounds differs from one without by just such directions. They cost no models: the prior is
 * known exactly, and the data are taken to respond only to what lies within the subspace. */
#ifndef TASKFARM_SEARCH_PINS_H
#define TASKFARM_SEARCH_PINS_H

#include "search/subspace.h"

/* Zeroed, none is pinned. The caller frees the array. */
typedef struct {
    int *axes; /* ascending */
    int count;
} pins_t;

/* Pins some of the elements that a point on the line has beyond their bounds, or with `is_on` all
 * that it has on them. Returns whether there were any. Of a thousand pins it adds no more. */
bool pins_add(pins_t *pins, const subspace_t *subspace, const space_t *space, const double *line,
              bool is_on);

/* Changes copies of the subspace's basis and of a Jacobian in its directions, and adds a column for
 * each pin to both. `gain` is the factor of the priors' residuals. */
void pins_apply(const pins_t *pins, const subspace_t *subspace, const space_t *space, double gain,
                matrix_t *basis, matrix_t *jacobian);

#endif
