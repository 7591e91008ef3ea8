#include "report/sweep.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "project/array.h"
#include "report/member.h"
#include "search/search.h"
#include "tree/recorded.h"
#include "util/text.h"

/* So many models are given their points, which bounds the time of all regressions. */
enum { MAX_LOCATED = 1 << 12 };

typedef struct {
    sweep_t *sweep;
    size_t room;  /* of each column */
    buf_t points; /* each followed by its excesses */
    int located;
    model_fn *watch;
    void *context;
} reading_t;

/* `guess` is where the column is likeliest to be. */
static int column_of(reading_t *r, const member_t *member, sweep_kind_t kind, int guess) {
    sweep_t *s = r->sweep;
    for (int tried = 0; tried < s->column_count; tried++) {
        int i = (guess + tried) % s->column_count;
        if (s->columns[i].kind == kind && member_is_named(member, s->columns[i].name))
            return i;
    }
    sweep_column_t column = {xstrndup(member->name, member->name_size), kind,
                             vec_new((int)r->room)};
    vec_fill((int)r->room, NAN, column.values);
    s->columns = xgrow(s->columns, (size_t)s->column_count, sizeof column);
    s->columns[s->column_count] = column;
    return s->column_count++;
}

static bool is_derived(const model_spec_t *model, const member_t *member) {
    for (int i = 0; i < model->derived_count; i++)
        if (member_is_named(member, model->derived[i].name))
            return true;
    return false;
}

static void add_members(reading_t *r, const char *json, sweep_kind_t kind) {
    int column = -1;
    for (member_t member = {.next = json}; member_next(&member);) {
        bool is_number = !strchr("\"n[", *member.value);
        if (!is_number ||
            (kind == SWEEP_DERIVED && !is_derived(&r->sweep->project->model, &member)))
            continue;
        column = column_of(r, &member, kind, column + 1);
        r->sweep->columns[column].values[r->sweep->count] = strtod(member.value, NULL);
    }
}

static void locate(reading_t *r, const model_record_t *model) {
    const project_t *project = r->sweep->project;
    const space_t *space = &r->sweep->space;
    err_t ignored;
    cJSON *parameters = json_parse(model->parameters, strlen(model->parameters), &ignored);
    const cJSON **items = array_read_model(&project->model, parameters);
    value_t *values = xcalloc((size_t)project->model.parameter_count, sizeof *values);
    for (int i = 0; i < project->model.parameter_count; i++)
        values[i] = (value_t){cJSON_GetStringValue(items[i]), cJSON_GetNumberValue(items[i])};

    int width = space->count + project->model.output_constraint_count;
    double *row = vec_new(width);
    vec_fill(width, NAN, row);
    marginals_coordinates(r->sweep->marginals, values, row);
    r->sweep->is_allowed[r->located] = model->status != MODEL_SKIPPED;
    r->sweep->has_failed[r->located] = model->status == MODEL_FAILED;
    if (model->feasibility != UNCONSTRAINED) {
        tree_t tree;
        tree_init(&tree, project, NULL, 0, values, &ignored);
        recorded_constraints(&tree, model->values, row + space->count, &ignored);
        tree_clear(&tree);
    }
    buf_add(&r->points, row, (size_t)width * sizeof *row);
    r->located++;
    free(row);
    free(values);
    free(items);
    cJSON_Delete(parameters);
}

static int add_model(void *context, const model_record_t *model) {
    reading_t *r = context;
    sweep_t *s = r->sweep;
    const model_spec_t *spec = &s->project->model;
    if (s->count == r->room) /* a run has added more meanwhile */
        return 0;
    add_members(r, model->values, SWEEP_NAMED);
    if (spec->derived_count)
        add_members(r, model->parameters, SWEEP_DERIVED);
    if (!isnan(model->objective) && spec->objective_count == 0) {
        member_t member = {.name = "objective", .name_size = strlen("objective")};
        int column =
            column_of(r, &member, SWEEP_OBJECTIVE, s->column_count ? s->column_count - 1 : 0);
        s->columns[column].values[s->count] = model->objective;
    }
    s->count++;
    s->failed += model->status == MODEL_FAILED;
    s->skipped += model->status == MODEL_SKIPPED;
    s->feasible += model->status == MODEL_OK && model->feasibility != INFEASIBLE;
    if (!s->marginals || r->located == MAX_LOCATED)
        return 0;
    locate(r, model);
    return r->watch ? r->watch(r->context, model) : 0;
}

static matrix_t columns_of(const reading_t *r, int first, int count) {
    int width = r->sweep->space.count + r->sweep->project->model.output_constraint_count;
    const double *rows = (const double *)r->points.data;
    matrix_t part = matrix_new(r->located, count);
    for (int i = 0; i < part.rows; i++)
        for (int j = 0; j < count; j++)
            MATRIX_AT(part, i, j) = rows[(size_t)i * (size_t)width + (size_t)(first + j)];
    return part;
}

int sweep_read(sweep_t *s, const view_t *view, const project_t *project, model_fn *watch,
               void *context, err_t *err) {
    *s = (sweep_t){.project = project};
    space_init(&s->space, &project->model, NULL, SPACE_ALL);
    if (search_draws(project)) {
        s->marginals = marginals_create(project, &s->space);
        s->is_allowed = xcalloc(MAX_LOCATED, sizeof *s->is_allowed);
        s->has_failed = xcalloc(MAX_LOCATED, sizeof *s->has_failed);
    }
    reading_t r = {.sweep = s,
                   .room = (size_t)tally_models(&view->study->tally),
                   .watch = watch,
                   .context = context};
    model_query_t query = {.study = view->study->id,
                           .from = search_begins_undrawn(project) ? 1 : 0,
                           .curves = watch != NULL};
    int rc = store_each_model(view->store, query, add_model, &r, err);
    s->points = columns_of(&r, 0, s->space.count);
    s->excesses = columns_of(&r, s->space.count, project->model.output_constraint_count);
    buf_free(&r.points);
    return rc;
}

void sweep_clear(sweep_t *s) {
    for (int i = 0; i < s->column_count; i++) {
        free(s->columns[i].name);
        free(s->columns[i].values);
    }
    free(s->columns);
    matrix_free(&s->points);
    matrix_free(&s->excesses);
    free(s->is_allowed);
    free(s->has_failed);
    marginals_destroy(s->marginals);
    space_clear(&s->space);
}

int sweep_original(const sweep_t *s, int column) {
    int first = 0;
    while (memcmp(s->columns[first].values, s->columns[column].values, s->count * sizeof(double)) !=
           0)
        first++;
    return first;
}
