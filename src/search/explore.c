#include "search/explore.h"

#include <math.h>

enum { HALVINGS = 12, DOUBLINGS = 3 };

void explore_start(batch_t *b, int round) {
    for (int k = 0; k < (round ? 2 * b->n : 1); k++) {
        double *point = batch_add(b), distance = (k % 2 ? -0.01 : 0.01) * pow(3, round);
        for (int i = 0; i < b->n; i++) {
            line_axis_t line = space_line(&b->context->space, i);
            double shift = round && i == k / 2 ? distance * line.size : 0;
            point[i] = fmin(line.high, fmax(line.low, line.start + shift));
        }
    }
}

void explore_magnitudes(batch_t *b, const double *x, int axis) {
    line_axis_t line = space_line(&b->context->space, axis);
    for (int k = -HALVINGS; k <= DOUBLINGS; k++) {
        double value = space_parameter(&b->context->space, axis)->log ? x[axis] + k * M_LN2
                                                                      : ldexp(x[axis], k);
        if (value == x[axis] || value < line.low || value > line.high)
            continue;
        double *point = batch_add(b);
        memcpy(point, x, (size_t)b->n * sizeof *x);
        point[axis] = value;
    }
}
