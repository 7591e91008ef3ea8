#include "report/tabulate.h"

#include <math.h>
#include <stdlib.h>

#include "data/json.h"
#include "data/number.h"
#include "report/view.h"
#include "util/text.h"

enum { HELD_ROWS = 1000, WIDEST = 40 };

const char *const format_names[] = {"table", "csv", "jsonl", NULL};

/* A leading apostrophe keeps a spreadsheet from running text as a formula. */
static void csv_text(buf_t *line, const char *text) {
    const char *start = text + strspn(text, " ");
    bool formula = *start && strchr("=+-@\t\r", *start),
         quoted = formula || strpbrk(text, "\",;\t\n\r") || start != text;
    buf_puts(line, formula ? "\"'" : quoted ? "\"" : "");
    for (; *text; text++)
        buf_add(line, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    if (quoted)
        buf_putc(line, '"');
}

static int width_of(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

static void end_line(tabulator_t *s) {
    while (s->format == FORMAT_TABLE && s->line.len && s->line.data[s->line.len - 1] == ' ')
        buf_cut(&s->line, s->line.len - 1);
    buf_puts(&s->line, s->format == FORMAT_JSONL ? "}\n" : "\n");
    fwrite(s->line.data, 1, s->line.len, s->out);
    buf_cut(&s->line, 0);
}

static void print_aligned(tabulator_t *s, const strings_t *cells) {
    for (int i = 0; i < cells->count; i++) {
        int column = i % s->columns.count;
        size_t from = s->line.len;
        text_printable(cells->items[i], &s->line);
        for (char *p = s->line.data ? s->line.data + from : NULL; p && (p = strpbrk(p, "\n\t"));)
            *p = ' ';
        buf_printf(&s->line, "%*s", (int)fmax(0, s->widths[column] - width_of(cells->items[i])) + 2,
                   "");
        if (column + 1 == s->columns.count)
            end_line(s);
    }
}

static void flush_table(tabulator_t *s) {
    if (!s->widths) {
        s->widths = xcalloc((size_t)s->columns.count, sizeof(int));
        for (int i = 0; i < s->columns.count; i++)
            s->widths[i] = width_of(s->columns.items[i]);
        for (int i = 0; i < s->held.count; i++)
            s->widths[i % s->columns.count] = (int)fmax(s->widths[i % s->columns.count],
                                                        fmin(WIDEST, width_of(s->held.items[i])));
        print_aligned(s, &s->columns);
    }
    print_aligned(s, &s->held);
    strings_free(&s->held);
}

static void begin(tabulator_t *s) {
    for (int i = 0; !s->begun && s->format == FORMAT_CSV && i < s->columns.count; i++) {
        if (i)
            buf_putc(&s->line, ',');
        csv_text(&s->line, s->columns.items[i]);
        if (i + 1 == s->columns.count)
            end_line(s);
    }
    s->begun = true;
}

static void add_cell(tabulator_t *s, const char *text, size_t size, bool number) {
    begin(s);
    if (s->format == FORMAT_TABLE)
        strings_push(&s->held, !text ? xstrdup("")
                               : number && size > 14 && strcspn(text, ".e") < size
                                   ? xprintf("%.10g", strtod(text, NULL))
                                   : xstrndup(text, size));
    else if (s->column == 0 ? s->format == FORMAT_JSONL : s->format == FORMAT_CSV)
        buf_putc(&s->line, s->column ? ',' : '{');
    if (s->format == FORMAT_JSONL)
        json_key(&s->line, s->columns.items[s->column]);
    if (s->format != FORMAT_TABLE && text && number)
        buf_add(&s->line, text, size);
    else if (s->format == FORMAT_JSONL)
        json_string(&s->line, text);
    else if (s->format == FORMAT_CSV && text)
        csv_text(&s->line, text);
    if (++s->column < s->columns.count)
        return;
    s->column = 0;
    if (s->format != FORMAT_TABLE)
        end_line(s);
    else if (s->held.count >= HELD_ROWS * s->columns.count)
        flush_table(s);
}

void tabulate_text(tabulator_t *s, const char *text) {
    add_cell(s, text, text ? strlen(text) : 0, false);
}

void tabulate_number(tabulator_t *s, double value) {
    number_text_t text = number_text(isfinite(value) ? value : 0);
    add_cell(s, isfinite(value) ? text.text : NULL, strlen(text.text), true);
}

void tabulate_json(tabulator_t *s, const char *json, size_t size) {
    if (!json || *json != '"') {
        add_cell(s, json && *json != 'n' ? json : NULL, size, true);
        return;
    }
    buf_t text = {0};
    member_unquote(json, size, &text);
    tabulate_text(s, buf_text(&text));
    buf_free(&text);
}

void tabulate_finish(tabulator_t *s) {
    begin(s);
    if (s->format == FORMAT_TABLE && s->columns.count)
        flush_table(s);
    strings_free(&s->columns);
    buf_free(&s->line);
    free(s->widths);
}
