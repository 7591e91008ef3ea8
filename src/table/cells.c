#include "table/cells.h"

#include <ctype.h>
#include <stdlib.h>

#include "data/bounds.h"
#include "data/number.h"
#include "util/text.h"

enum { SAMPLE_LINES = 40 };

/* A row that starts with one of these is damaged, not a comment. */
static bool is_spreadsheet_error(const char *text) {
    static const char *const errors[] = {"#N/A",  "#NV",   "#DIV/0!", "#NAME?", "#NULL!",
                                         "#NUM!", "#REF!", "#VALUE!", "#WERT!"};
    for (int i = 0; i < COUNT_OF(errors); i++)
        if (starts_with(text, errors[i]) && strchr(",;\t\n |", text[strlen(errors[i])]))
            return true;
    return false;
}

bool cells_ignorable(const char *line, bool numeric) {
    const char *start = line + strspn(line, " \t");
    if (*start == '#' && is_spreadsheet_error(start))
        return false;
    if (*start == '#' || (numeric && (*start == '%' || *start == '!' || starts_with(start, "//"))))
        return true;
    char after = start[strspn(start, " \t,;\"\f\x1a")];
    return after == '\0' || after == '\n';
}

bool cell_is_number(const char *cell) {
    char copy[80];
    double value;
    if (number_parse(cell, &value))
        return true;
    size_t length = strlen(cell), comma = strcspn(cell, ",");
    if (length >= sizeof copy || comma == length)
        return false;
    memcpy(copy, cell, length + 1);
    copy[comma] = '.';
    return number_parse(copy, &value);
}

/* How often `c` stands outside quotes in a line. */
static int occurrences(const char *line, char c) {
    int count = 0;
    bool quoted = false;
    for (; *line && *line != '\n'; line++) {
        quoted ^= *line == '"';
        count += !quoted && *line == c;
    }
    return count;
}

/* Whether a line is several numbers between white space, as "1,5 2,5" is and "1, 2" is not. */
static bool is_spaced_numbers(const char *line, const char *ends) {
    int count = 0;
    for (line += strspn(line, " \t"); *line && !strchr(ends, *line); line += strspn(line, " ")) {
        char word[80];
        size_t n = strcspn(line, " \t\n");
        if (n == 0 || n >= sizeof word || line[0] == ',' || line[n - 1] == ',')
            return false;
        memcpy(word, line, n);
        word[n] = '\0';
        if (!cell_is_number(word))
            return false;
        count++;
        line += n;
    }
    return count > 1;
}

/* The table's last lines, where no title can be. */
static int sample_lines(const char *text, bool numeric, const char **sample) {
    int count = 0;
    for (const char *end = text + strlen(text); end > text && count < SAMPLE_LINES;) {
        const char *line = end - 1;
        while (line > text && line[-1] != '\n')
            line--;
        if (!cells_ignorable(line, numeric))
            sample[count++] = line;
        end = line;
    }
    return count;
}

bool cells_have_mixed_commas(const char *text) {
    const char *sample[SAMPLE_LINES];
    int count = sample_lines(text, true, sample);
    for (int i = 0; i < count; i++) {
        bool spaced = false, tight = false;
        for (const char *p = sample[i] + 1; *p && *p != '\n'; p++) {
            spaced |= *p == ',' && p[1] == ' ';
            tight |= *p == ',' && isdigit((unsigned char)p[-1]) && isdigit((unsigned char)p[1]);
        }
        if (!spaced || !tight || sample[i][strcspn(sample[i], ".\"\n")] == '.')
            return false;
    }
    return count > 0;
}

char cells_guess_delimiter(const char *text, bool numeric) {
    const char *sample[SAMPLE_LINES];
    int count = sample_lines(text, numeric, sample);
    for (const char *c = "\t;|,"; *c; c++) {
        int having = 0, even = 0, spaced = 0;
        for (int i = 0; i < count; i++) {
            int n = occurrences(sample[i], *c);
            having += n > 0;
            even += n == occurrences(sample[0], *c);
            spaced += n > 0 && is_spaced_numbers(sample[i], "\t\n");
        }
        bool last_has_it = count && occurrences(sample[0], *c);
        if (2 * having <= count && !(last_has_it && (having > 1 || count < 4)))
            continue;
        /* Tabs that only line columns up are white space, and commas between spaces are decimal. */
        if (*c == '\t' && numeric && 2 * even <= count)
            return ' ';
        if ((*c == '\t' || *c == ',') && 2 * spaced > having)
            return ' ';
        return *c;
    }
    return ' ';
}

static void add_cell(cells_t *cells, char *cell) {
    cells->cells = xgrow(cells->cells, cells->cell_count, sizeof(char *));
    cells->cells[cells->cell_count++] = cell;
}

/* Fixed-width Fortran columns touch when a sign fills the last space. */
static void add_touching(cells_t *cells, char *cell, arena_t *arena) {
    size_t n;
    int parts = 0;
    const char *p = cell;
    for (; (n = number_span(p)) && memchr(p, '.', n) && (!p[n] || p[n] == '-' || p[n] == '+');
         p += n)
        parts++;
    if (*p || parts < 2) {
        add_cell(cells, cell);
        return;
    }
    /* But 1.0-2.0 above 2.0-3.0 above 3.0-4.0 are ranges. */
    n = number_span(cell);
    bool chained = cells->range_end && strlen(cells->range_end) == n &&
                   strncmp(cells->range_end, cell, n) == 0;
    cells->ranges = chained ? cells->ranges + 1 : 0;
    cells->range_end = parts == 2 && cell[n] == '-' ? cell + n + 1 : NULL;
    for (p = cell; *p; p += n) {
        n = number_span(p);
        add_cell(cells, arena_strndup(arena, p, n));
    }
}

/* Unquotes in place. Returns what follows the closing quote, or NULL if there is none. */
static char *unquote(char *p, int *line) {
    char *to = p++;
    for (; *p && (*p != '"' || p[1] == '"'); p++) {
        p += *p == '"';
        *line += *p == '\n';
        *to++ = *p;
    }
    char *rest = *p ? p + 1 : NULL;
    *to = '\0';
    return rest;
}

/* Splits one row and returns the start of the next. */
static char *split_row(cells_t *cells, char *p, int *line, char delimiter, bool numeric,
                       arena_t *arena, err_t *err) {
    const bool spaces = delimiter == ' ';
    const char stops[] = {'\n', delimiter, spaces ? '\t' : '\0', '\0'};
    const char *padding = delimiter == '\t' ? " " : " \t";
    for (char stop = delimiter; stop && stop != '\n';) {
        p += strspn(p, padding);
        if (spaces && (*p == '\n' || !*p || (numeric && *p == '#' && !is_spreadsheet_error(p)))) {
            p += strcspn(p, "\n");
            return p + (*p != '\0');
        }
        char *cell = p;
        int opened = *line;
        bool quoted = *p == '"';
        if (quoted && !(p = unquote(p, line)))
            return errp(err, "%d: a quote is never closed", opened);
        size_t n = strcspn(p, stops);
        if (quoted && n > strspn(p, " \t"))
            return errp(err,
                        "%d: text follows a closing quote; write a quote inside a cell as \"\"",
                        *line);
        stop = p[n];
        p[n] = '\0';
        p += n + (stop != '\0');
        if (numeric && spaces)
            add_touching(cells, cell, arena);
        else
            add_cell(cells, quoted && !numeric ? cell : text_trim(cell));
    }
    return p;
}

int cells_split(cells_t *cells, char *text, int line, char delimiter, bool numeric, arena_t *arena,
                err_t *err) {
    for (; *text; line++) {
        size_t length = strcspn(text, "\n");
        if (length > MAX_LINE_BYTES)
            return errf(err, "%d: the line is longer than the limit of %d MB", line,
                        MAX_LINE_BYTES >> 20);
        if (cells_ignorable(text, numeric)) {
            if (*text == '#' && delimiter != ' ' && !strchr(" #\t", text[1]) && cells->row_count &&
                !cells->doubtful_comment &&
                occurrences(text, delimiter) + 1 == cells->rows[cells->row_count - 1].count)
                cells->doubtful_comment = line;
            text += length + (text[length] != '\0');
            continue;
        }
        cell_row_t row = {.first = cells->cell_count, .line = line};
        if (!(text = split_row(cells, text, &line, delimiter, numeric, arena, err)))
            return -1;
        if (cells->ranges >= 2)
            return errf(err,
                        "%d: a cell holds a range, from one number to another; give its middle",
                        row.line);
        if (cells->cell_count > MAX_TABLE_CELLS)
            return errf(err, "%d: the table has more cells than the limit of %d", line,
                        MAX_TABLE_CELLS);
        while (cells->cell_count > row.first && !*cells->cells[cells->cell_count - 1])
            cells->cell_count--;
        row.count = (int)(cells->cell_count - row.first);
        cells->rows = xgrow(cells->rows, cells->row_count, sizeof *cells->rows);
        if (row.count)
            cells->rows[cells->row_count++] = row;
    }
    return 0;
}

void cells_free(cells_t *cells) {
    free(cells->cells);
    free(cells->rows);
    *cells = (cells_t){0};
}
