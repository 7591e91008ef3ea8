#include "search/explore.h"

#include <math.h>

#include "search/numeric/interval.h"

/* Round r goes NEAREST * GROWTH^r of a parameter's size from the start. Faster growth needs fewer
 * rounds, but may jump over a narrow region in which the calculator works. */
static const double NEAREST = 0.01;
static const double GROWTH = 3;

/* Each costs a model. A parameter without effect is more often too large than too small. */
enum { HALVINGS = 12, DOUBLINGS = 3 };

static void add_start(batch_t *b, int moved_axis, double distance) {
    double *point = batch_add(b);
    for (int axis = 0; axis < b->dimensions; axis++) {
        line_axis_t line = space_line(&b->context->space, axis);
        double shift = axis == moved_axis ? distance * line.size : 0;
        point[axis] = interval_clamp(line.start + shift, line.low, line.high);
    }
}

void explore_start(batch_t *b, int round) {
    if (round == 0) {
        add_start(b, 0, 0);
        return;
    }
    double distance = NEAREST * pow(GROWTH, round);
    for (int axis = 0; axis < b->dimensions; axis++) {
        add_start(b, axis, distance);
        add_start(b, axis, -distance);
    }
}

void explore_magnitudes(batch_t *b, const double *x, int axis) {
    line_axis_t line = space_line(&b->context->space, axis);
    bool logarithmic = space_parameter(&b->context->space, axis)->log;
    for (int power = -HALVINGS; power <= DOUBLINGS; power++) {
        double value;
        if (logarithmic)
            value = x[axis] + power * M_LN2;
        else
            value = ldexp(x[axis], power);

        bool outside = value < line.low || value > line.high;
        if (value != x[axis] && !outside)
            batch_add_along(b, x, axis, value);
    }
}
