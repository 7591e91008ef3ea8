/* Mode genetic: a steady-state evolution. A child takes some genes from its parent and the rest
 * from a tournament's winner, mutated by the difference of two members; it replaces its parent if
 * it is at least as good. */
#include <math.h>

#include "search/population.h"

static const double WHIM = 0.1;
enum { TOURNAMENT = 5 };

static void breed(population_t *p, member_t *m) {
    gsl_rng *rng = p->context->rng;
    const member_t *mate = population_tournament(p, TOURNAMENT), *a = population_pick(p), *b = a;
    while (b == a)
        b = population_pick(p);
    /* Few genes suit parameters that act alone, and most, taken along the principal axes, suit
     * those that are coupled. */
    double strength = 0.5 + 0.5 * gsl_rng_uniform(rng),
           crossover = gsl_rng_uniform(rng) < 0.35 ? 0.1 : 0.8;
    int sure = (int)gsl_rng_uniform_int(rng, (unsigned long)p->n);
    if (!isfinite(mate->objective))
        mate = p->leader;
    double *change = p->change, *taken = p->factors;
    for (int axis = 0; axis < p->n; axis++) {
        change[axis] = population_is_choice(p, axis)
                           ? 0
                           : mate->best[axis] - m->best[axis] + a->best[axis] - b->best[axis];
        taken[axis] = gsl_rng_uniform(rng) < crossover || axis == sure ? strength : 0;
    }
    population_scale(p, crossover > 0.5);
    for (int axis = 0; axis < p->n; axis++) {
        double own = m->best[axis], *x = &m->latest[axis], r = gsl_rng_uniform(rng);
        bool discrete =
            population_is_choice(p, axis) || space_parameter(&p->context->space, axis)->integer;
        if (taken[axis] > 0 && discrete && r < WHIM)
            *x = r / WHIM;
        else if (taken[axis] > 0 && population_is_choice(p, axis))
            *x = (r < 0.7 ? mate : a)->best[axis];
        else
            *x = own + change[axis];
        if (*x < 0 || *x > 1)
            *x = (own + (*x > 1)) / 2;
    }
}

static long genetic_population(const project_t *project, int dimensions) {
    (void)project;
    return 10 + (long)fmin(2.0 * dimensions, 200);
}

static void *genetic_create(context_t *c, err_t *err) {
    (void)err;
    return population_create(c, breed);
}

const method_t genetic_method = {.name = "genetic",
                                 .traits = METHOD_BOUNDS | METHOD_INTEGERS | METHOD_CHOICES |
                                           METHOD_STEADY,
                                 .population = genetic_population,
                                 .create = genetic_create,
                                 .ask = population_ask,
                                 .tell = population_tell,
                                 .destroy = population_destroy};
