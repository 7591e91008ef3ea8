#include "surrogate/kernels.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "util/mem.h"

/* The polynomial kernel. Its settings are the weights of these terms, of which the largest is 1,
 * and then the radial term's length. */
enum { LINEAR, BOWL, SEPARATE, QUADRATIC, CUBIC, RADIAL, NOISE, TERMS, LENGTH = TERMS };

static const double FIRST_LOG_WEIGHTS[TERMS] = {0, 0, -1, -2, -6, -4, -9};
static const gp_limits_t WEIGHT_LIMITS = {0.3, 3, -24, INFINITY};
static const double LEAST_LOG_LINEAR = -1;
static const gp_limits_t LENGTH_LIMITS = {0.05, 0.4, -2, 1.5};
/* Of each point's own kernel value, against rounding. */
static const double JITTER = 1e-13;

static gp_setting_t *polynomial_begin(int dimensions) {
    (void)dimensions;
    gp_setting_t *settings = xcalloc(TERMS + 1, sizeof *settings);
    for (int term = 0; term < TERMS; term++)
        settings[term].value = exp(FIRST_LOG_WEIGHTS[term]);
    settings[LENGTH].value = 1;
    return settings;
}

/* Gives the inner product of x with each of the first points, and the same for the squares of their
 * second coordinates. */
static void inner_products(const gp_t *gp, const double *x, int count, double *plain,
                           double *separate) {
    vec_fill(count, 0, plain);
    vec_fill(count, 0, separate);
    for (int axis = 0; axis < gp->dimensions; axis++)
        vec_add(count, x[axis], matrix_column(gp->points, axis), plain);
    for (int axis = gp->dimensions; axis < gp->points.columns; axis++) {
        const double *others = matrix_column(gp->points, axis);
        double factor = gp->dimensions * x[axis] * x[axis];
        for (int i = 0; i < count; i++)
            separate[i] += factor * others[i] * others[i];
    }
}

/* For two points with these inner products and squared lengths; all but the noise. */
static inline void find_terms(double product, double separate, double square_a, double square_b,
                              double length, double *terms) {
    double apart = square_a + square_b - 2 * product;
    terms[LINEAR] = 1 + product;
    terms[BOWL] = square_a * square_b;
    terms[SEPARATE] = separate;
    terms[QUADRATIC] = product * product;
    terms[CUBIC] = product * product * product;
    terms[RADIAL] = length * length / (length * length + apart);
}

static void polynomial_row(const gp_t *gp, const double *x, int count, double *row) {
    const gp_setting_t *s = gp->settings;
    double *separate = gp->work + 2 * (size_t)gp->points.rows;
    double square = vec_dot(gp->dimensions, x, x);
    inner_products(gp, x, count, row, separate);
    for (int i = 0; i < count; i++) {
        double t[TERMS];
        find_terms(row[i], separate[i], square, gp->squares[i], s[LENGTH].value, t);
        row[i] = s[LINEAR].value * t[LINEAR] + s[BOWL].value * t[BOWL] +
                 s[SEPARATE].value * t[SEPARATE] + s[QUADRATIC].value * t[QUADRATIC] +
                 s[CUBIC].value * t[CUBIC] + s[RADIAL].value * t[RADIAL];
    }
}

static double polynomial_nugget(const gp_t *gp, double own, double noise) {
    return JITTER * own + gp->settings[NOISE].value * noise;
}

static void polynomial_tune(gp_t *gp, matrix_t gradient) {
    gp_setting_t *s = gp->settings;
    int n = gp->points.rows;
    double by[TERMS + 1] = {0};
    double *x = vec_new(gp->points.columns);
    for (int j = 0; j < n; j++) {
        for (int axis = 0; axis < gp->points.columns; axis++)
            x[axis] = MATRIX_AT(gp->points, j, axis);
        inner_products(gp, x, j + 1, gp->work, gp->work + n);
        for (int i = 0; i <= j; i++) {
            double gain = (i == j ? 1 : 2) * MATRIX_AT(gradient, i, j);
            double t[TERMS];
            find_terms(gp->work[i], gp->work[n + i], gp->squares[j], gp->squares[i],
                       s[LENGTH].value, t);
            for (int term = 0; term < NOISE; term++)
                by[term] += gain * t[term];
            by[LENGTH] += gain * t[RADIAL] * (1 - t[RADIAL]);
        }
        by[NOISE] += MATRIX_AT(gradient, j, j) * gp->noises[j];
    }
    free(x);

    double largest = 0;
    for (int term = 0; term < TERMS; term++) {
        gp_climb(&s[term], by[term], WEIGHT_LIMITS);
        largest = fmax(largest, s[term].value);
    }
    for (int term = 0; term < TERMS; term++)
        s[term].value = fmax(s[term].value / largest,
                             exp(term == LINEAR ? LEAST_LOG_LINEAR : WEIGHT_LIMITS.least));
    gp_climb(&s[LENGTH], by[LENGTH], LENGTH_LIMITS);
}

const kernel_t polynomial_kernel = {polynomial_begin, polynomial_row, polynomial_nugget,
                                    polynomial_tune, NULL};

/* The product kernel. Its settings are each axis's length, and then the odds of each one's share.
 * They start from these, and are drawn back to them so firmly. */
static const double USUAL_LENGTH = 0.28;
static const double USUAL_ODDS = 2.7;
static const double PULL = 0.15;
static const gp_limits_t FACTOR_LIMITS = {0.05, 0.5, -6, 4};
static const double NUGGET = 1e-7;
/* The last setting, which only the noisy kernel heeds. */
static const double FIRST_NOISE = 1e-4;
static const gp_limits_t NOISE_LIMITS = {0.3, 2, -18, 0};
/* The distance of two values on a nominal axis. */
static const double APART = 0.5;

typedef struct {
    bool nominal;
    double sharpness, share;
    const double *points;
} factor_t;

static factor_t factor_of(const gp_t *gp, int axis) {
    double length = gp->settings[axis].value;
    double odds = gp->settings[gp->dimensions + axis].value;
    return (factor_t){gp->nominal && gp->nominal[axis], 1 / (length * length), odds / (1 + odds),
                      matrix_column(gp->points, axis)};
}

static inline double bump(factor_t f, double distance) {
    if (f.nominal && distance != 0)
        distance = APART;
    return 1 / (1 + f.sharpness * distance * distance);
}

static inline double factor_at(factor_t f, double distance) {
    return 1 - f.share + f.share * bump(f, distance);
}

static gp_setting_t *product_begin(int dimensions) {
    gp_setting_t *settings = xcalloc(2 * (size_t)dimensions + 1, sizeof *settings);
    settings[2 * (size_t)dimensions].value = FIRST_NOISE;
    for (int axis = 0; axis < dimensions; axis++) {
        settings[axis].value = USUAL_LENGTH;
        settings[dimensions + axis].value = USUAL_ODDS;
    }
    return settings;
}

static void product_row(const gp_t *gp, const double *x, int count, double *row) {
    vec_fill(count, 1, row);
    for (int axis = 0; axis < gp->dimensions; axis++) {
        factor_t f = factor_of(gp, axis);
        for (int i = 0; i < count; i++)
            row[i] *= factor_at(f, x[axis] - f.points[i]);
    }
}

static double product_nugget(const gp_t *gp, double own, double noise) {
    (void)gp;
    return NUGGET * own * noise;
}

static void product_tune(gp_t *gp, matrix_t gradient) {
    for (int axis = 0; axis < gp->dimensions; axis++) {
        factor_t f = factor_of(gp, axis);
        double by_length = 0;
        double by_share = 0;
        for (int j = 0; j < gp->points.rows; j++) {
            for (int i = 0; i < j; i++) {
                double b = bump(f, f.points[i] - f.points[j]);
                double gain = 2 * MATRIX_AT(gradient, i, j) * MATRIX_AT(gp->covariance, i, j) /
                              (1 - f.share + f.share * b);
                by_length += gain * f.share * 2 * b * (1 - b);
                by_share += gain * f.share * (1 - f.share) * (b - 1);
            }
        }
        gp_setting_t *length = &gp->settings[axis];
        gp_setting_t *odds = &gp->settings[gp->dimensions + axis];
        gp_climb(length, by_length - PULL * log(length->value / USUAL_LENGTH), FACTOR_LIMITS);
        gp_climb(odds, by_share - PULL * log(odds->value / USUAL_ODDS), FACTOR_LIMITS);
    }
}

const kernel_t product_kernel = {product_begin, product_row, product_nugget, product_tune, NULL};

static double noisy_nugget(const gp_t *gp, double own, double noise) {
    return gp->settings[2 * (size_t)gp->dimensions].value * own * noise;
}

static void noisy_tune(gp_t *gp, matrix_t gradient) {
    double by_noise = 0;
    for (int i = 0; i < gp->points.rows; i++)
        by_noise += MATRIX_AT(gradient, i, i) * gp->noises[i];
    product_tune(gp, gradient);
    gp_climb(&gp->settings[2 * (size_t)gp->dimensions], by_noise, NOISE_LIMITS);
}

const kernel_t noisy_product_kernel = {product_begin, product_row, noisy_nugget, noisy_tune, NULL};

double product_kernel_length(const gp_t *gp, int axis) {
    return gp->settings ? gp->settings[axis].value : USUAL_LENGTH;
}

double product_kernel_between(const gp_t *gp, const double *a, const double *b) {
    double product = 1;
    for (int axis = 0; axis < gp->dimensions; axis++)
        product *= factor_at(factor_of(gp, axis), a[axis] - b[axis]);
    return product;
}

void product_kernel_derive(const gp_t *gp, const double *x, int axis, double *row) {
    factor_t f = factor_of(gp, axis);
    for (int i = 0; i < gp->points.rows; i++) {
        double distance = x[axis] - f.points[i];
        double b = bump(f, distance);
        row[i] *= -2 * f.share * f.sharpness * distance * b * b / factor_at(f, distance);
    }
}

/* The growing kernel. After the noisy kernel's settings it has exp(growth) for the two parts of
 * each axis. At first one rises and the other falls. */
static const gp_limits_t GROWTH_LIMITS = {0.01, 1.5, -30, 30};
static const double FIRST_GROWTH = 1, GROWTH_PULL = 1.5;
/* With less noise at first, the growth is spent on steps and kinks. */
static const double FIRST_ROUGHNESS = 1e-2;

int growing_kernel_settings(int dimensions) {
    return 4 * dimensions + 1;
}

/* The parts of an axis are 2 axis and the next. */
static gp_setting_t *growth_of(const gp_t *gp, int part) {
    return &gp->settings[2 * gp->dimensions + 1 + part];
}

static gp_setting_t *growing_begin(int dimensions) {
    int count = growing_kernel_settings(dimensions);
    gp_setting_t *settings = xrealloc(product_begin(dimensions), (size_t)count * sizeof *settings);
    settings[2 * (size_t)dimensions].value = FIRST_ROUGHNESS;
    for (int i = count - 2 * dimensions; i < count; i++)
        settings[i] = (gp_setting_t){.value = exp(i % 2 ? FIRST_GROWTH : -FIRST_GROWTH)};
    return settings;
}

static double amplitude_at(const gp_t *gp, int part, double x) {
    bool is_nominal = gp->nominal && gp->nominal[part / 2];
    return M_SQRT1_2 * (is_nominal ? 1 : pow(growth_of(gp, part)->value, x - 0.5));
}

static matrix_t growing_prepare(const gp_t *gp) {
    matrix_t amplitudes = matrix_new(gp->points.rows, 2 * gp->dimensions);
    for (int part = 0; part < amplitudes.columns; part++)
        for (int i = 0; i < amplitudes.rows; i++)
            MATRIX_AT(amplitudes, i, part) =
                amplitude_at(gp, part, MATRIX_AT(gp->points, i, part / 2));
    return amplitudes;
}

static void multiply_by_factors(const gp_t *gp, int axis, double x, int count, double *row) {
    factor_t f = factor_of(gp, axis);
    const double *a = matrix_column(gp->prepared, 2 * axis), *b = a + gp->prepared.rows;
    double own_a = f.share * amplitude_at(gp, 2 * axis, x);
    double own_b = f.share * amplitude_at(gp, 2 * axis + 1, x);
    for (int i = 0; i < count; i++)
        row[i] *= 1 - f.share + (own_a * a[i] + own_b * b[i]) * bump(f, x - f.points[i]);
}

static void growing_row(const gp_t *gp, const double *x, int count, double *row) {
    vec_fill(count, 1, row);
    for (int axis = 0; axis < gp->dimensions; axis++)
        multiply_by_factors(gp, axis, x[axis], count, row);
}

static void growing_tune(gp_t *gp, matrix_t gradient) {
    int n = gp->points.rows;
    double by_noise = 0;
    for (int i = 0; i < n; i++)
        by_noise += MATRIX_AT(gradient, i, i) * MATRIX_AT(gp->covariance, i, i);
    gp_climb(&gp->settings[2 * (size_t)gp->dimensions], by_noise, NOISE_LIMITS);

    for (int axis = 0; axis < gp->dimensions; axis++) {
        factor_t f = factor_of(gp, axis);
        const double *a = matrix_column(gp->prepared, 2 * axis), *b = a + n;
        double by_length = 0, by_share = 0, by_growth[2] = {0};
        for (int j = 0; j < n; j++) {
            for (int i = 0; i <= j; i++) {
                double near = bump(f, f.points[i] - f.points[j]);
                double of_a = f.share * a[i] * a[j] * near, of_b = f.share * b[i] * b[j] * near;
                double gain = (i == j ? 1 : 2) * MATRIX_AT(gradient, i, j) *
                              MATRIX_AT(gp->covariance, i, j) / (1 - f.share + of_a + of_b);
                by_length += gain * (of_a + of_b) * 2 * (1 - near);
                by_share += gain * (1 - f.share) * (of_a + of_b - f.share);
                by_growth[0] += gain * of_a * (f.points[i] + f.points[j] - 1);
                by_growth[1] += gain * of_b * (f.points[i] + f.points[j] - 1);
            }
        }
        gp_setting_t *length = &gp->settings[axis], *odds = &gp->settings[gp->dimensions + axis];
        gp_climb(length, by_length - PULL * log(length->value / USUAL_LENGTH), FACTOR_LIMITS);
        gp_climb(odds, by_share - PULL * log(odds->value / USUAL_ODDS), FACTOR_LIMITS);
        for (int k = 0; k < 2; k++) {
            gp_setting_t *growth = growth_of(gp, 2 * axis + k);
            gp_climb(growth, by_growth[k] - GROWTH_PULL * log(growth->value), GROWTH_LIMITS);
        }
    }
}

const kernel_t growing_kernel = {growing_begin, growing_row, noisy_nugget, growing_tune,
                                 growing_prepare};

double growing_kernel_noise(const gp_t *gp) {
    return gp->settings[2 * (size_t)gp->dimensions].value;
}

void growing_kernel_factors(const gp_t *gp, int axis, double x, double *factors) {
    vec_fill(gp->points.rows, 1, factors);
    multiply_by_factors(gp, axis, x, gp->points.rows, factors);
}
