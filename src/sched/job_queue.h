/* Jobs, first in and first out. A job is in one queue at a time.
 *
 * The link is a plain pointer, so that the scheduler's caller can walk the jobs of a seat. The
 * functions are inline because every task passes through three queues.
 */
#ifndef TASKFARM_SCHED_JOB_QUEUE_H
#define TASKFARM_SCHED_JOB_QUEUE_H

#include <stddef.h>

#include "sched/types.h"

/* Zeroed, it is empty. */
typedef struct {
    job_t *first, *last;
    long count;
} job_queue_t;

static inline void job_queue_push(job_queue_t *queue, job_t *job) {
    job->next = NULL;
    if (queue->last)
        queue->last->next = job;
    else
        queue->first = job;
    queue->last = job;
    queue->count++;
}

/* The job must be in the queue. */
static inline void job_queue_remove(job_queue_t *queue, job_t *job) {
    job_t *before = NULL;
    for (job_t *other = queue->first; other != job; other = other->next)
        before = other;

    if (before)
        before->next = job->next;
    else
        queue->first = job->next;
    if (queue->last == job)
        queue->last = before;
    queue->count--;
}

/* The queue must not be empty. */
static inline job_t *job_queue_pop(job_queue_t *queue) {
    job_t *job = queue->first;
    job_queue_remove(queue, job);
    return job;
}

#endif
