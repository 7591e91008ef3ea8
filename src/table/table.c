#include "table/table.h"

#include <stdlib.h>
#include <strings.h>

#include "table/cells.h"
#include "table/dialect.h"
#include "util/text.h"

/* Splitting cuts the text up, so this much of its start is copied first, to look for a header in a
 * comment. More would allow a longer preamble, at the cost of a longer copy of every table. */
enum { TOP_BYTES = 64 << 10 };

struct table {
    arena_t arena;
    const char *name;
    dialect_t dialect;
    cells_t cells;
    cells_t comment; /* the last comment above the data, which may be the header */
};

/* Parsing */

static int check_row_widths(const table_t *t, err_t *err) {
    const dialect_t *d = &t->dialect;
    /* Between delimiters a missing cell keeps its place, and is reported if it is needed. */
    bool may_be_short = d->header.names && d->delimiter != WHITE_SPACE;
    for (size_t i = d->first_row; i < t->cells.row_count; i++) {
        const cell_row_t *row = &t->cells.rows[i];
        if (row->count == d->columns)
            continue;
        if (may_be_short && row->count < d->columns)
            continue;

        const char *more_advice = "";
        if (i == d->first_row)
            more_advice = ", or pass over it with 'skip', or set 'delimiter'";
        return errf(err,
                    "%s:%d: this row has %d %s where the table has %d; mend it, or mark it as a "
                    "comment with #%s",
                    t->name, row->line, row->count, row->count == 1 ? "cell" : "cells", d->columns,
                    more_advice);
    }
    return 0;
}

/* With decimal commas between commas, the rows are wider than their header. */
static int check_header_width(const table_t *t, err_t *err) {
    const dialect_t *d = &t->dialect;
    bool has_unexplained_row = d->first_row > 0 && !d->header.names;
    if (d->delimiter != ',' || !has_unexplained_row)
        return 0;

    const cell_row_t *above = &t->cells.rows[d->first_row - 1];
    bool is_title = above->count == 1;
    if (is_title)
        return 0;
    return errf(err,
                "%s:%d: the header has %d cells but the rows have %d; if the commas are decimal "
                "marks, save the table with semicolons, else pass over this line with 'skip'",
                t->name, above->line, above->count, d->columns);
}

static int split(table_t *t, char *text, const table_form_t *form, err_t *err) {
    dialect_t *d = &t->dialect;
    if (dialect_find_delimiter(d, form, text, err) < 0)
        return -1;
    if (cells_split(&t->cells, text, d->first_line, d->delimiter, !form->text, &t->arena, err) < 0)
        return errf(err, "%s:%s", t->name, err->text);
    if (t->cells.row_count == 0)
        return errf(err, "%s:%d: there are no rows of data", t->name, d->first_line);
    return 0;
}

static int parse(table_t *t, char *text, const table_form_t *form, err_t *err) {
    dialect_t *d = &t->dialect;
    text = dialect_find_start(d, form, text, err);
    if (!text)
        return -1;
    if (!form->text)
        number_plain_minus(text);

    char *top = arena_strndup(&t->arena, text, strnlen(text, TOP_BYTES));
    if (split(t, text, form, err) < 0)
        return -1;

    if (dialect_find_rows(d, form, &t->cells, err) < 0)
        return -1;
    if (check_row_widths(t, err) < 0 || check_header_width(t, err) < 0)
        return -1;

    if (!d->header.names)
        dialect_find_comment_header(d, &t->cells, top, &t->comment, &t->arena);
    dialect_find_decimal(d, form, &t->cells);
    return 0;
}

table_t *table_parse(const char *data, size_t size, const table_form_t *form, err_t *err) {
    table_t *t = xcalloc(1, sizeof *t);
    t->name = arena_own(&t->arena, xstrdup(form->name));

    buf_t decoded = {0};
    text_decode(data, size, &decoded);
    char *text = arena_own(&t->arena, buf_take(&decoded));
    if (parse(t, text, form, err) < 0) {
        table_destroy(t);
        return NULL;
    }
    return t;
}

void table_destroy(table_t *t) {
    if (!t)
        return;
    cells_free(&t->cells);
    cells_free(&t->comment);
    arena_clear(&t->arena);
    free(t);
}

/* Rows and cells */

size_t table_rows(const table_t *t) {
    return t->cells.row_count - t->dialect.first_row;
}

int table_columns(const table_t *t) {
    return t->dialect.columns;
}

int table_line(const table_t *t, size_t row) {
    return t->cells.rows[t->dialect.first_row + row].line;
}

const char *table_header(const table_t *t, int column) {
    const table_header_t *header = &t->dialect.header;
    if (!header->names || header->count != table_columns(t))
        return NULL;
    return header->names[column];
}

int table_header_line(const table_t *t) {
    if (!t->dialect.header.names)
        return table_line(t, 0);
    return t->dialect.header.line;
}

const char *table_cell(const table_t *t, size_t row, int column) {
    return cells_at(&t->cells, t->dialect.first_row + row, column);
}

int table_doubtful_comment(const table_t *t) {
    return t->cells.doubtful_comment;
}

/* Finding columns */

/* Counts the columns with this header. `column` gets the last of them. */
static int count_headed(const table_t *t, const char *header,
                        int (*compare)(const char *, const char *), int *column) {
    int count = 0;
    for (int i = 0; i < table_columns(t); i++) {
        if (compare(t->dialect.header.names[i], header) == 0) {
            *column = i;
            count++;
        }
    }
    return count;
}

static hint_t suggest_header(const table_t *t, const char *header) {
    size_t count = (size_t)table_columns(t);
    const char **names = xcalloc(count + 1, sizeof(char *));
    memcpy(names, t->dialect.header.names, count * sizeof(char *));
    hint_t hint = text_hint(header, names);
    free(names);
    return hint;
}

static int find_by_header(const table_t *t, const char *header, err_t *err) {
    int line = table_header_line(t);
    if (!table_header(t, 0))
        return errf(err,
                    "%s:%d: there is no header with one name per column, so '%s' cannot be found; "
                    "give its position instead",
                    t->name, line, header);

    int column = -1;
    int count = count_headed(t, header, strcmp, &column);
    if (count == 0)
        count = count_headed(t, header, strcasecmp, &column);

    if (count == 0)
        return errf(err, "%s:%d: no column is headed '%s'; %s", t->name, line, header,
                    suggest_header(t, header).text);
    if (count > 1)
        return errf(err, "%s:%d: two columns are headed '%s'; give the position of the right one",
                    t->name, line, header);
    return column;
}

int table_find(const table_t *t, const column_t *column, err_t *err) {
    if (column->header)
        return find_by_header(t, column->header, err);

    int count = table_columns(t);
    int index = column->position - 1;
    if (column->position < 0)
        index = count + column->position;
    if (index < 0 || index >= count)
        return errf(err,
                    "%s:%d: '%s' should be column %d, but the table has %d; check 'columns' and "
                    "'delimiter'",
                    t->name, table_line(t, 0), column->name, column->position, count);
    return index;
}

bool table_has_headers(const table_t *t, const column_t *columns, int count) {
    err_t ignored;
    for (int i = 0; i < count; i++)
        if (find_by_header(t, columns[i].name, &ignored) < 0)
            return false;
    return true;
}

int table_check_order(const table_t *t, const column_t *columns, int count, err_t *err) {
    bool is_list = count > 0 && columns[0].listed;
    if (!is_list || !table_has_headers(t, columns, count))
        return 0;

    for (int i = 0; i < count; i++) {
        const column_t *column = &columns[i];
        int position = find_by_header(t, column->name, err) + 1;
        if (position != column->position)
            return errf(err,
                        "%s:%d: 'columns' makes '%s' column %d, but the header has it in column "
                        "%d; write columns as a map, as in {%s: %d}",
                        t->name, table_header_line(t), column->name, column->position, position,
                        column->name, position);
    }
    return 0;
}

/* Reading numbers */

size_t table_count_numbers(const table_t *t, int column, size_t *odd) {
    size_t count = 0;
    for (size_t row = 0; row < table_rows(t); row++) {
        bool all_so_far = count == row;
        if (cells_is_number(table_cell(t, row, column)))
            count++;
        else if (all_so_far)
            *odd = row;
    }
    return count;
}

/* What is wrong with a number that has a comma in this table, or NULL. */
static const char *comma_fault(const dialect_t *d) {
    if (d->decimal == DECIMAL_DOUBTFUL)
        return "could have a decimal comma or a thousands separator; set decimal: \",\" or remove "
               "the separators";
    if (d->decimal == DECIMAL_POINT)
        return "has a comma where the decimal mark is a point; remove thousands separators";
    return NULL;
}

/* What is wrong with a point among decimal commas. */
static const char *point_fault(const dialect_t *d) {
    if (d->decimal_given)
        return "has a point where the decimal mark is a comma; remove thousands separators";
    return "has a point, but other numbers have decimal commas; use one mark, and no thousands "
           "separators";
}

/* Returns NULL, or what is wrong with the cell. */
static const char *read_number(const dialect_t *d, const char *cell, double *value,
                               precision_t *precision) {
    cell_copy_t with_point;
    if (cells_is_comma_number(cell, &with_point)) {
        const char *fault = comma_fault(d);
        if (fault)
            return fault;
        cell = with_point.text;
    } else if (d->decimal == DECIMAL_COMMA && strchr(cell, '.')) {
        return point_fault(d);
    }

    if (!number_parse(cell, value))
        return number_fault(cell);
    if (precision)
        precision_see(precision, cell);
    return NULL;
}

static int check_points(const table_t *t, int column, err_t *err) {
    size_t row = 0;
    if (!dialect_points_are_doubtful(&t->dialect, &t->cells, column, &row))
        return 0;
    return errf(err,
                "%s:%d: '%s' in column %d could have a decimal point or a thousands separator; set "
                "decimal: \".\" or remove the separators",
                t->name, t->cells.rows[row].line, cells_at(&t->cells, row, column), column + 1);
}

double *table_numbers(const table_t *t, int column, precision_t *precision, err_t *err) {
    if (check_points(t, column, err) < 0)
        return NULL;

    double *values = xcalloc(table_rows(t), sizeof *values);
    for (size_t row = 0; row < table_rows(t); row++) {
        const char *cell = table_cell(t, row, column);
        const char *fault = read_number(&t->dialect, cell, &values[row], precision);
        if (fault) {
            free(values);
            return errp(err, "%s:%d: '%.60s' in column %d %s", t->name, table_line(t, row), cell,
                        column + 1, fault);
        }
    }
    return values;
}
