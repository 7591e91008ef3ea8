#include "project/extract.h"

#include <math.h>

#include "table/cells.h"
#include "util/decode.h"
#include "util/text.h"

/* The cells that a formula names, in one row. */
typedef struct {
    const table_t *table;
    const expr_t *expr;
    value_column_t *columns; /* per name */
    value_t *values;         /* likewise */
} formula_t;

bool extract_is_text(const expr_t *where, const char *name) {
    for (int i = 0; where && i < expr_name_count(where); i++) {
        expr_name_t use = expr_name(where, i);
        if (!use.numeric && expr_is_parsed(where) && streq(use.name, name))
            return true;
    }
    return false;
}

static bool is_axis(const char *name) {
    return !streq(name, "i") && !streq(name, "s");
}

static bool is_text_in(const expr_t *expr, int name) {
    return !expr_name(expr, name).numeric && expr_is_parsed(expr);
}

/* How many different names stand for texts, up to 2. */
static int count_texts(const expr_t *expr) {
    const char *first = NULL;
    for (int i = 0; i < expr_name_count(expr); i++) {
        if (is_text_in(expr, i) && first && !streq(first, expr_name(expr, i).name))
            return 2;
        if (is_text_in(expr, i))
            first = expr_name(expr, i).name;
    }
    return first != NULL;
}

/* A formula names a column by its name in `columns`, or else by its header. */
static int bind_name(const extraction_t *what, const extract_t *out, const expr_t *expr, int i,
                     row_choice_t rows, value_column_t *column, err_t *err) {
    const char *name = expr_name(expr, i).name;
    /* By a format such as %j any flag or count would be a date, so only axes have such dates. */
    const char *format = table_form(what->table)->time.format;
    bool may_have_dates =
        !format || !date_format_is_one_field(format) || !date_format_is_numeric(format);
    int index = -1;
    for (int k = 0; k < what->count; k++) {
        if (streq(what->columns[k].name, name)) {
            index = out->index[k];
            may_have_dates = is_axis(name);
        }
    }
    if (index < 0)
        index = table_find(what->table, &(column_t){.name = name, .header = name}, err);
    if (index < 0)
        return errf(err, "%s (for '%s')", err->text, expr_text(expr));
    column->index = index;
    return is_text_in(expr, i) ? 0
                               : values_open(column, what->table, index, may_have_dates, rows, err);
}

static int bind_formula(const extraction_t *what, extract_t *out, const expr_t *expr,
                        row_choice_t rows, formula_t *f, err_t *err) {
    int count = expr ? expr_name_count(expr) : 0;
    *f = (formula_t){.table = what->table, .expr = expr};
    f->columns = arena_calloc(&out->arena, (size_t)count, sizeof *f->columns);
    f->values = arena_calloc(&out->arena, (size_t)count, sizeof *f->values);
    for (int i = 0; i < count; i++)
        if (bind_name(what, out, expr, i, rows, &f->columns[i], err) < 0)
            return -1;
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
        *value = (value_t){0};
        if (is_text_in(f->expr, i)) {
            /* Whatever an odd byte stands for, it is in no text of a formula that is all ASCII. */
            bool is_harmless = count_texts(f->expr) == 1 && decode_is_ascii(expr_text(f->expr));
            int index = f->columns[i].index;
            value->text = is_harmless ? table_cell(f->table, row, index)
                                      : values_text(f->table, row, index, err);
            if (!value->text)
                return -1;
        } else if (values_at(&f->columns[i], row, &value->number, err) < 0) {
            return -1;
        }
        if (isnan(value->number))
            return 0;
    }
    const value_t *next = f->values;
    if (expr_number(f->expr, next_value, &next, result, err) < 0)
        return errf(err, "%s:%d: %s; leave the row out with 'where'", table_name(f->table),
                    table_line(f->table, row), err->text);
    return 0;
}

static bool is_own_row(const extraction_t *what, int owner, size_t row) {
    return !what->own_header || streq(table_cell(what->table, row, owner), what->own_text);
}

static int choose_rows(const extraction_t *what, extract_t *out, err_t *err) {
    formula_t where;
    if (bind_formula(what, out, what->where, (row_choice_t){.count = table_rows(what->table)},
                     &where, err) < 0)
        return -1;
    column_t owners = {.name = "each", .header = what->own_header};
    int owner = what->own_header ? table_find(what->table, &owners, err) : 0;
    if (owner < 0)
        return -1;
    size_t own_rows = 0;
    for (size_t row = 0; row < table_rows(what->table); row++)
        own_rows += is_own_row(what, owner, row);
    out->rows = arena_calloc(&out->arena, own_rows, sizeof *out->rows);
    for (size_t row = 0; row < table_rows(what->table); row++) {
        if (!is_own_row(what, owner, row))
            continue;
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
    if (out->count == 0 && what->own_header)
        return errf(err, "%s: no row of '%s' is left; check 'where', or list the names in 'each'",
                    table_name(what->table), what->own_text);
    if (out->count == 0)
        return errf(err, "%s: '%s' holds in no row; check 'where'", table_name(what->table),
                    expr_text(what->where));
    return 0;
}

static int read_column(const extraction_t *what, int k, extract_t *out, err_t *err) {
    const char *name = what->columns[k].name;
    if (extract_is_text(what->where, name))
        return 0;
    uint64_t axes = 0;
    int intensity = -1;
    for (int other = 0; other < what->count; other++) {
        if (is_axis(what->columns[other].name))
            axes |= column_bit(out->index[other]);
        if (streq(what->columns[other].name, "i"))
            intensity = out->index[other];
    }

    row_choice_t rows = {out->rows, out->count};
    value_column_t column;
    values_t read;
    if (values_open(&column, what->table, out->index[k], is_axis(name), rows, err) < 0 ||
        values_read(&column, rows, axes, &out->arena, &read, err) < 0)
        return -1;
    out->values[k] = read.values;
    out->precision[k] = read.precision;
    out->dates[k] = read.dates;
    if (streq(name, "i"))
        out->deviations = read.deviations;
    else if (streq(name, "s") && out->index[k] == intensity && read.deviations)
        out->values[k] = read.deviations;
    return 0;
}

static int read_sigma(const extraction_t *what, extract_t *out, err_t *err) {
    formula_t sigma;
    if (bind_formula(what, out, what->sigma, (row_choice_t){out->rows, out->count}, &sigma, err) <
        0)
        return -1;
    out->sigma = arena_calloc(&out->arena, out->count, sizeof(double));
    for (size_t i = 0; i < out->count; i++)
        if (evaluate(&sigma, out->rows[i], &out->sigma[i], err) < 0)
            return -1;
    return 0;
}

int extract(const extraction_t *what, extract_t *out, err_t *err) {
    *out = (extract_t){0};
    if (table_check_list(what->table, what->columns, what->count, err) < 0)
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
        if (out->dates[k])
            buf_puts(text, out->dates[k] & DATES_WITH_OFFSETS ? " with dates and offsets"
                                                              : " with dates");
        if (out->deviations && streq(what->columns[k].name, "i"))
            buf_puts(text, " with deviations in brackets");
    }
    buf_printf(text, "; %zu points, %zu with a gap", out->count - gaps, gaps + out->undecided);
    if (what->where)
        buf_printf(text, ", %zu left out by 'where'", out->excluded);
}
