#include "search/numeric/kriging.h"

#include <gsl/gsl_linalg.h>
#include <stdlib.h>

#include "search/numeric/vector.h"
#include "util/mem.h"

/* A step grows so while its direction holds, and halves when that turns. */
static const double STEP_GROWTH = 1.3;

void kriging_clear(kriging_t *k) {
    free(k->root);
    free(k->inverse);
    free(k->weights);
    *k = (kriging_t){0};
}

static double *row(const kriging_t *k, double *matrix, int index) {
    return matrix + (size_t)index * (size_t)k->count;
}

static void invert(kriging_t *k) {
    int n = k->count;
    gsl_matrix_view root = gsl_matrix_view_array(k->root, (size_t)n, (size_t)n);
    gsl_linalg_tri_invert(CblasLower, CblasNonUnit, &root.matrix);

    double *columns = xcalloc((size_t)n * (size_t)n, sizeof *columns);
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            columns[j * n + i] = k->root[i * n + j];
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            k->inverse[i * n + j] = k->inverse[j * n + i] =
                vector_quick_dot(n - i, row(k, columns, i) + i, row(k, columns, j) + i);
    free(columns);
}

bool kriging_solve(kriging_t *k, int count, const double *kernel, int outputs,
                   const double *values) {
    size_t n = (size_t)count;
    kriging_clear(k);
    k->count = count;
    k->outputs = outputs;
    k->root = xmemdup(kernel, n * n * sizeof(double));
    k->inverse = xcalloc(n * n, sizeof(double));
    k->weights = xmemdup(values, n * (size_t)outputs * sizeof(double));
    if (!vector_factor(count, k->root))
        return false;
    for (int output = 0; output < outputs; output++)
        vector_solve(count, k->root, row(k, k->weights, output));
    k->fitness = vector_quick_dot(count * outputs, values, k->weights);
    invert(k);
    return true;
}

double *kriging_slopes(const kriging_t *k) {
    int n = k->count;
    int d = k->outputs;
    double *by_point = xcalloc((size_t)n * (size_t)d, sizeof *by_point);
    for (int output = 0; output < d; output++)
        for (int i = 0; i < n; i++)
            by_point[i * d + output] = k->weights[output * n + i];

    double *slopes = xcalloc((size_t)n * (size_t)n, sizeof *slopes);
    for (int i = 0; k->fitness > 0 && i < n; i++) {
        for (int j = 0; j <= i; j++) {
            double fit = vector_quick_dot(d, &by_point[(size_t)i * (size_t)d],
                                          &by_point[(size_t)j * (size_t)d]);
            slopes[i * n + j] = (i == j ? 1 : 2) * (n * fit / k->fitness - k->inverse[i * n + j]);
        }
    }
    free(by_point);
    return slopes;
}

double kriging_explained(const kriging_t *k, const double *kernel) {
    double sum = 0;
    for (int i = 0; i < k->count; i++) {
        double part = vector_quick_dot(i + 1, row(k, k->root, i), kernel);
        sum += part * part;
    }
    return sum;
}

void tuning_climb(tuning_t *t, double slope, interval_t steps, interval_t values) {
    if (slope == 0 || isnan(slope))
        return;
    if (t->step == 0)
        t->step = steps.high / 2;
    else
        t->step *= slope * t->last_slope > 0 ? STEP_GROWTH : 0.5;
    t->step = interval_clamp(t->step, steps.low, steps.high);
    t->value = interval_clamp(t->value + copysign(t->step, slope), values.low, values.high);
    t->last_slope = slope;
}
