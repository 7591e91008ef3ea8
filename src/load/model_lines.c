#include "load/model_lines.h"

#include <limits.h>

#include "load/model_columns.h"
#include "load/table_form.h"
#include "util/decode.h"
#include "util/text.h"

static const char WHITE_SPACE[] = " \t\n\v\f\r";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

/* Those that are neither blank nor comments. It stops counting past the limit. */
static size_t count_commands(const char *text) {
    size_t count = 0;
    const char *p = text + strspn(text, WHITE_SPACE);
    while (*p && count <= MAX_TABLE_CELLS) {
        count += *p != '#';
        p = strchrnul(p, '\n');
        p += strspn(p, WHITE_SPACE);
    }
    return count;
}

static char *trim_ascii(char *text) {
    text += strspn(text, WHITE_SPACE);
    size_t length = strlen(text);
    while (length > 0 && strchr(WHITE_SPACE, text[length - 1]))
        text[--length] = '\0';
    return text;
}

/* A command may name a file in any encoding, so its bytes stay as they are unless they are UTF-16
 * or `encoding` is given. As Latin-1 they can be had back. */
static char *decode_lines(loader_t *l, const buf_t *bytes, const char *file, bool *as_latin) {
    const char *encoding = load_table_form(l, l->project->model.node).encoding;
    const char *data = buf_text(bytes);
    *as_latin = !encoding && !utf8_is_valid(data, bytes->len) &&
                !starts_with(decode_usual_encoding(data, bytes->len), "UTF-16");
    size_t mark = *as_latin && starts_with(data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    decoded_t decoded = decode(data + mark, bytes->len - mark, *as_latin ? "ISO-8859-1" : encoding);
    if (!l->failed)
        loader_check(l, decoded_check(&decoded, file, 0, 1, INT_MAX, l->err) == 0);
    char *text = arena_own(l->arena, buf_take(&decoded.text));
    decoded_clear(&decoded);
    return text;
}

/* Sets a row to a line that was decoded as Latin-1. JSON needs a text, so one that is no UTF-8 gets
 * that of Windows-1252 for show. */
static void take_bytes(loader_t *l, char *line, parameter_t *p, size_t row) {
    model_spec_t *model = &l->project->model;
    utf8_to_latin(line);
    p->values[row].text = line;
    if (utf8_is_valid(line, strlen(line)))
        return;
    if (!model->line_bytes)
        model->line_bytes = arena_calloc(l->arena, p->value_count, sizeof(char *));
    model->line_bytes[row] = line;
    decoded_t shown = decode(line, strlen(line), "WINDOWS-1252");
    p->values[row].text = arena_own(l->arena, buf_take(&shown.text));
    decoded_clear(&shown);
}

void load_model_lines(loader_t *l, const buf_t *bytes, const char *file) {
    bool as_latin;
    char *rest = decode_lines(l, bytes, file, &as_latin);
    if (l->failed)
        return;
    size_t count = count_commands(rest);
    if (count > MAX_TABLE_CELLS) {
        loader_fail_at_line(l, file, 1, "there are more lines than the limit of %d; split the file",
                            MAX_TABLE_CELLS);
        return;
    }

    model_columns_make_room(l, 1);
    parameter_t *p = model_columns_add(l, "line", count);
    size_t rows = 0;
    while (rest) {
        char *line = strsep(&rest, "\n");
        line = as_latin ? trim_ascii(line) : text_trim(line);
        if (!*line || *line == '#' || rows == count)
            continue;
        p->values[rows].text = line;
        if (as_latin)
            take_bytes(l, line, p, rows);
        rows++;
    }
    p->value_count = rows;
    l->project->model.rows = rows;

    if (rows == 0)
        loader_fail_at_line(l, file, 1,
                            "there are only blank lines and comments; add a line per model");
}
