#include "report/status_text.h"

#include <math.h>

#include "data/number.h"
#include "util/clock.h"
#include "util/text.h"

enum { BAR_WIDTH = 20 };

static long count_of(const cJSON *status, const char *group, const char *name) {
    return json_get_long(json_get(status, group), name, 0);
}

void status_text_progress(const cJSON *status, bool bar, buf_t *out) {
    long failed = count_of(status, "models", "failed"),
         done = count_of(status, "models", "ok") + failed + count_of(status, "models", "skipped");
    long total = json_get_long(status, "expected_models", 0);
    double best = json_get_number(json_get(status, "best"), "objective", NAN),
           left = json_get_number(status, "seconds_left", NAN);
    if (bar && total) {
        buf_putc(out, '[');
        for (int i = 0; i < BAR_WIDTH; i++)
            buf_putc(out, (double)done / (double)total * BAR_WIDTH >= i + 1 ? '#' : '.');
        buf_puts(out, "] ");
    }
    buf_printf(out, total ? "%ld/%ld models" : "%ld models", done, total);
    if (failed)
        buf_printf(out, ", %ld failed", failed);
    if (!bar || !total)
        buf_printf(out, ", %ld of %ld slots busy, %.3g tasks/s",
                   count_of(status, "tasks", "running"), json_get_long(status, "slots", 0),
                   json_get_number(status, "rate", 0));
    if (!isnan(best))
        buf_printf(out, ", best %.6g", best);
    if (!isnan(left))
        buf_printf(out, ", %s left", duration_text(left).text);
}

void status_text_totals(const cJSON *status, buf_t *out) {
    buf_printf(out, "models: %ld ok, %ld failed, %ld skipped\n", count_of(status, "models", "ok"),
               count_of(status, "models", "failed"), count_of(status, "models", "skipped"));
    buf_printf(out, "tasks:  %ld ok (%ld reused), %ld failed\n", count_of(status, "tasks", "ok"),
               count_of(status, "tasks", "reused"), count_of(status, "tasks", "failed"));
}

void status_text_best(const cJSON *best, buf_t *out) {
    if (!cJSON_IsObject(best))
        return;
    buf_printf(out, "best:   model %ld, objective %s\n", json_get_long(best, "model", 0),
               number_brief(json_get_number(best, "objective", NAN), NAN).text);
    JSON_EACH (item, json_get(best, "parameters")) {
        const cJSON *error = json_get(json_get(best, "errors"), item->string);
        if (cJSON_IsString(item))
            buf_printf(out, "  %s = %s", item->string, item->valuestring);
        else
            buf_printf(out, "  %s = %s", item->string,
                       number_brief(item->valuedouble, cJSON_GetNumberValue(error)).text);
        if (cJSON_IsNumber(error))
            buf_printf(out, " +/- %.2g", error->valuedouble);
        buf_puts(out, cJSON_IsNull(error)
                          ? " (no error: the data do not fix the parameters apart)\n"
                          : "\n");
    }
}

void status_text_bounds(const cJSON *best, const project_t *project, strings_t *lines) {
    for (int i = 0; i < project->model.parameter_count && !streq(project->model.mode, "single");
         i++) {
        const parameter_t *p = &project->model.parameters[i];
        double x = json_get_number(json_get(best, "parameters"), p->name, NAN),
               near =
                   1e-5 * (isfinite(p->max - p->min) && !p->log
                               ? fmin(p->max - p->min, 1000 * fmax(fabs(x), fabs(p->start.number)))
                               : fabs(x));
        if (p->kind == PARAMETER_RANGE && p->min < p->max &&
            (x <= p->min + near || x >= p->max - near))
            strings_push(
                lines,
                xprintf("the best model lies on the %s bound of %s; a better one may lie beyond it",
                        x <= p->min + near ? "lower" : "upper", p->name));
    }
}

static void add_workers(const cJSON *workers, buf_t *out) {
    if (json_first(workers))
        buf_printf(out, "%-5s %-16s %-8s %-11s %-5s %-16s %s\n", "rank", "host", "pid", "mode",
                   "busy", "task", "last error");
    JSON_EACH (w, workers) {
        buf_printf(out, "%-5ld %-16s %-8ld %-11s %2ld/%-2ld %-16s %.60s\n",
                   json_get_long(w, "rank", 0), json_get_string(w, "host", ""),
                   json_get_long(w, "pid", 0), json_get_string(w, "mode", ""),
                   json_get_long(w, "running", 0), json_get_long(w, "slots", 0),
                   json_get_string(w, "task", "-"), json_get_string(w, "last_error", "-"));
    }
}

void status_text_status(const cJSON *status, buf_t *out) {
    const char *state = json_get_string(status, "state", ""),
               *reason = json_get_string(status, "reason", NULL);
    buf_printf(out, "%s%s%s\n", state, reason ? ": " : "", reason ? reason : "");
    if (streq(state, "running")) {
        status_text_progress(status, false, out);
        buf_putc(out, '\n');
    }
    status_text_totals(status, out);
    status_text_best(json_get(status, "best"), out);
    add_workers(json_get(status, "workers"), out);
    if (json_first(json_get(status, "errors")))
        buf_puts(out, "commonest errors:\n");
    JSON_EACH (e, json_get(status, "errors"))
        buf_printf(out, "  %ld x %s (as in %s)\n", json_get_long(e, "count", 0),
                   json_get_string(e, "error", ""), json_get_string(e, "task", ""));
}

void status_text_tail(const char *log, int lines, buf_t *out) {
    if (!log)
        return;
    const char *end = log + strlen(log);
    while (end > log && end[-1] == '\n')
        end--;
    const char *start = end;
    while (start > log && (start[-1] != '\n' || --lines > 0))
        start--;
    for (size_t n; start < end; start += n + 1)
        buf_printf(out, "    | %.*s\n", (int)(n = strcspn(start, "\n")), start);
}
