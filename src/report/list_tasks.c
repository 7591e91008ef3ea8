/* The listing of a study's tasks: a row for each. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "report/column_group.h"
#include "report/listing.h"

typedef struct {
    const view_t *view;
    bool all_models;
    long *models; /* otherwise those whose tasks are listed, best first */
    size_t model_count;
    tabulator_t tabulator;
    column_group_t values;
    buf_t json; /* used again for each task */
} listing_t;

static int select_model(void *context, const model_record_t *model) {
    listing_t *listing = context;
    listing->models = xgrow(listing->models, listing->model_count, sizeof *listing->models);
    listing->models[listing->model_count++] = model->model;
    return 0;
}

static int each_task_between(listing_t *listing, long from, long to, task_fn *visit, err_t *err) {
    task_query_t query = {.study = listing->view->study->id, .from = from, .to = to};
    return store_each_task(listing->view->store, query, visit, listing, err);
}

static int each_task(listing_t *listing, task_fn *visit, err_t *err) {
    if (listing->all_models)
        return each_task_between(listing, 0, LONG_MAX, visit, err);

    for (size_t i = 0; i < listing->model_count; i++)
        if (each_task_between(listing, listing->models[i], listing->models[i], visit, err) < 0)
            return -1;
    return 0;
}

static const char *status_of(const task_record_t *task) {
    return task->result->error ? "failed" : "ok";
}

/* A reused task ran on no rank. */
static double rank_of(const task_record_t *task) {
    return task->reused ? NAN : (double)task->rank;
}

static int print_json(void *context, const task_record_t *task) {
    listing_t *listing = context;
    const result_t *result = task->result;
    buf_t *line = &listing->json;

    buf_cut(line, 0);
    buf_putc(line, '{');
    json_put_string(line, "id", id_text(task->id).text);
    for (int level = 0; level < LEVELS; level++)
        json_put_long(line, level_names[level], task->id.at[level]);
    json_put_string(line, "status", status_of(task));
    json_put_raw(line, "reused", task->reused ? "true" : "false");
    json_put_long(line, "attempt", task->attempt);
    json_put_number(line, "rank", rank_of(task));
    json_put_number(line, "started", task->reused ? NAN : result->started);
    json_key(line, "values");
    result_values_json(result, line);
    json_put_number(line, "seconds", result->seconds);
    json_put_string(line, "error", result->error);
    json_put_number(line, "cpu_seconds", result_use(result->cpu_seconds));
    json_put_number(line, "peak_memory", result_use(result->peak_memory));
    buf_puts(line, "}\n");

    fwrite(line->data, 1, line->len, listing->tabulator.out);
    return 0;
}

/* Valid until the next call. */
static const char *values_json(listing_t *listing, const task_record_t *task) {
    buf_cut(&listing->json, 0);
    result_values_json(task->result, &listing->json);
    return buf_text(&listing->json);
}

static int gather_names(void *context, const task_record_t *task) {
    listing_t *listing = context;
    column_group_gather(&listing->values, values_json(listing, task));
    return 0;
}

static void add_columns(listing_t *listing) {
    tabulator_t *t = &listing->tabulator;
    tabulate_column(t, "id");
    tabulate_column(t, "status");
    tabulate_column(t, "reused");
    tabulate_column(t, "attempt");
    tabulate_column(t, "rank");
    column_group_add_columns(&listing->values, t);
    tabulate_column(t, "seconds");
    tabulate_column(t, "error");
    tabulate_column(t, "cpu_seconds");
    tabulate_column(t, "peak_memory");
}

static int add_row(void *context, const task_record_t *task) {
    listing_t *listing = context;
    tabulator_t *t = &listing->tabulator;
    tabulate_text(t, id_text(task->id).text);
    tabulate_text(t, status_of(task));
    tabulate_text(t, task->reused ? "true" : "false");
    tabulate_number(t, task->attempt);
    tabulate_number(t, rank_of(task));
    column_group_add_cells(&listing->values, values_json(listing, task), t);
    tabulate_number(t, task->result->seconds);
    tabulate_text(t, task->result->error);
    tabulate_number(t, result_use(task->result->cpu_seconds));
    tabulate_number(t, result_use(task->result->peak_memory));
    return 0;
}

int list_tasks(const view_t *view, long best, format_t format, FILE *out, err_t *err) {
    listing_t listing = {
        .view = view,
        .all_models = best == 0,
        .tabulator = {.out = out, .format = format},
        .values = {.prefix = "values."},
    };
    int rc = 0;
    if (!listing.all_models)
        rc = view_each_model(view, best, select_model, &listing, err);

    if (format == FORMAT_JSONL) {
        if (rc == 0)
            rc = each_task(&listing, print_json, err);
    } else {
        if (rc == 0)
            rc = each_task(&listing, gather_names, err);
        add_columns(&listing);
        if (rc == 0)
            rc = each_task(&listing, add_row, err);
        tabulate_finish(&listing.tabulator);
    }

    column_group_clear(&listing.values);
    buf_free(&listing.json);
    free(listing.models);
    return rc;
}
