#include "util/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPARE_BYTES = 128,       /* Added to each growth, so that a short text is allocated once. */
    PRINTF_GUESS_BYTES = 64, /* Output that is longer may have to be printed a second time. */
};

/* Makes room for `more` bytes and a NUL. Growing by half keeps appending linear in time. */
static void reserve(buf_t *buf, size_t more) {
    if (buf->data && buf->len + more < buf->cap)
        return;
    buf->cap = buf->len + more + buf->len / 2 + SPARE_BYTES;
    buf->data = xrealloc(buf->data, buf->cap);
}

char *buf_extend(buf_t *buf, size_t size) {
    reserve(buf, size);
    char *room = buf->data + buf->len;
    buf->len += size;
    room[size] = '\0';
    return room;
}

void buf_add(buf_t *buf, const void *data, size_t size) {
    char *room = buf_extend(buf, size);
    if (size)
        memcpy(room, data, size);
}

void buf_puts(buf_t *buf, const char *text) {
    buf_add(buf, text, strlen(text));
}

void buf_putc(buf_t *buf, char c) {
    *buf_extend(buf, 1) = c;
}

/* Every message holds several whole numbers, and this is much faster than printf. */
void buf_int(buf_t *buf, long long value) {
    unsigned long long rest = (unsigned long long)value;
    if (value < 0)
        rest = -rest;

    char digits[24];
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        digits[--at] = '-';
    buf_add(buf, digits + at, sizeof digits - at);
}

void buf_printf(buf_t *buf, const char *format, ...) {
    size_t needed = PRINTF_GUESS_BYTES;
    for (;;) {
        reserve(buf, needed);
        size_t room = buf->cap - buf->len;

        va_list args;
        va_start(args, format);
        int length = vsnprintf(buf->data + buf->len, room, format, args);
        va_end(args);
        if (length < 0)
            return;

        needed = (size_t)length;
        if (needed < room) {
            buf->len += needed;
            return;
        }
    }
}

void buf_cut(buf_t *buf, size_t length) {
    if (length < buf->len) {
        buf->len = length;
        buf->data[length] = '\0';
    }
}

void buf_drop(buf_t *buf, size_t size) {
    if (size == 0)
        return;
    memmove(buf->data, buf->data + size, buf->len - size + 1);
    buf->len -= size;
}

const char *buf_text(const buf_t *buf) {
    return buf->data ? buf->data : "";
}

char *buf_take(buf_t *buf) {
    char *text = buf->data ? buf->data : xstrdup("");
    *buf = (buf_t){0};
    return text;
}

void buf_free(buf_t *buf) {
    free(buf->data);
    *buf = (buf_t){0};
}

void strings_push(strings_t *list, char *text) {
    list->items = xgrow(list->items, (size_t)list->count + 1, sizeof(char *));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strings_add_once(strings_t *list, const char *text) {
    if (!strings_has(list, text))
        strings_push(list, xstrdup(text));
}

bool strings_has(const strings_t *list, const char *text) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(strings_t *list) {
    if (list->count > 1)
        qsort(list->items, (size_t)list->count, sizeof(char *), compare_texts);
}

void strings_free(strings_t *list) {
    for (int i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (strings_t){0};
}
