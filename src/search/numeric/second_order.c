#include "search/numeric/second_order.h"

#include <math.h>
#include <stdlib.h>

#include "search/numeric/trust.h"
#include "search/numeric/vector.h"

/* It comes into use if Gauss-Newton is off by this share of its promise, and it by less than the
 * second share of that. */
static const double NOTABLE_MISS = 0.1;
static const double CLEARLY_BETTER = 0.8;

void second_order_init(second_order_t *s, int rows, int columns, arena_t *arena) {
    size_t n = (size_t)columns;
    *s = (second_order_t){
        .matrix = arena_calloc(arena, n * n, sizeof(double)),
        .last_x = arena_calloc(arena, n, sizeof(double)),
        .last_gradient = arena_calloc(arena, n, sizeof(double)),
    };
    jacobian_init(&s->last, rows, columns, arena);
}

void second_order_forget(second_order_t *s) {
    vector_scale(s->last.columns * s->last.columns, 0, s->matrix);
    s->in_use = false;
    s->has_last = false;
}

static double quadratic_form(const second_order_t *s, const double *step) {
    int n = s->last.columns;
    double sum = 0;
    for (int a = 0; a < n; a++)
        sum += step[a] * vector_dot(n, s->matrix + (size_t)a * (size_t)n, step);
    return sum;
}

/* Makes the matrix turn `step` into `wanted`, with the least change in the metric that the change
 * of the gradient suggests. A matrix that was too large shrinks first. */
static void update(second_order_t *s, const double *step, const double *wanted,
                   const double *change) {
    int n = s->last.columns;
    double along = vector_dot(n, change, step);
    double before = fabs(quadratic_form(s, step));
    if (before > 0)
        vector_scale(n * n, fmin(1, fabs(vector_dot(n, step, wanted)) / before), s->matrix);
    if (!(along > 0))
        return;

    double *miss = xcalloc((size_t)n, sizeof *miss);
    vector_turn(n, s->matrix, step, miss);
    for (int a = 0; a < n; a++)
        miss[a] = wanted[a] - miss[a];
    double overlap = vector_dot(n, miss, step) / along;
    for (int a = 0; a < n; a++)
        for (int b = 0; b < n; b++)
            s->matrix[a * n + b] +=
                (miss[a] * change[b] + change[a] * miss[b] - overlap * change[a] * change[b]) /
                along;
    free(miss);
}

void second_order_learn(second_order_t *s, const jacobian_t *j, const double *x,
                        const double *residuals) {
    int n = j->columns;
    double *step = xcalloc(3 * (size_t)n, sizeof *step);
    double *wanted = step + n;
    double *change = wanted + n;
    for (int axis = 0; axis < n; axis++) {
        double gradient = vector_dot(j->rows, jacobian_fit_column(j, axis), residuals);
        step[axis] = x[axis] - s->last_x[axis];
        wanted[axis] =
            gradient - vector_dot(j->rows, jacobian_fit_column(&s->last, axis), residuals);
        change[axis] = gradient - s->last_gradient[axis];
        s->last_gradient[axis] = gradient;
    }
    if (s->has_last)
        update(s, step, wanted, change);
    free(step);

    s->has_last = true;
    vector_copy(n, x, s->last_x);
    vector_copy(j->rows * n, j->fit, s->last.fit);
}

static double gauss_newton_gain(const second_order_t *s, const double *step) {
    const jacobian_t *j = &s->last;
    double *change = xcalloc((size_t)j->rows, sizeof *change);
    for (int axis = 0; axis < j->columns; axis++)
        vector_add(j->rows, step[axis], jacobian_fit_column(j, axis), change);
    double gain =
        -2 * vector_dot(j->columns, s->last_gradient, step) - vector_dot(j->rows, change, change);
    free(change);
    return gain;
}

void second_order_judge(second_order_t *s, const double *step, double gain) {
    double promise = gauss_newton_gain(s, step);
    double plain_miss = fabs(promise - gain);
    double own_miss = fabs(promise - quadratic_form(s, step) - gain);
    if (s->in_use)
        s->in_use = own_miss < plain_miss;
    else
        s->in_use = plain_miss > NOTABLE_MISS * promise && own_miss < CLEARLY_BETTER * plain_miss;
}

double second_order_step(const second_order_t *s, const double *scale, double radius,
                         const double *low, const double *high, double *step) {
    int n = s->last.columns;
    size_t size = (size_t)n;
    double *hessian = xcalloc(size * (size + 3), sizeof *hessian);
    double *gradient = hessian + size * size;
    double *scaled_low = gradient + size;
    double *scaled_high = scaled_low + size;
    vector_gram(s->last.rows, n, s->last.fit, hessian);
    for (int a = 0; a < n; a++) {
        gradient[a] = scale[a] * s->last_gradient[a];
        scaled_low[a] = low[a] / scale[a];
        scaled_high[a] = high[a] / scale[a];
        for (int b = 0; b < n; b++)
            hessian[a * n + b] = (hessian[a * n + b] + s->matrix[a * n + b]) * scale[a] * scale[b];
    }

    double gain = -2 * trust_step(n, gradient, hessian, radius, scaled_low, scaled_high, step);
    for (int a = 0; a < n; a++) {
        if (step[a] <= scaled_low[a])
            step[a] = low[a];
        else
            step[a] = step[a] >= scaled_high[a] ? high[a] : step[a] * scale[a];
    }
    free(hessian);
    return gain;
}
