#include "search/population.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "search/batch.h"

/* A move needs a few other members. Beyond the upper size, a restart no longer doubles. */
enum { MIN_SIZE = 4, MAX_DOUBLED_SIZE = 10000 };

/* A run ends when its members are this near on each axis, or their objectives this near relative to
 * the best. Smaller values give more digits for more models. */
static const double COLLAPSED = 1e-7;
static const double LEVEL = 1e-9;

/* It also ends when the leader has not gained this share for so many generations. More patience
 * gets through more plateaus, and wastes more models at a minimum. */
static const double GAIN = 1e-7;
enum { PATIENCE = 40, PATIENCE_PER_AXIS = 20 };

/* How many random models are spent on looking for one that has an objective. */
enum { MAX_BLIND = 20000 };

/* A generation's weight in the shape is SHAPE_RATE * size / (dimensions^2 + SHAPE_DAMPING). More
 * follows a bending valley sooner, but makes the axes noisier. */
static const double SHAPE_RATE = 0.5;
static const double SHAPE_DAMPING = 8;

/* Finding the principal axes takes cubic time, so it skips a generation per this many axes. */
enum { AXES_PER_SKIP = 10 };

/* A model that has not been told. */
struct trial {
    long index;
    member_t *member; /* NULL if it has gone, or its run has ended */
    double *point;
};

static size_t point_size(const population_t *p) {
    return (size_t)p->dimensions * sizeof(double);
}

static double *new_vectors(population_t *p, int count) {
    return arena_calloc(&p->arena, (size_t)count, point_size(p));
}

/* A Latin hypercube. The first run has the start values as its first member. */
static void scatter(population_t *p) {
    int *strata = xcalloc((size_t)p->size, sizeof *strata);
    for (int i = 0; i < p->size; i++)
        strata[i] = i;
    for (int axis = 0; axis < p->dimensions; axis++) {
        gsl_ran_shuffle(p->context->rng, strata, (size_t)p->size, sizeof *strata);
        for (int i = 0; i < p->size; i++)
            p->members[i].latest[axis] = (strata[i] + population_random(p)) / p->size;
    }
    free(strata);

    if (p->restarts.count == 0)
        space_unit_start(&p->context->space, p->members[0].latest);
    for (int i = 0; i < p->size; i++)
        memcpy(p->members[i].best, p->members[i].latest, point_size(p));
}

static void create_members(population_t *p, int size) {
    double *best = new_vectors(p, size);
    double *latest = new_vectors(p, size);
    double *velocity = new_vectors(p, size);

    p->size = size;
    p->members = arena_calloc(&p->arena, (size_t)size, sizeof(member_t));
    for (int i = 0; i < size; i++) {
        size_t offset = (size_t)i * (size_t)p->dimensions;
        p->members[i] = (member_t){
            .best = best + offset,
            .objective = INFINITY,
            .latest = latest + offset,
            .velocity = velocity + offset,
        };
    }
    p->leader = &p->members[0];
}

static void begin_run(population_t *p, int size) {
    for (size_t i = 0; i < p->trial_count; i++)
        p->trials[i].member = NULL;
    create_members(p, size);
    scatter(p);

    memset(p->shape, 0, (size_t)p->dimensions * point_size(p));
    for (int i = 0; i < p->dimensions * p->dimensions; i++)
        p->principal[i] = i % (p->dimensions + 1) == 0;
    p->scattered = size;
    p->asked = 0;
    p->told = 0;
    p->told_at_gain = 0;
    p->gain_objective = INFINITY;
    p->turn = 0;
}

static int wanted_population(const population_t *p) {
    return (int)fmax(context_population(p->context), MIN_SIZE);
}

population_t *population_create(context_t *context, population_move_t *move) {
    int n = context->space.count;
    population_t *p = xcalloc(1, sizeof *p);
    *p = (population_t){.context = context, .dimensions = n, .move = move};
    p->change = new_vectors(p, 1);
    p->factors = new_vectors(p, 1);
    p->shape = new_vectors(p, n);
    p->principal = new_vectors(p, n);
    p->work = new_vectors(p, 2);
    restarts_init(&p->restarts, n, &p->arena);

    p->population = wanted_population(p);
    begin_run(p, p->population);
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

double population_random(population_t *p) {
    return gsl_rng_uniform(p->context->rng);
}

member_t *population_pick(population_t *p) {
    return &p->members[gsl_rng_uniform_int(p->context->rng, (unsigned long)p->size)];
}

member_t *population_tournament(population_t *p, int rounds) {
    member_t *winner = population_pick(p);
    for (int round = 1; round < rounds; round++) {
        member_t *other = population_pick(p);
        if (other->objective < winner->objective)
            winner = other;
    }
    return winner;
}

bool population_is_choice(const population_t *p, int axis) {
    return space_parameter(&p->context->space, axis)->kind == PARAMETER_CHOICE;
}

void population_scale(population_t *p, population_frame_t frame) {
    int n = p->dimensions;
    if (frame == ALONG_PARAMETERS) {
        for (int i = 0; i < n; i++)
            p->change[i] *= p->factors[i];
        return;
    }
    matrix_apply(matrix_view(n, n, p->principal), TRANSPOSED, p->change, p->work);
    for (int i = 0; i < n; i++)
        p->work[i] *= p->factors[i];
    matrix_apply(matrix_view(n, n, p->principal), AS_IS, p->work, p->change);
}

/* One generation has too few points for many dimensions, so the shape is averaged over several. */
static void learn_shape(population_t *p) {
    int n = p->dimensions;
    double *mean = p->work;
    double *offset = p->work + n;

    memset(mean, 0, point_size(p));
    for (int k = 0; k < p->size; k++)
        vec_add(n, 1.0 / p->size, p->members[k].best, mean);
    double spread = 0;
    for (int k = 0; k < p->size; k++)
        spread += pow(vec_distance(n, p->members[k].best, mean), 2);

    double rate = fmin(1, SHAPE_RATE * p->size / (n * n + SHAPE_DAMPING));
    vec_scale(n * n, 1 - rate, p->shape);
    for (int k = 0; k < p->size && spread > 0; k++) {
        for (int i = 0; i < n; i++)
            offset[i] = population_is_choice(p, i) ? 0 : p->members[k].best[i] - mean[i];
        matrix_add_outer(matrix_view(n, n, p->shape), rate / spread, offset, offset);
    }

    long generation = p->told / p->size;
    if (generation % (1 + n / AXES_PER_SKIP) == 0) {
        vec_copy(n * n, p->shape, p->principal);
        eigen_decompose(matrix_view(n, n, p->principal), p->work);
    }
}

static member_t *give_turn(population_t *p, int index) {
    p->turn = (index + 1) % p->size;
    return &p->members[index];
}

/* A search that need not be reproducible never waits: if all members are busy, one tries twice. */
static member_t *next_member(population_t *p) {
    for (int k = 0; k < p->size; k++) {
        int index = (p->turn + k) % p->size;
        if (p->members[index].running == 0)
            return give_turn(p, index);
    }
    if (p->context->reproducible)
        return NULL;
    return give_turn(p, p->turn);
}

/* When the slots change, so does the size in proportion. The worst members go, or the best are
 * copied: newcomers from anywhere would set back a run that has come together. */
static void follow_slots(population_t *p) {
    const member_t *old = p->members;
    size_t old_size = (size_t)p->size;
    double *objectives = vec_new(p->size);
    size_t *ranking = xcalloc(old_size, sizeof *ranking);
    for (size_t i = 0; i < old_size; i++)
        objectives[i] = old[i].objective;
    gsl_sort_index(ranking, objectives, 1, old_size);

    create_members(p, p->size / p->population * wanted_population(p));
    p->population = wanted_population(p);
    member_t **successors = xcalloc(old_size, sizeof(member_t *));
    for (size_t i = 0; i < (size_t)p->size; i++) {
        const member_t *from = &old[ranking[i % old_size]];
        member_t *to = &p->members[i];
        to->objective = from->objective;
        memcpy(to->best, from->best, point_size(p));
        memcpy(to->latest, from->latest, point_size(p));
        memcpy(to->velocity, from->velocity, point_size(p));
        if (i < old_size) {
            to->running = from->running;
            successors[ranking[i]] = to;
        }
    }
    for (struct trial *trial = p->trials; trial < p->trials + p->trial_count; trial++)
        if (trial->member)
            trial->member = successors[trial->member - old];
    p->turn = 0;
    free(successors);
    free(ranking);
    free(objectives);
}

/* Until some model has had an objective, there is nothing to go by. */
static void move_member(population_t *p, member_t *member) {
    if (isfinite(p->leader->objective)) {
        p->move(p, member);
        return;
    }
    for (int axis = 0; axis < p->dimensions; axis++)
        member->latest[axis] = population_random(p);
}

ask_t population_ask(void *state, long index, value_t *values, err_t *err) {
    population_t *p = state;
    (void)err;
    if (p->done)
        return ASK_DONE;

    member_t *member;
    if (p->asked < p->scattered) {
        member = &p->members[p->asked]; /* where it was scattered */
    } else {
        member = next_member(p);
        if (!member)
            return ASK_WAIT;
        move_member(p, member);
    }

    member->running++;
    p->asked++;
    p->trials = xgrow(p->trials, p->trial_count, sizeof *p->trials);
    p->trials[p->trial_count++] = (struct trial){
        .index = index,
        .member = member,
        .point = xmemdup(member->latest, point_size(p)),
    };
    space_from_unit(&p->context->space, member->latest, values);
    if (p->asked >= p->scattered && p->population != wanted_population(p))
        follow_slots(p);
    return ASK_MODEL;
}

/* Exactly equal objectives do not count: they are a plateau, which may have an edge. */
static bool is_level(const population_t *p) {
    double best = p->leader->objective;
    double worst = best;
    for (int i = 0; i < p->size; i++)
        worst = fmax(worst, p->members[i].objective);
    return worst > best && worst - best <= LEVEL * fabs(best);
}

static bool has_collapsed(const population_t *p) {
    for (int i = 0; i < p->size; i++)
        for (int axis = 0; axis < p->dimensions; axis++)
            if (fabs(p->members[i].best[axis] - p->leader->best[axis]) > COLLAPSED)
                return false;
    return true;
}

static bool ends_generation(const population_t *p) {
    return p->told % p->size == 0;
}

static bool run_is_over(const population_t *p) {
    long patience = PATIENCE + (long)PATIENCE_PER_AXIS * p->dimensions;
    if (p->told - p->told_at_gain > patience * p->size)
        return true;
    if (!ends_generation(p))
        return false;
    return is_level(p) || has_collapsed(p);
}

static void end_run(population_t *p) {
    if (!restarts_continue(&p->restarts, p->leader->best, p->leader->objective))
        p->done = true;
    else if (p->size < MAX_DOUBLED_SIZE)
        begin_run(p, 2 * p->size);
    else
        begin_run(p, p->size);
}

/* If this is a restart, the result of the earlier runs stands. */
static void end_blind_run(population_t *p) {
    p->done = true;
    if (p->restarts.count > 0)
        return;
    p->context->gave_up = true;
    err_set(&p->context->reason, "none of %d models had an objective", MAX_BLIND);
}

static void note_gain(population_t *p) {
    double needed = 0;
    if (isfinite(p->gain_objective))
        needed = GAIN * fabs(p->gain_objective);
    if (p->leader->objective < p->gain_objective - needed) {
        p->gain_objective = p->leader->objective;
        p->told_at_gain = p->told;
    }
}

static void take_trial(population_t *p, const struct trial *trial, double objective) {
    member_t *member = trial->member;
    if (objective <= member->objective) {
        member->objective = objective;
        memcpy(member->best, trial->point, point_size(p));
        if (objective < p->leader->objective)
            p->leader = member;
    }
    member->running--;
    p->told++;
    if (ends_generation(p))
        learn_shape(p);
    note_gain(p);

    bool blind = !isfinite(p->leader->objective);
    if (blind && p->told >= MAX_BLIND)
        end_blind_run(p);
    else if (!blind && run_is_over(p))
        end_run(p);
}

static struct trial remove_trial(population_t *p, long index) {
    struct trial *found = p->trials;
    while (found->index != index)
        found++;

    struct trial trial = *found;
    p->trial_count--;
    *found = p->trials[p->trial_count];
    return trial;
}

void population_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    population_t *p = state;
    struct trial trial = remove_trial(p, index);
    batch_move_to(&p->context->space, values, trial.point);
    double objective = isnan(outcome->objective) ? INFINITY : outcome->objective;
    if (trial.member && !p->done)
        take_trial(p, &trial, objective);
    free(trial.point);
}
