#include "search/batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the models that run at once. With 64 log-normal run times of sigma 1, it takes five times as
 * long to wait for this share too. */
static const double LATE_SHARE = 0.2;

batch_t batch_make(context_t *context,
                   void (*to_values)(const space_t *, const double *, value_t *),
                   void (*advance)(void *)) {
    return (batch_t){
        .context = context,
        .dimensions = context->space.count,
        .to_values = to_values,
        .advance = advance,
    };
}

double *batch_add(batch_t *b) {
    size_t index = (size_t)b->count;
    size_t dimensions = (size_t)b->dimensions;
    b->points = xgrow(b->points, index, dimensions * sizeof(double));
    b->outcomes = xgrow(b->outcomes, index, sizeof *b->outcomes);
    b->outcomes[index] = (outcome_t){.objective = NAN};
    b->is_told = xgrow(b->is_told, index, sizeof *b->is_told);
    b->is_told[index] = false;
    b->count++;
    return b->points + index * dimensions;
}

void batch_add_along(batch_t *b, const double *x, int axis, double value) {
    double *point = batch_add(b);
    memcpy(point, x, (size_t)b->dimensions * sizeof *x);
    point[axis] = value;
}

const double *batch_point(const batch_t *b, int index) {
    return b->points + (size_t)index * (size_t)b->dimensions;
}

double batch_objective(const batch_t *b, int index) {
    double objective = b->outcomes[index].objective;
    return isnan(objective) ? INFINITY : objective;
}

bool batch_succeeded(const batch_t *b, int index) {
    return isfinite(b->outcomes[index].objective);
}

bool batch_is_told(const batch_t *b, int index) {
    return b->is_told[index];
}

int batch_awaits_most(const batch_t *b, int first) {
    int awaited = -1, late = 0;
    for (int k = b->count - 1; k >= first; k--) {
        late += !b->is_told[k];
        if (!b->is_told[k])
            awaited = k;
    }
    double running = fmin(b->count - first, (double)b->width);
    return !b->context->reproducible && late <= LATE_SHARE * running ? -1 : awaited;
}

int batch_hear_most(void *state, int index) {
    (void)index;
    return batch_awaits_most(state, 0);
}

int batch_best(const batch_t *b) {
    int best = 0;
    for (int k = 1; k < b->count; k++)
        if (batch_objective(b, k) < batch_objective(b, best))
            best = k;
    return best;
}

long batch_model(const batch_t *b, int index) {
    return b->context->first_model + b->first_model + index;
}

void batch_clear(batch_t *b) {
    for (int k = 0; k < b->count; k++)
        outcome_clear(&b->outcomes[k]);
    b->count = 0;
    b->asked = 0;
    b->told = 0;
    b->awaited = 0;
}

double batch_move_to(const space_t *space, const value_t *values, double *unit) {
    value_t *own = xcalloc((size_t)space->model->parameter_count, sizeof *own);
    double *moved = xcalloc((size_t)space->count, sizeof *moved);
    space_from_unit(space, unit, own);
    space_to_unit(space, values, moved);
    double farthest = 0;
    for (int axis = 0; axis < space->count; axis++) {
        if (value_equal(own[space->varied[axis]], values[space->varied[axis]]))
            continue;
        farthest = fmax(farthest, fabs(moved[axis] - unit[axis]));
        unit[axis] = moved[axis];
    }
    free(moved);
    free(own);
    return farthest;
}

double *batch_vector(batch_t *b) {
    return batch_matrix(b, 1);
}

double *batch_matrix(batch_t *b, int rows) {
    return arena_calloc(&b->arena, (size_t)rows * (size_t)b->dimensions, sizeof(double));
}

static void next_round(batch_t *b) {
    long next_model = b->first_model + b->asked;
    b->width = b->context->width;
    b->advance(b);
    b->first_model = next_model - b->asked;
    b->done = b->told == b->count;
}

ask_t batch_ask(void *state, long index, value_t *values, err_t *err) {
    batch_t *b = state;
    (void)index;
    (void)err;
    if (!b->done && b->told == b->count)
        next_round(b);
    if (b->done) {
        b->context->forgoes_open = b->hear != NULL;
        return ASK_DONE;
    }
    if (b->asked == b->count) {
        if (b->hear)
            b->context->awaited = b->first_model + b->awaited;
        return ASK_WAIT;
    }

    b->to_values(&b->context->space, batch_point(b, b->asked), values);
    b->asked++;
    return ASK_MODEL;
}

/* A round that closes early does so here. At the next question it would depend on timing how much
 * had been told by then, which no replay knows. */
void batch_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    batch_t *b = state;
    if (index < b->first_model) {
        if (b->hear_late)
            b->hear_late(state, b->context->first_model + index, values, outcome);
        return;
    }
    int in_round = (int)(index - b->first_model);
    b->outcomes[in_round] = outcome_take(outcome);
    b->is_told[in_round] = true;
    b->told++;
    if (!b->hear)
        return;
    b->awaited = b->hear(state, in_round);
    if (b->awaited < 0)
        next_round(b);
}

void batch_destroy(void *state) {
    batch_t *b = state;
    batch_clear(b);
    arena_clear(&b->arena);
    free(b->points);
    free(b->outcomes);
    free(b->is_told);
    free(state);
}
