/* From a model down to its tasks: each node's children, and their weights. */
#include "data/number.h"
#include "load/load.h"
#include "tree/tree.h"
#include "util/text.h"

/* What a weight may name: the model's values, and those of its node and the nodes above. */
typedef struct {
    const tree_t *tree;
    const node_t *node;
    number_text_t replica_name; /* has to outlive the lookup */
} weight_scope_t;

/* The "z" of "emitter.z", or NULL if the name does not start with this level's. */
static const char *member_of(level_t level, const char *name) {
    size_t length = strlen(level_names[level]);
    if (strncmp(name, level_names[level], length) != 0 || name[length] != '.')
        return NULL;
    return name + length + 1;
}

static const char *name_of(weight_scope_t *scope, const node_t *node) {
    if (node->entry)
        return node->entry->name;
    scope->replica_name = number_text((double)node->id.at[node->level]);
    return scope->replica_name.text;
}

static bool weight_lookup(void *context, const char *name, value_t *value) {
    weight_scope_t *scope = context;
    for (const node_t *node = scope->node; node->parent; node = node->parent) {
        const char *member = member_of(node->level, name);
        if (!member)
            continue;
        if (streq(member, "name")) {
            *value = (value_t){.text = name_of(scope, node)};
            return true;
        }
        return node->entry && tree_lookup_vars((void *)&node->entry->vars, member, value);
    }
    return tree_lookup_vars((void *)&scope->tree->vars, name, value);
}

int tree_weigh(const tree_t *t, node_t *node, err_t *err) {
    const entry_t *entry = node->entry;
    node->weight = 1;
    if (!entry || !entry->weight)
        return 0;

    const char *level = level_names[node->level];
    weight_scope_t scope = {.tree = t, .node = node};
    if (expr_number(entry->weight, weight_lookup, &scope, &node->weight, err) < 0)
        return errf(err, "the weight of %s '%s': %s", level, entry->name, err->text);

    /* Emitters are summed, so one may be subtracted. The other levels are averaged. */
    if (node->weight < 0 && node->level != LEVEL_EMITTER)
        return errf(err, "the weight of %s '%s' is negative", level, entry->name);
    return 0;
}

static const scan_t *scan_of(const tree_t *t, const node_t *node) {
    return &t->project->scans[node->id.at[LEVEL_SCAN]];
}

/* A scan's symmetries or a symmetry's emitters; NULL at the other levels. */
static const entries_t *entries_below(const tree_t *t, const node_t *node) {
    if (node->level == LEVEL_SCAN)
        return scan_of(t, node)->symmetry;
    if (node->level != LEVEL_SYMMETRY)
        return NULL;
    if (node->entry && node->entry->emitter)
        return node->entry->emitter;
    return scan_of(t, node)->emitter;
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
            .entry = entry_of_child(t, node, entries, i),
        };
        child->id.at[level] = i;
        if (tree_weigh(t, child, err) < 0)
            return -1;
    }
    return 0;
}
