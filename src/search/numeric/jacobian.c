#include "search/numeric/jacobian.h"

#include <gsl/gsl_cblas.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/boxed.h"
#include "search/numeric/interval.h"
#include "search/numeric/svd.h"
#include "search/numeric/trust.h"
#include "search/numeric/vector.h"

/* A singular value below this share of the largest is rounding, and no step follows it. */
static const double LEAST_SINGULAR = 1e-15;

void jacobian_init(jacobian_t *j, int rows, int columns, arena_t *arena) {
    size_t entries = (size_t)rows * (size_t)columns;
    *j = (jacobian_t){
        .rows = rows,
        .columns = columns,
        .fit = arena_calloc(arena, entries, sizeof(double)),
        .values = arena_calloc(arena, entries, sizeof(double)),
    };
}

static double *column(const jacobian_t *j, double *matrix, int axis) {
    return matrix + (size_t)axis * (size_t)j->rows;
}

double *jacobian_fit_column(const jacobian_t *j, int axis) {
    return column(j, j->fit, axis);
}

double *jacobian_value_column(const jacobian_t *j, int axis) {
    return column(j, j->values, axis);
}

double jacobian_slope(const jacobian_t *j, int axis) {
    return vector_length(j->rows, column(j, j->fit, axis));
}

static double *step_back(const jacobian_t *j, double *matrix, const double *step,
                         const double *after) {
    double *origin = xmemdup(after, (size_t)j->rows * sizeof(double));
    for (int axis = 0; axis < j->columns; axis++)
        vector_add(j->rows, -step[axis], column(j, matrix, axis), origin);
    return origin;
}

double *jacobian_origin(const jacobian_t *j, const double *step, const double *after) {
    return step_back(j, j->fit, step, after);
}

/* The change of the residuals less the predicted one, for the caller to free. */
static double *prediction_error(const jacobian_t *j, double *matrix, const double *step,
                                const double *before, const double *after) {
    double *error = step_back(j, matrix, step, after);
    vector_add(j->rows, -1, before, error);
    return error;
}

double jacobian_misprediction(const jacobian_t *j, const double *step, const double *before,
                              const double *after) {
    double *error = prediction_error(j, j->fit, step, before, after);
    double length = vector_length(j->rows, error);
    free(error);
    return length;
}

void jacobian_update(jacobian_t *j, const double *step, const double *scale,
                     const residuals_t *before, const residuals_t *after, double weight) {
    double square = 0;
    for (int axis = 0; axis < j->columns; axis++)
        square += pow(step[axis] / scale[axis], 2);
    bool moved = square > 0;
    if (!moved)
        return;

    double *fit_error = prediction_error(j, j->fit, step, before->fit, after->fit);
    double *value_error = prediction_error(j, j->values, step, before->values, after->values);
    for (int axis = 0; axis < j->columns; axis++) {
        double share = weight * step[axis] / (scale[axis] * scale[axis] * square);
        vector_add(j->rows, share, fit_error, column(j, j->fit, axis));
        vector_add(j->rows, share, value_error, column(j, j->values, axis));
    }
    free(fit_error);
    free(value_error);
}

/* Solves, without bounds, for the variables whose scale is not 0. The others keep their step. */
static void solve_loose(const jacobian_t *j, const double *residuals, const double *scale,
                        double radius, double *step) {
    int n = j->columns;
    svd_t svd = svd_decompose(j->rows, n, j->fit, scale);
    double *slope = xcalloc(3 * (size_t)n, sizeof *slope);
    double *curvature = slope + n;
    double *turned_step = curvature + n;

    for (int k = 0; k < n; k++) {
        double value = 0;
        if (svd.values[k] > LEAST_SINGULAR * svd.values[0])
            value = svd.values[k];
        slope[k] = value * cblas_ddot(j->rows, svd.left + k, n, residuals, 1);
        curvature[k] = value * value;
    }
    trust_diagonal(n, slope, curvature, radius, turned_step);

    for (int axis = 0; axis < n; axis++) {
        const double *row = svd.right + (size_t)axis * (size_t)n;
        if (scale[axis] > 0)
            step[axis] = scale[axis] * vector_dot(n, row, turned_step);
    }
    free(slope);
    svd_free(&svd);
}

/* Finds the variable that meets its bound first along the step. Returns false if none does. */
static bool find_blocked(int n, const double *step, const double *low, const double *high,
                         int *blocked) {
    double share = 1;
    for (int axis = 0; axis < n; axis++) {
        double edge = interval_clamp(step[axis], low[axis], high[axis]);
        if (edge != step[axis] && edge / step[axis] < share) {
            share = edge / step[axis];
            *blocked = axis;
        }
    }
    return share < 1;
}

static double predicted_reduction(const jacobian_t *j, const double *residuals,
                                  const double *step) {
    double *change = xcalloc((size_t)j->rows, sizeof *change);
    for (int axis = 0; axis < j->columns; axis++)
        vector_add(j->rows, step[axis], column(j, j->fit, axis), change);
    double reduction =
        -2 * vector_dot(j->rows, change, residuals) - vector_dot(j->rows, change, change);
    free(change);
    return reduction;
}

double jacobian_large_step(const jacobian_t *j, const double *residuals, const double *scale,
                           double radius, const double *low, const double *high, double *step) {
    int n = j->columns;
    size_t size = (size_t)n;
    double *hessian = xcalloc(size * (size + 3), sizeof *hessian);
    double *gradient = hessian + size * size;
    double *scaled_low = gradient + size;
    double *scaled_high = scaled_low + size;
    vector_gram(j->rows, n, j->fit, hessian);
    for (int a = 0; a < n; a++) {
        gradient[a] = scale[a] * vector_quick_dot(j->rows, column(j, j->fit, a), residuals);
        scaled_low[a] = low[a] / scale[a];
        scaled_high[a] = high[a] / scale[a];
        for (int b = 0; b < n; b++)
            hessian[a * n + b] *= scale[a] * scale[b];
    }

    boxed_step(n, gradient, hessian, radius, scaled_low, scaled_high, step);
    for (int a = 0; a < n; a++) {
        if (step[a] <= scaled_low[a])
            step[a] = low[a];
        else
            step[a] = step[a] >= scaled_high[a] ? high[a] : step[a] * scale[a];
    }
    free(hessian);
    return predicted_reduction(j, residuals, step);
}

double jacobian_step(const jacobian_t *j, const double *residuals, const double *scale,
                     double radius, const double *low, const double *high, double *step) {
    double *loose_scale = xmemdup(scale, (size_t)j->columns * sizeof(double));
    for (int axis = 0; axis < j->columns; axis++) {
        double slope = vector_dot(j->rows, column(j, j->fit, axis), residuals);
        step[axis] = 0;
        if (trust_is_blocked(slope, low[axis], high[axis]))
            loose_scale[axis] = 0;
    }

    /* The variable that meets its bound first is held there, and the others are solved again. */
    double *remaining = xmemdup(residuals, (size_t)j->rows * sizeof(double));
    solve_loose(j, remaining, loose_scale, radius, step);
    int held = 0;
    while (find_blocked(j->columns, step, low, high, &held)) {
        step[held] = interval_clamp(step[held], low[held], high[held]);
        loose_scale[held] = 0;
        vector_add(j->rows, step[held], column(j, j->fit, held), remaining);
        solve_loose(j, remaining, loose_scale, radius, step);
    }
    free(remaining);
    free(loose_scale);
    return predicted_reduction(j, residuals, step);
}
