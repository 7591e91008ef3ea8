/* The dialogue with one process of a persistent calculator. It is sent a task as a line of JSON,
 * and answers with a JSON object on a line of its own. All its other lines are logged.
 *
 * An answer that repeats the task's `id` cannot be taken for another's. Without ids, only counting
 * ties answers to tasks, so one answer too many casts doubt on all that the process has given.
 */
#ifndef TASKFARM_CALC_DIALOGUE_H
#define TASKFARM_CALC_DIALOGUE_H

#include "calc/capture.h"
#include "calc/task.h"

typedef enum {
    HEARD_NO_ANSWER,
    HEARD_ANSWER,
    HEARD_NONSENSE, /* the task has failed, and the process must be ended */
    HEARD_SURPLUS,  /* an answer too many, from a process that has given some without ids */
} heard_t;

/* Zeroed, it is that of a new process, and has nothing to send. */
typedef struct {
    task_t *task;     /* NULL between tasks; borrowed, like the next two */
    result_t *result; /* gets the answer, or the reason why it is no good */
    capture_t *capture;
    heard_t heard; /* for this task; a surplus stays */
    size_t unsent; /* bytes of the task's line */
    buf_t line;    /* what has come of the line being read */

    bool needs_ids;       /* objects without one are logged */
    bool has_left_out_id; /* one has been, while an answer was awaited */
    long plain_answers;   /* without an id */
    task_id_t last_id;    /* of the last answer that had one */
} dialogue_t;

void dialogue_begin(dialogue_t *dialogue, task_t *task, result_t *result, capture_t *capture);
void dialogue_end(dialogue_t *dialogue);
/* Makes it that of a new process. */
void dialogue_clear(dialogue_t *dialogue);

/* Writes as much of the task as the pipe takes. */
void dialogue_send(dialogue_t *dialogue, int fd);
bool dialogue_is_sending(const dialogue_t *dialogue);
/* Takes a piece of standard output, and tells what has been heard so far. */
heard_t dialogue_hear(dialogue_t *dialogue, const char *data, size_t size);
/* Hears what the process has printed while it had no task. `capture` may be NULL. */
heard_t dialogue_hear_idle_talk(dialogue_t *dialogue, int fd, capture_t *capture);

#endif
