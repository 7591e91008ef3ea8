/* Opening the store for a run or for a reader, and passing a run's writes to the thread. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/control.h"
#include "store/copy.h"
#include "store/layout.h"
#include "store/lease.h"
#include "store/private.h"
#include "store/recount.h"
#include "store/salvage.h"
#include "store/schema.h"
#include "store/seal.h"
#include "store/tables.h"
#include "util/files.h"

static int connect_for_run(store_t *s, const char *dir, err_t *err) {
    /* The lease keeps other runs out, and where locks are refused readers take a copy. */
    database_access_t access = lease_locks_work(dir) ? DATABASE_WRITE : DATABASE_UNLOCKED;
    return database_open(&s->db, s->path, access, err);
}

static void note_vanished_results(store_t *s, const char *dir) {
    cJSON *status = control_read_status(dir);
    if (json_get_long(json_get(status, "tasks"), "ok", 0) > 0)
        buf_printf(&s->warning,
                   "%s was missing or empty, although an earlier run had results; starting anew",
                   s->path);
    cJSON_Delete(status);

    /* A side file that has outlived its database must not be taken into a new one. */
    char *orphan = xprintf("%s.old", s->transaction.side_path);
    rename(s->transaction.side_path, orphan);
    free(orphan);
}

/* Brings a sound store to the latest format. A damaged one is left as it is. */
static int check_and_migrate(store_t *s, const char *dir, bool is_sealed, bool *damaged,
                             err_t *err) {
    long format;
    if (schema_format(&s->db, &format, err) < 0) {
        *damaged = s->db.failure == SQLITE_CORRUPT;
        return *damaged ? 0 : -1;
    }
    if (format == SCHEMA_EMPTY)
        note_vanished_results(s, dir);
    else if (!is_sealed && salvage_check_pages(&s->db, damaged, err) < 0)
        return -1;
    if (*damaged)
        return 0;
    if (format == schema_latest())
        return salvage_check_rows(&s->db, !is_sealed, damaged, err);
    return schema_migrate(&s->db, format, schema_latest(), err);
}

/* The caller frees it. */
static char *unused_name_for_damaged(const char *dir) {
    char *base = layout_path(dir, LAYOUT_DAMAGED);
    char *path = xstrdup(base);
    for (int number = 2; path_exists(path); number++) {
        free(path);
        path = xprintf("%s.%d", base, number);
    }
    free(base);
    return path;
}

/* The damaged file gets its second name first, so that the store's own never stands for nothing. */
static int swap_in(const char *rebuilt, const char *path, const char *aside, err_t *err) {
    if (link(path, aside) < 0 && fs_copy(path, aside, err) < 0)
        return -1;
    return rename(rebuilt, path) == 0 ? 0 : errf(err, "cannot write %s: %s", path, strerror(errno));
}

static int rebuild(store_t *s, const char *dir, err_t *err) {
    char *rebuilt = xprintf("%s.new", s->path);
    char *aside = unused_name_for_damaged(dir);
    unlink(rebuilt);
    int rc = salvage_rebuild(&s->db, rebuilt, err);
    database_close(&s->db);
    if (rc == 0)
        rc = swap_in(rebuilt, s->path, aside, err);
    if (rc == 0)
        buf_printf(&s->warning,
                   "%s was damaged, and has been rebuilt from its sound rows; the old file is %s",
                   s->path, aside);
    unlink(rebuilt);
    free(rebuilt);
    free(aside);
    return rc < 0 ? -1 : connect_for_run(s, dir, err);
}

static int open_for_run(store_t *s, const char *dir, err_t *err) {
    bool damaged = false;
    bool is_sealed = seal_holds(dir);
    seal_break(dir);
    if (connect_for_run(s, dir, err) < 0 || check_and_migrate(s, dir, is_sealed, &damaged, err) < 0)
        return -1;
    if (damaged && rebuild(s, dir, err) < 0)
        return -1;

    /* A rollback journal, because WAL needs shared memory, which a network file system lacks.
     * Spilling the cache before a commit would need the lock that a reader may be holding. */
    if (database_exec(
            &s->db, err,
            "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; PRAGMA cache_size = -2000") <
        0)
        return -1;
    if (path_exists(s->transaction.side_path) &&
        database_exec(&s->db, err, "PRAGMA cache_spill = OFF") < 0)
        return -1;
    if (transaction_take_side_file(&s->transaction, true, err) < 0)
        return -1;

    loss_t loss = {0};
    if ((damaged || !is_sealed) && recount_all(&s->db, &loss, err) < 0)
        return -1;
    if (database_number(&s->db, &s->data_version, err, "PRAGMA data_version") < 0)
        return -1;
    s->is_verified = true;
    s->db.has_shown_damage = false;
    if (damaged)
        buf_printf(&s->warning,
                   "; %ld models and %ld tasks are known to be missing, and are calculated again "
                   "where they are needed",
                   loss.models, loss.tasks);
    return recount_retracted(&s->db, &loss, err);
}

static int read_format(store_t *s, long *format, err_t *err) {
    if (schema_format(&s->db, format, err) < 0)
        return -1;
    return *format == SCHEMA_EMPTY ? errf(err, "%s holds no results yet", s->path) : 0;
}

static int bring_copy_up_to_date(store_t *s, const char *copy_dir, bool live, err_t *err) {
    char *path = layout_path(copy_dir, LAYOUT_STORE);
    int rc = database_open(&s->db, path, DATABASE_UNLOCKED, err);
    free(path);
    long format;
    if (rc < 0 || read_format(s, &format, err) < 0)
        return -1;
    if (database_exec(&s->db, err, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF") < 0)
        return -1;
    if (schema_migrate(&s->db, format, schema_latest(), err) < 0)
        return -1;
    /* A live run may be about to commit what its side file has, and more. */
    if (!live && transaction_take_side_file(&s->transaction, false, err) < 0)
        return -1;
    return recount_retracted(&s->db, &(loss_t){0}, err);
}

/* The copy's name is removed at once, so nothing is left behind however the reader ends. */
static int open_copy(store_t *s, const char *dir, bool live, err_t *err) {
    char *copy_dir = dir_make_unique(dir_temporary(), "taskfarm-copy.", err);
    if (!copy_dir)
        return -1;
    int rc = copy_database(dir, copy_dir, live, err);
    if (rc == 0)
        rc = bring_copy_up_to_date(s, copy_dir, live, err);
    fs_remove(copy_dir);
    free(copy_dir);
    return rc;
}

/* Opens the store itself, if it can be read as it is. */
static int try_in_place(store_t *s, bool *opened, err_t *err) {
    long format;
    if (database_open(&s->db, s->path, DATABASE_READ, err) < 0)
        return -1;
    if (read_format(s, &format, err) < 0) {
        bool needs_rollback = s->db.failure == SQLITE_READONLY;
        return needs_rollback ? 0 : -1;
    }
    if (format < schema_latest())
        return 0;
    long undone;
    int rc = database_number(
        &s->db, &undone, err,
        "SELECT (SELECT count(*) FROM retraction_rows) + (SELECT count(*) FROM upgrade_rows)");
    *opened = undone == 0;
    return rc;
}

static int open_for_reader(store_t *s, const char *dir, err_t *err) {
    lease_state_t lease = lease_state(dir);
    bool locks_reach = lease != LEASE_HELD_UNSEEN && lease_locks_work(dir);
    bool has_side_file = lease == LEASE_FREE && path_exists(s->transaction.side_path);
    bool opened = false;
    if (locks_reach && !has_side_file && try_in_place(s, &opened, err) < 0)
        return -1;
    if (opened)
        return 0;
    database_close(&s->db);
    return open_copy(s, dir, lease != LEASE_FREE, err);
}

store_t *store_open(const char *dir, store_access_t access, err_t *err) {
    store_t *s = xcalloc(1, sizeof *s);
    s->dir = xstrdup(dir);
    s->path = layout_path(dir, LAYOUT_STORE);
    s->db.name = s->path;
    transaction_init(&s->transaction, &s->db, dir);
    s->finder.db = &s->db;
    s->writer = writer_create(&s->transaction, &s->finder);
    int rc = access == STORE_WRITE ? open_for_run(s, dir, err) : open_for_reader(s, dir, err);
    if (rc < 0) {
        store_close(s);
        return NULL;
    }
    store_set_aside(s, NULL, 0);
    return s;
}

bool store_exists(const char *dir) {
    char *path = layout_path(dir, LAYOUT_STORE);
    struct stat st;
    bool exists = stat(path, &st) == 0 && st.st_size > 0;
    free(path);
    return exists;
}

const char *store_library(void) {
    return sqlite3_libversion();
}

const char *store_warning(const store_t *s) {
    return s->warning.len ? s->warning.data : NULL;
}

/* Whether all that has happened to the file since it was verified is our own writing. */
static bool is_still_sound(store_t *s) {
    err_t ignored;
    long data_version;
    s->db.patience = 0;
    return s->is_verified && !s->db.failure && database_check_path(&s->db, &ignored) == 0 &&
           database_number(&s->db, &data_version, &ignored, "PRAGMA data_version") == 0 &&
           data_version == s->data_version;
}

void store_close(store_t *s) {
    if (!s)
        return;
    writer_destroy(s->writer);
    store_finder_clear(&s->finder);
    transaction_clear(&s->transaction);
    bool is_sound = is_still_sound(s);
    database_close(&s->db);
    if (s->db.has_shown_damage)
        seal_break(s->dir);
    else if (is_sound)
        seal_set(s->dir);
    buf_free(&s->open.records);
    buf_free(&s->open.lookups);
    buf_free(&s->warning);
    free(s->path);
    free(s->dir);
    free(s);
}

int store_flush(store_t *s, err_t *err) {
    return writer_submit(s->writer, &s->open, err);
}

int store_drop_after_gap(store_t *s, long study, err_t *err) {
    return recount_after_gap(&s->db, study, &(loss_t){0}, err);
}

int store_drop_models(store_t *s, long study, long first, long last, err_t *err) {
    return recount_without(&s->db, study, first, last, &(loss_t){0}, err);
}

int store_start(store_t *s, bool lookups, err_t *err) {
    if (store_flush(s, err) < 0)
        return -1;
    if (lookups && database_exec(&s->db, err, MAKE_KEY_INDEX) < 0)
        return -1;
    if (database_exec(&s->db, err, "PRAGMA cache_spill = OFF") < 0)
        return -1;
    return writer_start(s->writer, err);
}

void store_set_aside(store_t *s, long *reads, size_t count) {
    store_finder_set_aside(&s->finder, reads, count);
}

void store_lookup(store_t *s, hash_t key, bool list, long reuse_from) {
    lookup_t lookup = {.key = key, .list = list, .reuse_from = reuse_from};
    buf_add(&s->open.lookups, &lookup, sizeof lookup);
}

int store_find_list(store_t *s, hash_t key, long reuse_from, found_t *found, err_t *err) {
    return store_finder_find(&s->finder, key, true, reuse_from, found, err);
}

int store_fd(const store_t *s) {
    return writer_fd(s->writer);
}

void store_answers(store_t *s, void (*take)(void *, found_t *), void *context) {
    buf_t answers = writer_take_answers(s->writer);
    lookup_t *lookups = (lookup_t *)answers.data;
    for (size_t i = 0; i < answers.len / sizeof *lookups; i++)
        take(context, lookups[i].found.origin.study ? &lookups[i].found : NULL);
    buf_free(&answers);
}

bool store_is_behind(store_t *s) {
    return writer_is_behind(s->writer);
}

int store_stop(store_t *s, err_t *err) {
    /* The thread's failure, if there is one, is told by writer_stop. */
    int flushed = store_flush(s, err);
    if (writer_stop(s->writer, err) < 0 || flushed < 0)
        return -1;
    if (recount_retracted(&s->db, &(loss_t){0}, err) < 0)
        return -1;
    if (transaction_commit(&s->transaction, 0, err) < 0)
        return -1;
    return database_check_path(&s->db, err);
}

int store_commit(store_t *s, err_t *err) {
    return store_flush(s, err) < 0 ? -1 : transaction_commit(&s->transaction, 0, err);
}

bool store_has_side_file(const store_t *s) {
    return s->transaction.has_side_file;
}
