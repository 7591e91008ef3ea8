#include "study/upgrade.h"

#include <limits.h>
#include <stdlib.h>

#include "calc/products.h"
#include "identity/identity.h"
#include "identity/manifest.h"
#include "identity/reads.h"
#include "identity/task_key.h"
#include "identity/tracking.h"
#include "load/command.h"
#include "load/load.h"
#include "search/search.h"
#include "store/upgrade.h"
#include "study/ledger.h"
#include "util/files.h"
#include "util/text.h"

/* In the snapshots of those formats, the `use` of a program that a command was guessed to run. */
enum { OLD_USE_OF_PROGRAM = 4 };
/* A sample with priors has it, if those formats have stored it. */
static const char EVEN_DRAWS_ARTEFACT[] = "even draws";

typedef struct {
    store_t *store;
    const char *out_dir;
    upgrade_depth_t depth;
    const study_t *study;
    err_t *err;

    char *old_dir; /* of the project */
    project_t *project;
    cut_t *cuts;
    hash_t *other_identities; /* per step: the old one, or the new while the old is in place */
    bool other_seeds_by_id;
    dict_t moved; /* the lists and products that have their new key, by that */

    tree_t tree;          /* of the model at hand */
    task_record_t *tasks; /* its stored ones, without results, in the order of the tree */
    size_t task_count, next_task;
    buf_t finished; /* a byte per model */
} upgrade_t;

/* The manifest. A line is "HASH KIND NAME". */

static const char *part_of(const char *line) {
    const char *space = strchr(line, ' ');
    return space ? space + 1 : line;
}

static void split_lines(const char *text, strings_t *lines) {
    char *copy = xstrdup(text);
    for (char *rest = copy; rest && *rest;)
        strings_push(lines, xstrdup(strsep(&rest, "\n")));
    free(copy);
}

/* The files of parameters and of an external search come before the first calculator, and stay. A
 * study of version 1 becomes that of the project which says the same under today's defaults. */
static void convert_manifest(const strings_t *lines, const project_t *project, buf_t *manifest) {
    bool is_of_version_1 = project && project->version == 1;
    if (is_of_version_1)
        identity_add_settings(project, manifest);

    bool is_of_programs = false;
    for (int i = 0; i < lines->count; i++) {
        const char *part = part_of(lines->items[i]);
        is_of_programs = is_of_programs || streq(part, "section calculator");
        bool is_dropped = is_of_programs
                              ? starts_with(part, "file ") || starts_with(part, "program ")
                              : is_of_version_1 && starts_with(part, "section ");
        if (!is_dropped && !starts_with(part, "programs of "))
            buf_printf(manifest, "%s\n", lines->items[i]);
    }
}

typedef struct {
    const project_t *project;
    const strings_t *lines;
    int next;
    buf_t own;
} manifest_walk_t;

static void take_line_if(manifest_walk_t *w, const char *kind, const char *name) {
    char *part = xprintf("%s %s", kind, name);
    if (w->next < w->lines->count && streq(part_of(w->lines->items[w->next]), part))
        buf_printf(&w->own, "%s\n", w->lines->items[w->next++]);
    free(part);
}

static void take_program_line(void *context, const char *word, word_role_t role) {
    (void)role;
    manifest_walk_t *w = context;
    take_line_if(w, "program", command_without_project(w->project, word));
}

/* The first calculator and then each step have their programs, files and inputs there in order. */
static hash_t take_old_identity(manifest_walk_t *w, const program_t *program) {
    buf_cut(&w->own, 0);
    command_each_word_of(program, take_program_line, w);
    for (int i = 0; i < program->dependency_count; i++)
        take_line_if(w, "file", program->dependencies[i].name);
    w->next += program->input_count;
    return identity_of_program(program, buf_text(&w->own));
}

/* A step's old key tells where its products are, and a list's where it is stored. */
static void find_old_identities(upgrade_t *u, const strings_t *lines) {
    const project_t *p = u->project;
    manifest_walk_t w = {.project = p, .lines = lines};
    while (w.next < lines->count && !streq(part_of(lines->items[w.next]), "section calculator"))
        w.next++;
    for (w.next++; w.next < lines->count; w.next++) {
        const char *part = part_of(lines->items[w.next]);
        if (!streq(part, "section prepare") && !starts_with(part, "uses of step"))
            break;
    }
    take_old_identity(&w, p->scans[0].calculator);
    u->other_identities = xcalloc((size_t)p->step_count + 1, sizeof(hash_t));
    for (int i = 0; i < p->step_count; i++)
        u->other_identities[i] = take_old_identity(&w, &p->steps[i]);
    u->other_seeds_by_id = true;
    buf_free(&w.own);
}

/* Has task_key.h give the old keys of steps and lists, or the new ones again. */
static void swap_keys(upgrade_t *u) {
    for (int i = 0; i < u->project->step_count; i++) {
        hash_t identity = u->project->steps[i].identity;
        u->project->steps[i].identity = u->other_identities[i];
        u->other_identities[i] = identity;
    }
    bool seeds_by_id = u->project->model.seeds_by_id;
    u->project->model.seeds_by_id = u->other_seeds_by_id;
    u->other_seeds_by_id = seeds_by_id;
}

/* What was read. */

static bool has_part(const strings_t *lines, const char *kind, const char *name) {
    char *part = xprintf("%s %s", kind, name);
    bool has = false;
    for (int i = 0; i < lines->count && !has; i++)
        has = streq(part_of(lines->items[i]), part);
    free(part);
    return has;
}

/* Appends the tracked files to the list, and notes each again under the present directory. */
static void take_tracked(snapshot_t *snapshot, const strings_t *lines, const char *project_dir,
                         buf_t *list) {
    strings_t paths = {0};
    for (snapshot_cursor_t fact = {0}; snapshot_next(snapshot, "tracked", &fact);)
        strings_push(&paths, xstrdup(fact.name));

    for (int i = 0; i < paths.count; i++) {
        tracked_state_t state;
        memcpy(&state, snapshot_recall(snapshot, "tracked", paths.items[i])->data, sizeof state);
        const char *below = path_below(snapshot_dir(snapshot), paths.items[i]);
        const char *name = below ? below : paths.items[i];
        bool is_on_path = !below && (int)state.use == OLD_USE_OF_PROGRAM &&
                          has_part(lines, "program", path_base(name));
        char *input = is_on_path ? xprintf("$PATH/%s", path_base(name)) : xstrdup(name);
        if (state.use > FILE_OF_TASK)
            reads_add(list, &(read_t){READ_CONTENTS, input, {.hash = state.hash}, {0}});

        char *path = path_join(project_dir, name);
        snapshot_note(snapshot, "tracked", path, &state, sizeof state);
        free(path);
        free(input);
    }
    strings_free(&paths);
    snapshot_note(snapshot, "project", "directory", project_dir, strlen(project_dir));
}

/* The keys. */

static void put_list(upgrade_t *u, hash_t key, const char *text) {
    result_t result = {.list = (char *)text};
    store_put_task(u->store, u->study->id, &(task_record_t){.key = key, .result = &result});
}

/* Those of a step that used all of its task were with its model, and the others under its key. The
 * caller frees the path. */
static char *old_products(const upgrade_t *u, const node_t *node, int step, hash_t old_key) {
    study_dirs_t dirs = {u->project, u->out_dir, u->study->id, NULL};
    if (u->project->steps[step].uses.all)
        return dirs_products(&dirs, node->id, step);
    return shelf_path(u->out_dir, hash_text(old_key).text);
}

static void move_products(upgrade_t *u, const node_t *node) {
    const project_t *p = u->project;
    hash_t *keys = xcalloc(2 * (size_t)p->step_count, sizeof *keys);
    hash_t *old_keys = keys + p->step_count;
    task_key_steps(&u->tree, node, keys);
    swap_keys(u);
    task_key_steps(&u->tree, node, old_keys);
    swap_keys(u);

    for (int i = 0; i < p->step_count; i++) {
        if (p->steps[i].per != node->level)
            continue;
        char *from = old_products(u, node, i, old_keys[i]);
        study_dirs_t dirs = {p, u->out_dir, u->study->id, NULL};
        char *record = NULL;
        if (path_is_dir(from) && dict_add(&u->moved, hash_text(keys[i]).text))
            record = products_take_over(&dirs, &p->steps[i], node->id, keys[i], from, u->old_dir);
        if (record)
            put_list(u, keys[i], record);
        free(record);
        free(from);
    }
    free(keys);
}

/* The old key of a list is known unless the calculator used all of its task. */
static void find_list(upgrade_t *u, const node_t *node, buf_t *text) {
    err_t ignored;
    swap_keys(u);
    store_get_list(u->store, task_key(&u->tree, node), u->study->id, text, &ignored);
    swap_keys(u);
    for (int i = u->project->step_count - 1; i >= 0 && !text->len; i--) {
        study_dirs_t dirs = {u->project, u->out_dir, u->study->id, NULL};
        char *dir = dirs_products(&dirs, node->id, i);
        char *path = path_join(dir, tree_list_file(&u->tree, node));
        file_read(path, MAX_PROJECT_BYTES, text, &ignored);
        free(path);
        free(dir);
    }
    if (!text->len)
        store_get_only_list(u->store, u->study->id, text, &ignored);
    if (text->len && dict_add(&u->moved, hash_text(task_key(&u->tree, node)).text))
        put_list(u, task_key(&u->tree, node), text->data);
}

/* Rows of a table were interpolated in another way then, so their curve is no result for today. */
static long reading_of(const upgrade_t *u, const node_t *node) {
    if (node->level != LEVEL_REGION)
        return 0;
    const scan_t *scan = tree_scan(&u->tree, node);
    bool is_table = scan->output->kind == OUTPUT_DEFAULT || scan->output->kind == OUTPUT_COLUMNS;
    bool was_interpolated =
        is_table && scan->asked.axes && !scan->calculator->persistent && !scan->usage.positions;
    return was_interpolated && scan->keeps_printout ? 0 : task_reading(&u->tree, node);
}

static void rekey_below(upgrade_t *u, node_t *node) {
    while (u->next_task < u->task_count && id_compare(u->tasks[u->next_task].id, node->id) < 0)
        u->next_task++;
    if (u->next_task < u->task_count && id_compare(u->tasks[u->next_task].id, node->id) == 0)
        store_rekey_task(u->store, u->study->id, &u->tasks[u->next_task], task_key(&u->tree, node),
                         reading_of(u, node));
    if (u->project->step_count && u->depth == UPGRADE_PRODUCTS)
        move_products(u, node);
    if (node->level == LEVEL_REGION)
        return;

    buf_t list = {0};
    err_t ignored;
    bool needs_list = tree_list_file(&u->tree, node) != NULL;
    if (needs_list)
        find_list(u, node, &list);
    if ((list.len || !needs_list) && tree_expand(&u->tree, node, list.data, &ignored) == 0)
        for (int i = 0; i < node->child_count; i++)
            rekey_below(u, &node->children[i]);
    buf_free(&list);
}

static int add_task(void *context, const task_record_t *task) {
    upgrade_t *u = context;
    u->tasks = xgrow(u->tasks, u->task_count, sizeof *u->tasks);
    u->tasks[u->task_count++] = (task_record_t){.id = task->id, .key = task->key};
    return 0;
}

static int rekey_model(upgrade_t *u, long model, const value_t *values) {
    task_query_t query = {.study = u->study->id, .from = model, .to = model};
    int rc = store_each_task(u->store, query, add_task, u, u->err);
    err_t ignored;
    if (tree_init(&u->tree, u->project, u->cuts, model, values, &ignored) == TREE_READY)
        rekey_below(u, &u->tree.root);
    tree_clear(&u->tree);
    free(u->tasks);
    u->tasks = NULL;
    u->task_count = u->next_task = 0;
    return rc < 0 ? -1 : store_flush(u->store, u->err);
}

static int rekey_finished(void *context, const model_record_t *record) {
    upgrade_t *u = context;
    while ((long)u->finished.len <= record->model)
        buf_putc(&u->finished, false);
    u->finished.data[record->model] = true;

    const model_spec_t *model = &u->project->model;
    err_t ignored;
    cJSON *stored = json_parse(record->parameters, strlen(record->parameters), &ignored);
    value_t *values = xcalloc((size_t)model->parameter_count + 1, sizeof *values);
    bool has_all = true;
    for (int i = 0; i < model->parameter_count; i++) {
        const cJSON *item = json_get(stored, model->parameters[i].name);
        has_all = has_all && item;
        if (item)
            values[i] = (value_t){.text = item->valuestring, .number = item->valuedouble};
    }
    int rc = has_all ? rekey_model(u, record->model, values) : 0;
    free(values);
    cJSON_Delete(stored);
    return rc;
}

static int note_last_model(void *last, const task_record_t *task) {
    *(long *)last = task->id.at[LEVEL_MODEL];
    return 0;
}

/* A model has products before it has a task. */
static long last_model_begun(const upgrade_t *u) {
    long last = (long)u->finished.len;
    task_query_t later = {.study = u->study->id, .from = last, .to = LONG_MAX};
    err_t ignored;
    store_each_task(u->store, later, note_last_model, &last, &ignored);
    return last + u->study->slots;
}

/* The parameters of a model are stored only when it has finished, but a sweep can tell them. */
static int rekey_unfinished(upgrade_t *u) {
    err_t ignored;
    search_t *sweep = search_create(u->project, (search_setup_t){0}, &ignored);
    value_t *values = xcalloc((size_t)u->project->model.parameter_count + 1, sizeof *values);
    int rc = 0;
    for (long model = 0, last = last_model_begun(u); sweep && rc == 0 && model <= last; model++) {
        if (search_ask(sweep, values, &ignored) != ASK_MODEL)
            break;
        if (model >= (long)u->finished.len || !u->finished.data[model])
            rc = rekey_model(u, model, values);
    }
    free(values);
    search_destroy(sweep);
    return rc;
}

/* `has_its_models` is false if the table that the models come from has changed. */
static int rekey_study(upgrade_t *u, const strings_t *lines, bool has_its_models) {
    find_old_identities(u, lines);
    u->cuts = cut_scans(u->project, u->study->cut);
    model_query_t query = {.study = u->study->id};
    int rc = store_each_model(u->store, query, rekey_finished, u, u->err);
    if (rc == 0 && has_its_models && search_is_sweep(u->project))
        rc = rekey_unfinished(u);

    cut_free_scans(u->project, u->cuts);
    dict_clear(&u->moved);
    buf_free(&u->finished);
    free(u->other_identities);
    return rc;
}

static bool has_lists(const project_t *project) {
    for (int i = 0; project && i < project->step_count; i++)
        if (project->steps[i].per < LEVEL_EMITTER)
            return true;
    return false;
}

/* A project that no longer loads keeps its old keys, which nothing will ask for. */
static project_t *load_old_project(snapshot_t *snapshot, bool *has_its_models) {
    strings_t changed = {0};
    snapshot_changed_files(snapshot, &changed);
    err_t ignored;
    project_t *project = project_load_stored_whole(snapshot, &ignored);
    if (project && search_check(project, &ignored) < 0) {
        project_destroy(project);
        project = NULL;
    }
    if (project) {
        identity_of_programs(project);
        *has_its_models = !project->model.file || !strings_has(&changed, project->model.file);
    }
    strings_free(&changed);
    return project;
}

static hash_t hash_without_uses(const char *text) {
    strings_t lines = {0};
    split_lines(text, &lines);
    manifest_t rest = {0};
    for (int i = 0; i < lines.count; i++)
        if (!starts_with(part_of(lines.items[i]), "uses of "))
            buf_printf(&rest.text, "%s\n", lines.items[i]);
    hash_t hash = manifest_hash(&rest);
    buf_free(&rest.text);
    strings_free(&lines);
    return hash;
}

/* The models that version 1 has finished are right whatever the programs are shown from now on, so
 * an unchanged file goes on with them. Their tasks keep the keys of programs that use all. */
static void go_on_if_unchanged(const project_t *present, buf_t *manifest) {
    if (!hash_equal(hash_without_uses(present->manifest), hash_without_uses(buf_text(manifest))))
        return;
    buf_cut(manifest, 0);
    buf_puts(manifest, present->manifest);
}

static bool is_sample_with_priors(const model_spec_t *model) {
    for (int i = 0; i < model->parameter_count; i++)
        if (model->parameters[i].prior.s > 0)
            return streq(model->mode, "sample");
    return false;
}

static void note_even_draws(upgrade_t *u) {
    u->project->model.draws_evenly = true;
    buf_t mark = {0};
    buf_puts(&mark, "yes");
    store_put_artefact(u->store, u->study->id, EVEN_DRAWS_ARTEFACT, &mark);
    buf_free(&mark);
}

/* A reader may have left the study as it was. */
int upgrade_recall_draws(store_t *store, long study, const project_t *project, err_t *err) {
    if (!is_sample_with_priors(&project->model))
        return 0;
    long first_old = 0;
    buf_t mark = {0};
    int rc = store_get_artefact(store, study, EVEN_DRAWS_ARTEFACT, &mark, err);
    if (rc == 0)
        rc = store_next_to_upgrade(store, &first_old, err);
    ((project_t *)project)->model.draws_evenly = mark.len > 0 || (first_old && study >= first_old);
    buf_free(&mark);
    return rc;
}

static int upgrade_study(upgrade_t *u, const project_t *present) {
    strings_t lines = {0};
    manifest_t manifest = {0};
    split_lines(u->study->manifest, &lines);

    buf_t reads = {0};
    bool has_its_models = false;
    err_t ignored;
    snapshot_t *snapshot = snapshot_unpack(u->study->snapshot, u->study->snapshot_size, &ignored);
    if (snapshot) {
        u->old_dir = xstrdup(snapshot_dir(snapshot));
        take_tracked(snapshot, &lines, present->dir, &reads);
        u->project = load_old_project(snapshot, &has_its_models);
    }
    if (u->project && is_sample_with_priors(&u->project->model))
        note_even_draws(u);
    /* It is not known what else was read, or which tasks read the map. */
    reads_add(&reads, &(read_t){.kind = READ_UNKNOWN});
    if (u->project && has_part(&lines, "section", "state")) {
        hash_t hash = hash_bytes(u->project->state, strlen(u->project->state));
        reads_add(&reads, &(read_t){.kind = READ_STATE, .state.hash = hash});
    }

    /* The report finds a study's lists of entries by their keys. */
    bool needs_keys = u->depth >= UPGRADE_KEYS || has_lists(u->project);
    int rc = u->project && needs_keys ? rekey_study(u, &lines, has_its_models) : 0;

    convert_manifest(&lines, u->project, &manifest.text);
    if (u->project && u->project->version == 1)
        go_on_if_unchanged(present, &manifest.text);
    hash_text_t fingerprint = hash_text(manifest_hash(&manifest));
    hash_text_t cut_key = u->project ? identity_cut_key(u->project) : (hash_text_t){""};
    study_t upgraded = {.id = u->study->id,
                        .fingerprint = fingerprint.text,
                        .manifest = buf_text(&manifest.text),
                        .cut_key = cut_key.text};
    long id = ledger_put(u->store, upgraded.id, "any", buf_text(&reads));
    if (rc == 0)
        rc = store_upgrade_study(u->store, &upgraded, needs_keys ? id : 0, u->err);

    project_destroy(u->project);
    free(u->old_dir);
    buf_free(&reads);
    buf_free(&manifest.text);
    strings_free(&lines);
    return rc;
}

int upgrade_studies(store_t *store, const project_t *project, const char *out_dir,
                    upgrade_depth_t depth, err_t *err) {
    for (int count = 0;; count++) {
        long id;
        if (store_next_to_upgrade(store, &id, err) < 0)
            return -1;
        if (id == 0)
            return count;

        study_t study;
        int rc = store_get_study(store, STUDY_BY_ID, number_text((double)id).text, &study, err);
        upgrade_t u = {
            .store = store, .out_dir = out_dir, .depth = depth, .study = &study, .err = err};
        if (rc == 0 && study.id)
            rc = upgrade_study(&u, project);
        else if (rc == 0)
            rc = store_upgrade_study(store, &(study_t){.id = id}, 0, err);
        study_clear(&study);
        if (rc < 0)
            return -1;
    }
}
