#include "search/uncertainty/neighbours.h"

#include <stdlib.h>

#include "linalg/vector.h"

enum { MAX_ROUNDS = 4 };
/* A neighbour is followed while a step promises to gain this much in chi-square, and to leave no
 * more than this share of its rise. */
static const double WORTH_A_STEP = 0.5;
static const double HOPEFUL_SHARE = 0.5;

static void begin(neighbours_t *n, batch_t *b, long left) {
    const space_t *reals = &b->context->space;
    size_t size = (size_t)reals->model->parameter_count * sizeof(value_t);
    space_t all;
    space_init(&all, reals->model, reals->start, SPACE_ALL);
    for (int k = 0; k < 2 * all.count && b->count < MAX_NEIGHBOURS && b->count < left; k++) {
        int parameter = all.varied[k / 2];
        if (space_is_real(&all, k / 2))
            continue;
        value_t *values = xmemdup(reals->start, size);
        space_step(&all, k / 2, k % 2 ? 1 : -1, values);
        value_t value = values[parameter];
        free(values);
        bool repeats = b->count > 0 && n->items[b->count - 1].parameter == parameter &&
                       value_equal(n->items[b->count - 1].value, value);
        if (repeats || value_equal(value, reals->start[parameter]))
            continue;
        n->items[b->count].parameter = parameter;
        n->items[b->count].value = value;
        space_to_line(reals, reals->start, batch_add(b));
    }
    space_clear(&all);
}

/* Moves x to where the neighbour would fit best. Returns whether that is worth a model. */
static bool follow(const neighbours_t *n, const batch_t *b, int index, analysis_t *a, double *x) {
    const outcome_t *outcome = &b->outcomes[index];
    const space_t *space = &b->context->space;
    double rise = analysis_rise(a, outcome);
    if (outcome->breach == 0 && (!a->neighbour.name || rise < a->neighbour.rise)) {
        value_t value = n->items[index].value;
        a->neighbour = (neighbour_t){
            space->model->parameters[n->items[index].parameter].name,
            arena_own(&a->arena, xstrdup(value.text ? value.text : number_text(value.number).text)),
            .rise = rise};
    }
    double *shift = vec_new(a->unknowns);
    double gain = analysis_promise(a, outcome, shift);
    for (int axis = 0; axis < b->dimensions; axis++) {
        line_axis_t line = space_line(space, axis);
        x[axis] = fmin(fmax(batch_point(b, index)[axis] + shift[axis], line.low), line.high);
    }
    free(shift);
    return gain > WORTH_A_STEP && rise - gain < fmax(NEIGHBOUR_RISE, HOPEFUL_SHARE * rise);
}

void neighbours_advance(neighbours_t *n, batch_t *b, analysis_t *a) {
    long left = b->context->allowance - b->first_model - b->count;
    double *next = batch_matrix(b, MAX_NEIGHBOURS + 1);
    size_t width = (size_t)b->dimensions;
    int kept = 0;
    for (int k = 0; n->rounds > 0 && k < b->count; k++)
        if (batch_succeeded(b, k) && follow(n, b, k, a, next + (size_t)kept * width))
            n->items[kept++] = n->items[k];
    batch_clear(b);
    if (n->rounds++ == 0 && a->unknowns > 0)
        begin(n, b, left);
    bool has_rival = a->neighbour.name && a->neighbour.rise < NEIGHBOUR_RISE;
    for (int k = 0; k < kept && k < left && n->rounds <= MAX_ROUNDS && !has_rival; k++)
        vec_copy(b->dimensions, next + (size_t)k * width, batch_add(b));
}

void neighbours_move(const neighbours_t *n, const batch_t *b, value_t *values) {
    if (n->rounds > 0)
        values[n->items[b->asked - 1].parameter] = n->items[b->asked - 1].value;
}
