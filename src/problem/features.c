#include "problem/features.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "util/mem.h"

/* A shape that the fit can make by itself, but for this share of its square, is no feature. */
static const double LEAST_LEFT = 1e-6;

/* A shape's products with itself, with the residuals, and with each direction. */
typedef struct {
    double square, with_residuals;
    double *with_directions;
} products_t;

static void clear_products(const fitted_scan_t *scan, products_t *p) {
    p->square = p->with_residuals = 0;
    vec_fill(scan->directions.columns, 0, p->with_directions);
}

static void add_row(const fitted_scan_t *scan, int row, double height, products_t *p) {
    p->square += height * height;
    p->with_residuals += height * scan->residuals[row];
    for (int k = 0; k < scan->directions.columns; k++)
        p->with_directions[k] += height * MATRIX_AT(scan->directions, row, k);
}

/* If so, the feature gets its height and gain, and the caller sets the shape. */
static bool is_better(const fitted_scan_t *scan, const products_t *p, feature_t *best) {
    double left =
        p->square - vec_dot(scan->directions.columns, p->with_directions, p->with_directions);
    if (!(left > LEAST_LEFT * p->square && pow(p->with_residuals, 2) / left > best->gain))
        return false;
    best->height = p->with_residuals / left;
    best->gain = best->height * p->with_residuals;
    return true;
}

static feature_t offset(const fitted_scan_t *scan, products_t *p) {
    int n = scan->directions.rows;
    feature_t feature = {vec_new(n), .choices = 1};
    clear_products(scan, p);
    for (int row = 0; row < n; row++) {
        feature.shape[row] = 1 / scan->deviations[row];
        add_row(scan, row, feature.shape[row], p);
    }
    is_better(scan, p, &feature);
    return feature;
}

static feature_t best_step(const fitted_scan_t *scan, products_t *p) {
    int n = scan->directions.rows;
    feature_t best = {vec_new(n), .choices = n / 2.0};
    int length = 0;
    clear_products(scan, p);
    for (int row = 0; row < n - 2; row++) {
        add_row(scan, row, 1, p);
        if (row >= 2 && is_better(scan, p, &best))
            length = row + 1;
    }
    vec_fill(length, 1, best.shape);
    return best;
}

static double bell(int row, int middle, double width) {
    return exp(-pow((row - middle) / width, 2) / 2);
}

static feature_t best_peak(const fitted_scan_t *scan, products_t *p) {
    int n = scan->directions.rows;
    feature_t best = {vec_new(n), .choices = n};
    int best_middle = 0;
    double best_width = 1;
    for (int step = 0; pow(1.3, step) < n / 10.0; step++) {
        double width = pow(1.3, step);
        for (int middle = 0; middle < n; middle += 1 + (int)(width / 4)) {
            clear_products(scan, p);
            int end = (int)fmin(n, middle + 3 * width + 1);
            for (int row = (int)fmax(0, middle - 3 * width); row < end; row++)
                add_row(scan, row, bell(row, middle, width), p);
            if (is_better(scan, p, &best)) {
                best_middle = middle;
                best_width = width;
            }
        }
    }
    for (int row = 0; row < n; row++)
        best.shape[row] = bell(row, best_middle, best_width);
    return best;
}

/* The curve is scaled to run from 0 to 1, and then from 1 to 0. */
static feature_t best_bend(const fitted_scan_t *scan, products_t *p) {
    static const double powers[] = {0.5, 2, 3, 5, 9, 16};
    int n = scan->directions.rows;
    feature_t best = {vec_new(n), .choices = 4};
    double ends[2] = {0};
    if (scan->curve)
        gsl_stats_minmax(&ends[0], &ends[1], scan->curve, 1, (size_t)n);
    double *shape = vec_new(n);
    for (int k = 0; scan->curve && ends[1] > ends[0] && k < 2 * COUNT_OF(powers); k++) {
        clear_products(scan, p);
        for (int row = 0; row < n; row++) {
            double share = fabs(scan->curve[row] - ends[k % 2]) / (ends[1] - ends[0]);
            shape[row] = pow(share, powers[k / 2]) / scan->deviations[row];
            add_row(scan, row, shape[row], p);
        }
        if (is_better(scan, p, &best))
            vec_copy(n, shape, best.shape);
    }
    free(shape);
    return best;
}

void features_find(const fitted_scan_t *scan, feature_t features[FEATURE_KINDS]) {
    products_t products = {.with_directions = vec_new(scan->directions.columns)};
    features[0] = best_step(scan, &products);
    features[1] = best_peak(scan, &products);
    features[2] = best_bend(scan, &products);
    features[3] = offset(scan, &products);
    free(products.with_directions);
}
