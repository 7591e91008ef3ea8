#include "tree/recorded.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "problem/measure.h"
#include "project/array.h"
#include "tree/replicas.h"
#include "util/text.h"

/* Each is a row of every Jacobian, and an entry in best.json. */
enum { MAX_OUTPUTS = 200 };

/* Without the texts. */
static cJSON *parse_values(const char *values) {
    err_t ignored;
    cJSON *parsed = json_parse(values, strlen(values), &ignored);
    for (cJSON *item = parsed ? parsed->child : NULL, *next; item; item = next) {
        next = item->next;
        if (cJSON_IsString(item))
            cJSON_Delete(cJSON_DetachItemViaPointer(parsed, item));
    }
    return parsed;
}

void recorded_output_names(const model_record_t *record, strings_t *names) {
    cJSON *values = parse_values(record->values);
    JSON_EACH (value, values)
        if (names->count < MAX_OUTPUTS && !replicas_name_is_error(value->string))
            strings_add_once(names, value->string);
    cJSON_Delete(values);
}

typedef struct {
    const strings_t *names;
    const cJSON *values; /* of the record */
} outputs_t;

/* `numbers`, unless NULL, stand in for those of the record's values, in their order. */
static double output_value(const outputs_t *outputs, const char *name, const double *numbers) {
    int index = 0;
    JSON_EACH (value, outputs->values) {
        if (streq(value->string, name))
            return numbers ? numbers[index] : cJSON_GetNumberValue(value);
        index++;
    }
    return NAN;
}

static void add_outputs(const tree_t *t, const outputs_t *outputs, const double *numbers,
                        residuals_t *r) {
    const model_spec_t *model = &t->project->model;
    for (int i = 0; i < model->parameter_count; i++)
        if (model->parameters[i].kind == PARAMETER_FITTED)
            residuals_add_outputs(r, &t->vars.items[i].value.number, 1);
    residuals_add_outputs(r, r->scales, (size_t)t->project->scan_count);
    for (int i = 0; i < outputs->names->count; i++) {
        double value = output_value(outputs, outputs->names->items[i], numbers);
        residuals_add_outputs(r, &value, 1);
    }
}

/* Gives the change of the values towards a stored neighbour, per unit of its parameter. Returns the
 * step, or 0 if the neighbour has no values. */
static double read_neighbour(const tree_t *t, const outputs_t *outputs, int parameter,
                             const double *neighbour, const residuals_t *here, double *column) {
    value_t *values = tree_parameters(t);
    double step = neighbour[0] - values[parameter].number;
    values[parameter].number = neighbour[0];

    tree_t moved;
    residuals_t there = {0};
    double misfit;
    err_t ignored;
    tree_init(&moved, t->project, NULL, 0, values, &ignored);
    if (fabs(step) > 0 && score_prediction(&moved, neighbour + 1, &misfit, &there, &ignored) == 0) {
        int height = (int)(here->count + here->output_count);
        add_outputs(&moved, outputs, neighbour + 1 + prediction_size(t->project), &there);
        vec_subtract(height, there.values, here->values, column);
        vec_scale(height, 1 / step, column);
    } else {
        step = 0;
    }
    residuals_clear(&there);
    tree_clear(&moved);
    free(values);
    return step;
}

static size_t neighbour_size(const project_t *project, const cJSON *values) {
    return 1 + prediction_size(project) + (size_t)cJSON_GetArraySize(values);
}

static size_t points_before_tails(const project_t *project, const model_record_t *record) {
    return score_minima(project, record, &(size_t){0});
}

static void read_minima(const project_t *project, const model_record_t *record, residuals_t *r) {
    size_t count, first = score_minima(project, record, &count);
    if (count == 0 || project->model.fitted_count == 0)
        return;
    r->cheap_minima = xmemdup(record->curves + first, count * sizeof(double));
    r->cheap_minimum_count = count / (size_t)project->model.fitted_count;
}

static void read_neighbours(const tree_t *t, const outputs_t *outputs, const model_record_t *record,
                            residuals_t *r) {
    const model_spec_t *model = &t->project->model;
    size_t size = prediction_size(t->project);
    size_t fitted = (size_t)model->fitted_count;
    if (fitted == 0 || points_before_tails(t->project, record) <
                           size + fitted * neighbour_size(t->project, outputs->values))
        return;

    size_t height = r->count + r->output_count;
    r->cheap_jacobian = xcalloc(height * fitted, sizeof(double));
    r->cheap_steps = xcalloc(fitted, sizeof(double));
    size_t k = 0;
    for (int i = 0; i < model->parameter_count; i++) {
        if (model->parameters[i].kind != PARAMETER_FITTED)
            continue;
        const double *neighbour =
            record->curves + size + k * neighbour_size(t->project, outputs->values);
        r->cheap_steps[k] =
            read_neighbour(t, outputs, i, neighbour, r, r->cheap_jacobian + k * height);
        k++;
    }
}

/* The corrected prediction follows the plain one, or else all the neighbours. */
const double *recorded_corrected(const project_t *project, const model_record_t *record) {
    size_t size = prediction_size(project), points = points_before_tails(project, record);
    bool is_there = points == 2 * size;
    if (points > 2 * size) {
        cJSON *values = parse_values(record->values);
        is_there = points ==
                   2 * size + (size_t)project->model.fitted_count * neighbour_size(project, values);
        cJSON_Delete(values);
    }
    return is_there && record->curves ? record->curves + points - size : NULL;
}

static void read_corrected(const tree_t *t, const model_record_t *record, residuals_t *r) {
    const double *prediction = recorded_corrected(t->project, record);
    if (!prediction)
        return;

    residuals_t corrected = {0};
    double misfit;
    err_t ignored;
    if (score_prediction(t, prediction, &misfit, &corrected, &ignored) == 0) {
        r->interpolation_error = vec_new((int)r->count);
        vec_subtract((int)r->count, corrected.values, r->values, r->interpolation_error);
    }
    residuals_clear(&corrected);
}

int recorded_residuals(const tree_t *t, const model_record_t *record, const strings_t *names,
                       double *misfit, residuals_t *residuals, err_t *err) {
    if (!record->curves || record->points < prediction_size(t->project))
        return errf(err, "a stored curve is missing");
    if (score_prediction(t, record->curves, misfit, residuals, err) < 0)
        return -1;

    cJSON *values = parse_values(record->values);
    outputs_t outputs = {.names = names, .values = values};
    add_outputs(t, &outputs, NULL, residuals);
    read_neighbours(t, &outputs, record, residuals);
    read_corrected(t, record, residuals);
    read_minima(t->project, record, residuals);
    cJSON_Delete(values);
    return 0;
}

void recorded_measure(const project_t *project, const model_record_t *record, buf_t *out) {
    if (!record->curves || record->points < prediction_size(project))
        return;
    err_t ignored;
    cJSON *parameters = json_parse(record->parameters, strlen(record->parameters), &ignored);
    const cJSON **items = array_read_model(&project->model, parameters);
    value_t *values = xcalloc((size_t)project->model.parameter_count, sizeof *values);
    for (int i = 0; i < project->model.parameter_count; i++)
        values[i] = (value_t){cJSON_GetStringValue(items[i]), cJSON_GetNumberValue(items[i])};
    tree_t tree;
    residuals_t residuals = {0};
    if (tree_init(&tree, project, NULL, record->model, values, &ignored) != TREE_FAILED &&
        score_prediction(&tree, record->curves, &(double){0}, &residuals, &ignored) == 0)
        measure_write(project, &residuals, out);
    residuals_clear(&residuals);
    tree_clear(&tree);
    free(values);
    free(items);
    cJSON_Delete(parameters);
}

void recorded_objectives(const project_t *project, const model_record_t *record,
                         double *objectives) {
    const model_spec_t *model = &project->model;
    cJSON *values = parse_values(record->values), *parameters = NULL;
    for (int i = 0; i < model->objective_count; i++) {
        const char *name = expr_text(model->objectives[i].name);
        double value = i == 0 ? record->objective : json_get_number(values, name, NAN);
        if (isnan(value) && !parameters) {
            buf_t spread = {0};
            array_spread(model, record->parameters, &spread);
            parameters = parse_values(buf_text(&spread));
            buf_free(&spread);
        }
        if (isnan(value))
            value = json_get_number(parameters, name, NAN);
        objectives[i] = model->objectives[i].maximize ? -value : value;
    }
    cJSON_Delete(values);
    cJSON_Delete(parameters);
}

typedef struct {
    const tree_t *tree;
    const cJSON *values;
} constraint_scope_t;

static bool look_up(void *context, const char *name, value_t *value) {
    const constraint_scope_t *scope = context;
    if (tree_lookup_vars((void *)&scope->tree->vars, name, value))
        return true;
    *value = (value_t){.number = json_get_number(scope->values, name, NAN)};
    return json_get(scope->values, name) != NULL;
}

tree_status_t recorded_constraints(const tree_t *t, const char *values, double *excess,
                                   err_t *err) {
    const model_spec_t *model = &t->project->model;
    cJSON *parsed = parse_values(values);
    constraint_scope_t scope = {.tree = t, .values = parsed};
    tree_status_t status = TREE_READY;
    for (int i = 0; i < model->output_constraint_count && status != TREE_FAILED; i++) {
        double by = 0;
        if (constraint_judge(&model->output_constraints[i], look_up, &scope, &by, err) < 0) {
            status = TREE_FAILED;
        } else if (by > 0 && status == TREE_READY) {
            status = TREE_EXCLUDED;
            err_set(err, "the constraint '%s' does not hold",
                    expr_text(model->output_constraints[i].expr));
        }
        if (excess)
            excess[i] = by;
    }
    cJSON_Delete(parsed);
    return status;
}
