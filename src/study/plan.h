/* The plan: begins models as the scheduler needs work, and folds what comes back.
 *
 * A task is first looked for among the results of an earlier run (earlier.h), then among equal
 * tasks under way and in the store (reuse.h). Only if it must run are the prepare steps above it
 * run (gate.h). Its result goes to its model, which is recorded when complete (open_model.h).
 */
#ifndef TASKFARM_STUDY_PLAN_H
#define TASKFARM_STUDY_PLAN_H

#include "sched/sched.h"
#include "study/replay.h"
#include "study/work.h"

typedef struct plan plan_t;

typedef enum {
    PLAN_FULL,    /* the scheduler has enough */
    PLAN_BUSY,    /* call again without sleeping */
    PLAN_WAITING, /* for results */
    PLAN_DONE,    /* the search has ended */
    PLAN_LIMIT,   /* on models or tasks */
    PLAN_ERROR,
} plan_state_t;

/* The kinds of job, for the scheduler. */
int plan_kinds(const project_t *project);
/* Borrows its arguments. */
plan_t *plan_create(totals_t *totals, replay_t *replay, sched_t *sched, err_t *err);
/* All jobs must have come back. */
void plan_destroy(plan_t *plan);
/* Whether it will ask the store for tasks to reuse. */
bool plan_needs_lookups(const plan_t *plan);

/* Begins models. For PLAN_LIMIT and PLAN_ERROR, `why` says more. */
plan_state_t plan_advance(plan_t *plan, err_t *why);
/* Goes on with the tasks that a stored calculation has yet to be shared with. With `give_up`, they
 * are left to the next run. */
void plan_serve(plan_t *plan, bool give_up);
/* Stores the retries that the work has used, so that they stay used after a stop. */
void plan_note_attempt(plan_t *plan, const work_t *work);
/* The scheduler's ACTION_FINISH and ACTION_DROP. Both free the work. */
void plan_finish(plan_t *plan, work_t *work);
void plan_drop(plan_t *plan, work_t *work);
/* After the store has been stopped: fails if the results are of different versions of a file. */
int plan_verify(plan_t *plan, err_t *err);
/* Takes the store's answers. With `abandon`, gives up on those that are missing. */
void plan_take_answers(plan_t *plan, bool abandon);
/* Whether the store still owes it an answer. */
bool plan_awaits_answers(const plan_t *plan);
long plan_open_models(const plan_t *plan);
/* The first that has not been begun. */
long plan_next_model(const plan_t *plan);
/* As open_models_cancel. The caller ends the attempts for which work_is_cancelled holds. */
void plan_cancel(plan_t *plan, const char *models, buf_t *numbers);
/* Stores the log of such an attempt, as that of a failure which no equal task shares. */
void plan_note_cancelled(plan_t *plan, const work_t *work, const result_t *attempt);

/* Readable when cheap parameters have been fitted to some model; -1 if there are none. */
int plan_fits_fd(const plan_t *plan);
/* Records those models. */
void plan_take_fits(plan_t *plan);
/* From now on fits end at once, and their models are left to the next run. */
void plan_abandon_fits(plan_t *plan);

#endif
