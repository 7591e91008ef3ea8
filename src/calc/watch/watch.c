#include "calc/watch/watch.h"

#include <stdlib.h>

#include "calc/watch/sampler.h"
#include "calc/watch/sightings.h"
#include "util/clock.h"

typedef struct watched_program {
    sampler_t sampler;
    known_files_t known;
    const char *obstacle; /* why it is not watched at all; or NULL */
} watched_program_t;

void watch_init(watch_t *watch, const runner_config_t *config) {
    size_t count = (size_t)project_program_count(config->dirs.project);
    *watch = (watch_t){.config = config,
                       .began = clock_wall(),
                       .programs = xcalloc(count, sizeof(watched_program_t))};
}

void watch_clear(watch_t *watch) {
    for (int i = 0; i < project_program_count(watch->config->dirs.project); i++) {
        sampler_clear(&watch->programs[i].sampler);
        known_files_clear(&watch->programs[i].known);
    }
    free(watch->programs);
    contents_cache_clear(&watch->cache);
}

static watched_program_t *program_of(const watch_t *watch, const task_t *task) {
    return &watch->programs[task->program->index];
}

void watch_begin(watch_t *watch, child_t *child, const task_t *task) {
    watched_program_t *program = program_of(watch, task);
    bool is_second_start = child->shuns_watcher;
    watcher_destroy(child->watcher);
    child->watcher = NULL;
    child->shuns_watcher = false;
    if (watch->config->is_unwatched || program->obstacle || is_second_start)
        return;
    if (sampler_wants(&program->sampler, task) || task->program->persistent ||
        task->program->checkpoint.files)
        child->watcher = watcher_create(watch->config->scratch, &program->obstacle);
}

bool watch_has_interfered(watch_t *watch, child_t *child, const task_t *task, bool failed) {
    if (!child->watcher)
        return false;
    watcher_stop(child->watcher);
    watch_report_t report = watcher_report(child->watcher);
    if (report.obstacle)
        program_of(watch, task)->obstacle = report.obstacle;
    child->shuns_watcher = report.obstacle || (failed && report.was_interrupted);
    return child->shuns_watcher;
}

static void add_mark(buf_t *list, read_kind_t kind, const char *name) {
    reads_add(list, &(read_t){.kind = kind, .name = name});
}

/* Returns why not all was seen, or NULL. */
static const char *add_sightings(watch_t *watch, watcher_t *watcher, const task_t *task,
                                 bool has_succeeded, buf_t *list) {
    watched_program_t *program = program_of(watch, task);
    if (!watch->config->on_first_host)
        add_mark(list, READ_ELSEWHERE, NULL);
    sight_t sight = {watch->config, task, watch->began, &watch->cache, &program->known};
    bool has_new_files = sightings_list(&sight, watcher, has_succeeded, list);

    /* A failure may have ended before its reading, and rank 0 forgets one that is tried again. */
    watch_report_t report = watcher_report(watcher);
    if (has_succeeded)
        sampler_note_watch(&program->sampler, report.calls, has_new_files);
    return grant_spans_hosts(&task->grant) ? "its ranks run on several hosts" : report.gap;
}

static void add_marks(const watched_program_t *program, const char *gap, map_use_t map,
                      buf_t *list) {
    if (gap)
        add_mark(list, READ_UNSEEN, gap);
    if (program->known.reads_own_id)
        add_mark(list, READ_OWN_ID, NULL);
    if (map != MAP_UNREAD)
        add_mark(list, map == MAP_READ_LIVE ? READ_LIVE_STATE : READ_STATE, NULL);
}

void watch_so_far(watch_t *watch, child_t *child, const task_t *task, map_use_t map, buf_t *list) {
    const watched_program_t *program = program_of(watch, task);
    const char *gap = program->obstacle ? program->obstacle : "an attempt was not watched";
    if (child->watcher)
        gap = add_sightings(watch, child->watcher, task, false, list);
    add_marks(program, gap, map, list);
}

void watch_end(watch_t *watch, child_t *child, const task_t *task, map_use_t map,
               result_t *result) {
    watched_program_t *program = program_of(watch, task);
    bool is_persistent = task->program->persistent;
    bool is_watched = child->watcher && (!is_persistent || watcher_has_news(child->watcher));
    sampler_note_time(&program->sampler, result->seconds);

    buf_t list = {0};
    const char *gap = program->obstacle;
    if (is_watched)
        gap = add_sightings(watch, child->watcher, task, !result->error, &list);
    if (child->watcher && !is_persistent) {
        watcher_destroy(child->watcher);
        child->watcher = NULL;
    }
    if (!gap && !is_watched && program->sampler.watched == 0)
        gap = "the worker lacks the threads or descriptors for that";

    add_marks(program, gap, map, &list);
    if (result_find_text(result, TEXT_GAVE_UP))
        add_mark(&list, READ_GAVE_UP, NULL);
    /* Among quick tasks, one that has turned out long may well have read what they do not. */
    if (!gap && !is_watched && !is_persistent &&
        sampler_regrets(&program->sampler, result->seconds))
        add_mark(&list, READ_UNSEEN, NULL);
    /* A persistent calculator may remember whatever it has read. No list at all says the same. */
    if (list.len && (!is_watched || is_persistent))
        add_mark(&list, READ_SAMPLED, NULL);
    /* An empty list says that it was watched, and read nothing. */
    result->reads = is_watched ? buf_take(&list) : list.data;
}
