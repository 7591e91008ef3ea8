/* A thread that fits the cheap parameters to complete models, one after another. */
#ifndef TASKFARM_STUDY_FITTER_H
#define TASKFARM_STUDY_FITTER_H

#include <sys/queue.h>

#include "search/cheap.h"

/* The thread has it, and its tree, from fitter_post until fitter_take gives it back. */
typedef struct fit_job {
    STAILQ_ENTRY(fit_job) link;
    tree_t *tree;
    void *owner;
    /* As cheap_fit leaves them. */
    cheap_status_t status;
    score_t score;
    err_t err;
} fit_job_t;

typedef struct fitter fitter_t;

fitter_t *fitter_start(err_t *err);
/* All jobs must have been taken back. */
void fitter_destroy(fitter_t *fitter);

void fitter_post(fitter_t *fitter, fit_job_t *job);
/* Readable when a job is done. */
int fitter_fd(const fitter_t *fitter);
/* NULL if none is. */
fit_job_t *fitter_take(fitter_t *fitter);
/* The present job and all later ones end as CHEAP_ABANDONED. */
void fitter_abandon(fitter_t *fitter);

#endif
