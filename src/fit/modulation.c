#include "fit/modulation.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

const char *const modulation_names[] = {"none", "mean", "loess", NULL};

/* One line of points, ascending in x. */
typedef struct {
    double *x, *y, *background;
    size_t count;
} line_t;

static void mean_background(line_t *line, double span) {
    double sum = 0;
    (void)span;
    for (size_t i = 0; i < line->count; i++)
        sum += line->y[i];
    for (size_t i = 0; i < line->count; i++)
        line->background[i] = sum / (double)line->count;
}

/* A straight line through the points within `radius` of point i, with tricube weights, at i. */
static double local_fit(const line_t *line, size_t i, double radius) {
    double w0 = 0, wx = 0, wxx = 0, wy = 0, wxy = 0;
    size_t from = i;
    while (from && line->x[i] - line->x[from - 1] <= radius)
        from--;
    for (size_t j = from; j < line->count && line->x[j] - line->x[i] <= radius; j++) {
        double u = radius > 0 ? (line->x[j] - line->x[i]) / radius : 0;
        double t = 1 - fabs(u * u * u), w = t * t * t;
        w0 += w;
        wx += w * u;
        wxx += w * u * u;
        wy += w * line->y[j];
        wxy += w * u * line->y[j];
    }
    double determinant = w0 * wxx - wx * wx;
    return determinant > 1e-12 * w0 * w0 ? (wxx * wy - wx * wxy) / determinant : wy / w0;
}

static void loess_background(line_t *line, double span) {
    size_t n = line->count, left = 0;
    size_t near = (size_t)fmin((double)n, fmax(4, floor(span * (double)n + 1e-9)));
    for (size_t i = 0; i < n; i++) {
        while (left + near < n && line->x[i] - line->x[left] > line->x[left + near] - line->x[i])
            left++;
        line->background[i] = local_fit(
            line, i, fmax(line->x[i] - line->x[left], line->x[left + near - 1] - line->x[i]));
    }
}

static void (*const backgrounds[])(line_t *, double) = {
    [MODULATION_MEAN] = mean_background, [MODULATION_LOESS] = loess_background};

static bool same_line(const positions_t *at, int along, size_t i, size_t j) {
    for (int axis = 0; axis < at->axes; axis++)
        if (axis != along && at->values[axis][i] != at->values[axis][j])
            return false;
    return true;
}

static int modulate_line(const line_t *line, const size_t *points, double *curve, double *sigma) {
    for (size_t k = 0; k < line->count; k++) {
        double background = line->background[k];
        curve[points[k]] = (line->y[k] - background) / background;
        if (sigma)
            sigma[points[k]] /= fabs(background);
        if (!isfinite(curve[points[k]]))
            return -1;
    }
    return 0;
}

int modulation_apply(const modulation_t *how, const positions_t *at, double *curve, double *sigma,
                     err_t *err) {
    if (how->method == MODULATION_NONE)
        return 0;
    size_t n = at->count, *order = positions_order(at, how->axis, curve);
    double *work = xcalloc(3 * n, sizeof *work);
    line_t line = {.x = work, .y = work + n, .background = work + 2 * n};
    int rc = 0;
    for (size_t from = 0; rc == 0 && from < n; from += line.count) {
        for (line.count = 0; from + line.count < n &&
                             same_line(at, how->axis, order[from], order[from + line.count]);
             line.count++) {
            line.x[line.count] = at->values[how->axis][order[from + line.count]];
            line.y[line.count] = curve[order[from + line.count]];
        }
        backgrounds[how->method](&line, how->span);
        if (modulate_line(&line, order + from, curve, sigma) < 0)
            rc = errf(err, "the background I0 is zero, so there is no modulation");
    }
    if (rc == 0 && line.count == 1 && n > 1 && !same_line(at, how->axis, order[0], order[1]))
        rc = errf(err,
                  "the lines along '%s' have one point each, so the modulation is always zero; "
                  "choose another axis",
                  at->names[how->axis]);
    free(work);
    free(order);
    return rc;
}
