#include "util/mem.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first capacity of an array that xgrow keeps. It must be a power of two. */
enum { FIRST_CAPACITY = 8 };

struct arena_item {
    void *object;
    void (*release)(void *);
};

static void *checked(void *memory) {
    if (!memory) {
        fputs("taskfarm: out of memory\n", stderr);
        abort();
    }
    return memory;
}

/* For no bytes the C library may return NULL, which would look like a failure. */
static size_t at_least_one(size_t size) {
    return size ? size : 1;
}

void *xcalloc(size_t count, size_t size) {
    return checked(calloc(at_least_one(count), at_least_one(size)));
}

void *xrealloc(void *old, size_t size) {
    return checked(realloc(old, at_least_one(size)));
}

void *xmemdup(const void *data, size_t size) {
    return xstrndup(data, size);
}

char *xstrndup(const char *text, size_t length) {
    char *copy = checked(malloc(length + 1));
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *xstrdup(const char *text) {
    return xstrndup(text, strlen(text));
}

char *xprintf(const char *format, ...) {
    char *text = NULL;
    va_list args;
    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        text = NULL;
    return checked(text);
}

/* The capacity is not stored: it doubles, so the array is full when `count` is a power of two. */
void *xgrow(void *array, size_t count, size_t size) {
    if (count < FIRST_CAPACITY)
        return array ? array : xrealloc(NULL, FIRST_CAPACITY * size);

    bool full = (count & (count - 1)) == 0;
    if (array && !full)
        return array;
    return xrealloc(array, 2 * count * size);
}

void *arena_adopt(arena_t *arena, void *object, void (*release)(void *)) {
    arena->items = xgrow(arena->items, arena->count, sizeof *arena->items);
    arena->items[arena->count++] = (struct arena_item){.object = object, .release = release};
    return object;
}

void *arena_own(arena_t *arena, void *memory) {
    return arena_adopt(arena, memory, free);
}

void *arena_calloc(arena_t *arena, size_t count, size_t size) {
    return arena_own(arena, xcalloc(count, size));
}

char *arena_strndup(arena_t *arena, const char *text, size_t length) {
    return arena_own(arena, xstrndup(text, length));
}

void arena_clear(arena_t *arena) {
    for (size_t i = arena->count; i > 0; i--)
        arena->items[i - 1].release(arena->items[i - 1].object);
    free(arena->items);
    *arena = (arena_t){0};
}

char *xstrdup_or_null(const char *text) {
    return text ? xstrdup(text) : NULL;
}
