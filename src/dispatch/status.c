/* What a run shows of itself: the window's contents and status.json. */
#include <math.h>
#include <stdlib.h>

#include "dispatch/run.h"
#include "util/clock.h"

enum { SHOWN_ERRORS = 5 };

void status_count(dispatcher_t *d) {
    window_t *window = d->rank->state.window;
    const tally_t *now = &d->totals.study.tally;
    window_add(window, COUNTER_SUCCEEDED, now->tasks_ok - d->counted.tasks_ok);
    window_add(window, COUNTER_FAILED, now->tasks_failed - d->counted.tasks_failed);
    d->counted = *now;
    window_set_board(window, (board_t){.pulse = d->pulse,
                                       .stop = d->ending != ENDING_NONE,
                                       .best = totals_best(&d->totals),
                                       .best_model = now->best});
}

static worker_row_t describe_worker(const dispatcher_t *d, int rank) {
    const peer_t *peer = comm_peer(d->rank->comm, rank);
    const contact_t *contact = &d->contacts[rank];
    seat_t seat = sched_seat(d->sched, rank);
    bool active = seat.state == SEAT_ACTIVE;
    worker_row_t row = {
        .mode = seat.state == SEAT_GONE ? WORKER_TERMINATED
                : !contact->greeted     ? WORKER_INITIALIZED
                : active                ? WORKER_ACTIVE
                                        : WORKER_INACTIVE,
        .initial_rank = rank,
        .initial_size = d->size,
        .active_rank = active ? seat.active_rank : -1,
        .active_size = active ? sched_active(d->sched) : -1,
        .pid = peer->pid,
        .host = peer->host,
        .slots = seat.slots,
        .iteration = sched_iteration(d->sched),
        .heartbeat = contact->heard,
    };
    size_t used = 0;
    for (const job_t *job = seat.first; job && row.running < seat.slots;
         job = job->next, row.running++) {
        id_text_t id = id_text(((const work_t *)job)->node->id);
        if (used + strlen(id.text) + 2 <= sizeof row.tasks)
            used += (size_t)snprintf(row.tasks + used, sizeof row.tasks - used, "%s ", id.text);
    }
    memcpy(row.last_error, contact->last_error, sizeof row.last_error);
    return row;
}

/* The models that the study will have in the end, or 0 if that is not known. */
static long expected_models(const dispatcher_t *d) {
    long total = search_total(d->project), limit = d->project->limits.models;
    return limit && (!total || limit < total) ? limit : total;
}

static void add_pace(const dispatcher_t *d, buf_t *out) {
    const tally_t *now = &d->totals.study.tally, *first = &d->first;
    double elapsed = clock_now() - d->began;
    long models = totals_models(&d->totals), total = expected_models(d);
    long new_models = models - first->models[MODEL_OK] - first->models[MODEL_FAILED] -
                      first->models[MODEL_SKIPPED];
    long new_tasks = now->tasks_ok + now->tasks_failed - first->tasks_ok - first->tasks_failed;
    json_put_number(out, "updated", clock_wall());
    json_put_number(out, "elapsed", number_round(elapsed, 6));
    json_put_number(out, "rate", number_round((double)new_tasks / elapsed, 4));
    json_put_number(
        out, "seconds_left",
        total && new_models && !d->ending
            ? number_round(fmax(0, elapsed * (double)(total - models) / (double)new_models), 3)
            : NAN);
}

static void add_totals(dispatcher_t *d, long running, long slots, buf_t *out) {
    const tally_t *t = &d->totals.study.tally;
    int64_t counters[COUNTERS];
    window_counters(d->rank->state.window, counters);
    buf_printf(out, ",\"models\":{\"ok\":%ld,\"failed\":%ld,\"skipped\":%ld}", t->models[MODEL_OK],
               t->models[MODEL_FAILED], t->models[MODEL_SKIPPED]);
    json_put_number(out, "expected_models", expected_models(d) ? (double)expected_models(d) : NAN);
    buf_printf(out, ",\"tasks\":{\"ok\":%ld,\"failed\":%ld,\"running\":%ld,\"reused\":%ld}",
               t->tasks_ok, t->tasks_failed, running, t->tasks_reused);
    buf_printf(out, ",\"counters\":{\"started\":%ld,\"succeeded\":%ld,\"failed\":%ld}",
               (long)counters[COUNTER_STARTED], (long)counters[COUNTER_SUCCEEDED],
               (long)counters[COUNTER_FAILED]);
    json_put_long(out, "slots", slots);
    json_put_raw(out, "best", d->totals.best_json.len ? d->totals.best_json.data : "null");
    json_put_raw(out, "errors", "[");
    for (int i = 0; i < d->totals.error_count && i < SHOWN_ERRORS; i++) {
        buf_printf(out, "%s{\"count\":%ld", i ? "," : "", d->totals.errors[i].count);
        json_put_string(out, "error", d->totals.errors[i].text);
        json_put_string(out, "task", id_text(d->totals.errors[i].example).text);
        buf_putc(out, '}');
    }
    buf_putc(out, ']');
}

char *status_describe(dispatcher_t *d) {
    worker_row_t *rows = xcalloc((size_t)d->size, sizeof *rows);
    buf_t out = {0};
    long running = 0, slots = 0;
    for (int rank = 0; rank < d->size; rank++) {
        rows[rank] = describe_worker(d, rank);
        running += rows[rank].running;
        slots += rows[rank].active_rank >= 0 ? rows[rank].slots : 0;
    }
    window_set_workers(d->rank->state.window, rows);
    buf_putc(&out, '{');
    json_put_string(&out, "state",
                    d->running                 ? "running"
                    : d->totals.study.complete ? "complete"
                                               : "stopped");
    json_put_string(&out, "reason", d->ending ? d->reason.text : NULL);
    json_put_long(&out, "study", d->totals.study.id);
    json_put_long(&out, "pid", comm_peer(d->rank->comm, 0)->pid);
    add_pace(d, &out);
    add_totals(d, running, slots, &out);
    json_put_raw(&out, "workers", "[");
    for (int rank = 0; rank < d->size; rank++) {
        if (rank == 0 && rows[0].slots == 0)
            continue; /* it only dispatches */
        if (out.data[out.len - 1] != '[')
            buf_putc(&out, ',');
        state_worker_json(&rows[rank], &out);
    }
    buf_puts(&out, "]}\n");
    free(rows);
    return buf_take(&out);
}
