/* From a model down to its tasks. */
#include <math.h>
#include <stdlib.h>

#include "load/load.h"
#include "tree/tree.h"
#include "util/text.h"

bool tree_lookup_vars(void *vars, const char *name, value_t *value) {
    const value_t *found = vars_find(vars, name);
    if (found)
        *value = *found;
    return found;
}

static int derive(tree_t *t, err_t *err) {
    const model_spec_t *m = &t->project->model;
    int rc = 0;
    for (int i = 0; i < m->derived_count; i++) {
        value_t value = {.number = NAN};
        if (rc == 0 && expr_eval(m->derived[i].expr, tree_lookup_vars, &t->vars, &value, err) < 0)
            rc = -1;
        else if (rc == 0 && !value.text && !isfinite(value.number))
            rc = errf(err, "the derived value '%s' is not a finite number", m->derived[i].name);
        t->vars.items[t->vars.count++] = (named_t){m->derived[i].name, value};
    }
    /* A constraint may be there to keep a derived value from going wrong, so it has the last word.
     */
    for (int i = 0; i < m->constraint_count; i++) {
        value_t holds;
        if (expr_eval(m->constraints[i], tree_lookup_vars, &t->vars, &holds, err) < 0)
            return -1;
        if (!holds.text && (holds.number == 0 || isnan(holds.number)))
            return err_set(err, "the constraint '%s' does not hold", expr_text(m->constraints[i])),
                   1;
    }
    return rc;
}

int tree_init(tree_t *t, const project_t *project, const cut_t *cuts, long model,
              const value_t *parameters, err_t *err) {
    const model_spec_t *m = &project->model;
    *t = (tree_t){
        .project = project, .cuts = cuts, .root = {.id = {{model, -1, -1, -1, -1}}, .waiting = 1}};
    t->vars.items = xcalloc((size_t)m->parameter_count + (size_t)m->derived_count, sizeof(named_t));
    for (int i = 0; i < m->parameter_count; i++)
        t->vars.items[t->vars.count++] = (named_t){m->parameters[i].name, parameters[i]};
    int rc = derive(t, err);
    buf_t json = {0};
    buf_putc(&json, '{');
    vars_json(&t->vars, &json);
    buf_putc(&json, '}');
    t->vars_json = buf_take(&json);
    return rc;
}

static void clear_node(node_t *node) {
    for (int i = 0; i < node->child_count; i++)
        clear_node(&node->children[i]);
    free(node->children);
    result_clear(&node->result);
}

void tree_clear(tree_t *t) {
    clear_node(&t->root);
    arena_clear(&t->arena);
    free(t->vars.items);
    free(t->vars_json);
    *t = (tree_t){0};
}

static const scan_t *scan_of(const tree_t *t, const node_t *node) {
    return &t->project->scans[node->id.at[LEVEL_SCAN]];
}

static const entries_t *entries_below(const tree_t *t, const node_t *node) {
    if (node->level == LEVEL_SCAN)
        return scan_of(t, node)->symmetry;
    if (node->level != LEVEL_SYMMETRY)
        return NULL;
    return node->entry && node->entry->emitter ? node->entry->emitter : scan_of(t, node)->emitter;
}

const char *tree_list_file(const tree_t *t, const node_t *node) {
    const entries_t *entries = entries_below(t, node);
    return entries ? entries->from : NULL;
}

typedef struct {
    const tree_t *tree;
    const node_t *node;
    number_text_t index;
} weighing_t;

static bool weight_lookup(void *context, const char *name, value_t *value) {
    weighing_t *w = context;
    for (const node_t *node = w->node; node->parent; node = node->parent) {
        size_t n = strlen(level_names[node->level]);
        if (strncmp(name, level_names[node->level], n) != 0 || name[n] != '.')
            continue;
        w->index = number_text((double)node->id.at[node->level]);
        *value = (value_t){.text = node->entry ? node->entry->name : w->index.text};
        return streq(name + n, ".name") ||
               (node->entry && tree_lookup_vars((void *)&node->entry->vars, name + n + 1, value));
    }
    return tree_lookup_vars((void *)&w->tree->vars, name, value);
}

int tree_weigh(const tree_t *t, node_t *node, err_t *err) {
    node->weight = 1;
    if (!node->entry || !node->entry->weight)
        return 0;
    if (expr_number(node->entry->weight, weight_lookup, &(weighing_t){.tree = t, .node = node},
                    &node->weight, err) < 0)
        return errf(err, "the weight of %s '%s': %s", level_names[node->level], node->entry->name,
                    err->text);
    if (node->weight < 0 && node->level != LEVEL_EMITTER)
        return errf(err, "the weight of %s '%s' is negative", level_names[node->level],
                    node->entry->name);
    return 0;
}

int tree_expand(tree_t *t, node_t *node, const char *list, err_t *err) {
    const entries_t *entries = entries_below(t, node);
    level_t level = node->level + 1;
    if (entries && entries->from &&
        !(entries = load_entries_text(entries->from, list, level, &t->arena, err)))
        return -1;
    int count = entries               ? entries->count
                : level == LEVEL_SCAN ? t->project->scan_count
                                      : t->cuts[node->id.at[LEVEL_SCAN]].count;
    if ((t->leaves += count - (level > LEVEL_SCAN)) > MAX_TASKS_PER_MODEL)
        return errf(err, "the model has more tasks than the limit of %d", MAX_TASKS_PER_MODEL);
    node->children = xcalloc((size_t)count, sizeof *node->children);
    node->child_count = node->waiting = count;
    for (int i = 0; i < count; i++) {
        node_t *child = &node->children[i];
        *child = (node_t){.parent = node, .level = level, .id = node->id, .waiting = 1};
        child->id.at[level] = i;
        child->entry = level == LEVEL_SCAN         ? &t->project->scans[i].entry
                       : entries && entries->items ? &entries->items[i]
                                                   : NULL;
        if (tree_weigh(t, child, err) < 0)
            return -1;
    }
    return 0;
}

void tree_subject_json(const tree_t *t, const node_t *node, buf_t *out) {
    if (node->parent)
        tree_subject_json(t, node->parent, out);
    if (node->level == LEVEL_MODEL)
        json_put_raw(out, "model", t->vars_json);
    if (node->level == LEVEL_MODEL || node->level == LEVEL_REGION)
        return;
    json_key(out, level_names[node->level]);
    buf_puts(out, "{\"name\":");
    if (node->entry)
        json_string(out, node->entry->name);
    else {
        buf_putc(out, '"');
        buf_int(out, node->id.at[node->level]);
        buf_putc(out, '"');
    }
    if (node->entry && node->entry->vars.count) {
        buf_putc(out, ',');
        vars_json(&node->entry->vars, out);
    }
    buf_putc(out, '}');
}

const slice_t *tree_slice(const tree_t *t, const node_t *node) {
    const cut_t *cut = &t->cuts[node->id.at[LEVEL_SCAN]];
    return node->level == LEVEL_REGION ? &cut->slices[node->id.at[LEVEL_REGION]] : &cut->whole;
}

void tree_task_json(const tree_t *t, const node_t *node, int attempt, buf_t *out) {
    buf_puts(out, "{\"version\":1,\"id\":{");
    for (int level = 0; level < LEVELS; level++)
        json_put_long(out, level_names[level], node->id.at[level]);
    buf_putc(out, '}');
    json_put_long(out, "attempt", attempt);
    json_put_long(out, "seed", id_seed(node->id, t->project->model.seed));
    tree_subject_json(t, node, out);
    if (node->level > LEVEL_MODEL) {
        buf_putc(out, ',');
        buf_puts(out, tree_slice(t, node)->json);
    }
    buf_putc(out, '}');
}
