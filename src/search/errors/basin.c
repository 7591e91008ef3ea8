#include "search/errors/basin.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "search/numeric/vector.h"

/* Directions are added until no model has more than this left outside them, in units of the noise.
 * The square of what is left has a surface of its own. */
static const double NEGLIGIBLE = 0.05;
/* A model is typical if its chi-square is among that of this share of a normal posterior. */
static const double TYPICAL_SHARE = 0.99;
enum { MAX_DIRECTIONS = 40, FIRST_TUNING_STEPS = 12, TUNING_STEPS = 4 };

void basin_init(basin_t *b, int dimensions, int rows, int outputs, arena_t *arena) {
    size_t n = (size_t)dimensions;
    *b = (basin_t){
        .dimensions = dimensions,
        .rows = rows,
        .outputs = outputs,
        .shape = {dimensions, arena_calloc(arena, n, sizeof(double)),
                  arena_calloc(arena, n * n, sizeof(double))},
        .surface.dimensions = dimensions,
        .origin = arena_calloc(arena, MAX_DIRECTIONS + 1, sizeof(double)),
        .work = arena_calloc(arena, 2 * n + MAX_DIRECTIONS + 1 + (size_t)outputs, sizeof(double)),
        .forecasts = arena_calloc(arena, (size_t)outputs, sizeof(forecast_t)),
    };
}

void basin_clear(basin_t *b) {
    surface_clear(&b->surface);
    for (int i = 0; i < b->outputs; i++)
        forecast_clear(&b->forecasts[i]);
    buf_free(&b->points);
    buf_free(&b->residuals);
    buf_free(&b->values);
}

void basin_add(basin_t *b, const double *x, const double *residuals, const double *values) {
    buf_add(&b->points, x, (size_t)b->dimensions * sizeof *x);
    buf_add(&b->residuals, residuals, (size_t)b->rows * sizeof *residuals);
    buf_add(&b->values, values, (size_t)b->outputs * sizeof *values);
    b->count++;
}

static const double *numbers_of(const buf_t *buf, int index, int size) {
    return (const double *)buf->data + (size_t)index * (size_t)size;
}

/* The surface's two sets of coordinates; it needs no second one. */
static double *locate(const basin_t *b, const double *x) {
    normal_whiten(&b->shape, x, b->work);
    vector_scale(b->dimensions, 1 / sqrt(b->dimensions), b->work);
    return b->work;
}

double basin_radius(const basin_t *b, const double *x) {
    return vector_length(b->dimensions, locate(b, x));
}

double basin_distance(const basin_t *b, const double *one, const double *other) {
    double *moved = b->work + b->dimensions;
    for (int i = 0; i < b->dimensions; i++)
        moved[i] = b->shape.mean[i] + one[i] - other[i];
    double distance = basin_radius(b, moved);
    memset(moved, 0, (size_t)b->dimensions * sizeof *moved);
    return distance;
}

/* Gram and Schmidt's method, with the longest remainder first. Gives `count` numbers for each
 * direction, and then for what the rest adds to chi-square. */
static void reduce(basin_t *b, double *table) {
    int m = b->rows;
    size_t count = (size_t)b->count;
    double *first = xmemdup(b->residuals.data, (size_t)m * sizeof *first);
    double *rests = xmemdup(b->residuals.data, b->residuals.len);
    double *lengths = xcalloc(count, sizeof *lengths);
    double *direction = xcalloc((size_t)m, sizeof *direction);
    for (size_t k = 0; k < count; k++)
        vector_add(m, -1, first, rests + k * (size_t)m);

    for (b->directions = 0;; b->directions++) {
        for (size_t k = 0; k < count; k++)
            lengths[k] = sqrt(vector_quick_dot(m, rests + k * (size_t)m, rests + k * (size_t)m));
        size_t longest = gsl_stats_max_index(lengths, 1, count);
        if (lengths[longest] < NEGLIGIBLE || b->directions == MAX_DIRECTIONS)
            break;
        vector_copy(m, rests + longest * (size_t)m, direction);
        vector_scale(m, 1 / lengths[longest], direction);
        b->origin[b->directions] = vector_quick_dot(m, direction, first);
        vector_add(m, -b->origin[b->directions], direction, first);
        for (size_t k = 0; k < count; k++) {
            double along = vector_quick_dot(m, direction, rests + k * (size_t)m);
            table[(size_t)b->directions * count + k] = along;
            vector_add(m, -along, direction, rests + k * (size_t)m);
        }
    }
    b->origin[b->directions] = vector_quick_dot(m, first, first);
    for (size_t k = 0; k < count; k++)
        table[(size_t)b->directions * count + k] =
            pow(lengths[k], 2) + 2 * vector_quick_dot(m, first, rests + k * (size_t)m);
    free(direction);
    free(lengths);
    free(rests);
    free(first);
}

/* Of chi-square, from the minimum to a model. */
static double rise_at(const basin_t *b, int model) {
    const double *first = numbers_of(&b->residuals, 0, b->rows);
    const double *residuals = numbers_of(&b->residuals, model, b->rows);
    return fmax(0, vector_quick_dot(b->rows, residuals, residuals) -
                       vector_quick_dot(b->rows, first, first));
}

/* The models' points and noises. */
static samples_t place_models(basin_t *b, arena_t *arena) {
    size_t n = (size_t)b->dimensions;
    double *points = arena_calloc(arena, (size_t)b->count * 2 * n, sizeof *points);
    double *noises = arena_calloc(arena, (size_t)b->count, sizeof *noises);
    b->reach = 0;
    for (int k = 0; k < b->count; k++) {
        /* A model far up the wall tells where the wall is, and need not be met exactly. */
        noises[k] = pow(1 + rise_at(b, k) / (4.0 * b->dimensions + 10), 4);
        vector_copy(b->dimensions, locate(b, numbers_of(&b->points, k, b->dimensions)),
                    points + (size_t)k * 2 * n);
        b->reach = fmax(b->reach, vector_length(b->dimensions, b->work));
    }
    return (samples_t){.count = b->count, .points = points, .noises = noises};
}

bool basin_fit(basin_t *b) {
    arena_t arena = {0};
    size_t count = (size_t)b->count;
    double *table =
        arena_calloc(&arena, count * (MAX_DIRECTIONS + 1 + (size_t)b->outputs), sizeof *table);
    reduce(b, table);
    double *values = table + (size_t)(b->directions + 1) * count;
    for (int k = 0; k < b->count; k++)
        for (int i = 0; i < b->outputs; i++)
            values[i * b->count + k] =
                numbers_of(&b->values, k, b->outputs)[i] - numbers_of(&b->values, 0, b->outputs)[i];

    samples_t samples = place_models(b, &arena);
    samples.values = table;
    samples.tuned_outputs = b->directions + 1;
    samples.outputs = samples.tuned_outputs + b->outputs;
    bool fitted =
        surface_fit(&b->surface, &samples, b->surface.tuned ? TUNING_STEPS : FIRST_TUNING_STEPS);
    arena_clear(&arena);
    return fitted;
}

void basin_fit_outputs(basin_t *b) {
    arena_t arena = {0};
    double *values = arena_calloc(&arena, (size_t)b->count, sizeof *values);
    bool *is_typical = arena_calloc(&arena, (size_t)b->count, sizeof *is_typical);
    for (int k = 0; k < b->count; k++)
        is_typical[k] = rise_at(b, k) < gsl_cdf_chisq_Pinv(TYPICAL_SHARE, b->dimensions);

    forecast_data_t data = {place_models(b, &arena), is_typical, &b->surface, 0};
    data.samples.values = values;
    data.samples.outputs = data.samples.tuned_outputs = 1;
    for (int i = 0; i < b->outputs; i++) {
        for (int k = 0; k < b->count; k++)
            values[k] = numbers_of(&b->values, k, b->outputs)[i];
        data.shared_output = b->directions + 1 + i;
        forecast_fit(&b->forecasts[i], &data);
    }
    arena_clear(&arena);
}

double basin_chi2(const basin_t *b, const double *x, double *values) {
    double *found = b->work + 2 * (size_t)b->dimensions;
    surface_at(&b->surface, locate(b, x), found);
    double chi2 = b->origin[b->directions] + found[b->directions];
    for (int k = 0; k < b->directions; k++)
        chi2 += pow(b->origin[k] + found[k], 2);
    for (int i = 0; values && i < b->outputs; i++)
        values[i] = forecast_at(&b->forecasts[i], b->work, found[b->directions + 1 + i]);
    return chi2;
}
