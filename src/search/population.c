#include "search/population.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/trust.h"

static const double COLLAPSED = 1e-7, LEVEL = 1e-9, GAIN = 1e-7;
enum { MAX_BLIND = 20000, MAX_SIZE = 10000 };

struct trial {
    long index;
    member_t *member; /* NULL if its run has ended */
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
    if (p->restarts.count == 0)
        space_unit_start(&p->context->space, p->members[0].latest);
    for (int i = 0; i < p->size; i++)
        memcpy(p->members[i].best, p->members[i].latest, (size_t)p->n * sizeof(double));
    free(strata);
}

static void begin_run(population_t *p, int size) {
    size_t n = (size_t)p->n;
    double *memory = arena_calloc(&p->arena, (size_t)size * 3 * n, sizeof(double));
    p->size = size;
    p->leader = p->members = arena_calloc(&p->arena, (size_t)size, sizeof(member_t));
    for (int i = 0; i < size; i++, memory += 3 * n)
        p->members[i] = (member_t){.best = memory,
                                   .latest = memory + n,
                                   .velocity = memory + 2 * n,
                                   .objective = INFINITY};
    for (size_t i = 0; i < n * n; i++) {
        p->shape[i] = 0;
        p->axes[i] = i / n == i % n;
    }
    for (size_t i = 0; i < p->trial_count; i++)
        p->trials[i].member = NULL;
    p->asked = p->told = p->improved = p->turn = 0;
    p->mark = INFINITY;
    scatter(p);
}

population_t *population_create(context_t *c, void (*move)(population_t *, member_t *)) {
    population_t *p = xcalloc(1, sizeof *p);
    size_t n = (size_t)c->space.count;
    *p = (population_t){.context = c, .n = c->space.count, .move = move, .restarts.best = INFINITY};
    p->shape = arena_calloc(&p->arena, n * n, sizeof(double));
    p->axes = arena_calloc(&p->arena, n * n, sizeof(double));
    p->change = arena_calloc(&p->arena, n, sizeof(double));
    p->factors = arena_calloc(&p->arena, n, sizeof(double));
    p->work = arena_calloc(&p->arena, 2 * n, sizeof(double));
    p->restarts.point = arena_calloc(&p->arena, n, sizeof(double));
    begin_run(p, c->population < 4 ? 4 : (int)c->population);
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

void population_scale(population_t *p, bool turned) {
    int n = p->n;
    double *vector = p->change, *along = turned ? p->work : vector;
    if (turned)
        cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, p->axes, n, vector, 1, 0, along, 1);
    for (int i = 0; i < n; i++)
        along[i] *= p->factors[i];
    if (turned)
        cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, p->axes, n, along, 1, 0, vector, 1);
}

/* One generation has too few points for many dimensions, so the shape is averaged over several. */
static void learn_shape(population_t *p) {
    int n = p->n;
    double *mean = p->work, *offset = p->work + n, spread = 0,
           rate = fmin(1, 0.5 * p->size / (n * n + 8.0));
    memset(mean, 0, (size_t)n * sizeof *mean);
    for (int k = 0; k < p->size; k++)
        cblas_daxpy(n, 1.0 / p->size, p->members[k].best, 1, mean, 1);
    for (int k = 0; k < p->size; k++)
        spread += pow(vector_distance(n, p->members[k].best, mean), 2);
    cblas_dscal(n * n, 1 - rate, p->shape, 1);
    for (int k = 0; k < p->size && spread > 0; k++) {
        for (int i = 0; i < n; i++)
            offset[i] = population_is_choice(p, i) ? 0 : p->members[k].best[i] - mean[i];
        cblas_dger(CblasRowMajor, n, n, rate / spread, offset, 1, offset, 1, p->shape, n);
    }
    if (p->told / p->size % (1 + n / 10) == 0)
        symmetric_eigen(n, p->shape, p->work, p->axes);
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
    bool first = p->asked < p->size;
    member_t *m = first ? &p->members[p->asked] : next_member(p);
    if (!m)
        return ASK_WAIT;
    if (!first && isfinite(p->leader->objective))
        p->move(p, m);
    else
        for (int axis = 0; !first && axis < p->n; axis++)
            m->latest[axis] = gsl_rng_uniform(p->context->rng);
    m->flying++;
    p->asked++;
    p->trials = xgrow(p->trials, p->trial_count, sizeof *p->trials);
    p->trials[p->trial_count++] =
        (struct trial){index, m, xmemdup(m->latest, (size_t)p->n * sizeof(double))};
    space_from_unit(&p->context->space, m->latest, values);
    return ASK_MODEL;
}

/* Whether the members have one objective, or one place. */
static bool has_collapsed(const population_t *p) {
    double best = p->leader->objective, worst = best;
    for (int i = 0; i < p->size; i++)
        worst = fmax(worst, p->members[i].objective);
    if (worst > best && worst - best <= LEVEL * fabs(best))
        return true;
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
    if (isfinite(best) && (p->told - p->improved > (40L + 20L * p->n) * p->size ||
                           (p->told % p->size == 0 && has_collapsed(p)))) {
        p->converged = !restarts_continue(&p->restarts, p->n, p->leader->best, best);
        if (!p->converged)
            begin_run(p, p->size < MAX_SIZE ? 2 * p->size : p->size);
    } else if (!isfinite(best) && p->told >= MAX_BLIND && p->restarts.count)
        p->converged = true;
    else if (!isfinite(best) && p->told >= MAX_BLIND) {
        p->converged = p->context->gave_up = true;
        err_set(&p->context->reason, "none of %d models had an objective", MAX_BLIND);
    }
}

static void take_trial(population_t *p, const struct trial *trial, double objective) {
    member_t *m = trial->member;
    if (objective <= m->objective) {
        m->objective = objective;
        memcpy(m->best, trial->point, (size_t)p->n * sizeof(double));
        if (objective < p->leader->objective)
            p->leader = m;
    }
    m->flying--;
    if (++p->told % p->size == 0)
        learn_shape(p);
    judge(p);
}

void population_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    population_t *p = state;
    struct trial *trial = p->trials;
    (void)values;
    while (trial->index != index)
        trial++;
    struct trial done = *trial;
    *trial = p->trials[--p->trial_count];
    if (done.member && !p->converged)
        take_trial(p, &done, isnan(outcome->objective) ? INFINITY : outcome->objective);
    free(done.point);
}
