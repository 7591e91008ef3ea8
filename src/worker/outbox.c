#include "worker/outbox.h"

#include <math.h>

#include "util/clock.h"

/* The longest that a success waits, should the task after it turn out to be long. */
static const double HOLD_SECONDS = 0.03;

outbox_t outbox_make(comm_t *comm) {
    return (outbox_t){.comm = comm, .send_at = INFINITY};
}

void outbox_clear(outbox_t *outbox) {
    buf_free(&outbox->bundle);
}

void outbox_post(outbox_t *outbox, const message_t *message) {
    message_encode(message, &outbox->bundle);
    outbox->send_at = 0;
}

void outbox_post_success(outbox_t *outbox, const message_t *message) {
    message_encode(message, &outbox->bundle);
    outbox->successes++;
    if (isinf(outbox->send_at))
        outbox->send_at = clock_now() + HOLD_SECONDS;
}

void outbox_watch(outbox_t *outbox, int queued, waitset_t *set) {
    if (outbox->bundle.len == 0)
        return;
    /* Rank 0 should refill the queue while there is still as much in it as has been done. */
    bool running_low = outbox->successes >= queued;
    if (!running_low && clock_now() < outbox->send_at) {
        waitset_deadline(set, outbox->send_at);
        return;
    }
    comm_send(outbox->comm, 0, &outbox->bundle);
    outbox->send_at = INFINITY;
    outbox->successes = 0;
}
