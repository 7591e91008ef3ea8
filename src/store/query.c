/* Reading the store. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "store/private.h"
#include "util/text.h"

enum { PAGE_ROWS = 2000, PAGE_BYTES = 8 << 20 };

#define MODEL_COLUMNS                                                                              \
    "SELECT model, status, objective, sequence, asked, seconds, noise, parameters, named_values, " \
    "scans, "                                                                                      \
    "error, CASE WHEN ?4 THEN curves END FROM model_rows WHERE study = ?1 "
#define TASK_COLUMNS                                                                               \
    "model, scan, symmetry, emitter, region, reused, attempt, rank, slot, started, seconds, "      \
    "error, "                                                                                      \
    "named_values"

static sqlite3_stmt *prepare(store_t *s, const char *sql, long study, err_t *err) {
    sqlite3_stmt *row = NULL;
    if (sqlite3_prepare_v2(s->db, sql, -1, &row, NULL) != SQLITE_OK)
        store_fail(s, err);
    else
        sqlite3_bind_int64(row, 1, study);
    return row;
}

/* `code` is what the last step gave. */
static int finish(store_t *s, sqlite3_stmt *row, int code, err_t *err) {
    int rc = !row ? -1 : code == SQLITE_ROW || code == SQLITE_DONE ? 0 : store_fail(s, err);
    sqlite3_finalize(row);
    return rc;
}

static char *copy_text(sqlite3_stmt *row, int column) {
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NULL
                                                           : xstrdup(store_text(row, column));
}

static double *copy_numbers(sqlite3_stmt *row, int column, size_t *count) {
    const void *blob = sqlite3_column_blob(row, column);
    *count = (size_t)sqlite3_column_bytes(row, column) / sizeof(double);
    return blob ? xmemdup(blob, *count * sizeof(double)) : NULL;
}

void store_read_result(sqlite3_stmt *row, int column, result_t *result) {
    const char *text = store_text(row, column);
    err_t ignored;
    cJSON *values = strlen(text) > 2 ? json_parse(text, strlen(text), &ignored) : NULL;
    result_add_values(result, values);
    cJSON_Delete(values);
    result->curve = copy_numbers(row, column + 1, &result->points);
    result->noise = sqlite3_column_double(row, column + 2);
}

static void read_study(sqlite3_stmt *row, study_t *t) {
    const char **texts[] = {&t->fingerprint, &t->manifest, &t->name,   &t->mode, &t->cut_key,
                            &t->cut,         &t->limits,   &t->reason, &t->fit};
    long *numbers[] = {&t->id,
                       &t->reuse_from,
                       &t->slots,
                       &t->tally.models[0],
                       &t->tally.models[1],
                       &t->tally.models[2],
                       &t->tally.tasks_ok,
                       &t->tally.tasks_failed,
                       &t->tally.tasks_reused,
                       &t->tally.best};
    int column = 0;
    for (int i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_own(&t->arena, xstrdup(store_text(row, column++)));
    for (int i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = sqlite3_column_int64(row, column++);
    t->maximize = sqlite3_column_int(row, column++);
    t->complete = sqlite3_column_int(row, column++);
    const void *snapshot = sqlite3_column_blob(row, column);
    t->snapshot_size = (size_t)sqlite3_column_bytes(row, column);
    t->snapshot = arena_strndup(&t->arena, snapshot, t->snapshot_size);
}

int store_get_study(store_t *s, study_by_t by, const char *key, study_t *study, err_t *err) {
    static const char *const conditions[] = {"?1 IS NULL", "id = ?1", "fingerprint = ?1",
                                             "cut_key = ?1"};
    char *sql = xprintf("SELECT fingerprint, manifest, name, mode, cut_key, cut, limits, reason, "
                        "fit, id, reuse_from, slots, "
                        "models_ok, models_failed, models_skipped,"
                        " tasks_ok, tasks_failed, tasks_reused, ifnull(best, -1), maximize, "
                        "complete, sources FROM study_rows"
                        " LEFT JOIN ending_rows e ON e.study = id LEFT JOIN tally_rows t ON "
                        "t.study = id WHERE %s ORDER BY "
                        "id DESC LIMIT 1",
                        conditions[by]);
    sqlite3_stmt *row = prepare(s, sql, 0, err);
    free(sql);
    *study = (study_t){.tally.best = -1};
    if (!row)
        return -1;
    sqlite3_bind_text(row, 1, key, -1, SQLITE_STATIC);
    int code = sqlite3_step(row);
    if (code == SQLITE_ROW)
        read_study(row, study);
    return finish(s, row, code, err);
}

void study_clear(study_t *study) {
    arena_clear(&study->arena);
    *study = (study_t){.tally.best = -1};
}

static model_record_t read_model(sqlite3_stmt *row, arena_t *page) {
    model_record_t m = {
        .model = sqlite3_column_int64(row, 0),
        .status = (model_status_t)((unsigned)sqlite3_column_int(row, 1) % MODEL_STATUSES),
        .objective =
            sqlite3_column_type(row, 2) == SQLITE_NULL ? NAN : sqlite3_column_double(row, 2),
        .sequence = sqlite3_column_int64(row, 3),
        .asked = sqlite3_column_int64(row, 4),
        .seconds = sqlite3_column_double(row, 5),
        .noise = sqlite3_column_double(row, 6),
        .parameters = arena_own(page, xstrdup(store_text(row, 7))),
        .values = arena_own(page, xstrdup(store_text(row, 8))),
        .scans = arena_own(page, xstrdup(store_text(row, 9))),
        .error = arena_own(page, copy_text(row, 10)),
    };
    m.curves = arena_own(page, copy_numbers(row, 11, &m.points));
    return m;
}

/* Reads and visits one page, moving the query on. `count` gets its size. */
static int model_page(store_t *s, model_query_t *q, model_fn *visit, void *context, size_t *count,
                      err_t *err) {
    static const char *const sql[] = {
        [MODELS_BY_ID] = MODEL_COLUMNS "AND model >= ?2 ORDER BY model LIMIT ?3",
        [MODELS_BY_SEQUENCE] = MODEL_COLUMNS "AND sequence >= ?2 ORDER BY sequence LIMIT ?3",
        [MODELS_LOWEST] =
            MODEL_COLUMNS "AND objective IS NOT NULL ORDER BY objective, model LIMIT ?3",
        [MODELS_HIGHEST] =
            MODEL_COLUMNS "AND objective IS NOT NULL ORDER BY objective DESC, model LIMIT ?3",
    };
    sqlite3_stmt *row = prepare(s, sql[q->order], q->study, err);
    if (!row)
        return -1;
    sqlite3_bind_int64(row, 2, q->from);
    sqlite3_bind_int64(row, 3, q->limit ? q->limit : -1);
    sqlite3_bind_int(row, 4, q->curves);
    /* Only a run, which is the writer, reads in sequence; it need not let go between pages. */
    bool paged = q->order == MODELS_BY_ID && !q->limit, direct = q->order == MODELS_BY_SEQUENCE;
    arena_t page = {0};
    model_record_t *models = NULL;
    int code = SQLITE_DONE, rc = 0;
    size_t n = 0;
    for (size_t bytes = 0; rc == 0 && (!paged || (n < PAGE_ROWS && bytes < PAGE_BYTES)) &&
                           (code = sqlite3_step(row)) == SQLITE_ROW;) {
        models = xgrow(models, n, sizeof *models);
        models[n] = read_model(row, &page);
        bytes += models[n].points * sizeof(double);
        q->from = models[n].model + 1;
        if (direct) {
            rc = visit(context, &models[n]);
            arena_clear(&page);
        } else
            n++;
    }
    if (finish(s, row, code, err) < 0)
        rc = -1;
    for (size_t i = 0; rc == 0 && i < n; i++)
        rc = visit(context, &models[i]);
    *count = paged ? n : 0;
    arena_clear(&page);
    free(models);
    return rc;
}

int store_each_model(store_t *s, model_query_t query, model_fn *visit, void *context, err_t *err) {
    int rc = 0;
    for (size_t count = 1; rc == 0 && count;)
        rc = model_page(s, &query, visit, context, &count, err);
    return rc;
}

int store_each_model_id(store_t *s, long study, void (*visit)(void *, long), void *context,
                        err_t *err) {
    sqlite3_stmt *row =
        prepare(s, "SELECT model FROM model_rows WHERE study = ? ORDER BY model", study, err);
    int code = 0;
    while (row && (code = sqlite3_step(row)) == SQLITE_ROW)
        visit(context, sqlite3_column_int64(row, 0));
    return finish(s, row, code, err);
}

typedef struct {
    task_record_t record;
    result_t result;
} task_row_t;

static task_row_t read_task(sqlite3_stmt *row) {
    task_row_t t = {
        .record = {.reused = sqlite3_column_int(row, 5),
                   .attempt = sqlite3_column_int(row, 6),
                   .rank = sqlite3_column_int(row, 7)},
        .result = {.slot = sqlite3_column_int(row, 8),
                   .started = sqlite3_column_double(row, 9),
                   .seconds = sqlite3_column_double(row, 10),
                   .error = copy_text(row, 11),
                   .out_tail = copy_text(row, 15),
                   .err_tail = copy_text(row, 16)},
    };
    for (int level = 0; level < LEVELS; level++)
        t.record.id.at[level] = sqlite3_column_int64(row, level);
    if (sqlite3_column_bytes(row, 17) == sizeof t.record.key)
        memcpy(&t.record.key, sqlite3_column_blob(row, 17), sizeof t.record.key);
    store_read_result(row, 12, &t.result);
    return t;
}

static int task_page(store_t *s, const task_query_t *q, task_id_t *after, task_fn *visit,
                     void *context, size_t *count, err_t *err) {
    sqlite3_stmt *row = prepare(
        s,
        "SELECT " TASK_COLUMNS
        ", CASE WHEN ?9 THEN curve END, noise, CASE WHEN ?9 THEN stdout END, CASE "
        "WHEN ?9 THEN stderr END, key"
        " FROM task_rows WHERE study = ?1 AND (model, scan, symmetry, emitter, region) > (?2, ?3, "
        "?4, ?5, "
        "?6) AND model <= ?7"
        " AND (NOT ?8 OR error IS NOT NULL) ORDER BY model, scan, symmetry, emitter, region",
        q->study, err);
    if (!row)
        return -1;
    for (int level = 0; level < LEVELS; level++)
        sqlite3_bind_int64(row, 2 + level, after->at[level]);
    sqlite3_bind_int64(row, 7, q->to);
    sqlite3_bind_int(row, 8, q->failed);
    sqlite3_bind_int(row, 9, q->whole);
    task_row_t *tasks = NULL;
    int code = SQLITE_DONE;
    size_t n = 0;
    for (size_t bytes = 0;
         n < PAGE_ROWS && bytes < PAGE_BYTES && (code = sqlite3_step(row)) == SQLITE_ROW; n++) {
        tasks = xgrow(tasks, n, sizeof *tasks);
        tasks[n] = read_task(row);
        bytes += tasks[n].result.points * sizeof(double);
        *after = tasks[n].record.id;
    }
    int rc = finish(s, row, code, err);
    for (size_t i = 0; i < n; i++) {
        tasks[i].record.result = &tasks[i].result;
        if (rc == 0)
            rc = visit(context, &tasks[i].record);
        result_clear(&tasks[i].result);
    }
    free(tasks);
    *count = code == SQLITE_ROW ? n : 0;
    return rc;
}

int store_each_task(store_t *s, task_query_t query, task_fn *visit, void *context, err_t *err) {
    task_id_t after = {{query.from, -2}};
    int rc = 0;
    for (size_t count = 1; rc == 0 && count;)
        rc = task_page(s, &query, &after, visit, context, &count, err);
    return rc;
}

int store_each_state(store_t *s, long study, int (*visit)(void *, const char *, const char *),
                     void *context, err_t *err) {
    sqlite3_stmt *row =
        prepare(s, "SELECT key, value FROM state_rows WHERE study = ? ORDER BY key", study, err);
    int code = 0, rc = 0;
    while (row && rc == 0 && (code = sqlite3_step(row)) == SQLITE_ROW)
        rc = visit(context, store_text(row, 0), store_text(row, 1));
    return finish(s, row, code, err) < 0 ? -1 : rc;
}

/* An error's message without its numbers, apart from an exit status or a signal at its end. */
static void cause_of(sqlite3_context *context, int count, sqlite3_value **arguments) {
    const char *p = (const char *)sqlite3_value_text(arguments[0]);
    buf_t cause = {0};
    (void)count;
    bool keep = p && (starts_with(p, "exited") || starts_with(p, "killed"));
    for (; p && *p && cause.len < 200; p++)
        if (keep || !(isdigit((unsigned char)*p) || strchr(".-+", *p)))
            buf_putc(&cause, *p);
    sqlite3_result_text(context, buf_take(&cause), -1, free);
}

int store_each_error(store_t *s, long study, int limit,
                     void (*visit)(void *, long, const task_record_t *), void *context,
                     err_t *err) {
    sqlite3_create_function(s->db, "cause", 1, SQLITE_UTF8, NULL, cause_of, NULL, NULL);
    sqlite3_stmt *row =
        prepare(s,
                "SELECT " TASK_COLUMNS ", NULL, 0, NULL, stderr, NULL, count(*), min(model) FROM ("
                "SELECT " TASK_COLUMNS
                ", stderr FROM task_rows WHERE study = ?1 AND error IS NOT NULL UNION ALL "
                "SELECT model, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, error, '', NULL FROM model_rows m "
                "WHERE study = ?1 "
                "AND status = 1 AND NOT EXISTS"
                " (SELECT 1 FROM task_rows t WHERE t.study = ?1 AND t.model = m.model AND t.error "
                "IS NOT NULL))"
                " GROUP BY cause(error) ORDER BY count(*) DESC, min(model) LIMIT ?2",
                study, err);
    int code = 0;
    if (row)
        sqlite3_bind_int(row, 2, limit);
    while (row && (code = sqlite3_step(row)) == SQLITE_ROW) {
        task_row_t task = read_task(row);
        task.record.result = &task.result;
        visit(context, sqlite3_column_int64(row, 18), &task.record);
        result_clear(&task.result);
    }
    return finish(s, row, code, err);
}
