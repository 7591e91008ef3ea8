#include "load/tree.h"

#include "load/each.h"
#include "load/entries.h"
#include "load/extra.h"
#include "load/output.h"
#include "load/program.h"
#include "load/region.h"
#include "load/setting.h"
#include "load/stored.h"
#include "load/table_form.h"
#include "util/text.h"

/* The keys from `file` on are read by scan_data.c and the files that it calls. */

/* A level that the project leaves out has one nameless entry. */
static const entries_t one_child = {.count = 1};

static void load_steps(loader_t *l, const ynode_t *list) {
    project_t *p = l->project;
    p->steps = arena_calloc(l->arena, (size_t)setting_count(list), sizeof *p->steps);
    LOAD_EACH (item, list)
        load_step(l, item, &p->steps[p->step_count++]);

    bool after_model_step = false;
    for (int i = 0; i < p->step_count; i++) {
        const program_t *step = &p->steps[i];
        if (step->per_study && after_model_step)
            loader_fail(l, step->node->location,
                        "a step per study runs before those per model; move it above them");
        if (step->per == LEVEL_MODEL && !step->per_study)
            after_model_step = true;
    }
}

/* Replaces in `scan` whatever `node` sets: the project's own sections, and then a scan's. */
static void load_branches(loader_t *l, const ynode_t *node, scan_t *scan) {
    scan->symmetry = load_entries(l, ynode_get(node, "symmetry"), LEVEL_SYMMETRY, scan->symmetry);
    scan->emitter = load_entries(l, ynode_get(node, "emitter"), LEVEL_EMITTER, scan->emitter);
    scan->region = load_region(l, ynode_get(node, "region"), scan->region);

    const ynode_t *calculator = ynode_get(node, "calculator");
    if (calculator)
        scan->calculator = load_calculator(l, calculator);
}

/* `name` is that from `each`, or NULL. Returns the one that the scan has. */
static const char *add_scan(loader_t *l, const ynode_t *item, const char *name,
                            const scan_t *defaults) {
    project_t *p = l->project;
    scan_t *scan = &p->scans[p->scan_count];
    *scan = *defaults;
    scan->node = item;
    load_entry(l, item, p->scan_count, &scan->entry);
    if (name)
        scan->entry.name = name;
    load_branches(l, item, scan);
    scan->asked.extras = extra_count_told(scan); /* for workers, which load no data */
    p->scan_count++;
    if (ynode_get(item, "file"))
        p->measured = true;
    return scan->entry.name;
}

static void load_scans(loader_t *l, const ynode_t *list, const scan_t *defaults) {
    project_t *p = l->project;
    int count = setting_count(list);
    if (count == 0) {
        p->scans = arena_own(l->arena, xmemdup(defaults, sizeof *defaults));
        p->scan_count = 1;
        return;
    }

    const char *const **each = arena_calloc(l->arena, (size_t)count, sizeof *each);
    int index = 0;
    size_t total = 0;
    LOAD_EACH (item, list) {
        if (!setting_map(l, item, scan_keys))
            break;
        each[index] = load_each(l, item, index);
        for (int k = 0; k == 0 || (each[index] && each[index][k]); k++)
            total++;
        index++;
    }

    strings_t names = {0};
    p->scans = arena_calloc(l->arena, total, sizeof *p->scans);
    LOAD_EACH (item, list) {
        if (index-- == 0 || l->failed)
            break;
        const char *const *own = *each++;
        for (int k = 0; k == 0 || (own && own[k] && !l->failed); k++)
            strings_push(&names, xstrdup(add_scan(l, item, own ? own[k] : NULL, defaults)));
    }

    load_check_distinct(l, &names, list->location, LEVEL_SCAN);
    strings_free(&names);
}

/* Entries that come `from` a file need a step that has made it by the time they are wanted. */
static void check_list_is_produced(loader_t *l, const entries_t *entries, level_t level) {
    if (!entries || !entries->from)
        return;

    for (int i = 0; i < l->project->step_count; i++) {
        const program_t *step = &l->project->steps[i];
        if (step->per < level && text_index(entries->from, step->produces) >= 0)
            return;
    }
    loader_fail(l, entries->location,
                "no prepare step above the %s level produces '%s'; add it to the 'produces' of one",
                level_names[level], entries->from);
}

/* Dates in the output count as the measurement's do, but may have a format of their own. */
static void share_time(loader_t *l, scan_t *scan) {
    time_scale_t time = load_table_form(l, scan->node).time;
    const time_scale_t *own = &scan->output->form.time;
    const ynode_t *node = ynode_get(scan->output->node, "time");
    if ((ynode_get(node, "origin") && own->origin != time.origin) ||
        (ynode_get(node, "unit") && own->unit != time.unit))
        loader_fail(l, node->location,
                    "the same date would become different numbers in the output and in its scan; "
                    "give 'origin' and 'unit' in the scan alone");
    if (own->format)
        time.format = own->format;

    output_spec_t *timed = arena_own(l->arena, xmemdup(scan->output, sizeof *timed));
    timed->form.time = time;
    scan->output = timed;
}

static void choose_output(loader_t *l, scan_t *scan) {
    const ynode_t *node = ynode_get(scan->node, "output");
    scan->output = &scan->calculator->output;
    if (node && scan->calculator->persistent)
        loader_fail(l, node->key_location,
                    "a persistent calculator answers each task in JSON; remove 'output'");

    if (node) {
        output_spec_t *own = arena_calloc(l->arena, 1, sizeof *own);
        load_output(l, node, own);
        own->own_grid = scan->calculator->output.own_grid;
        own->may_miss = scan->calculator->output.may_miss;
        scan->output = own;
    }
    if (ynode_get(scan->node, "time"))
        share_time(l, scan);
}

static void check_scan(loader_t *l, const scan_t *scan) {
    if (!scan->calculator)
        setting_required(l, l->project->root, "calculator", "{command: [./simulate, \"{{ x }}\"]}");
    else if (scan->calculator->in_project && l->project->step_count)
        loader_fail(
            l, scan->calculator->node->key_location,
            "the products of prepare steps need a directory per task; write directory: scratch");

    check_list_is_produced(l, scan->symmetry, LEVEL_SYMMETRY);
    check_list_is_produced(l, scan->emitter, LEVEL_EMITTER);
    if (!scan->symmetry->items)
        return;
    for (int i = 0; i < scan->symmetry->count; i++)
        check_list_is_produced(l, scan->symmetry->items[i].emitter, LEVEL_EMITTER);
}

void load_tree(loader_t *l) {
    project_t *p = l->project;
    load_steps(l, ynode_get(p->root, "prepare"));

    scan_t defaults = {.entry.name = "0", .symmetry = &one_child, .emitter = &one_child};
    load_branches(l, p->root, &defaults);
    load_scans(l, ynode_get(p->root, "scan"), &defaults);

    for (int i = 0; i < p->scan_count && !l->failed; i++)
        check_scan(l, &p->scans[i]);
    for (int i = 0; i < p->scan_count && !l->failed; i++)
        choose_output(l, &p->scans[i]);
    for (int i = project_program_count(p) - 1; i >= 0 && !l->failed; i--)
        ((program_t *)project_program(p, i))->index = i;
    for (int i = 0; i < p->scan_count && !l->failed; i++)
        stored_share_dates(p, &p->scans[i]);
}
