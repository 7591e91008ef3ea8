#include "fit/residuals.h"

#include <math.h>
#include <stdlib.h>

void residuals_init(residuals_t *r, size_t points) {
    *r = (residuals_t){
        .fit = xcalloc(points, sizeof(double)),
        .plain = xcalloc(points, sizeof(double)),
    };
}

void residuals_clear(residuals_t *r) {
    free(r->fit);
    free(r->plain);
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
        double difference = comparison->curve[i] - data->measured[i];
        r->plain[r->count] = plain_factor * difference;
        r->fit[r->count] = fit_factor * difference;
        r->count++;
        r->size = hypot(r->size, fit_factor * (comparison->curve[i] + offset));
    }
}

void residuals_finish(residuals_t *r, const project_t *project) {
    int measured = 0;
    int with_sigma = 0;
    for (int i = 0; i < project->scan_count; i++) {
        if (project->scans[i].intensity)
            measured++;
        if (project->scans[i].sigma)
            with_sigma++;
    }

    /* Scans in unlike units can be set against each other only as the objective does it. */
    if (measured > 1 && with_sigma < measured)
        memcpy(r->plain, r->fit, r->count * sizeof(double));
}
