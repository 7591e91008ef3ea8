#include "cli/campaign.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/json.h"
#include "store/layout.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/process.h"
#include "util/spawn.h"
#include "util/text.h"

/* In seconds. A lock that is older has been left by a job that was killed. */
static const double LOCK_LIFE = 120, LOCK_POLL = 0.05;
enum { MAX_STATE_BYTES = 16 << 20 };

static char *state_path(const char *out_dir) {
    return xprintf("%s/%s/campaign.json", out_dir, layout_name(LAYOUT_JOBS));
}

bool campaign_exists(const char *out_dir) {
    char *path = state_path(out_dir);
    bool exists = path_exists(path);
    free(path);
    return exists;
}

/* Removes the token of a holder that has been silent for too long, by the file system's clock. */
static void break_stale_lock(const char *lock, const char *own_token) {
    strings_t names = {0};
    dir_list(lock, &names);
    for (int i = 0; i < names.count; i++) {
        char *token = path_join(lock, names.items[i]);
        struct stat theirs, ours;
        if (stat(token, &theirs) == 0 && stat(own_token, &ours) == 0 &&
            clock_seconds(theirs.st_mtim) + LOCK_LIFE < clock_seconds(ours.st_mtim))
            unlink(token);
        free(token);
    }
    strings_free(&names);
}

/* The lock is a directory that holds a token with its holder's name. A directory can be renamed
 * onto another only if that is empty, and this is atomic on every file system, also where locks
 * reach only one host. Of those who find the same stale token, only one can so take its place, and
 * none can remove the token of that one by mistake. */
static int take_lock(campaign_t *c, err_t *err) {
    char *name = arena_own(&c->arena,
                           xprintf("%s.%d.%.0f", process_host().text, (int)getpid(), clock_wall()));
    char *lock = arena_own(&c->arena, path_join(c->dir, "lock"));
    char *draft = arena_own(&c->arena, xprintf("%s.%s", lock, name));
    char *token = arena_own(&c->arena, path_join(draft, name));
    while (file_write(token, "\n", 1, err) == 0) {
        if (rename(draft, lock) == 0) {
            c->token = arena_own(&c->arena, path_join(lock, name));
            return 0;
        }
        if (errno != ENOTEMPTY && errno != EEXIST) {
            err_set(err, "cannot make %s: %s", lock, strerror(errno));
            break;
        }
        break_stale_lock(lock, token);
        clock_sleep(LOCK_POLL);
    }
    fs_remove(draft);
    return -1;
}

static const char *text_of(campaign_t *c, const cJSON *json, const char *name) {
    const char *text = json_get_string(json, name, NULL);
    return text ? arena_own(&c->arena, xstrdup(text)) : NULL;
}

static void take_state(campaign_t *c, const cJSON *json) {
    c->queue.system = text_of(c, json, "system");
    c->queue.dir = text_of(c, json, "dir");
    c->ended = text_of(c, json, "ended");
    c->wanted = json_get_long(json, "wanted", 1);
    c->idle = json_get_long(json, "idle", 0);
    JSON_EACH (option, json_get(json, "options"))
        if (cJSON_IsString(option))
            strings_push(&c->options, xstrdup(option->valuestring));
    JSON_EACH (job, json_get(json, "jobs"))
        if (job->string)
            campaign_add(c, job->string,
                         (progress_t){json_get_long(job, "study", 0),
                                      json_get_long(job, "successes", 0),
                                      json_get_long(job, "products", 0),
                                      json_get_long(job, "stretches", 0)});
}

int campaign_open(campaign_t *c, const char *out_dir, bool locks, err_t *err) {
    *c = (campaign_t){.dir = layout_path(out_dir, LAYOUT_JOBS), .queue.options = &c->options};
    c->queue.environment = environ;
    if (locks && take_lock(c, err) < 0)
        return -1;
    if (!campaign_exists(out_dir))
        return 0;

    char *path = arena_own(&c->arena, state_path(out_dir));
    buf_t text = {0};
    int rc = file_read(path, MAX_STATE_BYTES, &text, err);
    cJSON *json = rc == 0 ? json_parse(buf_text(&text), text.len, err) : NULL;
    take_state(c, json);
    cJSON_Delete(json);
    buf_free(&text);
    if (rc == 0 && (!c->queue.system || !c->queue.dir))
        return errf(err, "%s is damaged; cancel the study's jobs, and remove it", path);
    /* The directory may have been moved since. */
    if (rc == 0 && !path_is_dir(c->queue.dir))
        c->queue.dir = "/";
    return rc;
}

int campaign_save(const campaign_t *c, err_t *err) {
    if (c->token && utimensat(AT_FDCWD, c->token, NULL, 0) < 0)
        return errf(err, "this job was silent for so long that another has taken over %s", c->dir);
    buf_t text = {0};
    buf_putc(&text, '{');
    json_put_string(&text, "system", c->queue.system);
    json_put_string(&text, "dir", c->queue.dir);
    json_put_string(&text, "ended", c->ended);
    json_put_long(&text, "wanted", c->wanted);
    json_put_long(&text, "idle", c->idle);
    json_put_raw(&text, "options", "[");
    for (int i = 0; i < c->options.count; i++) {
        buf_puts(&text, i ? "," : "");
        json_string(&text, c->options.items[i]);
    }
    buf_putc(&text, ']');
    json_put_raw(&text, "jobs", "{");
    for (size_t i = 0; i < c->job_count; i++) {
        json_put_raw(&text, c->jobs[i].id, "{");
        json_put_long(&text, "study", c->jobs[i].at_submission.study);
        json_put_long(&text, "successes", c->jobs[i].at_submission.successes);
        json_put_long(&text, "products", c->jobs[i].at_submission.products);
        json_put_long(&text, "stretches", c->jobs[i].at_submission.stretches);
        buf_putc(&text, '}');
    }
    buf_puts(&text, "}}\n");
    char *path = path_join(c->dir, "campaign.json");
    int rc = file_replace(path, text.data, text.len, err);
    free(path);
    buf_free(&text);
    return rc;
}

void campaign_close(campaign_t *c) {
    if (c->token && unlink(c->token) == 0) {
        *strrchr(c->token, '/') = '\0';
        rmdir(c->token);
    }
    strings_free(&c->options);
    strings_free(&c->environment);
    free(c->jobs);
    free(c->dir);
    arena_clear(&c->arena);
}

campaign_job_t *campaign_find(const campaign_t *c, const char *id) {
    for (size_t i = 0; id && i < c->job_count; i++)
        if (streq(c->jobs[i].id, id))
            return &c->jobs[i];
    return NULL;
}

void campaign_add(campaign_t *c, const char *id, progress_t progress) {
    c->jobs = xrealloc(c->jobs, (c->job_count + 1) * sizeof *c->jobs);
    c->jobs[c->job_count++] =
        (campaign_job_t){arena_own(&c->arena, xstrdup(id)), progress, JOB_WAITING};
}

void campaign_forget(campaign_t *c, const campaign_job_t *job) {
    c->jobs[job - c->jobs] = c->jobs[c->job_count - 1];
    c->job_count--;
}

int campaign_refresh(campaign_t *c, err_t *err) {
    strings_t ids = {0};
    for (size_t i = 0; i < c->job_count; i++)
        strings_push(&ids, xstrdup(c->jobs[i].id));
    job_state_t *states = xcalloc(c->job_count + 1, sizeof *states);
    int rc = queue_states(&c->queue, &ids, states, err);
    for (size_t i = c->job_count; rc == 0 && i-- > 0;) {
        c->jobs[i].state = states[i];
        if (states[i] == JOB_GONE)
            campaign_forget(c, &c->jobs[i]);
    }
    free(states);
    strings_free(&ids);
    return rc;
}

int campaign_end(campaign_t *c, const char *reason, bool all, err_t *err) {
    if (!c->ended)
        c->ended = reason;
    /* A job that starts after all will find this, and end at once. */
    if (campaign_save(c, err) < 0 || campaign_refresh(c, err) < 0)
        return -1;
    int cancelled = 0;
    for (size_t i = c->job_count; i-- > 0;) {
        if (c->jobs[i].state == JOB_RUNNING && !all)
            continue;
        if (queue_cancel(&c->queue, c->jobs[i].id, err) < 0)
            return -1;
        campaign_forget(c, &c->jobs[i]);
        cancelled++;
    }
    return campaign_save(c, err) < 0 ? -1 : cancelled;
}
