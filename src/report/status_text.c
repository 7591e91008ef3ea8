#include "report/status_text.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "data/result.h"
#include "project/array.h"
#include "report/fit_text.h"
#include "util/clock.h"
#include "util/text.h"

enum { BAR_WIDTH = 20 };

static long count_of(const cJSON *status, const char *group, const char *name) {
    return json_get_long(json_get(status, group), name, 0);
}

static void add_bar(double share, buf_t *out) {
    buf_putc(out, '[');
    for (int cell = 1; cell <= BAR_WIDTH; cell++)
        buf_putc(out, share * BAR_WIDTH >= cell ? '#' : '.');
    buf_puts(out, "] ");
}

static const cJSON *best_of(const cJSON *status) {
    return cJSON_IsFalse(json_get(status, "ranked")) ? NULL : json_get(status, "best");
}

void status_text_progress(const cJSON *status, bool bar, buf_t *out) {
    long failed = count_of(status, "models", "failed");
    long done = count_of(status, "models", "ok") + failed + count_of(status, "models", "skipped");
    long total = json_get_long(status, "expected_models", 0);
    bool shows_bar = bar && total != 0;

    if (shows_bar)
        add_bar((double)done / (double)total, out);
    if (total != 0)
        buf_printf(out, "%ld/%ld models", done, total);
    else
        buf_printf(out, "%ld models", done);
    if (failed != 0)
        buf_printf(out, ", %ld failed", failed);
    if (!shows_bar)
        buf_printf(out, ", %ld of %ld slots busy, %.3g tasks/s",
                   count_of(status, "tasks", "running"), json_get_long(status, "slots", 0),
                   json_get_number(status, "rate", 0));

    double best = json_get_number(best_of(status), "objective", NAN);
    if (!isnan(best)) {
        buf_puts(out, ", best ");
        if (!fit_text_measure(best_of(status), out))
            buf_printf(out, "%.6g", best);
        if (json_get(json_get(best_of(status), "values"), TEXT_GAVE_UP))
            buf_puts(out, " (gave up)");
    }
    double seconds_left = json_get_number(status, "seconds_left", NAN);
    if (!isnan(seconds_left))
        buf_printf(out, ", %s left", duration_text(seconds_left).text);
}

void status_text_totals(const cJSON *status, buf_t *out) {
    buf_printf(out, "models: %ld ok, %ld failed, %ld skipped\n", count_of(status, "models", "ok"),
               count_of(status, "models", "failed"), count_of(status, "models", "skipped"));
    buf_printf(out, "tasks:  %ld ok (%ld reused), %ld failed\n", count_of(status, "tasks", "ok"),
               count_of(status, "tasks", "reused"), count_of(status, "tasks", "failed"));
}

void status_text_bounds(const cJSON *best, const project_t *project, strings_t *lines) {
    /* The user has chosen that one model, so a bound has held nothing back. */
    if (streq(project->model.mode, "single"))
        return;

    const cJSON **values = array_read_model(&project->model, json_get(best, "parameters"));
    const array_t *named = NULL; /* one element speaks for its array */
    for (int i = 0; i < project->model.parameter_count; i++) {
        const parameter_t *parameter = &project->model.parameters[i];
        const char *bound = parameter_bound_reached(parameter, cJSON_GetNumberValue(values[i]));
        if (!bound || (named && parameter->array == named))
            continue;
        named = parameter->array;
        char *line =
            xprintf("the best model lies on the %s bound of %s; a better one may lie beyond it",
                    bound, parameter->name);
        strings_push(lines, line);
    }
    free(values);
}

static void add_workers(const cJSON *workers, bool is_running, buf_t *out) {
    if (!json_first(workers))
        return;
    if (!is_running)
        buf_puts(out, "the workers, as the last run left them:\n");
    buf_printf(out, "%-5s %-16s %-8s %-11s %-5s %-16s %s\n", "rank", "host", "pid", "mode", "busy",
               "task", "last error");
    JSON_EACH (worker, workers) {
        long job = json_get_long(worker, "job", 0), rank = json_get_long(worker, "rank", 0);
        char name[48];
        if (job)
            snprintf(name, sizeof name, "%ld:%ld", job, rank);
        else
            snprintf(name, sizeof name, "%ld", rank);
        buf_printf(out, "%-5s %-16s %-8ld %-11s %2ld/%-2ld %-16s %.60s\n", name,
                   json_get_string(worker, "host", ""), json_get_long(worker, "pid", 0),
                   json_get_string(worker, "mode", ""), json_get_long(worker, "running", 0),
                   json_get_long(worker, "slots", 0), json_get_string(worker, "task", "-"),
                   json_get_string(worker, "last_error", "-"));
    }
}

static void add_errors(const cJSON *errors, buf_t *out) {
    if (!json_first(errors))
        return;
    buf_puts(out, "commonest errors:\n");
    JSON_EACH (error, errors)
        buf_printf(out, "  %ld x %s (as in %s)\n", json_get_long(error, "count", 0),
                   json_get_string(error, "error", ""), json_get_string(error, "task", ""));
}

void status_text_status(const cJSON *status, buf_t *out) {
    const char *state = json_get_string(status, "state", "");
    const char *reason = json_get_string(status, "reason", NULL);
    if (reason)
        buf_printf(out, "%s: %s\n", state, reason);
    else
        buf_printf(out, "%s\n", state);

    if (streq(state, "running")) {
        status_text_progress(status, false, out);
        buf_putc(out, '\n');
    }
    status_text_totals(status, out);
    fit_text_best(best_of(status), out);
    strings_t warnings = {0};
    fit_text_warnings(best_of(status), &warnings);
    for (int i = 0; i < warnings.count; i++)
        buf_printf(out, "warning: %s\n", warnings.items[i]);
    strings_free(&warnings);
    if (!streq(state, "complete"))
        add_workers(json_get(status, "workers"), streq(state, "running"), out);
    add_errors(json_get(status, "errors"), out);
}

/* Where the last `lines` lines before `end` start. */
static const char *start_of_last_lines(const char *log, const char *end, int lines) {
    int found = 0;
    for (const char *p = end; p > log; p--) {
        if (p[-1] != '\n')
            continue;
        found++;
        if (found >= lines)
            return p;
    }
    return log;
}

void status_text_tail(const char *log, int lines, buf_t *out) {
    if (!log)
        return;
    const char *end = log + strlen(log);
    while (end > log && end[-1] == '\n')
        end--;

    const char *line = start_of_last_lines(log, end, lines);
    while (line < end) {
        size_t length = strcspn(line, "\n");
        buf_printf(out, "    | %.*s\n", (int)length, line);
        line += length + 1;
    }
}
