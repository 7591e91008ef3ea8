/* taskfarm status, and taskfarm stop. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/cli.h"
#include "report/status_text.h"
#include "store/control.h"
#include "store/lease.h"
#include "study/study.h"
#include "util/clock.h"
#include "util/text.h"

static void add_error(void *context, long count, const task_record_t *task) {
    buf_t *out = context;
    buf_printf(out, "%s{\"count\":%ld", out->data[out->len - 1] == '[' ? "" : ",", count);
    json_put_string(out, "error", task->result->error);
    json_put_string(out, "task", id_text(task->id).text);
    buf_putc(out, '}');
}

/* What the last run saw of its workers, none of which is doing anything now. */
static void add_past_workers(const cJSON *last, buf_t *out) {
    json_put_raw(out, "workers", "[");
    JSON_EACH (worker, json_get(last, "workers")) {
        static const char *const idle[][2] = {
            {"mode", "\"terminated\""}, {"task", "null"},        {"tasks", "[]"},
            {"running", "0"},           {"active_rank", "null"}, {"active_size", "null"}};
        buf_puts(out, out->data[out->len - 1] == '[' ? "{" : ",{");
        JSON_EACH (item, cJSON_IsObject(worker) ? worker : NULL) {
            int i = streq(json_get_string(last, "state", ""), "running") ? 0 : COUNT_OF(idle);
            while (i < COUNT_OF(idle) && !streq(idle[i][0], item->string))
                i++;
            json_key(out, item->string);
            if (i < COUNT_OF(idle))
                buf_puts(out, idle[i][1]);
            else
                json_print(out, item);
        }
        buf_putc(out, '}');
    }
    buf_putc(out, ']');
}

static int describe_stored(const results_t *r, const cJSON *last, buf_t *out, err_t *err) {
    const study_t *s = &r->study;
    const tally_t *t = &s->tally;
    bool changed = s->id && !r->own && r->project->manifest,
         complete = !changed && (r->own ? study_is_complete(s, r->project) : s->complete);
    if (json_get_long(last, "study", -1) != s->id)
        last = NULL;
    buf_putc(out, '{');
    json_put_string(out, "state", complete ? "complete" : "stopped");
    json_put_string(out, "reason",
                    !s->id                    ? "the project has not been run"
                    : changed                 ? "the project has changed since it was run"
                    : s->complete != complete ? "the limits have changed"
                    : *s->reason              ? s->reason
                                              : "the run died; the same command resumes it");
    json_put_long(out, "study", s->id);
    buf_printf(out, ",\"models\":{\"ok\":%ld,\"failed\":%ld,\"skipped\":%ld}", t->models[MODEL_OK],
               t->models[MODEL_FAILED], t->models[MODEL_SKIPPED]);
    buf_printf(out, ",\"tasks\":{\"ok\":%ld,\"failed\":%ld,\"running\":0,\"reused\":%ld}",
               t->tasks_ok, t->tasks_failed, t->tasks_reused);
    json_key(out, "counters");
    json_print(out, s->id && *s->reason ? json_get(last, "counters") : NULL);
    add_past_workers(last, out);
    json_key(out, "best");
    int rc = view_best(&r->view, out, err);
    json_put_raw(out, "errors", "[");
    if (rc == 0 && t->models[MODEL_FAILED] + t->tasks_failed)
        rc = store_each_error(r->store, s->id, 5, add_error, out, err);
    buf_puts(out, "]}");
    return rc;
}

/* A live run is seen through status.json alone, so that looking does not slow it. */
static cJSON *read_status(const options_t *o, const char *out_dir, bool *live, int *code) {
    *live = lease_is_held(out_dir);
    cJSON *last = control_read_status(out_dir), *status = NULL;
    if (*live && streq(json_get_string(last, "state", ""), "running"))
        return last;
    results_t r;
    buf_t text = {0};
    err_t err;
    if ((*code = results_open(&r, o, false)) == 0 &&
        (describe_stored(&r, last, &text, &err) < 0 ||
         !(status = json_parse(text.data, text.len, &err))))
        *code = complain(EXIT_FAILED, &err);
    if (status && *live) { /* it is starting, or writing its outputs */
        cJSON_ReplaceItemInObjectCaseSensitive(status, "state", cJSON_CreateString("running"));
        cJSON_ReplaceItemInObjectCaseSensitive(status, "reason", cJSON_CreateNull());
    }
    results_close(&r);
    buf_free(&text);
    cJSON_Delete(last);
    return status;
}

static char *find_output(const options_t *o) {
    err_t err;
    project_t *project = open_project(o, PROJECT_NAME, &err);
    char *out_dir = project ? output_dir(o, project) : NULL;
    if (!project)
        complain(EXIT_USAGE, &err);
    project_destroy(project);
    return out_dir;
}

int command_status(const options_t *o) {
    char *out_dir = find_output(o);
    int code = out_dir ? 0 : EXIT_USAGE;
    bool live;
    for (cJSON *status; out_dir && (status = read_status(o, out_dir, &live, &code));
         clock_sleep(1)) {
        buf_t text = {0};
        if (o->json)
            json_print(&text, status);
        else
            status_text_status(status, &text);
        if (o->watch && !o->json && isatty(STDOUT_FILENO))
            fputs("\033[H\033[J", stdout);
        if (o->json)
            printf("%s\n", buf_text(&text));
        say(stdout, "%s%s", o->json ? "" : buf_text(&text),
            o->watch && live && !o->json ? "\n" : "");
        code = streq(json_get_string(status, "state", ""), "complete") ? 0 : EXIT_WORK_REMAINS;
        buf_free(&text);
        cJSON_Delete(status);
        if (!o->watch || !live)
            break;
    }
    free(out_dir);
    return code;
}

int command_stop(const options_t *o) {
    char *out_dir = find_output(o);
    err_t err;
    int code = out_dir ? 0 : EXIT_USAGE;
    if (out_dir && !lease_is_held(out_dir))
        say(stdout, "no run is using %s\n", out_dir);
    else if (out_dir && control_request_stop(out_dir, o->now, &err) < 0)
        code = complain(EXIT_FAILED, &err);
    else if (out_dir)
        say(stdout, "asked the run to stop%s\n",
            o->now ? " at once" : " when its running tasks have finished");
    free(out_dir);
    return code;
}
