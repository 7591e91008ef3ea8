/* Private to the store: one SQLite connection, with its errors in the user's words.
 *
 * Its SQL has two more functions. checksum(...) is a 64-bit hash of any values, and digest(blob) a
 * 128-bit one, or NULL for NULL. Their results are stored, so they must never change.
 */
#ifndef TASKFARM_STORE_DATABASE_H
#define TASKFARM_STORE_DATABASE_H

#include <dirent.h>
#include <sqlite3.h>
#include <stdbool.h>

#include "util/err.h"

typedef enum {
    DATABASE_READ,
    DATABASE_WRITE,
    DATABASE_UNLOCKED, /* for writing, where locks are refused or nobody else knows the file */
} database_access_t;

typedef struct {
    sqlite3 *handle;
    DIR *directory;   /* through which a long path is reached; or NULL */
    const char *name; /* for messages */
    double patience;  /* seconds to wait for another's lock */
    double busy_since;
    int failure;           /* SQLite's primary code of the last error that was explained */
    bool has_shown_damage; /* in a page or in a row */
} database_t;

/* Set `name` first. Close it in any case; it must not move meanwhile. */
int database_open(database_t *db, const char *path, database_access_t access, err_t *err);
void database_close(database_t *db);

/* Explains SQLite's last error. Returns -1. */
int database_fail(database_t *db, err_t *err);
int database_exec(database_t *db, err_t *err, const char *format, ...) PRINTF_LIKE(3, 4);
/* The first column of the first row; 0 if that is NULL or there is no row. */
int database_number(database_t *db, long *value, err_t *err, const char *format, ...)
    PRINTF_LIKE(4, 5);

sqlite3_stmt *database_prepare(database_t *db, err_t *err, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Frees a statement, and fails if `code`, which its last step gave, is an error. */
int database_finish(database_t *db, sqlite3_stmt *statement, int code, err_t *err);
/* "" for NULL. */
const char *database_text(sqlite3_stmt *row, int column);

bool database_in_transaction(const database_t *db);
/* Fails if the file has been deleted, renamed or replaced since it was opened. */
int database_check_path(database_t *db, err_t *err);

#endif
