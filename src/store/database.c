#include "store/database.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/lease.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/path.h"
#include "util/remedy.h"

static const double USUAL_PATIENCE_SECONDS = 20;
static const double BUSY_PAUSE_SECONDS = 0.003;

static int on_busy(void *context, int tries) {
    database_t *db = context;
    if (tries == 0)
        db->busy_since = clock_now();
    clock_sleep(BUSY_PAUSE_SECONDS);
    return clock_now() - db->busy_since < db->patience;
}

static uint64_t add_to_checksum(uint64_t sum, sqlite3_value *value) {
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return hash_word("", 0, sum + 1);
    if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
        /* SQLite stores 2.0 as 2, and -0.0 as 0; adding zero clears that sign. */
        double number = sqlite3_value_double(value) + 0.0;
        return hash_word(&number, sizeof number, sum);
    }
    const void *bytes = sqlite3_value_blob(value);
    return hash_word(bytes, (size_t)sqlite3_value_bytes(value), sum);
}

static void sql_checksum(sqlite3_context *context, int count, sqlite3_value **values) {
    uint64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum = add_to_checksum(sum, values[i]);
    sqlite3_result_int64(context, (sqlite3_int64)sum);
}

static void sql_digest(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    if (sqlite3_value_type(values[0]) == SQLITE_NULL)
        return;
    const void *bytes = sqlite3_value_blob(values[0]);
    hash_t hash = hash_bytes(bytes, (size_t)sqlite3_value_bytes(values[0]));
    sqlite3_result_blob(context, &hash, sizeof hash, SQLITE_TRANSIENT);
}

static int keep_path(sqlite3_vfs *vfs, const char *path, int size, char *out) {
    (void)vfs;
    return snprintf(out, (size_t)size, "%s", path) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

/* SQLite's file systems, with and without locks, and copies that resolve no symbolic links. */
static const char *const file_systems[][2] = {{"unix", "unix-as-given"},
                                              {"unix-none", "unix-none-as-given"}};

/* A job that has been deposed keeps a file that is no longer the store, but SQLite makes and
 * deletes the journal by its name. */
static int guarded_open(const char *path, int flags, int mode) {
    if (flags & O_CREAT)
        lease_guard();
    return open(path, flags, mode);
}

static int guarded_unlink(const char *path) {
    lease_guard();
    return unlink(path);
}

static void set_up_sqlite(void) {
    static sqlite3_vfs copies[COUNT_OF(file_systems)];
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_vfs *files = sqlite3_vfs_find("unix");
    files->xSetSystemCall(files, "open", (sqlite3_syscall_ptr)guarded_open);
    files->xSetSystemCall(files, "unlink", (sqlite3_syscall_ptr)guarded_unlink);
    for (int i = 0; i < COUNT_OF(file_systems); i++) {
        copies[i] = *sqlite3_vfs_find(file_systems[i][0]);
        copies[i].zName = file_systems[i][1];
        copies[i].xFullPathname = keep_path;
        sqlite3_vfs_register(&copies[i], false);
    }
}

/* SQLite takes paths of 512 bytes, its journal's included. For a longer one this gives a short name
 * that leads through a descriptor of the directory; otherwise NULL. The caller frees it. */
static char *shorten_path(database_t *db, const char *path) {
    char *parent = path_parent(path);
    char *real = realpath(path, NULL);
    char *dir = real ? path_parent(real) : realpath(parent, NULL);
    const char *name = path_base(real ? real : path);
    size_t length = dir ? strlen(dir) + strlen("/") + strlen(name) + strlen("-journal") : 0;
    if (dir && length >= (size_t)sqlite3_vfs_find("unix")->mxPathname)
        db->directory = opendir(dir);
    char *short_name =
        db->directory ? xprintf("/proc/self/fd/%d/./%s", dirfd(db->directory), name) : NULL;
    free(dir);
    free(real);
    free(parent);
    return short_name;
}

int database_open(database_t *db, const char *path, database_access_t access, err_t *err) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    if (access == DATABASE_READ)
        flags = SQLITE_OPEN_READONLY;
    if (access != DATABASE_READ) {
        /* SQLite would never let the group write, whatever the umask. Its journal follows this
         * file. */
        int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        fd_close(&fd);
    }
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_sqlite);
    char *short_name = shorten_path(db, path);
    const char *file_system = file_systems[access == DATABASE_UNLOCKED][short_name != NULL];
    int code = sqlite3_open_v2(short_name ? short_name : path, &db->handle,
                               flags | SQLITE_OPEN_NOMUTEX, file_system);
    free(short_name);
    if (code != SQLITE_OK)
        return database_fail(db, err);

    db->patience = USUAL_PATIENCE_SECONDS;
    sqlite3_busy_handler(db->handle, on_busy, db);
    sqlite3_create_function(db->handle, "checksum", -1, SQLITE_UTF8, NULL, sql_checksum, NULL,
                            NULL);
    sqlite3_create_function(db->handle, "digest", 1, SQLITE_UTF8, NULL, sql_digest, NULL, NULL);
    return 0;
}

void database_close(database_t *db) {
    sqlite3_close(db->handle);
    db->handle = NULL;
    if (db->directory)
        closedir(db->directory);
    db->directory = NULL;
}

int database_check_path(database_t *db, err_t *err) {
    int moved = 0;
    sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (!moved)
        return 0;
    return errf(
        err,
        "%s was deleted, moved or replaced during the run, so results since then are not stored; "
        "put it back if you can, and run the same command again",
        db->name);
}

/* SQLite opens a file that it may not write for reading, and forgets why. 0 if we may. */
static int why_read_only(const database_t *db) {
    const char *path = sqlite3_db_filename(db->handle, "main");
    char *dir = path_parent(path ? path : "");
    bool may_write = !path || (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 &&
                               faccessat(AT_FDCWD, dir, W_OK, AT_EACCESS) == 0);
    int cause = may_write ? 0 : errno;
    free(dir);
    return cause;
}

int database_fail(database_t *db, err_t *err) {
    db->failure = sqlite3_errcode(db->handle) & 0xff;
    const char *what = sqlite3_errmsg(db->handle);
    int cause = sqlite3_system_errno(db->handle);
    switch (db->failure) {
    case SQLITE_NOTADB:
        return errf(err,
                    "%s is damaged (%s), and was left as it is; restore a copy, or use another "
                    "output with -o",
                    db->name, what);
    case SQLITE_CORRUPT:
        db->has_shown_damage = true;
        return errf(
            err,
            "%s is damaged (%s); restore a copy, or run the project again, which keeps what it can "
            "read and calculates the rest",
            db->name, what);
    case SQLITE_FULL:
        return errf(
            err,
            "cannot use %s: %s; free some space and run the same command again, which repeats the "
            "tasks that could not be stored",
            db->name, what);
    case SQLITE_READONLY:
        cause = why_read_only(db);
        break;
    case SQLITE_BUSY:
        return errf(err, "cannot use %s: %s; end the program that holds it, and try again",
                    db->name, what);
    default:
        break;
    }
    bool from_system = db->failure == SQLITE_IOERR || db->failure == SQLITE_CANTOPEN ||
                       db->failure == SQLITE_READONLY;
    if (from_system && cause)
        err_set(err, "cannot use %s: %s: %s", db->name, what, strerror(cause));
    else
        err_set(err, "cannot use %s: %s", db->name, what);
    if (db->failure != SQLITE_CANTOPEN && database_check_path(db, err) < 0)
        return -1;
    if (!remedy_append(err, NULL))
        err_set(err, "%s; mend the cause", err->text);
    return errf(err, "%s, and run the same command again", err->text);
}

PRINTF_LIKE(1, 0) static char *format_sql(const char *format, va_list args) {
    char *sql;
    if (vasprintf(&sql, format, args) < 0)
        abort(); /* as for any other allocation */
    return sql;
}

int database_exec(database_t *db, err_t *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *sql = format_sql(format, args);
    va_end(args);
    int code = sqlite3_exec(db->handle, sql, NULL, NULL, NULL);
    free(sql);
    return code == SQLITE_OK ? 0 : database_fail(db, err);
}

/* Frees the text. */
static sqlite3_stmt *prepare(database_t *db, char *sql, err_t *err) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL) != SQLITE_OK)
        database_fail(db, err);
    free(sql);
    return statement;
}

sqlite3_stmt *database_prepare(database_t *db, err_t *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *sql = format_sql(format, args);
    va_end(args);
    return prepare(db, sql, err);
}

int database_number(database_t *db, long *value, err_t *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *sql = format_sql(format, args);
    va_end(args);
    *value = 0;
    sqlite3_stmt *row = prepare(db, sql, err);
    if (!row)
        return -1;
    int code = sqlite3_step(row);
    if (code == SQLITE_ROW)
        *value = sqlite3_column_int64(row, 0);
    return database_finish(db, row, code, err);
}

int database_finish(database_t *db, sqlite3_stmt *statement, int code, err_t *err) {
    bool good = code == SQLITE_ROW || code == SQLITE_DONE;
    int rc = good ? 0 : database_fail(db, err);
    sqlite3_finalize(statement);
    return rc;
}

const char *database_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

bool database_in_transaction(const database_t *db) {
    return !sqlite3_get_autocommit(db->handle);
}
