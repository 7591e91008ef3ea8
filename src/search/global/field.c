#include "search/global/field.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "util/interval.h"

/* Random points stand in for one of a design that is ruled out. Where the constraints leave little,
 * as when they put many parameters in order, every so many are moved inside. */
enum { MAX_DRAWS = 2000, DRAWS_PER_MOVE = 200 };
/* Only so many of the latest models of each kind are looked at for the nearest. */
enum { REMEMBERED = 300 };
/* Two ranges are alike if they share this much of what they span together. */
static const double ALIKE = 0.25;

static double count_models(const space_t *space) {
    double size = 1;
    for (int axis = 0; axis < space->count; axis++)
        size *= space_value_count(space, axis);
    return size;
}

void field_init(field_t *f, context_t *context) {
    size_t n = (size_t)context->space.count;
    *f = (field_t){
        .context = context,
        .dimensions = context->space.count,
        .low = xcalloc(n, sizeof(double)),
        .high = xcalloc(n, sizeof(double)),
        .size = count_models(&context->space),
        .values = xcalloc((size_t)context->project->model.parameter_count, sizeof(value_t)),
    };
    for (size_t axis = 0; axis < n; axis++)
        f->high[axis] = 1;
    constraints_init(&f->constraints, context->project, &context->space);
    f->constraints.to_values = space_from_unit;
}

void field_clear(field_t *f) {
    constraints_clear(&f->constraints);
    dict_clear(&f->tried);
    buf_free(&f->good);
    buf_free(&f->failed);
    free(f->values);
    free(f->low);
    free(f->high);
}

void field_snap(const field_t *f, double *x) {
    for (int axis = 0; axis < f->dimensions; axis++)
        x[axis] = interval_clamp(x[axis], f->low[axis], f->high[axis]);
    space_snap(&f->context->space, x);
}

static size_t point_size(const field_t *f) {
    return (size_t)f->dimensions * sizeof(double);
}

bool field_is_tried(const field_t *f, const double *x) {
    return dict_find(&f->tried, hash_text(hash_bytes(x, point_size(f))).text) != NULL;
}

void field_mark_tried(field_t *f, const double *x) {
    bool *known =
        dict_enter(&f->tried, hash_text(hash_bytes(x, point_size(f))).text, sizeof *known);
    f->tried_count += !*known;
    *known = true;
}

bool field_allows(field_t *f, const double *x) {
    if (f->context->project->model.constraint_count == 0)
        return true;
    space_from_unit(&f->context->space, x, f->values);
    return tree_allows(&f->constraints.tree, f->values);
}

variable_t *field_variables(const field_t *f, const double *x, const double *lengths) {
    variable_t *variables = xcalloc((size_t)f->dimensions, sizeof *variables);
    for (int axis = 0; axis < f->dimensions; axis++) {
        variables[axis] = (variable_t){.high = 1, .size = lengths ? lengths[axis] : 1};
        if (!space_is_real(&f->context->space, axis))
            variables[axis].low = variables[axis].high = x[axis];
    }
    return variables;
}

bool field_move_inside(field_t *f, double *x) {
    for (int axis = 0; axis < f->dimensions; axis++)
        x[axis] = fabs(remainder(x[axis], 2));
    space_snap(&f->context->space, x);
    if (field_allows(f, x))
        return true;
    variable_t *variables = field_variables(f, x, NULL);
    descent_problem_t problem = constraints_problem(&f->constraints, variables);
    bool is_inside = descent_move_inside(&problem, x, NULL) && field_allows(f, x);
    free(variables);
    return is_inside;
}

bool field_swap(field_t *f, double *x, int a, int b) {
    const space_t *space = &f->context->space;
    if (a == b || !space_is_real(space, a) || !space_is_real(space, b))
        return false;
    const parameter_t *p = space_parameter(space, a), *q = space_parameter(space, b);
    double low = fmax(p->min, q->min), high = fmin(p->max, q->max);
    double spanned = fmax(p->max, q->max) - fmin(p->min, q->min);
    if (p->log != q->log || high - low < ALIKE * spanned)
        return false;

    space_from_unit(space, x, f->values);
    value_t first = f->values[space->varied[a]], second = f->values[space->varied[b]];
    if (fmin(first.number, second.number) < low || fmax(first.number, second.number) > high)
        return false;
    f->values[space->varied[a]] = second;
    f->values[space->varied[b]] = first;
    space_to_unit(space, f->values, x);
    return true;
}

static double nearest(const field_t *f, const buf_t *points, const double *x) {
    size_t count = points->len / point_size(f);
    double least = INFINITY;
    for (size_t i = count > REMEMBERED ? count - REMEMBERED : 0; i < count; i++)
        least = fmin(least, vec_distance(f->dimensions, x,
                                         (const double *)(points->data + i * point_size(f))));
    return least;
}

bool field_is_barren(const field_t *f, const double *x) {
    return f->failed.len > 0 && nearest(f, &f->failed, x) < nearest(f, &f->good, x);
}

void field_note(field_t *f, const double *x, bool succeeded) {
    buf_add(succeeded ? &f->good : &f->failed, x, point_size(f));
}

bool field_propose(field_t *f, batch_t *batch, const double *x) {
    if (field_is_tried(f, x))
        return false;
    field_mark_tried(f, x);
    vec_copy(f->dimensions, x, batch_add(batch));
    return true;
}

void field_propose_design(field_t *f, batch_t *batch, int count) {
    if (count == 0)
        return;
    gsl_rng *rng = f->context->rng;
    size_t n = (size_t)f->dimensions;
    int *strata = xcalloc(n * (size_t)count, sizeof *strata);
    for (size_t axis = 0; axis < n; axis++) {
        int *of_axis = strata + axis * (size_t)count;
        for (int i = 0; i < count; i++)
            of_axis[i] = i;
        gsl_ran_shuffle(rng, of_axis, (size_t)count, sizeof *strata);
    }

    double *x = xcalloc(n, sizeof *x);
    for (int i = 0; i < count; i++) {
        bool proposed = false;
        for (int draw = 0; !proposed && draw < MAX_DRAWS; draw++) {
            for (size_t axis = 0; axis < n; axis++) {
                double share = gsl_rng_uniform(rng);
                if (draw == 0)
                    share = (strata[axis * (size_t)count + (size_t)i] + share) / count;
                x[axis] = f->low[axis] + share * (f->high[axis] - f->low[axis]);
            }
            field_snap(f, x);
            bool is_moved = (draw + 1) % DRAWS_PER_MOVE == 0;
            bool is_allowed = is_moved ? field_move_inside(f, x) : field_allows(f, x);
            proposed = is_allowed && field_propose(f, batch, x);
        }
    }
    free(x);
    free(strata);
}

void field_propose_start(field_t *f, batch_t *batch) {
    if (!space_has_start(&f->context->space))
        return;
    double *x = xcalloc((size_t)f->dimensions, sizeof *x);
    space_unit_start(&f->context->space, x);
    field_propose(f, batch, x);
    free(x);
}
