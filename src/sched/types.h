/* What the scheduler and its caller hand each other: jobs, results, actions and seats. */
#ifndef TASKFARM_SCHED_TYPES_H
#define TASKFARM_SCHED_TYPES_H

#include <stdbool.h>

/* Workers are numbered from 0. */
enum { NO_WORKER = -1 };

/* A job fails once this many workers have died under it. More would forgive more bad luck, and let
 * one poisonous job take down more workers. */
enum { MAX_LOSSES = 3 };

typedef enum {
    RESULT_OK,
    RESULT_FAILED,
    RESULT_RETURNED,    /* never started */
    RESULT_INTERRUPTED, /* no failure, and no retry is used */
} result_kind_t;

typedef enum {
    ACTION_SEND,   /* job to worker */
    ACTION_FINISH, /* job: its last result is final */
    ACTION_DOOM,   /* job: it fails, since it took down too many workers; ACTION_FINISH follows */
    ACTION_DROP,   /* job: it will not run */
    ACTION_LOSE,   /* worker: it has been silent for too long */
    ACTION_RETIRE, /* worker: it fails jobs that others can do */
} action_kind_t;

typedef struct job job_t;

/* The caller owns a job, and zeroes it first. */
struct job {
    /* The caller fills these in. */
    int kind; /* jobs of a kind take about as long */
    int retries;
    const bool *dropped; /* once true, it is not started */

    /* The caller may read these. */
    int attempt;   /* from 1; the caller may set the first */
    int worker;    /* that has it, or had it last */
    int losses;    /* workers that died under it */
    long dispatch; /* a number that is new each time that it is sent */
    job_t *next;   /* in its queue, such as the jobs of a seat */

    /* These are the scheduler's own. */
    int avoid;             /* the worker on which it failed, or NO_WORKER */
    int accused;           /* the worker whose fate it decides, or NO_WORKER */
    action_kind_t verdict; /* how it is to be handed back */
};

typedef struct {
    action_kind_t kind;
    job_t *job;
    int worker;
} action_t;

typedef enum { SEAT_ABSENT, SEAT_ACTIVE, SEAT_SPARE, SEAT_GONE } seat_state_t;

/* A worker, as the scheduler sees it. */
typedef struct {
    seat_state_t state;
    int slots, active_rank;
    int load;           /* jobs that it has */
    const job_t *first; /* of those, oldest first: the first `slots` are running */
} seat_t;

#endif
