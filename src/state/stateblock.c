#include "state/stateblock.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "util/mem.h"

/* Sizes are rounded up to 16, 24, 32, 48, 64, 96 and so on, to 3 GB. Two classes to each doubling
 * waste at most a third of a larger piece; finer ones would let fewer pieces be reused. */
enum { SIZE_CLASSES = 56, SMALLEST_SIZE = 16 };

typedef struct {
    _Atomic uint64_t version;
    offset_t top;                      /* from here on, the heap has never been used */
    offset_t free_lists[SIZE_CLASSES]; /* a free piece's first word points to the next */
} header_t;

struct overwritten {
    offset_t at;
    uint32_t old;
};

struct released {
    offset_t at;
    uint32_t size;
};

static header_t *header_of(const stateblock_t *b) {
    return (header_t *)b->memory;
}

offset_t stateblock_header_size(void) {
    return sizeof(header_t);
}

void stateblock_format(stateblock_t *b, offset_t heap) {
    memset(b->memory, 0, heap);
    header_of(b)->top = heap;
}

void stateblock_clear(stateblock_t *b) {
    free(b->overwritten);
    free(b->released);
    *b = (stateblock_t){0};
}

uint64_t stateblock_version(const stateblock_t *b) {
    /* What was read before must not be read later than the version that vouches for it. */
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&header_of(b)->version);
}

bool stateblock_is_writing(const stateblock_t *b) {
    return b->overwritten_count > 0;
}

static void write_word(stateblock_t *b, offset_t at, uint32_t value) {
    *(volatile uint32_t *)(b->memory + at) = value;
}

void stateblock_put(stateblock_t *b, offset_t at, uint32_t value) {
    if (!stateblock_is_writing(b))
        atomic_fetch_add(&header_of(b)->version, 1);

    b->overwritten = xgrow(b->overwritten, b->overwritten_count, sizeof *b->overwritten);
    b->overwritten[b->overwritten_count++] =
        (struct overwritten){.at = at, .old = stateblock_get(b, at)};
    write_word(b, at, value);
}

static size_t size_of_class(uint32_t size_class) {
    size_t power_of_two = (size_t)SMALLEST_SIZE << (size_class / 2);
    if (size_class % 2 == 0)
        return power_of_two;
    return power_of_two + power_of_two / 2;
}

static uint32_t class_for(size_t size) {
    uint32_t size_class = 0;
    while (size_class + 1 < SIZE_CLASSES && size_of_class(size_class) < size)
        size_class++;
    return size_class;
}

/* The word that points to a class's first free piece. */
static offset_t free_list(uint32_t size_class) {
    return (offset_t)(offsetof(header_t, free_lists) + size_class * sizeof(offset_t));
}

offset_t stateblock_allocate(stateblock_t *b, size_t size) {
    uint32_t size_class = class_for(size);
    offset_t list = free_list(size_class);
    offset_t piece = stateblock_get(b, list);
    if (piece) {
        stateblock_put(b, list, stateblock_get(b, piece));
        /* The caller will overwrite the link, which a rollback has to restore. */
        stateblock_put(b, piece, 0);
        return piece;
    }

    offset_t top = header_of(b)->top;
    size_t rounded = size_of_class(size_class);
    if (rounded > b->size - top)
        return 0;
    stateblock_put(b, offsetof(header_t, top), top + (offset_t)rounded);
    return top;
}

void stateblock_release(stateblock_t *b, offset_t at, size_t size) {
    b->released = xgrow(b->released, b->released_count, sizeof *b->released);
    b->released[b->released_count++] = (struct released){.at = at, .size = (uint32_t)size};
}

void stateblock_reclaim(stateblock_t *b) {
    for (size_t i = 0; i < b->released_count; i++) {
        const struct released *piece = &b->released[i];
        offset_t list = free_list(class_for(piece->size));
        stateblock_put(b, piece->at, stateblock_get(b, list));
        stateblock_put(b, list, piece->at);
    }
}

void stateblock_end(stateblock_t *b) {
    if (stateblock_is_writing(b))
        atomic_fetch_add(&header_of(b)->version, 1);
    b->overwritten_count = 0;
    b->released_count = 0;
}

void stateblock_rollback(stateblock_t *b) {
    for (size_t i = b->overwritten_count; i > 0; i--)
        write_word(b, b->overwritten[i - 1].at, b->overwritten[i - 1].old);
    stateblock_end(b);
}
