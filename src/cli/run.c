/* taskfarm PROJECT: what rank 0 tells the user and the log. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "identity/identity.h"
#include "report/outputs.h"
#include "report/status_text.h"
#include "study/study.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static const double FIRST_LINE = 2, LONGEST_GAP = 1800;
enum { SHOWN_ERRORS = 3, SHOWN_LINES = 5, LOGGED_FAILURES = 1000, BAR_COLUMNS = 79 };

typedef struct {
    const options_t *options;
    FILE *log;
    bool terminal, bar_shown;
    double next_line;
    long details;
} console_t;

static bool writes_to_terminal(pid_t pid) {
    char link[40], target[40] = "";
    snprintf(link, sizeof link, "/proc/%d/fd/1", (int)pid);
    return readlink(link, target, sizeof target - 1) > 0 &&
           (starts_with(target, "/dev/pts/") || starts_with(target, "/dev/tty"));
}

/* A rank's output is a pipe, so this asks where the launcher's own goes. */
static bool user_has_terminal(void) {
    static const char *const launchers[] = {"taskfarm", "hydra_", "mpiexec",
                                            "mpirun",   "prte",   "orte"};
    const char *choice = getenv("TASKFARM_PROGRESS"), *term = getenv("TERM");
    if (choice)
        return streq(choice, "bar");
    pid_t top = getpid();
    process_t process;
    for (pid_t pid = getppid(); process_read(pid, &process); pid = process.parent) {
        bool launcher = false;
        for (int i = 0; i < COUNT_OF(launchers); i++)
            launcher |= starts_with(process.name, launchers[i]);
        if (!launcher)
            break;
        top = pid;
    }
    return writes_to_terminal(top) && !(term && streq(term, "dumb"));
}

static void log_text(console_t *c, const char *prefix, const char *text) {
    char stamp[32];
    time_t now = time(NULL);
    struct tm local;
    strftime(stamp, sizeof stamp, "%F %T", localtime_r(&now, &local));
    if (c->log)
        say(c->log, "%s %s%s\n", stamp, prefix, text);
}

static void show(console_t *c, FILE *out, const char *prefix, const char *text) {
    if (c->bar_shown)
        fputs("\r\033[K", stdout);
    fflush(stdout);
    c->bar_shown = false;
    say(out, "%s%s\n", prefix, text);
}

static void on_note(void *context, note_t level, const char *text) {
    console_t *c = context;
    const char *colon = strchr(text, ':');
    bool placed = colon && colon[1] >= '0' && colon[1] <= '9';
    const char *prefix = level == NOTE_WARNING            ? "taskfarm: warning: "
                         : level == NOTE_ERROR && !placed ? "taskfarm: "
                                                          : "";
    if (level > NOTE_DETAIL || c->options->verbose || c->details++ < LOGGED_FAILURES)
        log_text(c, prefix, text);
    if (level >= NOTE_WARNING)
        show(c, stderr, prefix, text);
    else if (level == NOTE_INFO ? !c->options->quiet : c->options->verbose)
        show(c, stdout, prefix, text);
}

static project_t *on_load(void *context, char **out_dir) {
    console_t *c = context;
    err_t err;
    project_t *project = open_project(c->options, PROJECT_WHOLE, &err);
    if (project)
        *out_dir = output_dir(c->options, project);
    else
        complain(EXIT_USAGE, &err);
    return project;
}

static void on_begun(void *context, const char *out_dir) {
    console_t *c = context;
    char *path = path_join(out_dir, "taskfarm.log");
    c->log = fopen(path, "ae");
    c->terminal = user_has_terminal();
    free(path);
}

static void on_chosen(void *context, const char *out_dir, const study_t *study) {
    (void)context;
    outputs_drop_foreign(study, out_dir);
}

/* Plain lines come ever more seldom, so that a batch log of any run has a few dozen. */
static void on_progress(void *context, const cJSON *status) {
    console_t *c = context;
    double elapsed = json_get_number(status, "elapsed", 0);
    buf_t line = {0};
    if (elapsed >= c->next_line) {
        c->next_line = elapsed + fmin(elapsed, LONGEST_GAP);
        buf_printf(&line, "[%s] ", duration_text(round(elapsed)).text);
        status_text_progress(status, false, &line);
        if (c->terminal)
            log_text(c, "", line.data);
        else
            on_note(c, NOTE_INFO, line.data);
    }
    if (c->terminal && !c->options->quiet) {
        buf_cut(&line, 0);
        status_text_progress(status, true, &line);
        printf("\r%.*s\033[K", BAR_COLUMNS, line.data);
        fflush(stdout);
        c->bar_shown = true;
    }
    buf_free(&line);
}

static void note_lines(console_t *c, note_t level, buf_t *text) {
    if (text->len)
        buf_cut(text, text->len - 1);
    if (text->len)
        on_note(c, level, text->data);
    buf_free(text);
}

static void add_error(void *context, long count, const task_record_t *task) {
    buf_t *text = context;
    bool whole_model = task->id.at[LEVEL_SCAN] < 0 && task->attempt == 0;
    buf_printf(text, "  %ld x %s (as in %s %s)\n", count, task->result->error,
               whole_model ? "model" : "task",
               whole_model ? number_text((double)task->id.at[0]).text : id_text(task->id).text);
    status_text_tail(task->result->err_tail, SHOWN_LINES, text);
}

static void report_errors(console_t *c, const farm_summary_t *s) {
    buf_t text = {0};
    err_t ignored;
    if (!s->store || s->study->tally.models[MODEL_FAILED] + s->study->tally.tasks_failed == 0)
        return;
    buf_puts(&text, "the commonest errors:\n");
    store_each_error(s->store, s->study->id, SHOWN_ERRORS, add_error, &text, &ignored);
    buf_puts(&text,
             "'taskfarm log PROJECT TASK' shows more; --retry-failed calculates them again\n");
    note_lines(c, s->exit_code == EXIT_FAILED ? NOTE_ERROR : NOTE_WARNING, &text);
}

static void summarise(console_t *c, const farm_summary_t *s, const cJSON *best) {
    const char *reason = json_get_string(s->status, "reason", "");
    buf_t text = {0};
    strings_t warnings = {0};
    buf_printf(&text, "%s after %s: %s\n", s->study->complete ? "complete" : "stopped",
               duration_text(json_get_number(s->status, "elapsed", 0)).text, reason);
    if (s->exit_code == EXIT_FAILED && s->study->tally.models[MODEL_OK] == 0)
        buf_puts(&text, "no model succeeded\n");
    bool untouched = !s->anything_new && !s->study->complete;
    note_lines(c,
               s->exit_code == EXIT_FAILED      ? NOTE_ERROR
               : untouched && c->options->quiet ? NOTE_WARNING
                                                : NOTE_INFO,
               &text);
    status_text_totals(s->status, &text);
    status_text_best(best, &text);
    buf_printf(&text, "%s; results are in %s\n",
               s->study->complete
                   ? (*s->study->limits ? "no work remains within the limits" : "no work remains")
                   : "work remains: run the same command again to resume",
               s->out_dir);
    note_lines(c, NOTE_INFO, &text);
    status_text_bounds(best, s->project, &warnings);
    for (int i = 0; i < warnings.count; i++)
        on_note(c, NOTE_WARNING, warnings.items[i]);
    strings_free(&warnings);
    report_errors(c, s);
}

static void find_project_dir(void *found, const template_t *template) {
    *(bool *)found |= strcasestr(template_source(template), "project_dir") != NULL;
}

/* A file that a command names counts as an input, so one that the tasks write defeats a resume. */
static void warn_of_written_files(console_t *c, const project_t *p) {
    bool reaches = false;
    strings_t names = {0};
    err_t ignored;
    for (int i = 0; i < p->scan_count + p->step_count; i++) {
        const program_t *program =
            i < p->scan_count ? p->scans[i].calculator : &p->steps[i - p->scan_count];
        reaches |= program->in_project && !p->model.lines;
        program_each_template(program, find_project_dir, &reaches);
    }
    project_t *now = reaches ? open_project(c->options, PROJECT_WHOLE, &ignored) : NULL;
    if (now)
        identity_changes(p->manifest, now->manifest, &names);
    for (int i = 0; i < names.count; i++) {
        err_t text;
        err_set(
            &text,
            "the %s changed during the run, so the same command would start a new study; if the "
            "tasks write it, list it under 'writes'",
            names.items[i]);
        if (starts_with(names.items[i], "file "))
            on_note(c, NOTE_WARNING, text.text);
    }
    strings_free(&names);
    project_destroy(now);
}

static int on_ended(void *context, const farm_summary_t *s) {
    console_t *c = context;
    view_t view = {s->store, s->study};
    buf_t json = {0};
    err_t err;
    cJSON *best = s->store && view_best(&view, &json, &err) == 0
                      ? json_parse(json.data, json.len, &err)
                      : NULL;
    bool written = !s->store || (!s->anything_new && outputs_are_current(&view, s->out_dir)) ||
                   outputs_write(&view, s->out_dir, &err) == 0;
    summarise(c, s, best);
    if (s->anything_new)
        warn_of_written_files(c, s->project);
    if (!written)
        on_note(c, NOTE_ERROR, err.text);
    cJSON_Delete(best);
    buf_free(&json);
    return written || s->exit_code ? s->exit_code : EXIT_FAILED;
}

int command_run(const options_t *o) {
    console_t console = {.options = o, .next_line = FIRST_LINE};
    int code =
        rank_run(&(farm_observer_t){&console, on_load, on_begun, on_chosen, on_note, on_progress,
                                    on_ended, o->fresh, o->retry_failed, o->verbose});
    if (console.log)
        fclose(console.log);
    return code;
}
