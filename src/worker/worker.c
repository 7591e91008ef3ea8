/* Short tasks are queued ahead here, and their results go back in batches. Neither may cost much
 * when a task turns out to be long: results are held only briefly, and queued tasks are handed
 * back.
 */
#include "worker/worker.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "calc/runner.h"
#include "comm/protocol.h"
#include "state/server.h"
#include "store/control.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

static const double HOLD_RESULTS = 0.03, HOLD_TASKS = 0.08, COUNT_EVERY = 0.1;
/* A batch system signals a calculator and its worker in either order, this far apart at most. */
static const double SIGNAL_BEFORE = 1, SIGNAL_AFTER = 10;
static const double LEAST_PATIENCE = 5;

typedef struct held {
    struct held *next;
    task_t *task;
    result_t result;
    double due;
} held_t;

typedef struct {
    held_t *first, *last;
    int count;
} queue_t;

struct worker {
    rank_t *rank;
    runner_t *runner; /* NULL before the start, after the end, and without slots */
    state_server_t *server;
    strings_t devices;
    char socket[64];
    int slots, unsent; /* results in the outbox */
    queue_t queued,
        doubtful; /* not started; and failed, perhaps by a signal that we have yet to get */
    buf_t outbox;
    double send_at, beat_at, count_at, signalled, quiet, status_age;
    double status_stamp;
    int64_t pulse;
    bool started, stopped, quit, child_exited;
    worker_state_t state;
};

static void push(queue_t *q, held_t held) {
    held_t *h = xmemdup(&held, sizeof held);
    *(q->first ? &q->last->next : &q->first) = h;
    q->last = h;
    q->count++;
}

static held_t pop(queue_t *q) {
    held_t held = *q->first;
    free(q->first);
    q->first = held.next;
    q->count--;
    return held;
}

worker_t *worker_create(rank_t *rank) {
    worker_t *w = xcalloc(1, sizeof *w);
    *w = (worker_t){.rank = rank,
                    .slots = rank->placement[comm_rank(rank->comm)].slots,
                    .send_at = INFINITY,
                    .count_at = INFINITY,
                    .signalled = -INFINITY};
    return w;
}

static void send_soon(worker_t *w, double delay) {
    message_end(&w->outbox);
    if (delay == 0)
        w->send_at = 0;
    else if (isinf(w->send_at))
        w->send_at = clock_now() + delay;
}

static void report(worker_t *w, task_t *task, result_t *result, const char *end) {
    message_begin(&w->outbox, "result");
    json_put_long(&w->outbox, "dispatch", task->dispatch);
    if (end)
        json_put_string(&w->outbox, "end", end);
    else
        result_to_json(result, &w->outbox);
    /* Rank 0 should refill the queue while there is still as much in it as has been done. */
    send_soon(w, !end && !result->error && ++w->unsent < w->queued.count ? HOLD_RESULTS : 0);
    result_clear(result);
    task_destroy(task);
}

static void report_all(worker_t *w, queue_t *q, const char *end) {
    while (q->first) {
        held_t held = pop(q);
        report(w, held.task, &held.result, end);
    }
}

static void report_trouble(worker_t *w, const char *text) {
    message_begin(&w->outbox, "trouble");
    json_put_string(&w->outbox, "error", text);
    send_soon(w, 0);
    w->stopped = true;
}

static void on_finished(void *worker, task_t *task, result_t *result, task_end_t end) {
    worker_t *w = worker;
    if (end == END_CHANGED)
        report_trouble(w, result->error);
    bool after_signal =
        result->error &&
        clock_now() < w->signalled + (end == END_SIGNALLED ? INFINITY : SIGNAL_AFTER) &&
        isfinite(w->signalled);
    if (end == END_KILLED || end == END_CHANGED || after_signal)
        report(w, task, result, "interrupted");
    else if (end == END_SIGNALLED)
        push(&w->doubtful,
             (held_t){.task = task, .result = *result, .due = clock_now() + SIGNAL_BEFORE});
    else
        report(w, task, result, NULL);
}

static void serve_state(void *worker, long ticket, const buf_t *text) {
    worker_t *w = worker;
    buf_t reply = {0};
    err_t err;
    cJSON *request = json_parse(buf_text(text), text->len, &err);
    buf_putc(&reply, '{');
    if (!request)
        json_put_string(&reply, "error", err.text);
    if (!request || state_try_read(&w->rank->state, request, &reply)) {
        buf_putc(&reply, '}');
        state_server_reply(w->server, ticket, reply.data, reply.len);
    } else {
        message_begin(&w->outbox, "state");
        json_put_long(&w->outbox, "ticket", ticket);
        json_key(&w->outbox, "request");
        json_print(&w->outbox, request);
        send_soon(w, 0);
    }
    cJSON_Delete(request);
    buf_free(&reply);
}

static void on_start(worker_t *w, const message_t *m) {
    const rank_t *r = w->rank;
    int rank = comm_rank(r->comm);
    err_t err;
    w->started = true;
    if (w->slots == 0)
        return;
    snprintf(w->socket, sizeof w->socket, "taskfarm.%llx.state.%d",
             (unsigned long long)comm_token(r->comm), rank);
    if (placement_devices(r->project, r->placement[rank], &w->devices, &err) < 0 ||
        !(w->server = state_server_create(w->socket, serve_state, w, &err)))
        report_trouble(w, err.text);
    else
        w->runner = runner_create(
            &(runner_config_t){.dirs = {r->project, r->out_dir, json_get_long(m->json, "study", 0)},
                               .scratch = r->scratch,
                               .state_socket = w->socket,
                               .rank = rank,
                               .slots = w->slots,
                               .devices = w->devices.items,
                               .finished = on_finished,
                               .context = w});
}

static void on_place(worker_t *w, const message_t *m) {
    if (w->runner)
        runner_set_place(w->runner, (int)json_get_long(m->json, "active_rank", 0),
                         (int)json_get_long(m->json, "active_size", 1),
                         (int)json_get_long(m->json, "iteration", 0));
}

static void on_task(worker_t *w, const message_t *m) {
    const char *list = json_get_string(m->json, "list", NULL),
               *error = json_get_string(m->json, "last_error", NULL);
    task_t *task = xcalloc(1, sizeof *task);
    *task = (task_t){.dispatch = json_get_long(m->json, "dispatch", 0),
                     .step = (int)json_get_long(m->json, "step", -1),
                     .list = list ? xstrdup(list) : NULL,
                     .last_error = error ? xstrdup(error) : NULL,
                     .text = xstrndup(m->body, m->body_size),
                     .size = m->body_size};
    task->kind = list ? WORK_LIST : task->step < 0 ? WORK_TASK : WORK_STEP;
    push(&w->queued, (held_t){.task = task, .due = clock_now() + HOLD_TASKS});
}

static void on_stop(worker_t *w, const message_t *m) {
    w->stopped = true;
    if (w->runner && streq(m->type, "kill"))
        runner_kill(w->runner);
    if (json_get(m->json, "signal")) {
        w->signalled = clock_now();
        report_all(w, &w->doubtful, "interrupted");
    }
}

static void on_state(worker_t *w, const message_t *m) {
    if (w->server)
        state_server_reply(w->server, json_get_long(m->json, "ticket", 0), m->line, m->line_size);
}

static void end_work(worker_t *w) {
    w->stopped = true;
    runner_destroy(w->runner);
    state_server_destroy(w->server);
    w->runner = NULL;
    w->server = NULL;
    report_all(w, &w->queued, "returned");
    report_all(w, &w->doubtful, "interrupted");
}

static void on_quit(worker_t *w, const message_t *m) {
    (void)m;
    end_work(w);
    if (comm_rank(w->rank->comm))
        supervisor_set_alarm(w->rank->supervisor, w->rank->project->workers.silence + 60, 1);
    window_settle(w->rank->state.window);
    supervisor_set_alarm(w->rank->supervisor, 0, 0);
    w->quit = true;
    message_begin(&w->outbox, "bye");
    send_soon(w, 0);
}

static void on_finalize(worker_t *w, const message_t *m) {
    (void)m;
    w->state = WORKER_RELEASED;
}

static void on_message(void *worker, const message_t *m) {
    static const struct {
        const char *type;
        void (*handle)(worker_t *, const message_t *);
    } handlers[] = {{"task", on_task},   {"state", on_state},      {"start", on_start},
                    {"place", on_place}, {"stop", on_stop},        {"kill", on_stop},
                    {"quit", on_quit},   {"finalize", on_finalize}};
    for (int i = 0; i < COUNT_OF(handlers); i++)
        if (streq(handlers[i].type, m->type)) {
            handlers[i].handle(worker, m);
            return;
        }
}

void worker_receive(worker_t *w, const buf_t *message) {
    message_each(message, on_message, w);
}

void worker_signal(worker_t *w, int number) {
    w->child_exited |= number == SIGCHLD;
    if (number == 0 || number == SIGCHLD || number == SIGHUP || w->quit)
        return;
    w->stopped = true;
    w->signalled = clock_now();
    message_begin(&w->outbox, "signal");
    json_put_long(&w->outbox, "number", number);
    send_soon(w, 0);
    report_all(w, &w->doubtful, "interrupted");
}

/* Rank 0's pulse has stopped. If it still writes its status, this worker is cut off, and must stay:
 * its exit would end the job. */
static void check_leader(worker_t *w, double interval) {
    const rank_t *r = w->rank;
    double patience = fmax(r->project->workers.silence, LEAST_PATIENCE);
    char *marker = control_marker(r->out_dir, comm_token(r->comm), 0);
    if (path_exists(marker))
        w->state = WORKER_ORPHANED;
    free(marker);
    if (!w->started || w->quit || w->quiet < patience / 2)
        return;
    cJSON *status = control_read_status(r->out_dir);
    double stamp = json_get_number(status, "updated", 0);
    cJSON_Delete(status);
    w->status_age = stamp == w->status_stamp ? w->status_age + interval : 0;
    w->status_stamp = stamp;
    if (w->quiet > patience)
        end_work(w);
    if (w->status_age > patience)
        w->state = WORKER_ORPHANED;
}

static void beat(worker_t *w, double now) {
    window_t *window = w->rank->state.window;
    double interval = fmin(1, w->rank->project->workers.silence / 5);
    w->beat_at = now + interval;
    if (w->started && !w->quit) {
        window_refresh(window);
        if (w->quiet < 2 * w->rank->project->workers.silence)
            message_plain(&w->outbox, "beat");
        w->send_at = 0;
    }
    w->quiet = window_board(window).pulse == w->pulse ? w->quiet + interval : 0;
    w->pulse = window_board(window).pulse;
    if (w->quiet > 1 && comm_rank(w->rank->comm))
        check_leader(w, interval);
}

static void start_tasks(worker_t *w, double now) {
    window_t *window = w->rank->state.window;
    while (w->queued.first && w->runner && runner_busy(w->runner) < w->slots && !w->stopped &&
           !window_board(window).stop) {
        task_t *task = pop(&w->queued).task;
        if (task->step < 0 && !task->list)
            window_add(window, COUNTER_STARTED, 1);
        w->count_at = fmin(w->count_at, now + COUNT_EVERY);
        runner_start(w->runner, task);
    }
    if (w->queued.first && (w->stopped || now > w->queued.first->due))
        report_all(w, &w->queued, "returned");
}

void worker_watch(worker_t *w, waitset_t *set) {
    double now = clock_now();
    start_tasks(w, now);
    while (w->doubtful.first && now > w->doubtful.first->due) {
        held_t held = pop(&w->doubtful);
        report(w, held.task, &held.result, NULL);
    }
    if (now >= w->beat_at)
        beat(w, now);
    if (now >= w->count_at) {
        window_progress(w->rank->state.window);
        w->count_at = INFINITY;
    }
    if (now >= w->send_at || w->unsent >= w->queued.count) {
        if (w->outbox.len)
            comm_send(w->rank->comm, 0, &w->outbox);
        w->send_at = INFINITY;
        w->unsent = 0;
    }
    waitset_deadline(set, fmin(fmin(w->send_at, w->beat_at), w->count_at));
    if (w->queued.first)
        waitset_deadline(set, w->queued.first->due);
    if (w->doubtful.first)
        waitset_deadline(set, w->doubtful.first->due);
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

worker_state_t worker_state(const worker_t *w) {
    return w->state;
}

bool worker_was_signalled(const worker_t *w) {
    return isfinite(w->signalled);
}

void worker_destroy(worker_t *w) {
    if (!w)
        return;
    end_work(w);
    strings_free(&w->devices);
    buf_free(&w->outbox);
    free(w);
}
