/* From a model down to its tasks: each node's children, and their weights. */
#include <stdlib.h>

#include "load/load.h"
#include "tree/scope.h"
#include "util/text.h"

/* A node whose entry has templates gets a copy of its own, to hold their values. */
static const entry_t *entry_for_node(const entry_t *entry, arena_t *arena) {
    if (!entry || !entry->templates)
        return entry;
    entry_t *copy = arena_own(arena, xmemdup(entry, sizeof *entry));
    size_t size = (size_t)entry->vars.count * sizeof *entry->vars.items;
    copy->vars.items = arena_own(arena, xmemdup(entry->vars.items, size));
    return copy;
}

static int fill_var(scope_t *scope, const template_t *template, value_t *var, arena_t *arena,
                    err_t *err) {
    buf_t text = {0};
    value_t value;
    int rc = template_value(template, scope_lookup, scope, &text, &value, err);
    bool is_as_before = value.text && var->text && streq(value.text, var->text);
    if (rc == 0 && !is_as_before) {
        if (value.text)
            value.text = arena_own(arena, xstrdup(value.text));
        *var = value;
    }
    buf_free(&text);
    return rc;
}

int tree_weigh(const tree_t *t, node_t *node, arena_t *arena, err_t *err) {
    const entry_t *entry = node->entry;
    node->weight = 1;
    if (!entry)
        return 0;

    const char *level = level_names[node->level];
    scope_t scope = {.tree = t, .node = node};
    for (int i = 0; entry->templates && i < entry->vars.count; i++) {
        named_t *var = &entry->vars.items[i];
        if (entry->templates[i] &&
            fill_var(&scope, entry->templates[i], &var->value, arena, err) < 0)
            return errf(err, "'%s' of %s '%s': %s", var->name, level, entry->name, err->text);
    }
    if (!entry->weight)
        return 0;
    if (expr_number(entry->weight, scope_lookup, &scope, &node->weight, err) < 0)
        return errf(err, "the weight of %s '%s': %s", level, entry->name, err->text);

    /* Emitters are summed, so one may be subtracted. The other levels are averaged. */
    if (node->weight < 0 && node->level != LEVEL_EMITTER)
        return errf(err, "the weight of %s '%s' is negative", level, entry->name);
    return 0;
}

int tree_lone_scan(const tree_t *t, int scan, node_t *node, arena_t *arena, err_t *err) {
    *node = (node_t){
        .parent = (node_t *)&t->root,
        .level = LEVEL_SCAN,
        .id = t->root.id,
        .entry = entry_for_node(&t->project->scans[scan].entry, arena),
    };
    node->id.at[LEVEL_SCAN] = scan;
    return tree_weigh(t, node, arena, err);
}

/* A scan's symmetries or a symmetry's emitters; NULL at the other levels. */
static const entries_t *entries_below(const tree_t *t, const node_t *node) {
    if (node->level == LEVEL_SCAN)
        return tree_scan(t, node)->symmetry;
    if (node->level != LEVEL_SYMMETRY)
        return NULL;
    if (node->entry && node->entry->emitter)
        return node->entry->emitter;
    return tree_scan(t, node)->emitter;
}

const char *tree_list_file(const tree_t *t, const node_t *node) {
    const entries_t *entries = entries_below(t, node);
    return entries ? entries->from : NULL;
}

static int count_children(const tree_t *t, const node_t *node, const entries_t *entries) {
    if (entries)
        return entries->count;
    if (node->level == LEVEL_MODEL)
        return t->project->scan_count;
    return t->cuts[node->id.at[LEVEL_SCAN]].count;
}

static const entry_t *entry_of_child(const tree_t *t, const node_t *node, const entries_t *entries,
                                     int index) {
    if (node->level == LEVEL_MODEL)
        return &t->project->scans[index].entry;
    if (entries && entries->items)
        return &entries->items[index];
    return NULL;
}

/* Each leaf will be at least one task, so too many are refused before they are allocated. */
static int count_leaves(tree_t *t, const node_t *node, int children, err_t *err) {
    t->leaves += children;
    if (node->level != LEVEL_MODEL)
        t->leaves--; /* the node itself is no leaf any more */
    if (t->leaves > MAX_TASKS_PER_MODEL)
        return errf(err, "the model has more tasks than the limit of %d", MAX_TASKS_PER_MODEL);
    return 0;
}

int tree_expand(tree_t *t, node_t *node, const char *list, err_t *err) {
    level_t level = node->level + 1;
    const entries_t *entries = entries_below(t, node);
    if (entries && entries->from) {
        entries = load_entries_text(entries->from, list, level, &t->arena, err);
        if (!entries)
            return -1;
    }

    int count = count_children(t, node, entries);
    if (count_leaves(t, node, count, err) < 0)
        return -1;

    node->children = xcalloc((size_t)count, sizeof *node->children);
    node->child_count = count;
    node->waiting = count;
    for (int i = 0; i < count; i++) {
        node_t *child = &node->children[i];
        *child = (node_t){
            .parent = node,
            .waiting = 1,
            .level = level,
            .id = node->id,
            .entry = entry_for_node(entry_of_child(t, node, entries, i), &t->arena),
        };
        child->id.at[level] = i;
        if (tree_weigh(t, child, &t->arena, err) < 0)
            return -1;
    }
    return 0;
}
