#include "problem/growth.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "problem/streaks.h"
#include "util/mem.h"

/* Twice the logarithm of the likelihood by which growth must be seen. */
static const double EVIDENCE = 5;
static const double LEAST_FREEDOM = 8;

/* Divides the residuals and the basis by the sizes, fits again, and makes the basis orthonormal
 * again; other scans hold the rest of each direction. Returns -2 ln of the restricted likelihood.
 */
static double weigh(const double *sizes, double freedom, double *residuals, matrix_t basis) {
    int n = basis.rows, k = basis.columns;
    double rest = streaks_rest(residuals, basis, &freedom);
    matrix_t weighted = matrix_clone(basis);
    matrix_t shift = matrix_new(k, 1);
    double cost = 0;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < k; j++) {
            MATRIX_AT(weighted, i, j) /= sizes[i];
            shift.entries[j] += MATRIX_AT(basis, i, j) * residuals[i] * (1 / pow(sizes[i], 2) - 1);
        }
        residuals[i] /= sizes[i];
        cost += 2 * log(sizes[i]);
    }
    double squares = vec_dot(n, residuals, residuals) + rest;
    matrix_t m = matrix_gram(weighted), own = matrix_gram(basis);
    vec_add(k * k, -1, own.entries, m.entries);
    for (int j = 0; j < k; j++)
        MATRIX_AT(m, j, j) += 1;
    if (k > 0 && cholesky_factor(m)) {
        matrix_t rows = matrix_transposed(weighted);
        cholesky_solve_half(m, AS_IS, rows);
        cholesky_solve_half(m, AS_IS, shift);
        for (int j = 0; j < k; j++) {
            for (int i = 0; i < n; i++)
                MATRIX_AT(basis, i, j) = MATRIX_AT(rows, j, i);
            vec_add(n, -shift.entries[j], matrix_column(basis, j), residuals);
        }
        squares -= vec_dot(k, shift.entries, shift.entries);
        cost += cholesky_log_determinant(m);
        matrix_free(&rows);
    } else if (k > 0) {
        cost = NAN;
    }
    matrix_free(&own);
    matrix_free(&m);
    matrix_free(&shift);
    matrix_free(&weighted);
    return cost + freedom * log(squares);
}

static double neighbours_correlation(int n, const double *x) {
    return vec_dot(n - 1, x, x + 1) / vec_dot(n, x, x);
}

growth_t growth_find(const double *curve, double correlation, double *residuals, matrix_t basis,
                     double *sizes) {
    static const double floors[] = {0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6};
    int n = basis.rows;
    double freedom = n - pow(vec_norm(n * basis.columns, basis.entries), 2);
    double size = vec_norm(n, curve);
    if (freedom < LEAST_FREEDOM || !(size > 0))
        return (growth_t){0};
    double *powers = vec_new(3 * n);
    double *tried = powers + n, *left = tried + n;
    double in_all = freedom;
    double rest = streaks_rest(residuals, basis, &in_all);
    double level = in_all * log(vec_dot(n, residuals, residuals) + rest);
    double most = EVIDENCE;
    growth_t growth = {0};
    for (int halves = 1; halves <= 2; halves++) {
        for (int k = 0; k < n; k++)
            powers[k] = pow(fabs(curve[k]) / size, halves);
        vec_scale(n, 1 / gsl_stats_mean(powers, 1, (size_t)n), powers);
        for (int i = 0; i < COUNT_OF(floors); i++) {
            for (int k = 0; k < n; k++)
                tried[k] = sqrt(floors[i] + (1 - floors[i]) * powers[k]);
            matrix_t copy = matrix_clone(basis);
            vec_copy(n, residuals, left);
            double gain = level - weigh(tried, freedom, left, copy);
            matrix_free(&copy);
            double r = fmax(0, fmin(correlation, neighbours_correlation(n, left)));
            double discounted = gain * (1 - r * r) / (1 + r * r);
            if (discounted > most) {
                most = discounted;
                growth = (growth_t){halves / 2.0, (gain - EVIDENCE) / 2};
                vec_copy(n, tried, sizes);
            }
        }
    }
    if (growth.power > 0)
        weigh(sizes, freedom, residuals, basis);
    free(powers);
    return growth;
}
