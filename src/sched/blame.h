/* Whether a failure is the job's fault or the worker's.
 *
 * While another worker could take over, a worker's failed jobs are held, and are not yet final. A
 * success on that worker shows the failures to be the jobs' own. After max_errors in a row the
 * worker is accused, and one job is tried elsewhere as a trial. If it succeeds, the worker is
 * retired and the held jobs run again; otherwise they fail.
 */
#ifndef TASKFARM_SCHED_BLAME_H
#define TASKFARM_SCHED_BLAME_H

#include "sched/backlog.h"
#include "sched/seats.h"

/* Borrows the seats and the backlog. */
typedef struct {
    seats_t *seats;
    backlog_t *backlog;
    int max_errors; /* 0 if no worker is ever blamed */
    long held_jobs; /* at all workers together */
} blame_t;

/* Returns the worker that this success shows to be at fault, or NO_WORKER. */
int blame_success(blame_t *blame, job_t *job);
/* Takes a job that has failed. With `stopped` there is no time for a trial. */
void blame_failure(blame_t *blame, job_t *job, bool stopped);
/* If the job is a trial, ends that in favour of the accused. */
void blame_dismiss_trial(blame_t *blame, job_t *job);

/* The worker has gone, so its held jobs run again, without using a retry. */
void blame_forgive_jobs(blame_t *blame, int worker);
/* Counts the held failures of idle workers against the jobs, since no success will come. */
void blame_release_idle(blame_t *blame);
/* Lets go of all held jobs. */
void blame_stop(blame_t *blame);

/* The worker for a job that has failed or lost a worker before; NO_WORKER if it has to wait. */
int blame_choose_worker(const blame_t *blame, const job_t *job);

#endif
