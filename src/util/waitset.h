/* What an event loop sleeps on: descriptors and the earliest deadline of its parts. */
#ifndef TASKFARM_UTIL_WAITSET_H
#define TASKFARM_UTIL_WAITSET_H

#include <poll.h>
#include <stdbool.h>

typedef struct {
    struct pollfd *fds;
    int count, capacity;
    double until; /* on clock_now() */
    double woke;  /* likewise; when the last wait ended */
} waitset_t;

/* Empties the set for another round. */
void waitset_reset(waitset_t *set, double until);
/* Returns a ticket for waitset_ready. A negative descriptor is never ready. */
int waitset_add(waitset_t *set, int fd, short events);
/* Ends the wait at `when`, unless it ends earlier already. */
void waitset_deadline(waitset_t *set, double when);
/* Sleeps until a descriptor is ready or the deadline has come. */
void waitset_wait(waitset_t *set);
/* Ticket 0 is never ready, so a zeroed owner needs no set-up. */
bool waitset_ready(const waitset_t *set, int ticket);
void waitset_free(waitset_t *set);

#endif
