#include "state/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

void state_open(state_t *s, comm_t *comm, size_t map_size) {
    *s = (state_t){.comm = comm, .window = window_create(comm, map_size)};
    if (window_map(s->window))
        s->map = statemap_open(window_map(s->window), map_size, comm_rank(comm) == 0);
}

void state_close(state_t *s) {
    statemap_close(s->map);
    window_destroy(s->window);
    *s = (state_t){0};
}

static void put_rank(buf_t *out, const char *name, int value) {
    json_put_number(out, name, value < 0 ? NAN : (double)value);
}

void state_worker_json(const worker_row_t *row, buf_t *out) {
    static const char *const modes[] = {"initialized", "active", "inactive", "terminated"};
    buf_putc(out, '{');
    json_put_long(out, "rank", row->initial_rank);
    json_put_string(out, "host", row->host.text);
    json_put_long(out, "pid", row->pid);
    json_put_string(out, "mode", modes[row->mode]);
    json_key(out, "task");
    if (*row->tasks)
        json_bytes(out, row->tasks, strcspn(row->tasks, " "));
    else
        buf_puts(out, "null");
    json_put_string(out, "last_error", *row->last_error ? row->last_error : NULL);
    json_put_raw(out, "tasks", "[");
    for (const char *p = row->tasks; *p; p += strcspn(p, " ") + 1) {
        if (p > row->tasks)
            buf_putc(out, ',');
        json_bytes(out, p, strcspn(p, " "));
    }
    buf_putc(out, ']');
    json_put_long(out, "running", row->running);
    json_put_long(out, "slots", row->slots);
    json_put_long(out, "initial_rank", row->initial_rank);
    json_put_long(out, "initial_size", row->initial_size);
    put_rank(out, "active_rank", row->active_rank);
    put_rank(out, "active_size", row->active_size);
    json_put_long(out, "iteration", row->iteration);
    json_put_number(out, "heartbeat", row->heartbeat > 0 ? round(row->heartbeat * 10) / 10 : NAN);
    buf_putc(out, '}');
}

static void add_workers(state_t *s, buf_t *out) {
    worker_row_t *rows = xcalloc((size_t)comm_size(s->comm), sizeof *rows);
    bool whole = window_workers(s->window, rows, 1);
    json_put_raw(out, "workers", "{");
    for (int rank = 0; whole && rank < comm_size(s->comm); rank++) {
        char name[16];
        snprintf(name, sizeof name, "%d", rank);
        json_key(out, name);
        state_worker_json(&rows[rank], out);
    }
    buf_putc(out, '}');
    free(rows);
}

static void describe_farm(void *shared, bool workers, buf_t *out) {
    state_t *s = shared;
    board_t board = window_board(s->window);
    int64_t counters[COUNTERS];
    window_counters(s->window, counters);
    buf_putc(out, '{');
    json_put_long(out, "started", counters[COUNTER_STARTED]);
    json_put_long(out, "succeeded", counters[COUNTER_SUCCEEDED]);
    json_put_long(out, "failed", counters[COUNTER_FAILED]);
    json_put_number(out, "best", board.best);
    json_put_number(out, "best_model", board.best_model < 0 ? NAN : (double)board.best_model);
    json_put_raw(out, "stop", board.stop ? "true" : "false");
    if (workers)
        add_workers(s, out);
    buf_putc(out, '}');
}

static void pass_change(void *shared, const char *key, const char *json) {
    state_t *s = shared;
    if (s->changed)
        s->changed(s->context, key, json);
}

void state_execute(state_t *s, const cJSON *request, buf_t *reply) {
    stateops_execute(&(stateops_host_t){s->map, describe_farm, pass_change, s}, request, reply);
}

bool state_try_read(state_t *s, const cJSON *request, buf_t *reply) {
    if (!s->map || !stateops_only_reads(request))
        return false;
    uint64_t version = statemap_version(s->map);
    size_t length = reply->len;
    if (version % 2 == 0)
        state_execute(s, request, reply);
    if (version % 2 == 0 && statemap_version(s->map) == version)
        return true;
    buf_cut(reply, length);
    return false;
}
