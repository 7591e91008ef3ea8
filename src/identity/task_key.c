/* A key is the hash of all that a task's result can depend on. Its id and its seed are left out
 * unless something reads them, so that a model which recurs under another number is not calculated
 * again. The order of the parts is fixed by the keys that are stored.
 */
#include "identity/task_key.h"

#include "util/text.h"

static void add_hash(hash_t hash, buf_t *out) {
    buf_add(out, &hash, sizeof hash);
}

/* Replicas are there to be seeded, even if only the task's JSON shows how. */
static void add_replicas(const project_t *p, const node_t *node, buf_t *out) {
    for (; node->parent; node = node->parent) {
        bool counted = !node->entry && node->level < LEVEL_REGION;
        if (counted && node->parent->child_count > 1)
            json_put_long(out, "replicas", p->model.seed);
    }
}

static void add_line_programs(const model_spec_t *model, task_id_t id, buf_t *out) {
    size_t row = (size_t)id.at[LEVEL_MODEL];
    if (model->line_programs && row < model->rows)
        add_hash(model->line_programs[row], out);
}

static void add_named_by_text(const project_t *p, const char *text, buf_t *out) {
    for (int i = 0; i < p->chosen_count; i++) {
        if (streq(p->chosen[i].text, text))
            add_hash(p->chosen[i].hash, out);
    }
}

static void add_named_by_vars(const project_t *p, const vars_t *vars, buf_t *out) {
    for (int i = 0; i < vars->count; i++) {
        value_t value = vars->items[i].value;
        if (value.text)
            add_named_by_text(p, value.text, out);
        else
            add_named_by_text(p, number_text(value.number).text, out);
    }
}

/* Adds the programs that the task's values name, as "fast" does in ./{{ method }}. */
static void add_chosen_programs(const tree_t *tree, const node_t *node, buf_t *out) {
    const project_t *p = tree->project;
    if (p->chosen_count == 0)
        return;

    for (; node; node = node->parent) {
        if (node->entry) {
            add_named_by_vars(p, &node->entry->vars, out);
            add_named_by_text(p, node->entry->name, out);
        } else if (!node->parent) {
            add_named_by_vars(p, &tree->vars, out);
        }
    }
}

static void add_id_and_seed(const project_t *p, const scan_t *scan, task_id_t id, buf_t *out) {
    for (int level = 0; level < LEVELS; level++) {
        if (scan->usage.id[level] || !scan->calculator->reuse)
            json_put_long(out, level_names[level], id.at[level]);
    }
    if (scan->usage.seed)
        json_put_long(out, "seed", id_seed(id, p->model.seed));
}

static void add_positions(const tree_t *tree, const node_t *node, buf_t *out) {
    add_hash(tree_slice(tree, node)->hash, out);

    /* A step above the regions sees all of the scan's positions, and its products may show that. */
    const project_t *p = tree->project;
    for (int i = 0; i < p->step_count; i++) {
        if (p->steps[i].per > LEVEL_MODEL && p->steps[i].per < LEVEL_REGION)
            add_hash(tree->cuts[node->id.at[LEVEL_SCAN]].whole.hash, out);
    }
}

hash_t task_key(const tree_t *tree, const node_t *node) {
    if (node->level == LEVEL_MODEL)
        return hash_bytes(tree_key_vars(tree), strlen(tree_key_vars(tree)));

    const project_t *p = tree->project;
    const scan_t *scan = &p->scans[node->id.at[LEVEL_SCAN]];
    buf_t text = {0};
    tree_subject_json(tree, node, &text);
    add_replicas(p, node, &text);
    add_line_programs(&p->model, node->id, &text);
    add_chosen_programs(tree, node, &text);
    add_id_and_seed(p, scan, node->id, &text);
    if (node->level != LEVEL_REGION)
        json_put_string(&text, "list", tree_list_file(tree, node));
    add_hash(scan->identity, &text);
    add_positions(tree, node, &text);

    hash_t key = hash_bytes(text.data, text.len);
    buf_free(&text);
    return key;
}
