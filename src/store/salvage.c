#include "store/salvage.h"

#include <limits.h>

#include "store/schema.h"
#include "store/tables.h"
#include "util/buf.h"

/* Bounds the search for readable rows, since every key beyond a damaged last page fails too. */
enum { MAX_FAILED_READS = 50000 };

/* The rows that are not sound, as in "DELETE FROM ...". Curves come before the rows that use them.
 */
static const struct {
    const char *rows;
    bool holds_results; /* and so grows with the studies */
} unsound[] = {
    {"curve_rows WHERE digest(data) IS NOT hash", true},
    {"study_rows AS s WHERE NOT " STUDY_SOUND, false},
    {"ending_rows AS e WHERE NOT " ENDING_SOUND, false},
    {"model_rows WHERE NOT (" MODEL_SOUND " AND (curve_hash IS NULL OR " MODEL_CURVES_SOUND "))",
     true},
    {"task_rows WHERE NOT (" TASK_SOUND " AND (curve_hash IS NULL OR " TASK_CURVE_SOUND "))", true},
    {"list_rows WHERE NOT " LIST_SOUND, true},
    {"state_rows WHERE NOT " STATE_SOUND, false},
    {"read_rows WHERE NOT " READS_SOUND, false},
};

/* An unreadable part of a table is closed in on by halving a range of its key. */
typedef struct {
    const char *name;
    long format;       /* the first that has it */
    const char *study; /* the column by which it is read a study at a time, or NULL */
    const char *key;   /* a number in the order of which it is stored, or NULL */
} table_spec_t;

/* The first three tell how many studies there are. */
static const table_spec_t tables[] = {
    {"study_rows", 1, NULL, "id"},      {"ending_rows", 1, NULL, "study"},
    {"tally_rows", 1, NULL, "study"},   {"model_rows", 1, "study", "model"},
    {"task_rows", 1, "study", "model"}, {"list_rows", 1, NULL, NULL},
    {"state_rows", 1, NULL, "study"},   {"curve_rows", 2, NULL, "rowid"},
    {"attempt_rows", 2, NULL, NULL},    {"retraction_rows", 2, NULL, NULL},
    {"read_rows", 3, NULL, NULL},       {"upgrade_rows", 3, NULL, NULL},
    {"artefact_rows", 2, NULL, NULL},   {"doubt_rows", 2, NULL, NULL},
};

static const char ALL_STUDIES[] =
    "SELECT id FROM study_rows UNION SELECT study FROM tally_rows UNION SELECT study FROM "
    "ending_rows"
    " UNION SELECT study FROM model_rows UNION SELECT study FROM task_rows";

static int absorb_corruption(const database_t *db, int rc, bool *damaged) {
    if (rc < 0 && db->failure != SQLITE_CORRUPT)
        return -1;
    if (rc < 0)
        *damaged = true;
    return 0;
}

int salvage_check_pages(database_t *db, bool *damaged, err_t *err) {
    long faults;
    int rc = database_number(
        db, &faults, err, "SELECT count(*) FROM pragma_quick_check(1) WHERE quick_check <> 'ok'");
    *damaged = faults > 0;
    return absorb_corruption(db, rc, damaged);
}

int salvage_check_rows(database_t *db, bool results_too, bool *damaged, err_t *err) {
    *damaged = false;
    for (int i = 0; i < COUNT_OF(unsound) && !*damaged; i++) {
        if (unsound[i].holds_results && !results_too)
            continue;
        long found;
        int rc = database_number(db, &found, err, "SELECT 1 FROM %s LIMIT 1", unsound[i].rows);
        *damaged = found != 0;
        if (absorb_corruption(db, rc, damaged) < 0)
            return -1;
    }
    return 0;
}

typedef struct {
    database_t *from, *to;
    sqlite3_stmt *select; /* with a range of keys as its two parameters, if the table has a key */
    sqlite3_stmt *insert;
    long failed_reads;
    bool write_failed;
    err_t *err;
} copier_t;

/* Copies what the select gives. Returns whether that could be read to its end. */
static bool copy_rows(copier_t *c) {
    int code;
    for (code = sqlite3_step(c->select); code == SQLITE_ROW && !c->write_failed;
         code = sqlite3_step(c->select)) {
        for (int i = 0; i < sqlite3_column_count(c->select); i++)
            sqlite3_bind_value(c->insert, 1 + i, sqlite3_column_value(c->select, i));
        int written = sqlite3_step(c->insert);
        /* A garbled key may not be of its column's type. */
        if (written != SQLITE_DONE && written != SQLITE_MISMATCH) {
            database_fail(c->to, c->err);
            c->write_failed = true;
        }
        sqlite3_reset(c->insert);
    }
    sqlite3_reset(c->select);
    return code == SQLITE_DONE || c->write_failed;
}

static void copy_range(copier_t *c, long low, long high) {
    sqlite3_bind_int64(c->select, 1, low);
    sqlite3_bind_int64(c->select, 2, high);
    if (copy_rows(c))
        return;
    c->failed_reads++;
    if (low == high || c->failed_reads > MAX_FAILED_READS)
        return;
    long middle = low + (high - low) / 2;
    copy_range(c, low, middle);
    copy_range(c, middle + 1, high);
}

static void copy_by_key(copier_t *c, const table_spec_t *table, const char *condition) {
    sqlite3_finalize(c->select);
    err_t ignored;
    c->select =
        database_prepare(c->from, &ignored, "SELECT * FROM %s WHERE %s AND %s BETWEEN ? AND ?",
                         table->name, condition, table->key);
    c->failed_reads = 0;
    if (c->select)
        copy_range(c, 0, INT_MAX);
}

static int copy_around_damage(copier_t *c, const table_spec_t *table) {
    if (!table->study) {
        copy_by_key(c, table, "1");
        return 0;
    }
    long studies;
    if (database_number(c->to, &studies, c->err, "SELECT count(*) FROM (%s)", ALL_STUDIES) < 0)
        return -1;
    for (long study = 1; study <= studies; study++) {
        char condition[64];
        snprintf(condition, sizeof condition, "%s = %ld", table->study, study);
        copy_by_key(c, table, condition);
    }
    return 0;
}

static int copy_table(database_t *from, database_t *to, const table_spec_t *table, err_t *err) {
    copier_t c = {.from = from, .to = to, .err = err};
    c.select = database_prepare(from, err, "SELECT * FROM %s", table->name);
    if (!c.select)
        return -1;
    buf_t marks = {0};
    for (int i = 0; i < sqlite3_column_count(c.select); i++)
        buf_puts(&marks, i ? ",?" : "?");
    c.insert =
        database_prepare(to, err, "INSERT OR IGNORE INTO %s VALUES(%s)", table->name, marks.data);
    buf_free(&marks);

    int rc = c.insert ? 0 : -1;
    bool incomplete = c.insert && !copy_rows(&c);
    if (incomplete && table->key)
        rc = copy_around_damage(&c, table);
    sqlite3_finalize(c.select);
    sqlite3_finalize(c.insert);
    return c.write_failed ? -1 : rc;
}

static int copy_tables(database_t *from, database_t *to, long format, err_t *err) {
    if (schema_migrate(to, SCHEMA_EMPTY, format, err) < 0 || database_exec(to, err, "BEGIN") < 0)
        return -1;
    for (int i = 0; i < COUNT_OF(tables); i++)
        if (tables[i].format <= format && copy_table(from, to, &tables[i], err) < 0)
            return -1;
    return database_exec(to, err, "COMMIT");
}

/* A study whose description is lost keeps its number, or the next would inherit its rows. Its
 * tasks can still be reused, but not those before it, which --fresh may have set aside. */
static int stand_in_for_lost_studies(database_t *db, err_t *err) {
    return database_exec(
        db, err,
        "INSERT OR IGNORE INTO study_rows SELECT id, '', '', '', '', 0, id, '', '1', 1, x'', 0,"
        " checksum(id, '', '', '', '', 0, id, '', '1', 1, x'')"
        " FROM (SELECT study AS id FROM model_rows UNION SELECT study FROM task_rows)");
}

static int fill(database_t *damaged, database_t *db, err_t *err) {
    long format;
    if (schema_format(damaged, &format, err) < 0 || copy_tables(damaged, db, format, err) < 0)
        return -1;
    if (schema_migrate(db, format, schema_latest(), err) < 0)
        return -1;
    for (int i = 0; i < COUNT_OF(unsound); i++)
        if (database_exec(db, err, "DELETE FROM %s", unsound[i].rows) < 0)
            return -1;
    return stand_in_for_lost_studies(db, err);
}

int salvage_rebuild(database_t *damaged, const char *path, err_t *err) {
    /* This also lets SQLite read a file that is shorter than its header says. */
    sqlite3_exec(damaged->handle, "PRAGMA writable_schema = ON", NULL, NULL, NULL);
    database_t db = {.name = path};
    int rc = database_open(&db, path, DATABASE_UNLOCKED, err);
    if (rc == 0)
        rc = fill(damaged, &db, err);
    database_close(&db);
    if (rc == 0 || (damaged->failure != SQLITE_CORRUPT || db.failure))
        return rc;
    return errf(err,
                "%s is damaged in its list of tables, and was left as it is; restore a copy, try "
                "sqlite3's .recover, or use another output with -o",
                damaged->name);
}
