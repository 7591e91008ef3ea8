/* The sections that shape the tree: scan, symmetry, emitter, region and prepare. */
#include <stdlib.h>

#include "load/loader.h"
#include "util/text.h"

static const char *const scan_keys[] = {
    "name",         "weight",    "vars",     "file",    "skip",   "after",      "delimiter",
    "decimal",      "transform", "columns",  "axes",    "window", "modulation", "scale",
    "point_weight", "rfactor",   "symmetry", "emitter", "region", "calculator", NULL};
static const char *const symmetry_keys[] = {"name", "weight", "vars", "emitter", NULL};
static const char *const emitter_keys[] = {"name", "weight", "vars", NULL};
static const char *const generated_keys[] = {"count", "from", NULL};
static const char *const region_keys[] = {"axis", "count", "size", NULL};

static const entries_t one_child = {.count = 1};

static const entries_t *load_entries(loader_t *l, const ynode_t *node, level_t level,
                                     const entries_t *otherwise);

static void load_entry(loader_t *l, const ynode_t *node, int index, entry_t *entry) {
    const ynode_t *vars = ynode_get(node, "vars");
    entry->name = load_text(l, ynode_get(node, "name"), arena_own(l->arena, xprintf("%d", index)));
    entry->weight = load_expr(l, ynode_get(node, "weight"));
    if (!load_map(l, vars, NULL))
        return;
    entry->vars.items = arena_calloc(l->arena, (size_t)vars->count, sizeof(named_t));
    Y_EACH (item, vars) {
        load_name(l, item->key, item->key_location);
        if (streq(item->key, "name"))
            load_fail(l, item->key_location,
                      "'name' is the entry's own key; move it out of 'vars'");
        entry->vars.items[entry->vars.count++] = (named_t){item->key, load_value(l, item)};
    }
}

static void check_distinct(loader_t *l, strings_t *names, location_t location, level_t level) {
    strings_sort(names);
    for (int i = 1; i < names->count; i++)
        if (streq(names->items[i - 1], names->items[i]))
            load_fail(l, location, "two %s entries are named '%s'; give each its own name",
                      level_names[level], names->items[i]);
    strings_free(names);
}

static void load_entry_list(loader_t *l, const ynode_t *node, level_t level, entries_t *entries) {
    int count;
    strings_t names = {0};
    load_items(node, &count);
    if (count == 0)
        load_fail(l, node->location, "the list of %s entries is empty; it needs at least one",
                  level_names[level]);
    entries->items = arena_calloc(l->arena, (size_t)count, sizeof(entry_t));
    LOAD_EACH (item, node) {
        if (!load_map(l, item, level == LEVEL_SYMMETRY ? symmetry_keys : emitter_keys))
            break;
        entry_t *entry = &entries->items[entries->count];
        load_entry(l, item, entries->count++, entry);
        entry->emitter = load_entries(l, ynode_get(item, "emitter"), LEVEL_EMITTER, NULL);
        strings_push(&names, xstrdup(entry->name));
    }
    check_distinct(l, &names, node->location, level);
}

static const entries_t *load_entries(loader_t *l, const ynode_t *node, level_t level,
                                     const entries_t *otherwise) {
    if (!node)
        return otherwise;
    entries_t *entries = arena_calloc(l->arena, 1, sizeof *entries);
    entries->location = node->location;
    if (node->kind == Y_SCALAR)
        load_fail(l, node->location, "'%s' must be a list of entries, {count: N} or {from: FILE}",
                  node->key);
    else if (node->kind == Y_LIST || ynode_get(node, "name") || ynode_get(node, "vars"))
        load_entry_list(l, node, level, entries);
    else if (load_map(l, node, generated_keys)) {
        entries->from = load_text(l, ynode_get(node, "from"), NULL);
        entries->count = (int)load_integer(l, ynode_get(node, "count"), 1, MAX_TASKS_PER_MODEL, 0);
        if (!entries->from == !entries->count)
            load_fail(l, node->location, "give either 'count' or 'from'");
    }
    return entries;
}

const entries_t *load_entries_text(const char *name, const char *text, level_t level,
                                   arena_t *arena, err_t *err) {
    loader_t l = {.arena = arena, .err = err};
    document_t *whole = arena_calloc(arena, 1, sizeof *whole);
    *whole = (document_t){.name = name, .text = ""};
    ynode_t list = {.kind = Y_LIST, .location = {whole, 1, 1}};
    for (int line = 0; *text; line++) {
        size_t length = strcspn(text, "\n");
        document_t *document = arena_calloc(arena, 1, sizeof *document);
        *document = (document_t){name, arena_strndup(arena, text, length), line};
        text += length + (text[length] != '\0');
        ynode_t *node = ynode_parse(document, arena, err);
        if (!node)
            return NULL;
        if (node->kind == Y_NULL)
            continue;
        *(list.last ? &list.last->next : &list.first) = node;
        list.last = node;
        list.count++;
    }
    const entries_t *entries = load_entries(&l, &list, level, NULL);
    return l.failed ? NULL : entries;
}

static region_spec_t load_region(loader_t *l, const ynode_t *node, region_spec_t otherwise) {
    if (load_is(node, "auto"))
        return (region_spec_t){.node = node};
    if (!load_map(l, node, region_keys))
        return otherwise;
    const ynode_t *count = ynode_get(node, "count"), *size = ynode_get(node, "size");
    if (count && size)
        load_fail(l, size->key_location, "give 'count' or 'size', not both");
    return (region_spec_t){
        .node = node,
        .axis = load_text(l, ynode_get(node, "axis"), NULL),
        .count = load_is(count, "auto") ? 0 : load_integer(l, count, 1, MAX_TASKS_PER_MODEL, 0),
        .size = load_integer(l, size, 1, MAX_POINTS, 0),
    };
}

static const program_t *load_calculator(loader_t *l, const ynode_t *node,
                                        const program_t *otherwise) {
    if (!node)
        return otherwise;
    program_t *program = arena_calloc(l->arena, 1, sizeof *program);
    load_program(l, node, false, program);
    return program;
}

/* Replaces in `scan` whatever `node` sets: the project's own sections, and then a scan's. */
static void load_branches(loader_t *l, const ynode_t *node, scan_t *scan) {
    scan->symmetry = load_entries(l, ynode_get(node, "symmetry"), LEVEL_SYMMETRY, scan->symmetry);
    scan->emitter = load_entries(l, ynode_get(node, "emitter"), LEVEL_EMITTER, scan->emitter);
    scan->region = load_region(l, ynode_get(node, "region"), scan->region);
    scan->calculator = load_calculator(l, ynode_get(node, "calculator"), scan->calculator);
}

static void load_scans(loader_t *l, const ynode_t *node, const scan_t *outer) {
    project_t *p = l->project;
    strings_t names = {0};
    int count;
    load_items(node, &count);
    p->scans = arena_calloc(l->arena, (size_t)count + 1, sizeof *p->scans);
    if (count == 0)
        p->scans[p->scan_count++] = *outer;
    LOAD_EACH (item, node) {
        if (!load_map(l, item, scan_keys))
            break;
        scan_t *scan = &p->scans[p->scan_count];
        *scan = *outer;
        scan->node = item;
        load_entry(l, item, p->scan_count++, &scan->entry);
        load_branches(l, item, scan);
        p->measured |= ynode_get(item, "file") != NULL;
        strings_push(&names, xstrdup(scan->entry.name));
    }
    if (node)
        check_distinct(l, &names, node->location, LEVEL_SCAN);
}

static void check_list_source(loader_t *l, const entries_t *entries, level_t level) {
    if (!entries || !entries->from)
        return;
    for (int i = 0; i < l->project->step_count; i++)
        if (l->project->steps[i].per < level &&
            text_index(entries->from, l->project->steps[i].produces) >= 0)
            return;
    load_fail(l, entries->location,
              "no prepare step above the %s level produces '%s'; add it to the 'produces' of one",
              level_names[level], entries->from);
}

static void check_scan(loader_t *l, const scan_t *scan) {
    if (!scan->calculator)
        load_required(l, l->project->root, "calculator", "{command: [./simulate, \"{{ x }}\"]}");
    else if (scan->calculator->in_project && l->project->step_count)
        load_fail(
            l, scan->calculator->node->key_location,
            "the products of prepare steps need a directory per task; write directory: scratch");
    check_list_source(l, scan->symmetry, LEVEL_SYMMETRY);
    check_list_source(l, scan->emitter, LEVEL_EMITTER);
    for (int i = 0; scan->symmetry->items && i < scan->symmetry->count; i++)
        check_list_source(l, scan->symmetry->items[i].emitter, LEVEL_EMITTER);
}

void load_tree(loader_t *l) {
    project_t *p = l->project;
    const ynode_t *prepare = ynode_get(p->root, "prepare");
    int count;
    load_items(prepare, &count);
    p->steps = arena_calloc(l->arena, (size_t)count, sizeof *p->steps);
    LOAD_EACH (item, prepare)
        load_program(l, item, true, &p->steps[p->step_count++]);
    scan_t outer = {.entry.name = "0", .symmetry = &one_child, .emitter = &one_child};
    load_branches(l, p->root, &outer);
    load_scans(l, ynode_get(p->root, "scan"), &outer);
    for (int i = 0; i < p->scan_count && !l->failed; i++)
        check_scan(l, &p->scans[i]);
}
