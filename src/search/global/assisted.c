/* The scheme is that of Hansen, "A Global Surrogate Assisted CMA-ES", 2019: each generation is
 * ranked by the surrogate, whose minimum is one of its samples. It departs in that the surrogate is
 * more than a quadratic, and is judged by cross-validation; in that a generation is one round; and
 * in that a run ends as soon as it cannot beat an earlier one. Small runs from new places take
 * turns with ever larger ones, as in his BIPOP strategy. */
#include "search/global/assisted.h"

#include <float.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "search/global/field.h"
#include "search/global/proxy.h"
#include "util/interval.h"

typedef struct {
    double sigma;     /* its first step size, as a share of the parameters' sizes */
    double from_best; /* the chance that it starts at the best model, and not at random */
    double decades;
} run_kind_t;
static const run_kind_t LARGE_RUN = {0.15, 0.9, 2};
static const run_kind_t SMALL_RUN = {0.07, 0.35, 3};
/* Samples that are not run cost little, so there are this many times Hansen's number. */
static const double MORE_SAMPLES = 1.5;
enum { MAX_LAMBDA = 500, FIRST_MODELS_PER_AXIS = 2 };

static const double INTEGER_DEVIATION = 0.5; /* as in mode cmaes */

/* Above the first trust one model is run per generation, and below the second this share of all. */
static const double FULL_TRUST = 0.75;
static const double NO_TRUST = 0.2;
static const double MOST_RUN = 0.8;

/* At this trust and full width, so many generations need no run. More would settle too early. */
static const double AHEAD_TRUST = 0.9, AHEAD_PER_AXIS = 0.3;
enum { MOST_AHEAD = 8 };

/* Below this trust the surrogate's minimum is not worth a look. */
static const double LEAST_TRUST = 0.1;

/* A run has converged when the surrogate promises less than this share of the objective, or its
 * deviations are below that of the sizes. */
static const double TOLERANCE_F = 1e-13;
static const double TOLERANCE_X = 1e-10;
/* It is hopeless when it has settled, and so many times the spread of a generation would not take
 * it to the best of another run; or when the surrogate promises only this share of the way. */
static const double SETTLED_DEVIATION = 0.05;
static const double HOPE = 4;
static const double FUTILE = 5e-4;
/* It also ends after this long without a better model. */
enum { IDLE_GENERATIONS = 15, IDLE_SAMPLES_PER_AXIS = 40 };
enum { SURE_GENERATIONS = 3, MAX_FREE_GENERATIONS = 200 };

/* Without a budget the search ends after this many models per axis that bring no progress. */
enum { PATIENCE_PER_AXIS = 200, MAX_DRAWS = 20 };
static const double PROGRESS = 1e-6;

typedef struct {
    batch_t batch;
    field_t field;
    strategy_t strategy;
    proxy_t proxy;
    int width, first_lambda, large_lambda;

    /* Of the generation. */
    double *samples;
    outcome_t *outcomes; /* as run, or else as foretold */
    int *run_samples;    /* for each point of the round */
    bool has_samples;

    /* Of the run. */
    int best;        /* among the proxy's models; or -1 */
    double spread;   /* of the last generation's better half */
    int generations; /* without those that ran ahead */
    long first_model;
    int idle_generations, sure_generations, flat_generations;

    int overall_best;
    long spent, last_progress, spent_on_large, spent_on_small, run_began;
    long next_model; /* the first of the next round */
    bool is_large;
} assisted_t;

static double *sample(const assisted_t *a, int index) {
    return a->samples + (size_t)index * (size_t)a->batch.dimensions;
}

static const outcome_t *outcome_of(const assisted_t *a, int seen) {
    return &a->proxy.seen[seen].outcome;
}

static void begin_run(assisted_t *a, int lambda, double sigma) {
    size_t count = (size_t)lambda;
    strategy_begin(&a->strategy, lambda, sigma, &a->batch.arena);
    a->samples = batch_matrix(&a->batch, lambda);
    a->outcomes = arena_calloc(&a->batch.arena, count, sizeof *a->outcomes);
    a->run_samples = arena_calloc(&a->batch.arena, count, sizeof *a->run_samples);
    a->has_samples = false;
    a->best = -1;
    a->first_model = a->next_model;
    a->generations = a->idle_generations = a->sure_generations = a->flat_generations = 0;
    a->run_began = a->spent;
    gp_clear(&a->proxy.surface);
    a->proxy.fitted = false;
}

/* The two kinds of run get equal shares of the models. A run from the best model has a step size
 * anywhere within some decades, which gets it off a plateau or along a ridge. */
static void restart(assisted_t *a) {
    gsl_rng *rng = a->batch.context->rng;
    *(a->is_large ? &a->spent_on_large : &a->spent_on_small) += a->spent - a->run_began;
    a->is_large = a->spent_on_large <= a->spent_on_small;
    if (a->is_large && a->large_lambda < MAX_LAMBDA)
        a->large_lambda *= 2;
    const run_kind_t *kind = a->is_large ? &LARGE_RUN : &SMALL_RUN;
    begin_run(a, a->is_large ? a->large_lambda : a->first_lambda, kind->sigma);
    for (int axis = 0; axis < a->batch.dimensions; axis++)
        a->strategy.mean[axis] = gsl_ran_flat(rng, 0.1, 0.9);
    if (a->overall_best >= 0 && gsl_rng_uniform(rng) < kind->from_best) {
        vec_copy(a->batch.dimensions, a->proxy.seen[a->overall_best].x, a->strategy.mean);
        a->strategy.sigma *= pow(10, -kind->decades * gsl_rng_uniform(rng));
    }
}

static void take_model(assisted_t *a, long model, const double *x, const outcome_t *outcome) {
    a->spent++;
    field_note(&a->field, x, !isnan(outcome->objective));
    if (isnan(outcome->objective))
        return;
    proxy_add(&a->proxy, model, x, outcome);
    int index = a->proxy.seen_count - 1;
    bool is_of_this_run = model >= a->first_model;
    if (is_of_this_run && (a->best < 0 || outcome_beats(outcome, outcome_of(a, a->best)))) {
        a->best = index;
        a->idle_generations = 0;
    }
    const outcome_t *best = a->overall_best < 0 ? NULL : outcome_of(a, a->overall_best);
    if (best && !outcome_beats(outcome, best))
        return;
    if (!best || best->breach > 0 ||
        best->objective - outcome->objective > PROGRESS * fabs(best->objective))
        a->last_progress = a->spent;
    a->overall_best = index;
}

static void take_round(assisted_t *a) {
    batch_t *b = &a->batch;
    a->next_model = batch_model(b, b->count);
    a->idle_generations += b->count > 0;
    for (int k = 0; k < b->count; k++)
        if (batch_is_told(b, k))
            take_model(a, batch_model(b, k), batch_point(b, k), &b->outcomes[k]);
}

static void foretell(assisted_t *a) {
    for (int k = 0; k < a->strategy.lambda; k++) {
        a->outcomes[k] = (outcome_t){0};
        if (a->proxy.fitted)
            a->outcomes[k] = proxy_predict(&a->proxy, sample(a, k));
        if (field_is_barren(&a->field, sample(a, k)))
            a->outcomes[k].breach += DBL_MIN;
    }
}

/* Gives the samples' indices, best first, for the caller to free. */
static size_t *rank_samples(const assisted_t *a) {
    size_t lambda = (size_t)a->strategy.lambda;
    double *ranks = xcalloc(lambda, sizeof *ranks);
    size_t *ranking = xcalloc(lambda, sizeof *ranking);
    for (size_t k = 0; k < lambda; k++)
        ranks[k] = isnan(a->outcomes[k].objective) ? INFINITY : outcome_rank(&a->outcomes[k]);
    gsl_sort_index(ranking, ranks, 1, lambda);
    free(ranks);
    return ranking;
}

/* Whether most of the round has just the run's best objective. */
static bool is_on_plateau(const assisted_t *a) {
    int level = 0;
    for (int k = 0; a->best >= 0 && k < a->batch.count; k++)
        level += a->batch.outcomes[k].objective == outcome_of(a, a->best)->objective;
    return level > 1 && 2 * level >= a->batch.count;
}

static void end_generation(assisted_t *a) {
    const batch_t *b = &a->batch;
    if (b->count > 0) {
        proxy_fit(&a->proxy, &a->strategy, a->width);
        foretell(a);
    }
    for (int k = 0; k < b->count; k++)
        if (batch_is_told(b, k))
            a->outcomes[a->run_samples[k]] =
                (outcome_t){.objective = b->outcomes[k].objective, .breach = b->outcomes[k].breach};
    size_t *ranking = rank_samples(a);
    a->spread = fabs(a->outcomes[ranking[a->strategy.lambda / 2]].objective -
                     a->outcomes[ranking[0]].objective);
    a->flat_generations = is_on_plateau(a) ? a->flat_generations + 1 : 0;
    a->generations++;
    strategy_learn(&a->strategy, ranking);
    free(ranking);
}

static void draw_samples(assisted_t *a) {
    int n = a->batch.dimensions;
    for (int k = 0; k < a->strategy.lambda; k++) {
        double *x = sample(a, k);
        for (int draw = 0; draw < MAX_DRAWS; draw++) {
            strategy_sample(&a->strategy, a->batch.context->rng, k, x);
            bool outside = false;
            for (int axis = 0; axis < n; axis++) {
                outside = outside || x[axis] < a->field.low[axis] || x[axis] > a->field.high[axis];
                x[axis] = interval_clamp(x[axis], a->field.low[axis], a->field.high[axis]);
            }
            if (outside)
                strategy_replace(&a->strategy, k, x);
            field_snap(&a->field, x);
            if (field_allows(&a->field, x))
                break;
        }
    }
    a->has_samples = true;
}

/* Puts the surrogate's minimum in place of the last sample, and notes whether it promises anything.
 */
static void add_minimum(assisted_t *a) {
    if (!a->proxy.fitted || a->best < 0 || a->proxy.trust < LEAST_TRUST)
        return;
    int last = a->strategy.lambda - 1;
    const double *best = a->proxy.seen[a->best].x;
    double *x = xmemdup(best, (size_t)a->batch.dimensions * sizeof *x);
    proxy_descend(&a->proxy, a->field.low, a->field.high, x);
    field_snap(&a->field, x);

    double promise =
        proxy_predict(&a->proxy, best).objective - proxy_predict(&a->proxy, x).objective;
    double reached = outcome_of(a, a->best)->objective;
    double matters = fmax(TOLERANCE_F * fabs(reached),
                          (reached - outcome_of(a, a->overall_best)->objective) * FUTILE);
    bool is_sure = a->proxy.trust > FULL_TRUST && outcome_of(a, a->best)->breach == 0;
    a->sure_generations = is_sure && promise <= matters ? a->sure_generations + 1 : 0;
    if (!field_is_tried(&a->field, x) && field_allows(&a->field, x)) {
        vec_copy(a->batch.dimensions, x, sample(a, last));
        strategy_replace(&a->strategy, last, x);
    }
    free(x);
}

static void choose_runs(assisted_t *a) {
    int lambda = a->strategy.lambda;
    double doubt = interval_clamp((FULL_TRUST - a->proxy.trust) / (FULL_TRUST - NO_TRUST), 0, 1);
    double wanted = a->proxy.fitted ? 1 + doubt * (MOST_RUN * lambda - 1) : lambda;
    int count = a->width * (int)ceil(round(wanted) / a->width);
    size_t *ranking = rank_samples(a);
    /* The surrogate's favourites huddle together. While they bring nothing, others take turns. */
    if (a->generations % 2 == 1 && a->idle_generations > 0) {
        size_t other = 1 + gsl_rng_uniform_int(a->batch.context->rng, (unsigned long)lambda / 2);
        size_t first = ranking[0];
        ranking[0] = ranking[other];
        ranking[other] = first;
    }
    for (int k = 0; k < lambda && a->batch.count < count; k++) {
        a->run_samples[a->batch.count] = (int)ranking[k];
        field_propose(&a->field, &a->batch, sample(a, (int)ranking[k]));
    }
    free(ranking);
}

/* A wide round learns more than one generation can use, so further ones go by the surrogate alone,
 * as in Loshchilov, Schoenauer and Sebag's self-adaptive surrogate-assisted CMA-ES of 2012. */
static void run_ahead(assisted_t *a) {
    double belief = interval_clamp((a->proxy.trust - NO_TRUST) / (AHEAD_TRUST - NO_TRUST), 0, 1);
    double breadth = fmin((a->width - 1.0) / a->strategy.lambda, 1);
    long count = lround(belief * breadth * fmin(AHEAD_PER_AXIS * a->batch.dimensions, MOST_AHEAD));
    for (int k = 0; k < count; k++) {
        draw_samples(a);
        foretell(a);
        size_t *ranking = rank_samples(a);
        strategy_learn(&a->strategy, ranking);
        free(ranking);
    }
}

static bool has_converged(const assisted_t *a) {
    const strategy_t *s = &a->strategy;
    if (a->sure_generations >= SURE_GENERATIONS || strategy_widest_deviation(s) < TOLERANCE_X)
        return true;
    if (a->flat_generations >= SURE_GENERATIONS)
        return true;
    if (a->best < 0 || outcome_of(a, a->best)->breach > 0 || a->generations < SURE_GENERATIONS)
        return false;
    return a->spread < TOLERANCE_F * fabs(outcome_of(a, a->best)->objective) && a->spread > 0;
}

static bool is_hopeless(const assisted_t *a) {
    const strategy_t *s = &a->strategy;
    if (a->idle_generations > IDLE_GENERATIONS + IDLE_SAMPLES_PER_AXIS * s->dimensions / s->lambda)
        return true;
    if (a->best < 0 || outcome_of(a, a->best)->breach > 0 || a->generations < SURE_GENERATIONS)
        return false;
    double behind = outcome_of(a, a->best)->objective - outcome_of(a, a->overall_best)->objective;
    return HOPE * a->spread < behind && strategy_widest_deviation(s) < SETTLED_DEVIATION;
}

/* A run that is given up may be on its way to a known minimum, or to any. */
static bool has_reached_a_minimum(const assisted_t *a) {
    if (a->best < 0 || has_converged(a))
        return a->best >= 0;
    const seen_t *best = &a->proxy.seen[a->best];
    for (const seen_t *other = a->proxy.seen; other < a->proxy.seen + a->proxy.seen_count; other++)
        if (outcome_beats(&other->outcome, &best->outcome) &&
            vec_distance(a->batch.dimensions, other->x, best->x) < 2 * SETTLED_DEVIATION)
            return false;
    return strategy_widest_deviation(&a->strategy) < SETTLED_DEVIATION;
}

static void note_minimum(assisted_t *a, int index) {
    context_t *context = a->batch.context;
    const seen_t *seen = &a->proxy.seen[index];
    known_model_t reached = {
        .model = seen->model, .values = a->field.values, .outcome = seen->outcome};
    a->batch.to_values(&context->space, seen->x, reached.values);
    int same = findings_minimum_near(&context->findings, &context->space, reached.values);
    findings_add_minimum(&context->findings, context->project, &reached, same);
}

/* Returns whether another run has begun. */
static bool end_run(assisted_t *a) {
    context_t *context = a->batch.context;
    if (has_reached_a_minimum(a))
        note_minimum(a, a->best);
    a->best = -1;
    long in_vain = a->spent - a->last_progress;
    bool has_budget = context->project->model.budget > 0;
    bool is_stale =
        in_vain > (long)PATIENCE_PER_AXIS * a->batch.dimensions && in_vain > a->spent / 2;
    if (!is_stale || (has_budget && a->overall_best >= 0)) {
        restart(a);
        return true;
    }
    if (a->overall_best < 0) {
        context->gave_up = true;
        err_set(&context->reason, "none of %ld models had an objective", a->spent);
    }
    return false;
}

/* The start, and a few models around it. */
static void propose_first(assisted_t *a) {
    field_propose(&a->field, &a->batch, a->strategy.mean);
    int count = (int)fmax(a->batch.dimensions * FIRST_MODELS_PER_AXIS + 1, a->width - 1);
    double *x = batch_vector(&a->batch);
    for (int k = 0; k < count; k++) {
        strategy_sample(&a->strategy, a->batch.context->rng, k % a->strategy.lambda, x);
        field_snap(&a->field, x);
        if (field_allows(&a->field, x))
            field_propose(&a->field, &a->batch, x);
    }
}

static void advance(void *state) {
    assisted_t *a = state;
    batch_t *b = &a->batch;
    if (a->spent == 0 && b->count == 0) {
        propose_first(a);
        return;
    }
    take_round(a);
    a->width = context_width(b->context);
    /* Where integers repeat, a generation may need no run at all. */
    for (int unrun = 0; unrun < MAX_FREE_GENERATIONS; unrun++) {
        if (a->has_samples)
            end_generation(a);
        batch_clear(b);
        a->idle_generations += unrun > 0;
        if ((has_converged(a) || is_hopeless(a)) && !end_run(a))
            return;
        proxy_fit(&a->proxy, &a->strategy, a->width);
        run_ahead(a);
        draw_samples(a);
        add_minimum(a);
        foretell(a);
        choose_runs(a);
        if (b->count > 0)
            return;
    }
}

/* A model that was late for its generation still teaches the surrogate. */
static void hear_late(void *state, long model, const value_t *values, outcome_t *outcome) {
    assisted_t *a = state;
    double *x = vec_new(a->batch.dimensions);
    space_to_unit(&a->batch.context->space, values, x);
    take_model(a, model, x, outcome);
    free(x);
}

static void assisted_adopt(void *state, long model, const value_t *values, outcome_t *outcome) {
    static const double WARM_SIGMA = 0.02;
    assisted_t *a = state;
    double *x = batch_vector(&a->batch);
    space_to_unit(&a->batch.context->space, values, x);
    field_mark_tried(&a->field, x);
    take_model(a, model, x, outcome);
    a->strategy.sigma = WARM_SIGMA;
    a->last_progress = 0;
}

static void *assisted_create(context_t *context, err_t *err) {
    (void)err;
    int n = context->space.count;
    assisted_t *a = xcalloc(1, sizeof *a);
    a->batch = batch_make(context, space_from_unit, advance);
    a->batch.hear = batch_hear_most;
    a->batch.hear_late = hear_late;
    a->is_large = true;
    a->overall_best = -1;
    a->width = context_width(context);
    a->first_lambda = a->large_lambda = (int)fmax(MORE_SAMPLES * (4 + floor(3 * log(n))), a->width);
    field_init(&a->field, context);
    strategy_init(&a->strategy, n, &a->batch.arena);
    proxy_init(&a->proxy, n, context->project->model.output_constraint_count, &a->batch.arena);
    begin_run(a, a->first_lambda, LARGE_RUN.sigma);

    const space_t *space = &context->space;
    space_unit_start(space, a->strategy.mean);
    for (int axis = 0; axis < space->count; axis++)
        if (!space_is_real(space, axis))
            a->strategy.min_deviation[axis] =
                INTEGER_DEVIATION / sqrt(space->count + 1) / space_value_count(space, axis);
    return a;
}

static void assisted_destroy(void *state) {
    assisted_t *a = state;
    if (has_reached_a_minimum(a))
        note_minimum(a, a->best);
    if (a->overall_best >= 0)
        note_minimum(a, a->overall_best);
    proxy_clear(&a->proxy);
    field_clear(&a->field);
    batch_destroy(state);
}

const method_t assisted_global_method = {
    .name = "global",
    .traits =
        METHOD_NEEDS_BOUNDS | METHOD_VARIES_INTEGERS | METHOD_VARIES_CHOICES | METHOD_FOLLOWS_EDGES,
    .population = method_one_at_a_time,
    .create = assisted_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .adopt = assisted_adopt,
    .destroy = assisted_destroy,
};
