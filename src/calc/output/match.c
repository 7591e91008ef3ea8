#include "calc/output/match.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const printed_curve_t *printed;
    positions_t wanted;       /* on the printed axes, in their order */
    double *levels[MAX_AXES]; /* each printed axis's distinct values */
    size_t level_count[MAX_AXES];
    size_t *order; /* of the rows */
} match_t;

/* How far a position may lie from a printed value and still be it. A calculator's own grid looks
 * coarsely printed (0, 1, 2), so the tolerance never exceeds `share` of the distance between rows.
 */
static double tolerance(const match_t *m, int axis, size_t level, double share) {
    const double *v = m->levels[axis];
    double allowed = 1.000001 * precision_error(&m->printed->precision[axis], v[level]);
    double gap = fmin(level ? v[level] - v[level - 1] : INFINITY,
                      level + 1 < m->level_count[axis] ? v[level + 1] - v[level] : INFINITY);
    double span = fmax(fabs(v[0]), fabs(v[m->level_count[axis] - 1]));
    allowed = fmin(allowed, isfinite(gap) ? share * gap : share * fmax(fabs(v[level]), allowed));
    /* The first term is for single precision, the second for sums such as first + n * step. */
    return fmax(allowed, fmin(1.2e-7 * fabs(v[level]) + 1e-12 * span, share * gap));
}

static bool snap(const match_t *m, int axis, double x, double share, double *snapped) {
    const double *v = m->levels[axis];
    size_t n = m->level_count[axis], level = numbers_search(v, n, x);
    if (level == n || (level && x - v[level - 1] < v[level] - x))
        level--;
    *snapped = v[level];
    return v[level] == x || fabs(v[level] - x) <= tolerance(m, axis, level, share);
}

static const double GRID_SHARE = 0.01;

/* Rows that may be the positions themselves get all of their printed precision, unless they are
 * whole numbers, which are more often exact than rounded. */
static double echo_share(const match_t *m, int axis) {
    return m->printed->precision[axis].place < 0 ? 0.51 : 0.2;
}

/* Rows one last digit apart that reach past the positions on both sides are a grid made to cover
 * a range, even if they are as many, and could be the positions rounded. */
static bool is_own_grid(const match_t *m, int axis) {
    const double *v = m->levels[axis], *x = m->wanted.values[axis];
    size_t n = m->level_count[axis];
    double unit = pow(10, m->printed->precision[axis].place);
    bool covers = n > 1 && fabs((v[n - 1] - v[0]) / (double)(n - 1) - unit) < 1e-6 * unit,
         between = false;
    for (size_t i = 0; covers && i < m->wanted.count; i++) {
        covers = x[i] >= v[0] && x[i] <= v[n - 1];
        between |= fabs(remainder(x[i] - v[0], unit)) > GRID_SHARE * unit;
    }
    return covers && between;
}

static bool rows_are_the_positions(const match_t *m) {
    const positions_t *rows = &m->printed->at;
    if (rows->count != m->wanted.count)
        return false;
    for (int axis = 0; axis < rows->axes; axis++)
        for (size_t i = 0; i < rows->count; i++) {
            double snapped, x = m->wanted.values[axis][i];
            if (x != rows->values[axis][i] && !(snap(m, axis, x, echo_share(m, axis), &snapped) &&
                                                snapped == rows->values[axis][i]))
                return false;
        }
    return true;
}

static int compare_row(const match_t *m, size_t row, const double *point) {
    for (int axis = 0; axis < m->wanted.axes; axis++) {
        int order = number_compare(&m->printed->at.values[axis][row], &point[axis]);
        if (order)
            return order;
    }
    return 0;
}

/* The first sorted row that is not below `point`. */
static size_t search_rows(const match_t *m, const double *point) {
    size_t low = 0, high = m->printed->at.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_row(m, m->order[middle], point) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int fail_at(const match_t *m, size_t i, const char *what, const char *more, err_t *err) {
    buf_t place = {0};
    for (int axis = 0; axis < m->wanted.axes; axis++)
        buf_printf(&place, "%s%s = %s", axis ? ", " : "", m->wanted.names[axis],
                   number_text(m->wanted.values[axis][i]).text);
    err_set(err, "the output %s %s%s", what, buf_text(&place), more);
    buf_free(&place);
    return -1;
}

/* 1 if a row is at the point, 0 if none is, -1 if several disagree. */
static int look_up(const match_t *m, const double *point, double *value) {
    int found = 0;
    for (size_t k = search_rows(m, point);
         k < m->printed->at.count && compare_row(m, m->order[k], point) == 0; k++) {
        if (found && m->printed->intensity[m->order[k]] != *value)
            return -1;
        *value = m->printed->intensity[m->order[k]];
        found = 1;
    }
    return found;
}

static int interpolate(const match_t *m, int axis, double *point, double x, double *value) {
    const double *v = m->levels[axis];
    size_t above = numbers_search(v, m->level_count[axis], x);
    double low = 0, high = 0;
    point[axis] = v[above - 1];
    int found = look_up(m, point, &low);
    point[axis] = v[above];
    if (found < 0 || look_up(m, point, &high) < 0)
        return -1;
    *value = low + (high - low) * (x - v[above - 1]) / (v[above] - v[above - 1]);
    return 1;
}

/* `along` is the axis on which to interpolate, or -1. */
static int match_point(const match_t *m, size_t i, int along, double *value, err_t *err) {
    double point[MAX_AXES], x = 0;
    bool between = false;
    for (int axis = 0; axis < m->wanted.axes; axis++) {
        double wanted = m->wanted.values[axis][i], first = m->levels[axis][0],
               last = m->levels[axis][m->level_count[axis] - 1];
        bool near =
            snap(m, axis, wanted, axis == along ? GRID_SHARE : echo_share(m, axis), &point[axis]);
        if (axis == along && wanted > first && wanted < last) {
            between = point[axis] != wanted;
            x = wanted;
        } else if (!near) {
            err_set(err, " (it has %s from %s to %s)", m->wanted.names[axis],
                    number_text(first).text, number_text(last).text);
            return fail_at(m, i, "does not cover", err->text, err);
        }
    }
    int found = between ? interpolate(m, along, point, x, value) : look_up(m, point, value);
    if (found < 0)
        return fail_at(m, i, "has rows that disagree at",
                       "; print each position once, and the axes with enough digits", err);
    return found ? 0 : fail_at(m, i, "does not cover", "", err);
}

/* Whether the calculator printed the wanted values of an axis, rather than a grid of its own. */
static bool echoes_axis(const match_t *m, int axis) {
    size_t count;
    double *values = positions_distinct(&m->wanted, axis, &count), snapped;
    bool echo = count == m->level_count[axis];
    for (size_t i = 0; echo && i < count; i++)
        echo = snap(m, axis, values[i], echo_share(m, axis), &snapped) &&
               snapped == m->levels[axis][i];
    free(values);
    return echo;
}

static int match_rows(match_t *m, const positions_t *wanted, double *out, err_t *err) {
    const positions_t *rows = &m->printed->at;
    int along;
    bool one_line = rows->axes && positions_varying(rows, &along) == 1,
         own = one_line && m->printed->own_grid && is_own_grid(m, along);
    if (!own && rows_are_the_positions(m)) {
        memcpy(out, m->printed->intensity, rows->count * sizeof *out);
        return 0;
    }
    if (rows->axes == 0)
        return errf(err,
                    "the output has %zu values for %zu positions; print one per position, or add "
                    "an axis column",
                    rows->count, wanted->count);
    for (int axis = 0, varying; axis < wanted->axes; axis++) {
        positions_t one = {.axes = 1, .count = wanted->count, .values = {wanted->values[axis]}};
        if (positions_axis(rows, wanted->names[axis]) < 0 && positions_varying(&one, &varying))
            return errf(
                err, "the output has no column '%s', and its rows are not the positions in order",
                wanted->names[axis]);
    }
    if (!one_line || (!own && echoes_axis(m, along)))
        along = -1;
    m->order = positions_order(rows, -1, NULL);
    for (size_t i = 0; i < wanted->count; i++)
        if (match_point(m, i, along, &out[i], err) < 0)
            return -1;
    return 0;
}

int curve_match(const printed_curve_t *printed, const positions_t *wanted, double *out,
                err_t *err) {
    match_t m = {.printed = printed, .wanted = {.axes = printed->at.axes, .count = wanted->count}};
    for (int axis = 0; axis < m.wanted.axes; axis++) {
        int index = positions_axis(wanted, printed->at.names[axis]);
        if (index < 0)
            return errf(err, "the output's column '%s' is not an axis of the scan",
                        printed->at.names[axis]);
        m.wanted.names[axis] = wanted->names[index];
        m.wanted.values[axis] = wanted->values[index];
    }
    for (int axis = 0; axis < m.wanted.axes; axis++)
        m.levels[axis] = positions_distinct(&printed->at, axis, &m.level_count[axis]);
    int rc = match_rows(&m, wanted, out, err);
    for (int axis = 0; axis < MAX_AXES; axis++)
        free(m.levels[axis]);
    free(m.order);
    return rc;
}
