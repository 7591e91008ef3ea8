#include "identity/task_key.h"

#include "util/text.h"

static void add_chosen(const project_t *p, value_t value, buf_t *out) {
    number_text_t number = value.text ? (number_text_t){""} : number_text(value.number);
    for (int i = 0; i < p->chosen_count; i++)
        if (streq(p->chosen[i].text, value.text ? value.text : number.text))
            buf_add(out, &p->chosen[i].hash, sizeof(hash_t));
}

/* The programs that the task's values name. */
static void add_programs(const tree_t *t, const node_t *node, buf_t *out) {
    const model_spec_t *model = &t->project->model;
    if (model->line_programs && (size_t)node->id.at[LEVEL_MODEL] < model->rows)
        buf_add(out, &model->line_programs[node->id.at[LEVEL_MODEL]], sizeof(hash_t));
    for (; node && t->project->chosen_count; node = node->parent) {
        const vars_t *vars = node->entry ? &node->entry->vars : node->parent ? NULL : &t->vars;
        for (int i = 0; vars && i < vars->count; i++)
            add_chosen(t->project, vars->items[i].value, out);
        if (node->entry)
            add_chosen(t->project, (value_t){.text = node->entry->name}, out);
    }
}

hash_t task_key(const tree_t *t, const node_t *node) {
    if (node->level == LEVEL_MODEL)
        return hash_bytes(t->vars_json, strlen(t->vars_json));
    const scan_t *scan = &t->project->scans[node->id.at[LEVEL_SCAN]];
    const model_spec_t *model = &t->project->model;
    buf_t text = {0};
    tree_subject_json(t, node, &text);
    /* Replicas are there to be seeded, even if only the task's JSON shows how. */
    for (const node_t *above = node; above->parent; above = above->parent)
        if (!above->entry && above->level < LEVEL_REGION && above->parent->child_count > 1)
            json_put_long(&text, "replicas", model->seed);
    add_programs(t, node, &text);
    for (int level = 0; level < LEVELS; level++)
        if (scan->usage.id[level] || !scan->calculator->reuse)
            json_put_long(&text, level_names[level], node->id.at[level]);
    if (scan->usage.seed)
        json_put_long(&text, "seed", id_seed(node->id, t->project->model.seed));
    if (node->level != LEVEL_REGION)
        json_put_string(&text, "list", tree_list_file(t, node));
    buf_add(&text, &scan->identity, sizeof(hash_t));
    buf_add(&text, &tree_slice(t, node)->hash, sizeof(hash_t));
    /* A step above the regions sees all of the scan's positions, and its products may show that. */
    for (int i = 0; i < t->project->step_count; i++)
        if (t->project->steps[i].per > LEVEL_MODEL && t->project->steps[i].per < LEVEL_REGION)
            buf_add(&text, &t->cuts[node->id.at[LEVEL_SCAN]].whole.hash, sizeof(hash_t));
    hash_t key = hash_bytes(text.data, text.len);
    buf_free(&text);
    return key;
}
