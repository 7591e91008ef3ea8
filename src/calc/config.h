/* What a runner is set up with, and how it hands tasks back. Every part of it reads this. */
#ifndef TASKFARM_CALC_CONFIG_H
#define TASKFARM_CALC_CONFIG_H

#include "calc/dirs.h"
#include "calc/task.h"
#include "data/result.h"
#include "util/witness.h"

#include <stdint.h>

typedef enum {
    END_DONE,      /* the result tells success from failure */
    END_SIGNALLED, /* failed, by a signal that a batch system may have sent to the whole job */
    END_KILLED,    /* by runner_kill, or cut short by a signal to the whole job */
    END_CHANGED,   /* no result: a file of the study has changed, and the run must end */
    END_REPEAT,    /* no result: it cannot be vouched for, but another attempt may be */
    END_TROUBLE,   /* no result: the farm lacks something, as trouble.h tells */
} task_end_t;

typedef struct {
    int caller;
    long ticket;
    int exit_code;
    const char *errors; /* the end of its standard error */
} guest_end_t;

/* Borrows what it points to. */
typedef struct {
    study_dirs_t dirs;
    const char *scratch; /* made again if it is missing */
    const char *state_socket;
    int rank, slots;
    int granted_threads;  /* for each slot, by a batch system; 0 if none has said */
    uint64_t token;       /* of the run */
    char *const *devices; /* the id of each slot's GPU, or NULL */
    bool on_first_host;   /* that of rank 0, which has hashed the programs */
    bool trial;           /* leave the task's directory in place, and keep nothing */
    bool is_unwatched;    /* nobody asks what its tasks read */
    witness_t *witness;   /* or NULL */
    /* Takes over the task and the result. */
    void (*finished)(void *context, task_t *task, result_t *result, task_end_t end);
    /* Results that it has handed back do not count after all, and the run must end. Without `until`
     * they reach up to now, and without a reason they were cut short by a signal. */
    void (*distrust)(void *context, const distrust_t *results);
    /* Something has gone wrong that fails no task, and that the user should know of. */
    void (*hindered)(void *context, const char *reason);
    /* The witness has told of a signal to the whole job. */
    void (*signalled)(void *context, int number);
    /* A guest of guests.h has exited. */
    void (*guest_ended)(void *context, const guest_end_t *end);
    void *context;
} runner_config_t;

#endif
