/* Allocation that never returns NULL, and arenas.
 *
 * Running out of memory aborts the process. Input sizes are limited before they are allocated, and
 * the store survives a crash, so no caller has anything better to do.
 */
#ifndef TASKFARM_UTIL_MEM_H
#define TASKFARM_UTIL_MEM_H

#include <stddef.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define NEVER_NULL __attribute__((returns_nonnull))

/* The caller frees each result. xcalloc's is zeroed; xmemdup's and xstrndup's gain a final NUL. */
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xrealloc(void *old, size_t size);
NEVER_NULL void *xmemdup(const void *data, size_t size);
NEVER_NULL char *xstrndup(const char *text, size_t length);
NEVER_NULL char *xstrdup(const char *text);
char *xstrdup_or_null(const char *text);
NEVER_NULL char *xprintf(const char *format, ...) PRINTF_LIKE(1, 2);

/* Makes room for element `count` of an array that has only ever been grown by this function. */
NEVER_NULL void *xgrow(void *array, size_t count, size_t size);

/* An arena owns many objects and releases them together, newest first. Zeroed, it is empty. */
typedef struct {
    struct arena_item *items;
    size_t count;
} arena_t;

/* Hands `object` to the arena, which will call `release` on it. Returns the object. */
void *arena_adopt(arena_t *arena, void *object, void (*release)(void *));
/* As arena_adopt, for memory from malloc. */
void *arena_own(arena_t *arena, void *memory);
NEVER_NULL void *arena_calloc(arena_t *arena, size_t count, size_t size);
NEVER_NULL char *arena_strndup(arena_t *arena, const char *text, size_t length);
void arena_clear(arena_t *arena);

#endif
