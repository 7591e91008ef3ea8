#include "study/outlook.h"

#include <limits.h>
#include <stdlib.h>

#include "identity/identity.h"
#include "identity/task_key.h"
#include "store/calculations.h"
#include "study/sharing.h"
#include "study/staleness.h"
#include "study/study.h"
#include "study/upgrade.h"

/* Of those that are still to do. They take about a tenth of a second to go through. */
enum { MAX_TASKS = 30000 };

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
    buf_t finished; /* a byte for each model of the continued study, up to the last that is */
    dict_t begun;   /* the ids of the stored tasks of its other models */

    buf_t *keys;         /* unless NULL, the tasks' keys are only collected here */
    dict_t calculations; /* by key */
    long tasks;          /* that have been gone through */
} count_t;

static void note_calculation(void *context, hash_t key, long reading, origin_t origin) {
    count_t *s = context;
    calculation_t *stored = dict_enter(&s->calculations, hash_text(key).text, sizeof *stored);
    *stored = (calculation_t){reading, origin};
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
    s->tasks++;
    if (s->keys) {
        buf_add(s->keys, &key, sizeof key);
        return;
    }
    if (tree_scan(tree, node)->calculator->reuse && is_stored(s, tree, node, key)) {
        s->outlook->reused++;
        return;
    }
    s->outlook->to_run++;
    *(calculation_t *)dict_enter(&s->calculations, hash_text(key).text, sizeof(calculation_t)) =
        (calculation_t){0};
}

static void count_below(count_t *s, tree_t *tree, node_t *node) {
    if (s->begun.root && dict_find(&s->begun, id_text(node->id).text))
        return;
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
    long open = 0, model = 0;
    s->tasks = 0;
    for (; model < limit && search_ask(sweep, values, &ignored) == ASK_MODEL; model++) {
        if (model < (long)s->finished.len && s->finished.data[model])
            continue;
        outlook->has_more_models = open++ >= MAX_TASKS || s->tasks >= MAX_TASKS;
        if (outlook->has_more_models)
            break;
        tree_t tree;
        if (tree_init(&tree, project, cuts, model, values, &ignored) == TREE_READY)
            count_below(s, &tree, &tree.root);
        tree_clear(&tree);
    }
    outlook->models = model;
    free(values);
    cut_free_scans(project, cuts);
    search_destroy(sweep);
    return 0;
}

/* The store is asked once, for all the keys that the count will come to. */
static int find_calculations(count_t *s, const char *cut, err_t *err) {
    buf_t keys = {0};
    s->keys = &keys;
    int rc = count_sweep(s, cut, err);
    s->keys = NULL;
    if (rc == 0)
        rc = store_each_calculation(s->store, s->reuse_from, (hash_t *)keys.data,
                                    keys.len / sizeof(hash_t), note_calculation, s, err);
    buf_free(&keys);
    return rc;
}

static void note_finished(void *context, long model) {
    buf_t *finished = context;
    while ((long)finished->len <= model)
        buf_putc(finished, (char)(finished->len == (size_t)model));
}

static int note_begun(void *begun, const task_record_t *task) {
    dict_add(begun, id_text(task->id).text);
    return 0;
}

static int read_progress(count_t *s, long study, err_t *err) {
    int rc = store_each_model_id(s->store, study, note_finished, &s->finished, err);
    long end = (long)s->finished.len;
    for (long model = 0, gaps = 0; rc == 0 && model <= end && gaps <= MAX_TASKS; model++) {
        if (model < end && s->finished.data[model])
            continue;
        task_query_t query = {.study = study, .from = model, .to = model < end ? model : LONG_MAX};
        rc = store_each_task(s->store, query, note_begun, &s->begun, err);
        gaps++;
    }
    return rc;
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
        s->outlook->reused = like->tally.tasks_ok;
        s->outlook->failed = like->tally.tasks_failed;
        if (!s->outlook->is_complete && search_is_sweep(s->project))
            rc = read_progress(s, like->id, err);
    } else {
        study_explain_changes(s->store, staleness, s->project, newest ? newest : latest.id,
                              &s->outlook->changes);
        rc = store_get_study(s->store, STUDY_BY_CUT_KEY, identity_cut_key(s->project).text, like,
                             err);
    }
    if (rc == 0 && !s->outlook->is_complete && search_is_sweep(s->project))
        rc = find_calculations(s, like->id ? like->cut : "1", err);
    else if (rc == 0 && !s->outlook->is_complete)
        rc = store_count_calculations(s->store, s->reuse_from, &s->outlook->stored, err);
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
    if (rc == 0 && search_is_sweep(project) && !outlook->is_complete)
        rc = count_sweep(&s, like.id ? like.cut : "1", err);
    study_clear(&like);
    dict_clear(&s.calculations);
    dict_clear(&s.begun);
    buf_free(&s.finished);
    return rc;
}
