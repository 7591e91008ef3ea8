#include "problem/tracing.h"

#include <math.h>
#include <stdlib.h>

#include "fit/modulation.h"
#include "linalg/vector.h"

/* It is the local size of their sixth differences, which leave little of the curve. */
void tracing_roughness(const measurement_t *points, double *deviations) {
    enum { ORDER = 6, REACHES = 10 };
    int count = (int)points->count;
    vec_fill(count, 1, deviations);
    if (count < 4 * ORDER)
        return;
    double *rough = vec_new(count);
    for (int k = 0; k < count; k++)
        rough[k] = points->measured[points->order[k]];
    for (int round = 1; round <= ORDER; round++)
        for (int k = 0; k < count - round; k++)
            rough[k] = rough[k + 1] - rough[k];
    int reach = count / REACHES > ORDER ? count / REACHES : ORDER;
    double overall = vec_norm(count - ORDER, rough) / sqrt(count);
    for (int k = 0; overall > 0 && k < count; k++) {
        int first = (int)fmax(k - ORDER / 2.0 - reach, 0);
        int length = (int)fmin(k - ORDER / 2.0 + reach + 1, count - ORDER) - first;
        deviations[points->order[k]] =
            vec_norm(length, rough + first) / sqrt(length) / overall + 1e-6;
    }
    free(rough);
}

void tracing_pull_back(const block_t *b, const double *deviations, const double *of_rows,
                       double *of_points) {
    const scan_t *scan = b->scan;
    const double *row_deviations = b->transform ? b->data.sigma : deviations;
    bool is_unit = b->transform && !b->data.sigma;
    double *of_data = vec_new((int)b->data.count);
    for (size_t k = 0; k < b->count; k++) {
        double deviation = is_unit ? 1 : row_deviations[b->points[k]];
        of_data[b->points[k]] = deviation != 0 ? of_rows[k] / deviation : 0;
    }
    if (b->transform)
        b->transform->transpose(scan, of_data, of_points);
    else
        vec_copy((int)b->data.count, of_data, of_points);
    if (scan->modulation.of_data)
        modulation_pull_back(&scan->modulation, &scan->positions, scan->intensity, of_points);
    for (size_t point = 0; point < scan->points.count; point++)
        of_points[point] *= deviations[point];
    free(of_data);
}
