/* The thread that commits in groups and answers look-ups. */
#include <math.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "store/private.h"
#include "util/clock.h"
#include "util/text.h"

static const double COMMIT_EVERY = 0.3, COMMIT_PATIENCE = 0.1, FINAL_PATIENCE = 3;
enum {
    MAX_QUEUED = 2 << 20,
    WAKE_AT = 256 << 10,
    COMMIT_AT = 1 << 20,
    MAX_UNCOMMITTED = 256 << 20
};

static int answer(store_t *s, lookup_t *lookup, err_t *err) {
    sqlite3_stmt *row = store_statement(s, lookup->list ? FIND_LIST : FIND_TASK, err);
    if (!row)
        return -1;
    sqlite3_bind_blob(row, 1, lookup->key.bytes, sizeof lookup->key, SQLITE_STATIC);
    sqlite3_bind_int64(row, 2, lookup->reuse_from);
    int code = sqlite3_step(row);
    lookup->found = code == SQLITE_ROW;
    if (lookup->found && lookup->list)
        lookup->result.list = xstrdup(store_text(row, 0));
    else if (lookup->found)
        store_read_result(row, 0, &lookup->result);
    int rc = lookup->found || code == SQLITE_DONE ? 0 : store_fail(s, err);
    sqlite3_reset(row);
    return rc;
}

static int apply(store_t *s, buf_t *records, err_t *err) {
    int rc = store_apply(s, buf_text(records), records->len, err);
    buf_add(&s->unsaved, records->data, records->len);
    buf_cut(records, 0);
    return rc;
}

static int serve(store_t *s, batch_t *batch, err_t *err) {
    lookup_t *lookups = (lookup_t *)batch->lookups.data;
    int rc = apply(s, &batch->records, err);
    for (size_t i = 0; rc == 0 && i < batch->lookups.len / sizeof *lookups; i++)
        rc = answer(s, &lookups[i], err);
    if (rc == 0 && batch->lookups.len) {
        pthread_mutex_lock(&s->mutex);
        buf_add(&s->answers, lookups, batch->lookups.len);
        pthread_mutex_unlock(&s->mutex);
        eventfd_write(s->signal_fd, 1);
    }
    buf_cut(&batch->lookups, 0);
    return rc;
}

static bool is_urgent(const store_t *s) {
    return s->stopping || s->queued.lookups.len || s->queued.records.len >= WAKE_AT;
}

/* Waits for work or the time to commit. Returns whether this is the last batch. */
static bool take_batch(store_t *s, batch_t *batch, double commit_at) {
    struct timespec until = clock_timespec(commit_at);
    pthread_mutex_lock(&s->mutex);
    s->blocked = s->uncommitted > MAX_UNCOMMITTED;
    while (!is_urgent(s) && pthread_cond_timedwait(&s->wake, &s->mutex, &until) == 0)
        continue;
    batch_t empty = *batch;
    *batch = s->queued;
    s->queued = empty;
    bool last = s->stopping;
    pthread_mutex_unlock(&s->mutex);
    return last;
}

static int commit_within(store_t *s, double patience, err_t *err) {
    double usual = s->patience;
    s->patience = patience;
    int rc = store_commit(s, err);
    s->patience = usual;
    return rc;
}

static void *run(void *context) {
    store_t *s = context;
    batch_t batch = {0};
    err_t err;
    int rc = 0;
    for (double commit_at = 0; rc >= 0;) {
        bool last = take_batch(s, &batch, commit_at);
        if ((rc = serve(s, &batch, &err)) < 0 || last)
            break;
        if (clock_now() < commit_at && s->unsaved.len < COMMIT_AT)
            continue;
        rc = commit_within(s, COMMIT_PATIENCE, &err);
        commit_at = clock_now() + COMMIT_EVERY;
        if (s->dot_lock)
            clock_sleep(0.01); /* the only moment in which a reader can get in */
    }
    pthread_mutex_lock(&s->mutex);
    s->failed = rc < 0;
    if (s->failed)
        s->failure = err;
    pthread_mutex_unlock(&s->mutex);
    eventfd_write(s->signal_fd, 1);
    buf_free(&batch.records);
    buf_free(&batch.lookups);
    return NULL;
}

int store_start(store_t *s, bool lookups, err_t *err) {
    static const char index[] = "CREATE INDEX IF NOT EXISTS tasks_by_key ON task_rows(key, study) "
                                "WHERE error IS NULL AND NOT reused";
    if (store_flush(s, err) < 0 || (lookups && store_exec(s, index, err) < 0) ||
        store_exec(s, "PRAGMA cache_spill = OFF", err) < 0)
        return -1;
    int code = pthread_create(&s->thread, NULL, run, s);
    s->running = code == 0;
    return code ? errf(err, "cannot start a thread: %s", strerror(code)) : 0;
}

static void move(buf_t *to, buf_t *from) {
    buf_add(to, from->data, from->len);
    buf_cut(from, 0);
}

int store_flush(store_t *s, err_t *err) {
    if (!s->running && !s->failed)
        return apply(s, &s->open.records, err);
    pthread_mutex_lock(&s->mutex);
    move(&s->queued.records, &s->open.records);
    move(&s->queued.lookups, &s->open.lookups);
    bool failed = s->failed, urgent = is_urgent(s);
    if (failed)
        *err = s->failure;
    pthread_mutex_unlock(&s->mutex);
    if (urgent)
        pthread_cond_signal(&s->wake);
    return failed ? -1 : 0;
}

void store_lookup(store_t *s, hash_t key, bool list, long reuse_from, void *ticket) {
    lookup_t lookup = {.key = key, .list = list, .reuse_from = reuse_from, .ticket = ticket};
    buf_add(&s->open.lookups, &lookup, sizeof lookup);
}

int store_fd(const store_t *s) {
    return s->signal_fd;
}

void store_answers(store_t *s, void (*take)(void *, void *, result_t *), void *context) {
    eventfd_t ignored;
    eventfd_read(s->signal_fd, &ignored);
    pthread_mutex_lock(&s->mutex);
    buf_t answers = s->answers;
    s->answers = (buf_t){0};
    pthread_mutex_unlock(&s->mutex);
    lookup_t *lookups = (lookup_t *)answers.data;
    for (size_t i = 0; i < answers.len / sizeof *lookups; i++)
        take(context, lookups[i].ticket, lookups[i].found ? &lookups[i].result : NULL);
    buf_free(&answers);
}

bool store_is_behind(store_t *s) {
    pthread_mutex_lock(&s->mutex);
    bool behind = s->blocked || s->queued.records.len > MAX_QUEUED;
    pthread_mutex_unlock(&s->mutex);
    return behind;
}

int store_stop(store_t *s, err_t *err) {
    if (s->running) {
        pthread_mutex_lock(&s->mutex);
        s->stopping = true;
        pthread_cond_signal(&s->wake);
        pthread_mutex_unlock(&s->mutex);
        pthread_join(s->thread, NULL);
        s->running = false;
    }
    int rc = store_flush(s, err) < 0 ? -1 : commit_within(s, COMMIT_PATIENCE, err);
    if (rc < 0 && s->locked_out) {
        move(&s->unsaved, &s->queued.records);
        store_write_side_file(s, err);
    }
    return rc == 1 ? commit_within(s, FINAL_PATIENCE, err) : rc;
}
