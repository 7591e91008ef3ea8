#include "calc/output/columns.h"

#include <math.h>
#include <stdlib.h>

#include "calc/output/match.h"
#include "calc/output/noise.h"
#include "util/text.h"

/* The numbers of the table. */
typedef struct {
    printed_curve_t curve;
    precision_t intensity_precision;
    arena_t arena; /* owns the curve's arrays */
} numbers_t;

static bool has_intensity_alone(const table_t *table, const positions_t *positions) {
    const char *header = table_header(table, 0);
    bool starts_with_axis = header && positions_axis(positions, header) >= 0;
    return table_columns(table) == 1 && !starts_with_axis;
}

/* The scan's axes and then i, unless a header puts them elsewhere; or i alone. Returns how many. */
static int usual_columns(const table_t *table, const positions_t *positions, column_t *columns) {
    int axes = has_intensity_alone(table, positions) ? 0 : positions->axes;
    for (int axis = 0; axis < axes; axis++)
        columns[axis] = (column_t){.name = positions->names[axis], .position = axis + 1};
    columns[axes] = (column_t){.name = "i", .position = axes + 1};

    int count = axes + 1;
    if (table_has_headers(table, columns, count))
        for (int i = 0; i < count; i++)
            columns[i].header = columns[i].name;
    return count;
}

static int read_column(const table_t *table, const column_t *column, numbers_t *numbers,
                       err_t *err) {
    /* Only a measurement's uncertainties count. */
    if (streq(column->name, "s"))
        return 0;
    int index = table_find(table, column, err);
    if (index < 0)
        return -1;

    positions_t *rows = &numbers->curve.at;
    bool is_intensity = streq(column->name, "i");
    precision_t *precision = &numbers->intensity_precision;
    if (!is_intensity)
        precision = &numbers->curve.precision[rows->axes];
    double *values = table_numbers(table, index, precision, err);
    if (!values)
        return -1;
    arena_own(&numbers->arena, values);

    if (is_intensity) {
        numbers->curve.intensity = values;
    } else {
        rows->names[rows->axes] = column->name;
        rows->values[rows->axes] = values;
        rows->axes++;
    }
    return 0;
}

static int read_numbers(const table_t *table, const output_spec_t *spec,
                        const positions_t *positions, numbers_t *numbers, err_t *err) {
    column_t usual[MAX_AXES + 1];
    const column_t *columns = spec->columns;
    int count = spec->column_count;
    if (!columns) {
        count = usual_columns(table, positions, usual);
        columns = usual;
    }

    if (table_check_order(table, columns, count, err) < 0)
        return -1;
    for (int i = 0; i < count; i++)
        if (read_column(table, &columns[i], numbers, err) < 0)
            return -1;
    return 0;
}

static int make_curve(const numbers_t *numbers, const positions_t *positions, result_t *result,
                      err_t *err) {
    result->curve = xcalloc(positions->count, sizeof *result->curve);
    result->points = positions->count;
    if (match_curve(&numbers->curve, positions, result->curve, err) < 0)
        return -1;

    for (size_t i = 0; i < result->points; i++)
        if (!isfinite(result->curve[i]))
            return errf(err, "the output overflows when it is interpolated");
    result->noise = noise_of_curve(&numbers->intensity_precision, result->curve, result->points);
    return 0;
}

int columns_read(const table_t *table, const output_spec_t *spec, const positions_t *positions,
                 result_t *result, err_t *err) {
    numbers_t numbers = {.curve = {.at.count = table_rows(table), .own_grid = spec->own_grid}};
    int rc = read_numbers(table, spec, positions, &numbers, err);
    if (rc == 0)
        rc = make_curve(&numbers, positions, result, err);
    arena_clear(&numbers.arena);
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

int columns_read_grid(const table_t *table, const output_spec_t *spec, const positions_t *positions,
                      result_t *result, err_t *err) {
    size_t rows = table_rows(table);
    numbers_t numbers = {.curve.at.count = rows};
    int rc = read_numbers(table, spec, positions, &numbers, err);
    if (rc == 0) {
        result->points = rows * (1 + (size_t)positions->axes);
        result->curve = xcalloc(result->points, sizeof *result->curve);
        for (size_t i = 0; i < rows; i++)
            result->curve[i] = numbers.curve.intensity[i];
        result->noise = noise_of_curve(&numbers.intensity_precision, result->curve, rows);
    }
    for (int axis = 0; rc == 0 && axis < positions->axes; axis++)
        rc = copy_axis(&numbers.curve.at, positions, axis,
                       result->curve + (1 + (size_t)axis) * rows, err);
    arena_clear(&numbers.arena);
    return rc;
}
