/* A line is the points that differ only along the modulation's axis. Its background is its mean, or
 * loess. */
#include "fit/modulation.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "fit/loess.h"

const char *const modulation_names[] = {"none", "mean", "loess", NULL};

/* One line of points, ascending in position. */
typedef struct {
    const size_t *points; /* indices into the curve */
    double *position, *intensity, *background;
    size_t count;
} line_t;

/* The caller frees `position`. */
static line_t line_make(size_t room) {
    double *numbers = xcalloc(3 * room, sizeof *numbers);
    return (line_t){
        .position = numbers, .intensity = numbers + room, .background = numbers + 2 * room};
}

static void mean_background(line_t *line) {
    double sum = 0;
    for (size_t i = 0; i < line->count; i++)
        sum += line->intensity[i];
    for (size_t i = 0; i < line->count; i++)
        line->background[i] = sum / (double)line->count;
}

static void find_background(line_t *line, const modulation_t *how) {
    switch (how->method) {
    case MODULATION_MEAN:
        mean_background(line);
        break;
    case MODULATION_LOESS:
        loess_smooth(line->position, line->intensity, line->count, how->span, line->background);
        break;
    case MODULATION_NONE:
        break;
    }
}

/* Gathers the line that `points`, of which `available` are left, start with. */
static void gather_line(line_t *line, const positions_t *at, int along, const double *curve,
                        const size_t *points, size_t available) {
    line->points = points;
    line->count = 0;
    for (size_t k = 0; k < available; k++) {
        if (!positions_on_same_line(at, along, points[0], points[k]))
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
    bool first_is_single =
        at->count > 1 && !positions_on_same_line(at, how->axis, order[0], order[1]);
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
    line_t line = line_make(at->count);
    int rc = modulate_lines(how, at, order, &line, curve, sigma, err);
    free(line.position);
    free(order);
    return rc;
}

/* A modulation changes by dI / I0, less I / I0^2 times the change of the background. */
static void pull_line_back(const line_t *line, const modulation_t *how, double *slopes) {
    double *room = xcalloc(2 * line->count, sizeof *room);
    line_t back = {.position = line->position,
                   .intensity = room,
                   .background = room + line->count,
                   .count = line->count};
    for (size_t k = 0; k < line->count; k++)
        back.intensity[k] =
            slopes[line->points[k]] * line->intensity[k] / pow(line->background[k], 2);
    if (how->method == MODULATION_LOESS)
        loess_transpose(back.position, back.intensity, back.count, how->span, back.background);
    else
        mean_background(&back);
    for (size_t k = 0; k < line->count; k++)
        slopes[line->points[k]] -= line->background[k] * back.background[k];
    free(room);
}

void modulation_pull_back(const modulation_t *how, const positions_t *at, const double *curve,
                          double *slopes) {
    size_t *order = positions_order(at, how->axis, curve);
    line_t line = line_make(at->count);
    for (size_t done = 0; done < at->count; done += line.count) {
        gather_line(&line, at, how->axis, curve, order + done, at->count - done);
        find_background(&line, how);
        pull_line_back(&line, how, slopes);
    }
    free(line.position);
    free(order);
}
