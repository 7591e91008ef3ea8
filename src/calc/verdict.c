#include "calc/verdict.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "calc/trouble.h"
#include "util/files.h"
#include "util/text.h"

/* The exit codes of a shell. For a command that a signal ended, it adds the signal to the last. */
enum { SHELL_CANNOT_EXECUTE = 126, SHELL_NOT_FOUND = 127, SHELL_SIGNAL_BASE = 128 };

int verdict_begin(verdict_t *verdict, task_t *task, const char *cwd, err_t *err) {
    const output_spec_t *spec = &task->program->output;
    verdict->program = task->program;
    verdict->cwd = cwd;
    verdict->output =
        (output_t){.spec = spec, .name = "standard output", .positions = &task->positions};
    if (!spec->file)
        return 0;

    if (template_render(spec->file, task_lookup, task, &verdict->file_name, NULL, err) < 0)
        return -1;
    verdict->output.name = buf_text(&verdict->file_name);

    /* In the project's directory, an output file may be left from before. */
    char *path = path_join(cwd, verdict->output.name);
    verdict->file_existed = stat(path, &verdict->old_file) == 0;
    free(path);
    return 0;
}

void verdict_feed(verdict_t *verdict, const char *data, size_t size) {
    if (!verdict->program->output.file && !verdict->program->produces)
        output_feed(&verdict->output, data, size);
}

static bool is_old_file(const verdict_t *verdict, const char *path) {
    const struct stat *old = &verdict->old_file;
    struct stat now;
    if (!verdict->file_existed || stat(path, &now) < 0)
        return false;
    bool same_time =
        now.st_ctim.tv_sec == old->st_ctim.tv_sec && now.st_ctim.tv_nsec == old->st_ctim.tv_nsec;
    return now.st_ino == old->st_ino && same_time;
}

static int read_output_file(verdict_t *verdict, err_t *err) {
    const char *name = verdict->output.name;
    char *path = path_join(verdict->cwd, name);
    int rc;
    if (is_old_file(verdict, path))
        rc = errf(err, "the output file %s was not written; the one there is from before", name);
    else
        rc = output_feed_file(&verdict->output, path, err);
    free(path);
    return rc;
}

static int read_output(verdict_t *verdict, result_t *result, err_t *err) {
    if (verdict->program->produces)
        return 0;
    if (verdict->program->output.file && read_output_file(verdict, err) < 0)
        return -1;
    return output_finish(&verdict->output, result, err);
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
    if (check_status(task->program, status, &err) == 0 && read_output(verdict, result, &err) == 0)
        return END_DONE;
    result_fail(result, "%s", err.text);
    if (trouble_in_message(err.text) && starts_with(err.text, "cannot read"))
        return END_TROUBLE;
    return ended_from_outside(status) ? END_SIGNALLED : END_DONE;
}

void verdict_end(verdict_t *verdict) {
    output_clear(&verdict->output);
    buf_cut(&verdict->file_name, 0);
}

void verdict_clear(verdict_t *verdict) {
    output_clear(&verdict->output);
    buf_free(&verdict->file_name);
}
