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

static void add_excerpt(place_t place, buf_t *out) {
    const char *p = place.document->text;
    for (int line = 1; p && line < place.line; line++) {
        p = strchr(p, '\n');
        p = p ? p + 1 : NULL;
    }
    if (!p || !*p || *p == '\n')
        return;
    int column = place.column;
    for (; column > SHOWN_BEFORE && *p && *p != '\n'; column--)
        p = next_character(p);
    buf_puts(out, "\n    ");
    for (int shown = 0; shown < SHOWN && *p && *p != '\n'; shown++, p = next_character(p))
        buf_add(out, *p == '\t' ? " " : p, *p == '\t' ? 1 : (size_t)(next_character(p) - p));
    buf_printf(out, "\n    %*s", column, "^");
}

void place_error(place_t place, err_t *err, const char *format, ...) {
    char message[1400];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    buf_t excerpt = {0};
    add_excerpt(place, &excerpt);
    err_set(err, "%s:%d:%d: %s%s", place.document->name, place.document->lines_before + place.line,
            place.column, message, buf_text(&excerpt));
    buf_free(&excerpt);
}

place_t place_advance(place_t place, const char *text, size_t length) {
    for (size_t i = 0; i < length && text[i]; i++)
        if (text[i] == '\n') {
            place.line++;
            place.column = 1;
        } else
            place.column += (text[i] & 0xc0) != 0x80;
    return place;
}
