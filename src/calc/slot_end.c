#include "calc/slot_end.h"

#include <signal.h>

#include "calc/save.h"
#include "calc/trouble.h"
#include "util/clock.h"

static bool has_result(task_end_t end) {
    return end == END_DONE || end == END_SIGNALLED;
}

/* Whether the study's files have stayed as they were. */
static task_end_t check_files(slot_t *slot, task_end_t end) {
    tracked_t *tracked = &slot->shared->tracked;
    task_end_t verdict = tracked_end(tracked, slot->task, slot->epoch, slot->result.started);
    if (has_result(end) && tracked_check_own(tracked, slot->task, &slot->result) == END_CHANGED)
        return END_CHANGED;
    if (verdict == END_DONE || end == END_KILLED)
        return end;
    if (verdict == END_CHANGED) {
        result_fail(&slot->result, "%s", tracked->change.text);
        return END_CHANGED;
    }
    /* A trial is not stored, and is not repeated. */
    return slot->shared->config.trial ? end : END_REPEAT;
}

/* Many a program exits with 0 although its files were cut short. */
static bool ran_out_of_room(slot_t *slot) {
    const program_t *program = slot->task->program;
    bool failed = slot->result.error != NULL;
    if (failed && trouble_in_log(&slot->result))
        return true;
    bool keeps_files = slot->shared->config.dirs.project->keep.rule_count > 0;
    bool files_matter =
        slot->task->output->file || slot->result.printout || program->produces || keeps_files;
    if (!failed && !files_matter)
        return false;
    return trouble_on_disk(workdir_cwd(&slot->child->dir, slot->task), &slot->result);
}

/* An earlier failure is the more telling one, unless this is a trouble. */
static task_end_t note_own_error(slot_t *slot, const err_t *err, task_end_t end) {
    bool trouble = trouble_in_message(err->text);
    if (trouble || !slot->result.error)
        result_fail(&slot->result, "%s", err->text);
    return trouble ? END_TROUBLE : end;
}

static save_attempt_t attempt_of(slot_t *slot, task_end_t end) {
    return (save_attempt_t){
        .task = slot->task,
        .end = end,
        .result = &slot->result,
        .dir = slot->child->dir.path,
        .logs = slot->home,
    };
}

static void tidy(slot_t *slot, task_end_t end) {
    const runner_config_t *config = &slot->shared->config;
    child_t *child = slot->child;
    if (config->trial) {
        child->dir.clean = false; /* it stays as it is, for the user to look at */
        return;
    }
    /* A persistent calculator may have read what was changed, or may hold the disk's space. */
    if (child->pid && !has_result(end)) {
        kill(-child->pid, SIGKILL);
        child_close(child);
        slot->untidy = true;
    }
    bool in_use = child->pid != 0;
    if (in_use || slot->task->program->in_project)
        return;

    save_attempt_t attempt = attempt_of(slot, end);
    save_failed_dir(config, &attempt);
    if (slot->result.error || slot->untidy)
        workdir_remove(&child->dir);
    else
        workdir_recycle(&child->dir);
}

/* For an attempt that had a process, or was to have one. Returns how it has really ended. */
static task_end_t review_and_save(slot_t *slot, task_end_t end) {
    err_t err;
    if (has_result(end) &&
        cut_short_judge(&slot->shared->cut_short, slot->task, &slot->result, &slot->gauge))
        end = END_KILLED;
    if (capture_finish(&slot->capture, &slot->result, &err) < 0 && has_result(end))
        end = note_own_error(slot, &err, end);
    end = check_files(slot, end);
    if (has_result(end) && ran_out_of_room(slot))
        end = END_TROUBLE;
    if (has_result(end) && !slot->result.error)
        trouble_note_missing_program(&slot->result);

    checkpoint_save_last(&slot->checkpoint, end);
    if (has_result(end))
        watch_end(&slot->shared->watch, slot->child, slot->task, slot->map_use, &slot->result);

    save_attempt_t attempt = attempt_of(slot, end);
    if (save_is_forestalled(&slot->shared->config, &attempt))
        end = END_REPEAT;
    else if (save_files(&slot->shared->config, &attempt, &err) < 0)
        end = note_own_error(slot, &err, end);
    checkpoint_finish(&slot->checkpoint, end, &slot->result);
    checkpoint_clear(&slot->checkpoint);
    dialogue_end(&slot->child->dialogue);
    tidy(slot, end);
    return end;
}

void slot_finish(slot_t *slot, task_end_t end) {
    task_t *task = slot->task;
    slot->result.seconds = clock_now() - slot->began;
    if (slot->child)
        end = review_and_save(slot, end);

    result_t result = slot->result;
    if (result.error && task->kind == WORK_STEP && has_result(end))
        result_fail(&result, "prepare step %d: %s", task->step + 1, result.error);

    verdict_end(&slot->verdict);
    if (slot->is_away)
        slot_set_home(slot, NULL);
    slot->task = NULL;
    slot->child = NULL;
    slot->shared->busy--;

    const runner_config_t *config = &slot->shared->config;
    config->finished(config->context, task, &result, end);
}

void slot_fail(slot_t *slot, const err_t *err) {
    slot_finish(slot, note_own_error(slot, err, END_DONE));
}
