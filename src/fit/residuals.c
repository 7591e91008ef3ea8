#include "fit/residuals.h"
#include "fit/loss.h"

#include <math.h>
#include <stdlib.h>

void residuals_init(residuals_t *r, const project_t *project) {
    /* A parameter may have a prior, and be a passenger. */
    size_t room = (size_t)project->observation_count + 2 * (size_t)project->model.parameter_count;
    for (int i = 0; i < project->scan_count; i++)
        room += project->scans[i].data.count;
    *r = (residuals_t){
        .fit = xcalloc(room, sizeof(double)),
        .plain = xcalloc(room, sizeof(double)),
    };
}

void residuals_clear(residuals_t *r) {
    free(r->fit);
    free(r->plain);
    free(r->slopes);
    *r = (residuals_t){0};
}

void residuals_add(residuals_t *r, const scan_t *scan, const comparison_t *comparison,
                   double scan_weight, double total_weight) {
    const measurement_t *data = &scan->data;
    double divisor = sqrt(total_weight * comparison->denominator);
    /* A modulation is I / I0 - 1, but its rounding errors go with the size of I / I0. */
    double offset = scan->modulation.method == MODULATION_NONE ? 0 : comparison->scale;

    for (size_t k = 0; k < data->count; k++) {
        size_t i = data->order[k];
        if (data->weight[i] == 0)
            continue;

        double plain_factor = sqrt(scan_weight * data->weight[i]);
        double fit_factor = plain_factor / divisor;
        double difference = loss_soften(data, i, comparison->values[i] - data->measured[i]);
        r->plain[r->count] = plain_factor * difference;
        r->fit[r->count] = fit_factor * difference;
        r->count++;
        r->size = hypot(r->size, fit_factor * (comparison->values[i] + offset));
    }
}

void residuals_add_value(residuals_t *r, double calculated, double difference,
                         double total_weight) {
    r->plain[r->count] = difference;
    r->fit[r->count] = difference / sqrt(total_weight);
    r->count++;
    r->size = hypot(r->size, calculated / sqrt(total_weight));
}

/* What the measured scans have, all together. */
typedef struct {
    int measured, with_sigma, pendry;
    double spent; /* rows that are not independent, and terms that are solved for */
    double energy_range, vi_times_range;
} census_t;

static census_t take_census(const project_t *project) {
    census_t c = {0};
    for (const scan_t *scan = project->scans; scan < project->scans + project->scan_count; scan++) {
        if (!scan->intensity)
            continue;
        c.measured++;
        c.with_sigma += scan->data.sigma != NULL;
        c.pendry += scan->rfactor == RFACTOR_PENDRY;
        c.spent += (scan->scale != SCALE_ONE) + scan->background_terms;
        c.spent += (double)scan->fourier.rows - scan->fourier.independent;
        c.energy_range += scan->pendry.range;
        c.vi_times_range += scan->pendry.vi * scan->pendry.range;
    }
    return c;
}

void residuals_finish(residuals_t *r, const project_t *project) {
    /* Scans in unlike units can be set against each other only as the objective does it. */
    census_t c = take_census(project);
    if (c.pendry || (c.measured > 1 && c.with_sigma < c.measured))
        memcpy(r->plain, r->fit, r->count * sizeof(double));
}

double residuals_variance(const residuals_t *r, const project_t *project, int parameters) {
    census_t c = take_census(project);
    if (c.with_sigma == c.measured)
        return 1;

    size_t rows = r->count - r->passengers;
    double squares = 0;
    for (size_t i = 0; i < rows; i++)
        squares += r->plain[i] * r->plain[i];
    double freedom = (double)rows - c.spent - parameters;
    double variance = freedom > 0 ? squares / freedom : NAN;
    if (!c.pendry)
        return variance;

    /* An error is the distance over which R rises by var(R) = R sqrt(8 vi / range). */
    double rise = squares * sqrt(8 * c.vi_times_range) / c.energy_range;
    return c.pendry == c.measured ? rise : fmax(rise, variance);
}
