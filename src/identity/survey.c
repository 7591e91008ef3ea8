/* Packed, a survey is the time at which it was made, and then for each file a record_t and its
 * name with a NUL. */
#include "identity/survey.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "identity/contents.h"
#include "load/command.h"
#include "util/clock.h"
#include "util/dict.h"
#include "util/files.h"
#include "util/process.h"

/* Other files are known by their size and time alone. */
enum { MAX_HASHED_FILE_BYTES = 1 << 20, MAX_HASHED_BYTES = 32 << 20 };

enum { ROLE_INPUT, ROLE_CHANGED, ROLE_OUTPUT };

/* It is stored. */
typedef struct {
    int64_t size;
    double modified, touched; /* mtime and ctime */
    hash_t hash;
    int32_t hashed, role;
} record_t;

typedef struct {
    const survey_request_t *request;
    double old_time;
    dict_t done;     /* names */
    dict_t messages; /* by file_id_t */
    long hashed_bytes;
    buf_t *out;
    strings_t *changed;
} renewal_t;

/* The files that we, the launcher or the batch script print to. */
static void find_message_files(dict_t *ids) {
    process_t process;
    for (pid_t pid = getpid(); process_read(pid, &process); pid = process.parent) {
        for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
            char *link = xprintf("/proc/%d/fd/%d", (int)pid, fd);
            dict_enter(ids, contents_file_id(link).text, 1);
            free(link);
        }
    }
}

static bool is_declared_output(const project_t *p, const char *name) {
    for (int i = 0; i < p->scan_count; i++)
        if (command_writes(p, p->scans[i].calculator, name))
            return true;
    for (int i = 0; i < p->step_count; i++)
        if (command_writes(p, &p->steps[i], name))
            return true;
    return false;
}

/* Hashes the first `size` bytes. Returns whether it could. */
static bool hash_start(const char *path, int64_t size, hash_t *hash) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    char *bytes = xcalloc((size_t)size + 1, 1);
    bool whole = fread(bytes, 1, (size_t)size, file) == (size_t)size;
    *hash = hash_bytes(bytes, (size_t)size);
    free(bytes);
    fclose(file);
    return whole;
}

static bool starts_as_before(const char *path, const record_t *old) {
    hash_t hash;
    return hash_start(path, old->size, &hash) && hash_equal(hash, old->hash);
}

static bool is_unchanged(const char *path, const record_t *old, const record_t *now) {
    if (now->size != old->size)
        return false;
    if (!old->hashed)
        return now->modified == old->modified;
    return now->touched == old->touched || starts_as_before(path, old);
}

static bool was_in_last_run(const renewal_t *r, const record_t *now) {
    return now->touched >= r->old_time && now->touched <= r->request->last_run_ended;
}

static bool was_added_to(const char *path, const record_t *old, const record_t *now) {
    return now->size > old->size && (!old->hashed || starts_as_before(path, old));
}

static record_t as_new_input(renewal_t *r, const char *path, record_t now) {
    if (now.size <= MAX_HASHED_FILE_BYTES && r->hashed_bytes < MAX_HASHED_BYTES) {
        r->hashed_bytes += now.size;
        now.hashed = hash_start(path, now.size, &now.hash);
    }
    return now;
}

static record_t with_role(record_t record, int role) {
    record.role = role;
    return record;
}

/* `old` is NULL for a file that the old survey lacks. */
static record_t judge(renewal_t *r, const char *name, const char *path, const record_t *old,
                      record_t now) {
    if (dict_find(&r->messages, contents_file_id(path).text))
        return with_role(now, ROLE_OUTPUT);
    if (!old)
        return was_in_last_run(r, &now) ? with_role(now, ROLE_OUTPUT) : as_new_input(r, path, now);
    if (old->role == ROLE_OUTPUT)
        return *old;
    if (is_unchanged(path, old, &now)) {
        now.hash = old->hash;
        now.hashed = old->hashed;
        return now;
    }

    bool is_log =
        old->role == ROLE_INPUT && was_in_last_run(r, &now) && was_added_to(path, old, &now);
    if (is_log || is_declared_output(r->request->project, name))
        return with_role(now, ROLE_OUTPUT);
    return r->request->start_afresh ? as_new_input(r, path, now) : with_role(*old, ROLE_CHANGED);
}

static bool was_input(const renewal_t *r, const char *name, const record_t *old) {
    return old->role != ROLE_OUTPUT && !r->request->start_afresh &&
           !is_declared_output(r->request->project, name);
}

/* A file that has gone is named once, and then forgotten. */
static void renew_file(renewal_t *r, const char *name, const record_t *old) {
    if (dict_find(&r->done, name))
        return;
    dict_enter(&r->done, name, 1);

    char *path = path_join(r->request->project->dir, name);
    struct stat st;
    if (stat(path, &st) == 0 && S_ISREG(st.st_mode)) {
        record_t now = {.size = st.st_size,
                        .modified = clock_seconds(st.st_mtim),
                        .touched = clock_seconds(st.st_ctim)};
        record_t record = judge(r, name, path, old, now);
        buf_add(r->out, &record, sizeof record);
        buf_add(r->out, name, strlen(name) + 1);
        if (record.role == ROLE_CHANGED)
            strings_push(r->changed, xstrdup(name));
    } else if (old && was_input(r, name, old)) {
        strings_push(r->changed, xprintf("%s (removed)", name));
    }
    free(path);
}

static void renew_old_files(renewal_t *r, const buf_t *old) {
    size_t at = sizeof r->old_time;
    while (at + sizeof(record_t) < old->len) {
        record_t record;
        memcpy(&record, old->data + at, sizeof record);
        const char *name = old->data + at + sizeof record;
        renew_file(r, name, &record);
        at += sizeof record + strlen(name) + 1;
    }
}

void survey_renew(const survey_request_t *request, const buf_t *old, buf_t *renewed,
                  strings_t *changed) {
    renewal_t r = {.request = request,
                   .old_time = request->last_run_ended + 1,
                   .out = renewed,
                   .changed = changed};
    if (old->len >= sizeof r.old_time)
        memcpy(&r.old_time, old->data, sizeof r.old_time);
    find_message_files(&r.messages);

    /* The clock of file times lags behind the exact one. */
    struct timespec coarse;
    clock_gettime(CLOCK_REALTIME_COARSE, &coarse);
    double now = clock_seconds(coarse);
    buf_add(renewed, &now, sizeof now);

    renew_old_files(&r, old);
    for (int i = 0; i < request->names.count; i++)
        renew_file(&r, request->names.items[i], NULL);
    dict_clear(&r.done);
    dict_clear(&r.messages);
}
