#include "sched/backlog.h"

void backlog_requeue(backlog_t *backlog, job_t *job) {
    bool choosy = job->avoid != NO_WORKER || job->losses > 0;
    job_queue_push(choosy ? &backlog->choosy : &backlog->urgent, job);
}

void backlog_fail(backlog_t *backlog, job_t *job) {
    if (job->attempt > job->retries) {
        backlog_leave(backlog, job, ACTION_FINISH);
        return;
    }
    job->attempt++;
    job->avoid = job->worker;
    backlog_requeue(backlog, job);
}

void backlog_lose(backlog_t *backlog, job_t *job) {
    job->losses++;
    if (job->losses >= MAX_LOSSES)
        backlog_leave(backlog, job, ACTION_DOOM);
    else
        backlog_requeue(backlog, job);
}

void backlog_leave(backlog_t *backlog, job_t *job, action_kind_t verdict) {
    job->verdict = verdict;
    job_queue_push(&backlog->leaving, job);
}
