/* Mode grid: every combination of the values of the parameters. The last one changes fastest. */
#include <math.h>

#include "search/method.h"
#include "util/text.h"

/* Up to here, a double counts the models exactly. */
static const double MAX_MODELS = 1e15;

/* A last step that passes `max` by no more than this share of a step has done so by rounding. */
static const double STEP_SLACK = 1e-9;

/* Logarithmic points are rounded to this many digits, so that 100 is not 100.00000000000004. */
enum { LOG_DIGITS = 13 };

/* 0 if the range has no step. */
static double step_of(const parameter_t *p) {
    if (p->step > 0)
        return p->step;
    bool bounded_integer = p->integer && isfinite(p->max - p->min);
    if (bounded_integer && !p->count)
        return 1;
    return 0;
}

static bool is_divided(const parameter_t *p) {
    if (p->kind != PARAMETER_RANGE)
        return false;
    return step_of(p) > 0 || p->count;
}

static double point_count(const parameter_t *p) {
    if (p->kind == PARAMETER_CHOICE)
        return (double)p->value_count;
    if (!is_divided(p))
        return 1;

    double step = step_of(p);
    if (step == 0)
        return (double)p->count;
    double steps = round((p->max - p->min) / step);
    bool last_fits = number_step(p->min, step, steps) <= p->max + STEP_SLACK * step;
    return last_fits ? steps + 1 : steps;
}

static double range_point(const parameter_t *p, double index) {
    double step = step_of(p);
    if (step > 0)
        return fmin(p->max, number_step(p->min, step, index));

    double last = (double)p->count - 1;
    bool at_end = index == 0 || index == last;
    if (!p->log || at_end)
        return number_between(p->min, p->max, index, (double)p->count);
    return number_round(p->min * pow(p->max / p->min, index / last), LOG_DIGITS);
}

static value_t point_at(const parameter_t *p, long index) {
    if (p->kind == PARAMETER_CHOICE)
        return p->values[index];
    if (!is_divided(p))
        return p->start;

    double value = range_point(p, (double)index);
    if (p->integer)
        value = round(value) + 0.0; /* the sum turns -0 into 0 */
    return (value_t){.number = value};
}

static double grid_size(const project_t *project) {
    double size = 1;
    for (int i = 0; i < project->model.parameter_count; i++)
        size *= point_count(&project->model.parameters[i]);
    return size;
}

static int grid_check(const project_t *project, err_t *err) {
    for (int i = 0; i < project->model.parameter_count; i++) {
        const parameter_t *p = &project->model.parameters[i];
        bool bounded_range = space_is_range(p) && isfinite(p->max - p->min);
        if (bounded_range && !is_divided(p))
            return location_fail(
                p->location, err,
                "a grid needs 'step' or 'count' for '%s'; add one, or make it a constant", p->name);
    }

    double size = grid_size(project);
    if (size <= MAX_MODELS)
        return 0;
    return location_fail(project_model_location(project, "parameters"), err,
                         "the grid has %.3g models; use larger steps, or mode sample", size);
}

static long grid_population(const project_t *project, int dimensions) {
    (void)dimensions;
    return (long)grid_size(project);
}

/* Choices are compared as text, which is how a calculator sees them. */
static bool has_equal_choices(const parameter_t *p) {
    strings_t texts = {0};
    for (size_t k = 0; k < p->value_count; k++) {
        if (p->values[k].text)
            strings_push(&texts, xstrdup(p->values[k].text));
        else
            strings_push(&texts, xstrdup(number_text(p->values[k].number).text));
    }
    strings_sort(&texts);

    bool found = false;
    for (int k = 1; k < texts.count && !found; k++)
        found = streq(texts.items[k - 1], texts.items[k]);
    strings_free(&texts);
    return found;
}

static bool grid_may_repeat(const project_t *project) {
    for (int i = 0; i < project->model.parameter_count; i++) {
        const parameter_t *p = &project->model.parameters[i];
        if (p->kind == PARAMETER_CHOICE && has_equal_choices(p))
            return true;
        bool points_may_meet = p->integer || p->min == p->max;
        if (p->count > 1 && points_may_meet)
            return true;
    }
    return false;
}

static ask_t grid_ask(void *state, long index, value_t *values, err_t *err) {
    const context_t *context = state;
    const model_spec_t *model = &context->project->model;
    (void)err;
    if (index >= context->population)
        return ASK_DONE;

    for (int i = model->parameter_count - 1; i >= 0; i--) {
        long points = (long)point_count(&model->parameters[i]);
        values[i] = point_at(&model->parameters[i], index % points);
        index /= points;
    }
    return ASK_MODEL;
}

const method_t grid_method = {
    .name = "grid",
    .traits = METHOD_SWEEP | METHOD_LISTED | METHOD_VARIES_INTEGERS | METHOD_VARIES_CHOICES,
    .check = grid_check,
    .population = grid_population,
    .may_repeat = grid_may_repeat,
    .ask = grid_ask,
};
