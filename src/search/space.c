#include "search/space.h"

#include <math.h>
#include <stdlib.h>

#include "util/text.h"

void space_init(space_t *s, const model_spec_t *model, const value_t *start, bool continuous) {
    *s = (space_t){.model = model,
                   .start = xcalloc((size_t)model->parameter_count, sizeof(value_t)),
                   .varied = xcalloc((size_t)model->parameter_count, sizeof(int))};
    for (int i = 0; i < model->parameter_count; i++) {
        const parameter_t *p = &model->parameters[i];
        bool range = p->kind == PARAMETER_RANGE && p->min < p->max,
             choice = p->kind == PARAMETER_CHOICE && p->value_count > 1;
        s->start[i] = start ? start[i] : p->start;
        if (continuous ? range && !p->integer : range || choice)
            s->varied[s->count++] = i;
    }
}

void space_clear(space_t *s) {
    free(s->start);
    free(s->varied);
    *s = (space_t){0};
}

const parameter_t *space_parameter(const space_t *s, int axis) {
    return &s->model->parameters[s->varied[axis]];
}

static double to_line(const parameter_t *p, double value) {
    return !p->log ? value : value > 0 ? log(value) : -INFINITY;
}

static value_t from_line(const parameter_t *p, double x) {
    double value = x <= to_line(p, p->min)   ? p->min
                   : x >= to_line(p, p->max) ? p->max
                   : p->log                  ? exp(x)
                                             : x;
    return (value_t){.number = fmin(p->max, fmax(p->min, p->integer ? round(value) + 0.0 : value))};
}

static double unit_edge(const parameter_t *p, int side) {
    return to_line(p, (side > 0 ? p->max : p->min) + (p->integer ? 0.5 * side : 0));
}

static double to_unit(const parameter_t *p, value_t value) {
    if (p->kind == PARAMETER_RANGE)
        return (to_line(p, value.number) - unit_edge(p, -1)) / (unit_edge(p, 1) - unit_edge(p, -1));
    size_t i = 0;
    while (i + 1 < p->value_count &&
           !(value.text ? p->values[i].text && streq(p->values[i].text, value.text)
                        : !p->values[i].text && p->values[i].number == value.number))
        i++;
    return ((double)i + 0.5) / (double)p->value_count;
}

void space_unit_start(const space_t *s, double *unit) {
    for (int axis = 0; axis < s->count; axis++)
        unit[axis] = to_unit(space_parameter(s, axis), s->start[s->varied[axis]]);
}

void space_from_unit(const space_t *s, const double *unit, value_t *values) {
    memcpy(values, s->start, (size_t)s->model->parameter_count * sizeof *values);
    for (int axis = 0; axis < s->count; axis++) {
        const parameter_t *p = space_parameter(s, axis);
        value_t *value = &values[s->varied[axis]];
        double u = fmin(1, fmax(0, unit[axis]));
        if (u == to_unit(p, *value))
            continue; /* the start value stays exactly as it was written */
        if (p->kind == PARAMETER_CHOICE)
            *value =
                p->values[(size_t)fmin(u * (double)p->value_count, (double)p->value_count - 1)];
        else
            *value = from_line(p, (1 - u) * unit_edge(p, -1) + u * unit_edge(p, 1));
    }
}

line_axis_t space_line(const space_t *s, int axis) {
    const parameter_t *p = space_parameter(s, axis);
    line_axis_t line = {.start = to_line(p, s->start[s->varied[axis]].number),
                        .low = to_line(p, p->min),
                        .high = to_line(p, p->max)};
    line.size = isfinite(line.high - line.low) ? line.high - line.low
                : p->log || line.start == 0    ? 1
                                               : fabs(line.start);
    return line;
}

void space_from_line(const space_t *s, const double *line, value_t *values) {
    memcpy(values, s->start, (size_t)s->model->parameter_count * sizeof *values);
    for (int axis = 0; axis < s->count; axis++) {
        const parameter_t *p = space_parameter(s, axis);
        value_t *value = &values[s->varied[axis]];
        if (line[axis] != to_line(p, value->number))
            *value = from_line(p, line[axis]);
    }
}
