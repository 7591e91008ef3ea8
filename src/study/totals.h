/* The running account of a study: its totals, best models and commonest errors. Each result is
 * entered here once, and goes on to the store. */
#ifndef TASKFARM_STUDY_TOTALS_H
#define TASKFARM_STUDY_TOTALS_H

#include "store/store.h"
#include "study/errand.h"

enum { TOTALS_ERRORS = 32 };

typedef struct {
    long model;
    double objective;
} ranked_t;

typedef struct {
    char *text;
    long count;
    task_id_t example;
} common_error_t;

typedef struct {
    const project_t *project;
    store_t *store;
    study_t study;
    study_dirs_t dirs;
    errand_sink_t errands; /* the caller sets it before any result is entered */
    ranked_t *best;        /* best first */
    int best_count, best_capacity;
    buf_t best_json; /* empty if there is no best model */
    common_error_t errors[TOTALS_ERRORS];
    int error_count;
    long failures, unscored; /* in this run: tasks, and models whose results gave no objective */
    bool changed;            /* since totals_flush */
} totals_t;

/* Takes over `study`, and reads what the store has of it. Clear the ledger in any case. */
int totals_open(totals_t *totals, const project_t *project, store_t *store, const char *out_dir,
                study_t *study, err_t *err);
void totals_clear(totals_t *totals);
/* An entry list or a successful step is no task, and is not counted. */
void totals_task(totals_t *totals, const task_record_t *task);
void totals_forget_task(totals_t *totals, const task_record_t *task);
void totals_model(totals_t *totals, const model_record_t *model);
/* Hands all that was entered to the store, together with the totals. */
int totals_flush(totals_t *totals, err_t *err);

long totals_models(const totals_t *totals);
/* NaN if there is none. */
double totals_best(const totals_t *totals);
bool totals_is_best(void *totals, long model);
bool totals_on_target(const totals_t *totals);

#endif
