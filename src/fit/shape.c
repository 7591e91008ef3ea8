#include "fit/shape.h"

#include <math.h>
#include <stdlib.h>

#include "fit/broaden.h"
#include "fit/resample.h"

/* Rounds of x = calculated + d(x). Each gains as many digits as the stretch is below 1. */
enum { SHIFT_ROUNDS = 12 };
/* The step for the slope of a shift, as a share of the line's length. */
static const double STRETCH_STEP = 1e-4;

bool shape_lookup(void *context, const char *name, value_t *value) {
    const shape_scope_t *scope = context;
    int axis = positions_axis(&scope->scan->positions, name);
    if (axis < 0)
        return scope->lookup(scope->context, name, value);
    *value = (value_t){.number = scope->point[axis]};
    return true;
}

void shape_move_to(shape_scope_t *scope, const positions_t *positions, size_t point) {
    for (int axis = 0; axis < positions->axes; axis++)
        scope->point[axis] = positions->values[axis][point];
}

/* A formula that is left out is 0. */
static int evaluate(shape_scope_t *scope, const expr_t *expr, double *number, err_t *err) {
    *number = 0;
    return expr ? expr_number(expr, shape_lookup, scope, number, err) : 0;
}

static bool names_an_axis(const scan_t *scan, const expr_t *expr) {
    for (int i = 0; expr && i < expr_name_count(expr); i++)
        if (positions_axis(&scan->positions, expr_name(expr, i).name) >= 0)
            return true;
    return false;
}

int shape_displace(shape_scope_t *scope, int axis, double *out, err_t *err) {
    const positions_t *positions = &scope->scan->positions;
    const expr_t *shift = scope->scan->shaping.axes[axis].shift;
    bool varies = names_an_axis(scope->scan, shift);
    double d = 0;
    for (size_t i = 0; i < positions->count; i++) {
        shape_move_to(scope, positions, i);
        if ((i == 0 || varies) && evaluate(scope, shift, &d, err) < 0)
            return errf(err, "the shift: %s", err->text);
        out[i] = positions->values[axis][i] - d;
    }
    return 0;
}

/* Moves the scope to where the shift takes `x`. `squeeze` gets the calculated length per unit of
 * the measured one there. */
static int follow_shift(shape_scope_t *scope, int axis, double x, double step, double *squeeze,
                        err_t *err) {
    const expr_t *shift = scope->scan->shaping.axes[axis].shift;
    double d = 0;
    for (int round = 0; round < SHIFT_ROUNDS; round++) {
        scope->point[axis] = x + d;
        if (evaluate(scope, shift, &d, err) < 0)
            return -1;
    }
    double further;
    scope->point[axis] = x + d + step;
    int rc = evaluate(scope, shift, &further, err);
    scope->point[axis] = x + d;
    *squeeze = fabs(1 - (further - d) / step);
    return rc;
}

static int find_widths(shape_scope_t *scope, int axis, const line_t *line, int anchor,
                       widths_t *widths, err_t *err) {
    const axis_shaping_t *how = &scope->scan->shaping.axes[axis];
    double step = STRETCH_STEP * (line->x[line->count - 1] - line->x[0]);
    double squeeze;
    if (follow_shift(scope, axis, broaden_anchor(line, anchor), step, &squeeze, err) < 0 ||
        evaluate(scope, how->gaussian, &widths->gaussian, err) < 0 ||
        evaluate(scope, how->lorentzian, &widths->lorentzian, err) < 0)
        return errf(err, "the broadening: %s", err->text);
    if (widths->gaussian < 0 || widths->lorentzian < 0)
        return errf(err, "the width of the broadening is negative; give its parameter 'min: 0'");
    widths->gaussian *= squeeze;
    widths->lorentzian *= squeeze;
    return 0;
}

static int broaden_with_formulas(shape_scope_t *scope, int axis, line_t *line, err_t *err) {
    const scan_t *scan = scope->scan;
    const axis_shaping_t *how = &scan->shaping.axes[axis];
    bool varies = names_an_axis(scan, how->gaussian) || names_an_axis(scan, how->lorentzian) ||
                  names_an_axis(scan, how->shift);
    int count = varies ? BROADEN_ANCHORS : 1;
    widths_t widths[BROADEN_ANCHORS];
    for (int anchor = 0; anchor < count; anchor++)
        if (find_widths(scope, axis, line, anchor, &widths[anchor], err) < 0)
            return -1;
    broaden_line(line, widths, count);
    return 0;
}

static int broaden_points(shape_scope_t *scope, const positions_t *at, int axis,
                          const size_t *points, size_t count, double *curve, err_t *err) {
    double *x = xcalloc(2 * count, sizeof *x);
    double *y = x + count;
    for (size_t i = 0; i < count; i++) {
        x[i] = at->values[axis][points[i]];
        y[i] = curve[points[i]];
    }
    line_t line;
    line_init(&line, x, y, count, scope->scan->shaping.axes[axis].period);
    shape_move_to(scope, at, points[0]);

    int rc = line.count > 1 ? broaden_with_formulas(scope, axis, &line, err) : 0;
    for (size_t i = 0; rc == 0 && i < count; i++)
        line_value(&line, x[i], &curve[points[i]]);
    line_clear(&line);
    free(x);
    return rc;
}

static int broaden_along(shape_scope_t *scope, const positions_t *at, int axis, double *curve,
                         err_t *err) {
    size_t *order = positions_order(at, axis, NULL);
    int rc = 0;
    for (size_t start = 0, end = 0; rc == 0 && start < at->count; start = end) {
        while (end < at->count && positions_on_same_line(at, axis, order[start], order[end]))
            end++;
        rc = broaden_points(scope, at, axis, order + start, end - start, curve, err);
    }
    free(order);
    return rc;
}

int shape_curve(shape_scope_t *scope, const positions_t *from, const double *curve, double *out,
                err_t *err) {
    const shaping_t *shaping = &scope->scan->shaping;
    arena_t arena = {0};
    double *broadened = arena_own(&arena, xmemdup(curve, from->count * sizeof *curve));
    positions_t to = scope->scan->positions;

    int rc = 0;
    for (int axis = 0; rc == 0 && axis < to.axes; axis++) {
        const axis_shaping_t *how = &shaping->axes[axis];
        if (how->gaussian || how->lorentzian)
            rc = broaden_along(scope, from, axis, broadened, err);
        if (rc == 0 && how->shift) {
            to.values[axis] = arena_calloc(&arena, to.count, sizeof(double));
            rc = shape_displace(scope, axis, to.values[axis], err);
        }
    }
    if (rc == 0)
        rc = resample(shaping, from, broadened, &to, out, err);
    arena_clear(&arena);
    return rc;
}
