/* taskfarm status, and taskfarm stop. */
#include <stdlib.h>
#include <unistd.h>

#include "calc/checkpoint/archive.h"
#include "cli/cli.h"
#include "cli/running.h"
#include "dispatch/status_json.h"
#include "report/status_text.h"
#include "store/control.h"
#include "store/lease.h"
#include "study/study.h"
#include "util/clock.h"
#include "util/text.h"

static const double WATCH_EVERY_SECONDS = 1;

static bool has_state(const cJSON *status, const char *state) {
    return streq(json_get_string(status, "state", ""), state);
}

/* A member's JSON for a worker that does nothing any more; NULL if the member stays as it was. */
static const char *idle_value(const char *name) {
    static const struct {
        const char *name, *json;
    } members[] = {{"mode", "\"terminated\""}, {"task", "null"},        {"tasks", "[]"},
                   {"running", "0"},           {"active_rank", "null"}, {"active_size", "null"}};
    for (int i = 0; i < COUNT_OF(members); i++)
        if (streq(members[i].name, name))
            return members[i].json;
    return NULL;
}

/* What the last run saw of its workers. If it died, its status still shows them at work. */
static void add_past_workers(const cJSON *last, buf_t *out) {
    bool died = has_state(last, "running");
    JSON_EACH (worker, json_get(last, "workers")) {
        if (!cJSON_IsObject(worker))
            continue;
        buf_puts(out, out->len ? ",{" : "{");
        JSON_EACH (member, worker) {
            json_key(out, member->string);
            if (died && idle_value(member->string))
                buf_puts(out, idle_value(member->string));
            else
                json_print(out, member);
        }
        buf_putc(out, '}');
    }
}

static void add_error(void *errors, long count, const task_record_t *task) {
    status_json_error(errors, count, task->result->error, task->id);
}

/* The state of the stored study, as seen from the project as it is now. */
static status_t judge(const results_t *results) {
    const study_t *study = &results->study;
    status_t status = {.state = STATUS_STOPPED, .study = study};
    bool project_changed = !results->own && results->project && results->project->manifest;
    bool limits_changed =
        results->own && study->complete && !study_is_complete(study, results->project);
    if (!study->id) {
        status.reason = "the project has not been run";
    } else if (project_changed) {
        status.reason = "the project has changed since it was run";
    } else if (limits_changed) {
        status.reason = "the limits have changed";
    } else {
        status.state = study->complete ? STATUS_COMPLETE : STATUS_STOPPED;
        status.reason =
            *study->reason ? study->reason : "the run died; the same command resumes it";
    }
    return status;
}

/* `last` is status.json. With `live`, a run is starting, or is writing its outputs. */
static cJSON *describe_stored(const results_t *results, const cJSON *last, bool live, err_t *err) {
    const study_t *study = &results->study;
    if (json_get_long(last, "study", -1) != study->id)
        last = NULL;
    buf_t counters = {0}, workers = {0}, best = {0}, errors = {0}, text = {0};
    bool ended_in_order = study->id && *study->reason;
    json_print(&counters, ended_in_order ? json_get(last, "counters") : NULL);
    add_past_workers(last, &workers);
    int rc = view_best(&results->view, &best, err);
    if (rc == 0 && study->tally.models[MODEL_FAILED] + study->tally.tasks_failed > 0)
        rc = store_each_error(results->store, study->id, STATUS_ERRORS, add_error, &errors, err);

    status_t status = live ? (status_t){.state = STATUS_RUNNING, .study = study} : judge(results);
    status.counters = buf_text(&counters);
    status.best = buf_text(&best);
    status.is_unranked = results->own ? !status_ranks_models(results->project)
                                      : cJSON_IsFalse(json_get(last, "ranked"));
    status.errors = buf_text(&errors);
    status.workers = buf_text(&workers);
    status_json(&status, &text);
    cJSON *json = rc == 0 ? json_parse(text.data, text.len, err) : NULL;

    buf_free(&counters);
    buf_free(&workers);
    buf_free(&best);
    buf_free(&errors);
    buf_free(&text);
    return json;
}

/* Returns 0, or an exit code after complaining. The caller deletes the status. */
static int read_status(const options_t *options, const char *out_dir, bool live, cJSON **status) {
    /* A live run is seen through status.json alone, so that looking does not slow it. */
    cJSON *last = control_read_status(out_dir);
    if (live && has_state(last, "running")) {
        *status = last;
        return 0;
    }
    results_t results;
    int code = results_open(&results, options, false);
    if (code == 0) {
        err_t err;
        *status = describe_stored(&results, last, live, &err);
        if (!*status)
            code = complain(EXIT_FAILED, &err);
    }
    results_close(&results);
    cJSON_Delete(last);
    return code;
}

/* Returns 0, or an exit code after complaining. */
static int add_running_tasks(const char *out_dir, cJSON *status) {
    err_t err;
    cJSON *tasks = running_ask(out_dir, -1, &err);
    if (!tasks)
        return complain(EXIT_FAILED, &err);
    if (cJSON_IsNull(tasks)) {
        cJSON_Delete(tasks);
        tasks = cJSON_CreateArray();
    }
    cJSON_AddItemToObject(status, "running", tasks);
    return 0;
}

static void print_status(const options_t *options, const char *out_dir, const cJSON *status,
                         bool more_follows) {
    buf_t text = {0};
    if (options->json) {
        json_print(&text, status);
        printf("%s\n", buf_text(&text));
        fflush(stdout);
    } else {
        status_text_status(status, &text);
        long saved = archive_count(out_dir, json_get_long(status, "study", 0)).calculations;
        if (saved && !has_state(status, "complete"))
            buf_printf(&text, "checkpoints: of %ld unfinished calculation%s\n", saved,
                       saved == 1 ? "" : "s");
        submit_describe(out_dir, &text);
        if (options->watch && isatty(STDOUT_FILENO))
            fputs("\033[H\033[J", stdout);
        if (options->tasks)
            running_print(json_get(status, "running"));
        else
            say(stdout, "%s", buf_text(&text));
        say(stdout, "%s", more_follows ? "\n" : "");
    }
    buf_free(&text);
}

static int follow(const options_t *options, const char *out_dir) {
    for (;;) {
        bool live = lease_is_held(out_dir);
        cJSON *status = NULL;
        int code = read_status(options, out_dir, live, &status);
        if (code == 0 && options->tasks)
            code = add_running_tasks(out_dir, status);
        if (code) {
            cJSON_Delete(status);
            return code;
        }

        bool more_follows = options->watch && live;
        print_status(options, out_dir, status, more_follows);
        code = has_state(status, "complete") ? 0 : EXIT_WORK_REMAINS;
        cJSON_Delete(status);
        if (!more_follows)
            return code;
        clock_sleep(WATCH_EVERY_SECONDS);
    }
}

static int request_stop(const options_t *options, const char *out_dir) {
    bool is_running = lease_is_held(out_dir);
    int code = submit_stop(out_dir, is_running);
    if (!is_running) {
        say(stdout, "no run is using %s\n", out_dir);
        return code;
    }
    err_t err;
    if (control_request_stop(out_dir, options->now, &err) < 0)
        return complain(EXIT_FAILED, &err);
    say(stdout, "asked the run to stop %s\n",
        options->now ? "at once" : "when its running tasks have finished");
    return code;
}

int command_status(const options_t *options) {
    return with_output_dir(options, follow);
}

int command_stop(const options_t *options) {
    return with_output_dir(options, request_stop);
}
