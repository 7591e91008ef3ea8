/* Private to comm: a queue of messages in shared memory, with one writer and one reader.
 *
 * Each word has one writer, and a slot becomes visible only once it is whole. So a process that
 * dies at any instruction leaves the other with a sound ring. Long messages go in chunks.
 */
#ifndef TASKFARM_COMM_RING_H
#define TASKFARM_COMM_RING_H

#include <stdatomic.h>
#include <stdint.h>

#include "util/buf.h"

/* Each worker on rank 0's host takes two rings from /dev/shm, which containers keep small. */
enum { RING_SLOTS = 64, RING_CHUNK_BYTES = 1016, CACHE_LINE_BYTES = 64 };

typedef struct {
    uint32_t size;
    uint32_t ends_message;
    char bytes[RING_CHUNK_BYTES];
} ring_slot_t;

/* Zeroed, it is empty. */
typedef struct {
    _Atomic uint64_t written;      /* slots so far */
    _Atomic uint64_t writer_waits; /* for room */
    char apart_from_writer[CACHE_LINE_BYTES - 2 * sizeof(uint64_t)];
    _Atomic uint64_t read;
    char apart_from_reader[CACHE_LINE_BYTES - sizeof(uint64_t)];
    ring_slot_t slots[RING_SLOTS];
} ring_t;

bool ring_has_room(const ring_t *ring);
bool ring_has_chunks(const ring_t *ring);

/* Writes what fits of a message from `*sent` on, and advances that. Returns whether it is all. */
bool ring_write(ring_t *ring, const buf_t *message, size_t *sent);
/* Appends what has come of the next message. Returns whether that is now whole. */
bool ring_read(ring_t *ring, buf_t *message);

#endif
