#include "store/recount.h"

#include "store/tables.h"

static int begin(database_t *db, err_t *err) {
    return database_in_transaction(db) ? 0 : database_exec(db, err, "BEGIN IMMEDIATE");
}

/* What the totals have beyond the rows. */
static int count_missing(database_t *db, long study, loss_t *missing, err_t *err) {
    static const char sql[] = "SELECT ifnull((SELECT %s FROM tally_rows WHERE study = %ld), 0)"
                              " - (SELECT count(*) FROM %s WHERE study = %ld)";
    if (database_number(db, &missing->models, err, sql,
                        "models_ok + models_failed + models_skipped", study, "model_rows",
                        study) < 0)
        return -1;
    return database_number(db, &missing->tasks, err, sql, "tasks_ok + tasks_failed", study,
                           "task_rows", study);
}

static int rewrite_tally(database_t *db, long study, err_t *err) {
    sqlite3_stmt *statement = database_prepare(
        db, err,
        "REPLACE INTO tally_rows SELECT ?1, * FROM"
        " (SELECT total(status = 0), total(status = 1), total(status = 2)"
        "  FROM model_rows WHERE study = ?1),"
        " (SELECT total(error IS NULL), total(error IS NOT NULL), total(reused)"
        "  FROM task_rows WHERE study = ?1),"
        " (SELECT ifnull((SELECT model FROM model_rows WHERE study = ?1 AND objective IS NOT NULL"
        "  ORDER BY " MODEL_BREAKS ","
        "  objective * (SELECT 1 - 2 * maximize FROM study_rows WHERE id = ?1), model"
        "  LIMIT 1), -1))");
    if (!statement)
        return -1;
    sqlite3_bind_int64(statement, 1, study);
    return database_finish(db, statement, sqlite3_step(statement), err);
}

static int reopen(database_t *db, long study, err_t *err) {
    return database_exec(
        db, err,
        "UPDATE ending_rows SET complete = 0, limits = '', fit = '',"
        " reason = 'some results have to be calculated again' WHERE study = %ld AND complete;"
        "UPDATE ending_rows SET checksum = checksum(study, complete, limits, reason, fit)"
        " WHERE study = %ld",
        study, study);
}

static int recount(database_t *db, long study, loss_t *loss, err_t *err) {
    loss_t missing;
    if (count_missing(db, study, &missing, err) < 0)
        return -1;
    if (missing.models == 0 && missing.tasks == 0)
        return 0;
    if (begin(db, err) < 0 || rewrite_tally(db, study, err) < 0)
        return -1;
    if (missing.models > 0)
        loss->models += missing.models;
    if (missing.tasks > 0)
        loss->tasks += missing.tasks;
    return missing.models ? reopen(db, study, err) : 0;
}

int recount_all(database_t *db, loss_t *loss, err_t *err) {
    long study = 0;
    for (;;) {
        if (database_number(db, &study, err, "SELECT min(id) FROM study_rows WHERE id > %ld",
                            study) < 0)
            return -1;
        if (study == 0)
            return 0;
        if (recount(db, study, loss, err) < 0)
            return -1;
    }
}

int recount_retracted(database_t *db, loss_t *loss, err_t *err) {
    long any;
    if (database_number(db, &any, err, "SELECT count(*) FROM retraction_rows") < 0)
        return -1;
    if (!any)
        return 0;
    if (begin(db, err) < 0)
        return -1;
    int rc =
        database_exec(db, err,
                      "CREATE TEMP TABLE retracted AS SELECT study, key FROM retraction_rows r"
                      " JOIN task_rows t USING (study, rank) WHERE started BETWEEN since AND until"
                      " AND r.scan IN (t.scan, -1) AND r.slot IN (t.slot, -1);"
                      "DELETE FROM model_rows WHERE (study, model) IN"
                      " (SELECT study, model FROM task_rows WHERE (study, key) IN retracted);"
                      "DELETE FROM task_rows WHERE (study, key) IN retracted;"
                      "DELETE FROM list_rows WHERE (study, key) IN retracted;"
                      "DELETE FROM attempt_rows WHERE study IN (SELECT study FROM retraction_rows);"
                      "DELETE FROM retraction_rows;"
                      "DROP TABLE retracted");
    return rc < 0 ? -1 : recount_all(db, loss, err);
}

int recount_after_gap(database_t *db, long study, loss_t *loss, err_t *err) {
    long has_gap;
    if (database_number(db, &has_gap, err,
                        "SELECT max(sequence) >= count(*) FROM model_rows WHERE study = %ld",
                        study) < 0)
        return -1;
    if (!has_gap)
        return 0;
    if (begin(db, err) < 0)
        return -1;
    int rc =
        database_exec(db, err,
                      "DELETE FROM model_rows WHERE study = %ld AND model IN (SELECT model FROM"
                      " (SELECT model, sequence, row_number() OVER (ORDER BY sequence) AS place"
                      "  FROM model_rows WHERE study = %ld) WHERE sequence >= place)",
                      study, study);
    return rc < 0 ? -1 : recount(db, study, loss, err);
}

int recount_without(database_t *db, long study, long first, long last, loss_t *loss, err_t *err) {
    static const char *const tables[] = {"model_rows", "task_rows", "attempt_rows"};
    if (begin(db, err) < 0)
        return -1;
    if (database_exec(
            db, err,
            "REPLACE INTO doubt_rows SELECT key, study, (SELECT max(id) FROM study_rows)"
            " FROM task_rows WHERE study = %ld AND model BETWEEN %ld AND %ld AND key IS NOT NULL",
            study, first, last) < 0)
        return -1;
    for (int i = 0; i < COUNT_OF(tables); i++)
        if (database_exec(db, err, "DELETE FROM %s WHERE study = %ld AND model BETWEEN %ld AND %ld",
                          tables[i], study, first, last) < 0)
            return -1;
    return recount(db, study, loss, err);
}
