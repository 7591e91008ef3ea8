#include "derive/sample.h"

#include <stdlib.h>

#include "linalg/vector.h"
#include "util/mem.h"

void sample_copy(int variables, const sample_t *from, sample_t *to) {
    sample_t copy = *from;
    copy.x = vec_clone(variables, from->x);
    if (from->rows)
        copy.rows = vec_clone(from->row_count, from->rows);
    if (from->gains)
        copy.gains = vec_clone(from->residual_count, from->gains);
    sample_clear(to);
    *to = copy;
}

void sample_clear(sample_t *sample) {
    free(sample->x);
    free(sample->rows);
    free(sample->gains);
    *sample = (sample_t){0};
}

double *round_add(round_t *round, const double *x) {
    round->samples = xgrow(round->samples, (size_t)round->count, sizeof(sample_t));
    round->samples[round->count] = (sample_t){.x = vec_clone(round->variables, x)};
    return round->samples[round->count++].x;
}

void round_clear(round_t *round) {
    for (int k = 0; k < round->count; k++)
        sample_clear(&round->samples[k]);
    free(round->samples);
    *round = (round_t){.variables = round->variables};
}

int round_first_pending(const round_t *round, int first, int end) {
    for (int k = first; k < end; k++)
        if (round->samples[k].is_pending)
            return k;
    return -1;
}
