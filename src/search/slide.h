/* Goes on from where a descent has stopped at the edge of a constraint that is not smooth: a flag,
 * a count, or the largest of several outputs. Slopes mislead there, so this is a short run of the
 * evolution strategy of search/strategy.h, which goes by the order of the models alone. */
#ifndef TASKFARM_SEARCH_SLIDE_H
#define TASKFARM_SEARCH_SLIDE_H

#include "search/batch.h"
#include "search/strategy.h"

/* Zeroed, it has not begun. Its arrays are in the batch's arena. */
typedef struct {
    strategy_t strategy;
    const variable_t *variables; /* borrowed */
    double *centre, *sizes;
    double best; /* as outcome_rank gives it */
    int generations_left, idle_generations;
} slide_t;

/* From a point on the line, whose model has this outcome. It adds the first round to the batch. */
void slide_begin(slide_t *slide, batch_t *batch, const variable_t *variables, const double *x,
                 const outcome_t *outcome);
/* Reads and clears a round. It adds the next, unless the better half is within the tolerance
 * of the best model, or the models that it may spend are gone. */
void slide_advance(slide_t *slide, batch_t *batch, double tolerance);

#endif
