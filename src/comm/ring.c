#include "comm/ring.h"

#include <sys/param.h>

bool ring_has_room(const ring_t *ring) {
    return ring->written - ring->read < RING_SLOTS;
}

bool ring_has_chunks(const ring_t *ring) {
    return ring->written != ring->read;
}

bool ring_write(ring_t *ring, const buf_t *message, size_t *sent) {
    bool whole = false;
    while (!whole && ring_has_room(ring)) {
        ring_slot_t *slot = &ring->slots[ring->written % RING_SLOTS];
        size_t size = MIN(message->len - *sent, sizeof slot->bytes);
        memcpy(slot->bytes, buf_text(message) + *sent, size);
        *sent += size;
        whole = *sent == message->len;
        slot->size = (uint32_t)size;
        slot->ends_message = whole;
        ring->written++;
    }
    ring->writer_waits = !whole;
    return whole;
}

bool ring_read(ring_t *ring, buf_t *message) {
    bool whole = false;
    while (!whole && ring_has_chunks(ring)) {
        const ring_slot_t *slot = &ring->slots[ring->read % RING_SLOTS];
        buf_add(message, slot->bytes, slot->size);
        whole = slot->ends_message;
        ring->read++;
    }
    return whole;
}
