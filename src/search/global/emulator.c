#include "search/global/emulator.h"

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "search/numeric/eigen.h"
#include "search/numeric/vector.h"

/* What the kernel's settings start from and are drawn back to, and how firmly. */
static const double USUAL_LENGTH = 0.28;
static const double USUAL_ODDS = 2.7;
static const double PULL = 0.15;
static const interval_t STEPS = {0.05, 0.5};
static const interval_t SETTINGS = {-6, 4};
static const double NUGGET = 1e-7;

/* The share of the best misfit so far that may be the model's own fault, or noise. */
static const double MISMATCH = 0.6;
/* Of Student's distribution. With more, one view that is wrong outvotes the others. */
static const double FREEDOM = 4;
/* The distance of two choices. */
static const double APART = 0.5;

void emulator_init(emulator_t *e, int dimensions, const bool *nominal, double least_variance,
                   arena_t *arena) {
    *e = (emulator_t){
        .dimensions = dimensions,
        .least_variance = least_variance,
        .nominal = nominal,
        .lengths = arena_calloc(arena, (size_t)dimensions, sizeof(tuning_t)),
        .shares = arena_calloc(arena, (size_t)dimensions, sizeof(tuning_t)),
    };
    for (int axis = 0; axis < dimensions; axis++) {
        e->lengths[axis].value = log(USUAL_LENGTH);
        e->shares[axis].value = log(USUAL_ODDS);
    }
}

void emulator_clear(emulator_t *e) {
    kriging_clear(&e->kriging);
    double **arrays[] = {&e->points, &e->weights, &e->means, &e->variances, &e->kernel};
    for (int i = 0; i < COUNT_OF(arrays); i++) {
        free(*arrays[i]);
        *arrays[i] = NULL;
    }
    e->count = 0;
}

double emulator_length(const emulator_t *e, int axis) {
    return exp(e->lengths[axis].value);
}

/* One axis's factor of the kernel. */
typedef struct {
    bool nominal;
    double sharpness, share;
    const double *points;
} factor_t;

static factor_t factor_of(const emulator_t *e, int axis) {
    return (factor_t){
        .nominal = e->nominal[axis],
        .sharpness = exp(-2 * e->lengths[axis].value),
        .share = 1 / (1 + exp(-e->shares[axis].value)),
        .points = e->points + (size_t)axis * (size_t)e->count,
    };
}

static inline double bump(factor_t f, double distance) {
    if (f.nominal && distance != 0)
        distance = APART;
    return 1 / (1 + f.sharpness * distance * distance);
}

static inline double factor_at(factor_t f, double distance) {
    return 1 - f.share + f.share * bump(f, distance);
}

static void fill_kernel_row(const emulator_t *e, const double *x, double *row) {
    for (int i = 0; i < e->count; i++)
        row[i] = 1;
    for (int axis = 0; axis < e->dimensions; axis++) {
        factor_t f = factor_of(e, axis);
        for (int i = 0; i < e->count; i++)
            row[i] *= factor_at(f, x[axis] - f.points[i]);
    }
}

static void fill_kernel(const emulator_t *e, double *kernel) {
    int n = e->count;
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= i; j++)
            kernel[i * n + j] = i == j ? 1 + NUGGET : 1;
    for (int axis = 0; axis < e->dimensions; axis++) {
        factor_t f = factor_of(e, axis);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < i; j++)
                kernel[i * n + j] *= factor_at(f, f.points[i] - f.points[j]);
    }
}

static void tune(emulator_t *e, const double *kernel) {
    int n = e->count;
    double *slopes = kriging_slopes(&e->kriging);
    for (int axis = 0; axis < e->dimensions; axis++) {
        factor_t f = factor_of(e, axis);
        double by_length = 0;
        double by_share = 0;
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < i; j++) {
                double b = bump(f, f.points[i] - f.points[j]);
                double gain = slopes[i * n + j] * kernel[i * n + j] / (1 - f.share + f.share * b);
                by_length += gain * 2 * b * (1 - b);
                by_share += gain * (b - 1);
            }
        }
        by_length = by_length * f.share - PULL * (e->lengths[axis].value - log(USUAL_LENGTH));
        by_share =
            by_share * f.share * (1 - f.share) - PULL * (e->shares[axis].value - log(USUAL_ODDS));
        tuning_climb(&e->lengths[axis], by_length, STEPS, SETTINGS);
        tuning_climb(&e->shares[axis], by_share, STEPS, SETTINGS);
    }
    free(slopes);
}

/* Turns the weights and the means to the directions in which the view varies independently. */
static bool find_directions(emulator_t *e, const double *centred, const double *means) {
    int d = e->size;
    size_t n = (size_t)e->count;
    double *covariance = xcalloc(2 * (size_t)d * (size_t)d, sizeof *covariance);
    double *axes = covariance + (size_t)d * (size_t)d;
    for (int a = 0; a < d; a++)
        for (int b = 0; b <= a; b++)
            covariance[a * d + b] = covariance[b * d + a] =
                vector_quick_dot(e->count, centred + (size_t)a * n,
                                 e->kriging.weights + (size_t)b * n) /
                e->count;
    e->variances = xcalloc((size_t)d, sizeof(double));
    eigen_symmetric(d, covariance, e->variances, axes);

    double largest = gsl_stats_max(e->variances, 1, (size_t)d);
    e->means = xcalloc((size_t)d, sizeof(double));
    e->weights = xcalloc((size_t)d * n, sizeof(double));
    vector_turn_back(d, axes, means, e->means);
    for (int k = 0; k < d; k++) {
        e->variances[k] = fmax(e->variances[k], 0) + e->least_variance * largest;
        for (int a = 0; a < d; a++)
            vector_add(e->count, axes[a * d + k], e->kriging.weights + (size_t)a * n,
                       e->weights + (size_t)k * n);
    }
    free(covariance);
    return largest > 0 && isfinite(largest);
}

/* Gives `count` numbers for each of the view's, less their mean and in units of the best misfit. */
static double *centre(emulator_t *e, const double *const *differences, double *means) {
    double least = INFINITY;
    double most = 0;
    for (int i = 0; i < e->count; i++) {
        least = fmin(least, vector_length(e->size, differences[i]));
        most = fmax(most, vector_length(e->size, differences[i]));
    }
    double unit = fmax(least, NUGGET * most);
    e->mismatch = MISMATCH / e->size;

    double *centred = xcalloc((size_t)e->size * (size_t)e->count, sizeof *centred);
    for (int k = 0; unit > 0 && k < e->size; k++) {
        for (int i = 0; i < e->count; i++)
            means[k] += differences[i][k] / unit / e->count;
        for (int i = 0; i < e->count; i++)
            centred[k * e->count + i] = differences[i][k] / unit - means[k];
    }
    return centred;
}

bool emulator_fit(emulator_t *e, int count, const double *const *points, int size,
                  const double *const *differences, int steps) {
    size_t n = (size_t)count;
    /* The first step is taken from the last fit, which saves a factorisation. */
    if (e->count > 0 && steps-- > 0)
        tune(e, e->kernel);
    emulator_clear(e);
    e->count = count;
    e->size = size;
    e->kernel = xcalloc(n * (n + 1), sizeof(double));
    e->points = xcalloc(n * (size_t)e->dimensions, sizeof(double));
    for (int axis = 0; axis < e->dimensions; axis++)
        for (int i = 0; i < count; i++)
            e->points[axis * count + i] = points[i][axis];

    double *means = xcalloc((size_t)size, sizeof *means);
    double *centred = centre(e, differences, means);
    bool solved;
    for (;;) {
        fill_kernel(e, e->kernel);
        solved = kriging_solve(&e->kriging, count, e->kernel, size, centred);
        if (!solved || steps-- <= 0)
            break;
        tune(e, e->kernel);
    }
    solved = solved && find_directions(e, centred, means);
    free(centred);
    free(means);
    if (!solved)
        emulator_clear(e);
    return solved;
}

static double *kernel_row(const emulator_t *e, const double *x) {
    double *row = e->kernel + (size_t)e->count * (size_t)e->count;
    fill_kernel_row(e, x, row);
    return row;
}

static double doubt_of(const emulator_t *e, const double *row) {
    return fmax(1 - kriging_explained(&e->kriging, row), NUGGET);
}

double emulator_doubt(const emulator_t *e, const double *x) {
    return doubt_of(e, kernel_row(e, x));
}

double emulator_surprise(const emulator_t *e, const double *x) {
    enum { FACTORS_PER_LOGARITHM = 8 };
    const double *row = kernel_row(e, x);
    double doubt = doubt_of(e, row);
    double squares = 0;
    double volume = 0;
    double product = 1;
    for (int k = 0; k < e->size; k++) {
        double mean = e->means[k] +
                      vector_quick_dot(e->count, row, e->weights + (size_t)k * (size_t)e->count);
        double variance = doubt * e->variances[k] + e->mismatch;
        squares += mean * mean / variance;
        product *= variance;
        if ((k + 1) % FACTORS_PER_LOGARITHM == 0 || k + 1 == e->size) {
            volume += log(product);
            product = 1;
        }
    }
    return (FREEDOM + e->size) * log1p(squares / FREEDOM) + volume;
}

double emulator_correlation(const emulator_t *e, const double *a, const double *b) {
    double correlation = 1;
    for (int axis = 0; axis < e->dimensions; axis++)
        correlation *= factor_at(factor_of(e, axis), a[axis] - b[axis]);
    return correlation;
}

void emulator_slope_weights(const emulator_t *e, const double *x, int axis, double *weights) {
    double *row = kernel_row(e, x);
    factor_t f = factor_of(e, axis);
    for (int i = 0; i < e->count; i++) {
        double distance = x[axis] - f.points[i];
        double b = bump(f, distance);
        row[i] *= -2 * f.share * f.sharpness * distance * b * b / factor_at(f, distance);
    }
    vector_turn(e->count, e->kriging.inverse, row, weights);
    double mean = gsl_stats_mean(weights, 1, (size_t)e->count);
    for (int i = 0; i < e->count; i++)
        weights[i] -= mean;
}
