#include "search/errors/whole.h"

#include <math.h>
#include <stdlib.h>

#include "search/numeric/vector.h"

/* The step along a cheap parameter, which is exact, as a share of its size. */
static const double CHEAP_STEP = 1e-4;
static const double UNDETERMINED_SIZE = 0.1;

/* The step that the search has found to suit the calculator, or 0 for a cheap parameter. */
static double search_step(const linear_t *linear, int parameter) {
    for (int axis = 0; axis < linear->space.count; axis++)
        if (linear->space.varied[axis] == parameter)
            return linear->steps[axis];
    return 0;
}

void whole_init(whole_t *w, batch_t *batch) {
    const context_t *context = batch->context;
    const space_t *space = &context->space;
    const covariance_t *c = &w->covariance;
    covariance_init(&w->covariance, context->project, &context->findings.linear);
    w->rows = (int)c->scatter.rows.count;
    double **vectors[] = {&w->low, &w->high, &w->sizes, &w->steps, &w->errors, &w->rises};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = batch_vector(batch);
    w->following = batch_matrix(batch, space->count);

    size_t unknowns = (size_t)c->count;
    double *gradients = xcalloc((size_t)space->count * unknowns, sizeof *gradients);
    for (int axis = 0; axis < space->count; axis++)
        covariance_parameter_gradient(c, space->varied[axis], gradients + (size_t)axis * unknowns);
    for (int axis = 0; axis < space->count; axis++) {
        const double *gradient = gradients + (size_t)axis * unknowns;
        line_axis_t line = space_line(space, axis);
        w->low[axis] = line.low;
        w->high[axis] = line.high;
        w->errors[axis] = covariance_error(c, gradient);
        w->rises[axis] = covariance_rise(c, gradient);
        double size = space_usual_size(space, axis);
        w->sizes[axis] =
            w->errors[axis] > 0 ? fmin(w->errors[axis], size) : UNDETERMINED_SIZE * size;
        w->steps[axis] = search_step(c->linear, space->varied[axis]);
        if (w->steps[axis] == 0)
            w->steps[axis] = fmax(CHEAP_STEP * w->sizes[axis], 1e-9 * fabs(line.start));

        double own = covariance_between(c, c->inverse, gradient, gradient);
        for (int other = 0; own > 0 && other < space->count; other++)
            w->following[axis * space->count + other] =
                covariance_between(c, c->inverse, gradient, gradients + (size_t)other * unknowns) /
                own;
    }
    free(gradients);
}

void whole_propose_slopes(const whole_t *w, batch_t *batch, const double *x) {
    vector_copy(batch->dimensions, x, batch_add(batch));
    for (int axis = 0; axis < batch->dimensions; axis++) {
        double step = x[axis] + w->steps[axis] <= w->high[axis] ? w->steps[axis] : -w->steps[axis];
        batch_add_along(batch, x, axis, fmax(x[axis] + step, w->low[axis]));
    }
}

bool whole_take_slopes(const whole_t *w, const batch_t *batch, int first, jacobian_t *jacobian) {
    for (int k = first; k <= first + batch->dimensions; k++)
        if (!batch_succeeded(batch, k))
            return false;
    const double *here = batch->outcomes[first].residuals.fit;
    for (int axis = 0; axis < batch->dimensions; axis++) {
        int beside = first + 1 + axis;
        double step = batch_point(batch, beside)[axis] - batch_point(batch, first)[axis];
        double *column = jacobian_fit_column(jacobian, axis);
        for (int row = 0; row < w->rows; row++)
            column[row] = (batch->outcomes[beside].residuals.fit[row] - here[row]) / step;
    }
    return true;
}
