#include "cli/preview.h"

#include <stdlib.h>

#include "search/search.h"
#include "util/files.h"

enum { MAX_SKIPPED = 10000 };

static int first_model(preview_t *v, search_t *search, long wanted, err_t *err) {
    const model_spec_t *m = &v->project->model;
    value_t *values = xcalloc((size_t)m->parameter_count, sizeof *values);
    int rc = 1;
    err_set(err, "the project has no model %ld", wanted);
    for (int i = 0; i < m->parameter_count; i++)
        values[i] = m->parameters[i].start;
    for (long id = 0; rc > 0 && id < wanted + MAX_SKIPPED &&
                      (!search || search_ask(search, values, err) == ASK_MODEL);
         id++) {
        if (id < wanted)
            continue;
        tree_clear(&v->tree);
        rc = tree_init(&v->tree, v->project, v->cuts, id, values, err);
        if (!search || wanted >= 0)
            break;
    }
    free(values);
    /* A search goes on from start values that break a constraint, so they will do for a look. */
    if (rc > 0 && !search)
        say(stderr, "taskfarm: warning: at the start values, %s\n", err->text);
    return rc < 0 || (rc && search) ? -1 : 0;
}

int preview_open(preview_t *v, const options_t *o, long wanted) {
    err_t err;
    *v = (preview_t){.project = open_project(o, PROJECT_WHOLE, &err)};
    if (!v->project)
        return complain(EXIT_USAGE, &err);
    v->cuts = xcalloc((size_t)v->project->scan_count, sizeof *v->cuts);
    for (int i = 0; i < v->project->scan_count; i++)
        cut_make(&v->cuts[i], &v->project->scans[i], 1);
    bool sweep = search_is_sweep(v->project);
    search_t *search = sweep ? search_create(v->project, 1, &err) : NULL;
    int rc = !sweep && wanted > 0
                 ? errf(&err, "a search's later models depend on results; try model 0, with "
                              "--set model.parameters.NAME.start=VALUE")
                 : first_model(v, search, wanted, &err);
    search_destroy(search);
    return rc < 0 ? complain(EXIT_USAGE, &err) : 0;
}

void preview_close(preview_t *v) {
    tree_clear(&v->tree);
    for (int i = 0; v->cuts && i < v->project->scan_count; i++)
        cut_clear(&v->cuts[i]);
    free(v->cuts);
    project_destroy(v->project);
}

task_t *preview_task(const preview_t *v, const node_t *node, int step) {
    buf_t json = {0};
    task_t *task = xcalloc(1, sizeof *task);
    tree_task_json(&v->tree, node, 1, &json);
    *task = (task_t){.kind = step < 0 ? WORK_TASK : WORK_STEP, .step = step, .size = json.len};
    task->text = buf_take(&json);
    return task;
}

int preview_command(const preview_t *v, const node_t *node, int step, const char *home, buf_t *out,
                    err_t *err) {
    task_t *task = preview_task(v, node, step);
    strings_t argv = {0};
    char *task_file = path_join(home, "task.json"),
         *positions_file = path_join(home, "positions.txt");
    task->task_file = task_file;
    task->positions_file = positions_file;
    int rc = task_parse(task, v->project, err) < 0 ? -1 : task_command(task, &argv, NULL, err);
    if (rc == 0 && task->program->shell)
        buf_puts(out, argv.items[2]);
    for (int i = 0; rc == 0 && !task->program->shell && i < argv.count; i++) {
        if (i)
            buf_putc(out, ' ');
        template_quote(argv.items[i], out);
    }
    for (int i = 0; rc == 0 && i < task->program->input_count; i++) {
        buf_t ignored = {0};
        rc = template_render(task->program->inputs[i].template, task_lookup, task, &ignored, NULL,
                             err);
        buf_free(&ignored);
    }
    strings_free(&argv);
    task_destroy(task);
    free(task_file);
    free(positions_file);
    return rc;
}
