/* results.sqlite: studies, their models and tasks, and the shared map.
 *
 * Writes are collected, and store_flush hands them over as a unit that is stored whole or not at
 * all. A run first reads what it needs and then calls store_start; from there to store_stop a
 * thread owns the database, commits in groups, and answers look-ups, so the run never waits for the
 * disk.
 */
#ifndef TASKFARM_STORE_STORE_H
#define TASKFARM_STORE_STORE_H

#include "data/result.h"
#include "util/hash.h"

typedef struct store store_t;

typedef struct {
    long models[MODEL_STATUSES];
    long tasks_ok, tasks_failed, tasks_reused; /* the reused are among the ok */
    long best;                                 /* a model, or -1 */
} tally_t;

static inline long tally_models(const tally_t *tally) {
    return tally->models[MODEL_OK] + tally->models[MODEL_FAILED] + tally->models[MODEL_SKIPPED];
}

/* Texts are never NULL. study_clear frees a study that the store filled in. */
typedef struct {
    long id; /* from 1; 0 if there is none */
    const char *fingerprint, *manifest, *name, *mode;
    bool maximize;
    long reuse_from;           /* the oldest study whose results it may use */
    const char *cut_key, *cut; /* a number: the regions that `auto` wants */
    long slots;                /* of its first run */
    const char *snapshot;
    size_t snapshot_size;
    bool complete; /* under `limits`, or under any limits if that is "" */
    const char *limits;
    const char *reason; /* why its last run ended */
    const char *fit;    /* JSON: errors and correlations, or "" */
    tally_t tally;
    arena_t arena;
} study_t;

/* Borrows what it points to. */
typedef struct {
    task_id_t id;
    hash_t key;
    bool reused;
    bool is_shared; /* a failure that is another task's; this is not stored */
    int attempt, rank;
    const result_t *result;
    long reads;   /* the id of the list of what its calculation read */
    long reading; /* a hash of how it read the output */
} task_record_t;

/* A list of identity/reads.h. It borrows its texts. */
typedef struct {
    long id, study;
    const char *program, *text;
} stored_reads_t;

/* The task that made a calculation which others reuse. */
typedef struct {
    long study; /* 0 if there is none */
    task_id_t id;
} origin_t;

/* What the store has under a key. */
typedef struct {
    result_t result; /* with a printout, a list or a step's record if there is one */
    bool has_values; /* a task has succeeded, and the result's values and curve are its own */
    long reads, reading;
    origin_t origin; /* for a list or a step, only the study */
} found_t;

/* The attempt that a task or a step has come to, after failures that were tried again. */
typedef struct {
    task_id_t id;
    int step; /* -1 for a task */
    int attempt;
    const char *error; /* of the attempt before */
} attempt_record_t;

typedef enum {
    STORE_READ,  /* changes no result, whatever the store's format and state */
    STORE_WRITE, /* the caller must hold the lease */
} store_access_t;

/* For writing, a missing store is made, an old one migrated, and a damaged one rebuilt. */
store_t *store_open(const char *dir, store_access_t access, err_t *err);
/* What the user must be told about the state in which the store was found; or NULL. */
const char *store_warning(const store_t *store);
bool store_exists(const char *dir);
/* The version of SQLite. */
const char *store_library(void);
/* Does not commit. */
void store_close(store_t *store);

/* Writing. */
void store_put_study(store_t *store, const study_t *study);
/* Stores complete, limits, reason and fit. */
void store_put_ending(store_t *store, const study_t *study);
void store_put_tally(store_t *store, long study, const tally_t *tally);
void store_put_model(store_t *store, long study, const model_record_t *model);
/* Also takes an entry list or the record of a step's products, which are no tasks and are kept only
 * for reuse. A printout is kept as such a list. */
void store_put_task(store_t *store, long study, const task_record_t *task);
/* NULL deletes the entry. */
void store_put_state(store_t *store, long study, const char *key, const char *json);
void store_put_attempt(store_t *store, long study, const attempt_record_t *attempt);
/* Those tasks, their copies and their models go at store_stop, or at the next store_open. */
void store_put_retraction(store_t *store, long study, int rank, const distrust_t *results);
void store_put_reads(store_t *store, const stored_reads_t *list);
/* Something that belongs to the study as a whole, such as its draws from the posterior. */
void store_put_artefact(store_t *store, long study, const char *name, const buf_t *data);
void store_forget_task(store_t *store, long study, task_id_t id);
void store_forget_failures(store_t *store, long study);
/* Fails if the store has failed, now or earlier. */
int store_flush(store_t *store, err_t *err);

/* A search can be replayed only up to a model that has been lost. This removes those that were
 * finished after it; their tasks stay, and are not calculated again. Call it before store_start. */
int store_drop_after_gap(store_t *store, long study, err_t *err);

/* Removes the models `first` to `last` and their tasks. What other studies have stored of those
 * calculations stays, but is not reused. Call it before store_start. */
int store_drop_models(store_t *store, long study, long first, long last, err_t *err);
/* Appends the study's models that have such results, as in 3,7; at most `limit` of them. */
int store_doubted_models(store_t *store, long study, int limit, buf_t *models, err_t *err);

/* Running. Look-ups need an index, which is made only for those who ask. */
int store_start(store_t *store, bool lookups, err_t *err);
/* Takes over the ids of the lists of reads whose results are not to be found. Call it before
 * store_start. */
void store_set_aside(store_t *store, long *reads, size_t count);
/* Asks for the newest success with this key, among all that has been put so far. With `list`, it is
 * not that of a task. */
void store_lookup(store_t *store, hash_t key, bool list, long reuse_from);
/* Readable when answers wait, or the store has failed. */
int store_fd(const store_t *store);
/* Hands over the answers in order. `found` is NULL, or has a result for the callback to clear. */
void store_answers(store_t *store, void (*answer)(void *context, found_t *found), void *context);
/* Looks up a list or a printout at once, for a reader. `origin.study` is 0 if there is none. */
int store_find_list(store_t *store, hash_t key, long reuse_from, found_t *found, err_t *err);
/* Whether so much is unwritten that no more work should start. */
bool store_is_behind(store_t *store);
/* Writes everything and ends the thread. */
int store_stop(store_t *store, err_t *err);
/* After store_stop: commits what has been put since, without waiting for a reader. */
int store_commit(store_t *store, err_t *err);
/* After store_stop: whether a reader held the database to the end. The newest results are then in
 * a side file, which every later store_open takes in. */
bool store_has_side_file(const store_t *store);

/* Reading. Rows come in pages, so a slow callback does not hold the database. A callback that
 * returns non-zero ends the reading with that value. Damaged rows are passed over, and the
 * reading then fails at its end. */
typedef enum {
    STUDY_LATEST,
    STUDY_BY_ID,
    STUDY_BY_FINGERPRINT,
    STUDY_BY_CUT_KEY,
    STUDY_BEFORE_ITS_LIKE, /* the latest before this id that has the same fingerprint */
} study_by_t;
int store_get_study(store_t *store, study_by_t by, const char *key, study_t *study, err_t *err);
void study_clear(study_t *study);

typedef enum { MODELS_BY_ID, MODELS_BY_SEQUENCE, MODELS_LOWEST, MODELS_HIGHEST } model_order_t;
typedef struct {
    long study;
    model_order_t order;
    long from;  /* the first id, for MODELS_BY_ID */
    long limit; /* 0: all */
    bool curves;
} model_query_t;
typedef int model_fn(void *context, const model_record_t *model);
int store_each_model(store_t *store, model_query_t query, model_fn *visit, void *context,
                     err_t *err);
/* What is quickly known of a model, without verifying its row. */
typedef struct {
    long model;
    double objective;
    bool is_infeasible;
    uint64_t digest; /* of all that is stored of it */
} model_outline_t;
typedef bool choose_fn(void *context, const model_outline_t *outline);
/* Shows `choose` each model in order of id, and at once visits those that it wants. This holds the
 * database throughout, so both must be quick. */
int store_each_chosen_model(store_t *store, long study, choose_fn *choose, model_fn *visit,
                            void *context, err_t *err);
/* Only the ids, ascending; much faster. */
int store_each_model_id(store_t *store, long study, void (*visit)(void *context, long id),
                        void *context, err_t *err);

typedef struct {
    long study;
    long from, to;         /* models; both included */
    bool failed;           /* only failures */
    bool whole;            /* with curves and logs */
    bool usable;           /* only those that are not set aside */
    const task_id_t *only; /* unless NULL, this one task of those models */
} task_query_t;
typedef int task_fn(void *context, const task_record_t *task);
int store_each_task(store_t *store, task_query_t query, task_fn *visit, void *context, err_t *err);
/* The task whose calculation one of `study` has reused. */
int store_find_origin(store_t *store, const task_record_t *task, long study, origin_t *origin,
                      err_t *err);

/* When and where each task was calculated, and nothing else; much faster than store_each_task. */
typedef void time_fn(void *context, int rank, double started, double seconds);
int store_each_time(store_t *store, long study, time_fn *visit, void *context, err_t *err);

/* Parents come before their children. */
int store_each_state(store_t *store, long study,
                     int (*visit)(void *context, const char *key, const char *json), void *context,
                     err_t *err);
/* Those of unfinished models, in order of id and step. */
int store_each_attempt(store_t *store, long study,
                       void (*visit)(void *context, const attempt_record_t *attempt), void *context,
                       err_t *err);
int store_each_reads(store_t *store, void (*visit)(void *context, const stored_reads_t *list),
                     void *context, err_t *err);
/* Appends nothing if there is none. */
int store_get_artefact(store_t *store, long study, const char *name, buf_t *data, err_t *err);
/* The newest list with this key in `study` or before. Appends nothing if there is none. */
int store_get_list(store_t *store, hash_t key, long study, buf_t *list, err_t *err);

/* Failures grouped by their message without its numbers, commonest first. `example` is one of the
 * group. Models that failed in folding come as tasks with a model's id. */
int store_each_error(store_t *store, long study, int limit,
                     void (*visit)(void *context, long count, const task_record_t *example),
                     void *context, err_t *err);

#endif
