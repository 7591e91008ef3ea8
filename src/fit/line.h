/* A smooth curve through points along one axis: GSL's natural cubic spline, or its periodic one if
 * the points go all the way round. A line that has a jump, or two points, is straight between them.
 */
#ifndef TASKFARM_FIT_LINE_H
#define TASKFARM_FIT_LINE_H

#include <gsl/gsl_spline.h>
#include <stdbool.h>

typedef struct {
    double *x, *y; /* strictly ascending; if it is closed, the first point comes again at the end */
    size_t count;
    double period; /* 0 if there is none */
    bool closed;
    gsl_spline *spline; /* NULL for one point */
} line_t;

/* Copies at least one point. `x` is ascending, and may have repeats. */
void line_init(line_t *line, const double *x, const double *y, size_t count, double period);
void line_clear(line_t *line);

/* Returns false if x lies beyond the ends. */
bool line_value(const line_t *line, double x, double *value);
/* For an x between the ends. */
double line_slope(const line_t *line, double x);

#endif
