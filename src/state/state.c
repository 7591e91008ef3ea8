#include "state/state.h"
#include "data/number.h"

#include <math.h>
#include <stdlib.h>

/* How long a rank on another node waits for the workers' table. */
static const double TABLE_PATIENCE_SECONDS = 1;

void state_open(state_t *state, comm_t *comm, size_t map_size) {
    *state = (state_t){.comm = comm, .window = window_create(comm, map_size)};
    void *block = window_map(state->window);
    if (block)
        state->map = statemap_open(block, map_size, comm_rank(comm) == 0);
}

void state_close(state_t *state) {
    statemap_close(state->map);
    window_destroy(state->window);
    *state = (state_t){0};
}

static void put_unless_negative(buf_t *out, const char *name, long value) {
    if (value < 0)
        json_put_raw(out, name, "null");
    else
        json_put_long(out, name, value);
}

/* `ids` has a space after each id. */
static void put_tasks(const char *ids, buf_t *out) {
    json_key(out, "task");
    if (*ids)
        json_bytes(out, ids, strcspn(ids, " "));
    else
        buf_puts(out, "null");

    json_put_raw(out, "tasks", "[");
    for (const char *id = ids; *id; id += strcspn(id, " ") + 1) {
        if (id > ids)
            buf_putc(out, ',');
        json_bytes(out, id, strcspn(id, " "));
    }
    buf_putc(out, ']');
}

void state_worker_json(const worker_row_t *row, buf_t *out) {
    static const char *const modes[] = {[WORKER_INITIALIZED] = "initialized",
                                        [WORKER_ACTIVE] = "active",
                                        [WORKER_INACTIVE] = "inactive",
                                        [WORKER_TERMINATED] = "terminated"};
    buf_putc(out, '{');
    json_put_long(out, "rank", row->initial_rank);
    json_put_string(out, "host", row->host.text);
    json_put_long(out, "pid", row->pid);
    json_put_string(out, "mode", modes[row->mode]);
    put_tasks(row->tasks, out);
    json_put_string(out, "last_error", *row->last_error ? row->last_error : NULL);
    json_put_long(out, "running", row->running);
    json_put_long(out, "slots", row->slots);
    json_put_long(out, "initial_rank", row->initial_rank);
    json_put_long(out, "initial_size", row->initial_size);
    put_unless_negative(out, "active_rank", row->active_rank);
    put_unless_negative(out, "active_size", row->active_size);
    json_put_long(out, "iteration", row->iteration);
    double tenths = round(row->heartbeat * 10) / 10;
    json_put_number(out, "heartbeat", row->heartbeat > 0 ? tenths : NAN);
    buf_putc(out, '}');
}

static void put_workers(state_t *state, buf_t *out) {
    int size = comm_size(state->comm);
    worker_row_t *rows = xcalloc((size_t)size, sizeof *rows);
    json_put_raw(out, "workers", "{");
    if (window_workers(state->window, rows, TABLE_PATIENCE_SECONDS)) {
        for (int rank = 0; rank < size; rank++) {
            json_key(out, number_text(rank).text);
            state_worker_json(&rows[rank], out);
        }
    }
    buf_putc(out, '}');
    free(rows);
}

static void describe_farm(void *context, bool workers, buf_t *out) {
    state_t *state = context;
    board_t board = window_board(state->window);
    int64_t counters[COUNTERS];
    window_counters(state->window, counters);
    buf_putc(out, '{');
    json_put_long(out, "started", counters[COUNTER_STARTED]);
    json_put_long(out, "succeeded", counters[COUNTER_SUCCEEDED]);
    json_put_long(out, "failed", counters[COUNTER_FAILED]);
    json_put_number(out, "best", board.best);
    put_unless_negative(out, "best_model", board.best_model);
    json_put_raw(out, "stop", board.stop ? "true" : "false");
    if (workers)
        put_workers(state, out);
    buf_putc(out, '}');
}

static void pass_change(void *context, const char *key, const char *json) {
    state_t *state = context;
    if (state->changed)
        state->changed(state->context, key, json);
}

void state_execute(state_t *state, const cJSON *request, buf_t *reply) {
    stateops_host_t host = {
        .map = state->map, .farm = describe_farm, .changed = pass_change, .context = state};
    stateops_execute(&host, request, reply);
}

bool state_try_read(state_t *state, const cJSON *request, buf_t *reply) {
    if (!state->map || !stateops_only_reads(request))
        return false;
    uint64_t version = statemap_version(state->map);
    bool being_written = version % 2 != 0;
    if (being_written)
        return false;

    size_t length = reply->len;
    state_execute(state, request, reply);
    if (statemap_version(state->map) == version)
        return true;
    buf_cut(reply, length);
    return false;
}
