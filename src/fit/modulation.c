/* A line is the points that differ only along the modulation's axis. Its background is its mean, or
 * loess: at each point, a straight line fitted to the nearest points with tricube weights.
 *
 * W. S. Cleveland, "Robust locally weighted regression and smoothing scatterplots", Journal of the
 * American Statistical Association 74 (1979) 829. Unlike there, no passes follow that weigh
 * outliers down, and a neighbourhood has a least size.
 */
#include "fit/modulation.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

/* The farthest points of a neighbourhood weigh nothing, so with fewer than this the background
 * would pass through every point. More would override a small span on short lines. */
#define MIN_NEIGHBOURS 4
/* Keeps 0.29 * 100, which is just under 29 in binary, from being rounded down to 28 points. */
#define SPAN_ROUNDING 1e-9
/* Where the weighted variance of the positions, in units of the radius, is below this, a slope
 * would be rounding noise. A larger value would also flatten closely spaced points. */
#define MIN_VARIANCE 1e-12

const char *const modulation_names[] = {"none", "mean", "loess", NULL};

/* One line of points, ascending in position. */
typedef struct {
    const size_t *points; /* indices into the curve */
    double *position, *intensity, *background;
    size_t count;
} line_t;

static void mean_background(line_t *line) {
    double sum = 0;
    for (size_t i = 0; i < line->count; i++)
        sum += line->intensity[i];
    for (size_t i = 0; i < line->count; i++)
        line->background[i] = sum / (double)line->count;
}

static double tricube(double u) {
    double t = 1 - fabs(u * u * u);
    return t * t * t;
}

/* The value at point `centre` of a straight line through the points within `radius` of it. */
static double local_fit(const line_t *line, size_t centre, double radius) {
    const double *x = line->position;
    const double *y = line->intensity;
    size_t first = centre;
    while (first > 0 && x[centre] - x[first - 1] <= radius)
        first--;

    /* The sums of the normal equations, with weights w and distances u in units of the radius. */
    double sum_w = 0;
    double sum_wu = 0;
    double sum_wuu = 0;
    double sum_wy = 0;
    double sum_wuy = 0;
    for (size_t i = first; i < line->count && x[i] - x[centre] <= radius; i++) {
        double u = 0;
        if (radius > 0)
            u = (x[i] - x[centre]) / radius;
        double w = tricube(u);
        sum_w += w;
        sum_wu += w * u;
        sum_wuu += w * u * u;
        sum_wy += w * y[i];
        sum_wuy += w * u * y[i];
    }

    double determinant = sum_w * sum_wuu - sum_wu * sum_wu;
    bool has_slope = determinant > MIN_VARIANCE * sum_w * sum_w;
    if (!has_slope)
        return sum_wy / sum_w;
    return (sum_wuu * sum_wy - sum_wu * sum_wuy) / determinant;
}

static size_t neighbourhood_size(size_t points, double span) {
    double size = floor(span * (double)points + SPAN_ROUNDING);
    size = fmax(MIN_NEIGHBOURS, size);
    return (size_t)fmin((double)points, size);
}

static void loess_background(line_t *line, double span) {
    const double *x = line->position;
    size_t left = 0;
    size_t right = neighbourhood_size(line->count, span) - 1;
    for (size_t i = 0; i < line->count; i++) {
        /* The neighbourhood slides on while that swaps its first point for a nearer one. */
        while (right + 1 < line->count && x[i] - x[left] > x[right + 1] - x[i]) {
            left++;
            right++;
        }
        double radius = fmax(x[i] - x[left], x[right] - x[i]);
        line->background[i] = local_fit(line, i, radius);
    }
}

static void find_background(line_t *line, const modulation_t *how) {
    switch (how->method) {
    case MODULATION_MEAN:
        mean_background(line);
        break;
    case MODULATION_LOESS:
        loess_background(line, how->span);
        break;
    case MODULATION_NONE:
        break;
    }
}

static bool on_same_line(const positions_t *at, int along, size_t i, size_t j) {
    for (int axis = 0; axis < at->axes; axis++)
        if (axis != along && at->values[axis][i] != at->values[axis][j])
            return false;
    return true;
}

/* Gathers the line that `points`, of which `available` are left, start with. */
static void gather_line(line_t *line, const positions_t *at, int along, const double *curve,
                        const size_t *points, size_t available) {
    line->points = points;
    line->count = 0;
    for (size_t k = 0; k < available; k++) {
        if (!on_same_line(at, along, points[0], points[k]))
            return;
        line->position[k] = at->values[along][points[k]];
        line->intensity[k] = curve[points[k]];
        line->count++;
    }
}

static int modulate_line(const line_t *line, double *curve, double *sigma, err_t *err) {
    for (size_t k = 0; k < line->count; k++) {
        size_t point = line->points[k];
        double background = line->background[k];
        curve[point] = (line->intensity[k] - background) / background;
        if (sigma)
            sigma[point] /= fabs(background);
        if (!isfinite(curve[point]))
            return errf(err, "the background I0 is zero, so there is no modulation");
    }
    return 0;
}

/* `order` has the points line by line, and `line` has room for all of them. */
static int modulate_lines(const modulation_t *how, const positions_t *at, const size_t *order,
                          line_t *line, double *curve, double *sigma, err_t *err) {
    for (size_t done = 0; done < at->count; done += line->count) {
        gather_line(line, at, how->axis, curve, order + done, at->count - done);
        find_background(line, how);
        if (modulate_line(line, curve, sigma, err) < 0)
            return -1;
    }

    /* The first and the last line stand for all. */
    bool first_is_single = at->count > 1 && !on_same_line(at, how->axis, order[0], order[1]);
    bool last_is_single = line->count == 1;
    if (first_is_single && last_is_single)
        return errf(err,
                    "the lines along '%s' have one point each, so the modulation is always zero; "
                    "choose another axis",
                    at->names[how->axis]);
    return 0;
}

int modulation_apply(const modulation_t *how, const positions_t *at, double *curve, double *sigma,
                     err_t *err) {
    if (how->method == MODULATION_NONE)
        return 0;

    size_t *order = positions_order(at, how->axis, curve);
    double *room = xcalloc(3 * at->count, sizeof *room);
    line_t line = {
        .position = room,
        .intensity = room + at->count,
        .background = room + 2 * at->count,
    };
    int rc = modulate_lines(how, at, order, &line, curve, sigma, err);
    free(room);
    free(order);
    return rc;
}
