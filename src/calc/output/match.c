/* A calculator either echoes the positions that it was given, rounded by its printing, or prints a
 * grid of its own. The cases are tried in this order:
 *
 * 1. The rows are the positions, in their order, and are taken as they come.
 * 2. One axis varies, and its values are not the positions: the rows are interpolated.
 * 3. Each position is looked up among the rows, within the printed precision.
 *
 * Where one axis varies, two rows at one position that follow each other are a jump.
 *
 * An axis's "levels" are its distinct printed values, in ascending order.
 */
#include "calc/output/match.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fit/line.h"

/* How far a position may lie from a level and still be it, as a share of the gap to the next level.
 * A larger share accepts coarser printing, and risks taking a grid for the positions. */
static const double DECIMALS_SHARE = 0.51; /* an echo with decimals gets all of its rounding */
static const double WHOLE_SHARE = 0.2;     /* whole numbers are more often exact than rounded */
static const double GRID_SHARE = 0.01;     /* a grid of the calculator's own is all but exact */

/* Lets a position that lies just halfway between two printed digits round either way. */
static const double HALFWAY_SLACK = 1.000001;
/* Relative errors of a calculator that works in single precision, and of first + n * step. */
static const double SINGLE_PRECISION_ERROR = 1.2e-7;
static const double SUMMING_ERROR = 1e-12;
/* The relative difference within which a spacing equals the last printed digit. */
static const double SPACING_TOLERANCE = 1e-6;

enum { NO_AXIS = -1 };
/* More jumps than this, at a third of the levels or more, show an axis printed too coarsely. */
enum { FEW_JUMPS = 2 };

typedef enum { SIDE_BELOW, SIDE_ABOVE, SIDE_LATER } side_t;

typedef struct {
    const printed_curve_t *printed;
    positions_t wanted; /* on the printed axes, in their order */
    double *levels[MAX_AXES];
    size_t level_count[MAX_AXES];
    size_t *order; /* of the rows, sorted by every axis in turn */
    bool may_jump, descends;
    bool has_estimate;      /* of the error */
    line_t line, corrected; /* through the rows; empty until a position lies between two */
} match_t;

typedef enum { ROWS_MISSING, ROWS_AGREE, ROWS_DISAGREE } rows_t;

/* The distance to the nearest other level; infinite if there is none. */
static double gap_at(const match_t *match, int axis, size_t level) {
    const double *levels = match->levels[axis];
    double gap = INFINITY;
    if (level > 0)
        gap = levels[level] - levels[level - 1];
    if (level + 1 < match->level_count[axis])
        gap = fmin(gap, levels[level + 1] - levels[level]);
    return gap;
}

/* How far a position may lie from a level and still be it. A calculator's own grid looks coarsely
 * printed (0, 1, 2), so the tolerance never exceeds `share` of the distance between rows. */
static double tolerance(const match_t *match, int axis, size_t level, double share) {
    const double *levels = match->levels[axis];
    double value = levels[level];
    double gap = gap_at(match, axis, level);

    double printing = HALFWAY_SLACK * precision_error(&match->printed->precision[axis], value);
    double room = gap;
    if (!isfinite(gap))
        room = fmax(fabs(value), printing);
    printing = fmin(printing, share * room);

    double largest = fmax(fabs(levels[0]), fabs(levels[match->level_count[axis] - 1]));
    double arithmetic = SINGLE_PRECISION_ERROR * fabs(value) + SUMMING_ERROR * largest;
    arithmetic = fmin(arithmetic, share * gap);

    return fmax(printing, arithmetic);
}

static size_t nearest_level(const match_t *match, int axis, double x) {
    const double *levels = match->levels[axis];
    size_t count = match->level_count[axis];
    size_t above = numbers_search(levels, count, x);
    if (above == count)
        return count - 1;
    if (above > 0 && x - levels[above - 1] < levels[above] - x)
        return above - 1;
    return above;
}

/* Gives the level nearest to x, and returns whether it is within the tolerance. */
static bool snap(const match_t *match, int axis, double x, double share, double *nearest) {
    size_t level = nearest_level(match, axis, x);
    *nearest = match->levels[axis][level];
    return *nearest == x || fabs(*nearest - x) <= tolerance(match, axis, level, share);
}

static double echo_share(const match_t *match, int axis) {
    bool has_decimals = match->printed->precision[axis].place < 0;
    return has_decimals ? DECIMALS_SHARE : WHOLE_SHARE;
}

/* Whether `printed` is what a calculator would print for x. */
static bool is_echo(const match_t *match, int axis, double x, double printed) {
    double nearest;
    return snap(match, axis, x, echo_share(match, axis), &nearest) && nearest == printed;
}

/* Rows one last digit apart that reach past the positions on both sides are a grid made to cover
 * a range, even if they are as many, and could be the positions rounded. */
static bool is_own_grid(const match_t *match, int axis) {
    size_t count = match->level_count[axis];
    if (!match->printed->own_grid || count <= 1)
        return false;

    double first = match->levels[axis][0];
    double last = match->levels[axis][count - 1];
    double digit = pow(10, match->printed->precision[axis].place);
    double spacing = (last - first) / (double)(count - 1);
    bool one_digit_apart = fabs(spacing - digit) < SPACING_TOLERANCE * digit;
    if (!one_digit_apart)
        return false;

    bool any_between_rows = false;
    for (size_t i = 0; i < match->wanted.count; i++) {
        double x = match->wanted.values[axis][i];
        if (x < first || x > last)
            return false;
        if (fabs(remainder(x - first, digit)) > GRID_SHARE * digit)
            any_between_rows = true;
    }
    return any_between_rows;
}

static bool rows_are_the_positions(const match_t *match) {
    const positions_t *rows = &match->printed->at;
    if (rows->count != match->wanted.count)
        return false;
    for (int axis = 0; axis < rows->axes; axis++) {
        for (size_t i = 0; i < rows->count; i++) {
            double x = match->wanted.values[axis][i];
            double printed = rows->values[axis][i];
            if (x != printed && !is_echo(match, axis, x, printed))
                return false;
        }
    }
    return true;
}

/* Whether the calculator printed the wanted values of an axis, in whatever order. */
static bool echoes_axis(const match_t *match, int axis) {
    size_t count;
    double *values = positions_distinct(&match->wanted, axis, &count);
    bool echoes = count == match->level_count[axis];
    for (size_t i = 0; echoes && i < count; i++)
        echoes = is_echo(match, axis, values[i], match->levels[axis][i]);
    free(values);
    return echoes;
}

static int compare_row(const match_t *match, size_t row, const double *point) {
    for (int axis = 0; axis < match->wanted.axes; axis++) {
        int order = number_compare(&match->printed->at.values[axis][row], &point[axis]);
        if (order)
            return order;
    }
    return 0;
}

/* The first sorted row that is not below `point`. */
static size_t search_rows(const match_t *match, const double *point) {
    size_t low = 0;
    size_t high = match->printed->at.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_row(match, match->order[middle], point) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_same_value(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

/* The sorted rows from `first` to before `end`, which are at one point. */
typedef struct {
    size_t first, end;
} group_t;

static group_t group_from(const match_t *match, size_t first, const double *point) {
    group_t group = {first, first};
    while (group.end < match->printed->at.count &&
           compare_row(match, match->order[group.end], point) == 0)
        group.end++;
    return group;
}

/* Gives the intensity of a group of rows; at a jump, that on one side. */
static rows_t read_group(const match_t *match, group_t group, side_t side, double *value) {
    if (group.end == group.first)
        return ROWS_MISSING;
    const double *intensity = match->printed->intensity;
    const size_t *order = match->order;
    int changes = 0;
    bool adjacent = true;
    for (size_t k = group.first + 1; k < group.end; k++) {
        changes += !is_same_value(intensity[order[k]], intensity[order[k - 1]]);
        adjacent = adjacent && order[k] == order[k - 1] + 1;
    }
    if (changes > 0 && !(changes == 1 && adjacent && match->may_jump))
        return ROWS_DISAGREE;

    bool takes_earlier = side == (match->descends ? SIDE_ABOVE : SIDE_BELOW);
    *value = intensity[order[takes_earlier ? group.first : group.end - 1]];
    return ROWS_AGREE;
}

static rows_t look_up(const match_t *match, const double *point, side_t side, double *value) {
    return read_group(match, group_from(match, search_rows(match, point), point), side, value);
}

/* Only `axis` varies. Rows that disagree are a gap, which does harm only where it is needed. */
static void make_lines(match_t *match, int axis, double *point) {
    size_t count = 2 * match->level_count[axis];
    double *x = xcalloc(2 * count, sizeof *x);
    double *y = x + count;
    group_t group = {0};
    for (size_t i = 0; i < count; i += 2) {
        point[axis] = x[i] = x[i + 1] = match->levels[axis][i / 2];
        group = group_from(match, group.end, point);
        y[i] = y[i + 1] = NAN;
        read_group(match, group, SIDE_BELOW, &y[i]);
        read_group(match, group, SIDE_ABOVE, &y[i + 1]);
    }
    match->has_estimate = true;
    line_init(&match->line, x, y, count, 0, (spline_options_t){0});
    line_init(&match->corrected, x, y, count, 0, (spline_options_t){.corrected = true});
    free(x);
}

/* Only `axis` varies, and x lies between two of its levels, so there are rows on both sides. */
static rows_t interpolate(match_t *match, int axis, double *point, double x, double *value,
                          double *corrected) {
    if (match->line.count == 0)
        make_lines(match, axis, point);
    *value = line_value(&match->line, x);
    *corrected = line_value(&match->corrected, x);
    if (isfinite(*value))
        return ROWS_AGREE;

    size_t above = numbers_search(match->levels[axis], match->level_count[axis], x);
    double ends[2];
    for (size_t k = 0; k < 2; k++) {
        point[axis] = match->levels[axis][above - 1 + k];
        if (look_up(match, point, k ? SIDE_BELOW : SIDE_ABOVE, &ends[k]) == ROWS_DISAGREE)
            return ROWS_DISAGREE;
    }
    *value = isnan(ends[0]) || isnan(ends[1]) ? NAN : INFINITY;
    return ROWS_AGREE;
}

/* Fails with "the output WHAT x = 1, y = 2MORE". */
static int fail_at(const match_t *match, size_t position, const char *what, const char *more,
                   err_t *err) {
    const positions_t *wanted = &match->wanted;
    buf_t where = {0};
    for (int axis = 0; axis < wanted->axes; axis++) {
        if (axis > 0)
            buf_puts(&where, ", ");
        buf_printf(&where, "%s = %s", wanted->names[axis],
                   number_text(wanted->values[axis][position]).text);
    }
    err_set(err, "the output %s %s%s", what, buf_text(&where), more);
    buf_free(&where);
    return -1;
}

static int fail_off_axis(const match_t *match, size_t position, int axis, err_t *err) {
    const double *levels = match->levels[axis];
    err_set(err, " (it has %s from %s to %s)", match->wanted.names[axis],
            number_text(levels[0]).text, number_text(levels[match->level_count[axis] - 1]).text);
    return fail_at(match, position, "does not cover", err->text, err);
}

static bool is_inside(const match_t *match, int axis, double x) {
    const double *levels = match->levels[axis];
    return x > levels[0] && x < levels[match->level_count[axis] - 1];
}

/* `grid_axis` is the axis on which to interpolate, or NO_AXIS. */
static int match_position(match_t *match, size_t position, int grid_axis, double *value,
                          double *corrected, err_t *err) {
    double point[MAX_AXES];
    bool between_rows = false;
    for (int axis = 0; axis < match->wanted.axes; axis++) {
        double x = match->wanted.values[axis][position];
        double share = axis == grid_axis ? GRID_SHARE : echo_share(match, axis);
        bool near = snap(match, axis, x, share, &point[axis]);
        if (axis == grid_axis && is_inside(match, axis, x))
            between_rows = point[axis] != x;
        else if (!near)
            return fail_off_axis(match, position, axis, err);
    }

    rows_t found;
    if (between_rows) {
        double x = match->wanted.values[grid_axis][position];
        found = interpolate(match, grid_axis, point, x, value, corrected);
    } else {
        found = look_up(match, point, SIDE_LATER, value);
        *corrected = *value;
    }

    if (found == ROWS_DISAGREE)
        return fail_at(match, position,
                       between_rows ? "has rows that disagree beside" : "has rows that disagree at",
                       "; print each position once, and the axes with enough digits", err);
    if (found == ROWS_MISSING)
        return fail_at(match, position, "does not cover", "", err);
    return 0;
}

static bool axis_varies(const positions_t *positions, int axis) {
    positions_t alone = {.axes = 1, .count = positions->count, .values = {positions->values[axis]}};
    int which;
    return positions_varying(&alone, &which) > 0;
}

/* Rows that are not the positions in order need a column for each axis that varies. */
static int check_columns(const positions_t *rows, const positions_t *wanted, err_t *err) {
    if (rows->axes == 0)
        return errf(err,
                    "the output has %zu values for %zu positions; "
                    "print one per position, or add an axis column",
                    rows->count, wanted->count);
    for (int axis = 0; axis < wanted->axes; axis++) {
        const char *name = wanted->names[axis];
        if (positions_axis(rows, name) < 0 && axis_varies(wanted, axis))
            return errf(
                err, "the output has no column '%s', and its rows are not the positions in order",
                name);
    }
    return 0;
}

/* NO_AXIS unless just one varies. */
static int only_varying_axis(const positions_t *rows) {
    int axis;
    if (rows->axes > 0 && positions_varying(rows, &axis) == 1)
        return axis;
    return NO_AXIS;
}

static void allow_jumps(match_t *match, int axis) {
    const positions_t *rows = &match->printed->at;
    const double *x = rows->values[axis];
    size_t jumps = 0, rises = 0, falls = 0;
    for (size_t i = 1; i < rows->count; i++) {
        jumps += x[i] == x[i - 1] &&
                 !is_same_value(match->printed->intensity[i], match->printed->intensity[i - 1]);
        rises += x[i] > x[i - 1];
        falls += x[i] < x[i - 1];
    }
    match->may_jump = jumps <= FEW_JUMPS || 3 * jumps < match->level_count[axis];
    match->descends = falls > rises;
}

/* Evenly spaced rows that pass for the positions, rounded, may be an exact grid beside them. The
 * error is then the slope times the distance. */
static void estimate_miss(match_t *match, int axis, const double *out, double *corrected) {
    const double *levels = match->levels[axis], *wanted = match->wanted.values[axis];
    size_t count = match->level_count[axis];
    for (size_t i = 2; i < count; i++)
        if (number_spacing_differs(levels[i] - levels[i - 1], levels[1] - levels[0]))
            return;
    double *by_level = xcalloc(count, sizeof *by_level);
    for (size_t i = 0; i < match->wanted.count; i++)
        by_level[nearest_level(match, axis, wanted[i])] = out[i];
    for (size_t i = 0; i < match->wanted.count; i++) {
        size_t level = nearest_level(match, axis, wanted[i]);
        size_t below = level - (level > 0), above = level + (level + 1 < count);
        double steps = (wanted[i] - levels[level]) / (levels[above] - levels[below]);
        corrected[i] = out[i] + steps * (by_level[above] - by_level[below]);
        match->has_estimate = match->has_estimate || fabs(steps) > SPACING_TOLERANCE;
    }
    free(by_level);
}

static int match_rows(match_t *match, const positions_t *wanted, double *out, double *corrected,
                      err_t *err) {
    const positions_t *rows = &match->printed->at;
    int grid_axis = only_varying_axis(rows);
    bool surely_grid = grid_axis != NO_AXIS && is_own_grid(match, grid_axis);
    int doubted_axis = match->printed->may_miss ? grid_axis : NO_AXIS;
    if (!surely_grid && rows_are_the_positions(match)) {
        memcpy(out, match->printed->intensity, rows->count * sizeof *out);
        if (doubted_axis != NO_AXIS)
            estimate_miss(match, doubted_axis, out, corrected);
        return 0;
    }
    if (check_columns(rows, wanted, err) < 0)
        return -1;

    bool may_be_echo = grid_axis != NO_AXIS && !surely_grid;
    if (grid_axis != NO_AXIS)
        allow_jumps(match, grid_axis);
    if (may_be_echo && echoes_axis(match, grid_axis))
        grid_axis = NO_AXIS;

    match->order = positions_order(rows, NO_AXIS, NULL);
    for (size_t i = 0; i < wanted->count; i++)
        if (match_position(match, i, grid_axis, &out[i], &corrected[i], err) < 0)
            return -1;
    if (doubted_axis != NO_AXIS && grid_axis == NO_AXIS)
        estimate_miss(match, doubted_axis, out, corrected);
    return 0;
}

int match_curve(const printed_curve_t *printed, const positions_t *wanted, double *out,
                double **corrected, err_t *err) {
    const positions_t *rows = &printed->at;
    match_t match = {.printed = printed, .wanted = {.axes = rows->axes, .count = wanted->count}};
    for (int axis = 0; axis < rows->axes; axis++) {
        int index = positions_axis(wanted, rows->names[axis]);
        if (index < 0)
            return errf(err, "the output's column '%s' is not an axis of the scan",
                        rows->names[axis]);
        match.wanted.names[axis] = wanted->names[index];
        match.wanted.values[axis] = wanted->values[index];
    }
    for (int axis = 0; axis < rows->axes; axis++)
        match.levels[axis] = positions_distinct(rows, axis, &match.level_count[axis]);

    *corrected = xcalloc(wanted->count, sizeof **corrected);
    int rc = match_rows(&match, wanted, out, *corrected, err);
    if (!match.has_estimate) {
        free(*corrected);
        *corrected = NULL;
    }

    line_clear(&match.line);
    line_clear(&match.corrected);
    for (int axis = 0; axis < rows->axes; axis++)
        free(match.levels[axis]);
    free(match.order);
    return rc;
}
