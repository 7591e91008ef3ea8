#include "search/pins.h"

#include <gsl/gsl_sort_int.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "problem/prior.h"

/* Of the prior's deviation. An element that is out by less is simply set to its bound, which even
 * the smoothest prior hardly notices. */
static const double SLACK = 1e-5;
enum { FIRST_PINS = 16 };
/* With more, a step would take many seconds. Elements are then set to their bounds, and a fit that
 * falls short for it says that it has not converged. */
enum { MOST_PINS = 1000 };

static double beyond_bounds(const space_t *space, int axis, const double *line) {
    line_axis_t bounds = space_line(space, axis);
    return fmax(bounds.low - line[axis], line[axis] - bounds.high) /
           space_parameter(space, axis)->prior.s;
}

/* Holding one element at its bound pulls its neighbours back inside too. So only a sample of those
 * that are out get pins, which at most doubles their number. */
bool pins_add(pins_t *pins, const subspace_t *subspace, const space_t *space, const double *line,
              bool is_on) {
    int *out = xcalloc((size_t)space->count, sizeof *out);
    int count = 0;
    for (const reduced_t *f = subspace->fields; f < subspace->fields + subspace->field_count; f++)
        for (int axis = f->first_axis; axis < f->first_axis + f->array->count; axis++)
            if (beyond_bounds(space, axis, line) > (is_on ? -SLACK : SLACK))
                out[count++] = axis;

    int wanted = is_on ? count : (int)fmin(count, fmax(FIRST_PINS, pins->count));
    wanted = (int)fmin(wanted, MOST_PINS - pins->count);
    pins->axes = xrealloc(pins->axes, (size_t)(pins->count + wanted + 1) * sizeof(int));
    for (int k = 0; k < wanted; k++)
        pins->axes[pins->count++] = out[(2 * k + 1) * count / (2 * wanted)];
    gsl_sort_int(pins->axes, 1, (size_t)pins->count);
    free(out);
    return wanted > 0;
}

/* In z, with Q the field's directions and A the pinned rows of s L: the columns of Z = A'(AA')^-1
 * each move one pinned element by 1, as cheaply as can be, and those of Q - ZAQ move none. */
static matrix_t directions_in_z(const reduced_t *f, matrix_t q, double deviation, const int *axes,
                                int count) {
    matrix_t l = prior_factor(f->array);
    matrix_t a = matrix_new(count, l.rows);
    for (int j = 0; j < l.rows; j++)
        for (int k = 0; k < count; k++)
            MATRIX_AT(a, k, j) = deviation * MATRIX_AT(l, axes[k] - f->first_axis, j);
    matrix_t moved = matrix_product(a, AS_IS, q, AS_IS);
    matrix_t covariance = matrix_product(a, AS_IS, a, TRANSPOSED);
    cholesky_factor(covariance);
    cholesky_solve(covariance, a);
    matrix_t z = matrix_transposed(a);
    matrix_t undone = matrix_product(z, AS_IS, moved, AS_IS);

    matrix_t directions = matrix_new(l.rows, q.columns + count);
    vec_subtract(q.rows * q.columns, q.entries, undone.entries, directions.entries);
    vec_copy(z.rows * z.columns, z.entries, matrix_column(directions, q.columns));
    matrix_free(&undone);
    matrix_free(&z);
    matrix_free(&covariance);
    matrix_free(&moved);
    matrix_free(&a);
    return directions;
}

/* The field's pins have the columns from `first_pin` on. */
static void pin_field(const reduced_t *f, double deviation, double gain, const int *axes, int count,
                      int first_pin, matrix_t basis, matrix_t jacobian) {
    int n = f->array->count;
    matrix_t q = matrix_new(n, f->count);
    for (int j = 0; j < f->count; j++)
        vec_add(n, 1 / deviation, matrix_column(basis, f->first + j) + f->first_axis,
                matrix_column(q, j));
    cholesky_solve_half(prior_factor(f->array), AS_IS, q);
    matrix_t directions = directions_in_z(f, q, deviation, axes, count);
    matrix_t moves = matrix_product(prior_factor(f->array), AS_IS, directions, AS_IS);
    vec_scale(n * moves.columns, deviation, moves.entries);
    matrix_t shares = matrix_product(q, TRANSPOSED, directions, AS_IS);
    matrix_t known = matrix_view(jacobian.rows, f->count, matrix_column(jacobian, f->first));
    matrix_t responses = matrix_product(known, AS_IS, shares, AS_IS);

    for (int j = 0; j < directions.columns; j++) {
        int column = j < f->count ? f->first + j : first_pin + j - f->count;
        vec_copy(n, matrix_column(moves, j), matrix_column(basis, column) + f->first_axis);
        for (int k = 0; k < count; k++)
            MATRIX_AT(basis, axes[k], column) = j == f->count + k; /* without the rounding */
        vec_copy(jacobian.rows, matrix_column(responses, j), matrix_column(jacobian, column));
        for (int i = 0; i < n; i++)
            MATRIX_AT(jacobian, f->first_row + i, column) = gain * MATRIX_AT(directions, i, j);
    }
    matrix_free(&responses);
    matrix_free(&shares);
    matrix_free(&moves);
    matrix_free(&directions);
    matrix_free(&q);
}

static void widen(matrix_t *a, int columns) {
    matrix_t wide = matrix_new(a->rows, a->columns + columns);
    vec_copy(a->rows * a->columns, a->entries, wide.entries);
    matrix_free(a);
    *a = wide;
}

void pins_apply(const pins_t *pins, const subspace_t *subspace, const space_t *space, double gain,
                matrix_t *basis, matrix_t *jacobian) {
    widen(basis, pins->count);
    widen(jacobian, pins->count);
    int first = 0;
    for (const reduced_t *f = subspace->fields; f < subspace->fields + subspace->field_count; f++) {
        int end = first;
        while (end < pins->count && pins->axes[end] < f->first_axis + f->array->count)
            end++;
        if (end > first)
            pin_field(f, space_parameter(space, f->first_axis)->prior.s, gain, pins->axes + first,
                      end - first, subspace->basis.columns + first, *basis, *jacobian);
        first = end;
    }
}
