/* Mode sample: Sobol points, Latin hypercubes or random points. */
#include <gsl/gsl_qrng.h>
#include <gsl/gsl_randist.h>
#include <stdlib.h>

#include "search/method.h"
#include "util/text.h"

enum { SOBOL_DIMENSIONS = 40, LATIN_BLOCK = 100, SOBOL_BITS = 30 };

typedef struct {
    context_t *context;
    bool with_start; /* model 0 is the start values, and the design follows */
    double *unit;
    gsl_qrng *sobol;
    unsigned long *shift;
    int *strata; /* per axis, a permutation of `block` */
    size_t block;
} sample_t;

static int sample_check(const project_t *p, err_t *err) {
    space_t space;
    space_init(&space, &p->model, NULL, false);
    int count = space.count;
    space_clear(&space);
    if (streq(p->model.sampler, "sobol") && count > SOBOL_DIMENSIONS)
        return location_fail(project_model_location(p, "sampler"), err,
                             "Sobol points have at most %d dimensions; write sampler: latin",
                             SOBOL_DIMENSIONS);
    return 0;
}

/* 0 is endless. A polish needs an end. */
static long sample_population(const project_t *p, int dimensions) {
    return p->model.polish ? 32L * dimensions : 0;
}

static void *sample_create(context_t *c, err_t *err) {
    sample_t *s = xcalloc(1, sizeof *s);
    size_t n = (size_t)c->space.count;
    (void)err;
    *s = (sample_t){
        .context = c, .unit = xcalloc(n, sizeof(double)), .shift = xcalloc(n, sizeof(long))};
    for (size_t axis = 0; axis < n; axis++) {
        s->with_start |= space_parameter(&c->space, (int)axis)->has_start;
        s->shift[axis] = gsl_rng_uniform_int(c->rng, 1UL << SOBOL_BITS);
    }
    s->block = c->population ? (size_t)(c->population - s->with_start) : LATIN_BLOCK;
    if (streq(c->project->model.sampler, "sobol"))
        s->sobol = gsl_qrng_alloc(gsl_qrng_sobol, (unsigned)n);
    if (streq(c->project->model.sampler, "latin"))
        s->strata = xcalloc(n * s->block, sizeof(int));
    return s;
}

/* GSL leaves out the origin, which the balance of the first 2^k points needs. A random digital
 * shift keeps that balance and makes the seed count. */
static void next_sobol(sample_t *s, long index) {
    const double cells = 1UL << SOBOL_BITS;
    if (index)
        gsl_qrng_get(s->sobol, s->unit);
    for (int axis = 0; axis < s->context->space.count; axis++)
        s->unit[axis] =
            ((double)((index ? (unsigned long)(s->unit[axis] * cells) : 0) ^ s->shift[axis]) +
             0.5) /
            cells;
}

static void next_latin(sample_t *s, size_t row) {
    for (int axis = 0; axis < s->context->space.count; axis++) {
        int *strata = s->strata + (size_t)axis * s->block;
        for (size_t i = 0; row == 0 && i < s->block; i++)
            strata[i] = (int)i;
        if (row == 0)
            gsl_ran_shuffle(s->context->rng, strata, s->block, sizeof *strata);
        s->unit[axis] = (strata[row] + gsl_rng_uniform_pos(s->context->rng)) / (double)s->block;
    }
}

static ask_t sample_ask(void *state, long index, value_t *values, err_t *err) {
    sample_t *s = state;
    const context_t *c = s->context;
    (void)err;
    if (c->population && index >= c->population)
        return ASK_DONE;
    index -= s->with_start;
    if (index < 0)
        space_unit_start(&c->space, s->unit);
    else if (s->sobol)
        next_sobol(s, index);
    else if (s->strata)
        next_latin(s, (size_t)index % s->block);
    else
        for (int axis = 0; axis < c->space.count; axis++)
            s->unit[axis] = gsl_rng_uniform(c->rng);
    space_from_unit(&c->space, s->unit, values);
    return ASK_MODEL;
}

static void sample_destroy(void *state) {
    sample_t *s = state;
    if (s->sobol)
        gsl_qrng_free(s->sobol);
    free(s->unit);
    free(s->shift);
    free(s->strata);
    free(s);
}

const method_t sample_method = {.name = "sample",
                                .traits =
                                    METHOD_SWEEP | METHOD_BOUNDS | METHOD_INTEGERS | METHOD_CHOICES,
                                .check = sample_check,
                                .population = sample_population,
                                .create = sample_create,
                                .ask = sample_ask,
                                .destroy = sample_destroy};
