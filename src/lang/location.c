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

void location_error(location_t location, err_t *err, const char *format, ...) {
    char message[MAX_MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);

    buf_t excerpt = {0};
    add_excerpt(location, &excerpt);
    const document_t *document = location.document;
    err_set(err, "%s:%d:%d: %s%s", document->name, document->lines_before + location.line,
            location.column, message, buf_text(&excerpt));
    buf_free(&excerpt);
}

location_t location_advance(location_t location, const char *text, size_t length) {
    for (size_t i = 0; i < length && text[i]; i++) {
        if (text[i] == '\n') {
            location.line++;
            location.column = 1;
        } else if (!utf8_is_continuation(text[i])) {
            location.column++;
        }
    }
    return location;
}
