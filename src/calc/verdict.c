#include "calc/verdict.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "calc/output/long_table.h"
#include "calc/trouble.h"
#include "util/clock.h"
#include "util/text.h"

/* The exit codes of a shell. For a command that a signal ended, it adds the signal to the last. */
enum { SHELL_CANNOT_EXECUTE = 126, SHELL_NOT_FOUND = 127, SHELL_SIGNAL_BASE = 128 };

/* A calculation that has taken a second of a core for so many bytes keeps all of a long table, in
 * case other rows are wanted later. One that is quicker is better repeated then. */
static const double BYTES_PER_CORE_SECOND = 1000;

int verdict_begin(verdict_t *v, const project_t *project, task_t *task, const char *cwd,
                  err_t *err) {
    v->project = project;
    v->program = task->program;
    const cJSON *wishes = json_get(task->brief, "wishes");
    v->keeps_printout = wishes != NULL;
    if (wishes)
        v->wishes = xcalloc((size_t)cJSON_GetArraySize(wishes), sizeof *v->wishes);
    JSON_EACH (wish, wishes)
        reader_begin_wish(&v->wishes[v->wish_count++], task, project, wish, cwd);
    return reader_begin(&v->own, task, cwd, err);
}

void verdict_feed(verdict_t *v, const char *data, size_t size) {
    if (!v->own.path && !v->program->produces)
        output_feed(&v->own.output, data, size);
    for (int i = 0; i < v->wish_count; i++)
        if (!v->wishes[i].path)
            output_feed(&v->wishes[i].output, data, size);
    if (v->keeps_printout && v->start_of_stdout.len <= PRINTOUT_WHOLE_BYTES)
        buf_add(&v->start_of_stdout, data, size);
}

static void add_large_output(const verdict_t *v, const task_t *task, double seconds, reader_t *wish,
                             buf_t *printout) {
    double core_seconds = seconds * task->needs.cores * task->needs.ranks;
    bool is_dear =
        task->resumed || core_seconds * BYTES_PER_CORE_SECOND > (double)wish->output.kept.len;
    const cJSON *given = json_get(task->brief, "crop");
    interval_t crop = {json_get_number(given, "low", NAN), json_get_number(given, "high", NAN)};
    if (is_dear || !long_table_add(printout, v->project, wish->scan, given ? &crop : NULL,
                                   &wish->reading, &wish->output))
        printout_add_excerpt(printout, &wish->reading, &wish->output);
}

static void grant_wish(const verdict_t *v, const task_t *task, double seconds, reader_t *wish,
                       buf_t *printout) {
    if (printout_has(printout->data, &wish->reading))
        return;
    buf_t file = {0};
    err_t ignored;
    if (!wish->path && v->start_of_stdout.len <= PRINTOUT_WHOLE_BYTES)
        printout_add_whole(printout, &wish->reading, &v->start_of_stdout);
    else if (wish->path && reader_copy_small_file(wish, &file))
        printout_add_whole(printout, &wish->reading, &file);
    else if (reader_read_file(wish, &ignored) == 0)
        add_large_output(v, task, seconds, wish, printout);
    buf_free(&file);
}

static char *make_printout(const verdict_t *v, const task_t *task, double seconds) {
    buf_t printout = {0};
    printout_begin(&printout);
    for (int i = 0; i < v->wish_count; i++)
        grant_wish(v, task, seconds, &v->wishes[i], &printout);
    return buf_take(&printout);
}

static int read_output(verdict_t *v, const task_t *task, result_t *result, err_t *err) {
    if (v->program->produces)
        return 0;
    if (v->keeps_printout)
        result->printout = make_printout(v, task, clock_wall() - result->started);
    if (reader_read_file(&v->own, err) < 0)
        return -1;
    return output_finish(&v->own.output, result, err);
}

static int check_status(const program_t *program, int status, err_t *err) {
    if (!WIFEXITED(status))
        return errf(err, "killed by signal %d (%s)", WTERMSIG(status), strsignal(WTERMSIG(status)));

    int code = WEXITSTATUS(status);
    if (program->persistent)
        return errf(err, "exited with status %d before it answered", code);
    if (program->success[code])
        return 0;

    bool not_started = code == SHELL_CANNOT_EXECUTE || code == SHELL_NOT_FOUND;
    if (program->shell && not_started)
        return errf(err, "exited with status %d: the shell could not start a command", code);
    return errf(err, "exited with status %d", code);
}

/* Whether the program, or one under its shell, ended on a signal that batch systems send. */
static bool ended_from_outside(int status) {
    int signal = WIFEXITED(status) ? WEXITSTATUS(status) - SHELL_SIGNAL_BASE : WTERMSIG(status);
    switch (signal) {
    case SIGTERM:
    case SIGINT:
    case SIGUSR1:
    case SIGUSR2:
    case SIGHUP:
    case SIGKILL:
        return true;
    default:
        return false;
    }
}

task_end_t verdict_judge(verdict_t *verdict, const task_t *task, int status, result_t *result) {
    err_t err;
    bool has_succeeded = check_status(task->program, status, &err) == 0;
    bool is_read = has_succeeded && read_output(verdict, task, result, &err) == 0;
    /* Also if its output could not be read, since another pattern may read the printout later. */
    if (has_succeeded && task->program->gives_up[WEXITSTATUS(status)] &&
        !result_find_text(result, TEXT_GAVE_UP))
        result_add_text(result, TEXT_GAVE_UP, "true");
    if (is_read)
        return END_DONE;
    err_t advice;
    if (program_has_comma_locale(task->program, &advice))
        err_set(&err, "%s (%s)", err.text, advice.text);
    result_fail(result, "%s", err.text);
    if (trouble_in_message(err.text) && starts_with(err.text, "cannot read"))
        return END_TROUBLE;
    return ended_from_outside(status) ? END_SIGNALLED : END_DONE;
}

void verdict_end(verdict_t *v) {
    reader_clear(&v->own);
    for (int i = 0; i < v->wish_count; i++)
        reader_clear(&v->wishes[i]);
    free(v->wishes);
    buf_free(&v->start_of_stdout);
    *v = (verdict_t){0};
}
