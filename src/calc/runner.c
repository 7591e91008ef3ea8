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
#include "util/process.h"
#include "util/spawn.h"

static const double SWEEP_EVERY = 0.25, PERSISTENT_GRACE = 2;

static void open_slot(runner_t *r, int index) {
    slot_t *s = &r->slots[index];
    *s = (slot_t){.runner = r,
                  .index = index,
                  .home = xprintf("%s/%d", r->config.scratch, index),
                  .logs = {-1, -1}};
    s->task_file = path_join(s->home, "task.json");
    s->positions_file = path_join(s->home, "positions.txt");
    s->children = xcalloc((size_t)r->children_per_slot, sizeof *s->children);
    for (int i = 0; i < r->children_per_slot; i++)
        s->children[i] = (child_t){.in = -1,
                                   .from = {-1, -1},
                                   .held = {-1, -1},
                                   .dir = i ? xprintf("%s/persistent%d", s->home, i)
                                            : path_join(s->home, "task")};
}

static void note_elders(runner_t *r) {
    size_t count;
    siginfo_t info;
    if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) < 0)
        return;
    process_t *list = process_descendants(&count);
    r->elders = xcalloc(count, sizeof *r->elders);
    for (size_t i = 0; i < count; i++)
        r->elders[r->elder_count++] = list[i].pid;
    free(list);
}

runner_t *runner_create(const runner_config_t *config) {
    const project_t *project = config->dirs.project;
    runner_t *r = xcalloc(1, sizeof *r);
    *r = (runner_t){.config = *config,
                    .children_per_slot = 1,
                    .active_size = 1,
                    .null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC)};
    for (int i = 0; i < project->scan_count; i++)
        if (project->scans[i].calculator->persistent)
            r->children_per_slot = i + 2;
    r->slots = xcalloc((size_t)config->slots, sizeof *r->slots);
    for (int i = 0; i < config->slots; i++)
        open_slot(r, i);
    spawn_environment(&r->env);
    strings_push(&r->env, xprintf("TASKFARM_RANK=%d", config->rank));
    strings_push(&r->env, xprintf("TASKFARM_PROJECT_DIR=%s", project->dir));
    strings_push(&r->env, xprintf("TASKFARM_STATE=%s", config->state_socket));
    note_elders(r);
    return r;
}

static child_t *child_at(const runner_t *r, int index) {
    return &r->slots[index / r->children_per_slot].children[index % r->children_per_slot];
}

static int child_count(const runner_t *r) {
    return r->config.slots * r->children_per_slot;
}

/* Whether a child of this process, perhaps an adopted one, still has a right to live. One that has
 * shed its owner's mark lives as long as a task that is older than it. */
static bool is_wanted(const runner_t *r, const process_t *p) {
    for (size_t i = 0; i < r->elder_count; i++)
        if (r->elders[i] == p->pid || r->elders[i] == p->group)
            return true;
    for (int i = 0; i < child_count(r); i++)
        if (child_at(r, i)->pid &&
            (child_at(r, i)->pid == p->pid || child_at(r, i)->pid == p->group))
            return true;
    long owner = process_variable(p->pid, OWNER_VARIABLE);
    double born = (double)(p->started + 1) / (double)sysconf(_SC_CLK_TCK);
    for (int i = 0; i < child_count(r); i++)
        if (child_at(r, i)->pid &&
            (owner < 0 ? child_at(r, i)->born <= born : child_at(r, i)->owner == owner))
            return true;
    return false;
}

void runner_sweep(runner_t *r) {
    size_t count, doomed = 0;
    double began = clock_now();
    process_t *list = process_descendants(&count);
    for (size_t i = 0; i < count; i++) {
        bool stray = list[i].parent == getpid() && !is_wanted(r, &list[i]);
        for (size_t k = 0; k < doomed && !stray; k++)
            stray = list[k].pid == list[i].parent;
        if (!stray)
            continue;
        kill(list[i].pid, SIGKILL);
        list[doomed++] = list[i];
    }
    free(list);
    r->sweep_at = 0;
    r->swept = clock_now() + fmax(SWEEP_EVERY, 200 * (clock_now() - began));
}

static bool has_children(const runner_t *r) {
    for (int i = 0; i < child_count(r); i++)
        if (child_at(r, i)->pid)
            return true;
    return false;
}

static void on_exit_of(runner_t *r, pid_t pid, int status) {
    for (int i = 0; i < child_count(r); i++) {
        child_t *child = child_at(r, i);
        slot_t *slot = &r->slots[i / r->children_per_slot];
        if (child->pid != pid)
            continue;
        if (slot->child == child && slot_lingers(slot, status))
            return;
        kill(-pid, SIGKILL);
        if (slot->child == child)
            slot_exited(slot, status);
        else {
            child_close(child);
            launch_tidy(child, false);
        }
        return;
    }
}

/* Reading /proc is slow, so strays are looked for only if some child is left, and then seldom,
 * unless no child should be. */
static void reap(runner_t *r) {
    int status;
    pid_t pid;
    bool any = false;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        on_exit_of(r, pid, status);
        any = true;
    }
    for (slot_t *s = r->slots; any && s < r->slots + r->config.slots; s++)
        if (s->lingering && s->child)
            on_exit_of(r, s->child->pid, s->status);
    if (any && pid == 0)
        r->sweep_at = r->elder_count || has_children(r) ? fmax(r->swept, 1) : 1;
}

void runner_set_place(runner_t *r, int active_rank, int active_size, int iteration) {
    r->active_rank = active_rank;
    r->active_size = active_size;
    r->iteration = iteration;
}

int runner_busy(const runner_t *r) {
    return r->busy;
}

void runner_start(runner_t *r, task_t *task) {
    slot_t *slot = r->slots;
    while (slot->task)
        slot++;
    slot_start(slot, task);
}

void runner_watch(runner_t *r, waitset_t *set) {
    for (int i = 0; i < r->config.slots; i++)
        if (r->slots[i].task)
            slot_watch(&r->slots[i], set);
    if (r->sweep_at > 0)
        waitset_deadline(set, r->sweep_at);
}

void runner_step(runner_t *r, const waitset_t *set, bool child_exited) {
    for (int i = 0; i < r->config.slots; i++)
        if (r->slots[i].task)
            slot_step(&r->slots[i], set);
    if (child_exited)
        reap(r);
    if (r->sweep_at > 0 && clock_now() >= r->sweep_at)
        runner_sweep(r);
}

void runner_kill(runner_t *r) {
    for (int i = 0; i < r->config.slots; i++)
        if (r->slots[i].task)
            slot_kill(&r->slots[i]);
}

static void end_children(runner_t *r) {
    for (int i = 0; i < r->config.slots; i++) {
        slot_t *s = &r->slots[i];
        if (!s->task)
            continue;
        kill(-s->child->pid, SIGKILL);
        task_destroy(s->task);
        result_clear(&s->result);
        if (s->lingering)
            child_close(s->child);
        s->child = NULL;
    }
    for (int i = 0; i < child_count(r); i++)
        fd_close(&child_at(r, i)->in);
    for (double end = clock_now() + PERSISTENT_GRACE; has_children(r) && clock_now() < end;
         clock_sleep(0.001))
        reap(r);
    for (int i = 0; i < child_count(r); i++)
        child_close(child_at(r, i));
    if (r->owners)
        runner_sweep(r);
}

void runner_destroy(runner_t *r) {
    if (!r)
        return;
    end_children(r);
    for (int i = 0; i < child_count(r); i++)
        free(child_at(r, i)->dir);
    for (slot_t *s = r->slots; s < r->slots + r->config.slots; s++) {
        for (int i = 0; i < STREAMS; i++) {
            buf_free(&s->tails[i]);
            fd_close(&s->logs[i]);
        }
        output_clear(&s->output);
        buf_free(&s->line);
        buf_free(&s->output_name);
        free(s->home);
        free(s->task_file);
        free(s->positions_file);
        free(s->children);
    }
    for (size_t i = 0; i < r->executable_count; i++) {
        free(r->executables[i].name);
        free(r->executables[i].path);
    }
    if (!r->config.trial)
        fs_remove(r->config.scratch);
    strings_free(&r->env);
    fd_close(&r->null_fd);
    free(r->executables);
    free(r->stamps);
    free(r->elders);
    free(r->slots);
    free(r);
}
