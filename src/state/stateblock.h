/* The memory under the shared map: words that can be rolled back, and a heap.
 *
 * A block is a header, a part that its user lays out, and the heap. Everything in it is addressed
 * by offset, and offset 0 stands for none. A reader may meet any offset while the writer is at
 * work, so every read is kept within the block.
 */
#ifndef TASKFARM_STATE_STATEBLOCK_H
#define TASKFARM_STATE_STATEBLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint32_t offset_t;

/* One process's view of a block. It starts zeroed but for `memory` and `size`. */
typedef struct {
    char *memory;
    uint32_t size;
    struct overwritten *overwritten; /* by the open transaction */
    size_t overwritten_count;
    struct released *released; /* by the open transaction; reused only after it commits */
    size_t released_count;
} stateblock_t;

/* Where the user's part starts. */
offset_t stateblock_header_size(void);
/* Zeroes everything before `heap`, and makes the rest an empty heap. */
void stateblock_format(stateblock_t *block, offset_t heap);
/* Frees the view, and leaves the memory alone. */
void stateblock_clear(stateblock_t *block);

/* It is odd while a transaction is open, and grows with each one that writes. */
uint64_t stateblock_version(const stateblock_t *block);
/* Whether this view has a transaction open. */
bool stateblock_is_writing(const stateblock_t *block);

/* The word at an offset; 0 if there can be none. */
static inline uint32_t stateblock_get(const stateblock_t *block, offset_t at) {
    if (at % sizeof(uint32_t) != 0 || at > block->size - sizeof(uint32_t))
        return 0;
    return *(volatile uint32_t *)(block->memory + at);
}

/* The bytes at an offset; the block's start if they would not lie within it. */
static inline const char *stateblock_bytes(const stateblock_t *block, offset_t at, uint32_t size) {
    if (at > block->size || size > block->size - at)
        return block->memory;
    return block->memory + at;
}

/* Writes a word. The first write opens a transaction. */
void stateblock_put(stateblock_t *block, offset_t at, uint32_t value);
/* Returns 0 if the heap is full. The caller may fill the space directly: a rollback frees it. */
offset_t stateblock_allocate(stateblock_t *block, size_t size);
/* `size` is the one that was allocated. */
void stateblock_release(stateblock_t *block, offset_t at, size_t size);

/* The first step of a commit: makes what the transaction released free for reuse. */
void stateblock_reclaim(stateblock_t *block);
/* The second: lets readers in again. */
void stateblock_end(stateblock_t *block);
/* Restores every word, and ends the transaction. */
void stateblock_rollback(stateblock_t *block);

#endif
