/* The listing of an output directory's studies: a row for each. */
#include <math.h>
#include <stdlib.h>

#include "calc/holdings.h"
#include "data/number.h"
#include "data/units.h"
#include "dispatch/status_json.h"
#include "identity/differences.h"
#include "identity/identity.h"
#include "report/listing.h"
#include "report/member.h"
#include "store/prune.h"
#include "study/staleness.h"
#include "util/text.h"

/* More would make a table's lines too long. */
enum { SHOWN_ITEMS = 3 };

typedef struct {
    long id, models;
    strings_t changes;
    bool is_complete;
    double best, chi2, aic, bytes;
    strings_t doubts; /* what speaks against the best model, a word or two for each */
    hash_t data;      /* of the values that are compared; zero without any */
} row_t;

/* A study and its project, which is NULL if that cannot be loaded. */
typedef struct {
    study_t study;
    project_t *project;
} loaded_t;

static void unload(loaded_t *loaded) {
    study_clear(&loaded->study);
    project_destroy(loaded->project);
}

static int find_changes(store_t *store, const loaded_t *before, const loaded_t *now,
                        strings_t *changes, err_t *err) {
    if (!before->study.id)
        return 0;
    strings_t parts = {0};
    identity_changes(before->study.manifest, now->study.manifest, &parts);
    if (before->project && now->project)
        differences_list(before->project->root, now->project->root, changes);
    bool has_settings = changes->count > 0;
    for (int i = 0; i < parts.count; i++)
        if (!has_settings ||
            !(starts_with(parts.items[i], "section ") || starts_with(parts.items[i], "uses ")))
            strings_add_once(changes, parts.items[i]);
    strings_free(&parts);

    buf_t causes = {0};
    int rc = store_get_artefact(store, now->study.id, ARTEFACT_CAUSES, &causes, err);
    for (char *rest = causes.data; rest && *rest;)
        strings_add_once(changes, strsep(&rest, "\n"));
    buf_free(&causes);
    return rc;
}

static hash_t hash_of_data(const project_t *project) {
    buf_t values = {0};
    for (int i = 0; project && i < project->scan_count; i++) {
        const measurement_t *data = &project->scans[i].data;
        for (size_t k = 0; data->measured && k < data->count; k++)
            if (!data->weight || data->weight[k] > 0)
                buf_add(&values, &data->measured[k], sizeof(double));
    }
    for (int i = 0; project && i < project->observation_count; i++)
        buf_add(&values, &project->observations[i].value, sizeof(double));
    if (values.len)
        qsort(values.data, values.len / sizeof(double), sizeof(double), number_compare);
    hash_t hash = values.len ? hash_bytes(values.data, values.len) : (hash_t){0};
    buf_free(&values);
    return hash;
}

static int note_best(void *context, const model_record_t *model) {
    row_t *row = context;
    row->best = model->objective;
    for (member_t value = {.next = model->values}; member_next(&value);)
        if (member_is_named(&value, TEXT_GAVE_UP))
            strings_add_once(&row->doubts, "gave up");
    if (model->feasibility == INFEASIBLE)
        strings_add_once(&row->doubts, "infeasible");
    return 0;
}

static int describe(store_t *store, const char *out_dir, const loaded_t *now, row_t *row,
                    err_t *err) {
    const study_t *study = &now->study;
    err_t ignored;
    cJSON *json = json_parse(study->fit, strlen(study->fit), &ignored);
    *row = (row_t){.id = study->id,
                   .models = tally_models(&study->tally),
                   .is_complete = study->complete,
                   .best = NAN,
                   .chi2 = json_get_number(json_get(json, "fit"), "chi2", NAN),
                   .aic = json_get_number(json_get(json, "fit"), "aic", NAN),
                   .data = hash_of_data(now->project)};
    JSON_EACH (warning, json_get(json_get(json, "fit"), "warnings"))
        if (cJSON_IsString(warning))
            strings_add_once(&row->doubts, warning->valuestring);
    cJSON_Delete(json);

    model_query_t best = {.study = study->id, .from = study->tally.best, .limit = 1};
    bool ranks = !now->project || status_ranks_models(now->project);
    if (ranks && best.from >= 0 && store_each_model(store, best, note_best, row, err) < 0)
        return -1;
    if (!isnan(view_mean(study)))
        row->best = view_mean(study);
    holdings_t files = {.out_dir = out_dir};
    holdings_count(&files, study->id);
    int rc = store_study_bytes(store, study->id, &row->bytes, err);
    row->bytes += files.bytes;
    holdings_clear(&files);
    return rc;
}

static int read_rows(store_t *store, const char *out_dir, const long *ids, size_t count,
                     row_t *rows, err_t *err) {
    loaded_t before = {0};
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < count; i++) {
        loaded_t now = {0};
        err_t ignored;
        rc = store_get_study(store, STUDY_BY_ID, number_text((double)ids[i]).text, &now.study, err);
        if (rc == 0) {
            now.project = view_project(&(view_t){.store = store, .study = &now.study}, &ignored);
            rc = describe(store, out_dir, &now, &rows[i], err);
        }
        if (rc == 0)
            rc = find_changes(store, &before, &now, &rows[i].changes, err);
        unload(&before);
        before = now;
    }
    unload(&before);
    return rc;
}

static void print_list(tabulator_t *table, const strings_t *list) {
    int shown = table->format == FORMAT_TABLE ? SHOWN_ITEMS : list->count;
    buf_t text = {0};
    for (int i = 0; i < list->count && i < shown; i++)
        buf_printf(&text, "%s%s", i ? ", " : "", list->items[i]);
    if (list->count > shown)
        buf_printf(&text, " and %d more", list->count - shown);
    tabulate_text(table, text.data);
    buf_free(&text);
}

/* An AIC means something only beside those of the same data, and once its search has ended. */
static void print_comparison(tabulator_t *table, const row_t *rows, size_t count,
                             const row_t *row) {
    double first = NAN, least = NAN;
    for (const row_t *other = rows; other < rows + count; other++) {
        if (hash_is_zero(row->data) || !hash_equal(other->data, row->data))
            continue;
        first = fmin(first, (double)other->id);
        if (other->is_complete)
            least = fmin(least, other->aic);
    }
    tabulate_number(table, row->is_complete ? row->aic - least : NAN);
    tabulate_number(table, first);
}

static void print_rows(const row_t *rows, size_t count, long running, format_t format, FILE *out) {
    static const char *const columns[] = {"study", "state",    "models",    "best",
                                          "chi2",  "aic",      "delta_aic", "data",
                                          "size",  "warnings", "changed"};
    tabulator_t table = {.out = out, .format = format};
    for (int i = 0; i < COUNT_OF(columns); i++)
        tabulate_column(&table, columns[i]);
    for (const row_t *row = rows; row < rows + count; row++) {
        const char *state = row->is_complete ? "complete" : "stopped";
        tabulate_number(&table, (double)row->id);
        tabulate_text(&table, row->id == running ? "running" : state);
        tabulate_number(&table, (double)row->models);
        tabulate_number(&table, row->best);
        tabulate_number(&table, row->chi2);
        tabulate_number(&table, row->aic);
        print_comparison(&table, rows, count, row);
        if (format == FORMAT_TABLE)
            tabulate_text(&table, units_size_text(row->bytes).text);
        else
            tabulate_number(&table, row->bytes);
        print_list(&table, &row->doubts);
        print_list(&table, &row->changes);
    }
    tabulate_finish(&table);
}

int list_studies(store_t *store, const char *out_dir, long running, format_t format, FILE *out,
                 err_t *err) {
    buf_t ids = {0};
    int rc = store_list_studies(store, &ids, err);
    size_t count = ids.len / sizeof(long);
    row_t *rows = xcalloc(count, sizeof *rows);
    if (rc == 0)
        rc = read_rows(store, out_dir, (const long *)ids.data, count, rows, err);
    if (rc == 0)
        print_rows(rows, count, running, format, out);
    for (size_t i = 0; i < count; i++) {
        strings_free(&rows[i].doubts);
        strings_free(&rows[i].changes);
    }
    free(rows);
    buf_free(&ids);
    return rc;
}
