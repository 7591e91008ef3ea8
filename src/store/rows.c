#include "store/rows.h"

#include "store/tables.h"
#include "util/text.h"

char *rows_text(sqlite3_stmt *row, int column) {
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return NULL;
    return xstrdup(database_text(row, column));
}

double *rows_numbers(sqlite3_stmt *row, int column, size_t *count) {
    const void *blob = sqlite3_column_blob(row, column);
    *count = (size_t)sqlite3_column_bytes(row, column) / sizeof(double);
    return blob ? xmemdup(blob, *count * sizeof(double)) : NULL;
}

void rows_result(sqlite3_stmt *row, int column, result_t *result) {
    const char *text = database_text(row, column);
    if (!streq(text, "{}")) {
        err_t ignored;
        cJSON *values = json_parse(text, strlen(text), &ignored);
        result_add_values(result, values);
        cJSON_Delete(values);
    }
    result->curve = rows_numbers(row, column + 1, &result->points);
    result->noise = sqlite3_column_double(row, column + 2);
}

task_id_t rows_id(sqlite3_stmt *row, int column) {
    task_id_t id;
    for (int level = 0; level < LEVELS; level++)
        id.at[level] = sqlite3_column_int64(row, column + level);
    return id;
}

origin_t rows_origin(sqlite3_stmt *row, int column) {
    return (origin_t){sqlite3_column_int64(row, column), rows_id(row, column + 1)};
}

int rows_find_origin(database_t *db, sqlite3_stmt **statement, hash_t key, long study,
                     origin_t *origin, err_t *err) {
    *origin = (origin_t){0};
    if (!*statement)
        *statement =
            database_prepare(db, err,
                             "SELECT " TASK_ORIGIN " FROM task_rows WHERE key = ? AND study <= ?"
                             " AND error IS NULL AND NOT reused" NEWEST_TASK);
    if (!*statement)
        return -1;
    sqlite3_bind_blob(*statement, 1, &key, sizeof key, SQLITE_TRANSIENT);
    sqlite3_bind_int64(*statement, 2, study);
    int code = sqlite3_step(*statement);
    if (code == SQLITE_ROW)
        *origin = rows_origin(*statement, 0);
    int rc = code == SQLITE_ROW || code == SQLITE_DONE ? 0 : database_fail(db, err);
    sqlite3_reset(*statement);
    return rc;
}
