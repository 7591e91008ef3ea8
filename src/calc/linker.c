#include "calc/linker.h"

#include <stdlib.h>
#include <sys/param.h>

#include "calc/holdings.h"
#include "calc/keep.h"
#include "calc/views.h"
#include "data/number.h"
#include "util/dict.h"
#include "util/files.h"
#include "util/percent.h"
#include "util/text.h"

typedef struct kept_name {
    const struct kept_name *next;
    const char *escaped;
} kept_name_t;

/* A study's directory is listed once, when a task first reuses something of it. */
struct linker {
    const study_dirs_t *dirs;
    dict_t listed; /* by study */
    dict_t names;  /* by "STUDY ID": a pointer to the first kept_name_t */
    dict_t paths;  /* of the links in views: the task that has each */
    char *clash;
    views_t views;
    arena_t arena;
};

/* For PROJECT_ID.NAME, sets the id and returns NAME; else returns NULL. */
static const char *split_label(const study_dirs_t *dirs, const char *label, task_id_t *id) {
    size_t prefix = strlen(dirs->project->name) + strlen("_");
    const char *dot = starts_with(label, dirs->project->name) && strlen(label) > prefix
                          ? strchr(label + prefix, '.')
                          : NULL;
    if (!dot)
        return NULL;
    char *text = xstrndup(label + prefix, (size_t)(dot - label) - prefix);
    bool is_id = id_parse(text, id);
    free(text);
    return is_id ? dot + 1 : NULL;
}

static const kept_name_t **names_of(linker_t *linker, origin_t task) {
    char *key = xprintf("%ld %s", task.study, id_text(task.id).text);
    const kept_name_t **first = dict_enter(&linker->names, key, sizeof(kept_name_t *));
    free(key);
    return first;
}

static void remember(linker_t *linker, origin_t task, const char *escaped) {
    const kept_name_t **first = names_of(linker, task);
    kept_name_t *name = arena_calloc(&linker->arena, 1, sizeof *name);
    *name = (kept_name_t){*first, arena_own(&linker->arena, xstrdup(escaped))};
    *first = name;
}

static void list_kept(const study_dirs_t *dirs, strings_t *labels) {
    char *dir = dirs_study(dirs, LAYOUT_KEPT);
    dir_list(dir, labels);
    free(dir);
}

static bool is_listed(const linker_t *linker, long study) {
    return dict_find(&linker->listed, number_text((double)study).text) != NULL;
}

static void list_study(linker_t *linker, const study_dirs_t *dirs) {
    if (is_listed(linker, dirs->study))
        return;
    dict_enter(&linker->listed, number_text((double)dirs->study).text, 1);
    strings_t labels = {0};
    list_kept(dirs, &labels);
    for (int i = 0; i < labels.count; i++) {
        origin_t task = {.study = dirs->study};
        const char *escaped = split_label(dirs, labels.items[i], &task.id);
        if (escaped)
            remember(linker, task, escaped);
    }
    strings_free(&labels);
}

linker_t *linker_create(const study_dirs_t *dirs) {
    linker_t *linker = xcalloc(1, sizeof *linker);
    linker->dirs = dirs;
    linker->views.dirs = dirs;
    views_show(&linker->views, false);
    /* A later listing would miss the candidates of models that are still open. */
    if (keep_has_best_rules(dirs))
        list_study(linker, dirs);
    return linker;
}

void linker_destroy(linker_t *linker) {
    if (!linker)
        return;
    dict_clear(&linker->listed);
    dict_clear(&linker->names);
    dict_clear(&linker->paths);
    arena_clear(&linker->arena);
    free(linker->clash);
    views_clear(&linker->views);
    free(linker);
}

const char *linker_clash(const linker_t *linker) {
    return linker->clash;
}

const char *linker_obstacle(const linker_t *linker) {
    return linker->views.obstacle;
}

void linker_renew(linker_t *linker) {
    views_show(&linker->views, true);
}

static void note_path(linker_t *linker, const char *path, task_id_t id) {
    const task_id_t *owner = dict_find(&linker->paths, path);
    if (owner && id_compare(*owner, id) != 0 && !linker->clash)
        linker->clash = xstrdup(path);
    *(task_id_t *)dict_enter(&linker->paths, path, sizeof id) = id;
}

static void link_views(linker_t *linker, const link_order_t *order, const char *name) {
    const keep_spec_t *keep = &linker->dirs->project->keep;
    for (int i = 0; i < order->to.count; i++) {
        fate_t fate = keep_fate(&keep->rules[i], name, order->failed);
        if (!*order->to.items[i] || fate == FATE_DROPPED)
            continue;
        char *path = path_join(order->to.items[i], name);
        char *kept = keep_path(linker->dirs, order->id, name, false);
        if (fate == FATE_KEPT)
            note_path(linker, path, order->id);
        if (views_allow(path))
            views_add(&linker->views, kept, path);
        free(kept);
        free(path);
    }
}

/* The present rules decide whether the file is still wanted. */
static void link_reused(const linker_t *linker, const link_order_t *order,
                        const study_dirs_t *source, const char *name) {
    const keep_spec_t *keep = &linker->dirs->project->keep;
    fate_t fate = FATE_DROPPED;
    for (int i = 0; i < keep->rule_count; i++)
        fate = MAX(fate, keep_fate(&keep->rules[i], name, order->failed));

    for (int as_candidate = 0; fate != FATE_DROPPED && as_candidate <= 1; as_candidate++) {
        char *from = keep_path(source, order->origin.id, name, as_candidate);
        char *to = keep_path(linker->dirs, order->id, name, fate == FATE_CANDIDATE);
        err_t ignored;
        if (path_exists(from) && !streq(from, to))
            fs_link(from, to, &ignored);
        free(from);
        free(to);
    }
}

/* The file is in this study now. */
static void take_name(linker_t *linker, const link_order_t *order, const char *escaped) {
    if (is_listed(linker, linker->dirs->study))
        remember(linker, (origin_t){linker->dirs->study, order->id}, escaped);
    char *name = percent_decode(escaped);
    link_views(linker, order, name);
    free(name);
}

static void take_reused(linker_t *linker, const link_order_t *order) {
    study_dirs_t source = *linker->dirs;
    source.study = order->origin.study;
    list_study(linker, &source);
    for (const kept_name_t *kept = *names_of(linker, order->origin); kept; kept = kept->next) {
        char *name = percent_decode(kept->escaped);
        link_reused(linker, order, &source, name);
        take_name(linker, order, kept->escaped);
        free(name);
    }
}

static void take_made(linker_t *linker, const link_order_t *order, const char *escaped) {
    take_name(linker, order, escaped);
    char *name = percent_decode(escaped);
    for (int as_candidate = 0; as_candidate <= keep_has_best_rules(linker->dirs); as_candidate++) {
        char *path = keep_path(linker->dirs, order->id, name, as_candidate);
        holdings_note_kept(linker->dirs, path);
        free(path);
    }
    free(name);
}

void linker_run(linker_t *linker, link_order_t *order) {
    if (order->origin.study)
        take_reused(linker, order);
    for (char *rest = order->kept; rest && *rest;)
        take_made(linker, order, strsep(&rest, "\n"));
    strings_free(&order->to);
    free(order->kept);
    free(order);
}

void linker_forget(const study_dirs_t *dirs, bool (*is_gone)(const void *, long),
                   const void *context) {
    strings_t labels = {0};
    list_kept(dirs, &labels);
    for (int i = 0; i < labels.count; i++) {
        task_id_t id;
        if (!split_label(dirs, labels.items[i], &id) || !is_gone(context, id.at[LEVEL_MODEL]))
            continue;
        char *path = dirs_kept(dirs, labels.items[i]);
        fs_remove(path);
        free(path);
    }
    strings_free(&labels);
    views_t views = {.dirs = dirs};
    views_show(&views, true);
    views_clear(&views);
}
