#include "report/sweep.h"

#include <math.h>
#include <stdlib.h>

#include "design/evenness.h"
#include "linalg/rows.h"
#include "linalg/vector.h"
#include "project/array.h"
#include "report/member.h"
#include "search/search.h"
#include "tree/recorded.h"
#include "util/text.h"

/* The first models are given their points, up to so many numbers. */
enum { MOST_COORDINATES = 1 << 23 };

typedef struct {
    sweep_t *sweep;
    size_t room; /* of each column */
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

    sweep_t *s = r->sweep;
    int constraints = s->excesses.columns;
    double *x = vec_new(space->count + constraints), *excesses = x + space->count;
    marginals_coordinates(s->marginals, values, x);
    for (int axis = 0; axis < space->count; axis++)
        MATRIX_AT(s->points, r->located, axis) = x[axis];
    s->is_allowed[r->located] = model->status != MODEL_SKIPPED;
    s->has_failed[r->located] = model->status == MODEL_FAILED;
    vec_fill(constraints, NAN, excesses);
    if (r->located < s->excesses.rows && model->feasibility != UNCONSTRAINED) {
        tree_t tree;
        tree_init(&tree, project, NULL, 0, values, &ignored);
        recorded_constraints(&tree, model->values, excesses, &ignored);
        tree_clear(&tree);
    }
    for (int k = 0; r->located < s->excesses.rows && k < constraints; k++)
        MATRIX_AT(s->excesses, r->located, k) = excesses[k];
    r->located++;
    free(x);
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
    s->gave_up += strstr(model->values, "\"" TEXT_GAVE_UP "\":") != NULL;
    s->skipped += model->status == MODEL_SKIPPED;
    s->feasible += model->status == MODEL_OK && model->feasibility != INFEASIBLE;
    if (r->located == s->points.rows)
        return 0;
    locate(r, model);
    return r->watch && r->located <= s->excesses.rows ? r->watch(r->context, model) : 0;
}

static void keep_rows(matrix_t *a, int count) {
    if (a->rows <= count)
        return;
    matrix_t first = rows_first(*a, count);
    matrix_free(a);
    *a = first;
}

int sweep_read(sweep_t *s, const view_t *view, const project_t *project, model_fn *watch,
               void *context, err_t *err) {
    *s = (sweep_t){.project = project};
    space_init(&s->space, &project->model, NULL, SPACE_ALL);
    reading_t r = {.sweep = s,
                   .room = (size_t)tally_models(&view->study->tally),
                   .watch = watch,
                   .context = context};
    if (search_draws(project)) {
        double most = fmax((double)MOST_COORDINATES / s->space.count, EVENNESS_LEARNT);
        int rows = (int)fmin((double)r.room, most);
        s->marginals = marginals_create(project, &s->space);
        s->points = matrix_new(rows, s->space.count);
        s->excesses =
            matrix_new((int)fmin(rows, EVENNESS_LEARNT), project->model.output_constraint_count);
        s->is_allowed = xcalloc((size_t)rows, sizeof *s->is_allowed);
        s->has_failed = xcalloc((size_t)rows, sizeof *s->has_failed);
    }
    model_query_t query = {.study = view->study->id,
                           .from = search_begins_undrawn(project) ? 1 : 0,
                           .curves = watch != NULL};
    int rc = store_each_model(view->store, query, add_model, &r, err);
    keep_rows(&s->points, r.located);
    keep_rows(&s->excesses, r.located);
    return rc;
}

void sweep_warn_of_gaps(const sweep_t *s, const char *consequence, strings_t *warnings) {
    long succeeded = (long)s->count - s->failed - s->skipped, lacking = 0;
    buf_t first = {0};
    for (int j = 0; j < s->column_count; j++) {
        long known = 0;
        for (size_t i = 0; i < s->count; i++)
            known += !isnan(s->columns[j].values[i]);
        if (known < succeeded && lacking++ == 0)
            buf_printf(&first, "'%s' is missing from %ld of the %ld models that succeeded",
                       s->columns[j].name, succeeded - known, succeeded);
    }
    if (lacking > 1)
        buf_printf(&first, ", and %ld more value%s from some", lacking - 1, lacking > 2 ? "s" : "");
    if (lacking > 0)
        strings_push(warnings, xprintf("%s; %s", first.data, consequence));
    buf_free(&first);
    if (s->gave_up)
        strings_push(
            warnings,
            xprintf("%ld of the %ld models that succeeded gave up, so their values are partial",
                    s->gave_up, succeeded));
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
