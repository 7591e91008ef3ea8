#include "cli/running.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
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
