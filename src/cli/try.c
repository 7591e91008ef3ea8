/* taskfarm try: one task, through the same runner as in a run, with a shared map of its own. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "calc/runner.h"
#include "cli/preview.h"
#include "report/status_text.h"
#include "state/server.h"
#include "state/stateops.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/signals.h"
#include "util/text.h"
#include "worker/placement.h"

enum { SHOWN_LINES = 15, SHOWN_POINTS = 5 };

typedef struct {
    preview_t preview;
    char *root, *home, *dir; /* of the trial, its slot and the task */
    runner_t *runner;
    state_server_t *server;
    statemap_t *map;
    result_t result;
    bool interrupted;
} trial_t;

static void on_finished(void *trial, task_t *task, result_t *result, task_end_t end) {
    trial_t *t = trial;
    t->result = *result;
    t->interrupted = end == END_KILLED;
    task_destroy(task);
}

static void describe_farm(void *context, bool workers, buf_t *out) {
    (void)context;
    (void)workers;
    buf_puts(out, "{\"started\":1,\"succeeded\":0,\"failed\":0,\"best\":null,\"best_model\":null,"
                  "\"stop\":false}");
}

static void serve_state(void *trial, long ticket, const buf_t *text) {
    trial_t *t = trial;
    buf_t reply = {0};
    err_t ignored;
    cJSON *request = json_parse(buf_text(text), text->len, &ignored);
    buf_putc(&reply, '{');
    stateops_execute(&(stateops_host_t){.map = t->map, .farm = describe_farm}, request, &reply);
    buf_putc(&reply, '}');
    state_server_reply(t->server, ticket, reply.data, reply.len);
    cJSON_Delete(request);
    buf_free(&reply);
}

static void execute(trial_t *t, task_t *task) {
    waitset_t set = {0};
    int signals = signals_open();
    result_clear(&t->result);
    for (runner_start(t->runner, task); runner_busy(t->runner);) {
        waitset_reset(&set, clock_now() + 1);
        waitset_add(&set, signals, POLLIN);
        runner_watch(t->runner, &set);
        state_server_watch(t->server, &set);
        waitset_wait(&set);
        int number = signals_next(signals);
        if (number && number != SIGCHLD)
            runner_kill(t->runner);
        state_server_step(t->server, &set);
        runner_step(t->runner, &set, true);
    }
    fd_close(&signals);
    waitset_free(&set);
}

static void show_text(const char *title, const char *text) {
    buf_t lines = {0};
    status_text_tail(text, SHOWN_LINES, &lines);
    if (lines.len)
        say(stdout, "%s:\n%s", title, lines.data);
    buf_free(&lines);
}

/* Shows the start and the end of a file in the task's directory. */
static void show_file(const char *kind, const char *dir, const char *name) {
    char *path = path_join(dir, name);
    buf_t raw = {0}, text = {0};
    err_t ignored;
    if (file_read(path, MAX_TABLE_BYTES, &raw, &ignored) == 0) {
        text_decode(raw.data, raw.len, &text);
        say(stdout, "%s %s:\n", kind, name);
        const char *p = buf_text(&text);
        for (int line = 0; *p && line < SHOWN_LINES;
             line++, p += strcspn(p, "\n") + (strchr(p, '\n') != NULL))
            say(stdout, "    | %.*s\n", (int)fmin(200, (double)strcspn(p, "\n")), p);
        show_text("  and its end", p);
    }
    buf_free(&raw);
    buf_free(&text);
    free(path);
}

static void show_expectation(const scan_t *scan) {
    const output_spec_t *out = &scan->calculator->output;
    say(stdout, "expected in %s: ", out->file ? template_source(out->file) : "standard output");
    if (out->form.after)
        say(stdout, "after the line with '%s', ", out->form.after);
    if (out->kind == OUTPUT_NUMBER)
        say(stdout, "a number alone on the last line that is not empty");
    else if (out->kind == OUTPUT_JSON)
        say(stdout, "a JSON object of numbers, or {\"i\": [...]} with a value per position");
    else if (out->kind == OUTPUT_VALUES)
        for (int i = 0; i < out->pattern_count; i++)
            say(stdout, "%sa line that matches %s", i ? "; " : "", out->patterns[i].source);
    else if (!scan->positions.axes)
        say(stdout, "nothing; only the exit status counts");
    else
        say(stdout, "a table that covers the positions, with the columns");
    for (int i = 0; i < out->column_count; i++)
        say(stdout, " %s", out->columns[i].name);
    for (int i = 0;
         out->kind == OUTPUT_DEFAULT && scan->positions.axes && i <= scan->positions.axes; i++)
        say(stdout, " %s", i < scan->positions.axes ? scan->positions.names[i] : "i");
    say(stdout, "\n");
}

static void show_reading(const trial_t *t, const node_t *leaf) {
    const positions_t *at = &t->preview.project->scans[leaf->id.at[LEVEL_SCAN]].positions;
    const slice_t *slice =
        &t->preview.cuts[leaf->id.at[LEVEL_SCAN]].slices[leaf->id.at[LEVEL_REGION]];
    const result_t *r = &t->result;
    say(stdout, "ok, in %s; read:%s\n", duration_text(r->seconds).text,
        r->value_count || r->curve ? "" : " only the exit status");
    for (int i = 0; i < r->value_count; i++)
        say(stdout, "  %s = %s\n", r->values[i].name, number_text(r->values[i].value).text);
    for (size_t i = 0; r->curve && i < r->points && i < SHOWN_POINTS; i++) {
        for (int axis = 0; axis < at->axes; axis++)
            say(stdout, "  %s = %-8g", at->names[axis], at->values[axis][slice->points[i]]);
        say(stdout, "  i = %s\n", number_text(r->curve[i]).text);
    }
    if (r->points > SHOWN_POINTS)
        say(stdout, "  ... %zu points in all\n", r->points);
}

static void show_output_file(const trial_t *t, const node_t *node, const char *dir) {
    task_t *task = preview_task(&t->preview, node, -1);
    buf_t name = {0};
    err_t ignored;
    if (task_parse(task, t->preview.project, &ignored) == 0 && task->program->output.file &&
        template_render(task->program->output.file, task_lookup, task, &name, NULL, &ignored) == 0)
        show_file("output", dir, buf_text(&name));
    buf_free(&name);
    task_destroy(task);
}

static int run_program(trial_t *t, const node_t *node, int step, err_t *err) {
    const project_t *p = t->preview.project;
    const program_t *program =
        step < 0 ? p->scans[node->id.at[LEVEL_SCAN]].calculator : &p->steps[step];
    const char *dir = program->in_project ? p->dir : program->persistent ? t->home : t->dir;
    buf_t command = {0};
    int rc = preview_command(&t->preview, node, step, t->home, &command, err);
    if (rc == 0)
        say(stdout, "%s %s: %s\n", step < 0 ? "task" : "prepare step", id_text(node->id).text,
            buf_text(&command));
    buf_free(&command);
    if (rc < 0)
        return -1;
    execute(t, preview_task(&t->preview, node, step));
    if (t->interrupted)
        return errf(err, "interrupted");
    if (step >= 0 && !t->result.error)
        return 0;
    say(stdout, "directory: %s\n", dir);
    for (int i = 0; i < program->input_count; i++)
        show_file("input", dir, program->inputs[i].name);
    show_text("standard output", t->result.out_tail);
    show_text("standard error", t->result.err_tail);
    if (!t->result.error)
        show_reading(t, node);
    else if (step < 0) {
        show_output_file(t, node, dir);
        show_expectation(&p->scans[node->id.at[LEVEL_SCAN]]);
    }
    return t->result.error ? errf(err, "the task failed: %s", t->result.error) : 0;
}

static int descend(trial_t *t, task_id_t wanted, err_t *err) {
    const project_t *p = t->preview.project;
    for (node_t *node = &t->preview.tree.root;;) {
        for (int i = 0; i < p->step_count; i++)
            if (p->steps[i].per == node->level && run_program(t, node, i, err) < 0)
                return -1;
        if (node->level == LEVEL_REGION)
            return run_program(t, node, -1, err);
        const char *list = tree_list_file(&t->preview.tree, node);
        if (list) {
            task_t *task = preview_task(&t->preview, node, -1);
            task->kind = WORK_LIST;
            task->list = xstrdup(list);
            execute(t, task);
            if (t->result.error)
                return errf(err, "%s", t->result.error);
        }
        if (tree_expand(&t->preview.tree, node, t->result.list, err) < 0)
            return -1;
        long index = wanted.at[node->level + 1];
        if (index >= node->child_count)
            return errf(err, "there is no %s %ld; there are %d, counted from 0",
                        level_names[node->level + 1], index, node->child_count);
        node = &node->children[index < 0 ? 0 : index];
    }
}

static int run_trial(trial_t *t, task_id_t wanted, err_t *err) {
    const project_t *p = t->preview.project;
    char *socket = xprintf("taskfarm.try.%d.%.0f", (int)getpid(), clock_wall());
    void *block = xcalloc(1, p->limits.state_size);
    cJSON *seed = json_parse(p->state, strlen(p->state), err);
    strings_t devices = {0};
    int rc = placement_devices(p, (duty_t){.slots = 1}, &devices, err);
    t->map = statemap_open(block, p->limits.state_size, true);
    JSON_EACH (item, seed)
        rc = rc < 0 ? rc : statemap_set(t->map, item->string, item, err);
    statemap_commit(t->map, NULL, NULL);
    if (rc == 0 && (t->server = state_server_create(socket, serve_state, t, err))) {
        t->runner = runner_create(&(runner_config_t){.dirs = {p, t->root, 0},
                                                     .scratch = t->root,
                                                     .state_socket = socket,
                                                     .slots = 1,
                                                     .devices = devices.items,
                                                     .trial = true,
                                                     .finished = on_finished,
                                                     .context = t});
        rc = descend(t, wanted, err);
    }
    runner_destroy(t->runner);
    state_server_destroy(t->server);
    statemap_close(t->map);
    strings_free(&devices);
    cJSON_Delete(seed);
    free(block);
    free(socket);
    return t->server ? rc : -1;
}

int command_try(const options_t *o) {
    task_id_t wanted = {{-1, -1, -1, -1, -1}};
    trial_t t = {0};
    err_t err;
    const char *word = o->words.count > 1 ? o->words.items[1] : NULL;
    if (word && *word && !word[strspn(word, "0123456789")])
        wanted.at[0] = strtol(word, NULL, 10);
    else if (word && !id_parse(word, &wanted))
        return err_set(&err,
                       "'%s' is not a task; give an id such as 0_1_0_0_0, or a model's number",
                       word),
               complain(EXIT_USAGE, &err);
    int code = preview_open(&t.preview, o, wanted.at[0]);
    if (code == 0) {
        char *out_dir = output_dir(o, t.preview.project);
        t.root = path_join(out_dir, "try");
        t.home = path_join(t.root, "0");
        t.dir = path_join(t.home, "task");
        free(out_dir);
        fs_remove(t.root);
        signals_block();
        prctl(PR_SET_CHILD_SUBREAPER, 1);
        if (run_trial(&t, wanted, &err) < 0)
            code = complain(t.interrupted ? EXIT_INTERRUPTED : EXIT_FAILED, &err);
    }
    result_clear(&t.result);
    preview_close(&t.preview);
    free(t.root);
    free(t.home);
    free(t.dir);
    return code;
}
