/* Queues of tasks that a worker holds for a while, oldest first. */
#ifndef TASKFARM_WORKER_HELD_H
#define TASKFARM_WORKER_HELD_H

#include <sys/queue.h>

#include "calc/task.h"
#include "data/result.h"

/* Owns the task and the result. */
typedef struct {
    task_t *task;
    result_t result;
    double due; /* on clock_now() */
} held_t;

typedef struct {
    STAILQ_HEAD(, held_node) nodes;
    int count;
} held_queue_t;

void held_init(held_queue_t *queue);
void held_push(held_queue_t *queue, held_t held);
/* The queue must not be empty. */
held_t held_pop(held_queue_t *queue);
/* When the oldest is due; infinite if there is none. */
double held_due(const held_queue_t *queue);

#endif
