#include "identity/manifest.h"

#include "util/dict.h"
#include "util/text.h"

void manifest_add(manifest_t *m, hash_t hash, const char *kind, const char *name) {
    buf_printf(&m->text, "%s %s", hash_text(hash).text, kind);
    if (*name)
        buf_putc(&m->text, ' ');

    /* A part keeps to one line, whatever its name holds. */
    for (const char *p = name; *p; p++) {
        if (*p == '\n')
            buf_putc(&m->text, ' ');
        else
            buf_putc(&m->text, *p);
    }
    buf_putc(&m->text, '\n');
}

void manifest_take_bytes(manifest_t *m, buf_t *bytes, const char *kind, const char *name) {
    manifest_add(m, hash_bytes(buf_text(bytes), bytes->len), kind, name);
    buf_free(bytes);
}

/* Each line keeps its newline. */
static void split_lines(const char *text, strings_t *lines) {
    while (*text) {
        size_t length = strcspn(text, "\n");
        if (text[length] == '\n')
            length++;
        strings_push(lines, xstrndup(text, length));
        text += length;
    }
}

hash_t manifest_hash(const manifest_t *m) {
    strings_t lines = {0};
    split_lines(buf_text(&m->text), &lines);
    strings_sort(&lines);

    buf_t sorted = {0};
    for (int i = 0; i < lines.count; i++)
        buf_puts(&sorted, lines.items[i]);
    hash_t hash = hash_bytes(buf_text(&sorted), sorted.len);

    strings_free(&lines);
    buf_free(&sorted);
    return hash;
}

void manifest_list_missing(const char *text, const char *other, strings_t *names) {
    strings_t lines = {0};
    dict_t known = {0}, listed = {0};
    split_lines(other, &lines);
    for (int i = 0; i < lines.count; i++)
        dict_enter(&known, lines.items[i], 1);
    strings_free(&lines);
    for (int i = 0; i < names->count; i++)
        dict_enter(&listed, names->items[i], 1);

    split_lines(text, &lines);
    for (int i = 0; i < lines.count; i++) {
        char *after_hash = strchr(lines.items[i], ' ');
        if (!after_hash || dict_find(&known, lines.items[i]))
            continue;
        const char *name = text_trim(after_hash);
        if (!dict_find(&listed, name))
            strings_push(names, xstrdup(name));
        dict_enter(&listed, name, 1);
    }
    strings_free(&lines);
    dict_clear(&known);
    dict_clear(&listed);
}
