/* Writes as records of bytes: making them, running them, and the side file that holds them while a
 * reader keeps the database from committing. Running a record twice does no harm. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/private.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

static const char *const sql[STATEMENTS] = {
    [PUT_STUDY] = "REPLACE INTO study_rows VALUES(?,?,?,?,?,?,?,?,?,?,?,?)",
    [PUT_ENDING] = "REPLACE INTO ending_rows VALUES(?,?,?,?,?)",
    [PUT_TALLY] = "REPLACE INTO tally_rows VALUES(?,?,?,?,?,?,?,?)",
    [PUT_MODEL] = "REPLACE INTO model_rows VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?)",
    [PUT_TASK] = "REPLACE INTO task_rows VALUES(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
    [PUT_LIST] = "REPLACE INTO list_rows VALUES(?,?,?)",
    [PUT_STATE] = "REPLACE INTO state_rows VALUES(?,?,?)",
    [DROP_STATE] = "DELETE FROM state_rows WHERE study = ? AND key = ?",
    [DROP_FAILED_MODELS] = "DELETE FROM model_rows WHERE study = ? AND status = 1",
    [DROP_FAILED_TASKS] = "DELETE FROM task_rows WHERE study = ? AND error IS NOT NULL",
    [DROP_TASK] = ("DELETE FROM task_rows WHERE (study, model, scan, symmetry, emitter, region) = "
                   "(?,?,?,?,?,?)"),
    [FIND_TASK] =
        ("SELECT named_values, curve, noise FROM task_rows INDEXED BY tasks_by_key WHERE key = ? "
         "AND study >= ?"
         " AND error IS NULL AND NOT reused ORDER BY study DESC LIMIT 1"),
    [FIND_LIST] =
        "SELECT list FROM list_rows WHERE key = ? AND study >= ? ORDER BY study DESC LIMIT 1",
};

sqlite3_stmt *store_statement(store_t *s, statement_t which, err_t *err) {
    if (!s->statements[which] &&
        sqlite3_prepare_v3(s->db, sql[which], -1, SQLITE_PREPARE_PERSISTENT, &s->statements[which],
                           NULL) != SQLITE_OK)
        store_fail(s, err);
    return s->statements[which];
}

/* A value is its type and eight bytes: the number itself, or the size of the bytes that follow. */
static void add_value(buf_t *out, char type, const void *word) {
    char value[9] = {type};
    memcpy(value + 1, word, 8);
    buf_add(out, value, sizeof value);
}

static void add_bytes(buf_t *out, char type, const void *data, uint64_t size) {
    add_value(out, (char)(data ? type : 'n'), &size);
    if (data)
        buf_add(out, data, size);
}

/* Types: i long, r double, t text, b pointer and size_t. A NULL pointer gives NULL. */
static void add_record(store_t *s, statement_t which, const char *types, ...) {
    buf_t *out = &s->open.records;
    va_list args;
    va_start(args, types);
    buf_putc(out, (char)which);
    for (; *types; types++) {
        if (*types == 'i')
            add_value(out, 'i', &(int64_t){va_arg(args, long)});
        else if (*types == 'r')
            add_value(out, 'r', &(double){va_arg(args, double)});
        else {
            const char *data = va_arg(args, const char *);
            size_t size = *types == 'b' ? va_arg(args, size_t) : data ? strlen(data) : 0;
            add_bytes(out, *types, data, data ? size : 0);
        }
    }
    buf_putc(out, 0);
    va_end(args);
}

void store_put_study(store_t *s, const study_t *t) {
    add_record(s, PUT_STUDY, "ittttiittibr", t->id, t->fingerprint, t->manifest, t->name, t->mode,
               (long)t->maximize, t->reuse_from, t->cut_key, t->cut, t->slots, t->snapshot,
               t->snapshot_size, clock_wall());
}

void store_put_ending(store_t *s, const study_t *t) {
    add_record(s, PUT_ENDING, "iittt", t->id, (long)t->complete, t->limits, t->reason, t->fit);
}

void store_put_tally(store_t *s, long study, const tally_t *t) {
    add_record(s, PUT_TALLY, "iiiiiiii", study, t->models[MODEL_OK], t->models[MODEL_FAILED],
               t->models[MODEL_SKIPPED], t->tasks_ok, t->tasks_failed, t->tasks_reused, t->best);
}

void store_put_model(store_t *s, long study, const model_record_t *m) {
    add_record(s, PUT_MODEL, "iiiriirrttttb", study, m->model, (long)m->status, m->objective,
               m->sequence, m->asked, m->seconds, m->noise, m->parameters, m->values, m->scans,
               m->error, (const char *)m->curves, m->points * sizeof(double));
}

void store_put_task(store_t *s, long study, const task_record_t *t) {
    const result_t *r = t->result;
    const long *at = t->id.at;
    if (r->list && !r->error) {
        add_record(s, PUT_LIST, "bit", (const char *)t->key.bytes, sizeof t->key, study, r->list);
        return;
    }
    buf_t values = {0};
    result_values_json(r, &values);
    add_record(s, PUT_TASK, "iiiiiibiiiirrttbrtt", study, at[0], at[1], at[2], at[3], at[4],
               (const char *)t->key.bytes, sizeof t->key, (long)t->reused, (long)t->attempt,
               (long)t->rank, (long)r->slot, r->started, r->seconds, r->error, values.data,
               (const char *)r->curve, r->points * sizeof(double), r->noise, r->out_tail,
               r->err_tail);
    buf_free(&values);
}

void store_put_state(store_t *s, long study, const char *key, const char *json) {
    if (json)
        add_record(s, PUT_STATE, "itt", study, key, json);
    else
        add_record(s, DROP_STATE, "it", study, key);
}

void store_forget_task(store_t *s, long study, task_id_t id) {
    add_record(s, DROP_TASK, "iiiiii", study, id.at[0], id.at[1], id.at[2], id.at[3], id.at[4]);
}

void store_forget_failures(store_t *s, long study) {
    add_record(s, DROP_FAILED_MODELS, "i", study);
    add_record(s, DROP_FAILED_TASKS, "i", study);
}

/* Returns the end of the record, or NULL if it is malformed. */
static const char *bind_values(sqlite3_stmt *statement, const char *p, const char *end) {
    for (int column = 1; p < end && *p; column++) {
        union {
            int64_t whole;
            double real;
            uint64_t size;
        } word;
        if (end - p < 9)
            return NULL;
        char type = *p;
        memcpy(&word, p + 1, 8);
        p += 9;
        if (type == 'i')
            sqlite3_bind_int64(statement, column, word.whole);
        else if (type == 'r')
            sqlite3_bind_double(statement, column, word.real);
        else if (type == 'n')
            sqlite3_bind_null(statement, column);
        else if (word.size > (uint64_t)(end - p))
            return NULL;
        else if (type == 't')
            sqlite3_bind_text64(statement, column, p, word.size, SQLITE_STATIC, SQLITE_UTF8);
        else
            sqlite3_bind_blob64(statement, column, p, word.size, SQLITE_STATIC);
        p += type == 't' || type == 'b' ? word.size : 0;
    }
    return p < end ? p + 1 : NULL;
}

int store_apply(store_t *s, const char *p, size_t size, err_t *err) {
    if (size && sqlite3_get_autocommit(s->db) && store_exec(s, "BEGIN IMMEDIATE", err) < 0)
        return -1;
    s->uncommitted += size;
    for (const char *end = p + size; p < end;) {
        unsigned char which = (unsigned char)*p;
        sqlite3_stmt *statement = which < WRITES ? store_statement(s, which, err) : NULL;
        if (!statement && which < WRITES)
            return -1;
        if (!statement || !(p = bind_values(statement, p + 1, end)))
            return errf(err, "%s is damaged; move it away", s->side_path);
        int rc = sqlite3_step(statement) == SQLITE_DONE ? 0 : store_fail(s, err);
        sqlite3_reset(statement);
        if (rc < 0)
            return -1;
    }
    return 0;
}

/* The side file is a series of frames. One that a crash cut short fails its check, and ends it. */
typedef struct {
    uint64_t size, check;
} frame_t;

int store_write_side_file(store_t *s, err_t *err) {
    frame_t frame = {s->unsaved.len, hash_word(buf_text(&s->unsaved), s->unsaved.len, 0)};
    if (frame.size == 0)
        return 0;
    int fd = open(s->side_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), rc = 0;
    if (fd < 0 || fd_write(fd, &frame, sizeof frame) < 0 ||
        fd_write(fd, s->unsaved.data, frame.size) < 0 || fsync(fd) < 0)
        rc = errf(err, "cannot write %s: %s", s->side_path, strerror(errno));
    fd_close(&fd);
    s->has_side_file = true;
    return rc;
}

int store_read_side_file(store_t *s, bool mend, err_t *err) {
    buf_t file = {0};
    frame_t frame;
    size_t at = 0;
    /* Spilling the cache needs the lock that the reader may still be holding. */
    int rc = store_exec(s, "PRAGMA cache_spill = OFF", err) < 0
                 ? -1
                 : file_read(s->side_path, SIZE_MAX - 1, &file, err);
    for (; rc == 0 && file.len - at >= sizeof frame; at += sizeof frame + frame.size) {
        memcpy(&frame, file.data + at, sizeof frame);
        const char *records = file.data + at + sizeof frame;
        if (frame.size > file.len - at - sizeof frame ||
            hash_word(records, frame.size, 0) != frame.check)
            break;
        rc = store_apply(s, records, frame.size, err);
    }
    if (rc == 0 && mend && at < file.len && truncate(s->side_path, (off_t)at) < 0)
        rc = errf(err, "cannot write %s: %s", s->side_path, strerror(errno));
    s->has_side_file = true;
    buf_free(&file);
    return rc;
}

int store_commit(store_t *s, err_t *err) {
    int code =
        sqlite3_get_autocommit(s->db) ? SQLITE_OK : sqlite3_exec(s->db, "COMMIT", NULL, NULL, NULL);
    if (code != SQLITE_OK && code != SQLITE_BUSY)
        return store_fail(s, err);
    if (code == SQLITE_BUSY && store_write_side_file(s, err) < 0)
        return -1;
    buf_cut(&s->unsaved, 0);
    if (code == SQLITE_BUSY)
        return 1;
    if (s->has_side_file)
        unlink(s->side_path);
    s->has_side_file = false;
    s->uncommitted = 0;
    return 0;
}
