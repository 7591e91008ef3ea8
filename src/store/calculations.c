#include "store/calculations.h"

#include <stdlib.h>

#include "store/private.h"
#include "store/rows.h"
#include "store/tables.h"

#define REUSABLE " error IS NULL AND NOT reused AND" USABLE("task_rows") " AND " TASK_SOUND

typedef struct {
    const hash_t *keys;
    size_t count;
} wanted_t;

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(hash_t));
}

static void sql_is_wanted(sqlite3_context *context, int count, sqlite3_value **arguments) {
    (void)count;
    const wanted_t *wanted = sqlite3_user_data(context);
    const void *key = sqlite3_value_blob(arguments[0]);
    sqlite3_result_int(context,
                       sqlite3_value_bytes(arguments[0]) == sizeof(hash_t) &&
                           bsearch(key, wanted->keys, wanted->count, sizeof(hash_t), compare_keys));
}

int store_each_calculation(store_t *store, long reuse_from, hash_t *keys, size_t count,
                           calculation_fn *visit, void *context, err_t *err) {
    enum { KEY, READING, ORIGIN };
    if (count == 0)
        return 0;
    qsort(keys, count, sizeof *keys, compare_keys);
    wanted_t wanted = {keys, count};
    sqlite3_create_function(store->db.handle, "is_wanted", 1, SQLITE_UTF8, &wanted, sql_is_wanted,
                            NULL, NULL);
    sqlite3_stmt *row = database_prepare(&store->db, err,
                                         "SELECT key, reading, " TASK_ORIGIN " FROM task_rows"
                                         " WHERE study >= %ld AND is_wanted(key) AND" REUSABLE
                                         " ORDER BY " TASK_ORIGIN,
                                         reuse_from);
    if (!row)
        return -1;
    int code;
    for (code = sqlite3_step(row); code == SQLITE_ROW; code = sqlite3_step(row)) {
        hash_t key;
        memcpy(&key, sqlite3_column_blob(row, KEY), sizeof key);
        visit(context, key, sqlite3_column_int64(row, READING), rows_origin(row, ORIGIN));
    }
    return database_finish(&store->db, row, code, err);
}

int store_count_calculations(store_t *store, long reuse_from, long *count, err_t *err) {
    return database_number(
        &store->db, count, err,
        "SELECT count(DISTINCT key) FROM task_rows WHERE study >= %ld AND" REUSABLE, reuse_from);
}
