/* taskfarm try: walks down a model's tree to one task, running the prepare steps on the way, and
 * shows what the task did. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/preview.h"
#include "cli/show.h"
#include "cli/trial.h"

static int print_command(const preview_t *preview, const trial_t *trial, preview_work_t work,
                         err_t *err) {
    buf_t command = {0};
    int rc = preview_command(preview, work, trial->home, &command, NULL, err);
    if (rc == 0)
        say(stdout, "%s %s: %s\n", work.kind == WORK_STEP ? "prepare step" : "task",
            id_text(work.node->id).text, buf_text(&command));
    buf_free(&command);
    return rc;
}

/* Fails only if the program could not run to its end; its own failure is in the trial's result. */
static int run_program(const preview_t *preview, trial_t *trial, preview_work_t work, err_t *err) {
    if (print_command(preview, trial, work, err) < 0)
        return -1;
    trial_run(trial, preview_task(preview, work));
    if (trial->interrupted)
        return errf(err, "interrupted");
    if (trial->result.warning)
        say(stderr, "taskfarm: warning: %s\n", trial->result.warning);
    return 0;
}

static void print_inputs_and_logs(const trial_t *trial, const program_t *program) {
    const char *dir = trial_working_dir(trial, program);
    say(stdout, "directory: %s\n", dir);
    for (int i = 0; i < program->input_count; i++)
        show_file("input", dir, program->inputs[i].name);
    show_tail("standard output", trial->result.out_tail);
    show_tail("standard error", trial->result.err_tail);
}

static void print_output_file(const preview_t *preview, const trial_t *trial, preview_work_t work) {
    task_t *task = preview_task(preview, work);
    buf_t name = {0};
    err_t ignored;
    if (task_parse(task, preview->project, &ignored) == 0) {
        const template_t *file = task->output->file;
        if (file && template_render(file, task_lookup, task, &name, NULL, &ignored) == 0)
            show_file("output", trial_working_dir(trial, task->program), buf_text(&name));
    }
    buf_free(&name);
    task_destroy(task);
}

static int run_task(const preview_t *preview, trial_t *trial, const node_t *leaf, err_t *err) {
    preview_work_t work = {.node = leaf, .kind = WORK_TASK};
    if (run_program(preview, trial, work, err) < 0)
        return -1;

    const scan_t *scan = &preview->project->scans[leaf->id.at[LEVEL_SCAN]];
    print_inputs_and_logs(trial, scan->calculator);
    if (trial->result.error) {
        print_output_file(preview, trial, work);
        show_expectation(scan);
        return errf(err, "the task failed: %s", trial->result.error);
    }
    show_reading(&trial->result, scan, tree_slice(&preview->tree, leaf));
    return 0;
}

/* Runs the prepare steps of a node's level. Only one that fails is shown in full. */
static int run_steps(const preview_t *preview, trial_t *trial, const node_t *node, err_t *err) {
    for (int i = 0; i < preview->project->step_count; i++) {
        const program_t *step = &preview->project->steps[i];
        if (step->per != node->level)
            continue;

        preview_work_t work = {.node = node, .kind = WORK_STEP, .step = i};
        if (run_program(preview, trial, work, err) < 0)
            return -1;
        if (trial->result.error) {
            print_inputs_and_logs(trial, step);
            return errf(err, "the task failed: %s", trial->result.error);
        }
    }
    return 0;
}

/* Gives a node its children, after reading their list if a step has made one. */
static int expand(preview_t *preview, trial_t *trial, node_t *node, err_t *err) {
    if (tree_list_file(&preview->tree, node)) {
        preview_work_t work = {.node = node, .kind = WORK_LIST};
        trial_run(trial, preview_task(preview, work));
        if (trial->result.error)
            return errf(err, "%s", trial->result.error);
    }
    return tree_expand(&preview->tree, node, trial->result.list, err);
}

/* Where `wanted` leaves the level open, it is the first child. */
static node_t *wanted_child(node_t *node, task_id_t wanted, err_t *err) {
    level_t level = node->level + 1;
    long index = wanted.at[level];
    if (index >= node->child_count)
        return errp(err, "there is no %s %ld; there are %d, counted from 0", level_names[level],
                    index, node->child_count);
    return &node->children[index < 0 ? 0 : index];
}

static int descend(preview_t *preview, trial_t *trial, task_id_t wanted, err_t *err) {
    node_t *node = &preview->tree.root;
    while (node) {
        if (run_steps(preview, trial, node, err) < 0)
            return -1;
        if (node->level == LEVEL_REGION)
            return run_task(preview, trial, node, err);
        if (expand(preview, trial, node, err) < 0)
            return -1;
        node = wanted_child(node, wanted, err);
    }
    return -1;
}

/* Returns the exit code. */
static int try_task(preview_t *preview, task_id_t wanted, const options_t *options) {
    char *out_dir = output_dir(options, preview->project);
    trial_t trial;
    err_t err;
    char *root = layout_path(out_dir, LAYOUT_TRY);
    int rc = trial_open(&trial, preview->project, out_dir, root, TRIAL_PLAIN, &err);
    free(root);
    if (rc == 0)
        rc = descend(preview, &trial, wanted, &err);
    bool interrupted = trial.interrupted;
    trial_close(&trial);
    free(out_dir);

    if (rc < 0)
        return complain(interrupted ? EXIT_INTERRUPTED : EXIT_FAILED, &err);
    return 0;
}

int command_try(const options_t *options) {
    task_id_t wanted = {.at = {PREVIEW_ANY_MODEL, -1, -1, -1, -1}};
    const char *word = options->words.items[1];
    if (word && !options_parse_task(word, &wanted)) {
        err_t err;
        err_set(&err, "'%s' is not a task; give an id such as 0_1_0_0_0, or a model's number",
                word);
        return complain(EXIT_USAGE, &err);
    }

    preview_t preview;
    int code = preview_open(&preview, options, wanted.at[LEVEL_MODEL]);
    if (code == 0)
        code = try_task(&preview, wanted, options);
    preview_close(&preview);
    return code;
}
