/* Whether linear errors can be trusted, for the price of at most one model.
 *
 * It goes one error along the parameter whose error is largest beside its span, with the others
 * following. What the Jacobian did not foresee there is split as in Bates and Watts, "Relative
 * Curvature Measures of Nonlinearity", 1980: a part that shifts the parameters, and a rest. */
#include <math.h>
#include <stdlib.h>

#include "search/batch.h"
#include "search/errors/covariance.h"
#include "search/errors/methods.h"
#include "search/numeric/vector.h"

/* An error below this share of its span leaves too little room for curvature to be worth a model.
 */
static const double LEAST_SHARE = 0.03;
/* Bounds may shorten the step to this share; less would show only noise. */
static const double SHORTEST = 0.3;

typedef struct {
    batch_t batch;
    covariance_t covariance;
    double *errors, *step; /* per axis */
    double length;         /* of the step, in errors */
} curvature_t;

/* The share of the step, in one direction, that the bounds allow. */
static double room_for(const curvature_t *c, double sign) {
    double room = 1;
    for (int axis = 0; axis < c->batch.dimensions; axis++) {
        line_axis_t line = space_line(&c->batch.context->space, axis);
        double step = sign * c->step[axis];
        if (step != 0)
            room = fmin(room, ((step > 0 ? line.high : line.low) - line.start) / step);
    }
    return room;
}

static void propose(curvature_t *c) {
    const covariance_t *covariance = &c->covariance;
    const space_t *space = &c->batch.context->space;
    double *gradient = arena_calloc(&c->batch.arena, (size_t)covariance->count, sizeof *gradient);
    double largest = LEAST_SHARE;
    for (int axis = 0; axis < space->count; axis++) {
        covariance_parameter_gradient(covariance, space->varied[axis], gradient);
        c->errors[axis] = covariance_error(covariance, gradient);
        double share = c->errors[axis] / covariance->linear->spans[axis];
        if (!(share > largest))
            continue;
        largest = share;
        for (int other = 0; other < space->count; other++)
            c->step[other] = covariance->matrix[axis * covariance->count + other] / c->errors[axis];
    }

    double sign = room_for(c, 1) >= room_for(c, -1) ? 1 : -1;
    c->length = room_for(c, sign);
    if (largest == LEAST_SHARE || c->length < SHORTEST)
        return;
    vector_scale(space->count, sign * c->length, c->step);
    double *point = batch_add(&c->batch);
    for (int axis = 0; axis < space->count; axis++)
        point[axis] = space_line(space, axis).start + c->step[axis];
}

static double measure(curvature_t *c, const residuals_t *there) {
    const linear_t *linear = c->covariance.linear;
    int rows = linear->jacobian.rows;
    double *unforeseen = xmemdup(there->values, (size_t)rows * sizeof(double));
    vector_add(rows, -1, linear->at.residuals.values, unforeseen);
    for (int axis = 0; axis < c->batch.dimensions; axis++)
        vector_add(rows, -c->step[axis], jacobian_value_column(&linear->jacobian, axis),
                   unforeseen);

    double *shift = xcalloc((size_t)c->covariance.count, sizeof *shift);
    double rest = covariance_absorb(&c->covariance, unforeseen, shift);
    /* The calculator's own noise is in the rest too. A rest of r shortens the interval by r / 2. */
    double noise = pow(linear->at.noise * there->size, 2) / covariance_mean_rise(&c->covariance);
    double strayed = noise < 0.1 ? rest / 2 : 0;
    for (int axis = 0; axis < c->batch.dimensions; axis++)
        strayed = fmax(strayed, fabs(shift[axis]) / c->errors[axis]);
    free(shift);
    free(unforeseen);
    return strayed / (c->length * c->length);
}

static void advance(void *state) {
    curvature_t *c = state;
    if (c->batch.count == 0)
        propose(c);
    else if (batch_succeeded(&c->batch, 0))
        c->batch.context->findings.curvature = measure(c, &c->batch.outcomes[0].residuals);
}

static void *curvature_create(context_t *context, err_t *err) {
    (void)err;
    curvature_t *c = xcalloc(1, sizeof *c);
    c->batch = batch_make(context, space_from_line, advance);
    c->errors = batch_vector(&c->batch);
    c->step = batch_vector(&c->batch);
    covariance_init(&c->covariance, context->project, &context->findings.linear);
    return c;
}

static void curvature_destroy(void *state) {
    curvature_t *c = state;
    covariance_clear(&c->covariance);
    batch_destroy(state);
}

const method_t curvature_method = {
    .name = "curvature",
    .traits = METHOD_FOLLOWS_EDGES,
    .create = curvature_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = curvature_destroy,
};
