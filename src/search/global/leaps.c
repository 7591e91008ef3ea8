#include "search/global/leaps.h"

#include <gsl/gsl_sort.h>
#include <stdlib.h>

#include "linalg/vector.h"

/* Neighbours are those of the best so many minima, as far as they are within a factor of the best;
 * and of a choice, the next so many on either side. */
enum { LEADING_MINIMA = 3, NEAR_CHOICES = 3 };
static const double CONTENDER = 2;
/* Axes whose lengths add up to more than this are left to the descents. */
static const double SWAP_LENGTHS = 0.5;
enum { MAX_SWAPS = 6 };
/* The share by which a minimum must be better for all to begin anew. */
static const double PROGRESS = 0.03;

static context_t *context_of(const leaps_t *l) {
    return l->survey->field->context;
}

void leaps_init(leaps_t *l, survey_t *survey) {
    *l = (leaps_t){.survey = survey, .objective = INFINITY};
    l->lengths = vec_new(survey->field->dimensions);
    l->next = vec_new(survey->field->dimensions);
}

void leaps_clear(leaps_t *l) {
    dict_clear(&l->combinations);
    free(l->lengths);
    free(l->next);
}

/* Whether the next point may be run. */
static bool is_open(const leaps_t *l) {
    field_t *field = l->survey->field;
    space_snap(&context_of(l)->space, l->next);
    return field_allows(field, l->next) && !field_is_tried(field, l->next);
}

/* Notes the integers and choices of a point, and returns whether they are new. */
static bool is_new_combination(leaps_t *l, const double *x) {
    const space_t *space = &context_of(l)->space;
    buf_t key = {0};
    for (int axis = 0; axis < space->count; axis++)
        if (!space_is_real(space, axis))
            buf_printf(&key, "%.9f ", x[axis]);
    bool *known = dict_enter(&l->combinations, buf_text(&key), sizeof *known);
    bool is_new = !*known;
    *known = true;
    buf_free(&key);
    return is_new;
}

static bool find_along(leaps_t *l, const known_model_t *minimum, int axis) {
    const space_t *space = &context_of(l)->space;
    int reach = space_parameter(space, axis)->kind == PARAMETER_CHOICE ? NEAR_CHOICES : 1;
    value_t *values = l->survey->field->values;
    for (int step = -reach; step <= reach; step++) {
        memcpy(values, minimum->values, (size_t)space->model->parameter_count * sizeof *values);
        space_step(space, axis, step, values);
        space_to_unit(space, values, l->next);
        if (is_open(l) && is_new_combination(l, l->next))
            return true;
    }
    return false;
}

static bool find_neighbour(leaps_t *l) {
    const space_t *space = &context_of(l)->space;
    const findings_t *findings = &context_of(l)->findings;
    int contenders = 0;
    for (; contenders < findings->minimum_count; contenders++) {
        const known_model_t *minimum = &findings->minima[contenders];
        if (minimum->outcome.objective > CONTENDER * findings->minima[0].outcome.objective)
            break;
        space_to_unit(space, minimum->values, l->next);
        is_new_combination(l, l->next);
    }
    for (int i = 0; i < contenders && i < LEADING_MINIMA; i++)
        for (int axis = 0; axis < space->count; axis++)
            if (!space_is_real(space, axis) && find_along(l, &findings->minima[i], axis))
                return true;
    return false;
}

/* The pairs that change the curves most quickly come first. */
static bool find_swap(leaps_t *l) {
    const context_t *context = context_of(l);
    size_t n = (size_t)context->space.count;
    double *lengths = xcalloc(n * n, sizeof *lengths);
    size_t *order = xcalloc(n * n, sizeof *order);
    for (size_t a = 0; a < n; a++)
        for (size_t b = 0; b < n; b++)
            lengths[a * n + b] = b < a ? l->lengths[a] + l->lengths[b] : INFINITY;
    gsl_sort_index(order, lengths, 1, n * n);

    bool is_found = false;
    for (int k = 0, rank = 0; !is_found && lengths[order[k]] < SWAP_LENGTHS; k++) {
        space_to_unit(&context->space, context->findings.minima[0].values, l->next);
        if (field_swap(l->survey->field, l->next, (int)(order[k] / n), (int)(order[k] % n)))
            is_found = rank++ == l->swaps;
    }
    free(order);
    free(lengths);
    l->swaps = is_found ? l->swaps + 1 : MAX_SWAPS;
    return is_found && is_open(l);
}

bool leaps_remain(leaps_t *l, bool swaps) {
    const findings_t *findings = &context_of(l)->findings;
    if (findings->minimum_count == 0)
        return false;
    if (findings->minima[0].outcome.objective < (1 - PROGRESS) * l->objective) {
        l->objective = findings->minima[0].outcome.objective;
        l->swaps = 0;
        dict_clear(&l->combinations);
        for (int axis = 0; axis < l->survey->field->dimensions; axis++)
            l->lengths[axis] = survey_length(l->survey, axis);
    }
    l->has_next = l->has_next || find_neighbour(l);
    while (!l->has_next && swaps && l->swaps < MAX_SWAPS)
        l->has_next = find_swap(l);
    return l->has_next;
}

const double *leaps_take(leaps_t *l) {
    l->has_next = false;
    return l->next;
}
