#include "search/errors/likelihood.h"

#include <math.h>
#include <stdlib.h>

#include "search/errors/propagation.h"
#include "search/numeric/eigen.h"
#include "search/numeric/svd.h"
#include "search/numeric/vector.h"

enum { REWEIGHTINGS = 10 };
/* A scan with fewer points for each parameter could be fitted too well, and keeps its noise. */
static const double LEAST_POINTS_PER_AXIS = 3;
/* Of the linear step, in errors. */
static const double RADIUS = 10;
/* Of the largest singular value, for a direction to count. */
static const double LEAST_SINGULAR = 1e-9;

static const scatter_t *scatter_of(const likelihood_t *l) {
    return &l->whole->covariance.scatter;
}

static double first_inverse_noise(const likelihood_t *l, size_t row) {
    double variance = scatter_of(l)->variances[row];
    return variance > 0 ? 1 / (l->whole->covariance.student * sqrt(variance)) : 0;
}

likelihood_t likelihood_make(const whole_t *whole, arena_t *arena) {
    likelihood_t l = {.whole = whole, .arena = arena};
    l.inverse_noises = arena_calloc(arena, (size_t)whole->rows, sizeof(double));
    for (size_t row = 0; row < (size_t)whole->rows; row++)
        l.inverse_noises[row] = first_inverse_noise(&l, row);
    return l;
}

void likelihood_score(const likelihood_t *l, double *fit) {
    int rows = l->whole->rows;
    for (int row = 0; row < rows; row++)
        fit[row] *= l->inverse_noises[row];
    for (int k = 0; k < l->direction_count; k++) {
        const double *direction = l->directions + (size_t)k * (size_t)rows;
        vector_add(rows, (l->stretches[k] - 1) * vector_dot(rows, direction, fit), direction, fit);
    }
}

static void score_columns(const likelihood_t *l, jacobian_t *jacobian) {
    for (int axis = 0; axis < jacobian->columns; axis++)
        likelihood_score(l, jacobian_fit_column(jacobian, axis));
}

static jacobian_t scored_copy(const likelihood_t *l, const jacobian_t *jacobian, arena_t *arena) {
    jacobian_t copy;
    jacobian_init(&copy, jacobian->rows, jacobian->columns, arena);
    vector_copy(jacobian->rows * jacobian->columns, jacobian->fit, copy.fit);
    score_columns(l, &copy);
    return copy;
}

/* The residuals at the least chi-square of the linear problem, for the caller to free. */
static double *linear_minimum(const likelihood_t *l, const jacobian_t *jacobian, const double *x,
                              const double *fit) {
    const whole_t *w = l->whole;
    size_t n = (size_t)jacobian->columns;
    arena_t arena = {0};
    jacobian_t scored = scored_copy(l, jacobian, &arena);
    double *scores = arena_own(&arena, xmemdup(fit, (size_t)w->rows * sizeof *fit));
    likelihood_score(l, scores);
    double *step = arena_calloc(&arena, 3 * n, sizeof *step);
    double *low = step + n;
    double *high = low + n;
    for (size_t axis = 0; axis < n; axis++) {
        low[axis] = w->low[axis] - x[axis];
        high[axis] = w->high[axis] - x[axis];
    }
    jacobian_step(&scored, scores, w->sizes, RADIUS, low, high, step);
    vector_scale((int)n, -1, step);
    double *reached = jacobian_origin(jacobian, step, fit);
    arena_clear(&arena);
    return reached;
}

static void rescale_noise(likelihood_t *l, const scan_rows_t *rows, const double *fit,
                          const double *reached) {
    double before = 0;
    double after = 0;
    for (size_t row = rows->first; row < rows->first + rows->count; row++) {
        before += pow(first_inverse_noise(l, row) * fit[row], 2);
        after += pow(first_inverse_noise(l, row) * reached[row], 2);
    }
    for (size_t row = rows->first; after > 0 && row < rows->first + rows->count; row++)
        l->inverse_noises[row] = first_inverse_noise(l, row) * sqrt(before / after);
}

void likelihood_estimate_noise(likelihood_t *l, const jacobian_t *jacobian, const double *x,
                               const double *fit) {
    const scatter_t *s = scatter_of(l);
    for (int round = 0; s->rows.scan_count > 1 && round < REWEIGHTINGS; round++) {
        double *reached = linear_minimum(l, jacobian, x, fit);
        for (int i = 0; i < s->rows.scan_count; i++) {
            bool is_estimated = isfinite(s->scans[i].freedom);
            if (is_estimated &&
                s->scans[i].independent >= LEAST_POINTS_PER_AXIS * jacobian->columns)
                rescale_noise(l, &s->rows.scans[i], fit, reached);
        }
        free(reached);
    }
}

/* Of the scores along the first `count` left singular vectors; for the caller to free. */
static double *covariance_along(const likelihood_t *l, const svd_t *svd, size_t n, size_t count) {
    const scatter_t *s = scatter_of(l);
    size_t rows = s->rows.count;
    double *responses = xcalloc(count * rows, sizeof *responses);
    for (size_t row = 0; row < rows; row++)
        for (size_t k = 0; s->variances[row] > 0 && k < count; k++)
            responses[k * rows + row] = svd->left[row * n + k] / sqrt(s->variances[row]);
    double *covariance = xcalloc(count * count, sizeof *covariance);
    propagation_covariance(s, (int)count, responses, covariance);
    free(responses);
    return covariance;
}

static void find_stretches(likelihood_t *l, const jacobian_t *scored) {
    size_t rows = (size_t)scored->rows;
    size_t n = (size_t)scored->columns;
    svd_t svd = svd_decompose(scored->rows, scored->columns, scored->fit, l->whole->sizes);
    size_t count = 0;
    while (count < n && svd.values[count] > LEAST_SINGULAR * svd.values[0])
        count++;

    double *covariance = covariance_along(l, &svd, n, count);
    double *axes = xcalloc(count * count, sizeof *axes);
    l->direction_count = (int)count;
    l->stretches = arena_calloc(l->arena, count, sizeof(double));
    l->directions = arena_calloc(l->arena, count * rows, sizeof(double));
    if (count > 0)
        eigen_symmetric((int)count, covariance, l->stretches, axes);
    for (size_t k = 0; k < count; k++) {
        l->stretches[k] = l->stretches[k] > 0 ? 1 / sqrt(l->stretches[k]) : 1;
        for (size_t row = 0; row < rows; row++)
            for (size_t i = 0; i < count; i++)
                l->directions[k * rows + row] += svd.left[row * n + i] * axes[i * count + k];
    }
    free(axes);
    free(covariance);
    svd_free(&svd);
}

void likelihood_adjust(likelihood_t *l, jacobian_t *jacobian) {
    if (propagation_is_correlated(scatter_of(l))) {
        arena_t arena = {0};
        jacobian_t scored = scored_copy(l, jacobian, &arena);
        find_stretches(l, &scored);
        arena_clear(&arena);
    }
    score_columns(l, jacobian);
}
