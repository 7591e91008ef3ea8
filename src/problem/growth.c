#include "problem/growth.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "problem/streaks.h"
#include "util/mem.h"

/* Twice the logarithm of the likelihood by which each kind must be seen. */
static const double FOR_GROWTH = 5, FOR_A_TREND = 8, FOR_EVEN_NOISE = 2;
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

static const double FLOORS[] = {0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4, 1e-6};
static const double TRENDS[] = {2, 3.5, 6, 12, 30, 100};
enum { OF_CURVE = 2 * COUNT_OF(FLOORS), EVEN = OF_CURVE + 2 * COUNT_OF(TRENDS) };

static growth_t candidate(int index) {
    if (index == EVEN)
        return (growth_t){.is_even = true};
    if (index >= OF_CURVE)
        return (growth_t){.trend = pow(TRENDS[(index - OF_CURVE) / 2], index % 2 ? -1 : 1)};
    return (growth_t){.power = index % 2 ? 1 : 0.5};
}

static void candidate_sizes(int index, const fitted_scan_t *scan, double *sizes) {
    int n = scan->directions.rows;
    growth_t growth = candidate(index);
    double size = vec_norm(n, scan->curve);
    for (int k = 0; k < n; k++) {
        if (growth.is_even)
            sizes[k] = pow(scan->deviations[0] / scan->deviations[k], 2);
        else if (growth.trend > 0)
            sizes[k] = pow(growth.trend, 2.0 * k / (n - 1));
        else
            sizes[k] = pow(fabs(scan->curve[k]) / size, 2 * growth.power);
    }
    double least = index < OF_CURVE ? FLOORS[index / 2] : 0;
    double mean = gsl_stats_mean(sizes, 1, (size_t)n);
    for (int k = 0; k < n; k++)
        sizes[k] = sqrt(least + (1 - least) * sizes[k] / mean);
}

static double evidence_needed(growth_t growth) {
    if (growth.is_even)
        return FOR_EVEN_NOISE;
    return growth.trend > 0 ? FOR_A_TREND : FOR_GROWTH;
}

growth_t growth_find(const fitted_scan_t *scan, double correlation, double *sizes) {
    matrix_t basis = scan->directions;
    double *residuals = scan->residuals;
    int n = basis.rows;
    double freedom = n - pow(vec_norm(n * basis.columns, basis.entries), 2);
    growth_t likeliest = {0};
    if (freedom < LEAST_FREEDOM || !(vec_norm(n, scan->curve) > 0))
        return likeliest;
    double *tried = vec_new(2 * n), *left = tried + n;
    double in_all = freedom;
    double rest = streaks_rest(residuals, basis, &in_all);
    double level = in_all * log(vec_dot(n, residuals, residuals) + rest);
    double most = 0;
    for (int i = 0; i <= EVEN; i++) {
        candidate_sizes(i, scan, tried);
        matrix_t copy = matrix_clone(basis);
        vec_copy(n, residuals, left);
        double gain = level - weigh(tried, freedom, left, copy);
        matrix_free(&copy);
        double needed = evidence_needed(candidate(i));
        double r = fmax(0, fmin(correlation, neighbours_correlation(n, left)));
        double beyond = gain * (1 - r * r) / (1 + r * r) - needed;
        if (beyond > most) {
            most = beyond;
            likeliest = candidate(i);
            likeliest.evidence = (gain - needed) / 2;
            vec_copy(n, tried, sizes);
        }
    }
    if (growth_is_seen(likeliest))
        weigh(sizes, freedom, residuals, basis);
    free(tried);
    return likeliest;
}
