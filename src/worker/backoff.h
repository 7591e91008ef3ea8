/* When a worker may try again after a trouble of its own, such as a full disk. */
#ifndef TASKFARM_WORKER_BACKOFF_H
#define TASKFARM_WORKER_BACKOFF_H

/* Zeroed, there is no trouble. Times are on clock_now(). */
typedef struct {
    int troubles; /* in a row */
    double since;
    double resume_at;
} backoff_t;

void backoff_note_trouble(backoff_t *backoff, double now);

#endif
