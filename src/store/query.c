/* Reading models and tasks. They come in pages, so that a slow callback does not hold the database.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "store/private.h"
#include "store/rows.h"
#include "store/tables.h"
#include "util/text.h"

enum { PAGE_ROWS = 2000, PAGE_BYTES = 8 << 20, CAUSE_BYTES = 200 };

typedef struct {
    size_t rows, bytes;
} page_size_t;

static bool is_full(page_size_t size) {
    return size.rows >= PAGE_ROWS || size.bytes >= PAGE_BYTES;
}

static int fail_on_damage(store_t *store, long damaged, const char *what, err_t *err) {
    if (damaged == 0)
        return 0;
    store->db.has_shown_damage = true;
    return errf(err,
                "%s is damaged: %ld of its %s had to be left out; run the project again, which "
                "calculates what is missing",
                store->path, damaged, what);
}

enum {
    MODEL_ID,
    MODEL_STATUS,
    MODEL_OBJECTIVE,
    MODEL_SEQUENCE,
    MODEL_ASKED,
    MODEL_SECONDS,
    MODEL_NOISE,
    MODEL_PARAMETERS,
    MODEL_VALUES,
    MODEL_SCANS,
    MODEL_ERROR,
    MODEL_CURVE_DATA,
    MODEL_IS_SOUND
};

static model_record_t read_model(sqlite3_stmt *row, arena_t *page) {
    model_record_t model = {
        .model = sqlite3_column_int64(row, MODEL_ID),
        .status =
            (model_status_t)((unsigned)sqlite3_column_int(row, MODEL_STATUS) % MODEL_STATUSES),
        .objective = NAN,
        .sequence = sqlite3_column_int64(row, MODEL_SEQUENCE),
        .asked = sqlite3_column_int64(row, MODEL_ASKED),
        .seconds = sqlite3_column_double(row, MODEL_SECONDS),
        .noise = sqlite3_column_double(row, MODEL_NOISE),
        .parameters = arena_own(page, xstrdup(database_text(row, MODEL_PARAMETERS))),
        .values = arena_own(page, xstrdup(database_text(row, MODEL_VALUES))),
        .scans = arena_own(page, xstrdup(database_text(row, MODEL_SCANS))),
        .error = arena_own(page, rows_text(row, MODEL_ERROR)),
    };
    if (sqlite3_column_type(row, MODEL_OBJECTIVE) != SQLITE_NULL)
        model.objective = sqlite3_column_double(row, MODEL_OBJECTIVE);
    if (model.status == MODEL_OK && model.error)
        model.feasibility = *model.error ? INFEASIBLE : FEASIBLE;
    if (model.feasibility == FEASIBLE)
        model.error = NULL;
    model.curves = arena_own(page, rows_numbers(row, MODEL_CURVE_DATA, &model.points));
    return model;
}

static sqlite3_stmt *prepare_models(store_t *store, const model_query_t *query, err_t *err) {
    static const char *const choices[] = {
        [MODELS_BY_ID] = "model >= ?1 ORDER BY model",
        [MODELS_BY_SEQUENCE] = "sequence >= ?1 ORDER BY sequence",
        [MODELS_LOWEST] = "objective IS NOT NULL ORDER BY " MODEL_BREAKS ", objective, model",
        [MODELS_HIGHEST] = "objective IS NOT NULL ORDER BY " MODEL_BREAKS ", objective DESC, model",
    };
    const char *curves = "NULL, " MODEL_SOUND;
    if (query->curves)
        curves = MODEL_CURVES ", " MODEL_SOUND " AND " MODEL_CURVES_SOUND;
    sqlite3_stmt *row = database_prepare(
        &store->db, err,
        "SELECT model, status, objective, sequence, asked, seconds, noise, parameters, "
        "named_values, scans, error, %s FROM model_rows WHERE study = %ld AND %s LIMIT %ld",
        curves, query->study, choices[query->order], query->limit ? query->limit : -1);
    if (row)
        sqlite3_bind_int64(row, 1, query->from);
    return row;
}

typedef struct {
    store_t *store;
    model_query_t query;
    model_fn *visit;
    void *context;
    long damaged;
    bool more; /* another page follows */
} model_reading_t;

static int visit_row(model_reading_t *r, sqlite3_stmt *row) {
    if (!sqlite3_column_int(row, MODEL_IS_SOUND)) {
        r->damaged++;
        return 0;
    }
    arena_t arena = {0};
    model_record_t model = read_model(row, &arena);
    int rc = r->visit(r->context, &model);
    arena_clear(&arena);
    return rc;
}

/* Only a run, which is the writer, reads in sequence, so it need not let go between pages. */
static int stream_models(model_reading_t *r, err_t *err) {
    sqlite3_stmt *row = prepare_models(r->store, &r->query, err);
    if (!row)
        return -1;
    int rc = 0;
    int code = SQLITE_DONE;
    while (rc == 0) {
        code = sqlite3_step(row);
        if (code != SQLITE_ROW)
            break;
        rc = visit_row(r, row);
    }
    return database_finish(&r->store->db, row, code, err) < 0 ? -1 : rc;
}

static int visit_model_page(model_reading_t *r, err_t *err) {
    sqlite3_stmt *row = prepare_models(r->store, &r->query, err);
    if (!row)
        return -1;
    bool paged = r->query.order == MODELS_BY_ID && !r->query.limit;
    arena_t arena = {0};
    model_record_t *models = NULL;
    page_size_t size = {0};
    int code;
    do {
        code = sqlite3_step(row);
        if (code != SQLITE_ROW)
            break;
        if (!sqlite3_column_int(row, MODEL_IS_SOUND)) {
            r->damaged++;
            continue;
        }
        model_record_t model = read_model(row, &arena);
        models = xgrow(models, size.rows, sizeof *models);
        models[size.rows++] = model;
        size.bytes += model.points * sizeof(double);
        r->query.from = model.model + 1;
    } while (!paged || !is_full(size));
    r->more = code == SQLITE_ROW;

    /* What came before an unreadable page of the database is still worth showing. */
    err_t failure;
    bool failed = database_finish(&r->store->db, row, code, &failure) < 0;
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < size.rows; i++)
        rc = r->visit(r->context, &models[i]);
    arena_clear(&arena);
    free(models);
    return failed ? errf(err, "%s", failure.text) : rc;
}

int store_each_model(store_t *store, model_query_t query, model_fn *visit, void *context,
                     err_t *err) {
    model_reading_t reading = {.store = store, .query = query, .visit = visit, .context = context};
    int rc;
    do {
        rc = query.order == MODELS_BY_SEQUENCE ? stream_models(&reading, err)
                                               : visit_model_page(&reading, err);
    } while (rc == 0 && reading.more);
    return rc ? rc : fail_on_damage(store, reading.damaged, "models", err);
}

static model_outline_t read_outline(sqlite3_stmt *row) {
    enum { ID, OBJECTIVE, IS_INFEASIBLE, SECONDS, CHECKSUM };
    bool has_objective = sqlite3_column_type(row, OBJECTIVE) != SQLITE_NULL;
    double seconds = sqlite3_column_double(row, SECONDS);
    return (model_outline_t){
        .model = sqlite3_column_int64(row, ID),
        .objective = has_objective ? sqlite3_column_double(row, OBJECTIVE) : NAN,
        .is_infeasible = has_objective && sqlite3_column_bytes(row, IS_INFEASIBLE) > 0,
        .digest =
            hash_word(&seconds, sizeof seconds, (uint64_t)sqlite3_column_int64(row, CHECKSUM)),
    };
}

int store_each_chosen_model(store_t *store, long study, choose_fn *choose, model_fn *visit,
                            void *context, err_t *err) {
    model_reading_t reading = {.store = store, .visit = visit, .context = context};
    sqlite3_stmt *whole = prepare_models(store, &(model_query_t){.study = study, .limit = 1}, err);
    if (!whole)
        return -1;
    sqlite3_stmt *outlines =
        database_prepare(&store->db, err,
                         "SELECT model, objective, error, seconds, checksum FROM model_rows"
                         " WHERE study = %ld ORDER BY model",
                         study);
    int rc = outlines ? 0 : -1;
    int code = SQLITE_DONE;
    while (rc == 0 && (code = sqlite3_step(outlines)) == SQLITE_ROW) {
        model_outline_t outline = read_outline(outlines);
        if (!choose(context, &outline))
            continue;
        sqlite3_bind_int64(whole, 1, outline.model);
        if (sqlite3_step(whole) == SQLITE_ROW)
            rc = visit_row(&reading, whole);
        else
            reading.damaged++;
        sqlite3_reset(whole);
    }
    if (database_finish(&store->db, outlines, code, err) < 0)
        rc = -1;
    sqlite3_finalize(whole);
    return rc ? rc : fail_on_damage(store, reading.damaged, "models", err);
}

int store_each_model_id(store_t *store, long study, void (*visit)(void *, long), void *context,
                        err_t *err) {
    sqlite3_stmt *row = database_prepare(
        &store->db, err, "SELECT model FROM model_rows WHERE study = %ld ORDER BY model", study);
    if (!row)
        return -1;
    int code;
    for (code = sqlite3_step(row); code == SQLITE_ROW; code = sqlite3_step(row))
        visit(context, sqlite3_column_int64(row, 0));
    return database_finish(&store->db, row, code, err);
}

#define TASK_FACTS                                                                                 \
    "model, scan, symmetry, emitter, region, reused, attempt, rank, slot, started, seconds, "      \
    "error, named_values"

enum {
    TASK_ID = 0,
    TASK_REUSED = LEVELS,
    TASK_ATTEMPT,
    TASK_RANK,
    TASK_SLOT,
    TASK_STARTED,
    TASK_SECONDS,
    TASK_ERROR,
    TASK_VALUES,
    TASK_CURVE_DATA,
    TASK_NOISE,
    TASK_STDOUT,
    TASK_STDERR,
    TASK_KEY,
    TASK_CPU_SECONDS,
    TASK_PEAK_MEMORY,
    TASK_READS,
    TASK_READING,
    TASK_LAST, /* whether the row is sound, or the size of its group */
};

typedef struct {
    task_record_t record;
    result_t result;
} task_row_t;

/* `record.result` is left for the caller to set, once the row has found its place. */
static task_row_t read_task(sqlite3_stmt *row) {
    task_row_t task = {
        .record = {.id = rows_id(row, TASK_ID),
                   .reused = sqlite3_column_int(row, TASK_REUSED),
                   .attempt = sqlite3_column_int(row, TASK_ATTEMPT),
                   .rank = sqlite3_column_int(row, TASK_RANK),
                   .reads = sqlite3_column_int64(row, TASK_READS),
                   .reading = sqlite3_column_int64(row, TASK_READING)},
        .result = {.slot = sqlite3_column_int(row, TASK_SLOT),
                   .started = sqlite3_column_double(row, TASK_STARTED),
                   .seconds = sqlite3_column_double(row, TASK_SECONDS),
                   .cpu_seconds = sqlite3_column_double(row, TASK_CPU_SECONDS),
                   .peak_memory = sqlite3_column_double(row, TASK_PEAK_MEMORY),
                   .error = rows_text(row, TASK_ERROR),
                   .out_tail = rows_text(row, TASK_STDOUT),
                   .err_tail = rows_text(row, TASK_STDERR)},
    };
    if (sqlite3_column_bytes(row, TASK_KEY) == sizeof task.record.key)
        memcpy(&task.record.key, sqlite3_column_blob(row, TASK_KEY), sizeof task.record.key);
    rows_result(row, TASK_VALUES, &task.result);
    return task;
}

typedef struct {
    store_t *store;
    task_query_t query;
    task_id_t after;
    task_fn *visit;
    void *context;
    long damaged;
    bool more; /* another page follows */
} task_reading_t;

static sqlite3_stmt *prepare_tasks(const task_reading_t *r, err_t *err) {
    const char *rest =
        "NULL, noise, NULL, NULL, key, cpu_seconds, peak_memory, reads, reading, " TASK_SOUND;
    if (r->query.whole)
        rest = TASK_CURVE
            ", noise, stdout, stderr, key, cpu_seconds, peak_memory, reads, reading, " TASK_SOUND
            " AND " TASK_CURVE_SOUND;
    sqlite3_stmt *row = database_prepare(
        &r->store->db, err,
        "SELECT " TASK_FACTS ", %s FROM task_rows WHERE study = %ld"
        " AND (model, scan, symmetry, emitter, region) %s (?, ?, ?, ?, ?) AND model <= %ld %s %s"
        " ORDER BY model, scan, symmetry, emitter, region",
        rest, r->query.study, r->query.only ? "=" : ">", r->query.to,
        r->query.failed ? "AND error IS NOT NULL" : "",
        r->query.usable ? "AND" USABLE("task_rows") : "");
    for (int level = 0; row && level < LEVELS; level++)
        sqlite3_bind_int64(row, 1 + level, r->after.at[level]);
    return row;
}

static int visit_task_page(task_reading_t *r, err_t *err) {
    sqlite3_stmt *row = prepare_tasks(r, err);
    if (!row)
        return -1;
    task_row_t *tasks = NULL;
    page_size_t size = {0};
    int code;
    do {
        code = sqlite3_step(row);
        if (code != SQLITE_ROW)
            break;
        if (!sqlite3_column_int(row, TASK_LAST)) {
            r->damaged++;
            continue;
        }
        task_row_t task = read_task(row);
        tasks = xgrow(tasks, size.rows, sizeof *tasks);
        tasks[size.rows++] = task;
        size.bytes += task.result.points * sizeof(double);
        r->after = task.record.id;
    } while (!is_full(size));
    r->more = code == SQLITE_ROW;

    err_t failure;
    bool failed = database_finish(&r->store->db, row, code, &failure) < 0;
    int rc = 0;
    for (size_t i = 0; i < size.rows; i++) {
        tasks[i].record.result = &tasks[i].result;
        if (rc == 0)
            rc = r->visit(r->context, &tasks[i].record);
        result_clear(&tasks[i].result);
    }
    free(tasks);
    return failed ? errf(err, "%s", failure.text) : rc;
}

int store_each_task(store_t *store, task_query_t query, task_fn *visit, void *context, err_t *err) {
    /* A failed step of the model itself has the scan -1, and must come after the start. */
    task_reading_t reading = {.store = store,
                              .query = query,
                              .after = query.only ? *query.only : (task_id_t){{query.from, -2}},
                              .visit = visit,
                              .context = context};
    int rc;
    do {
        rc = visit_task_page(&reading, err);
    } while (rc == 0 && reading.more);
    return rc ? rc : fail_on_damage(store, reading.damaged, "tasks", err);
}

int store_get_list(store_t *store, hash_t key, long study, buf_t *list, err_t *err) {
    sqlite3_stmt *row =
        database_prepare(&store->db, err,
                         "SELECT list FROM list_rows WHERE key = ? AND study <= %ld AND " LIST_SOUND
                         " ORDER BY study DESC LIMIT 1",
                         study);
    if (!row)
        return -1;
    sqlite3_bind_blob(row, 1, &key, sizeof key, SQLITE_TRANSIENT);
    int code = sqlite3_step(row);
    if (code == SQLITE_ROW)
        buf_puts(list, database_text(row, 0));
    return database_finish(&store->db, row, code, err);
}

int store_each_time(store_t *store, long study, time_fn *visit, void *context, err_t *err) {
    sqlite3_stmt *row = database_prepare(&store->db, err,
                                         "SELECT rank, started, seconds FROM task_rows WHERE study "
                                         "= %ld AND NOT reused AND rank >= 0",
                                         study);
    if (!row)
        return -1;
    int code;
    for (code = sqlite3_step(row); code == SQLITE_ROW; code = sqlite3_step(row))
        visit(context, sqlite3_column_int(row, 0), sqlite3_column_double(row, 1),
              sqlite3_column_double(row, 2));
    return database_finish(&store->db, row, code, err);
}

int store_find_origin(store_t *store, const task_record_t *task, long study, origin_t *origin,
                      err_t *err) {
    *origin = (origin_t){0};
    static const char sql[] =
        "SELECT " TASK_ORIGIN " FROM task_rows t WHERE key = ? AND" MAY_BE_ORIGIN("%1$ld", "%2$ld")
            ORIGIN_FIRST("%1$ld") " LIMIT 1";
    sqlite3_stmt *row = database_prepare(&store->db, err, sql, task->reads, study);
    if (!row)
        return -1;
    sqlite3_bind_blob(row, 1, &task->key, sizeof task->key, SQLITE_STATIC);
    int code = sqlite3_step(row);
    if (code == SQLITE_ROW)
        *origin = rows_origin(row, 0);
    return database_finish(&store->db, row, code, err);
}

/* An error's message without its numbers, unless those are an exit status or a signal. */
static void sql_cause(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const char *message = (const char *)sqlite3_value_text(arguments[0]);
    if (!message)
        return;
    bool numbers_matter = starts_with(message, "exited") || starts_with(message, "killed");
    buf_t cause = {0};
    for (const char *p = message; *p && cause.len < CAUSE_BYTES; p++) {
        bool in_number = isdigit((unsigned char)*p) || strchr(".-+", *p);
        if (numbers_matter || !in_number)
            buf_putc(&cause, *p);
    }
    sqlite3_result_text(context, buf_take(&cause), -1, free);
}

int store_each_error(store_t *store, long study, int limit,
                     void (*visit)(void *, long, const task_record_t *), void *context,
                     err_t *err) {
    sqlite3_create_function(store->db.handle, "cause", 1, SQLITE_UTF8, NULL, sql_cause, NULL, NULL);
    /* With min() in a group, SQLite takes the other columns from the row that has the minimum. */
    sqlite3_stmt *row = database_prepare(
        &store->db, err,
        "SELECT " TASK_FACTS
        ", NULL, 0, stdout, stderr, NULL, 0, 0, 0, 0, count(*), min(model) FROM ("
        " SELECT " TASK_FACTS
        ", stdout, stderr FROM task_rows WHERE study = ?1 AND error IS NOT NULL"
        " UNION ALL"
        " SELECT model, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, error, '', NULL, NULL FROM model_rows m"
        "  WHERE study = ?1 AND status = 1 AND NOT EXISTS (SELECT 1 FROM task_rows t"
        "   WHERE t.study = ?1 AND t.model = m.model AND t.error IS NOT NULL))"
        " GROUP BY cause(error) ORDER BY count(*) DESC, min(model) LIMIT %d",
        limit);
    if (!row)
        return -1;
    sqlite3_bind_int64(row, 1, study);
    int code;
    for (code = sqlite3_step(row); code == SQLITE_ROW; code = sqlite3_step(row)) {
        task_row_t task = read_task(row);
        task.record.result = &task.result;
        visit(context, sqlite3_column_int64(row, TASK_LAST), &task.record);
        result_clear(&task.result);
    }
    return database_finish(&store->db, row, code, err);
}
