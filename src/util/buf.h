/* Growing byte strings and lists of strings. Zeroed, each is empty. */
#ifndef TASKFARM_UTIL_BUF_H
#define TASKFARM_UTIL_BUF_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "util/mem.h"

/* Once anything has been added, data[len] is NUL. */
typedef struct {
    char *data;
    size_t len, cap;
} buf_t;

/* Makes it `size` bytes longer, and returns those for the caller to fill. */
NEVER_NULL char *buf_extend(buf_t *buf, size_t size);
void buf_add(buf_t *buf, const void *data, size_t size);
void buf_puts(buf_t *buf, const char *text);
void buf_putc(buf_t *buf, char c);
void buf_int(buf_t *buf, long long value);
void buf_printf(buf_t *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Shortens to `length` bytes, keeping the memory. */
void buf_cut(buf_t *buf, size_t length);
/* Removes the first `size` bytes. */
void buf_drop(buf_t *buf, size_t size);
/* The contents, valid until the next change. */
NEVER_NULL const char *buf_text(const buf_t *buf);
/* The contents, for the caller to free; leaves the buffer empty. */
NEVER_NULL char *buf_take(buf_t *buf);
void buf_free(buf_t *buf);

/* Owns its strings. Once anything has been added, items[count] is NULL. */
typedef struct {
    char **items;
    int count;
} strings_t;

/* Takes over a string from malloc. */
void strings_push(strings_t *list, char *text);
/* Adds a copy, unless the text is there already. */
void strings_add_once(strings_t *list, const char *text);
bool strings_has(const strings_t *list, const char *text);
void strings_sort(strings_t *list);
void strings_free(strings_t *list);

#endif
