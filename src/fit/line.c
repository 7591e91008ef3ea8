#include "fit/line.h"

#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

/* A position may lie this share of the nearest gap beyond an end, for the rounding in printing. */
static const double END_SLACK = 0.01;
/* The relative difference within which a position is that of a line's only point. */
static const double SAME_POSITION = 1e-6;
/* Points go all the way round if the gap that closes them is at most this many times the widest. */
static const double CLOSING_GAP = 1.5;

static void append(line_t *line, double x, double y) {
    line->x[line->count] = x;
    line->y[line->count] = y;
    line->count++;
}

/* Leaves out repeats, and what lies a period or more from the start. Returns whether it jumps. */
static bool take_points(line_t *line, const double *x, const double *y, size_t count) {
    bool jumps = false;
    append(line, x[0], y[0]);
    for (size_t i = 1; i < count; i++) {
        if (line->period > 0 && x[i] - x[0] >= line->period * (1 - SAME_POSITION))
            break;
        double last = line->x[line->count - 1];
        if (x[i] > last) {
            append(line, x[i], y[i]);
        } else if (y[i] != y[i - 1]) {
            append(line, nextafter(last, INFINITY), y[i]);
            jumps = true;
        }
    }
    return jumps;
}

static void close_if_round(line_t *line) {
    double widest = 0;
    for (size_t i = 1; i < line->count; i++)
        widest = fmax(widest, line->x[i] - line->x[i - 1]);
    double end = line->x[0] + line->period;
    line->closed = end - line->x[line->count - 1] <= CLOSING_GAP * widest;
    if (line->closed)
        append(line, end, line->y[0]);
}

void line_init(line_t *line, const double *x, const double *y, size_t count, double period) {
    *line = (line_t){
        .x = xcalloc(count + 1, sizeof(double)),
        .y = xcalloc(count + 1, sizeof(double)),
        .period = period,
    };
    bool jumps = take_points(line, x, y, count);
    if (line->count == 1)
        return;
    if (period > 0)
        close_if_round(line);

    const gsl_interp_type *type = line->closed ? gsl_interp_cspline_periodic : gsl_interp_cspline;
    if (jumps || line->count < gsl_interp_type_min_size(type))
        type = gsl_interp_linear;
    line->spline = gsl_spline_alloc(type, line->count);
    gsl_spline_init(line->spline, line->x, line->y, line->count);
}

void line_clear(line_t *line) {
    if (line->spline)
        gsl_spline_free(line->spline);
    free(line->x);
    free(line->y);
    *line = (line_t){0};
}

bool line_value(const line_t *line, double x, double *value) {
    double first = line->x[0];
    if (line->count == 1) {
        /* One point on a circle is a pole, which is the same in every direction. */
        *value = line->y[0];
        return line->period > 0 || fabs(x - first) <= SAME_POSITION * fabs(first);
    }

    double last = line->x[line->count - 1];
    double lowest = line->closed ? first : first - END_SLACK * (line->x[1] - first);
    double highest = last + END_SLACK * (last - line->x[line->count - 2]);
    if (line->period > 0)
        x -= line->period * floor((x - lowest) / line->period);
    if (!line->closed && !(x >= lowest && x <= highest))
        return false;
    *value = gsl_spline_eval(line->spline, fmin(fmax(x, first), last), NULL);
    return true;
}

double line_slope(const line_t *line, double x) {
    return gsl_spline_eval_deriv(line->spline, x, NULL);
}
