#include "calc/output/columns.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "calc/output/match.h"
#include "calc/output/noise.h"
#include "project/extract.h"
#include "util/text.h"

/* The numbers of the table. */
typedef struct {
    printed_curve_t curve;
    extract_t found;      /* owns the curve's arrays */
    const table_t *table; /* NULL if they are from a vicinity */
} numbers_t;

static bool has_intensity_alone(const table_t *table, const positions_t *positions) {
    const char *header = table_header(table, 0);
    bool starts_with_axis = header && positions_axis(positions, header) >= 0;
    return table_columns(table) == 1 && !starts_with_axis;
}

/* Whether a column of the table has the positions' own, within the printed digits. */
static bool echoes(const table_t *table, const positions_t *positions, int column) {
    row_choice_t rows = {.count = table_rows(table)};
    arena_t arena = {0};
    value_column_t cells;
    values_t printed;
    err_t ignored;
    bool agrees = rows.count == positions->count &&
                  values_open(&cells, table, column, false, rows, &ignored) == 0 &&
                  values_read(&cells, rows, 0, &arena, &printed, &ignored) == 0;
    for (size_t row = 0; agrees && row < rows.count; row++) {
        double value = printed.values[row];
        agrees = fabs(value - positions->values[column][row]) <=
                 2 * precision_error(&printed.precision, value) + FLT_EPSILON * fabs(value);
    }
    arena_clear(&arena);
    return agrees;
}

/* A program may copy the extra columns of positions_file along with the axes. */
static int count_echoed_extras(const table_t *table, const positions_t *positions) {
    int column = positions->axes;
    while (column < positions_columns(positions) && column + 1 < table_columns(table) &&
           echoes(table, positions, column))
        column++;
    return column - positions->axes;
}

/* The scan's axes and then i, unless a header puts them elsewhere; or i alone. Returns how many. */
static int usual_columns(const table_t *table, const positions_t *positions, column_t *columns) {
    int axes = has_intensity_alone(table, positions) ? 0 : positions->axes;
    for (int axis = 0; axis < axes; axis++)
        columns[axis] = (column_t){.name = positions->names[axis], .position = axis + 1};
    columns[axes] =
        (column_t){.name = "i", .position = axes + count_echoed_extras(table, positions) + 1};

    int count = axes + 1;
    if (table_has_headers(table, columns, count))
        for (int i = 0; i < count; i++)
            columns[i].header = columns[i].name;
    return count;
}

static int refuse_gap(const numbers_t *numbers, size_t row, const char *name, err_t *err) {
    if (!numbers->table)
        return errf(err, "the output has a gap, or NaN, where '%s' is needed", name);
    return errf(err, "%s:%d: the output has a gap, or NaN, where '%s' is needed",
                table_name(numbers->table), table_line(numbers->table, numbers->found.rows[row]),
                name);
}

static int take_column(const extraction_t *what, int k, const positions_t *positions,
                       numbers_t *numbers, err_t *err) {
    const char *name = what->columns[k].name;
    double *values = numbers->found.values[k];
    if (streq(name, "i")) {
        numbers->curve.intensity = values;
        numbers->curve.intensity_precision = numbers->found.precision[k];
        return values ? 0 : errf(err, "'where' compares the intensity with a text");
    }
    bool only_chooses = what->where && positions_axis(positions, name) < 0;
    bool is_extra = positions_column(positions, name) >= positions->axes;
    if (!values || only_chooses || is_extra)
        return 0;

    for (size_t row = 0; row < numbers->found.count; row++)
        if (isnan(values[row]))
            return refuse_gap(numbers, row, name, err);
    positions_t *rows = &numbers->curve.at;
    numbers->curve.precision[rows->axes] = numbers->found.precision[k];
    rows->names[rows->axes] = name;
    rows->values[rows->axes++] = values;
    return 0;
}

static void tell_reading(const extraction_t *what, const numbers_t *numbers, result_t *result) {
    size_t gaps = 0;
    for (size_t row = 0; row < numbers->found.count; row++)
        gaps += isnan(numbers->curve.intensity[row]) != 0;
    buf_t text = {0};
    extract_describe(what, &numbers->found, gaps, &text);
    free(result->reading);
    result->reading = buf_take(&text);
}

/* Rows that are as many as the positions may be those, in any order. A curve that starts over below
 * its header is surely another. */
static int check_restart(const numbers_t *numbers, const positions_t *positions, result_t *result,
                         err_t *err) {
    const positions_t *rows = &numbers->curve.at;
    int axis;
    if (rows->count == positions->count || rows->axes == 0 || positions_varying(rows, &axis) != 1)
        return 0;
    restart_t restart = table_find_restart(numbers->table, rows->names[axis], rows->values[axis],
                                           numbers->found.rows, rows->count, err);
    if (restart == RESTART_ON_PAGE)
        return -1;
    if (restart != RESTART_NONE)
        result_warn(result, err->text);
    return 0;
}

static int read_numbers(const table_t *table, const output_spec_t *spec,
                        const positions_t *positions, numbers_t *numbers, result_t *result,
                        err_t *err) {
    column_t columns[MAX_AXES + 1];
    extraction_t what = {.table = table, .columns = columns, .where = spec->where};
    if (!spec->columns)
        what.count = usual_columns(table, positions, columns);
    /* Only a measurement's uncertainties count. */
    for (int i = 0; spec->columns && i < spec->column_count; i++)
        if (!streq(spec->columns[i].name, "s"))
            columns[what.count++] = spec->columns[i];

    numbers->table = table;
    if (extract(&what, &numbers->found, err) < 0)
        return -1;
    numbers->curve.at.count = numbers->found.count;
    for (int k = 0; k < what.count; k++)
        if (take_column(&what, k, positions, numbers, err) < 0)
            return -1;
    if (!numbers->curve.intensity)
        return errf(err, "no column of the output is 'i'");
    tell_reading(&what, numbers, result);
    return check_restart(numbers, positions, result, err);
}

static int make_curve(const numbers_t *numbers, const positions_t *positions, result_t *result,
                      err_t *err) {
    result->curve = xcalloc(positions->count, sizeof *result->curve);
    result->points = positions->count;
    if (match_curve(&numbers->curve, positions, result->curve, &result->corrected, err) < 0)
        return -1;

    for (size_t i = 0; i < result->points; i++) {
        if (isnan(result->curve[i]))
            return errf(err, "the output has a gap, or NaN, where it is needed for %s = %s",
                        positions->names[0], number_text(positions->values[0][i]).text);
        if (isinf(result->curve[i]))
            return errf(err, "the output overflows when it is interpolated");
    }
    result->noise =
        noise_of_curve(&numbers->curve.intensity_precision, result->curve, result->points);
    return 0;
}

int columns_read(const table_t *table, const output_spec_t *spec, const positions_t *positions,
                 result_t *result, err_t *err) {
    numbers_t numbers = {.curve = {.own_grid = spec->own_grid, .may_miss = spec->may_miss}};
    int rc = read_numbers(table, spec, positions, &numbers, result, err);
    if (rc == 0)
        rc = make_curve(&numbers, positions, result, err);
    arena_clear(&numbers.found.arena);
    return rc;
}

static bool is_constant(const double *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

/* An axis along which the scan is constant need not be printed. */
static int copy_axis(const positions_t *rows, const positions_t *positions, int axis, double *out,
                     err_t *err) {
    const char *name = positions->names[axis];
    int column = positions_axis(rows, name);
    if (column < 0 && !is_constant(positions->values[axis], positions->count))
        return errf(err, "the output has no column '%s', so its curve cannot be placed", name);
    for (size_t i = 0; i < rows->count; i++)
        out[i] = column < 0 ? positions->values[axis][0] : rows->values[column][i];
    return 0;
}

/* A spline needs all its points, but the curve may begin and end with gaps. */
static int trim_gaps(numbers_t *numbers, err_t *err) {
    printed_curve_t *curve = &numbers->curve;
    size_t first = 0;
    size_t end = curve->at.count;
    while (first + 1 < end && isnan(curve->intensity[first]))
        first++;
    while (first + 1 < end && isnan(curve->intensity[end - 1]))
        end--;
    for (size_t row = first; row < end; row++)
        if (isnan(curve->intensity[row]))
            return refuse_gap(numbers, row, "i", err);

    curve->intensity += first;
    curve->at.count = end - first;
    for (int axis = 0; axis < curve->at.axes; axis++)
        curve->at.values[axis] += first;
    return 0;
}

static int make_grid(numbers_t *numbers, const positions_t *positions, result_t *result,
                     err_t *err) {
    if (trim_gaps(numbers, err) < 0)
        return -1;
    size_t rows = numbers->curve.at.count;
    result->points = rows * (1 + (size_t)positions->axes);
    result->curve = xcalloc(result->points, sizeof *result->curve);
    for (size_t i = 0; i < rows; i++)
        result->curve[i] = numbers->curve.intensity[i];
    result->noise = noise_of_curve(&numbers->curve.intensity_precision, result->curve, rows);
    int rc = 0;
    for (int axis = 0; rc == 0 && axis < positions->axes; axis++)
        rc = copy_axis(&numbers->curve.at, positions, axis,
                       result->curve + (1 + (size_t)axis) * rows, err);
    return rc;
}

int columns_read_grid(const table_t *table, const output_spec_t *spec, const positions_t *positions,
                      result_t *result, err_t *err) {
    numbers_t numbers = {0};
    int rc = read_numbers(table, spec, positions, &numbers, result, err);
    if (rc == 0)
        rc = make_grid(&numbers, positions, result, err);
    arena_clear(&numbers.found.arena);
    return rc;
}

bool columns_read_rows(const table_t *table, const output_spec_t *spec,
                       const positions_t *positions, vicinity_t *whole) {
    numbers_t numbers = {0};
    result_t remarks = {0};
    err_t ignored;
    bool is_read =
        read_numbers(table, spec, positions, &numbers, &remarks, &ignored) == 0 && !remarks.warning;
    *whole = (vicinity_t){.curve = numbers.curve, .arena = numbers.found.arena};
    result_clear(&remarks);
    return is_read;
}

int columns_read_vicinity(const vicinity_t *vicinity, const output_spec_t *spec,
                          const positions_t *positions, bool as_grid, result_t *result,
                          err_t *err) {
    numbers_t numbers = {.curve = vicinity->curve};
    numbers.curve.own_grid = spec->own_grid;
    numbers.curve.may_miss = spec->may_miss;
    return as_grid ? make_grid(&numbers, positions, result, err)
                   : make_curve(&numbers, positions, result, err);
}
