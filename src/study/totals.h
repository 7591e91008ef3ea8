/* The running account of a study: its totals, best models and commonest errors. Each result is
 * entered here once, and goes on to the store. */
#ifndef TASKFARM_STUDY_TOTALS_H
#define TASKFARM_STUDY_TOTALS_H

#include "dispatch/disk_thread.h"
#include "store/store.h"

enum { LEDGER_ERRORS = 32 };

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
    shelf_t shelf;
    clerk_t *clerk; /* NULL until the run starts */
    ranked_t *best; /* best first */
    int best_count, best_capacity;
    buf_t best_json; /* empty if there is no best model */
    common_error_t errors[LEDGER_ERRORS];
    int error_count;
    long failures, unscored; /* in this run: tasks, and models whose results gave no objective */
    bool changed;            /* since ledger_flush */
} ledger_t;

/* Takes over `study`, and reads what the store has of it. Clear the ledger in any case. */
int ledger_open(ledger_t *ledger, const project_t *project, store_t *store, const char *out_dir,
                study_t *study, err_t *err);
void ledger_clear(ledger_t *ledger);
/* An entry list or a successful step is no task, and is not counted. */
void ledger_task(ledger_t *ledger, const task_record_t *task);
void ledger_forget_task(ledger_t *ledger, const task_record_t *task);
void ledger_model(ledger_t *ledger, const model_record_t *model);
/* Hands all that was entered to the store, together with the totals. */
int ledger_flush(ledger_t *ledger, err_t *err);

long ledger_models(const ledger_t *ledger);
/* NaN if there is none. */
double ledger_best(const ledger_t *ledger);
bool ledger_is_best(void *ledger, long model);
bool ledger_on_target(const ledger_t *ledger);

#endif
