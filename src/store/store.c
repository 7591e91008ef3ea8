/* Opening the store, and its schema. */
#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/lease.h"
#include "store/private.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

enum { APPLICATION_ID = 0x7466726d /* "tfrm" */, FORMAT = 1 };

static const double STALE_DOT_LOCK = 60;

/* Blobs of numbers are IEEE doubles in the host's byte order. The views are the public interface.
 */
static const char schema[] =
    "CREATE TABLE study_rows(id INTEGER PRIMARY KEY, fingerprint TEXT, manifest TEXT, name TEXT, "
    "mode TEXT,"
    " maximize INT, reuse_from INT, cut_key TEXT, cut TEXT, slots INT, sources BLOB, created REAL);"
    "CREATE TABLE ending_rows(study INTEGER PRIMARY KEY, complete INT, limits TEXT, reason TEXT, "
    "fit TEXT);"
    "CREATE TABLE tally_rows(study INTEGER PRIMARY KEY, models_ok INT, models_failed INT, "
    "models_skipped INT,"
    " tasks_ok INT, tasks_failed INT, tasks_reused INT, best INT);"
    "CREATE TABLE model_rows(study INT, model INT, status INT, objective REAL, sequence INT, asked "
    "INT,"
    " seconds REAL, noise REAL, parameters TEXT, named_values TEXT, scans TEXT, error TEXT, curves "
    "BLOB,"
    " PRIMARY KEY(study, model)) WITHOUT ROWID;"
    "CREATE TABLE task_rows(study INT, model INT, scan INT, symmetry INT, emitter INT, region INT, "
    "key BLOB,"
    " reused INT, attempt INT, rank INT, slot INT, started REAL, seconds REAL, error TEXT, "
    "named_values TEXT,"
    " curve BLOB, noise REAL, stdout TEXT, stderr TEXT,"
    " PRIMARY KEY(study, model, scan, symmetry, emitter, region)) WITHOUT ROWID;"
    "CREATE TABLE list_rows(key BLOB, study INT, list TEXT, PRIMARY KEY(key, study)) WITHOUT ROWID;"
    "CREATE TABLE state_rows(study INT, key TEXT, value TEXT, PRIMARY KEY(study, key)) WITHOUT "
    "ROWID;"
    "CREATE VIEW studies AS SELECT id AS study, name, mode,"
    " CASE WHEN maximize THEN 'maximize' ELSE 'minimize' END AS goal, created, complete, reason,"
    " nullif(best, -1) AS best, models_ok, models_failed, models_skipped, tasks_ok, tasks_failed, "
    "tasks_reused"
    " FROM study_rows LEFT JOIN ending_rows e ON e.study = id LEFT JOIN tally_rows t ON t.study = "
    "id;"
    "CREATE VIEW models AS SELECT study, model,"
    " CASE status WHEN 0 THEN 'ok' WHEN 1 THEN 'failed' ELSE 'skipped' END AS status,"
    " objective, parameters, named_values, scans, seconds, error FROM model_rows;"
    "CREATE VIEW tasks AS SELECT study,"
    " model || '_' || scan || '_' || symmetry || '_' || emitter || '_' || region AS id,"
    " model, scan, symmetry, emitter, region, CASE WHEN error IS NULL THEN 'ok' ELSE 'failed' END "
    "AS status,"
    " reused, attempt, rank, slot, started, seconds, named_values, error, stdout, stderr FROM "
    "task_rows;"
    "CREATE VIEW state AS SELECT study, key, value FROM state_rows WHERE value <> '{}';";

int store_fail(store_t *s, err_t *err) {
    int code = sqlite3_errcode(s->db) & 0xff, cause = sqlite3_system_errno(s->db);
    const char *fix = "stored results are safe; mend the cause and run the same command again";
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return errf(
            err,
            "%s is damaged (%s), and was left as it is; restore a copy, try sqlite3's .recover, or "
            "use another output with -o",
            s->path, sqlite3_errmsg(s->db));
    if (code == SQLITE_FULL)
        fix = "stored results are safe; free some space and run the same command again";
    s->locked_out = code == SQLITE_BUSY;
    if (s->locked_out)
        fix = "end the program that holds it, and try again";
    bool system = cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
    return errf(err, "cannot use %s: %s%s%s; %s", s->path, sqlite3_errmsg(s->db),
                system ? ": " : "", system ? strerror(cause) : "", fix);
}

int store_exec(store_t *s, const char *sql, err_t *err) {
    return sqlite3_exec(s->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : store_fail(s, err);
}

const char *store_text(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

/* Without locks SQLite makes a directory as its lock, which a killed process leaves behind. */
static void clear_dot_lock(const store_t *s, double age) {
    struct stat st;
    if (s->dot_lock && stat(s->dot_lock, &st) == 0 && clock_wall() - (double)st.st_mtime >= age)
        rmdir(s->dot_lock);
}

static int on_busy(void *context, int tries) {
    store_t *s = context;
    if (tries == 0)
        s->busy_since = clock_now();
    clear_dot_lock(s, STALE_DOT_LOCK);
    clock_sleep(0.003);
    return clock_now() - s->busy_since < s->patience;
}

static int read_number(store_t *s, const char *sql, long *value, err_t *err) {
    sqlite3_stmt *row = NULL;
    int rc = sqlite3_prepare_v2(s->db, sql, -1, &row, NULL) == SQLITE_OK &&
                     sqlite3_step(row) == SQLITE_ROW
                 ? 0
                 : store_fail(s, err);
    *value = rc == 0 ? sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(row);
    return rc;
}

static int check_format(store_t *s, bool write, err_t *err) {
    long id, format, tables;
    if (read_number(s, "SELECT count(*) FROM sqlite_master", &tables, err) < 0 ||
        read_number(s, "PRAGMA application_id", &id, err) < 0 ||
        read_number(s, "PRAGMA user_version", &format, err) < 0)
        return -1;
    if (tables == 0 && id == 0 && format == 0) {
        if (!write)
            return errf(err, "%s holds no results yet", s->path);
        /* A side file that has outlived its database must not be taken into a new one. */
        char *orphan = xprintf("%s.old", s->side_path);
        rename(s->side_path, orphan);
        free(orphan);
        char *sql = xprintf(
            "BEGIN IMMEDIATE; PRAGMA application_id = %d; PRAGMA user_version = %d; %s COMMIT",
            APPLICATION_ID, FORMAT, schema);
        int rc = store_exec(s, sql, err);
        free(sql);
        return rc;
    }
    if (id != APPLICATION_ID || format < 1)
        return errf(err,
                    "%s is not a taskfarm store, and was left as it is; move it, or use another "
                    "output with -o",
                    s->path);
    if (format > FORMAT)
        return errf(
            err,
            "%s has format %ld, from a newer taskfarm; this one reads format %d, so upgrade it, or "
            "use another output with -o",
            s->path, format, FORMAT);
    return 0;
}

/* A reader takes the side file into a temporary copy, so as to hold no lock that a run needs. */
static int switch_to_copy(store_t *s, err_t *err) {
    sqlite3 *copy = NULL;
    sqlite3_open("", &copy);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", s->db, "main");
    int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    sqlite3_close(s->db);
    s->db = copy;
    return code == SQLITE_DONE
               ? 0
               : errf(err, "cannot copy %s to read it: %s", s->path, sqlite3_errstr(code));
}

static int open_database(store_t *s, const char *dir, bool write, err_t *err) {
    if (!lease_locks_work(dir))
        s->dot_lock = xprintf("%s.lock", s->path);
    if (s->dot_lock && (write || !lease_is_held(dir)))
        clear_dot_lock(s, -STALE_DOT_LOCK);
    /* A reader too may have to roll back what a killed run left half done. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (write ? SQLITE_OPEN_CREATE : 0);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (sqlite3_open_v2(s->path, &s->db, flags, s->dot_lock ? "unix-dotfile" : NULL) != SQLITE_OK)
        return store_fail(s, err);
    sqlite3_busy_handler(s->db, on_busy, s);
    if (check_format(s, write, err) < 0)
        return -1;
    /* A rollback journal, because WAL needs shared memory, which a network file system lacks. */
    if (write &&
        store_exec(
            s, "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; PRAGMA cache_size = -2000",
            err) < 0)
        return -1;
    if (!path_exists(s->side_path) || (!write && lease_is_held(dir)))
        return 0;
    return write || switch_to_copy(s, err) == 0 ? store_read_side_file(s, write, err) : -1;
}

store_t *store_open(const char *dir, bool write, err_t *err) {
    store_t *s = xcalloc(1, sizeof *s);
    s->path = path_join(dir, "results.sqlite");
    s->side_path = path_join(dir, "results.pending");
    s->patience = 20;
    s->signal_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    clock_condition_init(&s->wake);
    pthread_mutex_init(&s->mutex, NULL);
    if (open_database(s, dir, write, err) == 0)
        return s;
    store_close(s);
    return NULL;
}

bool store_exists(const char *dir) {
    struct stat st;
    char *path = path_join(dir, "results.sqlite");
    bool exists = stat(path, &st) == 0 && st.st_size > 0;
    free(path);
    return exists;
}

static void drop_answer(void *context, void *ticket, result_t *found) {
    (void)context;
    (void)ticket;
    if (found)
        result_clear(found);
}

void store_close(store_t *s) {
    err_t ignored;
    if (!s)
        return;
    if (s->running)
        store_stop(s, &ignored);
    store_answers(s, drop_answer, NULL);
    for (int i = 0; i < STATEMENTS; i++)
        sqlite3_finalize(s->statements[i]);
    sqlite3_close(s->db);
    buf_t *buffers[] = {&s->open.records, &s->open.lookups, &s->queued.records, &s->queued.lookups,
                        &s->unsaved};
    for (int i = 0; i < COUNT_OF(buffers); i++)
        buf_free(buffers[i]);
    pthread_mutex_destroy(&s->mutex);
    pthread_cond_destroy(&s->wake);
    fd_close(&s->signal_fd);
    free(s->path);
    free(s->side_path);
    free(s->dot_lock);
    free(s);
}
