#include "tree/recorded.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "util/text.h"

/* Each is a row of every Jacobian, and an entry in best.json. */
enum { MAX_OUTPUTS = 200 };

static cJSON *parse_values(const char *values) {
    err_t ignored;
    return json_parse(values, strlen(values), &ignored);
}

void recorded_output_names(const model_record_t *record, strings_t *names) {
    cJSON *values = parse_values(record->values);
    JSON_EACH (value, values)
        if (names->count < MAX_OUTPUTS)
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

static void add_passengers(const tree_t *t, const outputs_t *outputs, const double *numbers,
                           residuals_t *r) {
    const model_spec_t *model = &t->project->model;
    for (int i = 0; i < model->parameter_count; i++)
        if (model->parameters[i].kind == PARAMETER_FITTED)
            residuals_add_passengers(r, &t->vars.items[i].value.number, 1);
    residuals_add_passengers(r, r->scales, (size_t)t->project->scan_count);
    for (int i = 0; i < outputs->names->count; i++) {
        double value = output_value(outputs, outputs->names->items[i], numbers);
        residuals_add_passengers(r, &value, 1);
    }
}

/* Leaves the slopes at zero if the neighbour gives none. */
static void find_slopes(const tree_t *t, const outputs_t *outputs, int parameter,
                        const double *neighbour, const residuals_t *here, double *slopes) {
    value_t *values = tree_parameters(t);
    double step = neighbour[0] - values[parameter].number;
    values[parameter].number = neighbour[0];

    tree_t moved;
    residuals_t there = {0};
    double misfit;
    err_t ignored;
    tree_init(&moved, t->project, NULL, 0, values, &ignored);
    if (!isnan(step) && score_prediction(&moved, neighbour + 1, &misfit, &there, &ignored) == 0) {
        add_passengers(&moved, outputs, neighbour + 1 + misfit_size(t->project), &there);
        for (size_t row = 0; row < here->count; row++)
            slopes[row] = (there.values[row] - here->values[row]) / step;
    }
    residuals_clear(&there);
    tree_clear(&moved);
    free(values);
}

static void add_slopes(const tree_t *t, const outputs_t *outputs, const model_record_t *record,
                       residuals_t *r) {
    const model_spec_t *model = &t->project->model;
    size_t size = misfit_size(t->project);
    size_t neighbour_size = 1 + size + (size_t)cJSON_GetArraySize(outputs->values);
    size_t fitted = (size_t)model->fitted_count;
    if (fitted == 0 || record->points != size + fitted * neighbour_size)
        return;

    r->slopes = xcalloc(r->count * fitted, sizeof *r->slopes);
    size_t index = 0;
    for (int i = 0; i < model->parameter_count; i++) {
        if (model->parameters[i].kind != PARAMETER_FITTED)
            continue;
        find_slopes(t, outputs, i, record->curves + size + index * neighbour_size, r,
                    r->slopes + index * r->count);
        index++;
    }
}

int recorded_residuals(const tree_t *t, const model_record_t *record, const strings_t *names,
                       double *misfit, residuals_t *residuals, err_t *err) {
    if (!record->curves || record->points < misfit_size(t->project))
        return errf(err, "a stored curve is missing");
    if (score_prediction(t, record->curves, misfit, residuals, err) < 0)
        return -1;

    cJSON *values = parse_values(record->values);
    outputs_t outputs = {.names = names, .values = values};
    add_passengers(t, &outputs, NULL, residuals);
    add_slopes(t, &outputs, record, residuals);
    cJSON_Delete(values);
    return 0;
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

static int judge(constraint_scope_t *scope, const output_constraint_t *constraint, double *excess,
                 err_t *err) {
    double holds;
    if (expr_number(constraint->expr, look_up, scope, &holds, err) < 0)
        return errf(err, "the constraint '%s': %s", expr_text(constraint->expr), err->text);

    err_t ignored;
    if (!constraint->excess ||
        expr_number(constraint->excess, look_up, scope, excess, &ignored) < 0)
        *excess = holds != 0 ? -1 : 1;
    else if (holds == 0)
        *excess = fmax(*excess, DBL_MIN); /* for a < b where the two are equal */
    return 0;
}

tree_status_t recorded_constraints(const tree_t *t, const char *values, double *excess,
                                   err_t *err) {
    const model_spec_t *model = &t->project->model;
    cJSON *parsed = parse_values(values);
    constraint_scope_t scope = {.tree = t, .values = parsed};
    tree_status_t status = TREE_READY;
    for (int i = 0; i < model->output_constraint_count && status != TREE_FAILED; i++) {
        double by = 0;
        if (judge(&scope, &model->output_constraints[i], &by, err) < 0) {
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
