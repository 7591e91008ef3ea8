#include "problem/noise_state.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "problem/tracing.h"

size_t noise_source_count(const noise_t *noise, int index) {
    const block_t *b = &noise->blocks->items[index];
    return noise->of_blocks[index].is_traced ? b->scan->points.count : b->count;
}

void noise_pull_back(const noise_t *noise, int index, const double *of_rows, double *of_sources) {
    const block_t *b = &noise->blocks->items[index];
    const block_noise_t *n = &noise->of_blocks[index];
    if (n->is_traced && noise->of_points[index]) {
        tracing_pull_back(b, noise->of_points[index], of_rows, of_sources);
        /* The deviations allow for rows that repeat each other, which L now does by itself. */
        vec_scale((int)b->scan->points.count, sqrt(n->independent / (double)b->count), of_sources);
        return;
    }
    for (size_t k = 0; k < b->count; k++)
        of_sources[k] = of_rows[k] * (growth_is_seen(n->growth) ? noise->sizes[b->first + k] : 1);
    if (n->memory > 0)
        streaks_transform((int)b->count, of_sources, of_sources);
    for (size_t k = 0; n->memory > 0 && k < b->count; k++)
        of_sources[k] *= noise->spectrum[b->first + k];
}

double noise_variance_along(const noise_t *noise, int index, matrix_t basis) {
    int count = (int)noise_source_count(noise, index);
    double *sources = vec_new(count);
    double sum = 0;
    for (int k = 0; k < basis.columns; k++) {
        noise_pull_back(noise, index, matrix_column(basis, k), sources);
        sum += vec_dot(count, sources, sources);
    }
    free(sources);
    return sum;
}
