#include "calc/slot.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "calc/products.h"
#include "calc/save.h"
#include "util/clock.h"
#include "util/files.h"

/* A step reads only so much, so that one talkative program cannot hold up the other slots. At an
 * exit the limit is above what a pipe holds, and is reached only if something goes on writing. */
enum { CHUNK_BYTES = 65536, CHUNKS_PER_STEP = 16, CHUNKS_AT_EXIT = 64 };

/* A persistent calculator that answered less than this many seconds ago is taken to have printed
 * nothing since, which saves quick tasks a system call. */
static const double IDLE_GAP_SECONDS = 0.001;

/* Indices into a slot's children. */
enum { ORDINARY_CHILD, FIRST_PERSISTENT_CHILD };

typedef enum {
    READ_OPEN,     /* more may come */
    READ_ANSWERED, /* a persistent calculator has answered */
    READ_ENDED,    /* no process holds the pipe any more */
} read_outcome_t;

int slot_child_count(const project_t *project) {
    int count = FIRST_PERSISTENT_CHILD;
    for (int scan = 0; scan < project->scan_count; scan++)
        if (project->scans[scan].calculator->persistent)
            count = FIRST_PERSISTENT_CHILD + scan + 1;
    return count;
}

void slot_init(slot_t *slot, slot_shared_t *shared, int index, child_t *children) {
    *slot = (slot_t){.shared = shared, .index = index, .children = children};
    slot->home = xprintf("%s/%d", shared->config.scratch, index);
    slot->task_file = path_join(slot->home, "task.json");
    slot->positions_file = path_join(slot->home, "positions.txt");
    capture_init(&slot->capture);

    child_init(&children[ORDINARY_CHILD], path_join(slot->home, "task"));
    int count = slot_child_count(shared->config.dirs.project);
    for (int i = FIRST_PERSISTENT_CHILD; i < count; i++)
        child_init(&children[i], xprintf("%s/persistent%d", slot->home, i));
}

void slot_clear(slot_t *slot) {
    capture_clear(&slot->capture);
    dialogue_clear(&slot->dialogue);
    verdict_clear(&slot->verdict);
    free(slot->home);
    free(slot->task_file);
    free(slot->positions_file);
}

static void save_and_tidy(slot_t *slot, task_end_t end) {
    const runner_config_t *config = &slot->shared->config;
    workdir_t *dir = &slot->child->dir;
    save_attempt_t attempt = {
        .task = slot->task,
        .end = end,
        .result = &slot->result,
        .dir = dir->path,
        .logs = slot->home,
    };
    save_files(config, &attempt);

    if (config->trial) {
        dir->clean = false; /* it stays as it is, for the user to look at */
        return;
    }
    bool in_use = slot->child->pid != 0;
    if (in_use || slot->task->program->in_project)
        return;

    save_failed_dir(config, &attempt);
    if (slot->result.error || slot->untidy)
        workdir_remove(dir);
    else
        workdir_recycle(dir);
}

/* Frees the slot, and hands the task back with its result. */
static void finish(slot_t *slot, task_end_t end) {
    task_t *task = slot->task;
    capture_finish(&slot->capture, &slot->result);
    slot->result.seconds = clock_now() - slot->began;
    if (slot->child)
        save_and_tidy(slot, end);

    result_t result = slot->result;
    if (result.error && task->kind == WORK_STEP)
        result_fail(&result, "prepare step %d: %s", task->step + 1, result.error);

    verdict_end(&slot->verdict);
    dialogue_end(&slot->dialogue);
    slot->task = NULL;
    slot->child = NULL;
    slot->shared->busy--;

    const runner_config_t *config = &slot->shared->config;
    config->finished(config->context, task, &result, end);
}

static void fail(slot_t *slot, const err_t *err, task_end_t end) {
    result_fail(&slot->result, "%s", err->text);
    finish(slot, end);
}

static int start_child(slot_t *slot, err_t *err) {
    slot_shared_t *shared = slot->shared;
    child_t *child = slot->child;
    task_t *task = slot->task;
    child_begin(child, strays_new_owner(&shared->strays));

    if (workdir_prepare(&child->dir, &shared->config, task, err) < 0 ||
        verdict_begin(&slot->verdict, task, workdir_cwd(&child->dir, task), err) < 0)
        return errf(err, "could not start: %s", err->text);

    if (launch_child(&shared->launcher, child, task, slot->index, err) < 0) {
        child_close(child);
        return -1;
    }
    return 0;
}

static void begin_dialogue(slot_t *slot) {
    child_t *child = slot->child;
    dialogue_begin(&slot->dialogue, slot->task, &slot->result, &slot->capture);
    if (child->has_answered) {
        if (slot->shared->config.dirs.project->keep.rule_count)
            workdir_note_time(&child->dir, slot->task);
        if (slot->began > child->answered_at + IDLE_GAP_SECONDS)
            dialogue_skip_idle_talk(&slot->dialogue, child->from[STREAM_OUT]);
    }
    dialogue_send(&slot->dialogue, child->in);
}

/* Gives the task to the slot's child, which is started unless it is persistent and running. */
static void run(slot_t *slot) {
    const runner_config_t *config = &slot->shared->config;
    err_t err;
    int rc;
    if (slot->child->pid)
        rc = workdir_refresh(&slot->child->dir, config, slot->task, &err);
    else
        rc = start_child(slot, &err);

    /* Even an attempt that could not start has logs, or those of the one before would be kept. */
    capture_open(&slot->capture, &config->dirs, slot->home);
    if (rc < 0)
        fail(slot, &err, END_DONE);
    else if (slot->task->program->persistent)
        begin_dialogue(slot);
}

/* Scans that have the same persistent calculator share the process of the first of them. */
static child_t *child_for(const slot_t *slot, const program_t *program) {
    if (!program->persistent)
        return &slot->children[ORDINARY_CHILD];

    const scan_t *scans = slot->shared->config.dirs.project->scans;
    int scan = 0;
    while (scans[scan].calculator != program)
        scan++;
    return &slot->children[FIRST_PERSISTENT_CHILD + scan];
}

static void start_program(slot_t *slot) {
    slot_shared_t *shared = slot->shared;
    const program_t *program = slot->task->program;
    child_t *child = child_for(slot, program);

    err_t err;
    if (!child->pid &&
        tracked_check(&shared->tracked, shared->config.dirs.project, program, &err) < 0) {
        fail(slot, &err, END_CHANGED);
        return;
    }
    slot->child = child;
    watchdog_start(&slot->watchdog, program, slot->began);
    run(slot);
}

static void read_list(slot_t *slot) {
    buf_t text = {0};
    err_t err;
    if (products_read_list(&slot->shared->config.dirs, slot->task, &text, &err) < 0)
        result_fail(&slot->result, "%s", err.text);
    slot->result.list = buf_take(&text);
    finish(slot, END_DONE);
}

void slot_start(slot_t *slot, task_t *task) {
    slot->shared->busy++;
    slot->task = task;
    slot->result = (result_t){.started = clock_wall(), .slot = slot->index};
    slot->began = clock_now();
    slot->interrupted = false;
    slot->untidy = false;
    memset(slot->read_tickets, 0, sizeof slot->read_tickets);
    slot->write_ticket = 0;
    task->task_file = slot->task_file;
    task->positions_file = slot->positions_file;

    const study_dirs_t *dirs = &slot->shared->config.dirs;
    err_t err;
    if (task_parse(task, dirs->project, &err) < 0)
        fail(slot, &err, END_DONE);
    else if (task->kind == WORK_LIST)
        read_list(slot);
    else if (task->kind == WORK_STEP && products_exist(dirs, task))
        finish(slot, END_DONE);
    else
        start_program(slot);
}

/* Returns whether a persistent calculator has answered. */
static bool take_chunk(slot_t *slot, stream_t stream, const char *data, size_t size) {
    watchdog_note_output(&slot->watchdog);
    if (stream == STREAM_OUT && slot->task->program->persistent) {
        heard_t heard = dialogue_hear(&slot->dialogue, data, size);
        /* Its next answer could belong to either task, so it must be started afresh. */
        if (heard == HEARD_TWO_ANSWERS)
            slot->untidy = true;
        return heard != HEARD_NO_ANSWER;
    }

    capture_add(&slot->capture, stream, data, size);
    if (stream == STREAM_OUT)
        verdict_feed(&slot->verdict, data, size);
    return false;
}

static read_outcome_t read_stream(slot_t *slot, stream_t stream, int max_chunks) {
    char chunk[CHUNK_BYTES];
    for (int i = 0; i < max_chunks; i++) {
        ssize_t size = read(slot->child->from[stream], chunk, sizeof chunk);
        if (size == 0)
            return READ_ENDED;
        if (size < 0)
            return READ_OPEN;
        if (take_chunk(slot, stream, chunk, (size_t)size))
            return READ_ANSWERED;
    }
    return READ_OPEN;
}

/* Reads what an exited child has left in its pipes. Returns whether an answer was there. */
static bool drain(slot_t *slot) {
    bool answered = false;
    for (stream_t stream = STREAM_OUT; stream < STREAMS; stream++) {
        fd_close(&slot->child->held[stream]);
        read_outcome_t outcome = read_stream(slot, stream, CHUNKS_AT_EXIT);
        if (outcome == READ_ANSWERED)
            answered = true;
        else if (outcome == READ_OPEN)
            slot->untidy = true; /* something that it left behind holds the pipe */
    }
    return answered;
}

/* Whether a persistent calculator left in good order after its last answer, and so never saw this
 * task. */
static bool left_between_tasks(const slot_t *slot, int status) {
    return slot->task->program->persistent && slot->child->has_answered && status == 0;
}

/* The attempt's child has exited, and its group has been killed. */
static void conclude(slot_t *slot, int status) {
    bool answered = drain(slot);
    child_close(slot->child);
    if (slot->untidy)
        strays_sweep(&slot->shared->strays);

    if (slot->interrupted) {
        finish(slot, END_KILLED);
    } else if (answered || slot->result.error) {
        finish(slot, END_DONE);
    } else if (left_between_tasks(slot, status)) {
        workdir_remove(&slot->child->dir);
        run(slot);
    } else {
        finish(slot, verdict_judge(&slot->verdict, slot->task, status, &slot->result));
    }
}

void slot_child_exited(slot_t *slot, child_t *child, int status) {
    bool has_task = child == slot->child;
    if (has_task && watchdog_lingers(&slot->watchdog, child)) {
        slot->exit_status = status;
        return;
    }

    kill(-child->pid, SIGKILL);
    if (has_task) {
        conclude(slot, status);
    } else {
        child_close(child);
        workdir_remove(&child->dir);
    }
}

static bool is_lingering(const slot_t *slot) {
    return slot->child && slot->watchdog.phase == PHASE_LINGERING;
}

void slot_check_lingering(slot_t *slot) {
    if (is_lingering(slot))
        slot_child_exited(slot, slot->child, slot->exit_status);
}

static void on_answer(slot_t *slot) {
    slot->child->has_answered = true;
    slot->child->answered_at = clock_now();

    bool out_of_step = slot->untidy || dialogue_is_sending(&slot->dialogue);
    if (!out_of_step) {
        finish(slot, END_DONE);
        return;
    }
    if (!slot->result.error)
        result_fail(&slot->result, "the calculator answered before it had read its task");
    watchdog_terminate(&slot->watchdog, slot->child);
}

static void check_deadline(slot_t *slot) {
    double deadline = watchdog_deadline(&slot->watchdog);
    if (!isfinite(deadline))
        return;
    double now = clock_now();
    if (now < deadline)
        return;

    /* A lingering group's leader has been reaped already, so no exit is to come. */
    bool was_lingering = is_lingering(slot);
    watchdog_expire(&slot->watchdog, slot->child, &slot->result, now);
    if (was_lingering)
        conclude(slot, slot->exit_status);
}

void slot_watch(slot_t *slot, waitset_t *set) {
    for (stream_t stream = STREAM_OUT; stream < STREAMS; stream++)
        slot->read_tickets[stream] = waitset_add(set, slot->child->from[stream], POLLIN);
    slot->write_ticket = 0;
    if (dialogue_is_sending(&slot->dialogue))
        slot->write_ticket = waitset_add(set, slot->child->in, POLLOUT);
    waitset_deadline(set, watchdog_deadline(&slot->watchdog));
}

void slot_step(slot_t *slot, const waitset_t *set) {
    if (waitset_ready(set, slot->write_ticket))
        dialogue_send(&slot->dialogue, slot->child->in);
    if (waitset_ready(set, slot->read_tickets[STREAM_ERR]))
        read_stream(slot, STREAM_ERR, CHUNKS_PER_STEP);

    read_outcome_t outcome = READ_OPEN;
    if (waitset_ready(set, slot->read_tickets[STREAM_OUT]))
        outcome = read_stream(slot, STREAM_OUT, CHUNKS_PER_STEP);

    /* An attempt that has been told to end finishes only when its child has exited. */
    if (outcome == READ_ANSWERED && slot->watchdog.phase == PHASE_RUNNING)
        on_answer(slot);
    else
        check_deadline(slot);
}

void slot_kill(slot_t *slot) {
    slot->interrupted = true;
    watchdog_terminate(&slot->watchdog, slot->child);
}

void slot_abandon(slot_t *slot) {
    kill(-slot->child->pid, SIGKILL);
    if (is_lingering(slot))
        child_close(slot->child);
    task_destroy(slot->task);
    result_clear(&slot->result);
    slot->task = NULL;
    slot->child = NULL;
}
