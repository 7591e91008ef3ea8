#include "cli/preview.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "search/search.h"
#include "study/brief.h"
#include "util/files.h"

/* How many models that break a constraint are passed over before giving up. More would find a
 * rarer model, and keep the user waiting where there is none. */
enum { MAX_SKIPPED = 10000 };

/* For the caller to free. */
static value_t *start_values(const model_spec_t *model) {
    value_t *values = xcalloc((size_t)model->parameter_count, sizeof *values);
    for (int i = 0; i < model->parameter_count; i++)
        values[i] = model->parameters[i].start;
    return values;
}

static int take_start_model(preview_t *p, long wanted, const value_t *values, err_t *err) {
    long model = wanted == PREVIEW_ANY_MODEL ? 0 : wanted;
    int rc = tree_init(&p->tree, p->project, p->cuts, model, values, err);
    if (rc < 0)
        return -1;

    /* A search goes on from start values that break a constraint, so they will do for a look. */
    if (rc > 0)
        strings_push(&p->project->warnings, xprintf("at the start values, %s", err->text));
    return 0;
}

/* If models break a constraint, the error is that of the last one. */
static int take_sweep_model(preview_t *p, search_t *sweep, long wanted, value_t *values,
                            err_t *err) {
    err_set(err, "the project has no model %ld", wanted);
    for (long model = 0; model < wanted + MAX_SKIPPED; model++) {
        if (search_ask(sweep, values, err) != ASK_MODEL)
            return -1;
        if (model < wanted)
            continue;

        tree_clear(&p->tree);
        int rc = tree_init(&p->tree, p->project, p->cuts, model, values, err);
        if (rc == 0)
            return 0;
        if (rc < 0 || wanted != PREVIEW_ANY_MODEL)
            return -1;
    }
    return -1;
}

int preview_take_model(preview_t *p, long wanted, err_t *err) {
    search_t *sweep = NULL;
    if (search_is_sweep(p->project) &&
        !(sweep = search_create(p->project, (search_setup_t){0}, err)))
        return -1;
    if (!sweep && wanted > 0)
        return errf(err, "a search's later models depend on results; try model 0, with "
                         "--set model.parameters.NAME.start=VALUE");

    value_t *values = start_values(&p->project->model);
    int rc;
    if (sweep)
        rc = take_sweep_model(p, sweep, wanted, values, err);
    else
        rc = take_start_model(p, wanted, values, err);
    free(values);
    search_destroy(sweep);
    return rc;
}

static int load(preview_t *p, const options_t *options, long model, err_t *err) {
    *p = (preview_t){.project = open_project(options, PROJECT_WHOLE, err)};
    if (!p->project)
        return -1;

    p->cuts = xcalloc((size_t)p->project->scan_count, sizeof *p->cuts);
    for (int i = 0; i < p->project->scan_count; i++)
        cut_make(&p->cuts[i], &p->project->scans[i], 1);
    return preview_take_model(p, model, err);
}

int preview_open(preview_t *p, const options_t *options, long model) {
    err_t err;
    if (load(p, options, model, &err) < 0)
        return complain(EXIT_USAGE, &err);
    for (int i = 0; i < p->project->warnings.count; i++)
        say(stderr, "taskfarm: warning: %s\n", p->project->warnings.items[i]);
    return 0;
}

void preview_close(preview_t *p) {
    tree_clear(&p->tree);
    for (int i = 0; p->cuts && i < p->project->scan_count; i++)
        cut_clear(&p->cuts[i]);
    free(p->cuts);
    project_destroy(p->project);
}

static const program_t *program_of(const preview_t *p, preview_work_t work) {
    if (work.kind == WORK_STEP)
        return &p->project->steps[work.step];
    return work.kind == WORK_TASK ? tree_scan(&p->tree, work.node)->calculator : NULL;
}

task_t *preview_task(const preview_t *p, preview_work_t work) {
    buf_t json = {0};
    brief_trial_json(&p->tree, work.node, program_of(p, work), &json);

    task_t *task = xcalloc(1, sizeof *task);
    task->kind = work.kind;
    task->step = work.kind == WORK_STEP ? work.step : -1;
    task->size = json.len;
    task->text = buf_take(&json);
    if (work.kind == WORK_LIST)
        task->list = xstrdup(tree_list_file(&p->tree, work.node));
    return task;
}

static void add_quoted_words(const strings_t *words, buf_t *out) {
    for (int i = 0; i < words->count; i++) {
        if (i > 0)
            buf_putc(out, ' ');
        template_quote(words->items[i], out);
    }
}

static int add_command(task_t *task, buf_t *out, err_t *err) {
    strings_t argv = {0};
    int rc = task_command(task, &argv, NULL, err);
    if (rc == 0 && task->program->shell)
        buf_puts(out, argv.items[2]); /* the script in: sh -c SCRIPT */
    else if (rc == 0)
        add_quoted_words(&argv, out);
    strings_free(&argv);
    return rc;
}

static int check_inputs(task_t *task, err_t *err) {
    const program_t *program = task->program;
    int rc = 0;
    for (int i = 0; rc == 0 && i < program->input_count; i++) {
        buf_t ignored = {0};
        rc = template_render(program->inputs[i].template, task_lookup, task, &ignored, NULL, err);
        buf_free(&ignored);
    }
    return rc;
}

int preview_command(const preview_t *p, preview_work_t work, const char *home, buf_t *out,
                    strings_t *warnings, err_t *err) {
    char *task_file = path_join(home, "task.json");
    char *positions_file = path_join(home, "positions.txt");
    char *hostfile = path_join(home, "hosts");
    task_t *task = preview_task(p, work);
    task->task_file = task_file;
    task->positions_file = positions_file;
    task->hostfile = hostfile;

    int rc = task_parse(task, p->project, err);
    if (rc == 0)
        rc = add_command(task, out, err);
    if (rc == 0)
        rc = check_inputs(task, err);
    if (rc == 0 && warnings)
        task_check_formats(task, warnings);

    task_destroy(task);
    free(task_file);
    free(positions_file);
    free(hostfile);
    return rc;
}
