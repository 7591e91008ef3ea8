#include "calc/checkpoint/basis.h"

#include <stdlib.h>

#include "identity/declared.h"
#include "identity/inputs.h"
#include "identity/script.h"
#include "identity/tracking.h"
#include "util/text.h"

typedef struct {
    watch_t *watch;
    const task_t *task;
    const project_t *project;
    buf_t list;
    dict_t listed, written;
    bool is_unseen, has_changed;
    char *change;
} basis_t;

static basis_t begin(watch_t *watch, const task_t *task) {
    return (basis_t){.watch = watch, .task = task, .project = watch->config->dirs.project};
}

/* The present hash of an item that is no file, or zero. */
static hash_t hash_of_setting(const basis_t *b, const read_t *item) {
    if (item->kind == READ_VARIABLE)
        return variable_hash(b->project, item->name);
    if (item->kind == READ_STATE)
        return hash_bytes(b->project->state, strlen(b->project->state));
    return item->kind == READ_CONTINUED ? b->task->program->checkpoint.identity : (hash_t){0};
}

static void add_once(void *context, const read_t *seen) {
    basis_t *b = context;
    read_t item = *seen;
    if (hash_is_zero(item.state.hash))
        item.state.hash = hash_of_setting(b, &item);
    if (item.kind == READ_RECENT)
        item.kind = READ_FILE;
    b->is_unseen |= item.kind == READ_UNSEEN;

    char *key = xprintf("%d %s %s", item.kind, hash_text(item.state.hash).text, item.name);
    if (item.kind != READ_ELSEWHERE && item.kind != READ_OWN_WRITING && !dict_find(&b->listed, key))
        reads_add(&b->list, &item);
    dict_enter(&b->listed, key, 1);
    free(key);
}

static void add_continuation(const task_t *task, buf_t *list) {
    const checkpoint_spec_t *spec = &task->program->checkpoint;
    if (task->resumed && spec->argc)
        reads_add(list, &(read_t){.kind = READ_CONTINUED, .state.hash = spec->identity});
}

char *basis_make(watch_t *watch, const task_t *task, const char *seen, const char *inherited) {
    basis_t b = begin(watch, task);
    reads_each(seen, add_once, &b);
    buf_t known = {0};
    declared_reads(b.project, task->program, &known);
    if (b.is_unseen)
        declared_nearby(b.project, task->program, watch->config->dirs.out_dir, watch->began,
                        &known);
    add_continuation(task, &known);
    reads_each(buf_text(&known), add_once, &b);
    reads_each(inherited ? inherited : "", add_once, &b);
    buf_free(&known);
    dict_clear(&b.listed);
    return buf_take(&b.list);
}

static void note_written(void *written, const read_t *item) {
    if (item->kind == READ_WRITTEN)
        dict_enter(written, item->name, 1);
}

static bool file_has_changed(basis_t *b, const read_t *item) {
    char *path = input_path(b->project, item->name);
    bool has_changed = path == NULL;
    if (path && item->kind == READ_CONTENTS) {
        has_changed = !hash_equal(tracking_state(b->project, path).hash, item->state.hash);
    } else if (path) {
        char *name = input_name(b->project, path);
        has_changed = !dict_find(&b->written, name) &&
                      !hash_equal(contents_look(&b->watch->cache, path).hash, item->state.hash);
        free(name);
    }
    free(path);
    return has_changed;
}

static bool listing_has_changed(const basis_t *b, const read_t *item) {
    strings_t now = {0};
    input_list(b->project, item->name, &now);
    bool has_changed = now.count != item->found.count;
    for (int i = 0; i < now.count && !has_changed; i++)
        has_changed = !streq(now.items[i], item->found.items[i]);
    strings_free(&now);
    return has_changed;
}

static void judge(void *context, const read_t *item) {
    basis_t *b = context;
    bool is_file =
        item->kind == READ_FILE || item->kind == READ_CONTENTS || item->kind == READ_NEARBY;
    if (b->has_changed || ((is_file || item->kind == READ_VARIABLE) &&
                           input_is_ignored(b->project, b->task->program, item)))
        return;
    if (is_file)
        b->has_changed = file_has_changed(b, item);
    else if (item->kind == READ_LISTING)
        b->has_changed = listing_has_changed(b, item);
    else
        b->has_changed = !hash_equal(hash_of_setting(b, item), item->state.hash);
    if (b->has_changed)
        b->change = xstrdup(item->name && *item->name ? item->name : "a setting");
}

char *basis_find_change(watch_t *watch, const task_t *task, const char *list) {
    basis_t b = begin(watch, task);
    reads_each(list, note_written, &b.written);
    reads_each(list, judge, &b);
    dict_clear(&b.written);
    return b.change;
}

static void note_private(void *is_private, const read_t *item) {
    if (item->kind == READ_OWN_ID || item->kind == READ_LIVE_STATE)
        *(bool *)is_private = true;
}

bool basis_is_private(const char *list) {
    bool is_private = false;
    reads_each(list, note_private, &is_private);
    return is_private;
}

void basis_pass_on(const task_t *task, const char *inherited, result_t *result) {
    buf_t list = {0};
    buf_puts(&list, result->reads ? result->reads : "");
    buf_puts(&list, inherited);
    add_continuation(task, &list);
    free(result->reads);
    result->reads = buf_take(&list);
}
