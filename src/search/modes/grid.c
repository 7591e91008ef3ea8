/* Mode grid: every combination of the values of the parameters. */
#include <math.h>
#include <stdlib.h>

#include "search/method.h"
#include "util/text.h"

static const double MAX_GRID = 1e15;

static double step_of(const parameter_t *p) {
    return p->step > 0 ? p->step : p->integer && !p->count && isfinite(p->max - p->min) ? 1 : 0;
}

static double points_of(const parameter_t *p) {
    if (p->kind == PARAMETER_CHOICE)
        return (double)p->value_count;
    if (p->kind != PARAMETER_RANGE)
        return 1;
    if (step_of(p) == 0)
        return p->count ? (double)p->count : 1;
    double steps = round((p->max - p->min) / step_of(p));
    return steps + (number_step(p->min, step_of(p), steps) <= p->max + 1e-9 * step_of(p));
}

static value_t point_of(const parameter_t *p, double index) {
    double value;
    if (p->kind == PARAMETER_CHOICE)
        return p->values[(size_t)index];
    if (p->kind != PARAMETER_RANGE || (step_of(p) == 0 && !p->count))
        return p->start;
    if (step_of(p) > 0)
        value = fmin(p->max, number_step(p->min, step_of(p), index));
    else if (!p->log || index == 0 || index == (double)p->count - 1)
        value = number_between(p->min, p->max, index, (double)p->count);
    else
        value = number_round(p->min * pow(p->max / p->min, index / ((double)p->count - 1)), 13);
    return (value_t){.number = p->integer ? round(value) + 0.0 : value};
}

static double grid_size(const project_t *project) {
    double size = 1;
    for (int i = 0; i < project->model.parameter_count; i++)
        size *= points_of(&project->model.parameters[i]);
    return size;
}

static int grid_check(const project_t *project, err_t *err) {
    for (int i = 0; i < project->model.parameter_count; i++) {
        const parameter_t *p = &project->model.parameters[i];
        if (p->kind == PARAMETER_RANGE && isfinite(p->max - p->min) && p->min < p->max &&
            step_of(p) == 0 && !p->count)
            return location_fail(
                p->location, err,
                "a grid needs 'step' or 'count' for '%s'; add one, or make it a constant", p->name);
    }
    return grid_size(project) <= MAX_GRID
               ? 0
               : location_fail(project_model_location(project, "parameters"), err,
                               "the grid has %.3g models; use larger steps, or mode sample",
                               grid_size(project));
}

static long grid_population(const project_t *project, int dimensions) {
    (void)dimensions;
    return (long)grid_size(project);
}

bool grid_may_repeat(const project_t *project) {
    bool repeats = false;
    for (int i = 0; i < project->model.parameter_count && !repeats; i++) {
        const parameter_t *p = &project->model.parameters[i];
        strings_t texts = {0};
        for (size_t k = 0; p->kind == PARAMETER_CHOICE && k < p->value_count; k++)
            strings_push(&texts,
                         xstrdup(p->values[k].text ? p->values[k].text
                                                   : number_text(p->values[k].number).text));
        strings_sort(&texts);
        for (int k = 1; k < texts.count; k++)
            repeats |= streq(texts.items[k - 1], texts.items[k]);
        strings_free(&texts);
        repeats |= p->count > 1 && (p->integer || p->min == p->max);
    }
    return repeats;
}

static ask_t grid_ask(void *state, long index, value_t *values, err_t *err) {
    const context_t *c = state;
    const model_spec_t *m = &c->project->model;
    (void)err;
    if (index >= c->population)
        return ASK_DONE;
    for (int i = m->parameter_count - 1; i >= 0; i--) {
        long points = (long)points_of(&m->parameters[i]);
        values[i] = point_of(&m->parameters[i], (double)(index % points));
        index /= points;
    }
    return ASK_MODEL;
}

const method_t grid_method = {.name = "grid",
                              .traits = METHOD_SWEEP | METHOD_INTEGERS | METHOD_CHOICES,
                              .check = grid_check,
                              .population = grid_population,
                              .ask = grid_ask};
