#include "dispatch/status_json.h"

#include "data/number.h"
#include "search/search.h"
#include "util/clock.h"
#include "util/text.h"

static void put_pace(const pace_t *pace, buf_t *out) {
    json_put_long(out, "pid", pace->pid);
    json_put_number(out, "updated", clock_wall());
    json_put_number(out, "elapsed", number_round(pace->elapsed, 6));
    json_put_number(out, "rate", number_round(pace->rate, 4));
    json_put_number(out, "seconds_left", number_round(pace->seconds_left, 3));
    json_put_number(out, "expected_models", pace->expected_models);
    json_put_long(out, "slots", pace->slots);
    json_put_long(out, "joined", pace->jobs);
}

static void put_tally(const tally_t *tally, long running, buf_t *out) {
    json_put_raw(out, "models", "{");
    for (int status = 0; status < MODEL_STATUSES; status++)
        json_put_long(out, model_status_names[status], tally->models[status]);
    buf_putc(out, '}');

    json_put_raw(out, "tasks", "{");
    json_put_long(out, "ok", tally->tasks_ok);
    json_put_long(out, "failed", tally->tasks_failed);
    json_put_long(out, "running", running);
    json_put_long(out, "reused", tally->tasks_reused);
    buf_putc(out, '}');
}

static void put_array(buf_t *out, const char *name, const char *items) {
    json_put_raw(out, name, "[");
    buf_puts(out, items);
    buf_putc(out, ']');
}

bool status_ranks_models(const project_t *project) {
    const model_spec_t *model = &project->model;
    if (project_has_front(project) || search_finds_indices(project))
        return false;
    return !search_is_sweep(project) || streq(model->mode, "single") || project->measured ||
           model->objective || ynode_get(model->node, "goal");
}

void status_json(const status_t *status, buf_t *out) {
    static const char *const states[] = {
        [STATUS_RUNNING] = "running", [STATUS_STOPPED] = "stopped", [STATUS_COMPLETE] = "complete"};
    buf_putc(out, '{');
    json_put_string(out, "state", states[status->state]);
    json_put_string(out, "reason", status->reason);
    json_put_long(out, "study", status->study->id);
    if (status->pace)
        put_pace(status->pace, out);
    put_tally(&status->study->tally, status->running, out);
    json_put_raw(out, "counters", status->counters ? status->counters : "null");
    json_put_raw(out, "best", status->best ? status->best : "null");
    json_put_raw(out, "ranked", status->is_unranked ? "false" : "true");
    put_array(out, "errors", status->errors);
    put_array(out, "workers", status->workers);
    buf_puts(out, "}\n");
}

void status_json_error(buf_t *errors, long count, const char *error, task_id_t example) {
    if (errors->len)
        buf_putc(errors, ',');
    buf_putc(errors, '{');
    json_put_long(errors, "count", count);
    json_put_string(errors, "error", error);
    json_put_string(errors, "task", id_text(example).text);
    buf_putc(errors, '}');
}
