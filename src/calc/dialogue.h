/* The dialogue with a persistent calculator. It is sent a task as a line of JSON, and answers with
 * a JSON object on a line of its own. All its other lines are logged. */
#ifndef TASKFARM_CALC_DIALOGUE_H
#define TASKFARM_CALC_DIALOGUE_H

#include "calc/capture.h"
#include "calc/task.h"

typedef enum { HEARD_NO_ANSWER, HEARD_ANSWER, HEARD_TWO_ANSWERS } heard_t;

/* Zeroed, it has nothing to send. */
typedef struct {
    task_t *task;     /* borrowed, like the next two */
    result_t *result; /* gets the answer, or the reason why it is no good */
    capture_t *capture;
    size_t unsent; /* bytes of the task's line */
    buf_t line;    /* what has come of the line being read */
} dialogue_t;

void dialogue_begin(dialogue_t *dialogue, task_t *task, result_t *result, capture_t *capture);
/* Makes it ready for the next task, keeping its memory. */
void dialogue_end(dialogue_t *dialogue);
void dialogue_clear(dialogue_t *dialogue);

/* Logs what the calculator printed while it had no task, so that it cannot answer this one. */
void dialogue_skip_idle_talk(dialogue_t *dialogue, int fd);
/* Writes as much of the task as the pipe takes. */
void dialogue_send(dialogue_t *dialogue, int fd);
bool dialogue_is_sending(const dialogue_t *dialogue);
/* Takes a piece of standard output, and tells what was in that piece. */
heard_t dialogue_hear(dialogue_t *dialogue, const char *data, size_t size);

#endif
