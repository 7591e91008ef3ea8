#include "util/mem.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void *xcalloc(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *old, size_t size) {
    return checked(realloc(old, size ? size : 1));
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
    return checked(length < 0 ? NULL : text);
}

void *xgrow(void *array, size_t count, size_t size) {
    if (array && (count < 8 || (count & (count - 1))))
        return array;
    return xrealloc(array, (count < 8 ? 8 : 2 * count) * size);
}

void *arena_adopt(arena_t *arena, void *object, void (*release)(void *)) {
    arena->items = xgrow(arena->items, arena->count, sizeof *arena->items);
    arena->items[arena->count++] = (struct arena_item){object, release};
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
