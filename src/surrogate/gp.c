#include "surrogate/gp.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "util/cancel.h"

/* A step grows so while its direction holds, and halves when that turns. */
static const double STEP_GROWTH = 1.3;

static void forget_solution(gp_t *gp) {
    matrix_free(&gp->prepared);
    matrix_free(&gp->covariance);
    matrix_free(&gp->whitener);
    matrix_free(&gp->inverse);
    matrix_free(&gp->weights);
}

static void forget_points(gp_t *gp) {
    forget_solution(gp);
    matrix_free(&gp->points);
    free(gp->squares);
    free(gp->noises);
    free(gp->work);
    gp->squares = gp->noises = gp->work = NULL;
}

void gp_clear(gp_t *gp) {
    forget_points(gp);
    free(gp->settings);
    gp->settings = NULL;
}

static bool solve(gp_t *gp, matrix_t values) {
    int n = gp->points.rows;
    forget_solution(gp);
    if (gp->kernel->prepare)
        gp->prepared = gp->kernel->prepare(gp);
    gp->covariance = matrix_new(n, n);
    double *x = vec_new(gp->points.columns);
    for (int j = 0; j < n; j++) {
        double *column = matrix_column(gp->covariance, j);
        for (int axis = 0; axis < gp->points.columns; axis++)
            x[axis] = MATRIX_AT(gp->points, j, axis);
        gp->kernel->row(gp, x, j + 1, column);
        column[j] += gp->kernel->nugget(gp, column[j], gp->noises[j]);
        for (int i = 0; i < j; i++)
            MATRIX_AT(gp->covariance, j, i) = column[i];
    }
    free(x);

    matrix_t factor = matrix_clone(gp->covariance);
    bool solved = cholesky_factor(factor);
    if (solved) {
        gp->weights = matrix_clone(values);
        cholesky_solve(factor, gp->weights);
        gp->fitness = vec_dot(n * gp->tuned_outputs, values.entries, gp->weights.entries);
        gp->whitener = matrix_identity(n);
        cholesky_solve_half(factor, AS_IS, gp->whitener);
        gp->inverse = matrix_gram(gp->whitener);
    }
    matrix_free(&factor);
    return solved;
}

/* With the variance solved for, the gradient by K is a multiple of n w w' / (y' w) - K^-1. */
void gp_tune(gp_t *gp) {
    int n = gp->points.rows;
    if (n == 0 || !(gp->fitness > 0))
        return;
    matrix_t weights = matrix_view(n, gp->tuned_outputs, gp->weights.entries);
    matrix_t gradient = matrix_product(weights, AS_IS, weights, TRANSPOSED);
    vec_scale(n * n, n / gp->fitness, gradient.entries);
    vec_add(n * n, -1, gp->inverse.entries, gradient.entries);
    gp->kernel->tune(gp, gradient);
    matrix_free(&gradient);
}

bool gp_fit(gp_t *gp, const gp_data_t *data, int tuning_steps) {
    int n = data->points.rows;
    forget_points(gp);
    if (!gp->settings)
        gp->settings = gp->kernel->begin(gp->dimensions);
    gp->points = matrix_clone(data->points);
    gp->tuned_outputs = data->tuned_outputs;
    gp->work = vec_new(3 * n);
    gp->squares = vec_new(n);
    gp->noises = vec_new(n);
    for (int i = 0; i < n; i++) {
        gp->noises[i] = data->noises ? data->noises[i] : 1;
        for (int axis = 0; axis < gp->dimensions; axis++)
            gp->squares[i] += pow(MATRIX_AT(gp->points, i, axis), 2);
    }

    bool solved = solve(gp, data->values);
    for (int step = 0; solved && step < tuning_steps && !cancel_requested(); step++) {
        gp_tune(gp);
        solved = solve(gp, data->values);
    }
    if (!solved)
        gp_clear(gp);
    return solved;
}

double *gp_row(const gp_t *gp, const double *x) {
    gp->kernel->row(gp, x, gp->points.rows, gp->work);
    return gp->work;
}

void gp_predict(const gp_t *gp, const double *x, double *values) {
    matrix_apply(gp->weights, TRANSPOSED, gp_row(gp, x), values);
}

double gp_explained(const gp_t *gp, const double *row) {
    double *white = gp->work + gp->points.rows;
    matrix_apply(gp->whitener, AS_IS, row, white);
    return vec_dot(gp->points.rows, white, white);
}

double gp_left_out_error(const gp_t *gp, int output, int point) {
    return MATRIX_AT(gp->weights, point, output) / MATRIX_AT(gp->inverse, point, point);
}

void gp_climb(gp_setting_t *s, double gradient, gp_limits_t limits) {
    if (gradient == 0 || isnan(gradient))
        return;
    if (s->step == 0)
        s->step = limits.most_step / 2;
    else
        s->step *= gradient * s->last_gradient > 0 ? STEP_GROWTH : 0.5;
    s->step = fmin(fmax(s->step, limits.least_step), limits.most_step);
    s->value =
        exp(fmin(fmax(log(s->value) + copysign(s->step, gradient), limits.least), limits.most));
    s->last_gradient = gradient;
}
