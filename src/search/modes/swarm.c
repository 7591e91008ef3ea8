/* Mode swarm: particles with inertia, each drawn to its own best point and to the best of a few
 * others. The pulls are random along the swarm's principal axes, so that it can follow a slanted
 * valley. */
#include <math.h>

#include "search/population.h"

static const double INERTIA = 0.35, OWN_PULL = 1, GUIDE_PULL = 1.9, JITTER = 0.5, WHIM = 0.1;
enum { INFORMANTS = 6 };

/* Adds a random share, from `low` to `high`, of the way from one point to another. */
static void pull(population_t *p, member_t *m, const double *from, const double *to, double low,
                 double high) {
    for (int axis = 0; axis < p->n; axis++) {
        p->change[axis] = population_is_choice(p, axis) ? 0 : to[axis] - from[axis];
        p->factors[axis] = low + (high - low) * gsl_rng_uniform(p->context->rng);
    }
    population_scale(p, true);
    for (int axis = 0; axis < p->n; axis++)
        m->velocity[axis] += p->change[axis];
}

static void fly(population_t *p, member_t *m) {
    const member_t *guide = population_tournament(p, INFORMANTS);
    if (guide == m || guide->objective >= m->objective)
        guide = p->leader;
    const double *own = isfinite(m->objective) ? m->best : guide->best,
                 *a = population_pick(p)->best, *b = population_pick(p)->best;
    /* The leader has no one to follow, so it probes around its best point. */
    for (int axis = 0; axis < p->n; axis++)
        m->velocity[axis] = guide == m ? own[axis] - m->latest[axis] : INERTIA * m->velocity[axis];
    if (guide != m) {
        pull(p, m, m->latest, own, 0, OWN_PULL);
        pull(p, m, m->latest, guide->best, 0, GUIDE_PULL);
    }
    pull(p, m, a, b, -JITTER, JITTER); /* keeps it from coming together too soon */
    for (int axis = 0; axis < p->n; axis++) {
        double *x = &m->latest[axis], *v = &m->velocity[axis];
        if (population_is_choice(
                p, axis)) { /* choices have no order, so they are copied, not approached */
            double whim = gsl_rng_uniform(p->context->rng), r = gsl_rng_uniform(p->context->rng);
            *x = whim < WHIM ? r : r < 0.5 ? own[axis] : guide->best[axis];
            continue;
        }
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
                               .traits =
                                   METHOD_BOUNDS | METHOD_INTEGERS | METHOD_CHOICES | METHOD_STEADY,
                               .population = swarm_population,
                               .create = swarm_create,
                               .ask = population_ask,
                               .tell = population_tell,
                               .destroy = population_destroy};
