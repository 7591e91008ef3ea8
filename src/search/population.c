#include "search/population.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

static const double COLLAPSED = 1e-7, GAIN = 1e-7;
enum { MAX_BLIND = 20000 };

struct trial {
    long index;
    member_t *member;
    double *point;
};

/* A Latin hypercube, with the start values as its first member. */
static void scatter(population_t *p) {
    int *strata = xcalloc((size_t)p->size, sizeof *strata);
    for (int i = 0; i < p->size; i++)
        strata[i] = i;
    for (int axis = 0; axis < p->n; axis++) {
        gsl_ran_shuffle(p->context->rng, strata, (size_t)p->size, sizeof *strata);
        for (int i = 0; i < p->size; i++)
            p->members[i].latest[axis] = (strata[i] + gsl_rng_uniform(p->context->rng)) / p->size;
    }
    space_unit_start(&p->context->space, p->members[0].latest);
    for (int i = 0; i < p->size; i++)
        memcpy(p->members[i].best, p->members[i].latest, (size_t)p->n * sizeof(double));
    free(strata);
}

population_t *population_create(context_t *c, void (*move)(population_t *, member_t *)) {
    population_t *p = xcalloc(1, sizeof *p);
    *p = (population_t){.context = c,
                        .n = c->space.count,
                        .size = c->population < 4 ? 4 : (int)c->population,
                        .move = move,
                        .mark = INFINITY};
    size_t n = (size_t)p->n;
    double *memory = arena_calloc(&p->arena, (size_t)p->size * 3 * n, sizeof(double));
    p->leader = p->members = arena_calloc(&p->arena, (size_t)p->size, sizeof(member_t));
    for (int i = 0; i < p->size; i++, memory += 3 * n)
        p->members[i] = (member_t){
            .best = memory, .latest = memory + n, .velocity = memory + 2 * n, .objective = INFINITY};
    scatter(p);
    return p;
}

void population_destroy(void *state) {
    population_t *p = state;
    for (size_t i = 0; i < p->trial_count; i++)
        free(p->trials[i].point);
    free(p->trials);
    arena_clear(&p->arena);
    free(p);
}

member_t *population_pick(population_t *p) {
    return &p->members[gsl_rng_uniform_int(p->context->rng, (unsigned long)p->size)];
}

member_t *population_tournament(population_t *p, int rounds) {
    member_t *winner = population_pick(p);
    while (--rounds > 0) {
        member_t *other = population_pick(p);
        if (other->objective < winner->objective)
            winner = other;
    }
    return winner;
}

bool population_is_choice(const population_t *p, int axis) {
    return space_parameter(&p->context->space, axis)->kind == PARAMETER_CHOICE;
}

/* A search that need not be reproducible never waits: if all members are busy, one tries twice. */
static member_t *next_member(population_t *p) {
    for (int k = 0; k <= p->size; k++) {
        member_t *m = &p->members[(p->turn + k) % p->size];
        if (m->flying == 0 || (k == p->size && !p->context->reproducible)) {
            p->turn = (p->turn + k + 1) % p->size;
            return m;
        }
    }
    return NULL;
}

ask_t population_ask(void *state, long index, value_t *values, err_t *err) {
    population_t *p = state;
    (void)err;
    if (p->converged)
        return ASK_DONE;
    member_t *m = index < p->size ? &p->members[index] : next_member(p);
    if (!m)
        return ASK_WAIT;
    if (index >= p->size && isfinite(p->leader->objective))
        p->move(p, m);
    else
        for (int axis = 0; index >= p->size && axis < p->n; axis++)
            m->latest[axis] = gsl_rng_uniform(p->context->rng);
    m->flying++;
    p->trials = xgrow(p->trials, p->trial_count, sizeof *p->trials);
    p->trials[p->trial_count++] = (struct trial){index, m, xmemdup(m->latest, (size_t)p->n * sizeof(double))};
    space_from_unit(&p->context->space, m->latest, values);
    return ASK_MODEL;
}

static bool has_collapsed(const population_t *p) {
    for (int i = 0; i < p->size; i++)
        for (int axis = 0; axis < p->n; axis++)
            if (fabs(p->members[i].best[axis] - p->leader->best[axis]) > COLLAPSED)
                return false;
    return true;
}

static void judge(population_t *p) {
    double best = p->leader->objective;
    if (best < p->mark - (isfinite(p->mark) ? GAIN * fabs(p->mark) : 0)) {
        p->mark = best;
        p->improved = p->told;
    }
    if (isfinite(best))
        p->converged |= p->told - p->improved > (40L + 20L * p->n) * p->size ||
                        (p->told % p->size == 0 && has_collapsed(p));
    else if (p->told >= MAX_BLIND) {
        p->converged = p->context->gave_up = true;
        err_set(&p->context->reason, "none of %d models had an objective", MAX_BLIND);
    }
}

void population_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    population_t *p = state;
    struct trial *trial = p->trials;
    (void)values;
    while (trial->index != index)
        trial++;
    member_t *m = trial->member;
    double objective = isnan(outcome->objective) ? INFINITY : outcome->objective;
    if (objective <= m->objective) {
        m->objective = objective;
        memcpy(m->best, trial->point, (size_t)p->n * sizeof(double));
        if (objective < p->leader->objective)
            p->leader = m;
    }
    m->flying--;
    free(trial->point);
    *trial = p->trials[--p->trial_count];
    p->told++;
    judge(p);
}
