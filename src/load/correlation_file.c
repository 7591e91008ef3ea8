#include "load/correlation_file.h"

#include <math.h>
#include <stdlib.h>

#include "load/array_use.h"
#include "load/elements.h"
#include "problem/prior.h"
#include "util/dict.h"
#include "util/text.h"

/* A matrix may be off so far from being symmetric, with ones on its diagonal. */
static const double MATRIX_SLACK = 1e-6;

static void check_matrix(loader_t *l, const table_t *table, matrix_t r, const int *rows) {
    for (int i = 0; i < r.rows && !l->failed; i++) {
        for (int j = 0; j <= i; j++) {
            double mirrored = i == j ? 1 : MATRIX_AT(r, rows[j], rows[i]);
            if (!(fabs(MATRIX_AT(r, rows[i], rows[j]) - mirrored) <= MATRIX_SLACK))
                loader_fail_at_line(
                    l, table_name(table), table_line(table, (size_t)i),
                    "correlations are symmetric, with 1 on the diagonal, which "
                    "number %d of this row is not; 's' or 'factor' gives their size",
                    j + 1);
        }
    }
}

/* Sets the element of each of the matrix's columns, or rows. False if no label names one. */
static bool match_labels(loader_t *l, const array_t *array, const table_t *table, bool of_rows,
                         int *elements) {
    const parameter_t *parameters = &l->project->model.parameters[array->first];
    int skipped = table_columns(table) - array->count;
    dict_t left = {0};
    for (int k = 0; k < array->count; k++)
        *(int *)dict_enter(&left, parameters[k].name, sizeof(int)) = k + 1;
    int stranger = -1, matched = 0;
    for (int k = 0; k < array->count; k++) {
        const char *label =
            of_rows ? table_cell(table, (size_t)k, 0) : table_header(table, skipped + k);
        char *name = xprintf("%s.%s", array->name, label ? label : "");
        int *entry = dict_find(&left, name);
        if (!entry && label)
            entry = dict_find(&left, label);
        free(name);
        elements[k] = entry && *entry ? *entry - 1 : k;
        if (entry && *entry) {
            *entry = 0;
            matched++;
        } else if (stranger < 0) {
            stranger = k;
        }
    }
    dict_clear(&left);
    if (matched && stranger >= 0)
        loader_fail_at_line(l, table_name(table),
                            of_rows ? table_line(table, (size_t)stranger)
                                    : table_header_line(table),
                            "the labels name elements of '%s', but that of %s %d is repeated or "
                            "names none; mend it, or remove them all",
                            array->name, of_rows ? "row" : "column", stranger + 1);
    return matched > 0;
}

/* Labels on one side stand for both, and without any the order is the elements'. */
static matrix_t read_matrix(loader_t *l, const array_t *array, const table_t *table) {
    int n = array->count, skipped = table_columns(table) - n;
    int *columns = xcalloc(2 * (size_t)n, sizeof *columns), *rows = columns + n;
    bool has_header = match_labels(l, array, table, false, columns);
    if (!skipped || !match_labels(l, array, table, true, rows))
        rows = columns;
    matrix_t r = matrix_new(n, n);
    double *numbers = xcalloc((size_t)n, sizeof *numbers);
    for (int j = 0; j < n && !l->failed; j++) {
        elements_read_numbers(l, table, skipped + j, numbers);
        for (int i = 0; i < n; i++)
            MATRIX_AT(r, rows[i], has_header ? columns[j] : rows[j]) = numbers[i];
    }
    check_matrix(l, table, r, rows);
    free(numbers);
    free(columns);
    return r;
}

static void load_matrix(loader_t *l, array_t *array) {
    const ynode_t *file = ynode_get(elements_correlation(array), "file");
    table_form_t form = {0};
    table_t *table = elements_open_table(l, file, &form);
    if (!table)
        return;
    /* A first column may label the rows. */
    int labels = table_columns(table) - array->count;
    if (table_rows(table) != (size_t)array->count || labels < 0 || labels > 1)
        loader_fail(l, file->location,
                    "the matrix has %zu rows and %d columns, but '%s' has %d elements",
                    table_rows(table), table_columns(table), array->name, array->count);
    matrix_t r = l->failed ? matrix_new(0, 0) : read_matrix(l, array, table);
    load_note_array_input(l, file->text, r.entries,
                          (size_t)r.rows * (size_t)r.columns * sizeof(double));
    if (l->failed)
        matrix_free(&r);
    else if (!prior_give(array, r))
        loader_fail(l, file->location,
                    "this matrix is not positive definite, so it holds no correlations; if it was "
                    "rounded, save it with more digits");
    table_destroy(table);
}

void load_correlation_files(loader_t *l) {
    model_spec_t *model = &l->project->model;
    for (int i = 0; i < model->array_count && !l->failed; i++)
        if (model->arrays[i].correlation == CORRELATION_GIVEN)
            load_matrix(l, &model->arrays[i]);
}
