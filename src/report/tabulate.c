#include "report/tabulate.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "data/json.h"
#include "data/number.h"
#include "report/member.h"
#include "util/text.h"

enum {
    /* A table takes its widths from this many rows. More align better, and appear later. */
    HELD_ROWS = 1000,
    /* A longer cell pushes its own row aside, instead of widening every row. */
    WIDEST_COLUMN = 40,
    COLUMN_GAP = 2,
    LEFT_OUT = -1, /* in the place of a width */
    /* A table rounds a fraction that is longer; CSV and JSON keep every digit. */
    LONGEST_EXACT_NUMBER = 14,
    ROUNDED_DIGITS = 10,
};

const char *const format_names[] = {"table", "csv", "jsonl", NULL};

typedef enum { CELL_EMPTY, CELL_TEXT, CELL_NUMBER } cell_kind_t;

typedef struct {
    cell_kind_t kind;
    const char *text; /* a number's need not end with a NUL */
    size_t size;
    const double *value; /* a number's, if it is at hand */
} cell_t;

static void write_line(tabulator_t *t) {
    buf_putc(&t->line, '\n');
    fwrite(t->line.data, 1, t->line.len, t->out);
    buf_cut(&t->line, 0);
}

static bool in_last_column(const tabulator_t *t) {
    return t->column + 1 == t->columns.count;
}

/* A spreadsheet also takes what begins with a sign for a formula. That does no harm, as in -1.5,
 * -O2 or -1.5(3), unless it calls a function, a program or another sheet. */
static bool would_be_run(const char *text) {
    text += strspn(text, " \t\r\n");
    if (!*text || !strchr("+-@", *text))
        return *text == '=';
    const char *past_number = text + strspn(text, "+-.0123456789");
    return strpbrk(text, "|!") || (*past_number && strchr(past_number + 1, '('));
}

static void add_csv_text(buf_t *line, const char *text) {
    bool is_formula = would_be_run(text);
    bool needs_quotes = is_formula || *text == ' ' || strpbrk(text, "\",;\t\n\r");
    if (!needs_quotes) {
        buf_puts(line, text);
        return;
    }

    buf_putc(line, '"');
    /* A leading apostrophe keeps a spreadsheet from running the text. */
    if (is_formula)
        buf_putc(line, '\'');
    for (const char *p = text; *p; p++) {
        if (*p == '"')
            buf_putc(line, '"');
        buf_putc(line, *p);
    }
    buf_putc(line, '"');
}

static void write_csv_header(tabulator_t *t) {
    for (int i = 0; i < t->columns.count; i++) {
        if (i > 0)
            buf_putc(&t->line, ',');
        add_csv_text(&t->line, t->columns.items[i]);
    }
    write_line(t);
    t->has_header = true;
}

static void add_csv_cell(tabulator_t *t, cell_t cell) {
    if (!t->has_header)
        write_csv_header(t);

    if (t->column > 0)
        buf_putc(&t->line, ',');
    if (cell.kind == CELL_NUMBER)
        buf_add(&t->line, cell.text, cell.size);
    else if (cell.kind == CELL_TEXT)
        add_csv_text(&t->line, cell.text);

    if (in_last_column(t))
        write_line(t);
}

static void add_json_cell(tabulator_t *t, cell_t cell) {
    if (t->column == 0)
        buf_putc(&t->line, '{');

    json_key(&t->line, t->columns.items[t->column]);
    if (cell.kind == CELL_NUMBER)
        buf_add(&t->line, cell.text, cell.size);
    else if (cell.kind == CELL_TEXT)
        json_string(&t->line, cell.text);
    else
        buf_puts(&t->line, "null");

    if (in_last_column(t)) {
        buf_putc(&t->line, '}');
        write_line(t);
    }
}

/* In characters: the continuation bytes of UTF-8 do not count. */
static int width_of(const char *text) {
    int width = 0;
    for (const char *p = text; *p; p++)
        if ((*p & 0xc0) != 0x80)
            width++;
    return width;
}

static void add_padded(buf_t *line, const char *text, int width) {
    size_t start = line->len;
    text_printable(text, line);
    for (size_t i = start; i < line->len; i++)
        if (line->data[i] == '\n' || line->data[i] == '\t')
            line->data[i] = ' ';

    for (int room = MAX(0, width - width_of(text)) + COLUMN_GAP; room > 0; room--)
        buf_putc(line, ' ');
}

static void write_table_row(tabulator_t *t, char *const *cells) {
    for (int i = 0; i < t->columns.count; i++)
        if (t->widths[i] != LEFT_OUT)
            add_padded(&t->line, cells[i], t->widths[i]);
    while (t->line.len > 0 && t->line.data[t->line.len - 1] == ' ')
        buf_cut(&t->line, t->line.len - 1);
    write_line(t);
}

/* If these are all the rows, a column that is empty in each is left out. */
static void measure_columns(tabulator_t *t, bool has_all_rows) {
    t->widths = xcalloc((size_t)t->columns.count, sizeof *t->widths);
    for (int column = 0; column < t->columns.count; column++) {
        int widest = 0;
        for (int i = column; i < t->held.count; i += t->columns.count)
            widest = (int)fmax(widest, width_of(t->held.items[i]));
        int header = width_of(t->columns.items[column]);
        t->widths[column] = (int)fmax(header, fmin(WIDEST_COLUMN, widest));
        if (has_all_rows && t->held.count > 0 && widest == 0)
            t->widths[column] = LEFT_OUT;
    }
}

static void flush_table(tabulator_t *t) {
    if (!t->has_header) {
        measure_columns(t, t->held.count < HELD_ROWS * t->columns.count);
        write_table_row(t, t->columns.items);
        t->has_header = true;
    }
    for (int i = 0; i + t->columns.count <= t->held.count; i += t->columns.count)
        write_table_row(t, t->held.items + i);
    strings_free(&t->held);
}

/* As number_round, but for a tie, and many times faster. The powers of ten up to 1e22 are exact. */
static double round_for_table(double value) {
    double decimals = ROUNDED_DIGITS - 1 - floor(log10(fabs(value)));
    if (!(decimals >= 0 && decimals <= 22))
        return number_round(value, ROUNDED_DIGITS);
    double scale = pow(10, decimals);
    return round(value * scale) / scale;
}

/* For the caller to free. */
static char *table_text(cell_t cell) {
    if (cell.kind == CELL_EMPTY)
        return xstrdup("");

    bool is_long_number = cell.kind == CELL_NUMBER && cell.size > LONGEST_EXACT_NUMBER;
    if (is_long_number && strcspn(cell.text, ".e") < cell.size)
        return xstrdup(
            number_text(round_for_table(cell.value ? *cell.value : strtod(cell.text, NULL))).text);
    return xstrndup(cell.text, cell.size);
}

static void add_table_cell(tabulator_t *t, cell_t cell) {
    strings_push(&t->held, table_text(cell));
    if (t->held.count == HELD_ROWS * t->columns.count)
        flush_table(t);
}

static void add_cell(tabulator_t *t, cell_t cell) {
    switch (t->format) {
    case FORMAT_TABLE:
        add_table_cell(t, cell);
        break;
    case FORMAT_CSV:
        add_csv_cell(t, cell);
        break;
    case FORMAT_JSONL:
        add_json_cell(t, cell);
        break;
    }
    t->column = in_last_column(t) ? 0 : t->column + 1;
}

static void add_empty_cell(tabulator_t *t) {
    add_cell(t, (cell_t){.kind = CELL_EMPTY});
}

void tabulate_column(tabulator_t *t, const char *name) {
    strings_push(&t->columns, xstrdup(name));
}

void tabulate_text(tabulator_t *t, const char *text) {
    if (text)
        add_cell(t, (cell_t){.kind = CELL_TEXT, .text = text, .size = strlen(text)});
    else
        add_empty_cell(t);
}

void tabulate_number(tabulator_t *t, double value) {
    if (!isfinite(value)) {
        add_empty_cell(t);
        return;
    }
    number_text_t number = number_text(value);
    add_cell(t, (cell_t){.kind = CELL_NUMBER,
                         .text = number.text,
                         .size = strlen(number.text),
                         .value = &value});
}

void tabulate_json(tabulator_t *t, const char *json, size_t size) {
    if (!json || starts_with(json, "null")) {
        add_empty_cell(t);
    } else if (*json == '"') {
        buf_t text = {0};
        member_unquote(json, size, &text);
        tabulate_text(t, buf_text(&text));
        buf_free(&text);
    } else {
        add_cell(t, (cell_t){.kind = CELL_NUMBER, .text = json, .size = size});
    }
}

void tabulate_finish(tabulator_t *t) {
    if (t->format == FORMAT_TABLE)
        flush_table(t);
    else if (t->format == FORMAT_CSV && !t->has_header)
        write_csv_header(t);
    tabulate_abandon(t);
}

void tabulate_abandon(tabulator_t *t) {
    strings_free(&t->columns);
    strings_free(&t->held);
    buf_free(&t->line);
    free(t->widths);
}
