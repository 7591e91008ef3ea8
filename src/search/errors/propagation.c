#include "search/errors/propagation.h"

#include <math.h>
#include <stdlib.h>

#include "fit/fourier.h"
#include "fit/modulation.h"
#include "search/numeric/vector.h"

/* Whether a scan's noise is followed back to its points. */
static bool is_traced(const scatter_t *s, int index) {
    const scan_rows_t *rows = &s->rows.scans[index];
    if (rows->scan->fourier.matrix)
        return rows->scan->points.sigma != NULL;
    bool has_own_count =
        rows->scan->rfactor == RFACTOR_PENDRY || s->scans[index].independent < (double)rows->count;
    return rows->scan->modulation.of_data && !has_own_count;
}

bool propagation_is_correlated(const scatter_t *s) {
    for (int i = 0; i < s->rows.scan_count; i++)
        if (is_traced(s, i) || s->scans[i].memory > 0)
            return true;
    return false;
}

/* The correlation of two rows is `memory` to the power of their distance. */
static void apply_memory(const scatter_t *s, int index, const double *x, double *result) {
    const scan_rows_t *rows = &s->rows.scans[index];
    double memory = s->scans[index].memory;
    double share = s->scans[index].independent / (double)rows->count;
    size_t end = rows->first + rows->count;
    double before = 0;
    double after = 0;
    for (size_t row = rows->first; row < end; row++) {
        before = memory * before + sqrt(s->variances[row]) * x[row];
        result[row] = before;
    }
    for (size_t row = end; row-- > rows->first;) {
        result[row] = share * sqrt(s->variances[row]) * (result[row] + after);
        after = memory * (after + sqrt(s->variances[row]) * x[row]);
    }
}

/* Multiplies by the covariance matrix of the rows that are not traced. */
static void apply_covariance(const scatter_t *s, const double *x, double *result) {
    for (size_t row = 0; row < s->rows.count; row++)
        result[row] = s->variances[row] * x[row];
    for (int i = 0; i < s->rows.scan_count; i++) {
        const scan_rows_t *rows = &s->rows.scans[i];
        if (is_traced(s, i))
            memset(result + rows->first, 0, rows->count * sizeof *result);
        else if (s->scans[i].memory > 0)
            apply_memory(s, i, x, result);
    }
}

/* Per point, for the caller to free. Without deviations, a point that has no weight is taken to be
 * as noisy as the others are on average. */
static double *point_deviations(const scatter_t *s, const scan_rows_t *rows) {
    const measurement_t *points = &rows->scan->points;
    if (points->sigma)
        return xmemdup(points->sigma, points->count * sizeof(double));

    double *deviations = xcalloc(points->count, sizeof *deviations);
    double mean = 0;
    for (size_t k = 0; k < rows->count; k++) {
        size_t row = rows->first + k;
        deviations[rows->points[k]] =
            s->factors[row] > 0 ? sqrt(s->variances[row]) / s->factors[row] : 0;
        mean += deviations[rows->points[k]] / (double)rows->count;
    }
    for (size_t point = 0; point < points->count; point++)
        if (points->weight[point] == 0)
            deviations[point] = mean;
    return deviations;
}

/* Gives by how much a quantity changes with one deviation of each point. */
static void trace(const scatter_t *s, int index, const double *deviations, const double *response,
                  double *changes) {
    const scan_rows_t *rows = &s->rows.scans[index];
    const scan_t *scan = rows->scan;
    const double *of_rows = scan->fourier.matrix ? scan->data.sigma : deviations;
    /* The variances allow for oversampling, which tracing accounts for by itself. */
    double share = s->scans[index].independent / (double)rows->count;

    double *slopes = xcalloc(scan->data.count, sizeof *slopes);
    for (size_t k = 0; k < rows->count; k++) {
        size_t row = rows->first + k;
        if (of_rows[rows->points[k]] != 0)
            slopes[rows->points[k]] =
                response[row] * sqrt(share * s->variances[row]) / of_rows[rows->points[k]];
    }
    if (scan->fourier.matrix)
        fourier_pull_back(scan, slopes, changes);
    else
        memcpy(changes, slopes, scan->data.count * sizeof *slopes);
    free(slopes);

    if (scan->modulation.of_data)
        modulation_pull_back(&scan->modulation, &scan->positions, scan->intensity, changes);
    for (size_t point = 0; point < scan->points.count; point++)
        changes[point] *= deviations[point];
}

static void add_traced(const scatter_t *s, int index, int n, const double *responses,
                       double *covariance) {
    size_t points = s->rows.scans[index].scan->points.count;
    double *deviations = point_deviations(s, &s->rows.scans[index]);
    double *changes = xcalloc((size_t)n * points, sizeof *changes);
    double *part = xcalloc((size_t)n * (size_t)n, sizeof *part);
    for (size_t a = 0; a < (size_t)n; a++)
        trace(s, index, deviations, responses + a * s->rows.count, changes + a * points);
    vector_gram((int)points, n, changes, part);
    vector_add(n * n, 1, part, covariance);
    free(part);
    free(changes);
    free(deviations);
}

void propagation_covariance(const scatter_t *s, int n, const double *responses,
                            double *covariance) {
    size_t rows = s->rows.count;
    double *spread = xcalloc(rows, sizeof *spread);
    for (int a = 0; a < n; a++) {
        apply_covariance(s, responses + (size_t)a * rows, spread);
        for (int b = 0; b <= a; b++)
            covariance[a * n + b] = covariance[b * n + a] =
                vector_quick_dot((int)rows, spread, responses + (size_t)b * rows);
    }
    free(spread);
    for (int i = 0; i < s->rows.scan_count; i++)
        if (is_traced(s, i))
            add_traced(s, i, n, responses, covariance);
}
