/* Mode genetic: a steady-state evolution. A child takes some genes from its parent and the rest from
 * a tournament's winner, mutated by the difference of two members; it replaces its parent if it is
 * at least as good. */
#include <math.h>

#include "search/population.h"

static const double WHIM = 0.1;
enum { TOURNAMENT = 4 };

static void breed(population_t *p, member_t *m) {
    gsl_rng *rng = p->context->rng;
    const member_t *mate = population_tournament(p, TOURNAMENT), *a = population_pick(p), *b = a;
    while (b == a)
        b = population_pick(p);
    /* Few genes suit parameters that act alone, and nearly all suit those that are coupled. */
    double strength = 0.4 + 0.5 * gsl_rng_uniform(rng), crossover = gsl_rng_uniform(rng) < 0.35 ? 0.1 : 0.95;
    int sure = (int)gsl_rng_uniform_int(rng, (unsigned long)p->n);
    if (!isfinite(mate->objective))
        mate = p->leader;
    for (int axis = 0; axis < p->n; axis++) {
        double own = m->best[axis], *x = &m->latest[axis], r = gsl_rng_uniform(rng);
        bool discrete = population_is_choice(p, axis) || space_parameter(&p->context->space, axis)->integer;
        if (gsl_rng_uniform(rng) >= crossover && axis != sure)
            *x = own;
        else if (discrete && r < WHIM)
            *x = r / WHIM;
        else if (population_is_choice(p, axis))
            *x = (r < 0.7 ? mate : a)->best[axis];
        else
            *x = own + strength * (mate->best[axis] - own + a->best[axis] - b->best[axis]);
        if (*x < 0 || *x > 1)
            *x = (own + (*x > 1)) / 2;
    }
}

static long genetic_population(const project_t *project, int dimensions) {
    (void)project;
    return 12 + (long)fmin(4.0 * dimensions, 200);
}

static void *genetic_create(context_t *c, err_t *err) {
    (void)err;
    return population_create(c, breed);
}

const method_t genetic_method = {.name = "genetic",
                                 .traits = METHOD_BOUNDS | METHOD_INTEGERS | METHOD_CHOICES,
                                 .population = genetic_population,
                                 .create = genetic_create,
                                 .ask = population_ask,
                                 .tell = population_tell,
                                 .destroy = population_destroy};
