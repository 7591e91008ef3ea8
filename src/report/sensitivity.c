#include "report/sensitivity.h"

#include <math.h>
#include <stdlib.h>

#include "design/indices.h"
#include "linalg/rows.h"
#include "linalg/vector.h"
#include "report/listing.h"
#include "report/scan_view.h"
#include "report/sweep.h"
#include "search/search.h"
#include "study/upgrade.h"
#include "tree/replicas.h"
#include "tree/score.h"
#include "util/text.h"

#define ARTEFACT "sensitivity"

/* A curve has indices at so many of its points. So many values get a kernel of their own; any
 * others share one where that serves them. */
enum { CURVE_POINTS = 64, OWN_KERNELS = 16 };

static const char *const lists[] = {"first", "total", "first_error", "total_error"};

typedef struct {
    size_t points[CURVE_POINTS];
    int count;
    buf_t rows; /* the values at those, for each run */
} curve_t;

typedef struct {
    sweep_t sweep;
    const project_t *project;
    curve_t *curves; /* per scan */
    runs_t problem;
    arena_t arena;
    buf_t json;
} analysis_t;

static void choose_points(const scan_t *scan, curve_t *curve) {
    if (scan->positions.count == 0)
        return;
    scan_view_t view = scan_view_make(scan);
    curve->count = view.count < CURVE_POINTS ? (int)view.count : CURVE_POINTS;
    for (int k = 0; k < curve->count; k++)
        curve->points[k] =
            view.order[k == 0 ? 0 : (size_t)k * (view.count - 1) / (size_t)(curve->count - 1)];
    arena_clear(&view.arena);
}

static int add_curves(void *context, const model_record_t *model) {
    analysis_t *a = context;
    for (int i = 0; i < a->project->scan_count; i++) {
        curve_t *curve = &a->curves[i];
        const double *values = score_curve(a->project, model->curves, model->points, i);
        for (int k = 0; k < curve->count; k++)
            buf_add(&curve->rows, &(double){values ? values[curve->points[k]] : NAN},
                    sizeof(double));
    }
    return 0;
}

static hash_text_t hash_of(const analysis_t *a) {
    const sweep_t *s = &a->sweep;
    size_t size = (size_t)s->points.rows * sizeof(double);
    uint64_t hash = hash_word(PACKAGE_VERSION, sizeof PACKAGE_VERSION, s->count);
    for (int j = 0; j < s->column_count; j++)
        hash = hash_word(s->columns[j].values, size, hash);
    for (int i = 0; i < a->project->scan_count; i++)
        hash = hash_word(buf_text(&a->curves[i].rows), a->curves[i].rows.len, hash);
    return hash_text(hash_bytes(&hash, sizeof hash));
}

/* Of the first runs, as many as the values have rows. */
static indices_t indices_of(const analysis_t *a, matrix_t values) {
    runs_t runs = a->problem;
    runs.values = values;
    runs.points = rows_first(a->sweep.points, values.rows);
    indices_t indices = indices_find(&runs);
    matrix_free(&runs.points);
    return indices;
}

/* Leaves the object open. */
static void begin_output(buf_t *out, const char *name, const indices_t *indices, int column) {
    buf_puts(out, out->data[out->len - 1] == '[' ? "{" : ",{");
    json_put_string(out, "output", name);
    json_put_long(out, "verdict", indices->verdicts[column]);
    json_put_number(out, "explained", indices->explained[column]);
    const matrix_t matrices[] = {indices->first, indices->total, indices->first_error,
                                 indices->total_error};
    for (int i = 0; i < COUNT_OF(lists) && !isnan(MATRIX_AT(indices->first, 0, column)); i++) {
        json_key(out, lists[i]);
        json_numbers(out, matrix_column(matrices[i], column), (size_t)matrices[i].rows);
    }
}

static bool is_wanted(const sweep_column_t *column) {
    return !replicas_name_is_error(column->name);
}

/* Writes these columns of the sweep, each followed by its copies. */
static void add_values(analysis_t *a, const int *columns, int count) {
    const sweep_t *s = &a->sweep;
    matrix_t values = matrix_new(s->points.rows, count);
    for (int j = 0; j < count; j++)
        vec_copy(values.rows, s->columns[columns[j]].values, matrix_column(values, j));
    indices_t indices = indices_of(a, values);
    for (int j = 0; j < count; j++) {
        for (int k = columns[j]; k < s->column_count; k++) {
            bool is_copy =
                s->columns[k].kind == SWEEP_OBJECTIVE && sweep_original(s, k) == columns[j];
            if (k != columns[j] && !is_copy)
                continue;
            begin_output(&a->json, s->columns[k].name, &indices, j);
            buf_puts(&a->json, k == columns[j] ? "}" : ",\"is_copy\":true}");
        }
    }
    indices_clear(&indices);
    matrix_free(&values);
}

static void add_all_values(analysis_t *a) {
    const sweep_t *s = &a->sweep;
    int *columns = arena_calloc(&a->arena, (size_t)s->column_count, sizeof *columns);
    int count = 0;
    for (int j = 0; j < s->column_count; j++) {
        int original = sweep_original(s, j);
        bool is_copy = s->columns[j].kind == SWEEP_OBJECTIVE && original != j &&
                       is_wanted(&s->columns[original]);
        if (is_wanted(&s->columns[j]) && !is_copy)
            columns[count++] = j;
    }
    for (int j = 0; j < count && j < OWN_KERNELS; j++)
        add_values(a, columns + j, 1);
    if (count > OWN_KERNELS)
        add_values(a, columns + OWN_KERNELS, count - OWN_KERNELS);
}

static void add_curve(analysis_t *a, int scan) {
    const curve_t *curve = &a->curves[scan];
    matrix_t rows =
        matrix_view(curve->count, a->sweep.excesses.rows, (const double *)curve->rows.data);
    bool has_any = false;
    for (int i = 0; curve->count && i < rows.columns; i++)
        has_any = has_any || !isnan(MATRIX_AT(rows, 0, i));
    if (!has_any)
        return;
    matrix_t values = matrix_transposed(rows);
    indices_t indices = indices_of(a, values);
    for (int k = 0; k < curve->count; k++) {
        begin_output(&a->json, a->project->scans[scan].entry.name, &indices, k);
        json_put_long(&a->json, "scan", scan);
        json_put_long(&a->json, "point", (long)curve->points[k]);
        buf_putc(&a->json, '}');
    }
    indices_clear(&indices);
    matrix_free(&values);
}

static void analyse(analysis_t *a, const char *key) {
    const space_t *space = &a->sweep.space;
    distribution_t distribution = marginals_distribution(a->sweep.marginals);
    draws_t draws = distribution_draw(&distribution);
    a->problem = (runs_t){.distribution = &distribution, .draws = &draws};
    buf_cut(&a->json, 0);
    buf_puts(&a->json, key);
    json_put_long(&a->json, "failed", a->sweep.failed);
    json_put_long(&a->json, "confined", draws.is_cut);
    strings_t gaps = {0};
    sweep_warn_of_gaps(&a->sweep, "for the indices, the surrogate stands in there", &gaps);
    json_put_raw(&a->json, "gaps", "[");
    for (int i = 0; i < gaps.count; i++) {
        buf_puts(&a->json, i ? "," : "");
        json_string(&a->json, gaps.items[i]);
    }
    buf_putc(&a->json, ']');
    strings_free(&gaps);
    json_put_raw(&a->json, "parameters", "[");
    for (int axis = 0; axis < space->count; axis++) {
        buf_puts(&a->json, axis ? "," : "");
        json_string(&a->json, space_parameter(space, axis)->name);
    }
    buf_puts(&a->json, "],\"outputs\":[");
    add_all_values(a);
    for (int i = 0; i < a->project->scan_count; i++)
        add_curve(a, i);
    buf_puts(&a->json, "]}");
    distribution_clear_draws(&draws);
}

cJSON *sensitivity_find(const view_t *view, const project_t *project, bool keep, err_t *err) {
    analysis_t a = {.project = project};
    a.curves = arena_calloc(&a.arena, (size_t)project->scan_count, sizeof *a.curves);
    for (int i = 0; i < project->scan_count; i++)
        choose_points(&project->scans[i], &a.curves[i]);

    cJSON *indices = NULL;
    if (sweep_read(&a.sweep, view, project, add_curves, &a, err) == 0 &&
        store_get_artefact(view->store, view->study->id, ARTEFACT, &a.json, err) == 0) {
        const char *key = arena_own(&a.arena, xprintf("{\"from\":\"%s\"", hash_of(&a).text));
        if (!starts_with(buf_text(&a.json), key)) {
            analyse(&a, key);
            if (keep)
                store_put_artefact(view->store, view->study->id, ARTEFACT, &a.json);
        }
        indices = json_parse(a.json.data, a.json.len, err);
    }
    for (int i = 0; i < project->scan_count; i++)
        buf_free(&a.curves[i].rows);
    sweep_clear(&a.sweep);
    buf_free(&a.json);
    arena_clear(&a.arena);
    return indices;
}

double sensitivity_index(const cJSON *output, const char *list, int parameter) {
    return cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(output, list), parameter));
}

const cJSON *sensitivity_next(const cJSON *output) {
    long scan = json_get_long(output, "scan", -1);
    do
        output = output->next;
    while (output && scan >= 0 && json_get_long(output, "scan", -1) == scan);
    return output;
}

int sensitivity_ranking(const cJSON *output, int *parameters, int room) {
    double *largest = NULL;
    int count = 0;
    for (const cJSON *at = output, *end = sensitivity_next(output); at != end; at = at->next) {
        int k = 0;
        JSON_EACH (total, json_get(at, "total")) {
            if (k == count) {
                largest = xgrow(largest, (size_t)count, sizeof *largest);
                largest[count++] = 0;
            }
            largest[k] = fmax(largest[k], total->valuedouble);
            k++;
        }
    }
    int ranked = 0;
    for (; ranked < room && ranked < count; ranked++) {
        int best = 0;
        for (int k = 1; k < count; k++)
            best = largest[k] > largest[best] ? k : best;
        parameters[ranked] = best;
        largest[best] = -1;
    }
    free(largest);
    return ranked;
}

static void explain_verdict(const cJSON *output, buf_t *out) {
    long verdict = json_get_long(output, "verdict", INDICES_UNEXPLAINED);
    if (verdict == INDICES_FEW_RUNS)
        buf_printf(out, "that takes %d runs that give it a value; raise the budget",
                   REGRESSION_LEAST_RUNS);
    else if (verdict == INDICES_THIN_REGION)
        buf_puts(out, "the constraints allow too small a share of the models; narrow the bounds");
    else if (verdict == INDICES_UNSURE)
        buf_printf(out,
                   "they would be uncertain by more than %g, since much of its variance may lie "
                   "where runs are few or have failed; raise the budget, exclude a failing region "
                   "by a constraint, or derive its logarithm",
                   INDICES_LARGEST_ERROR);
    else
        buf_printf(out,
                   "the surrogate does not hold, as it explains %.0f %% of the variance of runs "
                   "that it has not seen; raise the budget, derive its logarithm if it spans "
                   "decades, or average it over replicas if it is noisy",
                   floor(100 * fmax(json_get_number(output, "explained", 0), 0)));
}

void sensitivity_warnings(const cJSON *indices, strings_t *warnings) {
    for (const cJSON *output = json_first(json_get(indices, "outputs")); output;
         output = sensitivity_next(output)) {
        int points = 0, lacking = 0;
        const cJSON *first_lacking = NULL;
        for (const cJSON *at = output, *end = sensitivity_next(output); at != end; at = at->next) {
            points++;
            if (json_get_long(at, "verdict", 0) > INDICES_CONSTANT && lacking++ == 0)
                first_lacking = at;
        }
        if (lacking == 0 || json_get(output, "is_copy"))
            continue;
        buf_t line = {0};
        const char *name = json_get_string(output, "output", "");
        if (json_get(output, "scan"))
            buf_printf(&line, "scan '%s' has no indices at %d of %d points; at the first, ", name,
                       lacking, points);
        else
            buf_printf(&line, "'%s' has no indices: ", name);
        explain_verdict(first_lacking, &line);
        strings_push(warnings, buf_take(&line));
    }
    long failed = json_get_long(indices, "failed", 0);
    if (failed)
        strings_push(
            warnings,
            xprintf("%ld models failed; for the indices, the surrogate stands in for them, "
                    "so they are of the whole ranges and miss what happens only there",
                    failed));
    JSON_EACH (gap, json_get(indices, "gaps"))
        strings_push(warnings, xstrdup(gap->valuestring));
    if (json_get_long(indices, "confined", 0))
        strings_push(warnings,
                     xstrdup("the indices are those of the models that the constraints on "
                             "parameters allow; where these tie parameters together, a first index "
                             "can exceed the total"));
}

static void tabulate(const project_t *project, const cJSON *indices, tabulator_t *t) {
    strings_t axes = {0};
    JSON_EACH (output, json_get(indices, "outputs")) {
        long scan = json_get_long(output, "scan", -1);
        for (int axis = 0; scan >= 0 && axis < project->scans[scan].positions.axes; axis++)
            strings_add_once(&axes, project->scans[scan].positions.names[axis]);
    }
    tabulate_column(t, "output");
    tabulate_column(t, "parameter");
    for (int i = 0; i < COUNT_OF(lists); i++)
        tabulate_column(t, lists[i]);
    for (int i = 0; i < axes.count; i++)
        tabulate_column(t, axes.items[i]);

    JSON_EACH (output, json_get(indices, "outputs")) {
        long scan = json_get_long(output, "scan", -1);
        int index = 0;
        JSON_EACH (parameter, json_get(indices, "parameters")) {
            tabulate_text(t, json_get_string(output, "output", ""));
            tabulate_text(t, parameter->valuestring);
            for (int i = 0; i < COUNT_OF(lists); i++)
                tabulate_number(t, round(1e6 * sensitivity_index(output, lists[i], index)) / 1e6);
            for (int i = 0; i < axes.count; i++) {
                int axis =
                    scan < 0 ? -1 : positions_axis(&project->scans[scan].positions, axes.items[i]);
                tabulate_number(
                    t, axis < 0 ? NAN
                                : project->scans[scan]
                                      .positions.values[axis][json_get_long(output, "point", 0)]);
            }
            index++;
        }
    }
    tabulate_finish(t);
    strings_free(&axes);
}

int list_sensitivity(const view_t *view, format_t format, FILE *out, strings_t *warnings,
                     err_t *err) {
    project_t *project = view_project(view, err);
    if (!project)
        return -1;
    cJSON *indices = NULL;
    if (!search_draws(project))
        err_set(err, "Sobol indices need models that were drawn; use mode sensitivity");
    else if (marginal_check_independent(project, err) == 0)
        indices = sensitivity_find(view, project, false, err);
    if (indices) {
        tabulate(project, indices, &(tabulator_t){.out = out, .format = format});
        sensitivity_warnings(indices, warnings);
        if (project->model.draws_evenly)
            strings_push(warnings, xstrdup(UPGRADE_EVEN_DRAWS));
    }
    int rc = indices ? 0 : -1;
    cJSON_Delete(indices);
    project_destroy(project);
    return rc;
}
