/* A key is the hash of all that a program is told: the text that its templates give, the values
 * that it reads from its JSON, and the key of the step before it, which stands for the products
 * that it gets. Its id and its seed are left out unless something reads them, so that a model which
 * recurs under another number is not calculated again. What the program then reads by itself is no
 * part of the key, and stands in the list of reads.h.
 */
#include "identity/task_key.h"

#include "identity/task_files.h"
#include "identity/tracking.h"
#include "project/reading.h"
#include "tree/scope.h"
#include "util/text.h"

#include <stdlib.h>

static void add_hash(hash_t hash, buf_t *out) {
    buf_add(out, &hash, sizeof hash);
}

static hash_t take_hash(buf_t *text) {
    hash_t hash = hash_bytes(buf_text(text), text->len);
    buf_free(text);
    return hash;
}

typedef struct {
    const project_t *project;
    buf_t *out;
} file_adder_t;

static void add_file(void *context, const char *path, const char *copy) {
    const file_adder_t *adder = context;
    tracked_state_t state = {0};
    tracking_find(adder->project, path, &state);
    json_put_string(adder->out, "file", tracking_name(adder->project, path));
    json_put_string(adder->out, "copy", copy);
    add_hash(state.hash, adder->out);
}

static void add_files(const tree_t *tree, const node_t *node, const program_t *program,
                      buf_t *out) {
    task_files_each(tree, node, program, add_file, &(file_adder_t){tree->project, out});
}

/* Returns whether it could be rendered. */
static bool add_rendered(scope_t *scope, const template_t *template, buf_t *out) {
    buf_t text = {0};
    err_t ignored;
    int rc = template_render(template, scope_lookup_task, scope, &text, NULL, &ignored);
    add_hash(take_hash(&text), out);
    return rc == 0;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const named_template_t *)a)->name, ((const named_template_t *)b)->name);
}

static bool add_named(scope_t *scope, const char *kind, const named_template_t *list, int count,
                      buf_t *out) {
    if (count == 0)
        return true;
    named_template_t *sorted = xmemdup(list, (size_t)count * sizeof *list);
    qsort(sorted, (size_t)count, sizeof *sorted, compare_names);
    bool all = true;
    for (int i = 0; i < count; i++) {
        json_put_string(out, kind, sorted[i].name);
        all = add_rendered(scope, sorted[i].template, out) && all;
    }
    free(sorted);
    return all;
}

static bool add_templates(scope_t *scope, const program_t *program, buf_t *out) {
    bool all = true;
    for (int i = 0; i < program->argc; i++)
        all = add_rendered(scope, program->command[i], out) && all;
    all = add_named(scope, "env", program->env, program->env_count, out) && all;
    return add_named(scope, "input", program->inputs, program->input_count, out) && all;
}

static int compare_vars(const void *a, const void *b) {
    return strcmp(((const named_t *)a)->name, ((const named_t *)b)->name);
}

static void add_whole_entry(const node_t *node, buf_t *out) {
    if (!node->entry) {
        json_put_long(out, "replica", node->id.at[node->level]);
        return;
    }
    json_put_string(out, level_names[node->level], node->entry->name);
    vars_t vars = node->entry->vars;
    if (vars.count == 0)
        return;
    vars.items = xmemdup(vars.items, (size_t)vars.count * sizeof *vars.items);
    qsort(vars.items, (size_t)vars.count, sizeof *vars.items, compare_vars);
    vars_json(&vars, out);
    free(vars.items);
}

static void add_used_values(scope_t *scope, const program_t *program, buf_t *out) {
    if (program->uses.all)
        tree_subject_json(scope->tree, scope->node, out);
    for (int i = 0; i < program->uses.name_count; i++) {
        value_t value;
        if (!scope_lookup_task(scope, program->uses.names[i], &value))
            continue;
        json_key(out, program->uses.names[i]);
        value_json(value, out);
    }
    for (const node_t *node = scope->node; node->parent; node = node->parent)
        if (node->level != LEVEL_REGION && program_uses(program, level_names[node->level]))
            add_whole_entry(node, out);
}

static void add_used_id(const tree_t *tree, const node_t *node, const program_t *program,
                        buf_t *out) {
    bool runs_every_time = !program->produces && !program->reuse;
    for (int level = 0; level < LEVELS; level++)
        if (program->uses.usage.id[level] || runs_every_time)
            json_put_long(out, level_names[level], node->id.at[level]);
    if (program->uses.usage.seed || tree_is_replica(node))
        json_put_long(out, "seed", tree_seed(tree, node));
}

/* `node` is the one at which the program runs. */
static void add_seen(const tree_t *tree, const node_t *node, const program_t *program, buf_t *out) {
    const uses_t *uses = &program->uses;
    scope_t scope = {.tree = tree, .node = node, .program = program};
    add_hash(program->identity, out);
    add_files(tree, node, program, out);
    /* What a later attempt would see shows only in the values. */
    bool text_tells_all = add_templates(&scope, program, out) &&
                          !program_uses(program, "task.attempt") &&
                          !program_uses(program, "task.resumed");
    if (uses->reads_json || !text_tells_all)
        add_used_values(&scope, program, out);
    if (program->per_study)
        return;

    add_used_id(tree, node, program, out);
    if (node->level != LEVEL_MODEL && (uses->all || uses->usage.positions))
        add_hash(tree_slice(tree, node)->hash, out);
}

hash_t task_key_steps(const tree_t *tree, const node_t *node, hash_t *keys) {
    const project_t *p = tree->project;
    hash_t last = {0};
    if (node->parent && p->step_count)
        last = task_key_steps(tree, node->parent, keys);
    for (int i = 0; i < p->step_count; i++) {
        if (p->steps[i].per != node->level)
            continue;
        buf_t text = {0};
        add_hash(last, &text);
        add_seen(tree, node, &p->steps[i], &text);
        last = take_hash(&text);
        if (keys)
            keys[i] = last;
    }
    return last;
}

hash_t task_key(const tree_t *tree, const node_t *node) {
    if (node->level == LEVEL_MODEL)
        return hash_bytes(tree->vars_json, strlen(tree->vars_json));

    buf_t text = {0};
    add_hash(task_key_steps(tree, node, NULL), &text);
    if (node->level == LEVEL_REGION)
        add_seen(tree, node, tree_scan(tree, node)->calculator, &text);
    else
        json_put_string(&text, "list", tree_list_file(tree, node));
    return take_hash(&text);
}

long task_reading(const tree_t *tree, const node_t *node) {
    const scan_t *scan = tree_scan(tree, node);
    scope_t scope = {.tree = tree, .node = node};
    reading_t reading;
    err_t ignored;
    reading_render(&reading, scan->output, scope_lookup_task, &scope, &ignored);
    buf_t text = {0};
    reading_describe(&reading, &text);
    reading_clear(&reading);
    json_put_long(&text, "own_grid", scan->shaping.own_grid);
    if (scan->shaping.own_grid && scan->is_cropped)
        buf_add(&text, &scan->crop, sizeof scan->crop);
    add_hash(tree_slice(tree, node)->hash, &text);
    long hash = (long)(hash_word(text.data, text.len, 0) >> 1) | 1;
    buf_free(&text);
    return hash;
}
