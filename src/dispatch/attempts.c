#include "dispatch/attempts.h"

#include <math.h>
#include <stdlib.h>

#include "calc/task.h"
#include "identity/inputs.h"
#include "identity/script.h"
#include "util/clock.h"

/* All in seconds. A leader could take a result back only by ending its run, and a signal is to end
 * no job but its own. So a success waits here for word of one: for a share of its own time, within
 * bounds.
 */
static const double HOLD_SHARE = 0.02;
static const double SHORTEST_HOLD = 0.1;
static const double LONGEST_HOLD = 1;
static const double HOLD_GRAIN = 0.01;
/* A leader commits several times a second. A result is kept for far longer, and one that it has had
 * for only a moment is not taken to be safe. */
static const double KEEP_SENT = 10;
static const double MOMENT = 1;

void attempts_init(attempts_t *a, const project_t *project) {
    *a = (attempts_t){.project = project, .next_due = INFINITY, .sent_at = -INFINITY};
    TAILQ_INIT(&a->running);
    TAILQ_INIT(&a->held);
    TAILQ_INIT(&a->sent);
    TAILQ_INIT(&a->unsent);
}

static void move(attempt_t *attempt, attempt_list_t *to) {
    if (attempt->list)
        TAILQ_REMOVE(attempt->list, attempt, link);
    attempt->list = to;
    if (to)
        TAILQ_INSERT_TAIL(to, attempt, link);
}

static void destroy(attempts_t *a, attempt_t *attempt) {
    if (a->offered.root) {
        hash_text_t name = frame_attempt_name(&attempt->order);
        attempt_t **offered = dict_find(&a->offered, name.text);
        if (offered && *offered == attempt)
            dict_remove(&a->offered, name.text);
    }
    move(attempt, NULL);
    free((char *)attempt->order.task.text);
    free((char *)attempt->order.list);
    free((char *)attempt->order.last_error);
    free(attempt->refusal);
    result_clear(&attempt->result);
    free(attempt);
}

static void destroy_all(attempts_t *a, attempt_list_t *list) {
    attempt_t *next;
    for (attempt_t *attempt = TAILQ_FIRST(list); attempt; attempt = next) {
        next = TAILQ_NEXT(attempt, link);
        destroy(a, attempt);
    }
}

void attempts_clear(attempts_t *a) {
    dict_clear(&a->offered);
    dict_clear(&a->variables);
    destroy_all(a, &a->running);
    destroy_all(a, &a->held);
    destroy_all(a, &a->sent);
    destroy_all(a, &a->unsent);
}

static void hold(attempts_t *a, attempt_t *attempt) {
    move(attempt, &a->held);
    a->next_due = fmin(a->next_due, attempt->due);
}

/* Reads the task as a worker would, for this job's scheduler. */
static void measure(const project_t *project, attempt_t *attempt) {
    const work_message_t *order = &attempt->order;
    task_t *task = xcalloc(1, sizeof *task);
    *task = (task_t){.kind = order->kind,
                     .step = order->step,
                     .text = xstrndup(order->task.text, order->task.size),
                     .size = order->task.size,
                     .needs = {.cores = 1, .ranks = 1}};
    err_t err;
    if (task_parse(task, project, &err) < 0)
        attempt->refusal = xmemdup(&err, sizeof err);
    attempt->id = task->id;
    attempt->program = task->program;
    attempt->needs = task->needs;
    task_destroy(task);
}

attempt_t *attempts_take_order(attempts_t *a, const work_message_t *order) {
    a->owed++;
    hash_text_t name = a->offered.root ? frame_attempt_name(order) : (hash_text_t){""};
    attempt_t **offered = dict_find(&a->offered, name.text);
    if (offered) {
        attempt_t *orphan = *offered;
        dict_remove(&a->offered, name.text);
        orphan->order.dispatch = order->dispatch;
        if (orphan->list != &a->running)
            hold(a, orphan);
        return NULL;
    }

    attempt_t *attempt = xcalloc(1, sizeof *attempt);
    attempt->order =
        (work_message_t){.dispatch = order->dispatch,
                         .kind = order->kind,
                         .step = order->step,
                         .list = xstrdup_or_null(order->list),
                         .last_error = xstrdup_or_null(order->last_error),
                         .task = {xstrndup(order->task.text, order->task.size), order->task.size}};
    measure(a->project, attempt);
    move(attempt, &a->running);
    return attempt;
}

typedef struct {
    attempts_t *attempts;
    const program_t *program;
    frame_t *frame;
} telling_t;

/* The leader records the values that it has itself, so it must see that ours are the same. */
static void tell_variable(void *context, const read_t *item) {
    const telling_t *t = context;
    if (item->kind != READ_VARIABLE || dict_find(&t->attempts->variables, item->name) ||
        input_is_ignored(t->attempts->project, t->program, item))
        return;
    dict_enter(&t->attempts->variables, item->name, 1);
    json_put_raw(&t->frame->header, "variables", "{");
    json_put_string(&t->frame->header, item->name,
                    hash_text(variable_hash(t->attempts->project, item->name)).text);
    buf_putc(&t->frame->header, '}');
}

static void answer(attempts_t *a, const attempt_t *attempt, attempt_end_t end, frame_t *frame) {
    if (!attempt->order.dispatch)
        return;
    a->owed--;
    message_t message = {MESSAGE_RESULT,
                         .result = {.dispatch = attempt->order.dispatch, .end = end}};
    /* One that was cancelled still has its log. */
    if (end == ATTEMPT_DONE || attempt->is_void) {
        message.result.result = attempt->result;
        if (attempt->result.reads)
            reads_each(attempt->result.reads, tell_variable,
                       &(telling_t){a, attempt->program, frame});
    }
    message_encode(&message, &frame->bundle);
}

void attempts_return(attempts_t *a, attempt_t *attempt, frame_t *frame) {
    if (attempt->refusal && attempt->order.dispatch) {
        a->owed--;
        json_put_raw(&frame->header, "unfit", "{");
        json_put_long(&frame->header, "dispatch", attempt->order.dispatch);
        json_put_string(&frame->header, "reason", attempt->refusal->text);
        buf_putc(&frame->header, '}');
    } else {
        answer(a, attempt, ATTEMPT_RETURNED, frame);
    }
    destroy(a, attempt);
}

void attempts_finish(attempts_t *a, attempt_t *attempt, frame_t *frame) {
    if (attempt->result.error || attempt->is_void) {
        answer(a, attempt, ATTEMPT_DONE, frame);
        destroy(a, attempt);
        return;
    }
    double seconds = HOLD_SHARE * attempt->result.seconds;
    attempt->due = clock_now() + fmin(fmax(seconds, SHORTEST_HOLD), LONGEST_HOLD);
    if (attempt->order.dispatch)
        hold(a, attempt);
    else
        move(attempt, &a->unsent);
}

void attempts_send(attempts_t *a, frame_t *frame) {
    double now = clock_now();
    if (now < a->next_due)
        return;
    a->next_due = INFINITY;
    attempt_t *next;
    for (attempt_t *attempt = TAILQ_FIRST(&a->held); attempt; attempt = next) {
        next = TAILQ_NEXT(attempt, link);
        if (now < attempt->due) {
            a->next_due = fmin(a->next_due, fmax(attempt->due, now + HOLD_GRAIN));
            continue;
        }
        answer(a, attempt, ATTEMPT_DONE, frame);
        attempt->order.dispatch = 0;
        attempt->sent_at = a->sent_at = now;
        move(attempt, &a->sent);
    }
}

void attempts_distrust(attempts_t *a, const distrust_t *results, frame_t *frame) {
    attempt_list_t *lists[] = {&a->held, &a->sent, &a->unsent};
    for (int i = 0; i < COUNT_OF(lists); i++) {
        attempt_t *next;
        for (attempt_t *attempt = TAILQ_FIRST(lists[i]); attempt; attempt = next) {
            next = TAILQ_NEXT(attempt, link);
            if (attempt->result.started < results->since ||
                attempt->result.started > results->until)
                continue;
            answer(a, attempt, ATTEMPT_INTERRUPTED, frame);
            destroy(a, attempt);
        }
    }
}

void attempts_forget_stored(attempts_t *a) {
    double before = clock_now() - KEEP_SENT;
    attempt_t *next;
    for (attempt_t *oldest = TAILQ_FIRST(&a->sent); oldest && oldest->sent_at < before;
         oldest = next) {
        next = TAILQ_NEXT(oldest, link);
        destroy(a, oldest);
    }
}

void attempts_orphan(attempts_t *a, double heard) {
    attempt_t *attempt, *next;
    TAILQ_FOREACH (attempt, &a->running, link)
        attempt->order.dispatch = 0;
    while ((attempt = TAILQ_FIRST(&a->held))) {
        attempt->order.dispatch = 0;
        move(attempt, &a->unsent);
    }
    for (attempt = TAILQ_FIRST(&a->sent); attempt; attempt = next) {
        next = TAILQ_NEXT(attempt, link);
        if (attempt->sent_at > heard - MOMENT)
            move(attempt, &a->unsent);
    }
    a->owed = 0;
    a->next_due = INFINITY;
    dict_clear(&a->variables);
}

void attempts_offer(attempts_t *a, buf_t *out) {
    dict_clear(&a->offered);
    attempt_list_t *lists[] = {&a->running, &a->unsent, &a->sent};
    buf_putc(out, '[');
    int count = 0;
    for (int i = 0; i < COUNT_OF(lists); i++) {
        attempt_t *attempt;
        TAILQ_FOREACH (attempt, lists[i], link) {
            if (attempt->is_void)
                continue;
            hash_text_t name = frame_attempt_name(&attempt->order);
            *(attempt_t **)dict_enter(&a->offered, name.text, sizeof(attempt_t *)) = attempt;
            buf_printf(out, "%s\"%s\"", count++ ? "," : "", name.text);
        }
    }
    buf_putc(out, ']');
}

void attempts_void_orphans(attempts_t *a) {
    dict_clear(&a->offered);
    destroy_all(a, &a->sent);
    destroy_all(a, &a->unsent);
    attempt_t *attempt;
    TAILQ_FOREACH (attempt, &a->running, link)
        attempt->is_void |= !attempt->order.dispatch;
}
