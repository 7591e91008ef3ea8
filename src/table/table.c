#include "table/table.h"

#include <ctype.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "table/cells.h"
#include "table/dialect.h"
#include "util/decode.h"
#include "util/text.h"

struct table {
    arena_t arena;
    const char *name;
    table_form_t form;
    const char *encoding;
    dialect_t dialect;
    cells_t cells;
    int short_line; /* the first row between white space that lacks numbers at its end; or 0 */
};

/* Parsing */

static int refuse_width(const table_t *t, size_t index, int columns, err_t *err) {
    const cell_row_t *row = &t->cells.rows[index];
    const char *more_advice = "";
    if (index == t->dialect.first_row)
        more_advice = ", or pass over it with 'skip', or set 'delimiter'";
    else if (index + 1 == t->cells.row_count)
        more_advice = ", or end the table with 'until'";
    return errf(
        err,
        "%s:%d: this row has %d %s where the table has %d; mend it, or mark it as a comment "
        "with #%s",
        t->name, row->line, row->count, row->count == 1 ? "cell" : "cells", columns, more_advice);
}

static bool has_number_from(const table_t *t, size_t index, int column) {
    for (; column < t->cells.rows[index].count; column++)
        if (cells_is_number(cells_at(&t->cells, index, column)))
            return true;
    return false;
}

/* Between delimiters a missing cell keeps its place. Between white space only its row's end shows
 * that it is missing, and a note of several words makes a row wider. */
static int check_row_widths(table_t *t, err_t *err) {
    const dialect_t *d = &t->dialect;
    bool is_spaced = d->style.delimiter == WHITE_SPACE;
    int most = d->style.delimiter == ',' && !d->header.names ? d->usual_written : d->columns;
    size_t widest = d->first_row;
    for (size_t i = d->first_row; i < t->cells.row_count; i++) {
        const cell_row_t *row = &t->cells.rows[i];
        bool may_be_wider = is_spaced && !t->form.text && !has_number_from(t, i, most);
        bool is_preamble =
            i == 0 && !d->header.names && t->cells.row_count > 1 && row->written < row[1].written;
        if ((row->count > most && !may_be_wider) || is_preamble)
            return refuse_width(t, i, is_preamble ? row[1].count : most, err);
        if (row->count < d->columns && is_spaced && t->form.text)
            return refuse_width(t, i, most, err);
        if (row->count > t->cells.rows[widest].count)
            widest = i;
    }
    for (size_t i = d->first_row; is_spaced && i < t->cells.row_count && !t->short_line; i++)
        if (has_number_from(t, widest, t->cells.rows[i].count))
            t->short_line = t->cells.rows[i].line;
    return 0;
}

static int parse(table_t *t, const decoded_t *decoded, char *text, err_t *err) {
    const table_form_t *form = &t->form;
    dialect_t *d = &t->dialect;
    if (dialect_find(d, form, text, &t->arena, err) < 0) {
        /* That may well be why nothing was found. */
        decoded_check(decoded, t->name, form->lines_before, d->first.number, INT_MAX, err);
        return -1;
    }
    if (decoded_check(decoded, t->name, form->lines_before, d->first.number, d->end.number - 1,
                      err) < 0)
        return -1;

    *d->end.start = '\0';
    if (cells_split(&t->cells, d->first.start, d->first.number, d->style, &t->arena, err) < 0)
        return errf(err, "%s:%s", t->name, err->text);
    if (t->cells.row_count == 0)
        return errf(err, "%s:%d: there are no rows of data", t->name, d->first.number);
    if (form->text && dialect_find_text_header(d, form, &t->cells, err) < 0)
        return -1;
    dialect_find_decimal(d, form, &t->cells);
    return check_row_widths(t, err);
}

table_t *table_parse(const char *data, size_t size, const table_form_t *form, err_t *err) {
    table_t *t = xcalloc(1, sizeof *t);
    t->name = arena_own(&t->arena, xstrdup(form->name));
    t->form = *form;

    decoded_t decoded = decode(data, size, form->encoding);
    t->encoding = decoded.encoding;
    int rc = parse(t, &decoded, arena_own(&t->arena, buf_take(&decoded.text)), err);
    decoded_clear(&decoded);
    if (rc == 0)
        return t;
    table_destroy(t);
    return NULL;
}

void table_destroy(table_t *t) {
    if (!t)
        return;
    cells_free(&t->cells);
    arena_clear(&t->arena);
    free(t);
}

/* What was concluded */

static const char *delimiter_name(char delimiter) {
    static const char delimiters[] = " \t,;|";
    static const char *const names[] = {"white space", "tabs", "commas", "semicolons", "bars"};
    const char *known = strchr(delimiters, delimiter);
    return known ? names[known - delimiters] : "the delimiter of its sep= line";
}

void table_describe(const table_t *t, buf_t *out) {
    const dialect_t *d = &t->dialect;
    buf_printf(out, "lines %d to %d of %s, %d column%s between %s", table_line(t, 0),
               table_line(t, table_rows(t) - 1), t->name, d->columns, d->columns == 1 ? "" : "s",
               delimiter_name(d->style.delimiter));
    if (d->decimal == DECIMAL_COMMA)
        buf_puts(out, ", decimal commas");
    if (!streq(t->encoding, "UTF-8"))
        buf_printf(out, ", %s", t->encoding);
    if (d->header.names)
        buf_printf(out, ", header on line %d", d->header.line);
    else
        buf_puts(out, ", no header");
}

void table_warnings(const table_t *t, strings_t *warnings) {
    const dialect_t *d = &t->dialect;
    if (d->passed_over)
        strings_push(warnings,
                     xprintf("%s:%d: these numbers were passed over for the table at line %d; say "
                             "where it starts with 'after' or 'skip'",
                             t->name, d->passed_over, table_line(t, 0)));
    if (d->following)
        strings_push(warnings,
                     xprintf("%s:%d: another table follows here, and was not read, since the first "
                             "ends at line %d; say so with 'until', or choose with 'after'",
                             t->name, d->following, table_line(t, table_rows(t) - 1)));
    if (t->short_line)
        strings_push(
            warnings,
            xprintf(
                "%s:%d: this row has fewer numbers than others, and its last ones were "
                "taken to be missing; if it is another, write NA in its place, or if another table "
                "starts here, end the first with 'until'",
                t->name, t->short_line));
    if (d->interrupted)
        strings_push(warnings, xprintf("%s:%d: this line is no row, and was passed over, since the "
                                       "table goes on to 'until'",
                                       t->name, d->interrupted));
    if (d->next_section)
        strings_push(warnings,
                     xprintf("%s:%d: another section starts here, so the one that 'after' names "
                             "has no rows, and those from line %d were read; check 'after'",
                             t->name, d->next_section, table_line(t, 0)));
    if (d->doubtful_comment)
        strings_push(warnings,
                     xprintf("%s:%d: this line was taken for a comment; if it is a row, "
                             "put its first cell in quotes, else write # and a space before it",
                             t->name, d->doubtful_comment));
}

const char *table_name(const table_t *t) {
    return t->name;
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
        count = count_headed(t, header, header_compare_bare, &column);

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

int table_check_column(const table_t *t, int column, err_t *err) {
    size_t row = 0;
    if (!dialect_points_are_doubtful(&t->dialect, &t->cells, column, &row))
        return 0;
    return errf(err,
                "%s:%d: '%s' in column %d could have a decimal point or a thousands separator; set "
                "decimal: \".\" or remove the separators",
                t->name, t->cells.rows[row].line, cells_at(&t->cells, row, column), column + 1);
}

static int refuse_cell(const table_t *t, size_t row, int column, const char *fault, err_t *err) {
    return errf(err, "%s:%d: '%.60s' in column %d %s", t->name, table_line(t, row),
                table_cell(t, row, column), column + 1, fault);
}

/* A time of day, PM and a zone may stand in the next cells. */
static bool read_date(const table_t *t, size_t row, int column, double *value) {
    buf_t text = {0};
    buf_puts(&text, table_cell(t, row, column));
    while (true) {
        const char *next = table_cell(t, row, ++column);
        bool has_time = strchr(text.data, ':') != NULL;
        if (has_time ? !date_follows_time(next, &t->form.time) : !date_is_time_of_day(next))
            break;
        buf_printf(&text, " %s", next);
    }
    bool read = date_read(text.data, &t->form.time, value);
    buf_free(&text);
    return read;
}

static int refuse_value(const table_t *t, size_t row, int column, bool is_axis, const char *fault,
                        err_t *err) {
    const char *cell = table_cell(t, row, column);
    if (is_axis && (date_is_likely(cell) || date_is_time_of_day(cell)))
        return refuse_cell(t, row, column,
                           t->form.time.format
                               ? "is no date in the format of 'time'"
                               : "is no date of ISO 8601; give its form, as in time: {format: "
                                 "\"%d/%m/%Y %H:%M\"}",
                           err);
    refuse_cell(t, row, column, fault, err);
    bool has_digits = isdigit((unsigned char)cell[*cell == '-']);
    if (has_digits && !cells_is_number(cell))
        err_set(err, "%s; write it without thousands separators or a unit", err->text);
    else if (!cells_is_number(cell))
        err_set(err, "%s; if it marks a gap, list it in 'missing'%s", err->text,
                row + 1 == table_rows(t) ? ", or end the table with 'until'" : "");
    return -1;
}

int table_value(const table_t *t, size_t row, int column, bool is_axis, double *value,
                precision_t *precision, err_t *err) {
    const dialect_t *d = &t->dialect;
    const char *cell = table_cell(t, row, column);
    size_t index = d->first_row + row;
    if (d->style.delimiter == WHITE_SPACE && column >= t->cells.rows[index].count)
        return refuse_width(t, index, d->columns, err);
    if (outline_is_gap(cell, &t->form)) {
        *value = NAN;
        return 0;
    }

    /* By a format such as %Y%m%d, a date is a number too. */
    bool may_be_date = is_axis && (t->form.time.format || date_is_likely(cell));
    if (may_be_date && read_date(t, row, column, value)) {
        if (precision)
            *precision = (precision_t){.digits = DBL_DECIMAL_DIG, .place = -DBL_DECIMAL_DIG};
        return 0;
    }
    const char *fault = read_number(d, cell, value, precision);
    return fault ? refuse_value(t, row, column, is_axis, fault, err) : 0;
}

double *table_numbers(const table_t *t, int column, precision_t *precision, err_t *err) {
    if (table_check_column(t, column, err) < 0)
        return NULL;

    double *values = xcalloc(table_rows(t), sizeof *values);
    for (size_t row = 0; row < table_rows(t); row++) {
        const char *fault =
            read_number(&t->dialect, table_cell(t, row, column), &values[row], precision);
        if (fault) {
            free(values);
            refuse_cell(t, row, column, fault, err);
            return NULL;
        }
    }
    return values;
}
