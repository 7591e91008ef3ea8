/* taskfarm check. */
#include <stdlib.h>

#include "cli/preview.h"
#include "fit/modulation.h"
#include "fit/rfactor.h"
#include "search/search.h"

static void print_entries(const char *level, const entries_t *entries) {
    say(stdout, "    %s: ", level);
    if (entries->from)
        say(stdout, "from %s", entries->from);
    else
        say(stdout, "%d", entries->count);
    for (int i = 0; entries->items && i < entries->count && i < 8; i++)
        say(stdout, "%s%s%s", i ? ", " : " (", entries->items[i].name,
            i + 1 == entries->count ? ")"
            : i == 7                ? ", ...)"
                                    : "");
    say(stdout, "\n");
}

/* Returns the scan's tasks per model, and whether that is only a lower bound. */
static long print_scan(const scan_t *scan, const cut_t *cut, bool *at_least) {
    bool automatic = scan->region.node && !scan->region.count && !scan->region.size;
    say(stdout, "  scan %s", scan->entry.name);
    if (scan->positions.axes)
        say(stdout, ": %zu %s points", scan->positions.count,
            scan->intensity ? "measured" : "simulated");
    for (int axis = 0; axis < scan->positions.axes; axis++) {
        size_t n;
        double *v = positions_distinct(&scan->positions, axis, &n);
        say(stdout, n > 1 ? ", %s from %g to %g" : ", %s = %g", scan->positions.names[axis], v[0],
            v[n - 1]);
        free(v);
    }
    if (scan->intensity)
        say(stdout, "; R-factor %s", rfactor_names[scan->rfactor]);
    if (scan->modulation.method)
        say(stdout, "; %s modulation along %s", modulation_names[scan->modulation.method],
            scan->positions.names[scan->modulation.axis]);
    say(stdout, "\n");
    print_entries("symmetries", scan->symmetry);
    print_entries("emitters", scan->emitter);
    say(stdout, "    regions: %d%s\n", cut->count, automatic ? ", or more to fill idle slots" : "");
    *at_least |= automatic || scan->symmetry->from || scan->emitter->from;
    return cut_branches(scan) * cut->count;
}

static void print_tree(const preview_t *v) {
    const project_t *p = v->project;
    long tasks = 0, models = search_total(p);
    bool at_least = false;
    say(stdout, "%s: mode %s\n  first model: %s\n", p->name, p->model.mode, v->tree.vars_json);
    for (int i = 0; i < p->scan_count; i++)
        tasks += print_scan(&p->scans[i], &v->cuts[i], &at_least);
    if (p->limits.models && (!models || p->limits.models < models))
        models = p->limits.models;
    say(stdout, "tasks per model: %s%ld\n", at_least ? "at least " : "", tasks);
    if (models)
        say(stdout, "models: %s%ld\ntasks in all: %s%.0f\n", search_is_sweep(p) ? "" : "up to ",
            models, at_least || !search_is_sweep(p) ? "about " : "",
            (double)models * (double)tasks);
    else
        say(stdout, "models: until the search ends\n");
}

static int print_command(const preview_t *v, const node_t *node, int step, err_t *err) {
    buf_t text = {0};
    int rc = preview_command(v, node, step, "SCRATCH", &text, err);
    if (rc == 0 && step < 0)
        say(stdout, "first command: %s\n", buf_text(&text));
    else if (rc == 0)
        say(stdout, "prepare step %d: %s\n", step + 1, buf_text(&text));
    buf_free(&text);
    return rc;
}

static int print_commands(preview_t *v, err_t *err) {
    for (node_t *node = &v->tree.root;; node = node->children) {
        for (int i = 0; i < v->project->step_count; i++)
            if (v->project->steps[i].per == node->level && print_command(v, node, i, err) < 0)
                return -1;
        if (node->level == LEVEL_REGION)
            return print_command(v, node, -1, err);
        if (tree_list_file(&v->tree, node)) {
            say(stdout, "first command: %s ... (the rest depends on %s; 'taskfarm try' shows it)\n",
                template_source(v->project->scans[0].calculator->command[0]),
                tree_list_file(&v->tree, node));
            return 0;
        }
        if (tree_expand(&v->tree, node, NULL, err) < 0)
            return -1;
    }
}

int command_check(const options_t *o) {
    preview_t v;
    err_t err;
    int code = preview_open(&v, o, -1);
    if (code == 0)
        print_tree(&v);
    if (code == 0 && print_commands(&v, &err) < 0)
        code = complain(EXIT_USAGE, &err);
    preview_close(&v);
    return code;
}
