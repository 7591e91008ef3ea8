#include "study/outlook.h"

#include <limits.h>
#include <stdlib.h>

#include "identity/identity.h"
#include "identity/task_key.h"
#include "study/sharing.h"
#include "study/staleness.h"
#include "study/study.h"
#include "study/upgrade.h"

/* About a second's work. */
enum { MAX_TASKS = 250000 };

/* What the store or the run has under a key. */
typedef struct {
    long reading;
    origin_t origin; /* its study is 0 if the run is to calculate it */
} calculation_t;

typedef struct {
    const project_t *project;
    store_t *store;
    study_dirs_t dirs;
    long reuse_from;
    outlook_t *outlook;
    long study_at_hand;
    dict_t calculations; /* by key */
    dict_t own;          /* by id: whether that task of the continued study has failed */
} count_t;

static int note_calculation(void *context, const task_record_t *task) {
    count_t *s = context;
    if (task->reused || task->result->error)
        return 0;
    hash_text_t key = hash_text(task->key);
    s->outlook->stored += !dict_find(&s->calculations, key.text);
    calculation_t *stored = dict_enter(&s->calculations, key.text, sizeof *stored);
    *stored = (calculation_t){task->reading, {s->study_at_hand, task->id}};
    return 0;
}

static int note_own(void *context, const task_record_t *task) {
    count_t *s = context;
    *(bool *)dict_enter(&s->own, id_text(task->id).text, sizeof(bool)) =
        task->result->error != NULL;
    return 0;
}

static bool is_stored(count_t *s, const tree_t *tree, const node_t *node, hash_t key) {
    const calculation_t *known = dict_find(&s->calculations, hash_text(key).text);
    if (known && (!known->origin.study || known->reading == task_reading(tree, node)))
        return true;

    found_t found = {0};
    err_t ignored;
    if (s->store)
        store_find_list(s->store, key, s->reuse_from, &found, &ignored);
    found.result.printout = found.result.list;
    found.result.list = NULL;
    if (known) {
        found.origin = known->origin;
        found.has_values = true;
    }
    bool has = found.origin.study && sharing_has(&s->dirs, &found, tree, node);
    result_clear(&found.result);
    return has;
}

static void count_task(count_t *s, const tree_t *tree, const node_t *node) {
    hash_t key = task_key(tree, node);
    if (tree_scan(tree, node)->calculator->reuse && is_stored(s, tree, node, key)) {
        s->outlook->reused++;
        return;
    }
    s->outlook->to_run++;
    *(calculation_t *)dict_enter(&s->calculations, hash_text(key).text, sizeof(calculation_t)) =
        (calculation_t){0};
}

static void count_below(count_t *s, tree_t *tree, node_t *node) {
    const bool *has_failed = dict_find(&s->own, id_text(node->id).text);
    if (has_failed) {
        ++*(*has_failed ? &s->outlook->failed : &s->outlook->reused);
        return;
    }
    if (node->level == LEVEL_REGION) {
        count_task(s, tree, node);
        return;
    }

    found_t list = {0};
    err_t ignored;
    bool needs_list = tree_list_file(tree, node) != NULL;
    if (needs_list && s->store)
        store_find_list(s->store, task_key(tree, node), s->reuse_from, &list, &ignored);
    if (needs_list && !list.result.list)
        s->outlook->has_more_tasks = true;
    else if (tree_expand(tree, node, list.result.list, &ignored) == 0)
        for (int i = 0; i < node->child_count; i++)
            count_below(s, tree, &node->children[i]);
    result_clear(&list.result);
}

static int count_sweep(count_t *s, const char *cut, err_t *err) {
    const project_t *project = s->project;
    outlook_t *outlook = s->outlook;
    search_t *sweep = search_create(project, (search_setup_t){0}, err);
    if (!sweep)
        return -1;
    cut_t *cuts = cut_scans(project, cut);
    value_t *values = xcalloc((size_t)project->model.parameter_count + 1, sizeof *values);
    long limit = project->limits.models ? project->limits.models : LONG_MAX;
    err_t ignored;
    while (outlook->models < limit && search_ask(sweep, values, &ignored) == ASK_MODEL) {
        outlook->has_more_models =
            outlook->models >= MAX_TASKS || outlook->reused + outlook->to_run >= MAX_TASKS;
        if (outlook->has_more_models)
            break;
        tree_t tree;
        if (tree_init(&tree, project, cuts, outlook->models++, values, &ignored) == TREE_READY)
            count_below(s, &tree, &tree.root);
        tree_clear(&tree);
    }
    free(values);
    cut_free_scans(project, cuts);
    search_destroy(sweep);
    return 0;
}

/* `like` gets the study whose cut into regions a run would take, if there is one. */
static int read_store(count_t *s, staleness_t *staleness, study_t *like, err_t *err) {
    study_t latest = {0};
    long newest;
    if (staleness_find_study(staleness, s->store, like, &newest, err) < 0 ||
        store_get_study(s->store, STUDY_LATEST, NULL, &latest, err) < 0)
        return -1;
    s->outlook->study = like->id;
    staleness_list_inputs(staleness, like->id ? like->id : latest.id, &s->outlook->inputs);
    strings_sort(&s->outlook->inputs);
    s->outlook->is_complete = like->id && study_is_complete(like, s->project);
    s->reuse_from = like->id ? like->reuse_from : latest.reuse_from;
    staleness_set_aside(staleness, s->store, s->reuse_from);

    int rc = 0;
    if (like->id) {
        task_query_t own = {.study = like->id, .to = MAX_TASKS};
        rc = store_each_task(s->store, own, note_own, s, err);
    } else {
        study_explain_changes(s->store, staleness, s->project, newest ? newest : latest.id,
                              &s->outlook->changes);
        rc = store_get_study(s->store, STUDY_BY_CUT_KEY, identity_cut_key(s->project).text, like,
                             err);
    }
    for (long id = s->reuse_from; rc == 0 && !s->outlook->is_complete && id <= latest.id; id++) {
        s->study_at_hand = id;
        task_query_t usable = {.study = id, .to = LONG_MAX, .usable = true};
        rc = store_each_task(s->store, usable, note_calculation, s, err);
    }
    study_clear(&latest);
    return rc;
}

int outlook_find(const project_t *project, store_t *store, const char *out_dir, outlook_t *outlook,
                 err_t *err) {
    *outlook = (outlook_t){0};
    count_t s = {.project = project,
                 .store = store,
                 .dirs = {project, out_dir, 0, NULL},
                 .outlook = outlook};
    study_t like = {0};
    int rc = 0;
    if (store) {
        staleness_t *staleness = staleness_open(store, project, err);
        rc = staleness ? read_store(&s, staleness, &like, err) : -1;
        staleness_close(staleness);
    }
    if (rc == 0 && outlook->study)
        rc = upgrade_recall_draws(store, outlook->study, project, err);
    if (rc == 0 && search_is_sweep(project))
        rc = count_sweep(&s, like.id ? like.cut : "1", err);
    study_clear(&like);
    dict_clear(&s.calculations);
    dict_clear(&s.own);
    return rc;
}
