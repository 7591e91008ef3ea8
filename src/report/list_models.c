/* The listing of a study's models: a row for each. */
#include <errno.h>
#include <unistd.h>

#include "dispatch/status_json.h"
#include "report/column_group.h"
#include "report/listing.h"
#include "report/trade.h"

/* Which models are listed. */
typedef struct {
    const view_t *view;
    long best;          /* as in view_each_model */
    const buf_t *named; /* unless NULL, their numbers, as longs */
    bool only_failed;
    model_fn *visit;
    void *context;
} choice_t;

static bool may_have_failed(void *choice, const model_outline_t *model) {
    (void)choice;
    return isnan(model->objective);
}

static int visit_if_failed(void *context, const model_record_t *model) {
    const choice_t *choice = context;
    return model->status == MODEL_FAILED ? choice->visit(choice->context, model) : 0;
}

static int each_chosen(choice_t choice, model_fn *visit, void *context, err_t *err) {
    choice.visit = visit;
    choice.context = context;
    if (choice.only_failed)
        return store_each_chosen_model(choice.view->store, choice.view->study->id, may_have_failed,
                                       visit_if_failed, &choice, err);
    if (!choice.named)
        return view_each_model(choice.view, choice.best, visit, context, err);

    int rc = 0;
    model_query_t query = {.study = choice.view->study->id, .limit = 1};
    for (size_t at = 0; rc == 0 && at + sizeof(long) <= choice.named->len; at += sizeof(long)) {
        memcpy(&query.from, choice.named->data + at, sizeof(long));
        rc = store_each_model(choice.view->store, query, visit, context, err);
    }
    return rc;
}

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
static int list_json(choice_t choice, FILE *out, err_t *err) {
    json_listing_t listing = {.out = out};
    int rc = each_chosen(choice, print_json, &listing, err);
    buf_free(&listing.line);
    return rc;
}

typedef struct {
    tabulator_t tabulator;
    column_group_t parameters, values, scans;
    bool constrained; /* some model's outputs are */
    bool hides_objective;
} listing_t;

static int gather_names(void *context, const model_record_t *model) {
    listing_t *listing = context;
    if (model->feasibility != UNCONSTRAINED)
        listing->constrained = true;
    column_group_gather(&listing->parameters, model->parameters);
    column_group_gather(&listing->values, model->values);
    column_group_gather(&listing->scans, model->scans);
    return 0;
}

static void add_columns(listing_t *listing) {
    tabulator_t *t = &listing->tabulator;
    tabulate_column(t, "model");
    tabulate_column(t, "status");
    if (!listing->hides_objective)
        tabulate_column(t, "objective");
    if (listing->constrained)
        tabulate_column(t, "feasible");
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
    if (!listing->hides_objective)
        tabulate_number(t, model->objective);
    static const char *const answers[] = {[FEASIBLE] = "true", [INFEASIBLE] = "false"};
    if (listing->constrained)
        tabulate_text(t, answers[model->feasibility]);
    column_group_add_cells(&listing->parameters, model->parameters, t);
    column_group_add_cells(&listing->values, model->values, t);
    column_group_add_cells(&listing->scans, model->scans, t);
    tabulate_number(t, model->seconds);
    tabulate_text(t, model->error);
    return 0;
}

static listing_t listing_make(const view_t *view, format_t format, FILE *out) {
    return (listing_t){
        .tabulator = {.out = out, .format = format},
        .parameters = {.prefix = "parameters.", .view = view},
        .values = {.prefix = "values."},
        .scans = {.prefix = "scans.", .always_prefix = true},
    };
}

static void listing_clear(listing_t *listing) {
    column_group_clear(&listing->parameters);
    column_group_clear(&listing->values);
    column_group_clear(&listing->scans);
}

static int write_rows(listing_t *listing, choice_t choice, err_t *err) {
    add_columns(listing);
    int rc = each_chosen(choice, add_row, listing, err);
    tabulate_finish(&listing->tabulator);
    return rc;
}

/* A table is for reading, so it has no column that only repeats another, and no line of scans. */
static void simplify(listing_t *listing, const choice_t *choice) {
    enum { SHOWN_SCANS = 8 };
    if (listing->scans.names.count == 0 && !choice->best) {
        err_t ignored;
        const project_t *current = choice->view->current;
        project_t *stored = current ? NULL : view_project(choice->view, &ignored);
        listing->hides_objective =
            (current || stored) && !status_ranks_models(current ? current : stored);
        project_destroy(stored);
    }
    if (listing->scans.names.count == 1 || listing->scans.names.count > SHOWN_SCANS)
        strings_free(&listing->scans.names);
}

static int list_chosen(choice_t choice, format_t format, FILE *out, err_t *err) {
    if (format == FORMAT_JSONL)
        return list_json(choice, out, err);

    listing_t listing = listing_make(choice.view, format, out);
    int rc = each_chosen(choice, gather_names, &listing, err);
    if (format == FORMAT_TABLE)
        simplify(&listing, &choice);
    if (rc == 0)
        rc = write_rows(&listing, choice, err);
    listing_clear(&listing);
    return rc;
}

typedef struct {
    listing_t listing;
    int first_width;
    list_place_t *place;
} draft_t;

/* The columns that depend on the models. */
static int width_of(const listing_t *listing) {
    return listing->constrained + listing->parameters.names.count + listing->values.names.count +
           listing->scans.names.count;
}

static bool is_outgrown(const draft_t *draft) {
    return width_of(&draft->listing) > draft->first_width;
}

static int add_draft_row(void *context, const model_record_t *model) {
    draft_t *draft = context;
    gather_names(&draft->listing, model);
    if (is_outgrown(draft))
        return 0;
    add_row(&draft->listing, model);
    if (model->model + 1 == draft->place->models)
        draft->place->bytes = ftell(draft->listing.tabulator.out);
    return 0;
}

static int write_anew(listing_t *listing, const view_t *view, FILE *out, err_t *err) {
    if (fseek(out, 0, SEEK_SET) < 0 || ftruncate(fileno(out), 0) < 0)
        return errf(err, "cannot write the list of models: %s", strerror(errno));
    listing->tabulator = (tabulator_t){.out = out, .format = FORMAT_CSV};
    return write_rows(listing, (choice_t){.view = view}, err);
}

int list_models_to_file(const view_t *view, FILE *out, long from, list_place_t *place, err_t *err) {
    draft_t draft = {.listing = listing_make(view, FORMAT_CSV, out), .place = place};
    listing_t *listing = &draft.listing;
    place->bytes = from == place->models ? ftell(out) : 0;
    model_query_t first = {.study = view->study->id, .limit = LIST_FIRST_MODELS};
    int rc = store_each_model(view->store, first, gather_names, listing, err);
    if (rc == 0) {
        draft.first_width = width_of(listing);
        add_columns(listing);
        listing->tabulator.has_header = from > 0;
        model_query_t rest = {.study = view->study->id, .from = from};
        rc = store_each_model(view->store, rest, add_draft_row, &draft, err);
        tabulate_finish(&listing->tabulator);
    }

    if (rc == 0 && is_outgrown(&draft)) {
        place->bytes = 0;
        rc = write_anew(listing, view, out, err);
    }
    listing_clear(listing);
    return rc;
}

int list_models(const view_t *view, long best, format_t format, FILE *out, err_t *err) {
    return list_chosen((choice_t){.view = view, .best = best}, format, out, err);
}

int list_failed(const view_t *view, format_t format, FILE *out, err_t *err) {
    return list_chosen((choice_t){.view = view, .only_failed = true}, format, out, err);
}

int list_minima(const view_t *view, format_t format, FILE *out, err_t *err) {
    buf_t models = {0};
    int rc = view_artefact(view, ARTEFACT_MINIMA, &models, err);
    if (rc == 0 && models.len == 0)
        rc = errf(err,
                  "study %ld has no minima; they are listed once a search has ended, and mode "
                  "global looks for them",
                  view->study->id);
    if (rc == 0)
        rc = list_chosen((choice_t){.view = view, .named = &models}, format, out, err);
    buf_free(&models);
    return rc;
}

int list_front(const view_t *view, format_t format, FILE *out, err_t *err) {
    project_t *project = view_project(view, err);
    if (!project)
        return -1;
    trade_t trade = {0};
    int rc = project->model.objective_count
                 ? trade_find(&trade, view, project, err)
                 : errf(err,
                        "study %ld has no front; name the values to trade, as in objectives: "
                        "{gain: maximize, power: minimize}",
                        view->study->id);
    buf_t models = {0};
    for (size_t i = 0; i < trade.front_count; i++)
        buf_add(&models, &trade.models[trade.front[i]], sizeof(long));
    if (rc == 0)
        rc = list_chosen((choice_t){.view = view, .named = &models}, format, out, err);
    buf_free(&models);
    trade_clear(&trade);
    project_destroy(project);
    return rc;
}
