/* Mode swarm: particles with constricted velocities, each drawn to its own best point and to the
 * best of a few others. */
#include <math.h>

#include "search/population.h"

static const double INERTIA = 0.6, PULL = 1.7, WHIM = 0.1;
enum { INFORMANTS = 6 };

static void fly(population_t *p, member_t *m) {
    gsl_rng *rng = p->context->rng;
    const member_t *guide = population_tournament(p, INFORMANTS);
    if (guide == m || guide->objective >= m->objective)
        guide = p->leader;
    const double *own = isfinite(m->objective) ? m->best : guide->best, *a = population_pick(p)->best,
                 *b = population_pick(p)->best;
    for (int axis = 0; axis < p->n; axis++) {
        double *x = &m->latest[axis], *v = &m->velocity[axis], r1 = gsl_rng_uniform(rng),
               r2 = gsl_rng_uniform(rng);
        if (population_is_choice(p, axis)) { /* choices have no order, so they are copied, not approached */
            *x = r1 < WHIM ? r2 : r2 < 0.5 ? own[axis] : guide->best[axis];
            continue;
        }
        /* The leader has no one to follow, so it probes around itself on the scale of the swarm. */
        if (guide == m)
            *v = own[axis] - *x + (r1 - 0.5) * (a[axis] - b[axis]);
        else
            *v = INERTIA * *v + PULL * (r1 * (own[axis] - *x) + r2 * (guide->best[axis] - *x));
        *x += *v;
        if (*x < 0 || *x > 1) {
            *x = *x > 1;
            *v *= -0.5;
        }
    }
}

static long swarm_population(const project_t *project, int dimensions) {
    (void)project;
    return 8 + (long)(4 * sqrt(dimensions));
}

static void *swarm_create(context_t *c, err_t *err) {
    (void)err;
    return population_create(c, fly);
}

const method_t swarm_method = {.name = "swarm",
                               .traits = METHOD_BOUNDS | METHOD_INTEGERS | METHOD_CHOICES,
                               .population = swarm_population,
                               .create = swarm_create,
                               .ask = population_ask,
                               .tell = population_tell,
                               .destroy = population_destroy};
