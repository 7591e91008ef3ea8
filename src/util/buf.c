#include "util/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(buf_t *buf, size_t more) {
    if (buf->data && buf->len + more < buf->cap)
        return;
    buf->cap = buf->len + more + buf->len / 2 + 128;
    buf->data = xrealloc(buf->data, buf->cap);
}

void buf_add(buf_t *buf, const void *data, size_t size) {
    reserve(buf, size);
    if (size)
        memcpy(buf->data + buf->len, data, size);
    buf->len += size;
    buf->data[buf->len] = '\0';
}

void buf_puts(buf_t *buf, const char *text) {
    buf_add(buf, text, strlen(text));
}

void buf_putc(buf_t *buf, char c) {
    buf_add(buf, &c, 1);
}

void buf_int(buf_t *buf, long long value) {
    char digits[24];
    size_t at = sizeof digits;
    unsigned long long rest = value < 0 ? -(unsigned long long)value : (unsigned long long)value;
    do {
        digits[--at] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        digits[--at] = '-';
    buf_add(buf, digits + at, sizeof digits - at);
}

void buf_printf(buf_t *buf, const char *format, ...) {
    for (size_t need = 64;;) {
        reserve(buf, need);
        va_list args;
        va_start(args, format);
        int length = vsnprintf(buf->data + buf->len, buf->cap - buf->len, format, args);
        va_end(args);
        need = length < 0 ? 0 : (size_t)length;
        if (need < buf->cap - buf->len) {
            buf->len += need;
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

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(strings_t *list) {
    if (list->count > 1)
        qsort(list->items, (size_t)list->count, sizeof(char *), by_text);
}

void strings_free(strings_t *list) {
    for (int i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (strings_t){0};
}
