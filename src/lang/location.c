#include "lang/location.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/buf.h"
#include "util/text.h"

enum {
    /* A long line is shown in part, in characters, so that the caret stays under its column. */
    EXCERPT_WIDTH = 110,
    MAX_CARET_COLUMN = 70,
    /* Leaves room in an err_t for the file's name and the excerpt. */
    MAX_MESSAGE_BYTES = 1400,
};

static const char *next_character(const char *p) {
    do {
        p++;
    } while (utf8_is_continuation(*p));
    return p;
}

static bool at_line_end(const char *p) {
    return *p == '\0' || *p == '\n';
}

/* NULL if the text has no such line. */
static const char *find_line(const char *text, int number) {
    for (int line = 1; text && line < number; line++) {
        text = strchr(text, '\n');
        if (text)
            text++;
    }
    return text;
}

static void add_excerpt(location_t location, buf_t *out) {
    const char *p = find_line(location.document->text, location.line);
    if (!p || at_line_end(p))
        return;

    int caret_column = location.column;
    while (caret_column > MAX_CARET_COLUMN && !at_line_end(p)) {
        p = next_character(p);
        caret_column--;
    }

    buf_puts(out, "\n    ");
    for (int shown = 0; shown < EXCERPT_WIDTH && !at_line_end(p); shown++) {
        const char *next = next_character(p);
        if (*p == '\t')
            buf_putc(out, ' '); /* A tab counts as one column. */
        else
            buf_add(out, p, (size_t)(next - p));
        p = next;
    }
    buf_printf(out, "\n    %*s", caret_column, "^");
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\n';
}

/* How many characters of source an escape takes up, and whether it stands for white space. */
static int escape_length(const char *p, char quote, bool *is_white) {
    *is_white = is_blank(*p);
    if (quote == '\'' && starts_with(p, "''"))
        return 2;
    if (quote != '"' || *p != '\\' || !p[1])
        return 1;
    *is_white = strchr("nt \t\n", p[1]) != NULL;
    if (p[1] == 'x')
        return strlen("\\x41");
    if (p[1] == 'u')
        return strlen("\\u0041");
    return p[1] == 'U' ? (int)strlen("\\U00000041") : 2;
}

static location_t resolve(location_t location) {
    const char *p = location.quote ? find_line(location.document->text, location.line) : NULL;
    if (!p)
        return location;
    for (int column = 1; column < location.column && !at_line_end(p); column++)
        p = next_character(p);

    const char *start = p;
    for (int passed = 0; *p;) {
        bool is_white;
        int length = escape_length(p, location.quote, &is_white);
        if (!is_white && passed++ == location.ahead)
            break;
        for (; length > 0 && *p; length--)
            p = next_character(p);
    }
    location.quote = '\0';
    return location_advance(location, start, (size_t)(p - start));
}

/* What looks like a space, or like nothing, is often the real mistake; YAML may notice a line
 * later. */
static void name_invisible(location_t location, buf_t *out) {
    static const struct {
        const char *bytes, *name;
    } invisible[] = {
        {"\u00a0", "a no-break space (U+00A0)"},     {"\u00ad", "a soft hyphen (U+00AD)"},
        {"\u2002", "an en space (U+2002)"},          {"\u2003", "an em space (U+2003)"},
        {"\u2009", "a thin space (U+2009)"},         {"\u200b", "a zero-width space (U+200B)"},
        {"\u200e", "a left-to-right mark (U+200E)"}, {"\u202f", "a narrow no-break space (U+202F)"},
        {"\u2060", "a word joiner (U+2060)"},        {"\u3000", "an ideographic space (U+3000)"},
        {"\ufeff", "a byte-order mark (U+FEFF)"},
    };
    for (int number = location.line; number >= 1 && number >= location.line - 1; number--) {
        const char *line = find_line(location.document->text, number);
        for (int i = 0; line && i < COUNT_OF(invisible); i++) {
            const char *found =
                memmem(line, strcspn(line, "#\n"), invisible[i].bytes, strlen(invisible[i].bytes));
            if (!found)
                continue;
            location_t at =
                location_advance((location_t){.column = 1}, line, (size_t)(found - line));
            buf_printf(out,
                       "\n    line %d has %s in column %d; type a plain space there, or remove it",
                       location.document->lines_before + number, invisible[i].name, at.column);
            return;
        }
    }
}

void location_error(location_t location, err_t *err, const char *format, ...) {
    char message[MAX_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    buf_t excerpt = {0};
    location = resolve(location);
    add_excerpt(location, &excerpt);
    name_invisible(location, &excerpt);
    const document_t *document = location.document;
    err_set(err, "%s:%d:%d: %s%s", document->name, document->lines_before + location.line,
            location.column, message, buf_text(&excerpt));
    buf_free(&excerpt);
}

location_t location_advance(location_t location, const char *text, size_t length) {
    for (size_t i = 0; i < length && text[i]; i++) {
        if (location.quote) {
            location.ahead += !is_blank(text[i]) && !utf8_is_continuation(text[i]);
        } else if (text[i] == '\n') {
            location.line++;
            location.column = 1;
        } else if (!utf8_is_continuation(text[i])) {
            location.column++;
        }
    }
    return location;
}
