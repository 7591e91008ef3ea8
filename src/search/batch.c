#include "search/batch.h"

#include <math.h>
#include <stdlib.h>

double *batch_add(batch_t *b) {
    b->points = xgrow(b->points, (size_t)b->count, (size_t)b->n * sizeof(double));
    b->outcomes = xgrow(b->outcomes, (size_t)b->count, sizeof *b->outcomes);
    b->outcomes[b->count] = (outcome_t){.objective = NAN};
    return b->points + (size_t)b->count++ * (size_t)b->n;
}

const double *batch_point(const batch_t *b, int index) {
    return b->points + (size_t)index * (size_t)b->n;
}

double batch_objective(const batch_t *b, int index) {
    return isnan(b->outcomes[index].objective) ? INFINITY : b->outcomes[index].objective;
}

void batch_clear(batch_t *b) {
    for (int i = 0; i < b->count; i++)
        residuals_clear(&b->outcomes[i].residuals);
    b->count = b->asked = b->told = 0;
}

double *batch_array(batch_t *b, int rows, int columns) {
    return arena_calloc(&b->arena, (size_t)rows * (size_t)columns, sizeof(double));
}

ask_t batch_ask(void *state, long index, value_t *values, err_t *err) {
    batch_t *b = state;
    (void)err;
    if (!b->done && b->told == b->count) {
        b->advance(state);
        b->first = index - b->asked;
        b->done = b->told == b->count;
    }
    if (b->asked == b->count)
        return b->done ? ASK_DONE : ASK_WAIT;
    (b->unit ? space_from_unit : space_from_line)(&b->context->space, batch_point(b, b->asked++),
                                                  values);
    return ASK_MODEL;
}

void batch_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    batch_t *b = state;
    (void)values;
    b->outcomes[index - b->first] = *outcome;
    outcome->residuals = (residuals_t){0};
    b->told++;
}

void batch_destroy(void *state) {
    batch_t *b = state;
    batch_clear(b);
    arena_clear(&b->arena);
    free(b->points);
    free(b->outcomes);
    free(state);
}
