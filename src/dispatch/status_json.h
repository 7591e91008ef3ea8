/* The one writer of a study's status, for status.json and for `taskfarm status`. */
#ifndef TASKFARM_DISPATCH_STATUS_JSON_H
#define TASKFARM_DISPATCH_STATUS_JSON_H

#include "project/project.h"
#include "store/store.h"

enum { STATUS_ERRORS = 5 };

typedef enum { STATUS_RUNNING, STATUS_STOPPED, STATUS_COMPLETE } status_state_t;

/* What only a run knows. NaN is unknown. */
typedef struct {
    int pid;
    double elapsed, rate, seconds_left, expected_models;
    long slots; /* of all jobs */
    int jobs;   /* that have joined the leading one */
} pace_t;

/* Borrows what it points to. */
typedef struct {
    status_state_t state;
    const char *reason; /* may be NULL */
    const study_t *study;
    bool is_unranked;   /* its best model is not to be spoken of */
    long running;       /* tasks */
    const pace_t *pace; /* may be NULL */
    /* These are JSON; NULL gives null. */
    const char *counters, *best;
    /* These are the items of JSON arrays, without the brackets. */
    const char *errors, *workers;
} status_t;

/* Whether it means anything which model is best. In a sweep that names no objective or
 * goal, a lone value stands in for one, but nobody has asked for its least. */
bool status_ranks_models(const project_t *project);
void status_json(const status_t *status, buf_t *out);
/* Appends an item to the text for `errors`. */
void status_json_error(buf_t *errors, long count, const char *error, task_id_t example);

#endif
