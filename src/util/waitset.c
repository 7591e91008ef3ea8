#include "util/waitset.h"

#include <stdlib.h>

#include "util/clock.h"
#include "util/mem.h"

/* Added to each doubling, so that a small set is allocated once. */
enum { SPARE_ENTRIES = 16 };

void waitset_reset(waitset_t *set, double until) {
    set->count = 0;
    set->until = until;
}

int waitset_add(waitset_t *set, int fd, short events) {
    if (fd < 0)
        return 0;
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + SPARE_ENTRIES;
        set->fds = xrealloc(set->fds, (size_t)set->capacity * sizeof *set->fds);
    }
    set->fds[set->count++] = (struct pollfd){.fd = fd, .events = events};
    return set->count; /* A ticket is the index plus one. */
}

void waitset_deadline(waitset_t *set, double when) {
    if (when < set->until)
        set->until = when;
}

void waitset_wait(waitset_t *set) {
    struct timespec timeout = clock_timespec(set->until - clock_now());
    ppoll(set->fds, (nfds_t)set->count, &timeout, NULL);
    set->woke = clock_now();
}

bool waitset_ready(const waitset_t *set, int ticket) {
    if (ticket <= 0 || ticket > set->count)
        return false;
    return set->fds[ticket - 1].revents != 0;
}

void waitset_free(waitset_t *set) {
    free(set->fds);
    *set = (waitset_t){0};
}
