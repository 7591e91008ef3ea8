#include "search/numeric/surface.h"

#include <stdlib.h>

#include "search/numeric/vector.h"
#include "util/mem.h"

/* The logarithms of the terms' weights: at first, and at least. The largest is 0. */
static const double FIRST_WEIGHTS[TERM_COUNT] = {0, 0, -1, -2, -6, -4, -9};
static const double LEAST_WEIGHT = -24;
static const interval_t WEIGHT_STEPS = {0.3, 3};
static const double LEAST_LINEAR_WEIGHT = -1;
static const interval_t LENGTH_STEPS = {0.05, 0.4};
static const interval_t LENGTHS = {-2, 1.5};
/* Of each point's own kernel value, against rounding. */
static const double JITTER = 1e-13;

static size_t stride(const surface_t *s) {
    return 2 * (size_t)s->dimensions + 1;
}

static void prepare(const surface_t *s, const double *point, double *prepared) {
    int n = s->dimensions;
    for (int i = 0; i < n; i++) {
        prepared[i] = point[i];
        prepared[n + i] = point[n + i] * point[n + i];
    }
    prepared[2 * (size_t)n] = vector_quick_dot(n, point, point);
}

typedef struct {
    double weights[TERM_COUNT];
    double sharpness;
} settings_t;

static settings_t settings_of(const surface_t *s) {
    settings_t settings = {.sharpness = exp(-2 * s->length.value)};
    for (int term = 0; term < TERM_COUNT; term++)
        settings.weights[term] = exp(s->weights[term].value);
    return settings;
}

/* Gives the terms for two prepared points, and returns their weighted sum. In the noise's place is
 * the slope of the radial term along the logarithm of its length. */
static inline double find_terms(int n, const settings_t *settings, const double *a, const double *b,
                                double *terms) {
    double product = vector_quick_dot(n, a, b);
    double square_a = a[2 * (size_t)n];
    double square_b = b[2 * (size_t)n];
    terms[TERM_LINEAR] = 1 + product;
    terms[TERM_BOWL] = square_a * square_b;
    terms[TERM_SEPARATE] = n * vector_quick_dot(n, a + n, b + n);
    terms[TERM_QUADRATIC] = product * product;
    terms[TERM_CUBIC] = product * product * product;
    double square = fmax(square_a + square_b - 2 * product, 0) * settings->sharpness;
    terms[TERM_RADIAL] = 1 / (1 + square);
    terms[TERM_NOISE] = 2 * terms[TERM_RADIAL] * (1 - terms[TERM_RADIAL]);
    double sum = 0;
    for (int term = 0; term < TERM_NOISE; term++)
        sum += settings->weights[term] * terms[term];
    return sum;
}

static const double *point_of(const surface_t *s, int index) {
    return s->points + (size_t)index * stride(s);
}

static bool solve(surface_t *s, const samples_t *samples, int outputs) {
    int n = s->count;
    settings_t settings = settings_of(s);
    double *kernel = xcalloc((size_t)n * (size_t)n, sizeof *kernel);
    for (int i = 0; i < n; i++) {
        double terms[TERM_COUNT];
        for (int j = 0; j <= i; j++)
            kernel[i * n + j] =
                find_terms(s->dimensions, &settings, point_of(s, i), point_of(s, j), terms);
        kernel[i * n + i] +=
            JITTER * kernel[i * n + i] + settings.weights[TERM_NOISE] * samples->noises[i];
    }
    bool solved = kriging_solve(&s->kriging, n, kernel, outputs, samples->values);
    free(kernel);
    return solved;
}

static void tune(surface_t *s, const samples_t *samples) {
    int n = s->count;
    settings_t settings = settings_of(s);
    double *slopes = kriging_slopes(&s->kriging);
    double by_term[TERM_COUNT] = {0};
    double by_length = 0;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            double terms[TERM_COUNT];
            find_terms(s->dimensions, &settings, point_of(s, i), point_of(s, j), terms);
            for (int term = 0; term < TERM_NOISE; term++)
                by_term[term] += slopes[i * n + j] * terms[term];
            by_length += slopes[i * n + j] * terms[TERM_NOISE];
        }
        by_term[TERM_NOISE] += slopes[i * n + i] * samples->noises[i];
    }
    free(slopes);

    double largest = -INFINITY;
    for (int term = 0; term < TERM_COUNT; term++) {
        tuning_climb(&s->weights[term], by_term[term], WEIGHT_STEPS,
                     (interval_t){LEAST_WEIGHT, INFINITY});
        largest = fmax(largest, s->weights[term].value);
    }
    for (int term = 0; term < TERM_COUNT; term++)
        s->weights[term].value = fmax(s->weights[term].value - largest, LEAST_WEIGHT);
    s->weights[TERM_LINEAR].value = fmax(s->weights[TERM_LINEAR].value, LEAST_LINEAR_WEIGHT);
    tuning_climb(&s->length, by_length, LENGTH_STEPS, LENGTHS);
}

void surface_clear(surface_t *s) {
    kriging_clear(&s->kriging);
    free(s->points);
    free(s->row);
    s->points = s->row = NULL;
    s->count = 0;
}

bool surface_fit(surface_t *s, const samples_t *samples, int tuning_steps) {
    surface_clear(s);
    for (int term = 0; !s->tuned && term < TERM_COUNT; term++)
        s->weights[term] = (tuning_t){.value = FIRST_WEIGHTS[term]};
    s->tuned = true;
    s->count = samples->count;
    s->points = xcalloc((size_t)s->count * stride(s), sizeof(double));
    s->row = xcalloc((size_t)s->count + stride(s), sizeof(double));
    for (size_t i = 0; i < (size_t)s->count; i++)
        prepare(s, samples->points + 2 * i * (size_t)s->dimensions, s->points + i * stride(s));

    for (int step = 0; step < tuning_steps && solve(s, samples, samples->tuned_outputs); step++)
        tune(s, samples);
    if (solve(s, samples, samples->outputs))
        return true;
    s->tuned = false;
    return false;
}

void surface_at(const surface_t *s, const double *point, double *values) {
    settings_t settings = settings_of(s);
    double *prepared = s->row + s->count;
    prepare(s, point, prepared);
    for (int i = 0; i < s->count; i++) {
        double terms[TERM_COUNT];
        s->row[i] = find_terms(s->dimensions, &settings, prepared, point_of(s, i), terms);
    }
    for (int output = 0; output < s->kriging.outputs; output++)
        values[output] = vector_quick_dot(s->count, s->row,
                                          s->kriging.weights + (size_t)output * (size_t)s->count);
}

double surface_surprise(const surface_t *s, int output, int point) {
    return s->kriging.weights[output * s->count + point] /
           s->kriging.inverse[point * s->count + point];
}
