#include "study/staleness.h"

#include <stdlib.h>

#include "data/number.h"
#include "identity/inputs.h"
#include "identity/script.h"
#include "identity/tracking.h"
#include "util/files.h"
#include "util/text.h"

/* From the least to the most that stands against using a result again. A list that is stale by what
 * only lies nearby says nothing against others. */
typedef enum { LIST_CURRENT, LIST_PRIVATE, LIST_STALE_NEARBY, LIST_STALE } standing_t;

typedef struct list list_t;

/* The lists of one program in one study, or all those of a study. */
typedef struct {
    list_t **lists;
    size_t count;
    bool is_stale;
    long visit; /* the last walk or round that came here */
} group_t;

typedef struct {
    group_t all;
    dict_t written; /* the files that its tasks wrote */
} study_reads_t;

struct list {
    long id;
    char *text;
    const program_t *program; /* the present project's of its label; NULL for any */
    long study_id;
    study_reads_t *study;
    group_t *of_program;

    /* Once it has been judged: */
    bool is_judged;
    standing_t standing;
    strings_t changed; /* its own items that are no longer as they were */
    group_t includes;
    group_t *along_with; /* it is stale too if any of these is; or NULL */
    long visit;
};

struct staleness {
    const project_t *project;
    group_t all;
    dict_t by_id, studies, groups;
    long visit;
    contents_cache_t cache;
    dict_t whole_hashes; /* by path */
    arena_t arena;
};

program_label_t staleness_label(const project_t *project, const program_t *program) {
    program_label_t label;
    if (program->produces)
        snprintf(label.text, sizeof label.text, "step %d", (int)(program - project->steps));
    else
        snprintf(label.text, sizeof label.text, "calculator %d",
                 program->index - project->step_count);
    return label;
}

/* Reading the lists. */

static const program_t *program_labelled(const project_t *project, const char *label) {
    for (int i = 0; i < project_program_count(project); i++) {
        const program_t *program = project_program(project, i);
        if (streq(staleness_label(project, program).text, label))
            return program;
    }
    return NULL;
}

static void release_study(void *study) {
    free(((study_reads_t *)study)->all.lists);
    dict_clear(&((study_reads_t *)study)->written);
}

static void release_group(void *group) {
    free(((group_t *)group)->lists);
}

static void add_to(group_t *group, list_t *list) {
    group->lists = xgrow(group->lists, group->count, sizeof(list_t *));
    group->lists[group->count++] = list;
}

static study_reads_t *reads_of(staleness_t *s, long id) {
    number_text_t key = number_text((double)id);
    study_reads_t *study = dict_find(&s->studies, key.text);
    return study ? study
                 : arena_adopt(&s->arena, dict_enter(&s->studies, key.text, sizeof *study),
                               release_study);
}

static group_t *group_of(staleness_t *s, long study, const char *label) {
    char *key = xprintf("%ld %s", study, label);
    group_t *group = dict_find(&s->groups, key);
    if (!group)
        group = arena_adopt(&s->arena, dict_enter(&s->groups, key, sizeof *group), release_group);
    free(key);
    return group;
}

static void note_written(void *written, const read_t *item) {
    dict_add(written, item->name);
}

static void add_list(void *context, const stored_reads_t *stored) {
    staleness_t *s = context;
    study_reads_t *study = reads_of(s, stored->study);
    if (streq(stored->program, LABEL_OF_WRITTEN)) {
        reads_each(stored->text, note_written, &study->written);
        return;
    }

    group_t *group = group_of(s, stored->study, stored->program);
    char *key = xprintf("%ld", stored->id);
    list_t *list = dict_enter(&s->by_id, key, sizeof *list);
    free(key);
    *list = (list_t){.id = stored->id,
                     .text = xstrdup(stored->text),
                     .program = group->count ? group->lists[0]->program
                                             : program_labelled(s->project, stored->program),
                     .study_id = stored->study,
                     .study = study,
                     .of_program = group};
    add_to(group, list);
    add_to(&study->all, list);
    add_to(&s->all, list);
}

staleness_t *staleness_open(store_t *store, const project_t *project, err_t *err) {
    staleness_t *s = xcalloc(1, sizeof *s);
    s->project = project;
    if (store_each_reads(store, add_list, s, err) == 0)
        return s;
    staleness_close(s);
    return NULL;
}

void staleness_close(staleness_t *s) {
    if (!s)
        return;
    for (size_t i = 0; i < s->all.count; i++) {
        free(s->all.lists[i]->text);
        free(s->all.lists[i]->includes.lists);
        strings_free(&s->all.lists[i]->changed);
    }
    free(s->all.lists);
    arena_clear(&s->arena);
    dict_clear(&s->by_id);
    dict_clear(&s->groups);
    dict_clear(&s->studies);
    dict_clear(&s->whole_hashes);
    contents_cache_clear(&s->cache);
    free(s);
}

/* Judging an item. */

typedef struct {
    staleness_t *all;
    list_t *list;
} judging_t;

static hash_t whole_hash(staleness_t *s, const char *path) {
    hash_t *hash = dict_find(&s->whole_hashes, path);
    if (!hash) {
        hash = dict_enter(&s->whole_hashes, path, sizeof *hash);
        *hash = tracking_state(s->project, path).hash;
    }
    return *hash;
}

static bool file_has_changed(staleness_t *s, const read_t *item, const char *path) {
    if (!path)
        return true;
    if (item->found.count) {
        char *place = input_resolved_name(s->project, path);
        bool has_moved = !streq(place, item->found.items[0]);
        free(place);
        if (has_moved)
            return true;
    }
    if (contents_stamp_vouches(item->state.stamp, contents_stamp(path, &s->project->written)))
        return false;
    hash_t now =
        item->kind == READ_CONTENTS ? whole_hash(s, path) : contents_look(&s->cache, path).hash;
    return !hash_equal(now, item->state.hash);
}

static void worsen(list_t *list, standing_t standing) {
    if (standing > list->standing)
        list->standing = standing;
}

static void note_change(const judging_t *j, const read_t *item, const char *kind,
                        const char *name) {
    if (item->kind != READ_STATE && item->kind != READ_INCLUDES &&
        input_is_ignored(j->all->project, j->list->program, item))
        return;
    worsen(j->list, item->kind == READ_NEARBY ? LIST_STALE_NEARBY : LIST_STALE);
    strings_push(&j->list->changed, xprintf("%s %s", kind, name));
}

static bool was_written(const judging_t *j, const read_t *item, const char *path) {
    const dict_t *written = &j->list->study->written;
    if (!written->root || !path || item->kind == READ_CONTENTS)
        return false;
    char *name = input_resolved_name(j->all->project, path);
    bool is_listed = dict_find(written, name) != NULL;
    free(name);
    return is_listed;
}

/* With `is_changed`, it is known to have come or gone. */
static void judge_file(const judging_t *j, const read_t *item, bool is_changed) {
    const project_t *project = j->all->project;
    char *path = input_path(project, item->name);
    if (was_written(j, item, path)) {
        /* A program that one task builds, or a cache, is as stale as what it was made from. */
        if (item->kind == READ_FILE)
            j->list->along_with = &j->list->study->all;
    } else if (is_changed || file_has_changed(j->all, item, path)) {
        if (starts_with(item->name, "$PATH/"))
            note_change(j, item, "program", path_base(item->name));
        else
            note_change(j, item, "file", path ? tracking_name(project, path) : item->name);
    }
    free(path);
}

static void judge_entry(const judging_t *j, const read_t *listing, const char *entry) {
    char *name = input_in_listing(listing->name, entry);
    judge_file(j, &(read_t){.kind = READ_FILE, .name = name}, true);
    free(name);
}

static void judge_listing(const judging_t *j, const read_t *item) {
    strings_t now = {0};
    input_list(j->all->project, item->name, &now);
    const strings_t *then = &item->found;
    for (int a = 0, b = 0; a < then->count || b < now.count;) {
        int order = b == now.count ? -1 : 1;
        if (a < then->count && b < now.count)
            order = strcmp(then->items[a], now.items[b]);
        if (order != 0)
            judge_entry(j, item, order < 0 ? then->items[a] : now.items[b]);
        a += order <= 0;
        b += order >= 0;
    }
    strings_free(&now);
}

/* Judging a list. */

static void judge_included(const judging_t *j, const read_t *item) {
    list_t *list = j->list;
    list_t *included = dict_find(&j->all->by_id, item->name);
    if (!included) {
        note_change(j, item, "a damaged list", "of what was read");
        return;
    }
    add_to(&list->includes, included);
}

/* The studies that use a result are its own and those that have a list which only includes it. */
static group_t *users_of(staleness_t *s, const list_t *list) {
    group_t *users = group_of(s, list->study_id, "users");
    char *name = xprintf("\t%ld\t", list->id);
    dict_t studies = {0};
    dict_add(&studies, number_text((double)list->study_id).text);
    for (size_t i = 0; i < s->all.count; i++)
        if (strstr(s->all.lists[i]->text, name))
            dict_add(&studies, number_text((double)s->all.lists[i]->study_id).text);

    for (size_t i = 0; i < s->all.count; i++) {
        list_t *other = s->all.lists[i];
        if (dict_find(&studies, number_text((double)other->study_id).text))
            add_to(users, other);
    }
    dict_clear(&studies);
    free(name);
    return users;
}

static bool continues_otherwise(const program_t *program, const read_t *item) {
    return program && program->checkpoint.argc &&
           !hash_equal(program->checkpoint.identity, item->state.hash);
}

static void judge_clash(const judging_t *j, const read_t *item) {
    note_change(j, item, "shared file", item->name);
    const group_t *all = j->list->of_program;
    for (size_t i = 0; j->list->standing == LIST_STALE && i < all->count; i++)
        worsen(all->lists[i], LIST_STALE);
}

static void judge_item(void *context, const read_t *item) {
    const judging_t *j = context;
    const char *state = j->all->project->state;
    switch (item->kind) {
    case READ_FILE:
    case READ_CONTENTS:
    case READ_NEARBY:
        judge_file(j, item, false);
        break;
    case READ_LISTING:
        judge_listing(j, item);
        break;
    case READ_VARIABLE:
        if (!hash_equal(variable_hash(j->all->project, item->name), item->state.hash))
            note_change(j, item, "variable", item->name);
        break;
    case READ_STATE:
        if (!hash_equal(hash_bytes(state, strlen(state)), item->state.hash))
            note_change(j, item, "section", "state");
        break;
    case READ_CONTINUED:
        if (continues_otherwise(j->list->program, item))
            note_change(j, item, "setting", "checkpoint.command");
        break;
    case READ_LIVE_STATE:
    case READ_OWN_ID:
    case READ_GAVE_UP:
        worsen(j->list, LIST_PRIVATE);
        break;
    case READ_CLASH:
        judge_clash(j, item);
        break;
    case READ_INCLUDES:
        judge_included(j, item);
        break;
    case READ_SAMPLED:
        if (!j->list->along_with)
            j->list->along_with = j->list->of_program;
        break;
    case READ_UNKNOWN:
        j->list->along_with = users_of(j->all, j->list);
        break;
    default:
        break;
    }
}

static void judge_list(staleness_t *s, list_t *list) {
    if (list->is_judged)
        return;
    list->is_judged = true;
    reads_each(list->text, judge_item, &(judging_t){s, list});
}

/* It looks at each group once in a round. */
static bool is_stale(const staleness_t *s, group_t *group) {
    for (size_t i = 0; group->visit != s->visit && !group->is_stale && i < group->count; i++)
        group->is_stale = group->lists[i]->standing == LIST_STALE;
    group->visit = s->visit;
    return group->is_stale;
}

/* Lists can depend on each other in a circle, so staleness is passed on until nothing changes. */
static void settle(staleness_t *s) {
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        s->visit++;
        for (size_t i = 0; i < s->all.count; i++) {
            list_t *list = s->all.lists[i];
            standing_t before = list->standing;
            for (size_t k = 0; k < list->includes.count; k++)
                worsen(list, list->includes.lists[k]->standing);
            if (list->along_with && is_stale(s, list->along_with))
                worsen(list, LIST_STALE);
            has_changed = has_changed || list->standing != before;
        }
    }
}

/* The answers. */

/* Visits each list that these depend on once, after judging it. */
typedef void list_fn(void *context, const list_t *list);

static void walk(staleness_t *s, group_t *group, bool only_stale, list_fn *visit, void *context) {
    if (!group || group->visit == s->visit)
        return;
    group->visit = s->visit;
    for (size_t i = 0; i < group->count; i++) {
        list_t *list = group->lists[i];
        if (list->visit == s->visit || (only_stale && list->standing < LIST_STALE_NEARBY))
            continue;
        list->visit = s->visit;
        judge_list(s, list);
        if (visit)
            visit(context, list);
        walk(s, &list->includes, only_stale, visit, context);
        walk(s, list->along_with, only_stale, visit, context);
    }
}

typedef struct {
    changes_t changes;
    dict_t named;
} gathering_t;

static void gather_changes(void *context, const list_t *list) {
    gathering_t *g = context;
    g->changes.were_read |= list->standing == LIST_STALE;
    for (int i = 0; i < list->changed.count; i++)
        if (dict_add(&g->named, list->changed.items[i]))
            strings_push(&g->changes.names, xstrdup(list->changed.items[i]));
}

changes_t staleness_of_study(staleness_t *s, long study) {
    s->visit++;
    walk(s, &reads_of(s, study)->all, false, NULL, NULL);
    settle(s);
    gathering_t g = {0};
    s->visit++;
    walk(s, &reads_of(s, study)->all, true, gather_changes, &g);
    dict_clear(&g.named);
    strings_sort(&g.changes.names);
    return g.changes;
}

static void gather_input(void *context, const read_t *item) {
    gathering_t *g = context;
    if (item->kind == READ_FILE && !hash_is_zero(item->state.hash) &&
        dict_add(&g->named, item->name))
        strings_push(&g->changes.names, xstrdup(item->name));
}

typedef struct {
    read_fn *visit;
    void *context;
} visitor_t;

static void visit_items(void *context, const list_t *list) {
    const visitor_t *visitor = context;
    reads_each(list->text, visitor->visit, visitor->context);
}

void staleness_each_read(staleness_t *s, long study, read_fn *visit, void *context) {
    s->visit++;
    walk(s, &reads_of(s, study)->all, false, visit_items, &(visitor_t){visit, context});
}

void staleness_list_inputs(staleness_t *s, long study, strings_t *names) {
    gathering_t g = {.changes.names = *names};
    staleness_each_read(s, study, gather_input, &g);
    dict_clear(&g.named);
    *names = g.changes.names;
}

void staleness_set_aside(staleness_t *s, store_t *store, long first_study) {
    s->visit++;
    for (size_t i = 0; i < s->all.count; i++)
        if (s->all.lists[i]->study_id >= first_study)
            walk(s, &s->all.lists[i]->study->all, false, NULL, NULL);
    settle(s);

    long *ids = xcalloc(s->all.count + 1, sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; i < s->all.count; i++)
        if (s->all.lists[i]->study_id < first_study || s->all.lists[i]->standing != LIST_CURRENT)
            ids[count++] = s->all.lists[i]->id;
    store_set_aside(store, ids, count);
}

int staleness_find_study(staleness_t *s, store_t *store, study_t *study, long *newest, err_t *err) {
    hash_text_t fingerprint = hash_text(s->project->fingerprint);
    if (store_get_study(store, STUDY_BY_FINGERPRINT, fingerprint.text, study, err) < 0)
        return -1;
    *newest = study->id;

    /* What --fresh has set aside does not come back. */
    for (long oldest = study->reuse_from; study->id && study->id >= oldest;) {
        changes_t changes = staleness_of_study(s, study->id);
        bool is_current = changes.names.count == 0;
        strings_free(&changes.names);
        if (is_current)
            return 0;
        number_text_t id = number_text((double)study->id);
        study_clear(study);
        if (store_get_study(store, STUDY_BEFORE_ITS_LIKE, id.text, study, err) < 0)
            return -1;
    }
    study_clear(study);
    return 0;
}
