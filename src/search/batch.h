/* For methods that work in rounds: propose some points, hear about all of them, think, repeat.
 *
 * A method's state starts with a batch_t, which lets it use batch_ask and batch_tell as its own.
 */
#ifndef TASKFARM_SEARCH_BATCH_H
#define TASKFARM_SEARCH_BATCH_H

#include "search/method.h"

typedef struct {
    context_t *context;
    int n;
    bool unit; /* points are in the unit cube, not on the line */
    /* Called when all of a round is told. It reads the round, calls batch_clear, and adds the next
     * round's points, or adds to the same round; adding none ends the search. */
    void (*advance)(void *state);
    double *points;
    outcome_t *outcomes;
    int count, asked, told;
    long first;
    bool done;
    arena_t arena; /* for the method's arrays */
} batch_t;

/* Returns the new point, to be filled in. It moves when another is added. */
double *batch_add(batch_t *batch);
const double *batch_point(const batch_t *batch, int index);
/* Infinite for a model without an objective. */
double batch_objective(const batch_t *batch, int index);
void batch_clear(batch_t *batch);
/* A zeroed array that lasts as long as the batch. */
double *batch_array(batch_t *batch, int rows, int columns);

ask_t batch_ask(void *state, long index, value_t *values, err_t *err);
void batch_tell(void *state, long index, const value_t *values, outcome_t *outcome);
/* Also frees the state. */
void batch_destroy(void *state);

#endif
