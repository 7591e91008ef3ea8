#include "search/subspace.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "problem/block.h"
#include "problem/prior.h"
#include "util/cancel.h"

enum { ITERATIONS = 3 };
/* With more of its directions than this share, a field is kept whole. */
static const double NEARLY_ALL = 0.75;
/* A shorter way back to the prior's mean is not worth a direction. */
static const double SHORT_WAY = 0.1;

bool subspace_is_field(const model_spec_t *model, const array_t *array) {
    if (array->correlation == CORRELATION_NONE || array->count <= FIRST_MODES)
        return false;
    for (int i = array->first; i < array->first + array->count; i++)
        if (model->parameters[i].kind != PARAMETER_RANGE || !space_is_range(&model->parameters[i]))
            return false;
    return true;
}

static bool is_kept_whole(const array_t *array, int modes) {
    return modes + PROBES > NEARLY_ALL * array->count;
}

int subspace_least(const model_spec_t *model) {
    int elements = 0, directions = 0;
    for (const array_t *a = model->arrays; a < model->arrays + model->array_count; a++) {
        if (subspace_is_field(model, a)) {
            elements += a->count;
            directions += is_kept_whole(a, FIRST_MODES) ? a->count : FIRST_MODES + PROBES;
        }
    }
    return elements ? space_dimensions(model, SPACE_REAL) - elements + directions : 0;
}

static void fill_randomly(int count, gsl_rng *rng, double *numbers) {
    for (int i = 0; i < count; i++)
        numbers[i] = gsl_ran_gaussian_ziggurat(rng, 1);
}

/* The leading right singular vectors of L, by Halko, Martinsson and Tropp, "Finding structure with
 * randomness", 2011, algorithm 4.4. They need not be exact: any orthonormal ones will do. */
static matrix_t leading_modes(matrix_t l, int count, gsl_rng *rng) {
    matrix_t q = matrix_new(l.rows, (int)fmin(l.rows, count + FIRST_MODES));
    fill_randomly(q.rows * q.columns, rng, q.entries);
    for (int round = 0; round < ITERATIONS && !cancel_requested(); round++) {
        matrix_t moved = matrix_product(l, AS_IS, q, AS_IS);
        matrix_t back = matrix_product(l, TRANSPOSED, moved, AS_IS);
        svd_t svd = svd_of(back);
        vec_copy(svd.u.rows * svd.u.columns, svd.u.entries, q.entries);
        svd_clear(&svd);
        matrix_free(&back);
        matrix_free(&moved);
    }
    q.columns = count;
    return q;
}

/* Returns the length of what is left. */
static double project_out(matrix_t q, double *z) {
    for (int j = 0; j < q.columns; j++)
        vec_add(q.rows, -vec_dot(q.rows, matrix_column(q, j), z), matrix_column(q, j), z);
    return vec_norm(q.rows, z);
}

/* Makes the column after the last one orthonormal to the others, and takes it if it is long. */
static void extend(matrix_t *q, double least) {
    double *z = matrix_column(*q, q->columns);
    double length = project_out(*q, z);
    if (length > least) {
        vec_scale(q->rows, 1 / length, z);
        q->columns++;
    }
}

/* A field's directions in z. */
static matrix_t choose_directions(reduced_t *f, const model_spec_t *model, const value_t *at,
                                  gsl_rng *rng) {
    int n = f->array->count, modes = f->modes;
    matrix_t leading = leading_modes(prior_factor(f->array), modes, rng);
    matrix_t q = matrix_new(n, modes + 1 + f->probes);
    vec_copy(n * modes, leading.entries, q.entries);
    matrix_free(&leading);
    q.columns = modes;

    named_t *named = xcalloc((size_t)model->parameter_count, sizeof *named);
    for (int i = 0; i < model->parameter_count; i++)
        named[i].value = at[i];
    double *z = prior_residuals(model, f->array, named);
    vec_copy(n, z, matrix_column(q, modes));
    extend(&q, SHORT_WAY);
    free(z);
    free(named);

    f->inflation = sqrt((double)(n - q.columns) / f->probes);
    for (int k = 0; k < f->probes; k++) {
        fill_randomly(n, rng, matrix_column(q, q.columns));
        extend(&q, -1);
    }
    return q;
}

/* Returns what the directions add to the field's elements. */
static matrix_t make_field(reduced_t *f, const space_t *space, const value_t *at, gsl_rng *rng) {
    matrix_t moves;
    if (is_kept_whole(f->array, f->modes)) {
        f->probes = 0;
        moves = matrix_clone(prior_factor(f->array));
    } else {
        matrix_t q = choose_directions(f, space->model, at, rng);
        moves = matrix_product(prior_factor(f->array), AS_IS, q, AS_IS);
        matrix_free(&q);
    }
    f->count = moves.columns;
    vec_scale(moves.rows * moves.columns, space_parameter(space, f->first_axis)->prior.s,
              moves.entries);
    return moves;
}

static double *add_direction(matrix_t *basis) {
    size_t size = (size_t)basis->rows * sizeof(double);
    basis->entries = xrealloc(basis->entries, size * (size_t)++basis->columns);
    return memset(matrix_column(*basis, basis->columns - 1), 0, size);
}

static double reach_of(const space_t *space, const reduced_t *f) {
    double reach = space_parameter(space, f->first_axis)->prior.s;
    for (int axis = f->first_axis; axis < f->first_axis + f->array->count; axis++)
        reach = fmin(reach, space_line(space, axis).high - space_line(space, axis).low);
    return reach;
}

/* The first row of a parameter's prior, or with NULL of any. */
static int prior_row(const blocks_t *blocks, const parameter_t *parameter) {
    const block_t *b = blocks->items;
    while (!b->is_prior || (parameter && b->name != parameter->name))
        b++;
    return (int)b->first;
}

subspace_t subspace_make(const project_t *project, const space_t *space, const value_t *at,
                         const int *modes, int probes, gsl_rng *rng) {
    arena_t arena = {0};
    blocks_t blocks = blocks_of(project, &arena);
    const model_spec_t *model = space->model;
    subspace_t s = {
        .fields = xcalloc((size_t)model->array_count, sizeof *s.fields),
        .data_rows = prior_row(&blocks, NULL),
        .basis.rows = space->count,
    };
    for (int axis = 0; axis < space->count;) {
        const array_t *array = space_parameter(space, axis)->array;
        if (!array || !subspace_is_field(model, array)) {
            add_direction(&s.basis)[axis++] = 1;
            continue;
        }
        reduced_t *f = &s.fields[s.field_count++];
        *f = (reduced_t){
            .array = array,
            .first_axis = axis,
            .first_row = prior_row(&blocks, space_parameter(space, axis)),
            .first = s.basis.columns,
            .modes = modes[array - model->arrays],
            .probes = probes,
        };
        f->reach = reach_of(space, f);
        matrix_t moves = make_field(f, space, at, rng);
        for (int j = 0; j < moves.columns; j++)
            vec_copy(moves.rows, matrix_column(moves, j), add_direction(&s.basis) + axis);
        matrix_free(&moves);
        axis += array->count;
    }
    arena_clear(&arena);
    return s;
}

subspace_t subspace_copy(const subspace_t *s) {
    subspace_t copy = *s;
    copy.fields = xmemdup(s->fields, (size_t)s->field_count * sizeof *s->fields);
    copy.basis = matrix_clone(s->basis);
    return copy;
}

void subspace_clear(subspace_t *s) {
    free(s->fields);
    matrix_free(&s->basis);
    *s = (subspace_t){0};
}
