/* Also taskfarm cancel. */
#include "cli/running.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "data/ranges.h"
#include "store/control.h"
#include "store/lease.h"
#include "store/mailbox.h"
#include "util/clock.h"

static long read_from_status(const char *out_dir, const char *name) {
    cJSON *status = control_read_status(out_dir);
    long number = json_get_long(status, name, 0);
    cJSON_Delete(status);
    return number;
}

long running_last_study(const char *out_dir) {
    return read_from_status(out_dir, "study");
}

long running_study(const char *out_dir) {
    return lease_is_held(out_dir) ? running_last_study(out_dir) : 0;
}

int running_check_model(const char *out_dir, long model, err_t *err) {
    long count = read_from_status(out_dir, "expected_models");
    if (count && model >= count)
        return errf(err, "there is no model %ld; those of this study are numbered from 0 to %ld",
                    model, count - 1);
    return 0;
}

cJSON *running_ask(const char *out_dir, long model, err_t *err) {
    char *question = xprintf("{\"look\":%ld}", model);
    cJSON *answer = mailbox_ask(out_dir, question, err);
    free(question);
    return answer;
}

char *running_name(const cJSON *task) {
    const char *id = json_get_string(task, "id", "");
    long step = json_get_long(task, "step", 0);
    return step ? xprintf("step %ld of %s", step, id) : xprintf("task %s", id);
}

static int by_start(const void *a, const void *b) {
    double x = json_get_number(*(const cJSON *const *)a, "started", 0);
    double y = json_get_number(*(const cJSON *const *)b, "started", 0);
    return number_compare(&x, &y);
}

static void print_row(tabulator_t *table, const cJSON *task) {
    buf_t text = {0};
    buf_puts(&text, json_get_string(task, "id", ""));
    if (json_get(task, "step"))
        buf_printf(&text, " (step %ld)", json_get_long(task, "step", 0));
    tabulate_text(table, text.data);
    buf_cut(&text, 0);
    JSON_EACH (value, json_get(task, "parameters"))
        buf_printf(&text, "%s%s=%s", text.len ? " " : "", value->string,
                   value->valuestring ? value->valuestring
                                      : number_brief(value->valuedouble, NAN).text);
    tabulate_text(table, text.data);
    tabulate_text(table, json_get_string(task, "host", NULL));
    tabulate_text(table, duration_text(json_get_number(task, "seconds", 0)).text);
    tabulate_text(table, json_get_string(task, "directory", NULL));
    tabulate_text(table, json_get_string(task, "last_line", NULL));
    buf_free(&text);
}

void running_print(const cJSON *tasks) {
    size_t count = 0;
    const cJSON **sorted = xcalloc((size_t)cJSON_GetArraySize(tasks), sizeof(cJSON *));
    JSON_EACH (task, tasks)
        sorted[count++] = task;
    qsort(sorted, count, sizeof(cJSON *), by_start);

    static const char *const columns[] = {"task", "parameters", "host",
                                          "age",  "directory",  "last line"};
    tabulator_t table = {.out = stdout, .format = FORMAT_TABLE};
    for (int i = 0; count && i < COUNT_OF(columns); i++)
        tabulate_column(&table, columns[i]);
    for (size_t i = 0; i < count; i++)
        print_row(&table, sorted[i]);
    if (count)
        tabulate_finish(&table);
    else
        say(stdout, "no task is running\n");
    free(sorted);
}

/* Returns whether any model has been or will be cancelled. */
static bool tell_cancelled(const char *models, const cJSON *answer) {
    size_t count = 0;
    double *numbers = json_get_numbers(json_get(answer, "under_way"), &count);
    count = count ? numbers_distinct(numbers, count) : 0;
    if (count) {
        say(stdout, "cancelled model%s", count == 1 ? "" : "s");
        for (size_t i = 0; i < count; i++)
            say(stdout, "%s%.0f", i ? "," : " ", numbers[i]);
        say(stdout, "; --retry-failed calculates %s again\n", count == 1 ? "it" : "them");
    }
    free(numbers);

    long next = json_get_long(answer, "next", 0);
    bool has_later = false;
    for (range_t range; ranges_next(&models, &range);)
        has_later |= range.last >= next;
    if (has_later)
        say(stdout,
            "the models from %ld on have not been begun; this run will fail those of them that you "
            "have named\n",
            next);
    return count || has_later;
}

static int cancel(const options_t *options, const char *out_dir) {
    const char *models = options->words.items[1];
    err_t err;
    if (!ranges_are_valid(models)) {
        err_set(&err,
                "cancel takes models' numbers, as in 3,7,10-12, not '%s'; a task's id begins with "
                "its model's",
                models);
        return complain(EXIT_USAGE, &err);
    }
    const char *rest = models;
    for (range_t range; ranges_next(&rest, &range);)
        if (running_check_model(out_dir, range.first, &err) < 0)
            return complain(EXIT_USAGE, &err);
    char *question = xprintf("{\"cancel\":\"%s\"}", models);
    cJSON *answer = mailbox_ask(out_dir, question, &err);
    int rc = answer ? 0 : -1;
    if (cJSON_IsNull(answer))
        rc = errf(&err, "no run is using %s, so nothing was cancelled", out_dir);
    else if (answer && !tell_cancelled(models, answer))
        rc = errf(&err, "nothing was cancelled: what you have named has finished already");
    cJSON_Delete(answer);
    free(question);
    return rc < 0 ? complain(EXIT_FAILED, &err) : 0;
}

int command_cancel(const options_t *options) {
    return with_output_dir(options, cancel);
}
