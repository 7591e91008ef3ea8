#include "search/errors/forecast.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

/* No other surface is tried for less. */
static const double SMALL_MISS = 0.01;
/* The quantile of the errors that counts as usual. */
static const double USUAL = 0.75;
enum { TUNING_STEPS = 16 };

/* Of the numbers that belong to typical models. */
static double quantile(const forecast_data_t *data, const double *numbers, double share) {
    double *typical = xcalloc((size_t)data->samples.count, sizeof *typical);
    size_t count = 0;
    for (int k = 0; k < data->samples.count; k++)
        if (data->is_typical[k])
            typical[count++] = numbers[k];
    gsl_sort(typical, 1, count);
    double found = gsl_stats_quantile_from_sorted_data(typical, 1, count, share);
    free(typical);
    return found;
}

/* The shorter side of the typical values' interval, unless that has no length. */
static double shorter_side(const forecast_data_t *data) {
    const double *values = data->samples.values;
    double median = quantile(data, values, 0.5);
    double below = median - quantile(data, values, gsl_cdf_ugaussian_P(-1));
    double above = quantile(data, values, gsl_cdf_ugaussian_P(1)) - median;
    return fmin(below, above) > 0 ? fmin(below, above) : fmax(below, above);
}

static double find_miss(const forecast_data_t *data, const surface_t *surface, int output,
                        bool is_log) {
    double *errors = xcalloc((size_t)data->samples.count, sizeof *errors);
    for (int k = 0; k < data->samples.count; k++) {
        double surprise = surface_surprise(surface, output, k);
        errors[k] = fabs(is_log ? data->samples.values[k] * expm1(-surprise) : surprise);
    }
    double miss = quantile(data, errors, USUAL) / shorter_side(data);
    free(errors);
    return miss;
}

/* It takes the place of the present one if it is better. */
static void try_own_surface(forecast_t *f, const forecast_data_t *data, forecast_kind_t kind) {
    samples_t samples = data->samples;
    double *changes = xcalloc((size_t)samples.count, sizeof *changes);
    bool is_possible = true;
    for (int k = 0; k < samples.count; k++) {
        double value = samples.values[k];
        changes[k] = kind == FORECAST_LOG ? log(value / f->origin) : value - f->origin;
        is_possible = is_possible && isfinite(changes[k]);
    }
    samples.values = changes;

    forecast_t tried = {kind, {.dimensions = data->shared->dimensions}, f->origin, INFINITY};
    if (is_possible && surface_fit(&tried.own, &samples, TUNING_STEPS))
        tried.miss = find_miss(data, &tried.own, 0, kind == FORECAST_LOG);
    if (tried.miss < f->miss) {
        forecast_clear(f);
        *f = tried;
    } else {
        forecast_clear(&tried);
    }
    free(changes);
}

void forecast_fit(forecast_t *f, const forecast_data_t *data) {
    forecast_clear(f);
    if (shorter_side(data) == 0) {
        *f = (forecast_t){FORECAST_CONSTANT, .origin = quantile(data, data->samples.values, 0.5)};
        return;
    }
    f->origin = data->samples.values[0];
    f->miss = find_miss(data, data->shared, data->shared_output, false);
    if (f->miss > SMALL_MISS)
        try_own_surface(f, data, FORECAST_LOG);
    if (f->miss > SMALL_MISS)
        try_own_surface(f, data, FORECAST_OWN);
}

void forecast_clear(forecast_t *f) {
    surface_clear(&f->own);
    *f = (forecast_t){0};
}

double forecast_at(const forecast_t *f, const double *point, double shared) {
    double change = f->kind == FORECAST_SHARED ? shared : 0;
    if (f->kind == FORECAST_OWN || f->kind == FORECAST_LOG)
        surface_at(&f->own, point, &change);
    return f->kind == FORECAST_LOG ? f->origin * exp(change) : f->origin + change;
}
