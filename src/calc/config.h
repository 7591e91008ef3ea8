/* What a runner is set up with, and how it hands tasks back. Every part of it reads this. */
#ifndef TASKFARM_CALC_CONFIG_H
#define TASKFARM_CALC_CONFIG_H

#include "calc/dirs.h"
#include "calc/task.h"
#include "data/result.h"

typedef enum {
    END_DONE,      /* the result tells success from failure */
    END_SIGNALLED, /* failed, by a signal that a batch system may have sent to the whole job */
    END_KILLED,    /* by runner_kill */
    END_CHANGED,   /* not started: a file that it depends on has changed during the run */
} task_end_t;

/* Borrows what it points to. */
typedef struct {
    study_dirs_t dirs;
    const char *scratch; /* made when it is first needed, and removed at the end */
    const char *state_socket;
    int rank, slots;
    char *const *devices; /* per slot, or NULL */
    bool trial;           /* leave the task's directory in place, and keep nothing */
    /* Takes over the task and the result. */
    void (*finished)(void *context, task_t *task, result_t *result, task_end_t end);
    void *context;
} runner_config_t;

#endif
