#include "load/load.h"

#include <stdlib.h>

#include "load/loader.h"
#include "util/files.h"
#include "util/text.h"

static const char *const project_keys[] = {"version", "name",   "model",   "scan",       "symmetry",
                                           "emitter", "region", "prepare", "calculator", "workers",
                                           "limits",  "keep",   "state",   NULL};

static void load_document(loader_t *l) {
    project_t *p = l->project;
    const char *path = snapshot_path(p->snapshot), *assignment;
    const buf_t *bytes = snapshot_read(p->snapshot, path_base(path), MAX_PROJECT_BYTES, l->err);
    if (!load_check(l, bytes ? 0 : -1))
        return;
    buf_t text = {0};
    text_decode(bytes->data, bytes->len, &text);
    document_t *document = arena_calloc(l->arena, 1, sizeof *document);
    *document = (document_t){.name = path, .text = arena_own(l->arena, buf_take(&text))};
    ynode_t *root = ynode_parse(document, l->arena, l->err);
    if (!load_check(l, root ? 0 : -1))
        return;
    if (root->kind != Y_MAP)
        load_fail(l, root->location,
                  "this is not a project: it needs at least 'calculator: {command: ...}'; "
                  "'taskfarm init' "
                  "writes one");
    for (int i = 0; !l->failed && (assignment = snapshot_override(p->snapshot, i)); i++)
        load_check(l, ynode_override(root, assignment, l->arena, l->err));
    p->root = root;
}

static void load_project_name(loader_t *l) {
    project_t *p = l->project;
    const ynode_t *node = ynode_get(p->root, "name");
    const char *base = path_base(snapshot_path(p->snapshot)), *dot = strrchr(base, '.');
    p->name = load_text(
        l, node,
        arena_strndup(l->arena, base, dot && dot > base ? (size_t)(dot - base) : strlen(base)));
    if (node && (!*p->name || strpbrk(p->name, "/\n") || strlen(p->name) > 100))
        load_fail(l, node->location,
                  "the name becomes part of file names; use 1 to 100 characters and no /");
}

static void load_settings(loader_t *l) {
    const ynode_t *root = l->project->root, *version = ynode_get(root, "version");
    if (load_number(l, version, 1) != 1)
        load_fail(l, version->location,
                  "this taskfarm reads projects of version 1; upgrade it, or write version: 1");
    if (!load_map(l, root, project_keys))
        return;
    load_model(l, ynode_get(root, "model"));
    load_tree(l);
    load_run_settings(l);
}

project_t *project_load(snapshot_t *snapshot, project_depth_t depth, err_t *err) {
    project_t *p = xcalloc(1, sizeof *p);
    loader_t l = {.project = p, .arena = &p->arena, .err = err};
    p->snapshot = snapshot;
    p->dir = snapshot_dir(snapshot);
    load_document(&l);
    if (!l.failed)
        load_project_name(&l);
    if (!l.failed && depth >= PROJECT_SETTINGS)
        load_settings(&l);
    for (int i = 0; !l.failed && depth >= PROJECT_DATA && i < p->scan_count; i++) {
        load_scan_usage(&l, &p->scans[i]);
        load_scan_data(&l, &p->scans[i]);
    }
    if (!l.failed && depth >= PROJECT_WHOLE)
        load_model_table(&l);
    if (!l.failed && depth >= PROJECT_WHOLE)
        load_check_names(&l);
    if (!l.failed)
        return p;
    project_destroy(p);
    return NULL;
}
