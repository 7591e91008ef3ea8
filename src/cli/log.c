/* taskfarm log: the ends of tasks' standard output and error, from the run or the store. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/follow.h"
#include "cli/running.h"
#include "store/lease.h"
#include "util/clock.h"

static const double FOLLOW_EVERY_SECONDS = 0.3;

typedef struct {
    const view_t *view;
    follower_t *follower;
    task_id_t wanted;
    int found;
    dict_t shown; /* the task with which the log of each calculation has been, by its key */
    err_t *err;
} log_search_t;

static void print_stream(const char *name, const char *text) {
    if (!text) {
        say(stdout, "--- %s: empty\n", name);
        return;
    }
    bool ends_mid_line = *text && text[strlen(text) - 1] != '\n';
    say(stdout, "--- %s\n%s%s", name, text, ends_mid_line ? "\n" : "");
}

/* A level that is -1 in `wanted` matches every index. */
static bool matches(task_id_t wanted, task_id_t id) {
    for (int level = 0; level < LEVELS; level++)
        if (wanted.at[level] >= 0 && wanted.at[level] != id.at[level])
            return false;
    return true;
}

static void print_log(const task_record_t *task) {
    const result_t *result = task->result;
    say(stdout, "task %s, attempt %d on rank %d: %s\n", id_text(task->id).text, task->attempt,
        task->rank, result->error ? result->error : "ok");
    print_stream("standard output", result->out_tail);
    print_stream("standard error", result->err_tail);
}

static int print_origin(void *context, const task_record_t *task) {
    (void)context;
    print_log(task);
    return 0;
}

static int print_reused(const log_search_t *search, const task_record_t *task) {
    const view_t *view = search->view;
    origin_t origin;
    if (store_find_origin(view->store, task, view->study->id, &origin, search->err) < 0)
        return -1;
    say(stdout, "task %s: reused from an equal calculation", id_text(task->id).text);
    if (!origin.study) {
        say(stdout, ", whose log is gone\n");
        return 0;
    }
    say(stdout, " in study %ld:\n", origin.study);
    task_query_t query = {
        .study = origin.study, .to = origin.id.at[LEVEL_MODEL], .only = &origin.id, .whole = true};
    return store_each_task(view->store, query, print_origin, NULL, search->err);
}

static int print_if_wanted(void *context, const task_record_t *task) {
    log_search_t *search = context;
    if (!matches(search->wanted, task->id))
        return 0;
    search->found++;
    if (follower_finish(search->follower, task->id, task->result))
        return 0;
    id_text_t *first = dict_enter(&search->shown, hash_text(task->key).text, sizeof *first);
    if (task->reused && *first->text) {
        say(stdout, "task %s: reused from the same calculation as task %s\n",
            id_text(task->id).text, first->text);
        return 0;
    }
    *first = id_text(task->id);
    if (task->reused)
        return print_reused(search, task);
    print_log(task);
    return 0;
}

static int each_stored(log_search_t *search, task_fn *visit) {
    long model = search->wanted.at[LEVEL_MODEL];
    task_query_t query = {
        .study = search->view->study->id, .from = model, .to = model, .whole = true};
    search->found = 0;
    return store_each_task(search->view->store, query, visit, search, search->err);
}

/* Returns how many of the wanted tasks are running, or -1. */
static int show_running(const char *out_dir, log_search_t *search) {
    cJSON *tasks = running_ask(out_dir, search->wanted.at[LEVEL_MODEL], search->err);
    int count = tasks ? 0 : -1;
    JSON_EACH (task, tasks) {
        task_id_t id;
        if (id_parse(json_get_string(task, "id", ""), &id) && matches(search->wanted, id)) {
            follower_show(search->follower, task);
            count++;
        }
    }
    cJSON_Delete(tasks);
    return count;
}

static int count_if_wanted(void *context, const task_record_t *task) {
    log_search_t *search = context;
    search->found += matches(search->wanted, task->id);
    return 0;
}

static int note_model(void *number, const model_record_t *model) {
    *(long *)number = model->model;
    return 0;
}

/* Whether the wanted task, or else its whole model, is in the store. Returns -1 on failure. */
static int is_stored(log_search_t *search) {
    long wanted = search->wanted.at[LEVEL_MODEL], next = -1;
    model_query_t query = {.study = search->view->study->id, .from = wanted, .limit = 1};
    if (store_each_model(search->view->store, query, note_model, &next, search->err) < 0 ||
        each_stored(search, count_if_wanted) < 0)
        return -1;
    return next == wanted || (search->found && search->wanted.at[LEVEL_REGION] >= 0);
}

/* A reader's store may be a copy, so it is opened anew for each look. */
static int reopen(results_t *results, err_t *err) {
    store_close(results->store);
    results->view.store = results->store = store_open(results->out_dir, STORE_READ, err);
    return results->store ? 0 : -1;
}

/* It also waits for a task that has not begun. */
static int follow(results_t *results, log_search_t *search) {
    for (bool is_live = true; is_live; clock_sleep(FOLLOW_EVERY_SECONDS)) {
        is_live = lease_is_held(results->out_dir);
        int running = show_running(results->out_dir, search);
        if (running < 0 || (running == 0 && reopen(results, search->err) < 0))
            return -1;
        int rc = running ? 0 : is_stored(search);
        if (rc)
            return rc < 0 ? -1 : 0;
    }
    return 0;
}

/* A model that was cancelled or skipped may have no task. */
static int print_if_failed(void *context, const model_record_t *model) {
    log_search_t *search = context;
    if (model->model != search->wanted.at[LEVEL_MODEL] || model->status == MODEL_OK)
        return 0;
    say(stdout, "model %ld, %s: %s; no log is stored\n", model->model,
        model_status_names[model->status], model->error);
    search->found++;
    return 0;
}

static int print_logs(results_t *results, const options_t *options, log_search_t *search) {
    bool is_live = running_study(results->out_dir) == results->study.id;
    if (is_live &&
        running_check_model(results->out_dir, search->wanted.at[LEVEL_MODEL], search->err) < 0)
        return -1;
    if (is_live && options->follow && follow(results, search) < 0)
        return -1;
    if (each_stored(search, print_if_wanted) < 0)
        return -1;
    if (is_live && !options->follow && show_running(results->out_dir, search) < 0)
        return -1;
    follower_end_line(search->follower);
    model_query_t query = {
        .study = results->study.id, .from = search->wanted.at[LEVEL_MODEL], .limit = 1};
    if (!search->found &&
        store_each_model(results->store, query, print_if_failed, search, search->err) < 0)
        return -1;
    if (search->found || search->follower->logs.root)
        return 0;
    return errf(search->err, "study %ld has no %s task %s; 'taskfarm results --tasks' lists them%s",
                results->study.id, is_live ? "running or finished" : "finished",
                options->words.items[1], is_live ? ", and --follow waits for it" : "");
}

int command_log(const options_t *options) {
    const char *word = options->words.items[1];
    task_id_t wanted;
    err_t err;
    if (!options_parse_task(word, &wanted)) {
        err_set(&err, "'%s' is not a task; give an id such as 3_0_1_0_2, or a model's number",
                word);
        return complain(EXIT_USAGE, &err);
    }

    results_t results;
    int code = results_open(&results, options, true);
    follower_t follower = {0};
    log_search_t search = {
        .view = &results.view, .follower = &follower, .wanted = wanted, .err = &err};
    if (code == 0 && print_logs(&results, options, &search) < 0)
        code = complain(EXIT_FAILED, &err);
    dict_clear(&search.shown);
    follower_clear(&follower);
    results_close(&results);
    return code;
}
