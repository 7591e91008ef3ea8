/* Looks for lower minima of a cheap function along the axes through a known one.
 *
 * Frequencies and the places of narrow lines have more minima than a design in all the variables
 * can tell apart. But with the others nearly right, one variable at a time can be searched finely.
 * That is done only along an axis on which a coarse look shows ripples. */
#ifndef TASKFARM_SEARCH_NUMERIC_CROSSING_H
#define TASKFARM_SEARCH_NUMERIC_CROSSING_H

#include "search/numeric/descent.h"

/* A later descent wins by this share, so that equal minima do not take turns from model to model.
 */
#define CROSSING_CLEARLY_LOWER 1e-6

/* Along the axes that are `chosen`, from bound to bound. Moves x, and returns the value there. */
double crossing_search(const descent_t *d, const bool *chosen, double *x, double value);

#endif
