#include "table/table.h"

#include <stdlib.h>
#include <strings.h>

#include "table/doubt.h"
#include "table/numeral.h"
#include "table/private.h"
#include "table/summary.h"
#include "table/words.h"
#include "util/decode.h"
#include "util/text.h"

/* Parsing */

int table_refuse_width(const table_t *t, size_t row, int columns, err_t *err) {
    int count = table_row(t, row)->count;
    const char *more_advice = "";
    if (row == 0)
        more_advice = ", or pass over it with 'skip', or set 'delimiter'";
    else if (row + 1 == table_rows(t))
        more_advice = ", or end the table with 'until'";
    return errf(err,
                "%s:%d: this row has %d %s where the table has %d; mend it, or list how it starts "
                "in 'comment'%s",
                t->form.name, table_line(t, row), count, count == 1 ? "cell" : "cells", columns,
                more_advice);
}

static bool has_number_from(const table_t *t, size_t index, int column) {
    for (; column < t->cells.rows[index].count; column++)
        if (numeral_is(cells_at(&t->cells, index, column)))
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
            return table_refuse_width(t, i - d->first_row, is_preamble ? row[1].count : most, err);
        if (row->count < d->columns && is_spaced && t->form.text)
            return table_refuse_width(t, i - d->first_row, most, err);
        if (row->count > t->cells.rows[widest].count)
            widest = i;
    }
    for (size_t i = d->first_row; is_spaced && i < t->cells.row_count; i++) {
        if (!has_number_from(t, widest, t->cells.rows[i].count))
            continue;
        strings_push(&t->dialect.warnings,
                     xprintf("%s:%d: this row has fewer numbers than others, and its last ones "
                             "were taken to be missing; if another one is missing, write NA in its "
                             "place, or if another table starts here, end the first with 'until'",
                             t->form.name, t->cells.rows[i].line));
        break;
    }
    return 0;
}

/* A file that was copied while it was being written may end within a number. */
static int check_last_row(const table_t *t, err_t *err) {
    size_t last = table_rows(t) - 1;
    for (size_t row = 0; row < last; row++)
        if (table_row(t, row)->count <= table_row(t, last)->written ||
            !numeral_is(table_cell(t, row, table_row(t, last)->written)))
            return 0;
    if (last < 2)
        return 0;
    return errf(err,
                "%s:%d: the file ends within this row, so its last number may be cut off; remove "
                "the row, or end its line",
                t->form.name, table_line(t, last));
}

static int check_first_row(const table_t *t, err_t *err) {
    const table_form_t *form = &t->form;
    if (t->dialect.header.names || form->skip || form->after || form->lines_before ||
        !doubt_counts_rows(&t->cells))
        return 0;
    return errf(err,
                "%s:%d: this line could be a point or the number of the rows below; pass over it "
                "with 'skip', or give its first number a decimal point",
                form->name, table_line(t, 0));
}

/* `is_ended`: the last line of the file has its end. */
static int parse(table_t *t, char *text, bool is_ended, err_t *err) {
    const table_form_t *form = &t->form;
    dialect_t *d = &t->dialect;
    if (dialect_find(d, form, text, &t->arena, err) < 0)
        return -1;
    bool may_be_cut = !is_ended && !*d->end.start;
    *d->end.start = '\0';
    if (cells_split(&t->cells, d->first.start, d->first.number, d->style, &t->arena, err) < 0)
        return errf(err, "%s:%s", t->form.name, err->text);
    if (t->cells.row_count == 0)
        return errf(err, "%s:%d: there are no rows of data", t->form.name, d->first.number);
    if (form->text && words_find_header(d, form, &t->cells, err) < 0)
        return -1;
    if (!form->as_stored && summary_drop(&t->cells, d->first_row, form, &d->warnings, err) < 0)
        return -1;
    if (!form->as_stored && !form->text &&
        (check_first_row(t, err) < 0 || (may_be_cut && check_last_row(t, err) < 0)))
        return -1;

    if (form->decimal)
        t->decimal = form->decimal == ',' ? DECIMAL_COMMA : DECIMAL_POINT;
    else
        t->decimal = decimal_guess(&t->cells, d->first_row);
    return check_row_widths(t, err);
}

table_t *table_parse(const char *data, size_t size, const table_form_t *form, err_t *err) {
    table_t *t = xcalloc(1, sizeof *t);
    t->form = *form;
    t->form.name = arena_own(&t->arena, xstrdup(form->name));
    const char *encoding = form->is_decoded ? NULL : form->encoding;
    size_t end = size;
    while (end > 0 && !data[end - 1])
        end--;
    bool is_ended = end == 0 || strchr("\n\r\x1a", data[end - 1]);
    int rc = parse(t, arena_own(&t->arena, decode(data, size, encoding)), is_ended, err);

    /* Any bytes may have one line that passes for a row, but hardly two. */
    bool is_believed = rc == 0 && (table_rows(t) > 1 || form->as_stored);
    if (!is_believed && decode_looks_binary(data, size, encoding))
        rc = decode_refuse(form->name, form->lines_before + 1, form->encoding, err);
    if (rc == 0)
        return t;
    table_destroy(t);
    return NULL;
}

void table_destroy(table_t *t) {
    if (!t)
        return;
    strings_free(&t->dialect.warnings);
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
               table_line(t, table_rows(t) - 1), t->form.name, d->columns,
               d->columns == 1 ? "" : "s", delimiter_name(d->style.delimiter));
    if (t->decimal == DECIMAL_COMMA)
        buf_puts(out, ", decimal commas");
    if (t->form.encoding)
        buf_printf(out, ", %s", t->form.encoding);
    if (d->header.names)
        buf_printf(out, ", header on line %d", d->header.line);
    else
        buf_puts(out, ", no header");
}

void table_warnings(const table_t *t, strings_t *warnings) {
    for (int i = 0; i < t->dialect.warnings.count; i++)
        strings_add_once(warnings, t->dialect.warnings.items[i]);
}

const table_form_t *table_form(const table_t *t) {
    return &t->form;
}

const char *table_name(const table_t *t) {
    return t->form.name;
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
    if (!header->names || header->count != table_columns(t) || column >= header->count)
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
    return t->dialect.doubtful_comment;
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
                    "give its position instead, or set 'delimiter' if the cells are not between %s",
                    t->form.name, line, header, delimiter_name(t->dialect.style.delimiter));

    int column = -1;
    int count = count_headed(t, header, strcmp, &column);
    if (count == 0)
        count = count_headed(t, header, strcasecmp, &column);
    if (count == 0)
        count = count_headed(t, header, header_compare_bare, &column);

    /* Its letters may be there, as odd bytes. */
    for (int i = 0; count == 0 && !decode_is_ascii(header) && i < table_columns(t); i++)
        if (decode_is_odd(table_header(t, i)))
            return decode_refuse(t->form.name, line, t->form.encoding, err);
    if (count == 0)
        return errf(err, "%s:%d: no column is headed '%s'; %s", t->form.name, line, header,
                    suggest_header(t, header).text);
    if (count > 1)
        return errf(err, "%s:%d: two columns are headed '%s'; give the position of the right one",
                    t->form.name, line, header);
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
                    t->form.name, table_line(t, 0), column->name, column->position, count);
    return index;
}

bool table_has_headers(const table_t *t, const column_t *columns, int count) {
    err_t ignored;
    for (int i = 0; i < count; i++)
        if (find_by_header(t, columns[i].name, &ignored) < 0)
            return false;
    return true;
}

/* Whether the first so many headers come again, perhaps after an empty column. */
static bool repeats_headers(const table_t *t, int count) {
    if (!table_header(t, 0))
        return false;
    int again = count + !*table_header(t, count);
    for (int i = 0; i < count; i++)
        if (again + i >= table_columns(t) || !streq(table_header(t, i), table_header(t, again + i)))
            return false;
    return true;
}

int table_check_list(const table_t *t, const column_t *columns, int count, err_t *err) {
    int listed = count > 0 ? columns[0].listed : 0;
    /* So many may be the values of one curve, several on a line. */
    int unnamed = table_columns(t) - listed;
    /* Extra columns may follow those of the list. */
    for (; count > 0 && !columns[count - 1].listed; count--)
        unnamed--;
    bool has_room = listed > 0 && unnamed >= listed && !t->form.as_stored;
    if (has_room && repeats_headers(t, listed))
        return errf(
            err,
            "%s:%d: the headers of 'columns' come twice, so there may be more points beside these; "
            "write 'columns' as a map, as in {%s: %d}, or save the table with one point on a line",
            t->form.name, table_header_line(t), columns[0].name, columns[0].position);
    if (has_room && !table_header(t, 0) &&
        (unnamed > 2 || (listed > 1 && doubt_is_wrapped(&t->cells, listed))))
        return errf(err,
                    "%s:%d: 'columns' names %d of %d columns that have no header; if each line is "
                    "one point, write 'columns' as a map, as in {%s: %d}, and else save the table "
                    "with one point on a line",
                    t->form.name, table_line(t, 0), listed, table_columns(t), columns[0].name,
                    columns[0].position);
    if (!listed || !table_has_headers(t, columns, count))
        return 0;

    for (int i = 0; i < count; i++) {
        const column_t *column = &columns[i];
        int position = find_by_header(t, column->name, err) + 1;
        if (column->listed && position != column->position)
            return errf(err,
                        "%s:%d: 'columns' makes '%s' column %d, but the header has it in column "
                        "%d; write columns as a map, as in {%s: %d}",
                        t->form.name, table_header_line(t), column->name, column->position,
                        position, column->name, position);
    }
    return 0;
}

restart_t table_find_restart(const table_t *t, const char *axis, const double *values,
                             const size_t *rows, size_t count, err_t *message) {
    size_t turn = doubt_find_turn(values, count, true);
    if (turn == 0)
        return RESTART_NONE;
    gap_t gap = GAP_NONE;
    for (size_t row = rows[turn - 1] + 1; row <= rows[turn]; row++)
        gap = table_row(t, row)->gap > gap ? table_row(t, row)->gap : gap;
    /* A curve that is closed ends where it began. */
    if (gap == GAP_NONE && !doubt_find_turn(values, count, false))
        return RESTART_NONE;

    err_set(message,
            "%s:%d: '%s' starts over here, so these rows may be another curve; choose one with "
            "'after', 'until' or 'where'",
            t->form.name, table_line(t, rows[turn]), axis);
    if (gap == GAP_NONE)
        return RESTART_UNMARKED;
    return gap == GAP_PAGE ? RESTART_ON_PAGE : RESTART_AFTER_GAP;
}
