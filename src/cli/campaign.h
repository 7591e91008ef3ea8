/* The jobs that `submit` keeps in the queue for one output directory.
 *
 * No process watches over them: each job reads and renews jobs/campaign.json when it begins and
 * when it ends, under a lock. */
#ifndef TASKFARM_CLI_CAMPAIGN_H
#define TASKFARM_CLI_CAMPAIGN_H

#include "cli/queue.h"

/* How far a study has come. */
typedef struct {
    long study;     /* 0 before there is one */
    long successes; /* of tasks and models */
    long products;  /* of steps */
    long stretches; /* of work in its checkpoints, which go when their tasks succeed */
} progress_t;

typedef struct {
    char *id;
    progress_t at_submission;
    job_state_t state; /* as of campaign_refresh */
} campaign_job_t;

typedef struct {
    char *dir, *token; /* the second is in the lock; NULL unless that is held */
    queue_t queue;     /* its system is NULL if nothing has been submitted */
    strings_t options, environment;
    long wanted;       /* jobs at once */
    long idle;         /* so many of the last jobs to end have made no progress */
    const char *ended; /* why no more are submitted; NULL while they are */
    campaign_job_t *jobs;
    size_t job_count;
    arena_t arena;
} campaign_t;

bool campaign_exists(const char *out_dir);
/* With `locks`, it makes the directory and waits for its turn. Close it in any case. It must not be
 * copied. */
int campaign_open(campaign_t *campaign, const char *out_dir, bool locks, err_t *err);
int campaign_save(const campaign_t *campaign, err_t *err);
void campaign_close(campaign_t *campaign);

/* NULL if it is none of its jobs. */
campaign_job_t *campaign_find(const campaign_t *campaign, const char *id);
void campaign_add(campaign_t *campaign, const char *id, progress_t progress);
void campaign_forget(campaign_t *campaign, const campaign_job_t *job);
/* Asks the queue for the jobs' states, and forgets those that have left it. */
int campaign_refresh(campaign_t *campaign, err_t *err);
/* Submits no more, and cancels the jobs that wait; with `all`, those that run too. Returns how many
 * it has cancelled, or -1. */
int campaign_end(campaign_t *campaign, const char *reason, bool all, err_t *err);

#endif
