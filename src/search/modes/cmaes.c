/* Mode cmaes: when the runs of the evolution strategy in strategy.h begin and end, and how
 * its unbounded space maps to the parameters.
 *
 * It restarts with a doubled population (Auger and Hansen, "A Restart CMA Evolution Strategy With
 * Increasing Population Size", 2005), but only until restarts.h says that the runs agree.
 */
#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "search/batch.h"
#include "search/restarts.h"
#include "search/strategy.h"

/* The first step size, in the unit cube. A larger one looks farther and heeds the start less. */
static const double FIRST_SIGMA = 0.2;

/* The share of a range beside each bound in which the fold is curved. A wider margin makes a
 * minimum on a bound easier to reach, and distorts more of the range. */
static const double MARGIN = 0.05;

/* A restart begins in this part of each range, so that few of its first models are folded. */
static const double RESTART_LOW = 0.1;
static const double RESTART_WIDTH = 0.8;

/* An integer's deviation stays above this many steps over sqrt(dimensions + 1). Without a chance of
 * changing it would freeze at its first good value; too much of one spoils most models. */
static const double INTEGER_DEVIATION = 0.5;

/* A run ends when its deviations are below TOLERANCE_X, or when the better half of FLAT_GENERATIONS
 * in a row is within TOLERANCE_F of the best. Smaller values give more digits for more models. */
static const double TOLERANCE_X = 1e-9;
static const double TOLERANCE_F = 1e-11;
enum { FLAT_GENERATIONS = 5 };

/* It also ends after these generations without gain, with more for a run that is still wide. */
enum { PATIENCE = 20, PATIENCE_MODELS_PER_AXIS = 30, PATIENCE_WHILE_WIDE = 80 };

/* When a whole generation fails, the step size shrinks around the run's best point. If there is
 * none yet, it grows until it covers the cube. */
static const double RETREAT = 0.8;
static const double REACH_OUT = 1.3;
static const double COVERING_SIGMA = 0.5;
/* How many restarts are spent on looking for a model that has an objective. */
enum { MAX_BLIND_RESTARTS = 3 };

/* The weights need a better and a worse half of at least two. */
enum { MIN_POPULATION = 4 };

typedef struct {
    batch_t batch;
    strategy_t strategy;
    restarts_t restarts;
    int doublings;
    double *unfolded; /* room for a point */

    /* Of the present run. */
    double *best_point; /* in the unit cube */
    double best_objective;
    double lowest_median; /* of a generation */
    int idle_generations, flat_generations;
} cmaes_t;

/* The strategy is unbounded. This folds its space into the unit cube, flat at the faces, so that a
 * minimum on a bound looks like any other. */
static double fold(double x) {
    double width = 1 + 2 * MARGIN;
    double position = fabs(remainder(x + MARGIN, 2 * width));
    double from_crease = fmin(position, width - position);

    double from_face = from_crease - MARGIN;
    if (from_crease < 2 * MARGIN)
        from_face = from_crease * from_crease / (4 * MARGIN);
    return position <= width / 2 ? from_face : 1 - from_face;
}

static double unfold(double unit) {
    double from_face = fmin(unit, 1 - unit);
    if (from_face < MARGIN)
        from_face = sqrt(4 * MARGIN * from_face) - MARGIN;
    return unit <= 0.5 ? from_face : 1 - from_face;
}

static void centre_on(cmaes_t *c, const double *unit) {
    for (int i = 0; i < c->batch.dimensions; i++)
        c->strategy.mean[i] = unfold(unit[i]);
}

static int generation_size(const cmaes_t *c) {
    return (int)fmax(context_population(c->batch.context), MIN_POPULATION) << c->doublings;
}

/* The caller sets the mean. */
static void begin_run(cmaes_t *c) {
    strategy_begin(&c->strategy, generation_size(c), FIRST_SIGMA, &c->batch.arena);
    c->best_objective = INFINITY;
    c->lowest_median = INFINITY;
    c->idle_generations = 0;
    c->flat_generations = 0;
}

static void restart(cmaes_t *c) {
    c->doublings++;
    begin_run(c);
    for (int i = 0; i < c->batch.dimensions; i++)
        c->strategy.mean[i] = RESTART_LOW + RESTART_WIDTH * gsl_rng_uniform(c->batch.context->rng);
}

static void propose_generation(cmaes_t *c) {
    strategy_resize(&c->strategy, generation_size(c), &c->batch.arena);
    for (int k = 0; k < c->strategy.lambda; k++) {
        double *point = batch_add(&c->batch);
        strategy_sample(&c->strategy, c->batch.context->rng, k, point);
        for (int i = 0; i < c->batch.dimensions; i++)
            point[i] = fold(point[i]);
    }
}

static void after_failed_generation(cmaes_t *c) {
    strategy_t *strategy = &c->strategy;
    strategy->generation++;
    if (isfinite(c->best_objective)) {
        strategy->sigma *= RETREAT;
        centre_on(c, c->best_point);
    } else if (strategy->sigma < COVERING_SIGMA) {
        strategy->sigma *= REACH_OUT;
    }
}

static void note_progress(cmaes_t *c, double best, double median) {
    bool gained = best < c->best_objective || median < c->lowest_median;
    if (gained)
        c->idle_generations = 0;
    else
        c->idle_generations++;

    bool flat = isfinite(best) && median - best <= TOLERANCE_F * fabs(best);
    if (flat)
        c->flat_generations++;
    else
        c->flat_generations = 0;

    c->lowest_median = fmin(c->lowest_median, median);

    int index = batch_best(&c->batch);
    if (batch_objective(&c->batch, index) < c->best_objective) {
        c->best_objective = batch_objective(&c->batch, index);
        vec_copy(c->batch.dimensions, batch_point(&c->batch, index), c->best_point);
    }
}

/* Samples that are late are left out, as if the generation had been smaller. */
static void learn(cmaes_t *c) {
    /* The first round has the start values before the samples. */
    int first_sample = c->batch.count - c->strategy.lambda;
    size_t lambda = (size_t)c->strategy.lambda;
    double *objectives = xcalloc(lambda, sizeof *objectives);
    for (int k = 0; k < c->strategy.lambda; k++)
        objectives[k] = batch_objective(&c->batch, first_sample + k);
    size_t *ranking = xcalloc(lambda, sizeof *ranking);
    gsl_sort_index(ranking, objectives, 1, lambda);
    int told = 0;
    for (size_t rank = 0; rank < lambda; rank++)
        if (batch_is_told(&c->batch, first_sample + (int)ranking[rank]))
            ranking[told++] = ranking[rank];
    strategy_resize(&c->strategy, told, &c->batch.arena);

    double best = objectives[ranking[0]];
    if (isfinite(best))
        strategy_learn(&c->strategy, ranking);
    else
        after_failed_generation(c);
    note_progress(c, best, objectives[ranking[told / 2]]);

    free(ranking);
    free(objectives);
}

static bool run_is_over(const cmaes_t *c) {
    double widest = strategy_widest_deviation(&c->strategy);
    if (widest < TOLERANCE_X || c->flat_generations >= FLAT_GENERATIONS)
        return true;

    int patience = PATIENCE + PATIENCE_MODELS_PER_AXIS * c->batch.dimensions / c->strategy.lambda;
    if (widest > RESTARTS_SAME_PLACE)
        patience += PATIENCE_WHILE_WIDE;
    return c->idle_generations > patience;
}

/* Returns whether another run is worth it. */
static bool end_run(cmaes_t *c) {
    bool blind = !isfinite(fmin(c->best_objective, c->restarts.best_objective));
    if (blind && c->restarts.count >= MAX_BLIND_RESTARTS) {
        c->batch.context->gave_up = true;
        err_set(&c->batch.context->reason, "no model had an objective");
        return false;
    }
    return restarts_continue(&c->restarts, c->best_point, c->best_objective);
}

static void advance(void *state) {
    cmaes_t *c = state;
    if (c->batch.count == 0) {
        double *start = batch_add(&c->batch);
        space_unit_start(&c->batch.context->space, start);
        centre_on(c, start);
        propose_generation(c);
        return;
    }

    learn(c);
    batch_clear(&c->batch);
    if (run_is_over(c)) {
        if (!end_run(c))
            return;
        restart(c);
    }
    propose_generation(c);
}

/* Of all the points that fold to `unit`, the nearest to `mean`. */
static double unfold_near(double unit, double mean) {
    double period = 2 * (1 + 2 * MARGIN);
    double direct = remainder(unfold(unit) - mean, period);
    double mirrored = remainder(-2 * MARGIN - unfold(unit) - mean, period);
    return mean + (fabs(direct) <= fabs(mirrored) ? direct : mirrored);
}

/* Another model than was proposed takes the sample's place (Hansen, "Injecting External Solutions
 * Into CMA-ES", 2011). */
static void inject(cmaes_t *c, int in_round, const value_t *values) {
    batch_t *b = &c->batch;
    int sample = in_round - (b->count - c->strategy.lambda);
    double *point = b->points + (size_t)in_round * (size_t)b->dimensions;
    if (batch_move_to(&b->context->space, values, point) < TOLERANCE_X / 100 || sample < 0)
        return;
    for (int i = 0; i < b->dimensions; i++)
        c->unfolded[i] = unfold_near(point[i], c->strategy.mean[i]);
    strategy_replace(&c->strategy, sample, c->unfolded);
}

static void cmaes_tell(void *state, long index, const value_t *values, outcome_t *outcome) {
    cmaes_t *c = state;
    if (index >= c->batch.first_model)
        inject(c, (int)(index - c->batch.first_model), values);
    batch_tell(state, index, values, outcome);
}

static long cmaes_population(const project_t *project, int dimensions) {
    (void)project;
    return strategy_usual_lambda(dimensions);
}

static void *cmaes_create(context_t *context, err_t *err) {
    int n = context->space.count;
    (void)err;
    cmaes_t *c = xcalloc(1, sizeof *c);
    c->batch = batch_make(context, space_from_unit, advance);
    c->batch.hear = batch_hear_most;
    c->best_point = batch_vector(&c->batch);
    c->unfolded = batch_vector(&c->batch);
    restarts_init(&c->restarts, n, &c->batch.arena);

    strategy_init(&c->strategy, n, &c->batch.arena);
    for (int i = 0; i < n; i++) {
        const parameter_t *p = space_parameter(&context->space, i);
        if (p->integer)
            c->strategy.min_deviation[i] = INTEGER_DEVIATION / sqrt(n + 1) / (p->max - p->min + 1);
    }

    begin_run(c);
    return c;
}

const method_t cmaes_method = {
    .name = "cmaes",
    .traits =
        METHOD_RANKS | METHOD_NEEDS_BOUNDS | METHOD_VARIES_INTEGERS | METHOD_TAKES_SUBSTITUTES,
    .population = cmaes_population,
    .create = cmaes_create,
    .ask = batch_ask,
    .tell = cmaes_tell,
    .destroy = batch_destroy,
};
