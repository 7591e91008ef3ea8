#include "fit/resample.h"

#include <stdlib.h>

#include "data/number.h"
#include "fit/line.h"

/* The points that agree in the axes before one: a line if that is the last, or else parts. */
typedef struct sheet {
    line_t line;
    double *at; /* per part, ascending */
    struct sheet *parts;
    size_t count;
} sheet_t;

typedef struct {
    const shaping_t *shaping;
    const positions_t *from;
    const double *curve;
    int axes[MAX_AXES]; /* in the order of nesting */
    err_t *err;
} source_t;

static bool is_last(const source_t *s, int depth) {
    return depth == s->from->axes - 1;
}

static void build_line(const source_t *s, int axis, const size_t *points, size_t count,
                       line_t *line) {
    double *x = xcalloc(2 * count, sizeof *x);
    double *y = x + count;
    for (size_t i = 0; i < count; i++) {
        x[i] = s->from->values[axis][points[i]];
        y[i] = s->curve[points[i]];
    }
    line_init(line, x, y, count, s->shaping->axes[axis].period);
    free(x);
}

static void build(const source_t *s, int depth, const size_t *points, size_t count,
                  sheet_t *sheet) {
    *sheet = (sheet_t){0};
    if (is_last(s, depth)) {
        build_line(s, s->axes[depth], points, count, &sheet->line);
        return;
    }

    const double *x = s->from->values[s->axes[depth]];
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && x[points[end]] == x[points[start]])
            end++;
        sheet->at = xgrow(sheet->at, sheet->count, sizeof *sheet->at);
        sheet->parts = xgrow(sheet->parts, sheet->count, sizeof *sheet->parts);
        sheet->at[sheet->count] = x[points[start]];
        build(s, depth + 1, points + start, end - start, &sheet->parts[sheet->count]);
        sheet->count++;
    }
}

static void clear(sheet_t *sheet) {
    for (size_t i = 0; i < sheet->count; i++)
        clear(&sheet->parts[i]);
    free(sheet->parts);
    free(sheet->at);
    line_clear(&sheet->line);
}

static int read_line(const source_t *s, const line_t *line, int axis, double x, double *value) {
    if (line_value(line, x, value))
        return 0;
    const char *name = s->from->names[axis];
    return errf(s->err, "the curve is needed at %s = %g, but was calculated only from %g to %g",
                name, x, line->x[0], line->x[line->count - 1]);
}

static int read_sheet(const source_t *s, const sheet_t *sheet, int depth, const double *point,
                      double *value) {
    int axis = s->axes[depth];
    if (is_last(s, depth))
        return read_line(s, &sheet->line, axis, point[axis], value);

    size_t near = numbers_search(sheet->at, sheet->count, point[axis]);
    if (near < sheet->count && sheet->at[near] == point[axis])
        return read_sheet(s, &sheet->parts[near], depth + 1, point, value);

    double *across = xcalloc(sheet->count, sizeof *across);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < sheet->count; i++)
        rc = read_sheet(s, &sheet->parts[i], depth + 1, point, &across[i]);
    if (rc == 0) {
        line_t line;
        line_init(&line, sheet->at, across, sheet->count, s->shaping->axes[axis].period);
        rc = read_line(s, &line, axis, point[axis], value);
        line_clear(&line);
    }
    free(across);
    return rc;
}

/* Only along the last axis are the splines made once, so that is the one that most needs them. */
static int choose_last_axis(const shaping_t *shaping, const positions_t *from) {
    for (int axis = from->axes - 1; axis >= 0; axis--)
        if (shaping->axes[axis].shift || shaping->axes[axis].period > 0)
            return axis;
    return positions_longest_axis(from);
}

int resample(const shaping_t *shaping, const positions_t *from, const double *curve,
             const positions_t *to, double *out, err_t *err) {
    source_t source = {.shaping = shaping, .from = from, .curve = curve, .err = err};
    int last = choose_last_axis(shaping, from);
    int depth = 0;
    for (int axis = 0; axis < from->axes; axis++)
        if (axis != last)
            source.axes[depth++] = axis;
    source.axes[depth] = last;

    size_t *order = positions_order(from, last, NULL);
    sheet_t whole;
    build(&source, 0, order, from->count, &whole);
    free(order);

    int rc = 0;
    for (size_t i = 0; rc == 0 && i < to->count; i++) {
        double point[MAX_AXES] = {0};
        for (int axis = 0; axis < to->axes; axis++)
            point[axis] = to->values[axis][i];
        rc = read_sheet(&source, &whole, 0, point, &out[i]);
    }
    clear(&whole);
    return rc;
}
