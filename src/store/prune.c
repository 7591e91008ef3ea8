#include "store/prune.h"

#include "store/private.h"
#include "store/tables.h"

/* The constants stand for the numbers of a row, and for what SQLite spends on it. */
#define SIZE(column) " + ifnull(length(CAST(" column " AS BLOB)), 0)"
#define MODEL_BYTES                                                                                \
    "60" SIZE("parameters") SIZE("named_values") SIZE("scans") SIZE("error") SIZE("curves")
#define TASK_BYTES                                                                                 \
    "100" SIZE("named_values") SIZE("error") SIZE("curve") SIZE("stdout") SIZE("stderr")
#define LIST_BYTES "40" SIZE("list")

/* Conditions on the rows that go, once `mark` has made its tables. */
#define GONE "study IN gone"
#define TASK_GONE                                                                                  \
    GONE " AND NOT EXISTS (SELECT 1 FROM spared s WHERE s.key = task_rows.key"                     \
         " AND s.study = task_rows.study AND s.model = task_rows.model)"
#define LIST_GONE                                                                                  \
    GONE " AND EXISTS (SELECT 1 FROM gone_keys g WHERE g.key = list_rows.key)"                     \
         " AND NOT EXISTS (SELECT 1 FROM spared s WHERE s.key = list_rows.key"                     \
         " AND s.study = list_rows.study)"                                                         \
         " AND NOT EXISTS (SELECT 1 FROM wanted w WHERE w.key = list_rows.key"                     \
         " AND w.reads = list_rows.reads)"
#define CURVE_GONE                                                                                 \
    "hash NOT IN (SELECT curve_hash FROM model_rows WHERE NOT " GONE " AND curve_hash NOT NULL"    \
    " UNION SELECT curve_hash FROM task_rows WHERE NOT (" TASK_GONE ") AND curve_hash NOT NULL)"

int store_list_studies(store_t *store, buf_t *ids, err_t *err) {
    sqlite3_stmt *row = database_prepare(&store->db, err, "SELECT id FROM study_rows ORDER BY id");
    if (!row)
        return -1;
    int code;
    for (code = sqlite3_step(row); code == SQLITE_ROW; code = sqlite3_step(row))
        buf_add(ids, &(long){sqlite3_column_int64(row, 0)}, sizeof(long));
    return database_finish(&store->db, row, code, err);
}

typedef struct {
    const char *studies, *tasks, *lists, *curves;
} conditions_t;

static int count_bytes(store_t *store, conditions_t of, double *bytes, err_t *err) {
    long count = 0;
    int rc = database_number(&store->db, &count, err,
                             "SELECT (SELECT total(size) FROM (SELECT id AS study, length(sources) "
                             "AS size FROM study_rows) WHERE %1$s)"
                             " + (SELECT total(length(data)) FROM artefact_rows WHERE %1$s)"
                             " + (SELECT total(" MODEL_BYTES ") FROM model_rows WHERE %1$s)"
                             " + (SELECT total(" TASK_BYTES ") FROM task_rows WHERE %2$s)"
                             " + (SELECT total(" LIST_BYTES ") FROM list_rows WHERE %3$s)"
                             " + (SELECT total(length(data)) FROM curve_rows WHERE %4$s)",
                             of.studies, of.tasks, of.lists, of.curves);
    *bytes = (double)count;
    return rc;
}

int store_study_bytes(store_t *store, long study, double *bytes, err_t *err) {
    buf_t own = {0}, curves = {0};
    buf_printf(&own, "study = %ld", study);
    buf_printf(&curves,
               "hash IN (SELECT curve_hash FROM model_rows WHERE %1$s AND curve_hash NOT NULL"
               " UNION SELECT curve_hash FROM task_rows WHERE %1$s AND curve_hash NOT NULL)",
               own.data);
    int rc =
        count_bytes(store, (conditions_t){own.data, own.data, own.data, curves.data}, bytes, err);
    buf_free(&own);
    buf_free(&curves);
    return rc;
}

/* The rows `t` that may have made a wanted calculation `w`. The one that did has place 1.
 * Naming the study makes SQLite read them in their order, and not at random through the index. */
#define ORDER_OF_ORIGINS ORIGIN_FIRST("w.reads")
#define IS_CANDIDATE MAY_BE_ORIGIN("w.reads", "w.user")
#define ORIGINS                                                                                    \
    "SELECT key, study, model, row_number() OVER (PARTITION BY w.rowid" ORDER_OF_ORIGINS           \
    ") AS place FROM task_rows t CROSS JOIN wanted w USING (key) WHERE t.study > 0 "               \
    "AND" IS_CANDIDATE

/* Studies that were removed earlier are among those that go, since their calculations may no longer
 * be wanted. */
static int mark(store_t *store, const char *studies, err_t *err) {
    return database_exec(
        &store->db, err,
        "DROP TABLE IF EXISTS temp.gone;"
        "DROP TABLE IF EXISTS temp.gone_keys;"
        "DROP TABLE IF EXISTS temp.wanted;"
        "DROP TABLE IF EXISTS temp.spared;"
        "CREATE TEMP TABLE gone AS WITH RECURSIVE numbers(n) AS"
        " (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < (SELECT max(id) FROM study_rows))"
        " SELECT n FROM numbers WHERE n IN (%s) OR n NOT IN (SELECT id FROM study_rows);"
        "CREATE TEMP TABLE gone_keys AS SELECT key FROM task_rows"
        " WHERE " GONE " AND EXISTS (SELECT 1 FROM list_rows);"
        "CREATE INDEX temp.gone_by_key ON gone_keys(key);"
        "CREATE TEMP TABLE wanted AS SELECT DISTINCT key, reads, study AS user"
        " FROM task_rows WHERE NOT " GONE " AND reused;"
        "CREATE INDEX temp.wanted_by_key ON wanted(key);"
        "CREATE TEMP TABLE spared AS SELECT DISTINCT key, study, model"
        " FROM (" ORIGINS ") WHERE place = 1 AND " GONE ";"
        "CREATE INDEX temp.spared_by_key ON spared(key, study)",
        studies);
}

int store_prune_bytes(store_t *store, const char *studies, double *bytes, err_t *err) {
    if (mark(store, studies, err) < 0)
        return -1;
    return count_bytes(store, (conditions_t){GONE, TASK_GONE, LIST_GONE, CURVE_GONE}, bytes, err);
}

static int vacuum_if_needed(database_t *db, err_t *err) {
    long free_pages;
    if (database_number(db, &free_pages, err, "PRAGMA freelist_count") < 0)
        return -1;
    return free_pages ? database_exec(db, err, "VACUUM") : 0;
}

int store_prune(store_t *store, const char *studies, double *bytes, err_t *err) {
    database_t *db = &store->db;
    if (store_commit(store, err) < 0)
        return -1;
    if (store_has_side_file(store))
        return errf(err, "another program is holding %s; close it, and try again", store->path);
    if (store_prune_bytes(store, studies, bytes, err) < 0)
        return -1;
    if (*bytes == 0)
        return vacuum_if_needed(db, err);
    long has_index;
    if (database_number(db, &has_index, err,
                        "SELECT count(*) FROM sqlite_master WHERE name = 'tasks_by_key'") < 0)
        return -1;
    /* The index is in no order of studies, so it is much quicker to make anew than to thin out. */
    int rc = database_exec(db, err,
                           "PRAGMA secure_delete = OFF;"
                           "BEGIN IMMEDIATE;"
                           "DROP INDEX IF EXISTS tasks_by_key;"
                           "DELETE FROM curve_rows WHERE " CURVE_GONE ";"
                           "DELETE FROM list_rows WHERE " LIST_GONE ";"
                           "DELETE FROM task_rows WHERE " TASK_GONE ";"
                           "DELETE FROM model_rows WHERE " GONE ";"
                           "DELETE FROM attempt_rows WHERE " GONE ";"
                           "DELETE FROM artefact_rows WHERE " GONE ";"
                           "DELETE FROM state_rows WHERE " GONE ";"
                           "DELETE FROM tally_rows WHERE " GONE ";"
                           "DELETE FROM ending_rows WHERE " GONE ";"
                           "DELETE FROM study_rows WHERE id IN gone;"
                           "%s; COMMIT",
                           has_index ? MAKE_KEY_INDEX : "");
    return rc < 0 ? -1 : vacuum_if_needed(db, err);
}
