/* The middle of a run on rank 0: events in, actions out, and the conditions for stopping. */
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>

#include "comm/protocol.h"
#include "dispatch/run.h"
#include "util/clock.h"
#include "util/text.h"

static const double TICK = 0.25, PUBLISH_EVERY = 0.45, KILL_PATIENCE = 10, SEARCH_PATIENCE = 20;

void run_note(dispatcher_t *d, note_t level, const char *format, ...) {
    err_t text;
    va_list args;
    va_start(args, format);
    vsnprintf(text.text, sizeof text.text, format, args);
    va_end(args);
    d->observer->note(d->observer->context, level, text.text);
}

buf_t *run_outbox(dispatcher_t *d, int rank) {
    buf_t *outbox = &d->contacts[rank].outbox;
    if (outbox->len == 0) {
        d->addressed[d->addressed_count++] = rank;
        buf_putc(outbox, ' ');
    }
    return outbox;
}

void run_send(dispatcher_t *d) {
    for (int i = 0; i < d->addressed_count; i++) {
        contact_t *contact = &d->contacts[d->addressed[i]];
        if (contact->gone)
            buf_free(&contact->outbox);
        else
            comm_send(d->rank->comm, d->addressed[i], &contact->outbox);
    }
    d->addressed_count = 0;
}

static void tell_all(dispatcher_t *d, const char *type, bool signal) {
    for (int rank = 0; rank < d->size; rank++) {
        message_begin(run_outbox(d, rank), type);
        if (signal)
            json_put_raw(run_outbox(d, rank), "signal", "true");
        message_end(run_outbox(d, rank));
    }
}

void run_stop(dispatcher_t *d, ending_t ending, bool kill, const char *format, ...) {
    bool first = !d->ending, news = ending > d->ending;
    if (d->closing || !d->running)
        return;
    if (news) {
        va_list args;
        va_start(args, format);
        vsnprintf(d->reason.text, sizeof d->reason.text, format, args);
        va_end(args);
        d->ending = ending;
    }
    if (news && plan_open_models(d->plan))
        run_note(d, NOTE_INFO, "%s; %s", d->reason.text,
                 kill ? "killing the running tasks" : "waiting for the running tasks");
    if (first)
        sched_stop(d->sched);
    if (first || (kill && !d->killing))
        tell_all(d, kill ? "kill" : "stop", false);
    if (kill && !d->killing)
        d->deadline = fmin(d->deadline, clock_now());
    d->killing |= kill;
    status_count(d);
}

static void terminate(dispatcher_t *d, int rank, bool dead, const char *why) {
    contact_t *contact = &d->contacts[rank];
    if (!d->closing)
        run_note(d, NOTE_WARNING, "rank %d on %s %s; its tasks go to the others", rank,
                 comm_peer(d->rank->comm, rank)->host.text, why);
    if (dead)
        snprintf(contact->last_error, sizeof contact->last_error, "the worker %s", why);
    /* A rank that was only frozen learns its fate when it thaws. */
    message_plain(run_outbox(d, rank), "kill");
    run_send(d);
    contact->gone = dead;
    if (dead)
        comm_forget(d->rank->comm, rank);
}

static void lose(dispatcher_t *d, int rank, const char *why) {
    if (rank <= 0 || rank >= d->size || d->contacts[rank].gone)
        return;
    d->contacts[rank].gone = true;
    d->contacts[rank].bye = false;
    if (d->sched)
        sched_lose(d->sched, rank);
    terminate(d, rank, true, why);
}

static void on_result(dispatcher_t *d, const message_t *m) {
    work_t *work = (work_t *)sched_find(d->sched, d->from, json_get_long(m->json, "dispatch", -1));
    const char *end = json_get_string(m->json, "end", NULL);
    if (!work)
        return;
    if (!end) {
        result_clear(&work->result);
        result_from_json(&work->result, m->json);
    }
    const char *error = end ? NULL : work->result.error;
    if (error)
        snprintf(d->contacts[d->from].last_error, sizeof d->contacts->last_error, "%s", error);
    if (!end && (error || d->observer->verbose))
        run_note(d, NOTE_DETAIL, "%s %s, attempt %d on rank %d, %s: %s",
                 work->step < 0 ? "task" : "step", id_text(work->node->id).text, work->job.attempt,
                 d->from, duration_text(work->result.seconds).text, error ? error : "ok");
    sched_result(d->sched, &work->job,
                 end     ? (streq(end, "returned") ? RESULT_RETURNED : RESULT_INTERRUPTED)
                 : error ? RESULT_FAILED
                         : RESULT_OK,
                 work->result.seconds);
}

static void on_state(dispatcher_t *d, const message_t *m) {
    buf_t *out = run_outbox(d, d->from);
    message_begin(out, "state");
    json_put_long(out, "ticket", json_get_long(m->json, "ticket", 0));
    if (sched_seat(d->sched, d->from).state == SEAT_GONE)
        json_put_string(out, "error", "this worker has been terminated");
    else
        state_execute(&d->rank->state, json_get(m->json, "request"), out);
    message_end(out);
}

static void on_signal(dispatcher_t *d, int number) {
    const char *name = number == SIGINT    ? "SIGINT"
                       : number == SIGTERM ? "SIGTERM"
                       : number == SIGUSR1 ? "SIGUSR1"
                                           : "SIGUSR2";
    if (!d->ending)
        tell_all(d, "stop", true);
    run_stop(d, number == SIGINT ? ENDING_INTERRUPTED : ENDING_STOPPED, number == SIGINT,
             "%s was received", name);
}

static void on_message(void *dispatcher, const message_t *m) {
    dispatcher_t *d = dispatcher;
    if (streq(m->type, "bye"))
        d->contacts[d->from].bye = true;
    else if (!d->running || d->closing)
        return;
    else if (streq(m->type, "result"))
        on_result(d, m);
    else if (streq(m->type, "state"))
        on_state(d, m);
    else if (streq(m->type, "signal"))
        on_signal(d, (int)json_get_long(m->json, "number", 0));
    else if (streq(m->type, "trouble"))
        run_stop(d, ENDING_ERROR, false, "%s",
                 json_get_string(m->json, "error", "a worker is in trouble"));
}

void dispatcher_receive(dispatcher_t *d, int from, const buf_t *message) {
    contact_t *contact = &d->contacts[from];
    if (contact->gone)
        return;
    d->from = from;
    contact->greeted = true;
    contact->heard = clock_wall();
    if (d->sched)
        sched_heard(d->sched, from);
    message_each(message, on_message, d);
}

static void send_work(dispatcher_t *d, const work_t *work, int rank) {
    buf_t *out = run_outbox(d, rank);
    message_begin(out, "task");
    json_put_long(out, "dispatch", work->job.dispatch);
    if (work->step >= 0)
        json_put_long(out, "step", work->step);
    if (work->list)
        json_put_string(out, "list", work->list);
    if (work->job.attempt > 1 && work->result.error)
        json_put_string(out, "last_error", work->result.error);
    message_end(out);
    tree_task_json(work->tree, work->node, work->job.attempt, out);
    buf_putc(out, '\n');
}

static void announce_places(dispatcher_t *d) {
    d->iteration = sched_iteration(d->sched);
    for (int rank = 0; rank < d->size; rank++) {
        seat_t seat = sched_seat(d->sched, rank);
        if (seat.state == SEAT_ACTIVE)
            buf_printf(
                run_outbox(d, rank),
                "{\"type\":\"place\",\"active_rank\":%d,\"active_size\":%d,\"iteration\":%d}\n",
                seat.active_rank, sched_active(d->sched), d->iteration);
    }
}

static void check_results(dispatcher_t *d) {
    const totals_t *l = &d->totals;
    long failures = d->project->limits.failures;
    if (d->ending)
        return;
    if (totals_on_target(l))
        run_stop(d, ENDING_LIMIT, false, "the target of %s is reached",
                 number_text(d->project->limits.target).text);
    else if (!failures || (d->total && totals_models(l) >= d->total))
        return;
    else if (l->unscored >= failures && l->study.tally.models[MODEL_OK] == 0)
        run_stop(d, ENDING_ERROR, false,
                 "%ld models gave no objective and none succeeded (limits.failures)", l->unscored);
    else if (l->failures >= failures && l->study.tally.tasks_ok == 0)
        run_stop(d, ENDING_ERROR, false,
                 "%ld tasks failed and none succeeded (limits.failures); see what goes wrong with "
                 "'taskfarm try'",
                 l->failures);
}

/* Returns whether a job came back. */
static bool act(dispatcher_t *d) {
    bool any = false;
    for (action_t action; sched_next(d->sched, &action);) {
        work_t *work = (work_t *)action.job;
        if (d->iteration != sched_iteration(d->sched))
            announce_places(d);
        any |= action.kind != ACTION_SEND;
        switch (action.kind) {
        case ACTION_SEND:
            d->dispatched = true;
            send_work(d, work, action.worker);
            break;
        case ACTION_DOOM:
            result_fail(&work->result, "%d workers were lost while they had this task", MAX_LOSSES);
            break;
        case ACTION_DROP:
            plan_drop(d->plan, work);
            break;
        case ACTION_LOSE:
            terminate(d, action.worker, true, "has been silent for too long");
            break;
        case ACTION_RETIRE:
            terminate(d, action.worker, false, "is retired: it fails tasks that succeed elsewhere");
            break;
        case ACTION_FINISH:
            plan_finish(d->plan, work);
            check_results(d);
        }
    }
    return any;
}

static void end_by_plan(dispatcher_t *d, plan_state_t state, const err_t *why) {
    search_t *search = replay_search(d->replay);
    if (state == PLAN_ERROR)
        run_stop(d, ENDING_ERROR, false, "%s", why->text);
    else if (plan_open_models(d->plan) || state == PLAN_BUSY || search_fd(search) >= 0)
        return;
    else if (state == PLAN_LIMIT)
        run_stop(d, ENDING_LIMIT, false, "%s", why->text);
    else if (state == PLAN_DONE)
        run_stop(d, search_succeeded(search) ? ENDING_DONE : ENDING_GAVE_UP, false, "%s",
                 search_reason(search));
    else
        run_stop(d, ENDING_ERROR, false,
                 "nothing is running and the search proposes nothing, which is a bug in taskfarm");
}

static void dispatch(dispatcher_t *d, waitset_t *set) {
    plan_state_t state = PLAN_FULL;
    err_t why;
    act(d);
    check_results(d);
    if (!d->ending && sched_active(d->sched) == 0)
        run_stop(d, ENDING_ERROR, false, "no worker is left; run the same command again to resume");
    if (!d->ending && sched_out_of_time(d->sched) && plan_open_models(d->plan) == 0)
        run_stop(d, ENDING_STOPPED, false, "no %s would finish within the time limit%s",
                 d->dispatched ? "more tasks" : "task", d->dispatched ? "" : "; raise it");
    bool paused = store_is_behind(d->store),
         planning = !d->ending && !paused && !sched_out_of_time(d->sched);
    if (planning)
        state = plan_advance(d->plan, &why);
    if (state > PLAN_BUSY || !planning)
        sched_starved(d->sched);
    bool more = act(d);
    if (planning && !more)
        end_by_plan(d, state, &why);
    if (more || state == PLAN_BUSY || (planning && d->ending))
        waitset_deadline(set, 0);
    if (paused || search_fd(replay_search(d->replay)) >= 0)
        waitset_deadline(set, clock_now() + 0.01);
    if (planning && state == PLAN_WAITING)
        waitset_add(set, search_fd(replay_search(d->replay)), POLLIN);
}

static void publish(dispatcher_t *d) {
    err_t ignored;
    char *text = status_describe(d);
    cJSON *status = json_parse(text, strlen(text), &ignored);
    disk_thread_post_status(d->disk_thread, text);
    if (!d->closing)
        d->observer->progress(d->observer->context, status);
    cJSON_Delete(status);
}

static void hint_at_silent_search(dispatcher_t *d, double now) {
    if (search_fd(replay_search(d->replay)) < 0 || plan_open_models(d->plan))
        d->asked = now;
    if (d->hinted || now < fmax(d->asked, d->began) + SEARCH_PATIENCE)
        return;
    d->hinted = true;
    run_note(d, NOTE_WARNING,
             "the external search has not answered for %s; it must flush each line that it writes",
             duration_text(SEARCH_PATIENCE).text);
}

static void tick(dispatcher_t *d, double now) {
    /* Time in which rank 0 was held up does not count against the workers. */
    double listened = fmin(now - d->ticked, 2 * TICK);
    d->ticked = now;
    d->pulse++;
    if (d->closing)
        d->closed += listened;
    if (!d->running)
        return;
    sched_heard(d->sched, 0);
    hint_at_silent_search(d, now);
    if (!d->closing)
        sched_listen(d->sched, listened);
    status_count(d);
    if (now < d->published + PUBLISH_EVERY)
        return;
    d->published = now;
    publish(d);
}

static void enforce_deadline(dispatcher_t *d, double now) {
    if (now >= d->deadline && !d->killing)
        run_stop(d, ENDING_STOPPED, true, "the time limit is reached");
    for (int rank = 1; d->killing && now > d->deadline + KILL_PATIENCE && rank < d->size; rank++)
        if (sched_seat(d->sched, rank).load)
            lose(d, rank, "did not kill its tasks");
}

static void flush(dispatcher_t *d) {
    err_t err;
    if (d->totals.changed)
        status_count(d);
    if (d->was_complete && memcmp(&d->first, &d->totals.study.tally, sizeof d->first) != 0) {
        d->was_complete = false;
        run_store_ending(d);
    }
    if (totals_flush(&d->totals, &err) == 0)
        return;
    run_stop(d, ENDING_ERROR, true, "%s", err.text);
    plan_take_answers(d->plan, true);
}

/* A stop that came when the last work was under way has left nothing undone. */
static void reconsider_stop(dispatcher_t *d) {
    if (d->ending == ENDING_STOPPED && d->total && totals_models(&d->totals) >= d->total)
        run_stop(d, ENDING_DONE, false, "all models are done");
}

void dispatcher_watch(dispatcher_t *d, waitset_t *set) {
    double now = clock_now();
    if (now >= d->ticked + TICK)
        tick(d, now);
    if (d->running && !d->closing) {
        sched_set_time(d->sched, now);
        enforce_deadline(d, now);
        dispatch(d, set);
        flush(d);
        if (!d->killing)
            waitset_deadline(set, d->deadline);
    }
    if (d->ending && !d->closing && (!d->running || plan_open_models(d->plan) == 0)) {
        if (d->running)
            reconsider_stop(d);
        d->closing = true;
        tell_all(d, "quit", false);
    }
    run_send(d);
    window_progress(d->rank->state.window);
    /* Workers that settle their counters need rank 0 to call MPI. */
    waitset_deadline(set, d->closing ? now + 0.001 + d->closed / 100 : d->ticked + TICK);
    d->tickets[0] = d->running && !d->closing ? waitset_add(set, store_fd(d->store), POLLIN) : 0;
    d->tickets[1] = d->running ? waitset_add(set, disk_thread_fd(d->disk_thread), POLLIN) : 0;
}

void dispatcher_step(dispatcher_t *d, const waitset_t *set) {
    if (waitset_ready(set, d->tickets[0]))
        plan_take_answers(d->plan, false);
    if (!waitset_ready(set, d->tickets[1]))
        return;
    requests_t requests;
    if (disk_thread_news(d->disk_thread, &requests))
        run_stop(d, ENDING_STOPPED, false,
                 "the finish file %s appeared; remove it before the next run", d->finish_file);
    if (requests.stop_now)
        run_stop(d, ENDING_INTERRUPTED, true, "'taskfarm stop --now' was given");
    if (requests.stop)
        run_stop(d, ENDING_STOPPED, false, "'taskfarm stop' was given");
    for (int i = 0; i < requests.lost_count; i++)
        lose(d, requests.lost[i], "has died");
    free(requests.lost);
}

bool dispatcher_is_done(const dispatcher_t *d) {
    if (!d->closing)
        return false;
    for (int rank = 0; rank < d->size; rank++)
        if (!d->contacts[rank].bye && !d->contacts[rank].gone)
            return d->closed > fmin(fmax(d->project->workers.silence, 5), 20);
    return true;
}
