#include "solve/cloud.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"

/* Of each variable's variance. It keeps a small cloud from collapsing onto a plane. */
static const double RIDGE = 0.05;
/* Of the best member's mean square: no row is taken to have less noise. */
static const double LEAST_NOISE = 0.1;
/* A factor on the noise's variance. A larger one keeps the aim nearer the cloud's middle. */
static const double CAUTION = 1.5;

/* Subtracts each column's mean, which goes to `means`. */
static void centre(matrix_t a, double *means) {
    for (int j = 0; j < a.columns; j++) {
        double *column = matrix_column(a, j);
        means[j] = 0;
        for (int k = 0; k < a.rows; k++)
            means[j] += column[k] / a.rows;
        for (int k = 0; k < a.rows; k++)
            column[k] -= means[j];
    }
}

bool cloud_aim(matrix_t points, matrix_t residuals, double *point) {
    int n = points.rows, size = points.columns, rows = residuals.rows;
    if (size < n + 4)
        return false;
    double least = INFINITY;
    for (int k = 0; k < size; k++)
        least = fmin(least, pow(vec_norm(rows, matrix_column(residuals, k)), 2));
    matrix_t x = matrix_transposed(points);
    matrix_t r = matrix_transposed(residuals);
    double *mean_x = vec_new(n);
    double *mean_r = vec_new(rows);
    centre(x, mean_x);
    centre(r, mean_r);

    /* In coordinates z in which the cloud is round, x = mean + L z and r = mean + B'z + noise. */
    matrix_t root = matrix_gram(x);
    vec_scale(n * n, 1.0 / (size - 1), root.entries);
    for (int j = 0; j < n; j++)
        MATRIX_AT(root, j, j) = MATRIX_AT(root, j, j) * (1 + RIDGE) + 1e-12;
    cholesky_factor(root);
    matrix_t z = matrix_transposed(x);
    cholesky_solve_half(root, AS_IS, z);
    matrix_t b = matrix_product(z, AS_IS, r, AS_IS);
    vec_scale(n * rows, 1.0 / (size - 1), b.entries);
    matrix_t unexplained = matrix_product(z, TRANSPOSED, b, AS_IS);
    vec_subtract(size * rows, r.entries, unexplained.entries, unexplained.entries);

    /* Each row is divided by its noise. */
    double floor = LEAST_NOISE * least / rows;
    for (int i = 0; i < rows; i++) {
        double *rest = matrix_column(unexplained, i);
        double weight = 1 / sqrt(vec_dot(size, rest, rest) / (size - n - 1) + floor + 1e-300);
        vec_scale(size, weight, rest);
        vec_scale(n, weight, matrix_column(b, i));
        vec_scale(size, weight, matrix_column(r, i));
        mean_r[i] *= weight;
    }

    /* Neighbouring rows share their noise, so they count for fewer than they are: by the ratio of
     * its variance along the fit's own directions to that of one row. */
    matrix_t along = matrix_product(unexplained, AS_IS, b, TRANSPOSED);
    double inflation =
        CAUTION * fmax(1, vec_dot(size * n, along.entries, along.entries) / (size - n - 1) /
                              vec_dot(n * rows, b.entries, b.entries));
    matrix_t precision = matrix_product(b, AS_IS, b, TRANSPOSED);
    vec_scale(n * n, 1 / inflation, precision.entries);
    for (int j = 0; j < n; j++)
        MATRIX_AT(precision, j, j) += 1;

    /* The posterior's mean is at z = -(I + B B')^-1 B mean_r. */
    double *shift = vec_new(n);
    matrix_apply(b, AS_IS, mean_r, shift);
    vec_scale(n, -1 / inflation, shift);
    bool is_solved = cholesky_factor(precision);
    if (is_solved) {
        cholesky_solve(precision, matrix_view(n, 1, shift));
        matrix_apply(root, AS_IS, shift, point);
        vec_add(n, 1, mean_x, point);
    }

    matrix_t *matrices[] = {&x, &r, &root, &z, &b, &unexplained, &along, &precision};
    for (size_t i = 0; i < sizeof matrices / sizeof(matrix_t *); i++)
        matrix_free(matrices[i]);
    free(shift);
    free(mean_x);
    free(mean_r);
    return is_solved && vec_is_finite(n, point);
}
