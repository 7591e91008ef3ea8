#include "dispatch/stopping.h"

#include <signal.h>
#include <stdarg.h>

#include "data/number.h"
#include "search/search.h"
#include "util/signals.h"

static void stop_members(stopping_t *s) {
    const totals_t *totals = &s->run->totals;
    members_stop(s->members, ending_exit_code(s->ending, &totals->study.tally,
                                              search_is_sweep(totals->project)));
}

void stopping_stop(stopping_t *s, cause_t cause, urgency_t urgency, const char *format, ...) {
    err_t reason;
    va_list args;
    va_start(args, format);
    vsnprintf(reason.text, sizeof reason.text, format, args);
    va_end(args);

    /* What this job's signal has cut short is left for the others. */
    if (s->ending->work_remains && cause >= CAUSE_LIMIT && cause <= CAUSE_GAVE_UP)
        members_part(s->members);
    bool was_running = s->ending->phase == PHASE_RUNNING;
    bool kill = urgency == KILL_TASKS;
    ending_change_t change = ending_stop(s->ending, cause, urgency, reason.text);
    const char *letting =
        isfinite(s->run->shift.suspend_at) ? "suspending or waiting for" : "waiting for";
    if (change.new_reason && plan_open_models(s->run->plan))
        observer_note(s->run->observer, NOTE_INFO, "%s; %s the running tasks", reason.text,
                      kill ? "killing" : letting);
    if (!ending_is_complete(s->ending))
        replay_cancel(s->run->replay);
    if (!change.new_phase)
        return;

    if (was_running)
        sched_stop(s->run->sched);
    crew_stop(s->crew, kill);
    stop_members(s);
    status_count(s->status);
}

void stopping_leave(stopping_t *s, cause_t cause, urgency_t urgency, const char *reason) {
    bool has_workers = s->run->own_workers > 0;
    if (has_workers && members_count(s->members) == 0) {
        stopping_stop(s, cause, urgency, "%s", reason);
        return;
    }
    ending_change_t change = ending_stop(&s->own, cause, urgency, reason);
    if (change.new_reason && has_workers)
        observer_note(s->run->observer, NOTE_INFO,
                      "%s; this job ends after its running tasks, and the others go on", reason);
    sched_close(s->run->sched);
    crew_stop(s->crew, s->own.phase == PHASE_KILLING);
}

void stopping_hand_over_if_idle(stopping_t *s) {
    const sched_t *sched = s->run->sched;
    if (!sched_is_closed(sched) || sched_own_load(sched) > 0 || members_has_own_job(s->members))
        return;
    ending_stop(&s->own, CAUSE_STOPPED, LET_TASKS_FINISH,
                "no more tasks would finish within the time limit");
    /* While all jobs are stopping, it stays to store their last results if it can. */
    bool kills = s->own.phase == PHASE_KILLING;
    if (s->ending->phase != PHASE_RUNNING && !kills && s->own.cause == CAUSE_STOPPED)
        return;
    members_part(s->members);
    stopping_stop(s, s->own.cause, kills ? KILL_TASKS : LET_TASKS_FINISH, "%s", s->own.reason.text);
}

void stopping_on_signal(stopping_t *s, int number) {
    if (s->ending->phase == PHASE_RUNNING)
        contacts_post_all(s->contacts, &(message_t){MESSAGE_STOP, .stop.by_signal = true});
    err_t reason;
    err_set(&reason, "%s was received", signals_name(number));
    if (number == SIGINT)
        stopping_leave(s, CAUSE_INTERRUPTED, KILL_TASKS, reason.text);
    else
        stopping_leave(s, CAUSE_STOPPED, LET_TASKS_FINISH, reason.text);
}

void stopping_on_requests(stopping_t *s, const requests_t *requests, bool finish_file) {
    if (finish_file)
        stopping_stop(s, CAUSE_STOPPED, LET_TASKS_FINISH,
                      "the finish file %s appeared; remove it before the next run",
                      s->run->finish_file);
    if (requests->stop_now)
        stopping_stop(s, CAUSE_INTERRUPTED, KILL_TASKS, "'taskfarm stop --now' was given");
    if (requests->stop)
        stopping_stop(s, CAUSE_STOPPED, LET_TASKS_FINISH, "'taskfarm stop' was given");
}

void stopping_on_distrust(stopping_t *s, int rank, const distrust_t *results) {
    store_put_retraction(s->run->store, s->run->totals.study.id, rank, results);
    s->run->has_retracted = true;
    s->run->was_complete = false;
    /* The signal itself stops the run, but it must not leave the study complete. */
    if (!*results->reason)
        ending_reopen(s->ending);
    else if (s->ending->phase == PHASE_CLOSING)
        ending_fail(s->ending, results->reason);
    else
        stopping_stop(s, CAUSE_ERROR, LET_TASKS_FINISH, "%s", results->reason);
}

static bool sweep_is_done(const stopping_t *s) {
    return s->sweep_size && totals_models(&s->run->totals) >= s->sweep_size;
}

static void check_failures(stopping_t *s) {
    enum { LONG_SERIES = 10 };
    const totals_t *totals = &s->run->totals;
    const tally_t *tally = &totals->study.tally;
    long limit = totals->project->limits.failures;
    if (!limit || sweep_is_done(s))
        return;
    if (totals->unscored >= limit && tally->models[MODEL_OK] == 0)
        stopping_stop(s, CAUSE_ERROR, LET_TASKS_FINISH,
                      "%ld models gave no objective and none succeeded (limits.failures)",
                      totals->unscored);
    else if (totals->failures >= limit && tally->tasks_ok == 0)
        stopping_stop(s, CAUSE_ERROR, LET_TASKS_FINISH,
                      "%ld tasks failed and none succeeded (limits.failures); see what goes wrong "
                      "with 'taskfarm try'",
                      totals->failures);
    else if (totals->failures_in_a_row / LONG_SERIES >= limit && !search_is_sweep(totals->project))
        stopping_stop(s, CAUSE_ERROR, LET_TASKS_FINISH,
                      "%ld tasks have failed in a row (%d times limits.failures); mend the cause, "
                      "and go on with --retry-failed",
                      totals->failures_in_a_row, LONG_SERIES);
}

void stopping_check_results(stopping_t *s) {
    const totals_t *totals = &s->run->totals;
    if (s->ending->phase != PHASE_RUNNING)
        return;
    if (totals_on_target(totals))
        stopping_stop(s, CAUSE_LIMIT, LET_TASKS_FINISH, "the target of %s is reached",
                      number_text(totals->project->limits.target).text);
    else
        check_failures(s);
}

void stopping_check_means(stopping_t *s, bool has_worked) {
    if (s->ending->phase != PHASE_RUNNING)
        return;
    if (s->run->own_workers && sched_active(s->run->sched) == 0 && members_count(s->members) == 0) {
        stopping_stop(s, CAUSE_ERROR, LET_TASKS_FINISH,
                      "no worker is left; run the same command again to resume");
        return;
    }
    if (sched_out_of_room(s->run->sched)) {
        stopping_stop(s, CAUSE_ERROR, LET_TASKS_FINISH,
                      "the workers that are left are too few for a task; run the same command "
                      "again to resume");
        return;
    }
    if (!sched_out_of_time(s->run->sched) || plan_open_models(s->run->plan))
        return;
    if (has_worked)
        stopping_stop(s, CAUSE_STOPPED, LET_TASKS_FINISH,
                      "no more tasks would finish within the time limit");
    else
        stopping_stop(s, CAUSE_STOPPED, LET_TASKS_FINISH,
                      "no task would finish within the time limit; raise it, or give the program a "
                      "'checkpoint'");
}

void stopping_check_plan(stopping_t *s, plan_state_t state, const err_t *why) {
    if (state == PLAN_ERROR) {
        stopping_stop(s, CAUSE_ERROR, LET_TASKS_FINISH, "%s", why->text);
        return;
    }
    const replay_t *replay = s->run->replay;
    bool awaits_search = state == PLAN_WAITING && replay_fd(replay) >= 0;
    bool has_open = plan_open_models(s->run->plan) > 0;
    bool are_stragglers =
        has_open && state == PLAN_DONE && !search_is_sweep(s->run->totals.project);
    bool more_may_come = (has_open && !are_stragglers) || state == PLAN_BUSY || awaits_search;
    if (more_may_come || sched_out_of_room(s->run->sched))
        return;

    if (replay_was_complete(replay) && *s->run->totals.study.limits)
        stopping_stop(s, CAUSE_LIMIT, LET_TASKS_FINISH, "%s", replay_reason(replay));
    else if (state == PLAN_DONE || replay_was_complete(replay))
        stopping_stop(s, replay_succeeded(replay) ? CAUSE_DONE : CAUSE_GAVE_UP,
                      are_stragglers ? KILL_TASKS : LET_TASKS_FINISH, "%s", replay_reason(replay));
    else if (state == PLAN_LIMIT && replay_owes_polish(replay))
        stopping_stop(s, CAUSE_LIMIT, LET_TASKS_FINISH,
                      "%s before the polish has ended; with model.budget instead, the search "
                      "leaves models for that and for errors",
                      why->text);
    else if (state == PLAN_LIMIT)
        stopping_stop(s, CAUSE_LIMIT, LET_TASKS_FINISH, "%s", why->text);
    else
        stopping_stop(
            s, CAUSE_ERROR, LET_TASKS_FINISH,
            "nothing is running and the search proposes nothing, which is a bug in taskfarm");
}

void stopping_close_if_drained(stopping_t *s) {
    if (s->ending->phase == PHASE_RUNNING || plan_open_models(s->run->plan))
        return;
    /* A stop that came when the last work was under way has left nothing undone. */
    if (s->ending->cause == CAUSE_STOPPED && sweep_is_done(s))
        stopping_stop(s, CAUSE_DONE, LET_TASKS_FINISH, "all models are done");
    ending_close(s->ending);
    contacts_close(s->contacts);
    stop_members(s);
}
