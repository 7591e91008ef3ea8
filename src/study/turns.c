#include "study/turns.h"

#include <stdlib.h>

#include "tree/scope.h"
#include "util/files.h"
#include "util/text.h"

/* It exists while some task has its turn. */
struct shared_file {
    char *path;
    work_queue_t waiting;
};

/* Whether the name of its output file can lead out of the task's own directory. */
static bool may_share(const scan_t *scan) {
    const template_t *file = scan->output->file;
    if (!file)
        return false;
    return scan->calculator->in_project || template_expr_count(file) ||
           !path_stays_inside(template_source(file));
}

/* The name as a worker will render it; empty if it cannot. */
static void render_name(const work_t *work, buf_t *name) {
    scope_t scope = {.tree = work->tree, .node = work->node, .with_real_dir = true};
    const template_t *file = tree_scan(work->tree, work->node)->output->file;
    err_t ignored;
    if (template_render(file, scope_lookup_task, &scope, name, NULL, &ignored) < 0)
        buf_cut(name, 0);
}

/* NULL if the file is the task's own. The caller frees the path. */
static char *shared_path(const work_t *work) {
    if (work->kind != WORK_TASK || !may_share(tree_scan(work->tree, work->node)))
        return NULL;
    buf_t name = {0};
    render_name(work, &name);
    char *path = NULL;
    if (name.len && (work_calculator(work)->in_project || !path_stays_inside(name.data))) {
        char *joined = path_join(work->tree->project->dir, name.data);
        path = path_tidy(joined);
        free(joined);
    }
    buf_free(&name);
    return path;
}

bool turns_take(turns_t *turns, work_t *work) {
    char *path = shared_path(work);
    if (!path)
        return true;
    struct shared_file *file = dict_enter(&turns->files, path, sizeof *file);
    work->output = file;
    if (!file->path) {
        file->path = path;
        STAILQ_INIT(&file->waiting);
        return true;
    }
    free(path);
    STAILQ_INSERT_TAIL(&file->waiting, work, link);
    turns->waiting++;
    return false;
}

work_t *turns_pass(turns_t *turns, work_t *work) {
    struct shared_file *file = work->output;
    if (!file)
        return NULL;
    if (!STAILQ_EMPTY(&file->waiting)) {
        turns->waiting--;
        return work_dequeue(&file->waiting);
    }
    char *path = file->path;
    dict_remove(&turns->files, path);
    free(path);
    return NULL;
}

void turns_clear(turns_t *turns) {
    dict_clear(&turns->files);
}
