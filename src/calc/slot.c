/* One attempt, from its start to its result. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calc/private.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/spawn.h"
#include "util/text.h"

static const double TERM_GRACE = 2, IDLE_GAP = 0.001;
static const char *const stream_names[] = {"stdout", "stderr"};
enum { CHUNK = 65536, CHUNKS_PER_STEP = 16, CHUNKS_AT_EXIT = 64 };

void child_close(child_t *child) {
    fd_close(&child->in);
    for (int i = 0; i < STREAMS; i++) {
        fd_close(&child->from[i]);
        fd_close(&child->held[i]);
    }
    child->pid = 0;
}

static char *take_tail(buf_t *tail) {
    if (tail->len > LOG_TAIL_BYTES)
        buf_drop(tail, tail->len - LOG_TAIL_BYTES);
    for (size_t i = 0; i < tail->len; i++)
        if (!tail->data[i])
            tail->data[i] = ' ';
    return tail->len ? buf_take(tail) : NULL;
}

static void save_files(slot_t *s, task_end_t end) {
    const runner_config_t *config = &s->runner->config;
    const program_t *program = s->task->program;
    bool failed = s->result.error, last = s->task->attempt > program->retries;
    err_t err;
    if (config->trial) {
        if (!failed && program->produces &&
            products_publish(&config->dirs, s->task, s->child->dir, &err) < 0)
            result_fail(&s->result, "%s", err.text);
        s->child->clean = false;
        return;
    }
    if (end != END_KILLED && (!failed || last)) {
        /* Files are kept first: published products mean that a step need not run again. */
        if ((keep_task_files(&config->dirs, s->task, program->in_project ? NULL : s->child->dir,
                             s->home, failed, &err) < 0 ||
             (!failed && program->produces &&
              products_publish(&config->dirs, s->task, s->child->dir, &err) < 0)) &&
            !failed)
            result_fail(&s->result, "%s", err.text);
    }
    if (s->child->pid || program->in_project)
        return;
    if (s->result.error && last && end != END_KILLED)
        keep_failed_dir(&config->dirs, s->task, s->child->dir);
    launch_tidy(s->child, !s->result.error && !s->untidy);
}

static void finish(slot_t *s, task_end_t end) {
    task_t *task = s->task;
    for (int i = 0; i < STREAMS; i++)
        fd_close(&s->logs[i]);
    s->result.seconds = clock_now() - s->began;
    if (s->child)
        save_files(s, end);
    result_t result = s->result;
    if (result.error && task->step >= 0)
        result_fail(&result, "prepare step %d: %s", task->step + 1, result.error);
    result.out_tail = take_tail(&s->tails[STREAM_OUT]);
    result.err_tail = take_tail(&s->tails[STREAM_ERR]);
    output_clear(&s->output);
    buf_cut(&s->line, 0);
    buf_cut(&s->output_name, 0);
    s->task = NULL;
    s->child = NULL;
    s->runner->busy--;
    s->runner->config.finished(s->runner->config.context, task, &result, end);
}

static void fail(slot_t *s, const err_t *err, task_end_t end) {
    result_fail(&s->result, "%s", err->text);
    finish(s, end);
}

static void log_bytes(slot_t *s, int stream, const char *data, size_t size) {
    buf_t *tail = &s->tails[stream];
    if (s->logs[stream] >= 0 && fd_write(s->logs[stream], data, size) < 0)
        fd_close(&s->logs[stream]);
    size_t skipped = size > LOG_TAIL_BYTES ? size - LOG_TAIL_BYTES : 0;
    buf_add(tail, data + skipped, size - skipped);
    if (tail->len > (size_t)4 * LOG_TAIL_BYTES)
        buf_drop(tail, tail->len - LOG_TAIL_BYTES);
}

/* A line of a persistent calculator. Returns whether it was the answer. */
static bool take_line(slot_t *s, const char *line, size_t size) {
    err_t err;
    size_t indent = strspn(line, " \t");
    cJSON *json = line[indent] == '{' ? json_parse(line, size, &err) : NULL;
    /* Python writes NaN into JSON. Such a line is an answer, and waiting for another would hang. */
    bool answer = json || (starts_with(line + indent, "{\"") &&
                           (memmem(line, size, "NaN", 3) || memmem(line, size, "Infinity", 8) ||
                            memmem(line, size, "nan", 3) || memmem(line, size, "inf}", 4)));
    int rc = !answer ? 0
             : json  ? output_json(json, &s->task->positions, &s->result, &err)
                     : errf(&err, "the answer has a number that is not finite");
    if (rc < 0 && !s->result.error)
        result_fail(&s->result, "%s", err.text);
    if (!answer || rc < 0)
        log_bytes(s, STREAM_OUT, line, size);
    cJSON_Delete(json);
    return answer;
}

static bool take_lines(slot_t *s, const char *data, size_t size) {
    bool answered = false;
    for (const char *end = data + size; data < end;) {
        const char *newline = memchr(data, '\n', (size_t)(end - data)),
                   *stop = newline ? newline + 1 : end;
        if (s->line.len < (buf_text(&s->line)[0] == '{' ? MAX_TABLE_BYTES : MAX_LINE_BYTES))
            buf_add(&s->line, data, (size_t)(stop - data));
        data = stop;
        if (!newline)
            break;
        if (answered && starts_with(buf_text(&s->line), "{\"")) {
            /* Its next answer could belong to either task, so it is started afresh. */
            result_fail(&s->result, "the calculator gave two answers to one task");
            s->untidy = true;
        } else if (answered)
            log_bytes(s, STREAM_OUT, s->line.data, s->line.len);
        else
            answered = take_line(s, buf_text(&s->line), s->line.len);
        buf_cut(&s->line, 0);
    }
    return answered;
}

/* Returns 1 if a persistent calculator has answered, -1 at the stream's end, else 0. */
static int read_stream(slot_t *s, int stream, int chunks) {
    const program_t *program = s->task->program;
    char chunk[CHUNK];
    for (; chunks; chunks--) {
        ssize_t n = read(s->child->from[stream], chunk, sizeof chunk);
        if (n <= 0)
            return n == 0 ? -1 : 0;
        if (isfinite(program->stall))
            s->active = clock_now();
        if (stream == STREAM_OUT && program->persistent) {
            if (take_lines(s, chunk, (size_t)n))
                return 1;
            continue;
        }
        log_bytes(s, stream, chunk, (size_t)n);
        if (stream == STREAM_OUT && !program->output.file && !program->produces)
            output_feed(&s->output, chunk, (size_t)n);
    }
    return 0;
}

static void send_task(slot_t *s) {
    task_t *t = s->task;
    t->text[t->size] = '\n';
    ssize_t n = write(s->child->in, t->text + s->sent, t->size + 1 - s->sent);
    t->text[t->size] = '\0';
    /* If it has stopped reading, its exit or a timeout ends the attempt. */
    s->sent = n >= 0 ? s->sent + (size_t)n : errno == EAGAIN ? s->sent : t->size + 1;
}

static void open_logs(slot_t *s) {
    for (int i = 0; i < STREAMS; i++) {
        if (s->logs[i] >= 0 || !keep_wants_log(&s->runner->config.dirs, stream_names[i]))
            continue;
        char *path = path_join(s->home, stream_names[i]);
        s->logs[i] = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        free(path);
    }
}

/* What a persistent calculator printed while it had no task is logged, and cannot answer the next.
 */
static void pass_over_idle_talk(slot_t *s) {
    char chunk[4096];
    ssize_t n;
    for (int i = 0; s->began > s->child->answered + IDLE_GAP && i < CHUNKS_AT_EXIT &&
                    (n = read(s->child->from[STREAM_OUT], chunk, sizeof chunk)) > 0;
         i++)
        log_bytes(s, STREAM_OUT, chunk, (size_t)n);
}

static void note_file_time(slot_t *s) {
    struct stat st;
    if (s->runner->config.dirs.project->keep.rule_count &&
        utimensat(AT_FDCWD, s->child->dir, NULL, 0) == 0 && stat(s->child->dir, &st) == 0)
        s->task->began = clock_seconds(st.st_ctim);
}

static void run(slot_t *s) {
    const program_t *program = s->task->program;
    err_t err;
    int rc = s->child->pid ? products_fetch(&s->runner->config.dirs, s->task, s->child->dir, &err)
                           : launch(s, &err);
    open_logs(s);
    if (rc < 0) {
        if (!s->child->pid)
            child_close(s->child);
        fail(s, &err, END_DONE);
        return;
    }
    s->output =
        (output_t){.spec = &program->output,
                   .name = program->output.file ? buf_text(&s->output_name) : "standard output",
                   .positions = &s->task->positions};
    s->sent = program->persistent ? 0 : s->task->size + 1;
    if (program->persistent && s->child->served) {
        note_file_time(s);
        pass_over_idle_talk(s);
    }
    if (program->persistent)
        send_task(s);
}

static child_t *child_for(slot_t *s) {
    const scan_t *scans = s->runner->config.dirs.project->scans;
    int index = 0;
    if (!s->task->program->persistent)
        return &s->children[0];
    while (scans[index].calculator != s->task->program)
        index++;
    return &s->children[1 + index];
}

void slot_start(slot_t *s, task_t *task) {
    const study_dirs_t *dirs = &s->runner->config.dirs;
    err_t err;
    s->task = task;
    s->runner->busy++;
    s->result = (result_t){.started = clock_wall(), .slot = s->index};
    s->began = s->active = s->cpu_checked = clock_now();
    s->kill_at = INFINITY;
    s->killed = s->untidy = false;
    s->cpu = 0;
    memset(s->tickets, 0, sizeof s->tickets);
    task->task_file = s->task_file;
    task->positions_file = s->positions_file;
    if (task_parse(task, dirs->project, &err) < 0)
        fail(s, &err, END_DONE);
    else if (task->list) {
        buf_t text = {0};
        if (products_read_list(dirs, task, &text, &err) < 0)
            result_fail(&s->result, "%s", err.text);
        s->result.list = buf_take(&text);
        finish(s, END_DONE);
    } else if (task->step >= 0 && products_exist(dirs, task))
        finish(s, END_DONE);
    else if (!child_for(s)->pid && launch_check_files(s->runner, task->program, &err) < 0)
        fail(s, &err, END_CHANGED);
    else {
        s->child = child_for(s);
        run(s);
    }
}

static int read_output(slot_t *s, err_t *err) {
    const program_t *program = s->task->program;
    if (program->produces)
        return 0;
    if (program->output.file) {
        char *path = path_join(launch_dir(s), s->output.name);
        const struct stat *old = &s->old_output;
        struct stat now;
        bool stale = old->st_ino && stat(path, &now) == 0 && now.st_ino == old->st_ino &&
                     memcmp(&now.st_ctim, &old->st_ctim, sizeof now.st_ctim) == 0;
        int rc = stale
                     ? errf(err, "the output file %s was not written; the one there is from before",
                            s->output.name)
                     : output_feed_file(&s->output, path, err);
        free(path);
        if (rc < 0)
            return -1;
    }
    return output_finish(&s->output, &s->result, err);
}

static task_end_t judge_exit(slot_t *s, int status) {
    const program_t *program = s->task->program;
    int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
        signal = code < 0 ? WTERMSIG(status) : code - 128;
    err_t err;
    if (s->killed || s->result.error)
        return s->killed ? END_KILLED : END_DONE;
    if (code < 0)
        result_fail(&s->result, "killed by signal %d (%s)", signal, strsignal(signal));
    else if (program->persistent)
        result_fail(&s->result, "exited with status %d before it answered", code);
    else if (!program->success[code])
        result_fail(&s->result, "exited with status %d%s", code,
                    program->shell && (code == 126 || code == 127)
                        ? ": the shell could not start a command"
                        : "");
    else if (read_output(s, &err) < 0)
        result_fail(&s->result, "%s", err.text);
    bool from_outside = signal == SIGTERM || signal == SIGINT || signal == SIGUSR1 ||
                        signal == SIGUSR2 || signal == SIGHUP || signal == SIGKILL;
    return s->result.error && from_outside ? END_SIGNALLED : END_DONE;
}

void slot_exited(slot_t *s, int status) {
    child_t *child = s->child;
    bool answered = false;
    s->lingering = false;
    for (int i = 0; i < STREAMS; i++) {
        fd_close(&child->held[i]);
        int rc = read_stream(s, i, CHUNKS_AT_EXIT);
        answered |= rc > 0;
        s->untidy |= rc == 0; /* something that it left behind holds the pipe */
    }
    child_close(child);
    if (s->untidy)
        runner_sweep(s->runner);
    if (s->task->program->persistent && !answered && child->served && status == 0 &&
        !s->result.error && !s->killed) {
        launch_tidy(child, false); /* it had left after its last answer, and never saw this task */
        run(s);
    } else
        finish(s, answered && !s->killed ? END_DONE : judge_exit(s, status));
}

bool slot_lingers(slot_t *s, int status) {
    s->status = status;
    return s->lingering = isfinite(s->kill_at) && kill(-s->child->pid, 0) == 0;
}

static void terminate(slot_t *s) {
    if (isfinite(s->kill_at) || isnan(s->kill_at))
        return;
    spawn_signal_tree(s->child->pid, s->child->owner, SIGTERM);
    kill(-s->child->pid, SIGCONT);
    s->kill_at = clock_now() + TERM_GRACE;
}

void slot_kill(slot_t *s) {
    s->killed = true;
    terminate(s);
}

static double cpu_check_due(const slot_t *s) {
    return fmax(s->active, s->cpu_checked) + s->task->program->stall / 4;
}

/* kill_at is infinite until SIGTERM has been sent, and NaN once SIGKILL has. */
static double next_deadline(const slot_t *s) {
    return isinf(s->kill_at)   ? fmin(s->began + s->task->program->timeout, cpu_check_due(s))
           : isnan(s->kill_at) ? INFINITY
                               : s->kill_at;
}

static void on_deadline(slot_t *s, double now) {
    const program_t *program = s->task->program;
    if (isfinite(s->kill_at)) {
        spawn_signal_tree(s->child->pid, s->child->owner, SIGKILL);
        s->kill_at = NAN;
        if (s->lingering)
            slot_exited(s, s->status);
        return;
    }
    if (now >= s->began + program->timeout)
        result_fail(&s->result, "timed out after %s%s", duration_text(program->timeout).text,
                    program->persistent && !s->child->served
                        ? "; an answer is a JSON object on a line of its own, and must be flushed"
                        : "");
    else {
        unsigned long long cpu = spawn_signal_tree(s->child->pid, s->child->owner, 0);
        if (cpu != s->cpu)
            s->active = now;
        s->cpu = cpu;
        s->cpu_checked = now;
        if (now - s->active >= program->stall)
            result_fail(&s->result, "stalled: no output and no CPU use for %s",
                        duration_text(program->stall).text);
    }
    if (s->result.error)
        terminate(s);
}

void slot_watch(slot_t *s, waitset_t *set) {
    for (int i = 0; i < STREAMS; i++)
        s->tickets[i] = waitset_add(set, s->child->from[i], POLLIN);
    s->tickets[STREAMS] = s->sent <= s->task->size ? waitset_add(set, s->child->in, POLLOUT) : 0;
    waitset_deadline(set, next_deadline(s));
}

void slot_step(slot_t *s, const waitset_t *set) {
    if (waitset_ready(set, s->tickets[STREAMS]))
        send_task(s);
    if (waitset_ready(set, s->tickets[STREAM_ERR]))
        read_stream(s, STREAM_ERR, CHUNKS_PER_STEP);
    if (waitset_ready(set, s->tickets[STREAM_OUT]) &&
        read_stream(s, STREAM_OUT, CHUNKS_PER_STEP) > 0 && isinf(s->kill_at)) {
        s->child->served = true;
        s->child->answered = clock_now();
        if (s->untidy || s->sent <= s->task->size) {
            if (!s->result.error)
                result_fail(&s->result, "the calculator answered before it had read its task");
            terminate(s);
        } else
            finish(s, END_DONE);
    } else if (isfinite(next_deadline(s)) && clock_now() >= next_deadline(s))
        on_deadline(s, clock_now());
}
