#include "report/html.h"

#include "util/text.h"

void html_text(buf_t *out, const char *text) {
    buf_t plain = {0};
    text_printable(text, &plain);
    for (const char *p = buf_text(&plain); *p; p++) {
        if (strchr("<>&\"'", *p))
            buf_printf(out, "&#%d;", *p);
        else
            buf_putc(out, *p);
    }
    buf_free(&plain);
}

void html_element(buf_t *out, const char *tag, const char *text) {
    int name_length = (int)strcspn(tag, " ");
    buf_printf(out, "<%s>", tag);
    html_text(out, text);
    buf_printf(out, "</%.*s>", name_length, tag);
}
