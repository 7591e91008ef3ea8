#include "load/load.h"

#include "load/braces.h"
#include "load/checks.h"
#include "load/constraints.h"
#include "load/correlation_file.h"
#include "load/costs.h"
#include "load/entries.h"
#include "load/file_parameter.h"
#include "load/measurement.h"
#include "load/model.h"
#include "load/model_table.h"
#include "load/names.h"
#include "load/observations.h"
#include "load/program.h"
#include "load/run.h"
#include "load/scan_data.h"
#include "load/setting.h"
#include "load/stored.h"
#include "load/tree.h"
#include "load/usage.h"
#include "util/decode.h"
#include "util/files.h"
#include "util/text.h"

#include <gsl/gsl_errno.h>
#include <limits.h>

/* It leaves room in a file name for what is added to the project's name. */
enum { MAX_PROJECT_NAME = 100 };

static void apply_overrides(loader_t *l, ynode_t *root) {
    for (int i = 0; !l->failed; i++) {
        const char *assignment = snapshot_override(l->project->snapshot, i);
        if (!assignment)
            return;
        loader_check(l, ynode_override(root, assignment, l->arena, l->err) >= 0);
    }
}

static void load_document(loader_t *l) {
    project_t *p = l->project;
    const char *path = snapshot_path(p->snapshot);
    const buf_t *bytes = snapshot_read(p->snapshot, path_base(path), MAX_PROJECT_BYTES, l->err);
    if (!loader_check(l, bytes != NULL))
        return;

    char *text = arena_own(l->arena, decode(bytes->data, bytes->len, stored_encoding(p, bytes)));
    loader_check(l, p->stored || decode_check(text, path, NULL, l->err) == 0);
    document_t *document = arena_calloc(l->arena, 1, sizeof *document);
    *document = (document_t){.name = path, .text = text};
    if (l->failed)
        return;
    ynode_t *root = ynode_parse(document, l->arena, l->err);
    if (!loader_check(l, root != NULL))
        return;

    if (root->kind != Y_MAP)
        loader_fail(l, root->location,
                    "this is not a project: it needs at least 'calculator: {command: ...}'; "
                    "'taskfarm init' writes one");
    apply_overrides(l, root);
    stored_upgrade(l, root);
    p->root = root;
}

static void load_name(loader_t *l) {
    const ynode_t *node = ynode_get(l->project->root, "name");
    const char *stem = arena_own(l->arena, path_stem(snapshot_path(l->project->snapshot)));
    const char *name = setting_text(l, node, stem);
    bool usable = *name && !strpbrk(name, "/\n") && strlen(name) <= MAX_PROJECT_NAME;
    if (node && !usable)
        loader_fail(l, node->location,
                    "the name becomes part of file names; use 1 to %d characters and no /",
                    MAX_PROJECT_NAME);
    l->project->name = name;
}

/* The version comes first: a newer project may well have keys that are unknown here. */
static void check_version_and_sections(loader_t *l) {
    const ynode_t *version = ynode_get(l->project->root, "version");
    double number = setting_number(l, version, 2);
    if (number == 1 && !l->project->stored)
        loader_fail(l, version->location,
                    "version 1 is no longer run; remove this line, and write 'uses: all' beside "
                    "each command, which also keeps its stored results in use (see UPGRADING in "
                    "'man taskfarm-reuse')");
    else if (number != 2 && !l->project->stored)
        loader_fail(l, version->location,
                    "this taskfarm reads projects of version 2; upgrade it, or write version: 2");
    else if (version && number == 2)
        l->project->version = 2;
    setting_check_map(l, l->project->root, project_keys);
}

static void load_data(loader_t *l) {
    project_t *p = l->project;
    size_t points = 0;
    for (int i = 0; i < p->scan_count && !l->failed; i++) {
        p->scans[i].usage = usage_of_scan(p, &p->scans[i]);
        load_scan_data(l, &p->scans[i]);
        points += p->scans[i].positions.count;
        if (p->scans[i].shaping.resamples)
            points += p->scans[i].asked.count;
        if (points > MAX_TOTAL_POINTS)
            loader_fail(l, p->scans[i].node->location,
                        "with this one the scans have more points than the limit of %d; use fewer, "
                        "or several projects",
                        MAX_TOTAL_POINTS);
    }
    load_measurements_end(l);
}

/* A stage runs only if those before it have succeeded, and may rely on what they have set. */
static const struct {
    project_depth_t depth;
    void (*run)(loader_t *l);
} stages[] = {
    {PROJECT_NAME, load_document},
    {PROJECT_NAME, load_name},
    {PROJECT_SETTINGS, check_version_and_sections},
    {PROJECT_SETTINGS, load_model},
    {PROJECT_SETTINGS, load_tree},
    {PROJECT_SETTINGS, names_set_formulas_apart},
    {PROJECT_SETTINGS, load_run_settings},
    {PROJECT_DATA, load_data},
    {PROJECT_DATA, load_observations},
    {PROJECT_WHOLE, load_model_table},
    {PROJECT_WHOLE, load_correlation_files},
    {PROJECT_WHOLE, load_check_file_columns},
    {PROJECT_WHOLE, load_output_constraints},
    {PROJECT_WHOLE, load_checks},
    {PROJECT_WHOLE, load_gather},
    {PROJECT_WHOLE, load_check_braces},
    {PROJECT_WHOLE, load_costs},
};

static project_t *load(snapshot_t *snapshot, project_depth_t depth, bool stored, err_t *err) {
    gsl_set_error_handler_off(); /* the default one aborts */
    project_t *p = xcalloc(1, sizeof *p);
    p->snapshot = snapshot;
    p->stored = stored;
    p->dir = snapshot_dir(snapshot);

    loader_t loader = {.project = p, .arena = &p->arena, .err = err};
    for (int i = 0; i < COUNT_OF(stages) && stages[i].depth <= depth; i++) {
        stages[i].run(&loader);
        if (loader.failed) {
            project_destroy(p);
            return NULL;
        }
    }
    if (stored && depth == PROJECT_DATA) /* reports show the limits and the yield */
        load_output_constraints(&loader);
    return p;
}

project_t *project_load(snapshot_t *snapshot, project_depth_t depth, err_t *err) {
    return load(snapshot, depth, false, err);
}

project_t *project_load_stored(const char *packed, size_t size, err_t *err) {
    snapshot_t *snapshot = snapshot_unpack(packed, size, err);
    return snapshot ? load(snapshot, PROJECT_DATA, true, err) : NULL;
}

project_t *project_load_stored_whole(snapshot_t *snapshot, err_t *err) {
    return load(snapshot, PROJECT_WHOLE, true, err);
}

const entries_t *load_entries_text(const char *name, const char *text, level_t level,
                                   arena_t *arena, err_t *err) {
    loader_t loader = {.arena = arena, .err = err};
    const entries_t *entries = load_entry_lines(&loader, name, text, level);
    return loader.failed ? NULL : entries;
}
