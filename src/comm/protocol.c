#include "comm/protocol.h"

#include "util/text.h"

void message_begin(buf_t *out, const char *type) {
    buf_puts(out, "{\"type\":\"");
    buf_puts(out, type);
    buf_putc(out, '"');
}

void message_end(buf_t *out) {
    buf_puts(out, "}\n");
}

void message_plain(buf_t *out, const char *type) {
    message_begin(out, type);
    message_end(out);
}

static const char *take_line(const char **at, const char *end, size_t *size) {
    const char *line = *at, *newline = memchr(line, '\n', (size_t)(end - line));
    *size = (size_t)((newline ? newline : end) - line);
    *at = newline ? newline + 1 : end;
    return line;
}

void message_each(const buf_t *bytes, void (*visit)(void *, const message_t *), void *context) {
    for (const char *at = buf_text(bytes), *end = at + bytes->len; at < end;) {
        message_t m = {0};
        err_t ignored;
        m.line = take_line(&at, end, &m.line_size);
        cJSON *json = json_parse(m.line, m.line_size, &ignored);
        m.json = json;
        m.type = json_get_string(json, "type", "");
        if (streq(m.type, "task"))
            m.body = take_line(&at, end, &m.body_size);
        if (*m.type)
            visit(context, &m);
        cJSON_Delete(json);
    }
}
