#include "search/errors/output_slopes.h"

#include <math.h>
#include <stdlib.h>

#include "search/batch.h"

/* The share of an output's error that may come from rounding. */
static const double TOLERATED = 0.1;
/* An error that is within so many times the rounding of the value itself is as good as it gets. */
static const double OVER_ROUNDING = 3;
/* Of a parameter's span, for a step to each side. */
static const double LONGEST = 0.3;

typedef struct {
    batch_t batch;
    covariance_t covariance;
} output_slopes_t;

static size_t row_of(const covariance_t *c, const findings_t *findings, int output) {
    return c->height - (size_t)(findings->outputs.count - output);
}

/* 0 if it is not known. */
static double axis_error(const covariance_t *c, int axis) {
    return fmax(0, sqrt(c->matrix[axis * c->count + axis]));
}

bool output_slopes_are_coarse(const covariance_t *c, const findings_t *findings, int output) {
    const linear_t *linear = c->linear;
    const double *steps = linear->output_steps ? linear->output_steps : linear->steps;
    double rounding = findings_output_rounding(findings, &findings->best.outcome.residuals, output);
    double spoilt = 0;
    for (int axis = 0; axis < linear->space.count; axis++)
        if (steps[axis] > 0)
            spoilt = hypot(spoilt, rounding / steps[axis] * axis_error(c, axis));

    double *gradient = xcalloc((size_t)c->count, sizeof *gradient);
    covariance_row_gradient(c, row_of(c, findings, output), gradient);
    double error = covariance_error(c, gradient);
    free(gradient);
    return spoilt > TOLERATED * error && spoilt > OVER_ROUNDING * rounding;
}

/* The largest rounding, over its value, of an output whose slopes are spoilt; or 0. */
static double coarsest_share(const covariance_t *c, const findings_t *findings) {
    double share = 0;
    for (int i = 0; i < findings->outputs.count; i++) {
        double value = c->linear->at.residuals.values[row_of(c, findings, i)];
        if (output_slopes_are_coarse(c, findings, i))
            share = fmax(share, fmin(1, findings_output_rounding(
                                            findings, &findings->best.outcome.residuals, i) /
                                            fabs(value)));
    }
    return share;
}

static void propose(output_slopes_t *s) {
    batch_t *b = &s->batch;
    const context_t *context = b->context;
    double share = coarsest_share(&s->covariance, &context->findings);
    if (share == 0 || context->allowance < 2L * b->dimensions)
        return;
    double *x = batch_vector(b);
    space_to_line(&context->space, context->space.start, x);
    for (int axis = 0; axis < b->dimensions; axis++) {
        line_axis_t line = space_line(&context->space, axis);
        double span = context->findings.linear.spans[axis];
        double step =
            fmin(fmax(span * cbrt(share), axis_error(&s->covariance, axis) / 2), LONGEST * span);
        batch_add_along(b, x, axis, fmax(x[axis] - step, line.low));
        batch_add_along(b, x, axis, fmin(x[axis] + step, line.high));
    }
}

/* Where a model has failed, the old slopes stay. Returns the length of the difference. */
static double take_axis(output_slopes_t *s, int axis) {
    const batch_t *b = &s->batch;
    findings_t *findings = &b->context->findings;
    linear_t *linear = &findings->linear;
    int below = 2 * axis;
    int above = below + 1;
    double distance = batch_point(b, above)[axis] - batch_point(b, below)[axis];
    if (!batch_succeeded(b, below) || !batch_succeeded(b, above) || distance <= linear->steps[axis])
        return linear->steps[axis];

    for (int i = 0; i < findings->outputs.count; i++) {
        size_t row = row_of(&s->covariance, findings, i);
        if (output_slopes_are_coarse(&s->covariance, findings, i))
            jacobian_value_column(&linear->jacobian, axis)[row] =
                (b->outcomes[above].residuals.values[row] -
                 b->outcomes[below].residuals.values[row]) /
                distance;
    }
    return distance;
}

static void advance(void *state) {
    output_slopes_t *s = state;
    linear_t *linear = &s->batch.context->findings.linear;
    if (s->batch.count == 0) {
        propose(s);
        return;
    }
    size_t n = (size_t)s->batch.dimensions;
    double *steps = arena_calloc(&linear->arena, n, sizeof *steps);
    for (int axis = 0; axis < s->batch.dimensions; axis++)
        steps[axis] = take_axis(s, axis);
    linear->output_steps = steps;
}

static void *output_slopes_create(context_t *context, err_t *err) {
    (void)err;
    output_slopes_t *s = xcalloc(1, sizeof *s);
    s->batch = batch_make(context, space_from_line, advance);
    covariance_init(&s->covariance, context->project, &context->findings.linear);
    return s;
}

static void output_slopes_destroy(void *state) {
    output_slopes_t *s = state;
    covariance_clear(&s->covariance);
    batch_destroy(state);
}

const method_t output_slopes_method = {
    .name = "slopes of outputs",
    .traits = METHOD_FOLLOWS_EDGES,
    .create = output_slopes_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = output_slopes_destroy,
};
