#include "worker/worker.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "calc/runner.h"
#include "state/server.h"
#include "util/clock.h"
#include "util/process.h"
#include "util/text.h"
#include "worker/backoff.h"
#include "worker/held.h"
#include "worker/leader.h"
#include "worker/outbox.h"

/* All in seconds. A task that was queued ahead is handed back if the one before it is this long. */
static const double HOLD_TASKS = 0.08;
/* Between updates of the window's counter of started tasks. */
static const double COUNT_EVERY = 0.1;
/* A batch system signals a calculator and its worker in either order, this far apart at most. */
static const double SIGNAL_BEFORE = 1;
static const double SIGNAL_AFTER = 10;
static const double LONGEST_BEAT = 1;
static const double BEATS_PER_SILENCE = 5;
/* Beyond workers.silence, for rank 0 to take the last counts. */
static const double SETTLE_PATIENCE = 60;
/* A trouble of the worker's own is waited out for workers.silence, but no longer than this. */
static const double TROUBLE_PATIENCE = 30;
/* The times of results are sent and stored to the microsecond. */
static const double TIME_ROUNDING = 2e-6;

struct worker {
    rank_t *rank;
    window_t *window;
    worker_phase_t phase;
    bool started; /* rank 0 has begun the run */
    bool has_joined;
    int slots;

    runner_t *runner; /* NULL before the start, after the end, and without slots */
    state_server_t *server;
    strings_t devices;
    char socket[64];
    bool child_exited;

    held_queue_t queued;   /* not started */
    held_queue_t doubtful; /* failed, perhaps by a signal that we have yet to get */
    outbox_t outbox;
    leader_t leader;
    backoff_t backoff;
    double beat_at, count_at;
    bool signalled;
    double signalled_at;
};

worker_t *worker_create(rank_t *rank) {
    worker_t *w = xcalloc(1, sizeof *w);
    *w = (worker_t){.rank = rank,
                    .window = rank->state.window,
                    .slots = rank->placement.duties[comm_rank(rank->comm)].slots,
                    .outbox = outbox_make(rank->comm),
                    .count_at = INFINITY};
    held_init(&w->queued);
    held_init(&w->doubtful);
    return w;
}

static void advance(worker_t *w, worker_phase_t phase) {
    if (phase > w->phase)
        w->phase = phase;
}

/* Takes over the task and the result. */
static void report(worker_t *w, held_t *held, attempt_end_t end) {
    message_t message = {MESSAGE_RESULT, .result = {.dispatch = held->task->dispatch, .end = end}};
    if (end == ATTEMPT_DONE)
        message.result.result = held->result;
    else /* The log is wanted if the user has cancelled the task. */
        message.result.result = (result_t){.out_tail = held->result.out_tail,
                                           .err_tail = held->result.err_tail,
                                           .started = held->result.started,
                                           .seconds = held->result.seconds,
                                           .slot = held->result.slot};
    if (end == ATTEMPT_DONE && !held->result.error)
        outbox_post_success(&w->outbox, &message);
    else
        outbox_post(&w->outbox, &message);
    result_clear(&held->result);
    task_destroy(held->task);
}

static void report_oldest(worker_t *w, held_queue_t *queue, attempt_end_t end) {
    held_t held = held_pop(queue);
    report(w, &held, end);
}

static void report_all(worker_t *w, held_queue_t *queue, attempt_end_t end) {
    while (queue->count)
        report_oldest(w, queue, end);
}

static void halt(worker_t *w, const char *reason) {
    outbox_post(&w->outbox, &(message_t){MESSAGE_HALT, .halt.reason = reason});
    advance(w, WORKER_STOPPING);
}

static void give_up(worker_t *w, const char *reason) {
    outbox_post(&w->outbox, &(message_t){MESSAGE_TROUBLE, .trouble = {reason, .gives_up = true}});
    advance(w, WORKER_STOPPING);
}

/* While other tasks run, the worker only makes do with fewer slots. */
static void on_trouble(worker_t *w, const char *reason) {
    double now = clock_now();
    backoff_note_trouble(&w->backoff, now);
    double patience = fmin(w->rank->project->workers.silence, TROUBLE_PATIENCE);
    if (runner_busy(w->runner) == 0 && now > w->backoff.since + patience)
        give_up(w, reason);
    else if (w->backoff.troubles == 1)
        outbox_post(&w->outbox, &(message_t){MESSAGE_TROUBLE, .trouble.reason = reason});
}

/* Whether a failure is likely to be the work of the signal that stopped the run. */
static bool is_due_to_signal(const worker_t *w, const result_t *result, task_end_t end) {
    if (!result->error || !w->signalled)
        return false;
    return end == END_SIGNALLED || clock_now() < w->signalled_at + SIGNAL_AFTER;
}

static void on_finished(void *worker, task_t *task, result_t *result, task_end_t end) {
    worker_t *w = worker;
    held_t held = {.task = task, .result = *result};
    if (end == END_CHANGED) {
        halt(w, result->error);
        report(w, &held, ATTEMPT_INTERRUPTED);
    } else if (end == END_TROUBLE) {
        on_trouble(w, result->error);
        report(w, &held, ATTEMPT_INTERRUPTED);
    } else if (end == END_KILLED || end == END_REPEAT || is_due_to_signal(w, result, end)) {
        report(w, &held, ATTEMPT_INTERRUPTED);
    } else if (end == END_SIGNALLED) {
        held.due = clock_now() + SIGNAL_BEFORE;
        held_push(&w->doubtful, held);
    } else {
        w->backoff = (backoff_t){0};
        report(w, &held, ATTEMPT_DONE);
    }
}

static void on_distrust(void *worker, const distrust_t *results) {
    worker_t *w = worker;
    message_t message = {MESSAGE_DISTRUST, .distrust = *results};
    if (!results->reason)
        message.distrust.reason = "";
    message.distrust.since -= TIME_ROUNDING;
    message.distrust.until = results->until ? results->until + TIME_ROUNDING : clock_wall();
    outbox_post(&w->outbox, &message);
    advance(w, WORKER_STOPPING);
}

static void on_hindered(void *worker, const char *reason) {
    worker_t *w = worker;
    outbox_post(&w->outbox, &(message_t){MESSAGE_TROUBLE, .trouble = {reason, .is_remark = true}});
}

static void note_signal(worker_t *w) {
    w->signalled = true;
    w->signalled_at = clock_now();
    report_all(w, &w->doubtful, ATTEMPT_INTERRUPTED);
}

static void on_signal(void *worker, int number) {
    worker_t *w = worker;
    advance(w, WORKER_STOPPING);
    outbox_post(&w->outbox, &(message_t){MESSAGE_SIGNAL, .signal.number = number});
    note_signal(w);
}

static void forward_state_request(worker_t *w, long ticket, const cJSON *request) {
    buf_t line = {0};
    json_print(&line, request);
    state_message_t message = {.ticket = ticket, .json = {line.data, line.len}};
    outbox_post(&w->outbox, &(message_t){MESSAGE_STATE_REQUEST, .state = message});
    buf_free(&line);
}

/* The request is that of `taskfarm remote`. */
static void ask_for_guest(worker_t *w, long ticket, const cJSON *request) {
    guest_message_t guest = {.dispatch = json_get_long(request, "dispatch", 0),
                             .ticket = ticket,
                             .host = json_get_string(request, "host", ""),
                             .command = json_get_string(request, "command", ""),
                             .variables = json_get(request, "variables")};
    outbox_post(&w->outbox, &(message_t){MESSAGE_GUEST_WANTED, .guest = guest});
}

static void on_guest_ended(void *worker, const guest_end_t *end) {
    worker_t *w = worker;
    guest_message_t guest = {.caller = end->caller,
                             .ticket = end->ticket,
                             .exit_code = end->exit_code,
                             .errors = end->errors};
    outbox_post(&w->outbox, &(message_t){MESSAGE_GUEST_ENDED, .guest = guest});
}

static void note_map_read(worker_t *w, long ticket, const cJSON *request) {
    bool is_live;
    if (cJSON_IsArray(request) && stateops_reveals(request, &is_live))
        runner_note_map_read(
            w->runner, process_variable(state_server_client(w->server, ticket), "TASKFARM_SLOT"),
            is_live);
}

static void serve_state(void *worker, long ticket, const buf_t *text) {
    worker_t *w = worker;
    err_t err;
    cJSON *request = json_parse(buf_text(text), text->len, &err);
    note_map_read(w, ticket, request);
    buf_t reply = {0};
    buf_putc(&reply, '{');
    if (!request)
        json_put_string(&reply, "error", err.text);
    if (cJSON_IsObject(request) && json_get(request, "command")) {
        ask_for_guest(w, ticket, request);
    } else if (cJSON_IsObject(request) && json_get(request, "failure")) {
        runner_fail(w->runner, json_get_long(request, "dispatch", 0),
                    json_get_string(request, "failure", ""));
        state_server_reply(w->server, ticket, "{}", strlen("{}"));
    } else if (!request || (!w->has_joined && state_try_read(&w->rank->state, request, &reply))) {
        buf_putc(&reply, '}');
        state_server_reply(w->server, ticket, reply.data, reply.len);
    } else {
        forward_state_request(w, ticket, request);
    }
    cJSON_Delete(request);
    buf_free(&reply);
}

static int open_slots(worker_t *w, long study, err_t *err) {
    const rank_t *r = w->rank;
    int rank = comm_rank(r->comm);
    if (placement_devices(r->project, r->placement.duties[rank], &w->devices, err) < 0)
        return -1;
    snprintf(w->socket, sizeof w->socket, "taskfarm.%llx.state.%d",
             (unsigned long long)comm_token(r->comm), rank);
    w->server = state_server_create(w->socket, serve_state, w, err);
    if (!w->server)
        return -1;

    bool on_first_host = !w->has_joined && streq(comm_peer(r->comm, rank)->host.text,
                                                 comm_peer(r->comm, 0)->host.text);
    w->runner = runner_create(
        &(runner_config_t){.dirs = {r->project, r->out_dir, study},
                           .scratch = r->scratch.path,
                           .state_socket = w->socket,
                           .rank = rank,
                           .slots = w->slots,
                           .granted_threads = placement_granted_threads(&r->placement, rank),
                           .devices = w->devices.items,
                           .on_first_host = on_first_host,
                           .finished = on_finished,
                           .distrust = on_distrust,
                           .hindered = on_hindered,
                           .witness = r->witness,
                           .signalled = on_signal,
                           .guest_ended = on_guest_ended,
                           .token = comm_token(r->comm),
                           .context = w});
    return 0;
}

static void on_start(worker_t *w, const start_message_t *start) {
    const rank_t *r = w->rank;
    w->started = true;
    w->has_joined = start->has_joined;
    advance(w, WORKER_WORKING);
    if (w->slots == 0)
        return;

    err_t err;
    if (!r->scratch.path)
        give_up(w, r->scratch.failure.text);
    else if (open_slots(w, start->study, &err) < 0)
        halt(w, err.text);
}

static void on_work(worker_t *w, const work_message_t *work) {
    task_t *task = xcalloc(1, sizeof *task);
    *task = (task_t){.dispatch = work->dispatch,
                     .kind = work->kind,
                     .step = work->step,
                     .text = xstrndup(work->task.text, work->task.size),
                     .size = work->task.size,
                     .grant = grant_copy(&work->grant),
                     .copy_of = work->copy_of};
    if (work->list)
        task->list = xstrdup(work->list);
    if (work->last_error)
        task->last_error = xstrdup(work->last_error);
    held_push(&w->queued, (held_t){.task = task, .due = clock_now() + HOLD_TASKS});
}

/* The attempt may not have started yet. */
static void on_cancel(worker_t *w, long dispatch) {
    report_all(w, &w->queued, ATTEMPT_RETURNED);
    if (w->runner)
        runner_cancel(w->runner, dispatch);
}

static void on_look(worker_t *w, const look_message_t *look) {
    buf_t tasks = {0};
    if (w->runner)
        runner_glance(w->runner, look->model, &tasks);
    state_message_t seen = {.ticket = look->ticket, .json = {buf_text(&tasks), tasks.len}};
    outbox_post(&w->outbox, &(message_t){MESSAGE_SEEN, .state = seen});
    buf_free(&tasks);
}

static void on_guest(worker_t *w, const guest_message_t *guest) {
    guest_order_t order = {guest->dispatch, guest->caller,    guest->ticket,
                           guest->command,  guest->variables, &guest->grant};
    if (w->runner)
        guests_start(runner_guests(w->runner), &order);
}

static void on_stop(worker_t *w, const stop_message_t *stop) {
    advance(w, WORKER_STOPPING);
    if (stop->kill && w->runner)
        runner_kill(w->runner);
    else if (w->runner)
        runner_suspend(w->runner);
    if (stop->by_signal)
        note_signal(w);
}

static void close_slots(worker_t *w) {
    advance(w, WORKER_STOPPING);
    runner_destroy(w->runner);
    state_server_destroy(w->server);
    w->runner = NULL;
    w->server = NULL;
    report_all(w, &w->queued, ATTEMPT_RETURNED);
    report_all(w, &w->doubtful, ATTEMPT_INTERRUPTED);
}

static void on_quit(worker_t *w) {
    const rank_t *r = w->rank;
    close_slots(w);
    if (comm_rank(r->comm) != 0)
        r->set_alarm(r->context, r->project->workers.silence + SETTLE_PATIENCE);
    window_settle(w->window);
    r->set_alarm(r->context, 0);
    advance(w, WORKER_LEAVING);
    outbox_post(&w->outbox, &(message_t){.type = MESSAGE_BYE});
}

void worker_receive(worker_t *w, const message_t *m) {
    switch (m->type) {
    case MESSAGE_START:
        on_start(w, &m->start);
        break;
    case MESSAGE_PLACE:
        if (w->runner)
            runner_set_place(w->runner, m->place.active_rank, m->place.active_size,
                             m->place.iteration);
        break;
    case MESSAGE_WORK:
        on_work(w, &m->work);
        break;
    case MESSAGE_STOP:
        on_stop(w, &m->stop);
        break;
    case MESSAGE_STATE_REPLY:
        if (w->server)
            state_server_reply(w->server, m->state.ticket, m->state.json.text, m->state.json.size);
        break;
    case MESSAGE_CANCEL:
        on_cancel(w, m->dispatch);
        break;
    case MESSAGE_LOOK:
        on_look(w, &m->look);
        break;
    case MESSAGE_GUEST:
        on_guest(w, &m->guest);
        break;
    case MESSAGE_RELEASE:
        if (w->runner)
            guests_release(runner_guests(w->runner), m->dispatch);
        break;
    case MESSAGE_QUIT:
        on_quit(w);
        break;
    case MESSAGE_FINALIZE:
        advance(w, WORKER_RELEASED);
        break;
    default:
        break;
    }
}

void worker_signal(worker_t *w, int number) {
    if (number == SIGCHLD) {
        w->child_exited = true;
        return;
    }
    if (number == SIGHUP || w->phase >= WORKER_LEAVING)
        return;
    if (w->runner)
        runner_note_signal(w->runner, number);
    on_signal(w, number);
}

static void beat(worker_t *w, double now) {
    double silence = w->rank->project->workers.silence;
    double interval = fmin(LONGEST_BEAT, silence / BEATS_PER_SILENCE);
    w->beat_at = now + interval;

    bool working = w->started && w->phase < WORKER_LEAVING;
    if (working)
        window_refresh(w->window);
    if (working && w->leader.quiet < 2 * silence)
        outbox_post(&w->outbox, &(message_t){.type = MESSAGE_BEAT});

    /* Others may have got the tasks of a worker that is cut off. It must stay, because its exit
     * would end the job. */
    leader_state_t leader = leader_check(&w->leader, w->rank, interval, working);
    if (leader == LEADER_CUT_OFF && w->runner)
        runner_kill(w->runner);
    else if (leader == LEADER_DEAD)
        advance(w, WORKER_ORPHANED);
}

static bool may_start_task(const worker_t *w, double now) {
    if (w->phase != WORKER_WORKING || !w->runner || now < w->backoff.resume_at)
        return false;
    return runner_busy(w->runner) < w->slots && !window_board(w->window).stop;
}

static void start_tasks(worker_t *w, double now) {
    while (w->queued.count && may_start_task(w, now)) {
        task_t *task = held_pop(&w->queued).task;
        if (task->kind == WORK_TASK)
            window_add(w->window, COUNTER_STARTED, 1);
        w->count_at = fmin(w->count_at, now + COUNT_EVERY);
        runner_start(w->runner, task);
    }
    if (w->phase >= WORKER_STOPPING || now > held_due(&w->queued))
        report_all(w, &w->queued, ATTEMPT_RETURNED);
}

void worker_watch(worker_t *w, waitset_t *set) {
    double now = clock_now();
    start_tasks(w, now);
    while (now > held_due(&w->doubtful))
        report_oldest(w, &w->doubtful, ATTEMPT_DONE);
    if (now >= w->beat_at)
        beat(w, now);
    if (now >= w->count_at) {
        window_progress(w->window);
        w->count_at = INFINITY;
    }
    outbox_watch(&w->outbox, w->queued.count, set);

    waitset_deadline(set, w->beat_at);
    waitset_deadline(set, w->count_at);
    waitset_deadline(set, held_due(&w->queued));
    waitset_deadline(set, held_due(&w->doubtful));
    if (w->runner)
        runner_watch(w->runner, set);
    if (w->server)
        state_server_watch(w->server, set);
}

void worker_step(worker_t *w, const waitset_t *set) {
    if (w->server)
        state_server_step(w->server, set);
    if (w->runner)
        runner_step(w->runner, set, w->child_exited);
    w->child_exited = false;
}

worker_phase_t worker_phase(const worker_t *w) {
    return w->phase;
}

bool worker_is_done(const worker_t *w) {
    return w->phase >= WORKER_RELEASED;
}

bool worker_was_signalled(const worker_t *w) {
    return w->signalled;
}

void worker_destroy(worker_t *w) {
    close_slots(w);
    strings_free(&w->devices);
    outbox_clear(&w->outbox);
    free(w);
}
