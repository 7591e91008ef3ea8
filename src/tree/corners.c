#include "tree/corners.h"

#include <math.h>
#include <stdlib.h>

/* So many parameters are tried at their bounds in every combination. The rest follow. */
enum { MAX_COMBINED = 6 };

/* A parameter's lowest or highest value; its start where it has no bound. */
static value_t extreme(const parameter_t *p, bool high) {
    value_t best = p->start;
    double bound = high ? p->max : p->min;
    bool is_range = p->kind == PARAMETER_RANGE || p->kind == PARAMETER_FITTED;
    if (is_range && isfinite(bound))
        best.number = bound;
    for (size_t i = 0; i < p->value_count; i++) {
        value_t value = p->values[i];
        if (!value.text && (high ? value.number > best.number : value.number < best.number))
            best = value;
    }
    return best;
}

void corners_each(const model_spec_t *model, const bool *chosen,
                  void (*visit)(void *context, const value_t *values), void *context) {
    value_t *values = xcalloc((size_t)model->parameter_count, sizeof *values);
    int count = 0;
    for (unsigned corner = 0; corner < 1U << (count < MAX_COMBINED ? count : MAX_COMBINED);
         corner++) {
        count = 0;
        for (int i = 0; i < model->parameter_count; i++) {
            values[i] = model->parameters[i].start;
            if (chosen[i])
                values[i] =
                    extreme(&model->parameters[i], (corner >> (count++ % MAX_COMBINED)) & 1);
        }
        visit(context, values);
    }
    free(values);
}

bool corners_are_all(const model_spec_t *model, const bool *chosen) {
    int count = 0;
    for (int i = 0; i < model->parameter_count; i++) {
        const parameter_t *p = &model->parameters[i];
        bool is_range = p->kind == PARAMETER_RANGE || p->kind == PARAMETER_FITTED;
        bool is_bounded = is_range ? isfinite(p->min) && isfinite(p->max)
                                   : p->value_count > 0 || p->kind == PARAMETER_CONSTANT;
        if (chosen[i] && (!is_bounded || ++count > MAX_COMBINED))
            return false;
    }
    return true;
}
