#include "table/table.h"

#include <stdlib.h>
#include <strings.h>

#include "table/cells.h"
#include "util/text.h"

struct table {
    arena_t arena;
    const char *name;
    cells_t cells;
    size_t first; /* the first row of data; those above it are titles and headers */
    int columns;
    char delimiter, decimal;
    bool decimal_given;
    cells_t remark; /* the last comment above the data, which may be a header */
    char **header;
    int header_count, header_line;
};

static const char *cell_of(const table_t *t, size_t row, int column) {
    const cell_row_t *r = &t->cells.rows[row];
    return column < r->count ? t->cells.cells[r->first + (size_t)column] : "";
}

static char *next_line(char *p) {
    p += strcspn(p, "\n");
    return p + (*p != '\0');
}

/* Applies skip and after, and a spreadsheet's "sep=" line. */
static char *find_start(table_t *t, char *text, const table_form_t *form, int *line, err_t *err) {
    for (long i = 0; i < form->skip && *text; i++, ++*line)
        text = next_line(text);
    if (form->after) {
        const char *mark = strstr(text, form->after);
        if (!mark)
            return errp(err, "%s: no line holds '%s', the text given as 'after'", t->name,
                        form->after);
        for (; *text && text <= mark; ++*line)
            text = next_line(text);
    }
    if (strncasecmp(text, "sep=", 4) == 0 && text[4] && text[5] == '\n') {
        if (!t->delimiter)
            t->delimiter = text[4];
        text += 6;
        ++*line;
    }
    return text;
}

static int count_numbers(const table_t *t, size_t row) {
    int count = 0;
    for (int c = 0; c < t->cells.rows[row].count; c++)
        count += cell_is_number(cell_of(t, row, c)) || number_is_breakdown(cell_of(t, row, c));
    return count;
}

/* The commonest width among the last rows. */
static int usual_width(const table_t *t, bool text) {
    size_t n = t->cells.row_count, from = n > 40 ? n - 40 : 0;
    int best = 0, best_votes = 0;
    for (size_t i = from; i < n; i++) {
        int votes = 0, width = t->cells.rows[i].count;
        for (size_t j = from; j < n; j++)
            votes += t->cells.rows[j].count == width && (text || count_numbers(t, j));
        if (votes > best_votes || (votes == best_votes && width > best)) {
            best = width;
            best_votes = votes;
        }
    }
    return best;
}

static void use_header(table_t *t, const cells_t *cells, size_t row) {
    t->header = cells->cells + cells->rows[row].first;
    t->header_count = cells->rows[row].count;
    t->header_line = cells->rows[row].line;
}

/* Whether a row above the data has numbers where the data have them, and so may be data itself. */
static bool resembles_data(const table_t *t, size_t row) {
    int numbers = count_numbers(t, row), width = t->cells.rows[row].count;
    return numbers == width || (numbers && width == t->columns) ||
           (2 * numbers >= width && cell_is_number(cell_of(t, row, 0)));
}

/* Data start at the first row that may be data, so a damaged first row is reported, not skipped.
 * Only a title that stands above a header may have numbers in it. */
static int find_numeric_data(table_t *t, err_t *err) {
    size_t n = t->cells.row_count, row = 0;
    for (;; row++) {
        while (row < n && !resembles_data(t, row))
            row++;
        bool header_follows = row + 1 < n && count_numbers(t, row + 1) == 0 &&
                              t->cells.rows[row + 1].count >= t->columns;
        if (!header_follows || t->cells.rows[row].count == count_numbers(t, row))
            break;
    }
    if (row == n)
        return errf(err,
                    "%s:%d: no row of numbers follows; check 'delimiter', 'decimal' and 'skip'",
                    t->name, t->cells.rows[0].line);
    t->first = row;
    /* Of a row of names and a row of units below it, the first is the header. */
    row -= row > 1 && t->delimiter != ' ' && t->cells.rows[row - 1].count < t->columns &&
           t->cells.rows[row - 2].count == t->columns;
    for (; row > 0 && t->cells.rows[row - 1].count >= t->columns && count_numbers(t, row - 1) == 0;
         row--)
        if (!t->header || (t->cells.rows[row - 1].count == t->columns && t->delimiter != ' '))
            use_header(t, &t->cells, row - 1);
    return 0;
}

static int find_text_header(table_t *t, err_t *err) {
    size_t row = 0;
    /* A title is narrower than the table, and so is followed by a row of words. */
    while (row + 1 < t->cells.row_count && t->cells.rows[row].count != t->columns &&
           count_numbers(t, row + 1) < t->cells.rows[row + 1].count &&
           (t->cells.rows[row].count < t->columns || t->delimiter == ' '))
        row++;
    use_header(t, &t->cells, row);
    t->columns = t->header_count;
    t->first = row + 1;
    if (t->first == t->cells.row_count)
        return errf(err, "%s:%d: no rows follow the header", t->name, t->header_line);
    return 0;
}

static int check_widths(table_t *t, err_t *err) {
    bool spaces = t->delimiter == ' ', named = t->header && !spaces;
    if (named && t->header_count > t->columns)
        t->columns = t->header_count;
    for (size_t row = t->first; row < t->cells.row_count; row++) {
        const cell_row_t *r = &t->cells.rows[row];
        /* Between delimiters a missing cell keeps its place, and is reported if it is needed. */
        if (r->count == t->columns || (named && r->count < t->columns))
            continue;
        return errf(err,
                    "%s:%d: this row has %d %s where the table has %d; mend it, or mark it as a "
                    "comment with #%s",
                    t->name, r->line, r->count, r->count == 1 ? "cell" : "cells", t->columns,
                    row == t->first ? ", or pass over it with 'skip', or set 'delimiter'" : "");
    }
    /* With decimal commas between commas, the rows are wider than their header. */
    const cell_row_t *above = t->first ? &t->cells.rows[t->first - 1] : NULL;
    if (!t->header && t->delimiter == ',' && above && above->count > 1)
        return errf(
            err,
            "%s:%d: the header has %d cells but the rows have %d; if the commas are decimal marks, "
            "save the table with semicolons, else pass over this line with 'skip'",
            t->name, above->line, above->count, t->columns);
    return 0;
}

static void use_remark(table_t *t, char *text, int line) {
    char *remark = NULL;
    err_t ignored;
    int remark_line = 0;
    for (; line < t->cells.rows[t->first].line; line++, text = next_line(text))
        if (text[strspn(text, " \t")] == '#') {
            remark = text + strspn(text, " \t#");
            remark_line = line;
        }
    if (!remark)
        return;
    remark[strcspn(remark, "\n")] = '\0';
    if (cells_split(&t->remark, remark, remark_line, t->delimiter, true, &t->arena, &ignored) ==
            0 &&
        t->remark.row_count == 1 && t->remark.rows[0].count == t->columns)
        use_header(t, &t->remark, 0);
}

/* Whether a number's only mark could part thousands, as in 1,234. */
static bool could_be_thousands(const char *cell, char mark) {
    cell += *cell == '-' || *cell == '+';
    size_t whole = strspn(cell, "0123456789");
    return whole >= 1 && whole <= 3 && cell[0] != '0' && cell[whole] == mark &&
           strspn(cell + whole + 1, "0123456789") == 3 && !cell[whole + 4];
}

/* Leaves the mark 0 if every comma could also part thousands. */
static void guess_decimal(table_t *t) {
    bool doubtful = false;
    for (size_t i = t->cells.rows[t->first].first; i < t->cells.cell_count; i++) {
        const char *cell = t->cells.cells[i];
        if (!strchr(cell, ',') || !cell_is_number(cell))
            continue;
        doubtful = true;
        if (!could_be_thousands(cell, ',')) {
            t->decimal = ',';
            return;
        }
    }
    t->decimal = doubtful ? '\0' : '.';
}

static int parse(table_t *t, const char *data, size_t size, const table_form_t *form, err_t *err) {
    buf_t decoded = {0};
    text_decode(data, size, &decoded);
    int line = form->lines_before + 1;
    char *text = find_start(t, arena_own(&t->arena, buf_take(&decoded)), form, &line, err);
    if (!text)
        return -1;
    if (!form->text)
        number_plain_minus(text);
    char *top = arena_strndup(&t->arena, text, strnlen(text, 65536));
    if (!t->delimiter)
        t->delimiter = cells_guess_delimiter(text, !form->text);
    if (t->delimiter == ',' && !form->delimiter && !form->text && cells_have_mixed_commas(text))
        return errf(
            err,
            "%s:%d: the commas could be decimal marks as well as delimiters; save the table with "
            "semicolons, or set 'delimiter'",
            t->name, line);
    if (t->delimiter == t->decimal && !form->delimiter)
        t->delimiter = ' ';
    if (cells_split(&t->cells, text, line, t->delimiter, !form->text, &t->arena, err) < 0)
        return errf(err, "%s:%s", t->name, err->text);
    if (t->cells.row_count == 0)
        return errf(err, "%s:%d: there are no rows of data", t->name, line);
    t->columns = usual_width(t, form->text);
    if ((form->text ? find_text_header(t, err) : find_numeric_data(t, err)) < 0 ||
        check_widths(t, err) < 0)
        return -1;
    if (!t->header)
        use_remark(t, top, line);
    if (!t->decimal)
        guess_decimal(t);
    return 0;
}

table_t *table_parse(const char *data, size_t size, const table_form_t *form, err_t *err) {
    table_t *t = xcalloc(1, sizeof *t);
    t->name = arena_own(&t->arena, xstrdup(form->name));
    t->delimiter = form->delimiter;
    t->decimal = form->decimal;
    t->decimal_given = form->decimal;
    if (parse(t, data, size, form, err) == 0)
        return t;
    table_destroy(t);
    return NULL;
}

void table_destroy(table_t *t) {
    if (!t)
        return;
    cells_free(&t->cells);
    cells_free(&t->remark);
    arena_clear(&t->arena);
    free(t);
}

size_t table_rows(const table_t *t) {
    return t->cells.row_count - t->first;
}

int table_columns(const table_t *t) {
    return t->columns;
}

int table_line(const table_t *t, size_t row) {
    return t->cells.rows[t->first + row].line;
}

const char *table_header(const table_t *t, int column) {
    return t->header && t->header_count == t->columns ? t->header[column] : NULL;
}

int table_header_line(const table_t *t) {
    return t->header ? t->header_line : table_line(t, 0);
}

const char *table_cell(const table_t *t, size_t row, int column) {
    return cell_of(t, t->first + row, column);
}

static int find_by_header(const table_t *t, const char *header, err_t *err) {
    int line = table_header_line(t);
    if (!table_header(t, 0))
        return errf(
            err,
            "%s:%d: there is no header with one name per column, so '%s' cannot be found; give its "
            "position instead",
            t->name, line, header);
    for (int exact = 1; exact >= 0; exact--) {
        int found = -1;
        for (int c = 0; c < t->columns; c++) {
            if (exact ? !streq(t->header[c], header) : strcasecmp(t->header[c], header) != 0)
                continue;
            if (found >= 0)
                return errf(
                    err, "%s:%d: two columns are headed '%s'; give the position of the right one",
                    t->name, line, header);
            found = c;
        }
        if (found >= 0)
            return found;
    }
    const char **names = xcalloc((size_t)t->columns + 1, sizeof(char *));
    memcpy(names, t->header, (size_t)t->columns * sizeof(char *));
    err_set(err, "%s:%d: no column is headed '%s'; %s", t->name, line, header,
            text_hint(header, names).text);
    free(names);
    return -1;
}

int table_find(const table_t *t, const column_t *column, err_t *err) {
    if (column->header)
        return find_by_header(t, column->header, err);
    int index = column->position < 0 ? t->columns + column->position : column->position - 1;
    if (index < 0 || index >= t->columns)
        return errf(err,
                    "%s:%d: '%s' should be column %d, but the table has %d; check 'columns' and "
                    "'delimiter'",
                    t->name, table_line(t, 0), column->name, column->position, t->columns);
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
    if (!count || !columns[0].listed || !table_has_headers(t, columns, count))
        return 0;
    for (int i = 0; i < count; i++) {
        int index = find_by_header(t, columns[i].name, err);
        if (index + 1 != columns[i].position)
            return errf(
                err,
                "%s:%d: 'columns' makes '%s' column %d, but the header has it in column %d; write "
                "columns as a map, as in {%s: %d}",
                t->name, t->header_line, columns[i].name, columns[i].position, index + 1,
                columns[i].name, index + 1);
    }
    return 0;
}

int table_doubtful_comment(const table_t *t) {
    return t->cells.doubtful_comment;
}

size_t table_count_numbers(const table_t *t, int column, size_t *odd) {
    size_t count = 0;
    for (size_t row = table_rows(t); row-- > 0;)
        if (cell_is_number(table_cell(t, row, column)))
            count++;
        else
            *odd = row;
    return count;
}

/* Returns NULL, or what is wrong with the cell. */
static const char *read_number(const table_t *t, const char *cell, double *value,
                               precision_t *precision) {
    char copy[80];
    size_t length = strlen(cell), comma = strcspn(cell, ",");
    if (comma < length && length < sizeof copy && cell_is_number(cell)) {
        if (!t->decimal)
            return "could have a decimal comma or a thousands separator; set decimal: \",\" or "
                   "remove the "
                   "separators";
        if (t->decimal == '.')
            return "has a comma where the decimal mark is a point; remove thousands separators";
        memcpy(copy, cell, length + 1);
        copy[comma] = '.';
        cell = copy;
    } else if (t->decimal == ',' && strchr(cell, '.'))
        return t->decimal_given
                   ? "has a point where the decimal mark is a comma; remove thousands separators"
                   : "has a point, but other numbers have decimal commas; use one mark, and no "
                     "thousands separators";
    if (!number_parse(cell, value))
        return number_fault(cell);
    if (precision)
        precision_see(precision, cell);
    return NULL;
}

/* Between semicolons, 1.200 among whole numbers may be twelve hundred. Returns its row, or -1. */
static long find_grouped(const table_t *t, int column) {
    long found = -1;
    bool whole = false;
    for (size_t row = table_rows(t); t->delimiter == ';' && !t->decimal_given && row-- > 0;) {
        const char *cell = table_cell(t, row, column);
        size_t digits = strspn(cell, "-0123456789");
        if (could_be_thousands(cell, '.'))
            found = (long)row;
        else if (cell[digits] || digits > 3)
            return -1;
        else
            whole |= digits == 3;
    }
    return whole ? found : -1;
}

double *table_numbers(const table_t *t, int column, precision_t *precision, err_t *err) {
    long grouped = find_grouped(t, column);
    if (grouped >= 0)
        return errp(
            err,
            "%s:%d: '%s' in column %d could have a decimal point or a thousands separator; set "
            "decimal: \".\" or remove the separators",
            t->name, table_line(t, (size_t)grouped), table_cell(t, (size_t)grouped, column),
            column + 1);
    double *values = xcalloc(table_rows(t), sizeof *values);
    for (size_t row = 0; row < table_rows(t); row++) {
        const char *cell = table_cell(t, row, column),
                   *fault = read_number(t, cell, &values[row], precision);
        if (fault) {
            free(values);
            return errp(err, "%s:%d: '%.60s' in column %d %s", t->name, table_line(t, row), cell,
                        column + 1, fault);
        }
    }
    return values;
}
