#include "fit/residuals.h"
#include "fit/loss.h"

#include <math.h>
#include <stdlib.h>

void residuals_init(residuals_t *r, const project_t *project) {
    size_t room = (size_t)project->observation_count + (size_t)project->model.parameter_count;
    for (int i = 0; i < project->scan_count; i++)
        room += project->scans[i].data.count;
    *r = (residuals_t){
        .fit = xcalloc(room, sizeof(double)),
        .values = xcalloc(room, sizeof(double)),
        .shapes = xcalloc(room, sizeof(double)),
        .gains = xcalloc((size_t)project->scan_count + 1, sizeof(double)),
        .scales = xcalloc((size_t)project->scan_count, sizeof(double)),
        .sizes = xcalloc((size_t)project->scan_count, sizeof(double)),
    };
}

void residuals_clear(residuals_t *r) {
    free(r->fit);
    free(r->values);
    free(r->shapes);
    free(r->gains);
    free(r->scales);
    free(r->sizes);
    free(r->slopes);
    *r = (residuals_t){0};
}

static double *copy_of(const double *numbers, size_t count) {
    return numbers ? xmemdup(numbers, count * sizeof *numbers) : NULL;
}

residuals_t residuals_copy(const residuals_t *r, const project_t *project) {
    residuals_t copy = *r;
    copy.fit = copy_of(r->fit, r->count);
    copy.values = copy_of(r->values, r->count);
    copy.shapes = copy_of(r->shapes, r->count - r->passengers);
    copy.gains = copy_of(r->gains, (size_t)project->scan_count + 1);
    copy.scales = copy_of(r->scales, (size_t)project->scan_count);
    copy.sizes = copy_of(r->sizes, (size_t)project->scan_count);
    copy.slopes = copy_of(r->slopes, r->count * (size_t)project->model.fitted_count);
    return copy;
}

static double weighted_mean(const measurement_t *data, const double *values) {
    double sum = 0;
    double weight = 0;
    for (size_t k = 0; k < data->count; k++) {
        size_t i = data->order[k];
        sum += data->weight[i] > 0 ? data->weight[i] * values[i] : 0;
        weight += data->weight[i];
    }
    return sum / weight;
}

double residuals_add(residuals_t *r, const scan_t *scan, const comparison_t *comparison,
                     double scan_weight, double total_weight) {
    const measurement_t *data = &scan->data;
    const double *shapes = comparison->shapes ? comparison->shapes : comparison->values;
    double divisor = sqrt(total_weight * comparison->denominator);
    /* A modulation is I / I0 - 1, but its rounding errors go with the size of I / I0. */
    double offset = scan->modulation.method == MODULATION_NONE ? 0 : comparison->scale;

    double mean = weighted_mean(data, comparison->values);
    double squares = 0;
    double size = 0;
    for (size_t k = 0; k < data->count; k++) {
        size_t i = data->order[k];
        if (data->weight[i] == 0)
            continue;

        double factor = sqrt(scan_weight * data->weight[i]) / divisor;
        r->fit[r->count] = factor * loss_soften(data, i, comparison->values[i] - data->measured[i]);
        r->values[r->count] = comparison->values[i];
        r->shapes[r->count] = shapes[i];
        r->count++;
        r->size = hypot(r->size, factor * (comparison->values[i] + offset));
        size += pow(factor * (comparison->values[i] + offset), 2);
        squares += pow(factor * (comparison->values[i] - mean), 2);
    }
    r->variation = hypot(r->variation, sqrt(squares));
    return sqrt(size);
}

void residuals_add_value(residuals_t *r, double calculated, double difference,
                         double total_weight) {
    r->fit[r->count] = difference / sqrt(total_weight);
    r->values[r->count] = calculated;
    r->shapes[r->count] = calculated;
    r->count++;
    r->size = hypot(r->size, calculated / sqrt(total_weight));
    r->variation = hypot(r->variation, calculated / sqrt(total_weight));
}

void residuals_add_passengers(residuals_t *r, const double *values, size_t count) {
    r->fit = xrealloc(r->fit, (r->count + count) * sizeof(double));
    r->values = xrealloc(r->values, (r->count + count) * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        r->fit[r->count] = 0;
        r->values[r->count++] = values[i];
    }
    r->passengers += count;
}

rows_t residuals_rows(const project_t *project, arena_t *arena) {
    rows_t rows = {.scans = arena_calloc(arena, (size_t)project->scan_count, sizeof(scan_rows_t))};
    for (int i = 0; i < project->scan_count; i++) {
        const measurement_t *data = &project->scans[i].data;
        if (!project->scans[i].intensity)
            continue;
        scan_rows_t *of_scan = &rows.scans[rows.scan_count++];
        *of_scan = (scan_rows_t){.scan = &project->scans[i], .index = i, .first = rows.count};
        of_scan->points = arena_calloc(arena, data->count, sizeof(size_t));
        for (size_t k = 0; k < data->count; k++)
            if (data->weight[data->order[k]] != 0)
                of_scan->points[of_scan->count++] = data->order[k];
        rows.count += of_scan->count;
    }

    rows.first_value = rows.count;
    rows.count += (size_t)project->observation_count;
    for (int i = 0; i < project->model.parameter_count; i++)
        rows.count += project->model.parameters[i].prior.s > 0;
    return rows;
}
