#include "problem/residuals.h"

#include <stdlib.h>

void residuals_init(residuals_t *r, const project_t *project) {
    size_t room = (size_t)project->observation_count + (size_t)project->model.parameter_count;
    bool has_law = false, has_levels = false;
    for (int i = 0; i < project->scan_count; i++) {
        const measurement_t *data = &project->scans[i].data;
        room += data->law.is_fitted ? 2 * data->count : data->count;
        has_law = has_law || data->law.formula;
        has_levels = has_levels || data->level.group;
    }
    *r = (residuals_t){
        .deviations = has_law ? xcalloc(room, sizeof(double)) : NULL,
        .stretches = has_levels ? xcalloc(room, sizeof(double)) : NULL,
        .fit = xcalloc(room, sizeof(double)),
        .values = xcalloc(room, sizeof(double)),
        .shapes = xcalloc(room, sizeof(double)),
        .gains = xcalloc((size_t)project->scan_count + 1, sizeof(double)),
        .scales = xcalloc((size_t)project->scan_count, sizeof(double)),
        .sizes = xcalloc((size_t)project->scan_count, sizeof(double)),
    };
}

void residuals_clear(residuals_t *r) {
    double *arrays[] = {r->fit,         r->values,       r->shapes,
                        r->deviations,  r->stretches,    r->gains,
                        r->scales,      r->sizes,        r->cheap_jacobian,
                        r->cheap_steps, r->cheap_minima, r->interpolation_error};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    *r = (residuals_t){0};
}

static double *copy_of(const double *numbers, size_t count) {
    return numbers ? xmemdup(numbers, count * sizeof *numbers) : NULL;
}

residuals_t residuals_copy(const residuals_t *r, const project_t *project) {
    size_t cheap = (size_t)project->model.fitted_count;
    residuals_t copy = *r;
    copy.fit = copy_of(r->fit, r->count);
    copy.values = copy_of(r->values, r->count + r->output_count);
    copy.shapes = copy_of(r->shapes, r->count);
    copy.deviations = copy_of(r->deviations, r->count);
    copy.stretches = copy_of(r->stretches, r->count);
    copy.gains = copy_of(r->gains, (size_t)project->scan_count + 1);
    copy.scales = copy_of(r->scales, (size_t)project->scan_count);
    copy.sizes = copy_of(r->sizes, (size_t)project->scan_count);
    copy.cheap_jacobian = copy_of(r->cheap_jacobian, (r->count + r->output_count) * cheap);
    copy.cheap_steps = copy_of(r->cheap_steps, cheap);
    copy.cheap_minima = copy_of(r->cheap_minima, r->cheap_minimum_count * cheap);
    copy.interpolation_error = copy_of(r->interpolation_error, r->count);
    return copy;
}

void residuals_add_outputs(residuals_t *r, const double *values, size_t count) {
    size_t end = r->count + r->output_count;
    r->values = xrealloc(r->values, (end + count) * sizeof(double));
    memcpy(r->values + end, values, count * sizeof(double));
    r->output_count += count;
}

size_t residuals_scale_row(const residuals_t *r, const project_t *project, int scan) {
    return r->count + (size_t)project->model.fitted_count + (size_t)scan;
}

size_t residuals_named_row(const residuals_t *r, const project_t *project, int named) {
    return residuals_scale_row(r, project, project->scan_count) + (size_t)named;
}
