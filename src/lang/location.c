#include "lang/location.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/buf.h"

enum { SHOWN_BEFORE = 70, SHOWN = 110 };

static const char *next_character(const char *p) {
    do
        p++;
    while ((*p & 0xc0) == 0x80);
    return p;
}

static void add_excerpt(location_t location, buf_t *out) {
    const char *p = location.document->text;
    for (int line = 1; p && line < location.line; line++) {
        p = strchr(p, '\n');
        p = p ? p + 1 : NULL;
    }
    if (!p || !*p || *p == '\n')
        return;
    int column = location.column;
    for (; column > SHOWN_BEFORE && *p && *p != '\n'; column--)
        p = next_character(p);
    buf_puts(out, "\n    ");
    for (int shown = 0; shown < SHOWN && *p && *p != '\n'; shown++, p = next_character(p))
        buf_add(out, *p == '\t' ? " " : p, *p == '\t' ? 1 : (size_t)(next_character(p) - p));
    buf_printf(out, "\n    %*s", column, "^");
}

void location_error(location_t location, err_t *err, const char *format, ...) {
    char message[1400];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    buf_t excerpt = {0};
    add_excerpt(location, &excerpt);
    err_set(err, "%s:%d:%d: %s%s", location.document->name,
            location.document->lines_before + location.line, location.column, message,
            buf_text(&excerpt));
    buf_free(&excerpt);
}

location_t location_advance(location_t location, const char *text, size_t length) {
    for (size_t i = 0; i < length && text[i]; i++)
        if (text[i] == '\n') {
            location.line++;
            location.column = 1;
        } else
            location.column += (text[i] & 0xc0) != 0x80;
    return location;
}
