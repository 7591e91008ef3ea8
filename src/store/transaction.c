#include "store/transaction.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/control.h"
#include "store/layout.h"
#include "store/side_file.h"
#include "util/clock.h"
#include "util/files.h"

/* A reader that is killed leaves its request behind. */
static const double LONGEST_WAIT_FOR_COPY = 60;

void transaction_init(transaction_t *t, database_t *db, const char *dir) {
    *t = (transaction_t){.player.db = db,
                         .side_path = layout_path(dir, LAYOUT_SIDE_FILE),
                         .reader_path = control_reader_path(dir)};
}

void transaction_clear(transaction_t *t) {
    record_player_clear(&t->player);
    buf_free(&t->unsaved);
    free(t->side_path);
    free(t->reader_path);
}

int transaction_apply(transaction_t *t, buf_t *records, err_t *err) {
    int rc = record_play(&t->player, records->data, records->len, err);
    t->uncommitted += records->len;
    buf_add(&t->unsaved, records->data, records->len);
    buf_cut(records, 0);
    return rc;
}

int transaction_take_side_file(transaction_t *t, bool mend, err_t *err) {
    if (!path_exists(t->side_path))
        return 0;
    t->has_side_file = true;
    buf_t records = {0};
    int rc = side_file_read(t->side_path, mend, &records, err);
    if (rc == 0)
        rc = record_play(&t->player, records.data, records.len, err);
    t->uncommitted += records.len;
    buf_free(&records);
    return rc;
}

int transaction_set_aside(transaction_t *t, err_t *err) {
    if (side_file_append(t->side_path, &t->unsaved, err) < 0)
        return -1;
    if (t->unsaved.len)
        t->has_side_file = true;
    buf_cut(&t->unsaved, 0);
    return 0;
}

static bool reader_is_copying(transaction_t *t) {
    struct stat request;
    if (stat(t->reader_path, &request) < 0)
        return false;
    if (clock_seconds(request.st_mtim) != t->reader_mark) {
        t->reader_mark = clock_seconds(request.st_mtim);
        t->reader_since = clock_now();
    }
    return clock_now() < t->reader_since + LONGEST_WAIT_FOR_COPY;
}

static int commit_within(database_t *db, double patience) {
    double usual = db->patience;
    db->patience = patience;
    int code = sqlite3_exec(db->handle, "COMMIT", NULL, NULL, NULL);
    db->patience = usual;
    return code;
}

int transaction_commit(transaction_t *t, double patience, err_t *err) {
    database_t *db = t->player.db;
    if (database_in_transaction(db)) {
        if (database_check_path(db, err) < 0)
            return -1;
        int code = reader_is_copying(t) ? SQLITE_BUSY : commit_within(db, patience);
        if (code == SQLITE_BUSY)
            return transaction_set_aside(t, err);
        if (code != SQLITE_OK)
            return database_fail(db, err);
    }
    if (t->has_side_file)
        unlink(t->side_path);
    t->has_side_file = false;
    t->uncommitted = 0;
    buf_cut(&t->unsaved, 0);
    return 0;
}
