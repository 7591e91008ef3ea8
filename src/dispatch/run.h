/* Private to the dispatcher's files: the state of a run. */
#ifndef TASKFARM_DISPATCH_RUN_H
#define TASKFARM_DISPATCH_RUN_H

#include "dispatch/disk_thread.h"
#include "dispatch/dispatcher.h"
#include "store/lease.h"
#include "study/plan.h"

/* Why a run ends. A later cause replaces an earlier one only if it stands lower in this list. */
typedef enum {
    ENDING_NONE,
    ENDING_STOPPED,     /* work remains; exit 0 */
    ENDING_LIMIT,       /* complete under the present limits */
    ENDING_DONE,        /* complete */
    ENDING_GAVE_UP,     /* complete, but the search has failed */
    ENDING_INTERRUPTED, /* exit 130 */
    ENDING_ERROR,       /* exit 1 */
} ending_t;

typedef struct {
    buf_t outbox;
    bool greeted, gone, bye; /* heard from at all; given up for dead; done with the run */
    double heard;
    char last_error[256];
} contact_t;

struct dispatcher {
    rank_t *rank;
    const project_t *project;
    const farm_observer_t *observer;
    lease_t *lease;
    store_t *store;
    totals_t totals;
    replay_t *replay;
    sched_t *sched;
    plan_t *plan;
    disk_thread_t *disk_thread;
    char *finish_file;

    contact_t *contacts;
    int size, from;                  /* `from` sent the message that is being read */
    int *addressed, addressed_count; /* ranks whose outbox is not empty */
    int iteration, tickets[2];
    long total; /* a sweep's models; else 0 */

    ending_t ending;
    err_t reason;
    bool running, dispatched, killing, closing, store_failed;
    bool was_complete; /* the study, at the start, and nothing has been added since */
    bool hinted;       /* that an external search is silent */
    int early_code;    /* the exit code if the run does not begin */
    double asked;      /* since when only an external search has been awaited */
    double began, deadline, ticked, published, closed;
    tally_t first, counted; /* at the start, and as the window has it */
    int64_t pulse;
};

void run_note(dispatcher_t *d, note_t level, const char *format, ...) PRINTF_LIKE(3, 4);
/* Nothing new starts; with `kill`, running tasks end too. */
void run_stop(dispatcher_t *d, ending_t ending, bool kill, const char *format, ...)
    PRINTF_LIKE(4, 5);
/* Stores why the run has ended, or that it has not. */
void run_store_ending(dispatcher_t *d);
buf_t *run_outbox(dispatcher_t *d, int rank);
void run_send(dispatcher_t *d);
/* Brings the window's counters and board up to date. */
void status_count(dispatcher_t *d);
/* Publishes the workers' table, and returns the status as JSON for the caller to free. */
char *status_describe(dispatcher_t *d);

#endif
