/* Runs tasks in the slots of one process, without ever blocking on them.
 *
 * The process must be a subreaper. The runner reaps all its children, and kills those that belong
 * to no running task, apart from the ones that were there before it.
 */
#ifndef TASKFARM_CALC_RUNNER_H
#define TASKFARM_CALC_RUNNER_H

#include "calc/keep.h"
#include "calc/products.h"
#include "data/result.h"
#include "util/waitset.h"

typedef struct runner runner_t;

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

runner_t *runner_create(const runner_config_t *config);
/* Ends persistent calculators and kills anything else. */
void runner_destroy(runner_t *runner);
void runner_set_place(runner_t *runner, int active_rank, int active_size, int iteration);

int runner_busy(const runner_t *runner);
/* Takes over a task, for which a slot must be free. It may finish at once. */
void runner_start(runner_t *runner, task_t *task);
void runner_watch(runner_t *runner, waitset_t *set);
/* `child_exited` tells that a SIGCHLD has come. */
void runner_step(runner_t *runner, const waitset_t *set, bool child_exited);
void runner_kill(runner_t *runner);

#endif
