#include "search/global/hops.h"

#include <gsl/gsl_sort.h>
#include <stdlib.h>

/* Neighbours are those of the best so many minima; of a choice, the next so many on either side. */
enum { LEADING_MINIMA = 3, NEAR_CHOICES = 3 };

/* Two ranges are alike if they share this much of what they span together. Axes whose lengths add
 * up to more than that are left to the descents. */
static const double ALIKE = 0.6;
static const double SWAP_LENGTHS = 0.5;
/* Swaps begin anew with a minimum that is better by this share. */
static const double SWAP_PROGRESS = 0.03;
enum { MAX_SWAPS = 6 };

static context_t *context_of(const hops_t *h) {
    return h->survey->field->context;
}

void hops_init(hops_t *h, survey_t *survey) {
    *h = (hops_t){.survey = survey, .swapped_objective = INFINITY};
    h->lengths = xcalloc((size_t)survey->field->dimensions, sizeof(double));
}

void hops_clear(hops_t *h) {
    dict_clear(&h->combinations);
    free(h->lengths);
}

static bool propose(const hops_t *h, batch_t *batch, double *x) {
    space_snap(&context_of(h)->space, x);
    return field_allows(h->survey->field, x) && field_propose(h->survey->field, batch, x);
}

/* Notes the integers and choices of a point, and returns whether they are new. */
static bool is_new_combination(hops_t *h, const double *x) {
    const space_t *space = &context_of(h)->space;
    buf_t key = {0};
    for (int axis = 0; axis < space->count; axis++)
        if (!space_is_real(space, axis))
            buf_printf(&key, "%.9f ", x[axis]);
    bool *known = dict_enter(&h->combinations, buf_text(&key), sizeof *known);
    bool is_new = !*known;
    *known = true;
    buf_free(&key);
    return is_new;
}

static bool hop_along(hops_t *h, batch_t *batch, const known_model_t *minimum, int axis,
                      double *x) {
    const space_t *space = &context_of(h)->space;
    int reach = space_parameter(space, axis)->kind == PARAMETER_CHOICE ? NEAR_CHOICES : 1;
    value_t *values = h->survey->field->values;
    for (int step = -reach; step <= reach; step++) {
        memcpy(values, minimum->values, (size_t)space->model->parameter_count * sizeof *values);
        space_step(space, axis, step, values);
        space_to_unit(space, values, x);
        if (is_new_combination(h, x) && propose(h, batch, x))
            return true;
    }
    return false;
}

bool hops_propose_neighbour(hops_t *h, batch_t *batch) {
    const context_t *context = context_of(h);
    const findings_t *findings = &context->findings;
    double *x = xcalloc((size_t)batch->dimensions, sizeof *x);
    bool proposed = false;
    for (int i = 0; i < findings->minimum_count; i++) {
        space_to_unit(&context->space, findings->minima[i].values, x);
        is_new_combination(h, x);
    }
    for (int i = 0; i < findings->minimum_count && i < LEADING_MINIMA; i++)
        for (int axis = 0; axis < batch->dimensions && !proposed; axis++)
            proposed = !space_is_real(&context->space, axis) &&
                       hop_along(h, batch, &findings->minima[i], axis, x);
    free(x);
    return proposed;
}

static bool are_alike(const space_t *space, int a, int b) {
    const parameter_t *p = space_parameter(space, a);
    const parameter_t *q = space_parameter(space, b);
    double shared = fmin(p->max, q->max) - fmax(p->min, q->min);
    double spanned = fmax(p->max, q->max) - fmin(p->min, q->min);
    bool are_real = space_is_real(space, a) && space_is_real(space, b);
    return are_real && p->log == q->log && shared > ALIKE * spanned;
}

/* Finds the pair of alike axes with this rank among them, those that change the curves most quickly
 * first. Returns false if there are no more. */
static bool find_pair(const hops_t *h, int rank, int pair[2]) {
    const space_t *space = &context_of(h)->space;
    size_t n = (size_t)space->count;
    double *lengths = xcalloc(n * n, sizeof *lengths);
    size_t *order = xcalloc(n * n, sizeof *order);
    for (int a = 0; a < space->count; a++)
        for (int b = 0; b < space->count; b++)
            lengths[a * space->count + b] =
                b < a && are_alike(space, a, b) ? h->lengths[a] + h->lengths[b] : INFINITY;
    gsl_sort_index(order, lengths, 1, n * n);
    bool found = (size_t)rank < n * n && lengths[order[rank]] < SWAP_LENGTHS;
    if (found) {
        pair[0] = space->varied[order[rank] / n];
        pair[1] = space->varied[order[rank] % n];
    }
    free(order);
    free(lengths);
    return found;
}

/* Parameters with like bounds often play like parts, as the places of two peaks do. */
bool hops_propose_swap(hops_t *h, batch_t *batch) {
    const context_t *context = context_of(h);
    if (context->findings.minimum_count == 0)
        return false;
    const known_model_t *best = &context->findings.minima[0];
    if (best->outcome.objective < (1 - SWAP_PROGRESS) * h->swapped_objective) {
        h->swapped_objective = best->outcome.objective;
        h->swaps = 0;
        for (int axis = 0; axis < batch->dimensions; axis++)
            h->lengths[axis] = survey_length(h->survey, axis);
    }
    int pair[2];
    if (h->swaps >= MAX_SWAPS || !find_pair(h, h->swaps++, pair))
        return false;

    value_t *values = h->survey->field->values;
    memcpy(values, best->values, (size_t)context->project->model.parameter_count * sizeof *values);
    values[pair[0]] = best->values[pair[1]];
    values[pair[1]] = best->values[pair[0]];
    double *x = xcalloc((size_t)batch->dimensions, sizeof *x);
    space_to_unit(&context->space, values, x);
    bool proposed = propose(h, batch, x);
    free(x);
    return proposed;
}
