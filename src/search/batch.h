/* For methods that work in rounds: propose some points, hear about all of them, think, repeat.
 *
 * A method's state starts with a batch_t, which lets it use batch_ask, batch_tell and batch_destroy
 * as its own.
 */
#ifndef TASKFARM_SEARCH_BATCH_H
#define TASKFARM_SEARCH_BATCH_H

#include "search/method.h"

typedef struct {
    context_t *context;
    int dimensions;
    /* What the points' coordinates mean: space_from_unit or space_from_line. */
    void (*to_values)(const space_t *space, const double *point, value_t *values);
    /* Called first with an empty round, and then whenever all of a round is told. It reads the
     * round, calls batch_clear, and adds the next round's points; or it adds to the same round.
     * Adding none ends the search. */
    void (*advance)(void *state);
    /* For a method that need not wait for a whole round; else NULL. It hears of each point as that
     * is told, and returns the index of another that the round needs, or -1 to close the round. A
     * reproducible search tells it the first point, and then just those that it asks for. Its
     * `advance` must clear the round, in which a point that has not been told has no objective. */
    int (*hear)(void *state, int index);
    /* Gets the models of closed rounds that had not been told. May be NULL. */
    void (*hear_late)(void *state, long model, const value_t *values, outcome_t *outcome);

    double *points;
    outcome_t *outcomes;
    bool *is_told;
    int count, asked, told;
    int awaited;
    long first_model, width; /* of this round; the latter is the context's as it began */
    bool done;
    arena_t arena; /* for the method's arrays */
} batch_t;

/* An empty batch for the context's space. */
batch_t batch_make(context_t *context,
                   void (*to_values)(const space_t *space, const double *point, value_t *values),
                   void (*advance)(void *state));
/* Returns the new point, to be filled in. It moves when another is added. */
double *batch_add(batch_t *batch);
/* Adds a copy of `x` that has another value on one axis. */
void batch_add_along(batch_t *batch, const double *x, int axis, double value);
const double *batch_point(const batch_t *batch, int index);
/* Infinite for a model without an objective. */
double batch_objective(const batch_t *batch, int index);
bool batch_succeeded(const batch_t *batch, int index);
bool batch_is_told(const batch_t *batch, int index);
/* The rule for points of which none is needed by itself, as in a design: the index of one from
 * `first` on that has not been told; or -1 once all have been, or most if the search need not be
 * reproducible. */
int batch_awaits_most(const batch_t *batch, int first);
/* That rule for the whole round, as a `hear`. */
int batch_hear_most(void *state, int index);
/* The index of the first point with the lowest objective. */
int batch_best(const batch_t *batch);
/* The number of a point's model in the study. */
long batch_model(const batch_t *batch, int index);
void batch_clear(batch_t *batch);

/* For a method that takes substitutes: moves a point of the unit cube to these values, on the axes
 * where it gives others. Returns how far. */
double batch_move_to(const space_t *space, const value_t *values, double *unit);

/* Zeroed arrays that last as long as the batch. Each row has a number for each axis. */
double *batch_vector(batch_t *batch);
double *batch_matrix(batch_t *batch, int rows);

/* These fit method_t. */
ask_t batch_ask(void *state, long index, value_t *values, err_t *err);
void batch_tell(void *state, long index, const value_t *values, outcome_t *outcome);
/* Also frees the state. */
void batch_destroy(void *state);

#endif
