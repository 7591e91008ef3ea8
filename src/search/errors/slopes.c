/* The Jacobian at the best model, for a search that has not left one. */
#include <math.h>
#include <stdlib.h>

#include "search/errors/methods.h"
#include "search/numeric/estimate.h"

/* Of its usual size, for a parameter that has ended near zero. */
static const double LEAST_SCALE = 0.01;

typedef struct {
    batch_t batch;
    estimate_t estimate;
} slopes_t;

static void advance(void *state) {
    slopes_t *s = state;
    estimate_t *e = &s->estimate;
    differences_take(&e->differences, &e->outcome);
    batch_clear(&s->batch);
    if (!differences_propose(&e->differences))
        estimate_publish(e);
}

static void *slopes_create(context_t *context, err_t *err) {
    (void)err;
    slopes_t *s = xcalloc(1, sizeof *s);
    estimate_t *e = &s->estimate;
    s->batch = batch_make(context, space_from_line, advance);

    const known_model_t *best = &context->findings.best;
    outcome_t outcome = outcome_copy(&best->outcome, context->project);
    outcome.noise = fmax(outcome.noise, context->findings.noise);
    double *x = batch_vector(&s->batch);
    space_to_line(&context->space, best->values, x);
    estimate_init(e, &s->batch, (int)outcome.residuals.count);
    estimate_move(e, x, &outcome);
    for (int axis = 0; axis < s->batch.dimensions; axis++)
        e->scale[axis] =
            fmax(e->scale[axis], LEAST_SCALE * space_usual_size(&context->space, axis));
    differences_begin(&e->differences, e->outcome.noise, false);
    return s;
}

static void slopes_destroy(void *state) {
    slopes_t *s = state;
    estimate_clear(&s->estimate);
    batch_destroy(state);
}

const method_t slopes_method = {
    .name = "slopes",
    .traits = METHOD_FOLLOWS_EDGES,
    .create = slopes_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = slopes_destroy,
};
