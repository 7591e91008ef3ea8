/* Private to the store.
 *
 * A write is a record of bytes: a statement's number, then its typed values, then 0. The same
 * records make up the queue to the thread and the side file, so the numbers are part of the format.
 */
#ifndef TASKFARM_STORE_PRIVATE_H
#define TASKFARM_STORE_PRIVATE_H

#include <pthread.h>
#include <sqlite3.h>

#include "store/store.h"

typedef enum {
    PUT_STUDY,
    PUT_ENDING,
    PUT_TALLY,
    PUT_MODEL,
    PUT_TASK,
    PUT_LIST,
    PUT_STATE,
    DROP_STATE,
    DROP_FAILED_MODELS,
    DROP_FAILED_TASKS,
    DROP_TASK,
    WRITES,
    FIND_TASK = WRITES,
    FIND_LIST,
    STATEMENTS
} statement_t;

typedef struct {
    hash_t key;
    bool list, found;
    long reuse_from;
    void *ticket;
    result_t result;
} lookup_t;

typedef struct {
    buf_t records;
    buf_t lookups; /* of lookup_t */
} batch_t;

struct store {
    char *path, *side_path, *dot_lock; /* dot_lock is NULL where the file system has locks */
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENTS];
    double patience, busy_since; /* seconds to wait for another's lock */
    batch_t open;                /* not yet flushed */
    buf_t unsaved;               /* applied, but neither committed nor in the side file */
    size_t uncommitted;
    bool has_side_file, running;
    bool locked_out; /* by another program that writes */
    pthread_t thread;
    int signal_fd;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t wake;
    batch_t queued;
    buf_t answers; /* of lookup_t */
    bool stopping, failed, blocked;
    err_t failure;
};

/* Explains SQLite's last error to the user. Returns -1. */
int store_fail(store_t *store, err_t *err);
int store_exec(store_t *store, const char *sql, err_t *err);
sqlite3_stmt *store_statement(store_t *store, statement_t which, err_t *err);
/* Runs records inside a transaction, which it begins if need be. */
int store_apply(store_t *store, const char *records, size_t size, err_t *err);
/* Returns 1 if a reader is in the way; what was unsaved is then in the side file. */
int store_commit(store_t *store, err_t *err);
/* Appends what is unsaved. */
int store_write_side_file(store_t *store, err_t *err);
/* With `mend`, cuts off a frame that is not whole. */
int store_read_side_file(store_t *store, bool mend, err_t *err);
/* Reads "values, curve, noise" from `column` on. */
void store_read_result(sqlite3_stmt *row, int column, result_t *result);
const char *store_text(sqlite3_stmt *row, int column);

#endif
