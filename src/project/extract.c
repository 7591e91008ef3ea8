#include "project/extract.h"

#include <math.h>

#include "util/text.h"

/* The cells that a formula names, in one row. */
typedef struct {
    const table_t *table;
    const expr_t *expr;
    int *index;      /* per name */
    value_t *values; /* likewise */
} formula_t;

bool extract_is_text(const expr_t *where, const char *name) {
    for (int i = 0; where && i < expr_name_count(where); i++) {
        expr_name_t use = expr_name(where, i);
        if (!use.numeric && expr_is_parsed(where) && streq(use.name, name))
            return true;
    }
    return false;
}

static int bind_formula(const extraction_t *what, extract_t *out, const expr_t *expr, formula_t *f,
                        err_t *err) {
    int count = expr ? expr_name_count(expr) : 0;
    *f = (formula_t){.table = what->table, .expr = expr};
    f->index = arena_calloc(&out->arena, (size_t)count, sizeof *f->index);
    f->values = arena_calloc(&out->arena, (size_t)count, sizeof *f->values);
    for (int i = 0; i < count; i++) {
        const char *name = expr_name(expr, i).name;
        f->index[i] = -1;
        for (int k = 0; k < what->count; k++)
            if (streq(what->columns[k].name, name))
                f->index[i] = out->index[k];
        if (f->index[i] < 0)
            f->index[i] = table_find(what->table, &(column_t){.name = name, .header = name}, err);
        if (f->index[i] < 0)
            return errf(err, "%s (for '%s')", err->text, expr_text(expr));
    }
    return 0;
}

/* A name may recur, as a number and as a text, so they are asked for in turn. */
static bool next_value(void *context, const char *name, value_t *value) {
    (void)name;
    const value_t **next = context;
    *value = *(*next)++;
    return true;
}

/* Gives NaN if the formula names a gap. */
static int evaluate(formula_t *f, size_t row, double *result, err_t *err) {
    *result = NAN;
    for (int i = 0; i < expr_name_count(f->expr); i++) {
        value_t *value = &f->values[i];
        bool is_text = !expr_name(f->expr, i).numeric && expr_is_parsed(f->expr);
        *value = (value_t){.text = is_text ? table_cell(f->table, row, f->index[i]) : NULL};
        if (!is_text &&
            table_value(f->table, row, f->index[i], true, &value->number, NULL, err) < 0)
            return -1;
        if (isnan(value->number))
            return 0;
    }
    const value_t *next = f->values;
    if (expr_number(f->expr, next_value, &next, result, err) < 0)
        return errf(err, "%s:%d: %s; leave the row out with 'where'", table_name(f->table),
                    table_line(f->table, row), err->text);
    return 0;
}

static int choose_rows(const extraction_t *what, extract_t *out, err_t *err) {
    formula_t where;
    if (bind_formula(what, out, what->where, &where, err) < 0)
        return -1;
    out->rows = arena_calloc(&out->arena, table_rows(what->table), sizeof *out->rows);
    for (size_t row = 0; row < table_rows(what->table); row++) {
        double holds = 1;
        if (what->where && evaluate(&where, row, &holds, err) < 0)
            return -1;
        if (isnan(holds))
            out->undecided++;
        else if (holds == 0)
            out->excluded++;
        else
            out->rows[out->count++] = row;
    }
    if (out->count == 0)
        return errf(err, "%s: '%s' holds in no row; check 'where'", table_name(what->table),
                    expr_text(what->where));
    return 0;
}

static int read_column(const extraction_t *what, int k, extract_t *out, err_t *err) {
    const char *name = what->columns[k].name;
    if (extract_is_text(what->where, name))
        return 0;
    if (table_check_column(what->table, out->index[k], err) < 0)
        return -1;

    bool is_axis = !streq(name, "i") && !streq(name, "s");
    out->values[k] = arena_calloc(&out->arena, out->count, sizeof(double));
    for (size_t i = 0; i < out->count; i++)
        if (table_value(what->table, out->rows[i], out->index[k], is_axis, &out->values[k][i],
                        &out->precision[k], err) < 0)
            return -1;
    return 0;
}

static int read_sigma(const extraction_t *what, extract_t *out, err_t *err) {
    formula_t sigma;
    if (bind_formula(what, out, what->sigma, &sigma, err) < 0)
        return -1;
    out->sigma = arena_calloc(&out->arena, out->count, sizeof(double));
    for (size_t i = 0; i < out->count; i++)
        if (evaluate(&sigma, out->rows[i], &out->sigma[i], err) < 0)
            return -1;
    return 0;
}

int extract(const extraction_t *what, extract_t *out, err_t *err) {
    *out = (extract_t){0};
    if (table_check_order(what->table, what->columns, what->count, err) < 0)
        return -1;
    for (int k = 0; k < what->count; k++) {
        out->index[k] = table_find(what->table, &what->columns[k], err);
        if (out->index[k] < 0)
            return -1;
    }
    if (choose_rows(what, out, err) < 0)
        return -1;
    for (int k = 0; k < what->count; k++)
        if (read_column(what, k, out, err) < 0)
            return -1;
    return what->sigma ? read_sigma(what, out, err) : 0;
}

void extract_describe(const extraction_t *what, const extract_t *out, size_t gaps, buf_t *text) {
    table_describe(what->table, text);
    for (int k = 0; k < what->count; k++) {
        const char *header = table_header(what->table, out->index[k]);
        buf_printf(text, "%s%s is column %d", k ? ", " : "; ", what->columns[k].name,
                   out->index[k] + 1);
        if (header && *header)
            buf_printf(text, " (%.40s)", header);
    }
    buf_printf(text, "; %zu points, %zu with a gap", out->count - gaps, gaps + out->undecided);
    if (what->where)
        buf_printf(text, ", %zu left out by 'where'", out->excluded);
}
