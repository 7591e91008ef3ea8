/* The listing of a study's models: a row for each. */
#include "report/column_group.h"
#include "report/listing.h"

typedef struct {
    FILE *out;
    buf_t line;
} json_listing_t;

static int print_json(void *context, const model_record_t *model) {
    json_listing_t *listing = context;
    buf_t *line = &listing->line;
    buf_cut(line, 0);
    buf_putc(line, '{');
    model_record_json(model, line);
    buf_puts(line, "}\n");
    fwrite(line->data, 1, line->len, listing->out);
    return 0;
}

/* JSON keeps the groups as objects, so it needs no columns. */
static int list_json(const view_t *view, long best, FILE *out, err_t *err) {
    json_listing_t listing = {.out = out};
    int rc = view_each_model(view, best, print_json, &listing, err);
    buf_free(&listing.line);
    return rc;
}

typedef struct {
    tabulator_t tabulator;
    column_group_t parameters, values, scans;
} listing_t;

static int gather_names(void *context, const model_record_t *model) {
    listing_t *listing = context;
    column_group_gather(&listing->parameters, model->parameters);
    column_group_gather(&listing->values, model->values);
    column_group_gather(&listing->scans, model->scans);
    return 0;
}

static void add_columns(listing_t *listing) {
    tabulator_t *t = &listing->tabulator;
    tabulate_column(t, "model");
    tabulate_column(t, "status");
    tabulate_column(t, "objective");
    column_group_add_columns(&listing->parameters, t);
    column_group_add_columns(&listing->values, t);
    column_group_add_columns(&listing->scans, t);
    tabulate_column(t, "seconds");
    tabulate_column(t, "error");
}

static int add_row(void *context, const model_record_t *model) {
    listing_t *listing = context;
    tabulator_t *t = &listing->tabulator;
    tabulate_number(t, (double)model->model);
    tabulate_text(t, model_status_names[model->status]);
    tabulate_number(t, model->objective);
    column_group_add_cells(&listing->parameters, model->parameters, t);
    column_group_add_cells(&listing->values, model->values, t);
    column_group_add_cells(&listing->scans, model->scans, t);
    tabulate_number(t, model->seconds);
    tabulate_text(t, model->error);
    return 0;
}

int list_models(const view_t *view, long best, format_t format, FILE *out, err_t *err) {
    if (format == FORMAT_JSONL)
        return list_json(view, best, out, err);

    listing_t listing = {
        .tabulator = {.out = out, .format = format},
        .parameters = {.prefix = "parameters."},
        .values = {.prefix = "values."},
        .scans = {.prefix = "scans.", .always_prefix = true},
    };
    int rc = view_each_model(view, best, gather_names, &listing, err);
    if (rc == 0) {
        add_columns(&listing);
        rc = view_each_model(view, best, add_row, &listing, err);
        tabulate_finish(&listing.tabulator);
    }

    column_group_clear(&listing.parameters);
    column_group_clear(&listing.values);
    column_group_clear(&listing.scans);
    return rc;
}
