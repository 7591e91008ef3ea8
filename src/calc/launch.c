/* The start of an attempt: its directory, inputs, environment and process. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "calc/private.h"
#include "identity/contents.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/spawn.h"
#include "util/text.h"

static stamp_t *stamp_of(runner_t *r, const char *path) {
    for (size_t i = 0; i < r->stamp_count; i++)
        if (r->stamps[i].path == path)
            return &r->stamps[i];
    r->stamps = xgrow(r->stamps, r->stamp_count, sizeof *r->stamps);
    r->stamps[r->stamp_count] = (stamp_t){.path = path};
    return &r->stamps[r->stamp_count++];
}

int launch_check_files(runner_t *r, const program_t *program, err_t *err) {
    for (const dependency_t *d = program->dependencies;
         d && d < program->dependencies + program->dependency_count; d++) {
        const buf_t *expected =
            d->watched ? snapshot_recall(r->config.dirs.project->snapshot, "hash", d->path) : NULL;
        stamp_t *stamp = expected ? stamp_of(r, d->path) : NULL;
        double began = stamp && stamp->rest_until > 0 ? clock_now() : 0;
        if (!stamp || began < stamp->rest_until)
            continue;
        bool directory;
        uint64_t now = contents_stamp(d->path, &r->config.dirs.project->written, &directory);
        hash_t hash;
        /* Looking through a large directory must not take more than a twentieth of the time. */
        if (directory)
            stamp->rest_until = began > 0 ? began + 20 * (clock_now() - began) : 1e-9;
        /* A file that cannot be read fails the task in the ordinary way. */
        if (now == stamp->seen ||
            contents_hash(d->path, &r->config.dirs.project->written, &hash, err) < 0)
            continue;
        if (memcmp(expected->data, &hash, sizeof hash) != 0)
            return errf(err,
                        "%s changed during the run; run the same command again to start a study "
                        "with the new "
                        "version, "
                        "or, if the tasks write it, list it under 'writes'",
                        d->name);
        stamp->seen = now;
    }
    return 0;
}

const char *launch_dir(const slot_t *s) {
    return s->task->program->in_project ? s->task->project_dir : s->child->dir;
}

static bool is_empty_dir(const char *path) {
    char entries[256];
    struct stat st;
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    /* "." and ".." take 24 bytes each. */
    bool empty = fd >= 0 && fstat(fd, &st) == 0 && (st.st_mode & S_IRWXU) == S_IRWXU &&
                 syscall(SYS_getdents64, fd, entries, sizeof entries) == 48;
    fd_close(&fd);
    return empty;
}

void launch_tidy(child_t *child, bool reuse) {
    child->clean = reuse && is_empty_dir(child->dir);
    if (!child->clean)
        fs_remove(child->dir);
}

static int make_dir(slot_t *s, err_t *err) {
    const char *scratch = s->runner->config.scratch;
    if (s->child->clean || mkdir(s->child->dir, 0777) == 0)
        return 0;
    fs_remove(s->child->dir);
    char *parent = path_parent(scratch);
    int rc = dir_make(parent, err);
    free(parent);
    mkdir(scratch, 0700);
    return rc < 0 ? -1 : dir_make(s->child->dir, err);
}

static int write_inputs(slot_t *s, err_t *err) {
    const program_t *program = s->task->program;
    int rc = 0;
    for (int i = 0; rc == 0 && i < program->dependency_count; i++) {
        const dependency_t *d = &program->dependencies[i];
        char *to = d->copy ? path_join(s->child->dir, d->copy) : NULL;
        if (to)
            rc = fs_copy(d->path, to, err);
        free(to);
    }
    if (rc == 0)
        rc = products_fetch(&s->runner->config.dirs, s->task, s->child->dir, err);
    for (int i = 0; rc == 0 && i < program->input_count; i++) {
        buf_t text = {0};
        char *to = path_join(s->child->dir, program->inputs[i].name);
        rc = template_render(program->inputs[i].template, task_lookup, s->task, &text, NULL, err);
        if (rc == 0)
            rc = file_write(to, buf_text(&text), text.len, err);
        if (rc == 0 && starts_with(buf_text(&text), "#!"))
            chmod(to, 0755);
        buf_free(&text);
        free(to);
    }
    return rc;
}

/* Overwrites in place, which costs far less than truncating first. */
static int write_task_file(slot_t *s, err_t *err) {
    task_t *t = s->task;
    struct stat st;
    int fd = open(s->task_file, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    t->text[t->size] = '\n';
    bool written = fd >= 0 && fd_write(fd, t->text, t->size + 1) == 0 && fstat(fd, &st) == 0 &&
                   ((size_t)st.st_size == t->size + 1 || ftruncate(fd, (off_t)t->size + 1) == 0);
    t->text[t->size] = '\0';
    int rc = written ? 0 : errf(err, "cannot write %s: %s", s->task_file, strerror(errno));
    fd_close(&fd);
    return rc;
}

static int write_positions_file(slot_t *s, err_t *err) {
    const positions_t *at = &s->task->positions;
    buf_t text = {0};
    for (size_t i = 0; i < at->count; i++)
        for (int axis = 0; axis < at->axes; axis++) {
            buf_number(&text, at->values[axis][i]);
            buf_putc(&text, axis + 1 < at->axes ? ' ' : '\n');
        }
    int rc = file_write(s->positions_file, buf_text(&text), text.len, err);
    buf_free(&text);
    return rc;
}

static void set_text(strings_t *env, const char *name, const char *text) {
    buf_t entry = {0};
    buf_puts(&entry, name);
    buf_putc(&entry, '=');
    buf_puts(&entry, text);
    strings_push(env, buf_take(&entry));
}

static void set_number(strings_t *env, const char *name, long number) {
    set_text(env, name, number_text((double)number).text);
}

static int add_variables(slot_t *s, strings_t *env, err_t *err) {
    const runner_t *r = s->runner;
    task_t *t = s->task;
    for (int i = 0; i < t->program->env_count; i++) {
        buf_t entry = {0};
        buf_printf(&entry, "%s=", t->program->env[i].name);
        int rc = template_render(t->program->env[i].template, task_lookup, t, &entry, NULL, err);
        strings_push(env, buf_take(&entry));
        if (rc < 0)
            return -1;
    }
    if (!spawn_variable(env, "OMP_NUM_THREADS") && !getenv("OMP_NUM_THREADS"))
        set_number(env, "OMP_NUM_THREADS", t->program->cores);
    if (r->config.devices && !spawn_variable(env, "CUDA_VISIBLE_DEVICES"))
        set_text(env, "CUDA_VISIBLE_DEVICES", r->config.devices[s->index]);
    if (!t->program->persistent) {
        set_text(env, "TASKFARM_TASK", s->task_file);
        set_text(env, "TASKFARM_ID", id_text(t->id).text);
        set_number(env, "TASKFARM_SEED", t->seed);
        set_number(env, "TASKFARM_ATTEMPT", t->attempt);
    }
    set_text(env, "TASKFARM_LAST_ERROR", t->last_error ? t->last_error : "");
    set_number(env, "TASKFARM_SLOT", s->index);
    set_number(env, "TASKFARM_ACTIVE_RANK", r->active_rank);
    set_number(env, "TASKFARM_ACTIVE_SIZE", r->active_size);
    set_number(env, "TASKFARM_ITERATION", r->iteration);
    set_number(env, OWNER_VARIABLE, s->child->owner);
    set_text(env, "PWD", launch_dir(s));
    return 0;
}

/* The attempt's own variables, then the inherited ones that they do not replace. */
static char **merge_environment(const strings_t *own, const strings_t *inherited) {
    char **all = xcalloc((size_t)own->count + (size_t)inherited->count + 1, sizeof(char *));
    int count = own->count;
    for (int i = 0; i < count; i++)
        all[i] = own->items[i];
    for (int i = 0; i < inherited->count; i++) {
        char *entry = inherited->items[i];
        bool replaced = false;
        for (int k = 0; k < own->count && !replaced; k++)
            replaced = own->items[k][0] == entry[0] &&
                       strncmp(own->items[k], entry, strcspn(entry, "=") + 1) == 0;
        if (!replaced)
            all[count++] = entry;
    }
    return all;
}

/* The caller frees the result. */
static char *find_program(slot_t *s, const char *name, const strings_t *own) {
    runner_t *r = s->runner;
    if (s->task->program->shell)
        return xstrdup("/bin/sh");
    if (strchr(name, '/')) {
        char *local = s->runner->config.dirs.project->step_count || s->task->program->input_count
                          ? path_join(launch_dir(s), name)
                          : NULL;
        if (local && path_is_file(local))
            return local;
        free(local);
        return path_join(s->task->project_dir, name);
    }
    if (spawn_variable(own, "PATH"))
        return path_search(name, spawn_variable(own, "PATH"));
    for (size_t i = 0; i < r->executable_count; i++)
        if (streq(r->executables[i].name, name))
            return xstrdup(r->executables[i].path);
    char *path = path_search(name, spawn_variable(&r->env, "PATH"));
    if (path) {
        r->executables = xgrow(r->executables, r->executable_count, sizeof *r->executables);
        r->executables[r->executable_count++] = (executable_t){xstrdup(name), xstrdup(path)};
    }
    return path;
}

/* Returns the descriptor that the child reads, or -1. */
static int open_input(slot_t *s) {
    const program_t *program = s->task->program;
    int ends[2];
    if (program->persistent) {
        if (pipe2(ends, O_CLOEXEC) < 0)
            return -1;
        fcntl(s->child->in = ends[1], F_SETFL, O_NONBLOCK);
        return ends[0];
    }
    if (!program->stdin_name)
        return s->runner->null_fd;
    char *path = streq(program->stdin_name, "task") ? xstrdup(s->task_file)
                                                    : path_join(s->child->dir, program->stdin_name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return fd;
}

static int open_outputs(child_t *child) {
    for (int i = 0; i < STREAMS; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return -1;
        fcntl(child->from[i] = ends[0], F_SETFL, O_NONBLOCK);
        child->held[i] = ends[1];
    }
    return 0;
}

static int start_child(slot_t *s, const strings_t *argv, const strings_t *own, err_t *err) {
    child_t *child = s->child;
    char *path = find_program(s, argv->items[0], own);
    if (!path)
        return errf(err, "could not start %s: it is not on this host's PATH", argv->items[0]);
    char **envp = merge_environment(own, &s->runner->env);
    int in = open_input(s);
    pid_t pid = in < 0 || open_outputs(child) < 0
                    ? errf(err, "could not start %s: %s", argv->items[0], strerror(errno))
                    : spawn(&(spawn_t){path, launch_dir(s), argv->items, envp, in, child->held[0],
                                       child->held[1]},
                            err);
    if (in != s->runner->null_fd)
        fd_close(&in);
    free(envp);
    free(path);
    child->pid = pid < 0 ? 0 : pid;
    return pid < 0 ? -1 : 0;
}

static void find_positions_file(void *found, const template_t *template) {
    *(bool *)found |= strstr(template_source(template), "positions_file") != NULL;
}

static int prepare_directory(slot_t *s, err_t *err) {
    const program_t *program = s->task->program;
    bool positions = false;
    if (s->task->positions.axes)
        program_each_template(program, find_positions_file, &positions);
    if (make_dir(s, err) < 0)
        return -1;
    s->child->clean = program->in_project;
    if (write_task_file(s, err) < 0 || (positions && write_positions_file(s, err) < 0))
        return -1;
    return write_inputs(s, err);
}

/* In the project's directory, an output file may be left from before. */
static int note_output(slot_t *s, err_t *err) {
    const template_t *file = s->task->program->output.file;
    if (!file)
        return 0;
    if (template_render(file, task_lookup, s->task, &s->output_name, NULL, err) < 0)
        return -1;
    char *path = path_join(launch_dir(s), buf_text(&s->output_name));
    if (stat(path, &s->old_output) < 0)
        s->old_output.st_ino = 0;
    free(path);
    return 0;
}

int launch(slot_t *s, err_t *err) {
    strings_t argv = {0}, own = {0};
    struct timespec boot;
    clock_gettime(CLOCK_BOOTTIME, &boot);
    s->child->born = (double)boot.tv_sec + 1e-9 * (double)boot.tv_nsec;
    s->child->owner = ++s->runner->owners;
    s->child->served = false;
    int rc = prepare_directory(s, err) < 0 || note_output(s, err) < 0 ||
                     task_command(s->task, &argv, &own, err) < 0 || add_variables(s, &own, err) < 0
                 ? errf(err, "could not start: %s", err->text)
                 : start_child(s, &argv, &own, err);
    strings_free(&argv);
    strings_free(&own);
    return rc;
}
