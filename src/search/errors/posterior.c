/* uncertainty: posterior. Each minimum that matters gets a surrogate, and walkers that sample it.
 *
 * A round runs the calculator at draws from the surrogate: half from the posterior, which check it,
 * and half from a hotter one and far from what is known, which widen it. Then all are learnt. When
 * two rounds in a row have held, or the models run out, the surrogates that were checked last are
 * sampled at length, and the minima share the draws by their integrals. A point belongs to the
 * minimum that it is nearest to. */
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "search/errors/basin.h"
#include "search/errors/draws.h"
#include "search/errors/likelihood.h"
#include "search/errors/methods.h"
#include "search/errors/whole.h"
#include "search/numeric/vector.h"

enum { MAX_BASINS = 4, MAX_MODELS = 480, DRAWS = 4000 };
/* A minimum is left out if its chi-square is higher by this much. */
static const double HOPELESS = 20;

/* A surrogate smooths noise away, but not if a rise of one is under so many times that. */
static const double HIDING_BLUR = 1;
/* Of the draws' variance, at most this share may lie between the walkers. */
static const double UNMIXED = 0.2;

/* A round has so many models per axis, and so many more. */
enum { ROUND_PER_AXIS = 3, ROUND_FURTHER = 8 };
enum { WALKERS_PER_AXIS = 4, FURTHER_WALKERS = 24, ROUND_DRAWS = 400 };
enum { ROUND_SWEEPS = 150, SEARCHING_SWEEPS = 800, FINAL_SWEEPS = 2500 };
static const double HEAT = 3;
/* Walkers go no farther than this times the farthest model. */
static const double BEYOND_REACH = 1.5;

/* A round holds if the logarithm of the probability is off by less than this at its checks, as a
 * root mean square; if no draw is beyond the models; and if the hot models bring no more surprise
 * than the second. The third is enough for the result to be used when the models run out. */
static const double GOOD_ERROR = 0.07;
static const double GOOD_HOT_ERROR = 0.7;
static const double FAIR_ERROR = 0.25;
static const double MOST_BEYOND = 0.01;
enum { GOOD_ROUNDS = 2 };
/* Once the curves have held, the models may double until no named output misses by the first share
 * of its interval's side. The second draws a warning. */
static const double GOOD_MISS = 0.05;
static const double FAIR_MISS = 0.15;

typedef struct posterior posterior_t;

typedef struct {
    posterior_t *all;
    likelihood_t likelihood;
    basin_t basin;
    walkers_t walkers;
    double *minimum;
    normal_t first_shape; /* by which points are given to it */
    normal_t shape_of_draws;
    bool next_shape; /* that is to be the surrogate's, from the next fit on */
    buf_t failed;    /* points */
    bool usable;
    int first, checks, count; /* of its points in the round; the checks come first */
    int good_rounds;
    bool is_last_round; /* that the models allow */
    bool closed;
    int held_at; /* how many models it had when it first held; or 0 */
    double error;
    bool spreading;
    long checked;
} region_t;

struct posterior {
    batch_t batch;
    whole_t whole;
    region_t regions[MAX_BASINS];
    int region_count;
    likelihood_t likelihood; /* before the regions adjust it */
    double *work;
    value_t *values;
    tree_t tree; /* for the constraints */
    long spent, allowance;
};

static int dimensions(const region_t *r) {
    return r->all->batch.dimensions;
}

static double nearest(const region_t *r, const buf_t *points, const double *x) {
    size_t size = (size_t)dimensions(r) * sizeof(double);
    double least = INFINITY;
    for (size_t at = 0; at < points->len; at += size)
        least = fmin(least, basin_distance(&r->basin, x, (const double *)(points->data + at)));
    return least;
}

static double distance_from_minimum(const region_t *r, const double *x) {
    normal_whiten(&r->first_shape, x, r->all->work);
    return vector_length(dimensions(r), r->all->work);
}

static bool is_possible(region_t *r, const double *x) {
    posterior_t *p = r->all;
    const context_t *context = p->batch.context;
    for (int axis = 0; axis < dimensions(r); axis++)
        if (x[axis] < p->whole.low[axis] || x[axis] > p->whole.high[axis])
            return false;
    for (const region_t *other = p->regions; other < p->regions + p->region_count; other++)
        if (other != r && other->usable &&
            distance_from_minimum(other, x) < distance_from_minimum(r, x))
            return false;
    if (context->project->model.constraint_count == 0)
        return true;
    err_t ignored;
    space_from_line(&context->space, x, p->values);
    return tree_reset(&p->tree, p->values, &ignored) == TREE_READY;
}

/* A prior's density is on its own scale, which need not be the parameter's. */
static double change_of_scale(const space_t *space, const double *x) {
    double sum = 0;
    for (int axis = 0; axis < space->count; axis++) {
        const parameter_t *p = space_parameter(space, axis);
        if (p->prior.s > 0 && p->prior.log != p->log)
            sum += p->log ? x[axis] : -log(x[axis]);
    }
    return sum;
}

static double density(void *context, const double *x) {
    region_t *r = context;
    if (!is_possible(r, x) || basin_radius(&r->basin, x) > BEYOND_REACH * r->basin.reach)
        return -INFINITY;
    if (r->failed.len && nearest(r, &r->failed, x) < nearest(r, &r->basin.points, x))
        return -INFINITY;
    double level =
        change_of_scale(&r->all->batch.context->space, x) - basin_chi2(&r->basin, x, NULL) / 2;
    return isnan(level) ? -INFINITY : level;
}

/* A model's residuals in units of their noise, for the caller to free. */
static double *scores_of(region_t *r, int index) {
    const posterior_t *p = r->all;
    double *scores =
        xmemdup(p->batch.outcomes[index].residuals.fit, (size_t)p->whole.rows * sizeof *scores);
    likelihood_score(&r->likelihood, scores);
    return scores;
}

static void learn(region_t *r, int index) {
    const posterior_t *p = r->all;
    const double *x = batch_point(&p->batch, index);
    if (!batch_succeeded(&p->batch, index)) {
        buf_add(&r->failed, x, (size_t)dimensions(r) * sizeof *x);
        return;
    }
    const residuals_t *residuals = &p->batch.outcomes[index].residuals;
    double *scores = scores_of(r, index);
    basin_add(&r->basin, x, scores,
              residuals->values + residuals->count - (size_t)r->basin.outputs);
    free(scores);
}

/* The linear covariance, kept within the parameters' sizes where the data say nothing. */
static bool shape_from_slopes(region_t *r) {
    posterior_t *p = r->all;
    int n = dimensions(r);
    arena_t arena = {0};
    jacobian_t jacobian;
    jacobian_init(&jacobian, p->whole.rows, n, &arena);
    double *precision = arena_calloc(&arena, (size_t)n * (size_t)n, sizeof *precision);
    bool found = whole_take_slopes(&p->whole, &p->batch, r->first, &jacobian);
    if (found && r == p->regions)
        likelihood_estimate_noise(&p->likelihood, &jacobian, r->minimum,
                                  p->batch.outcomes[r->first].residuals.fit);
    r->likelihood = p->likelihood;
    likelihood_adjust(&r->likelihood, &jacobian);
    vector_gram(p->whole.rows, n, jacobian.fit, precision);
    for (int axis = 0; axis < n; axis++)
        precision[axis * n + axis] += 12 / pow(space_usual_size(&p->batch.context->space, axis), 2);

    found = found && vector_factor(n, precision);
    vector_identity(n, r->first_shape.factor);
    for (int axis = 0; found && axis < n; axis++)
        vector_solve(n, precision, r->first_shape.factor + (size_t)axis * (size_t)n);
    found = found && vector_factor(n, r->first_shape.factor);
    vector_copy(n * n, r->first_shape.factor, r->basin.shape.factor);
    vector_copy(n, r->minimum, r->basin.shape.mean);
    arena_clear(&arena);
    return found;
}

/* Draws from the linear covariance, drawn in by this factor and more until it is possible. */
static void draw_linear(region_t *r, double factor, double *x) {
    enum { MAX_DRAWS = 1000 };
    for (int draw = 0; draw < MAX_DRAWS; draw++) {
        normal_draw(&r->first_shape, r->walkers.rng, x);
        for (int axis = 0; axis < dimensions(r); axis++)
            x[axis] = r->minimum[axis] + factor * pow(0.99, draw) * (x[axis] - r->minimum[axis]);
        if (is_possible(r, x))
            return;
    }
    vector_copy(dimensions(r), r->minimum, x);
}

static void scatter_walkers(region_t *r) {
    static const double CLOSE = 0.2;
    for (int k = 0; k < r->walkers.count; k++)
        draw_linear(r, CLOSE, r->walkers.positions + (size_t)k * (size_t)dimensions(r));
}

/* Walkers that the new surrogate leaves far up a wall join the others. */
static void gather_strays(region_t *r) {
    size_t n = (size_t)dimensions(r);
    double lowest = density(r, r->minimum) - HEAT * (2.0 * (double)n + 10);
    for (int k = 0; k < r->walkers.count; k++) {
        double *x = r->walkers.positions + (size_t)k * n;
        for (int tries = 0; tries < 10 && !(density(r, x) > lowest); tries++)
            draw_linear(r, pow(0.5, tries), x);
    }
}

static void propose_farthest(region_t *r, double *draws, int count) {
    size_t n = (size_t)dimensions(r);
    double distances[ROUND_DRAWS];
    for (size_t k = 0; k < ROUND_DRAWS; k++)
        distances[k] = nearest(r, &r->basin.points, draws + k * n);
    for (int chosen = 0; chosen < count; chosen++) {
        const double *x = draws + n * gsl_stats_max_index(distances, 1, ROUND_DRAWS);
        vector_copy((int)n, x, batch_add(&r->all->batch));
        for (size_t k = 0; k < ROUND_DRAWS; k++)
            distances[k] = fmin(distances[k], basin_distance(&r->basin, x, draws + k * n));
    }
}

static void propose_round(region_t *r, int count) {
    batch_t *b = &r->all->batch;
    size_t n = (size_t)dimensions(r);
    r->checks = 0;
    if (r->basin.count == 1) {
        for (int k = 0; k < count; k++)
            draw_linear(r, k % 2 ? 1 : 0.5, batch_add(b));
        return;
    }

    double *draws = xcalloc(2 * n * ROUND_DRAWS, sizeof *draws);
    double *hot = draws + n * ROUND_DRAWS;
    gather_strays(r);
    walkers_run(&r->walkers, HEAT, ROUND_SWEEPS, ROUND_DRAWS, hot);
    /* The final draws must find no place that the checks have not. */
    bool may_be_last = r->is_last_round || r->good_rounds + 1 >= GOOD_ROUNDS;
    walkers_run(&r->walkers, 1, may_be_last ? SEARCHING_SWEEPS : ROUND_SWEEPS, ROUND_DRAWS, draws);
    int beyond = 0;
    for (size_t k = 0; k < ROUND_DRAWS; k++)
        beyond += basin_radius(&r->basin, draws + k * n) > r->basin.reach;
    r->spreading = beyond > MOST_BEYOND * ROUND_DRAWS;

    r->checks = r->is_last_round ? count : count / 2;
    for (int k = 0; k < r->checks; k++)
        vector_copy((int)n,
                    draws + n * (size_t)(ROUND_DRAWS - 1 - k * (ROUND_DRAWS / r->checks - 1)),
                    batch_add(b));
    propose_farthest(r, hot, count - r->checks);
    r->next_shape = normal_fit(&r->shape_of_draws, ROUND_DRAWS, draws);
    free(draws);
}

static bool outputs_want_more(region_t *r) {
    if (!r->held_at)
        r->held_at = r->basin.count;
    if (r->basin.count >= 2 * r->held_at)
        return false;
    basin_fit_outputs(&r->basin);
    for (int i = 0; i < r->basin.outputs; i++)
        if (r->basin.forecasts[i].miss > GOOD_MISS)
            return true;
    return false;
}

static void check_round(region_t *r) {
    const batch_t *b = &r->all->batch;
    double squares[2] = {0};
    int counts[2] = {0};
    for (int k = 0; k < r->count; k++) {
        if (!batch_succeeded(b, r->first + k))
            continue;
        double *scores = scores_of(r, r->first + k);
        double chi2 = vector_dot(r->all->whole.rows, scores, scores);
        double error = (chi2 - basin_chi2(&r->basin, batch_point(b, r->first + k), NULL)) / 2;
        squares[k >= r->checks] += error * error;
        counts[k >= r->checks]++;
        free(scores);
    }
    r->error = sqrt(squares[0] / counts[0]);
    r->checked += counts[0];
    bool held =
        r->error < GOOD_ERROR && !r->spreading && squares[1] <= counts[1] * pow(GOOD_HOT_ERROR, 2);
    r->good_rounds = held ? r->good_rounds + 1 : 0;
    r->closed = r->is_last_round || (r->good_rounds >= GOOD_ROUNDS && !outputs_want_more(r));
}

static void take_round(region_t *r) {
    if (r->checks)
        check_round(r);
    /* A new fit would be unchecked. Failures only take room away. */
    for (int k = 0; k < r->count; k++)
        if (!r->closed || !batch_succeeded(&r->all->batch, r->first + k))
            learn(r, r->first + k);
    if (r->closed)
        return;
    if (r->next_shape) {
        vector_copy(dimensions(r), r->shape_of_draws.mean, r->basin.shape.mean);
        vector_copy(dimensions(r) * dimensions(r), r->shape_of_draws.factor, r->basin.shape.factor);
    }
    r->usable = basin_fit(&r->basin);
}

static void take_slopes(region_t *r) {
    r->usable = shape_from_slopes(r);
    if (r->usable)
        learn(r, r->first);
}

/* Returns the logarithm of its integral. */
static double sample_region(region_t *r, double *draws) {
    gather_strays(r);
    walkers_run(&r->walkers, 1, FINAL_SWEEPS, DRAWS, draws);
    if (walkers_apartness(&r->walkers, DRAWS, draws) > UNMIXED)
        r->spreading = true;
    return r->all->region_count > 1 ? walkers_integral(&r->walkers, DRAWS, draws) : 0;
}

static void share_out(const posterior_t *p, const double *integrals, posterior_check_t *check) {
    double total = 0;
    double largest = gsl_stats_max(integrals, 1, (size_t)p->region_count);
    check->share_count = p->region_count;
    check->shares = xcalloc((size_t)p->region_count, sizeof(double));
    for (int i = 0; i < p->region_count; i++)
        total += check->shares[i] = exp(integrals[i] - largest);
    vector_scale(p->region_count, 1 / total, check->shares);

    /* Along a valley that is level as far as the slopes show, a false end would go unseen. */
    const covariance_t *c = &p->whole.covariance;
    int idle = 0;
    for (int unknown = 0; unknown < c->count; unknown++)
        idle += isinf(c->sizes[unknown]) != 0;
    check->held = c->rank + idle == c->count;
    for (const region_t *r = p->regions; r < p->regions + p->region_count; r++) {
        bool matters = check->shares[r - p->regions] > MOST_BEYOND || !r->checked;
        check->checks += r->checked;
        if (matters && !(r->error <= check->error))
            check->error = r->error;
        if (matters && (r->spreading || !(r->error < FAIR_ERROR)))
            check->held = false;
    }
}

static void fit_outputs(region_t *r, double share) {
    findings_t *findings = &r->all->batch.context->findings;
    basin_fit_outputs(&r->basin);
    for (int i = 0; share > MOST_BEYOND && i < r->basin.outputs; i++)
        if (r->basin.forecasts[i].miss > FAIR_MISS)
            strings_add_once(&findings->bent_outputs, findings->outputs.items[i]);
}

static void finish(posterior_t *p) {
    context_t *context = p->batch.context;
    size_t n = (size_t)p->batch.dimensions;
    size_t width = n + (size_t)context->findings.outputs.count;
    if (!p->regions[0].usable || !p->regions[0].checked)
        return;
    double *draws = xcalloc((size_t)p->region_count * DRAWS * n, sizeof *draws);
    double integrals[MAX_BASINS];
    for (int i = 0; i < p->region_count; i++) {
        region_t *r = &p->regions[i];
        integrals[i] =
            r->usable && r->checked ? sample_region(r, draws + (size_t)i * DRAWS * n) : NAN;
        if (isnan(integrals[i]))
            integrals[i] = i ? -INFINITY : 0;
    }
    posterior_check_t *check = &context->findings.posterior;
    check->runs = p->spent;
    share_out(p, integrals, check);
    for (int i = 0; i < p->region_count; i++)
        if (check->shares[i] > 0)
            fit_outputs(&p->regions[i], check->shares[i]);

    double *chosen = xcalloc(DRAWS * width, sizeof *chosen);
    for (size_t k = 0; k < DRAWS; k++) {
        /* The golden ratio's multiples spread evenly, so any stretch of the draws has the shares.
         */
        double place = fmod((double)k * (sqrt(5) - 1) / 2, 1);
        int i = 0;
        for (; i + 1 < p->region_count && place >= check->shares[i]; i++)
            place -= check->shares[i];
        vector_copy((int)n, draws + ((size_t)i * DRAWS + k) * n, chosen + k * width);
        basin_chi2(&p->regions[i].basin, chosen + k * width, chosen + k * width + n);
    }
    draws_publish(context, DRAWS, chosen);
    free(chosen);
    free(draws);
}

static int count_open_others(const region_t *r) {
    int count = 0;
    for (const region_t *other = r->all->regions; other < r->all->regions + r->all->region_count;
         other++)
        count += other != r && other->usable && !other->closed;
    return count;
}

static void advance(void *state) {
    posterior_t *p = state;
    batch_t *b = &p->batch;
    bool is_first = p->spent == 0 && b->count == 0;
    bool has_slopes = p->spent == 0 && b->count > 0;
    for (region_t *r = p->regions; r < p->regions + p->region_count; r++) {
        if (has_slopes && r->count)
            take_slopes(r);
        else if (r->count)
            take_round(r);
    }
    p->spent += b->count;
    batch_clear(b);

    for (region_t *r = p->regions; r < p->regions + p->region_count; r++) {
        long count = (long)fmin(ROUND_PER_AXIS * b->dimensions + ROUND_FURTHER,
                                (double)(p->allowance - p->spent - b->count));
        r->first = b->count;
        long left = p->allowance - p->spent - b->count - count;
        r->is_last_round = left < ROUND_FURTHER + count_open_others(r) * count;
        if (has_slopes && r->usable)
            scatter_walkers(r);
        if (is_first && count > b->dimensions)
            whole_propose_slopes(&p->whole, b, r->minimum);
        else if (r->usable && !r->closed && count >= ROUND_FURTHER)
            propose_round(r, (int)count);
        r->count = b->count - r->first;
    }
    if (b->count == 0 && p->region_count > 0)
        finish(p);
}

static void add_region(posterior_t *p, const value_t *values) {
    batch_t *b = &p->batch;
    int n = b->dimensions;
    region_t *r = &p->regions[p->region_count++];
    int walkers = WALKERS_PER_AXIS * n + FURTHER_WALKERS;
    *r = (region_t){
        .all = p,
        .walkers = {n, walkers, batch_matrix(b, walkers), density, r, b->context->rng},
        .minimum = batch_vector(b),
        .shape_of_draws = {n, batch_vector(b), batch_matrix(b, n)},
        .error = NAN,
    };
    r->first_shape = (normal_t){n, r->minimum, batch_matrix(b, n)};
    space_to_line(&b->context->space, values, r->minimum);
    basin_init(&r->basin, n, p->whole.rows, b->context->findings.outputs.count, &b->arena);
}

static void add_regions(posterior_t *p) {
    const context_t *context = p->batch.context;
    const findings_t *findings = &context->findings;
    double rise = covariance_mean_rise(&p->whole.covariance);
    if (!(rise > HIDING_BLUR * findings->linear.blur) || !(rise > 0) || context->space.count == 0)
        return;
    add_region(p, context->space.start);
    for (int i = 1; i < findings->minimum_count && i < MAX_BASINS; i++) {
        const known_model_t *rival = &findings->minima[i];
        bool is_hopeless =
            rival->outcome.objective - findings->best.outcome.objective > HOPELESS * rise;
        if (is_hopeless || rival->outcome.breach > 0 ||
            !space_shares_the_rest(&context->space, rival->values))
            return;
        memcpy(p->values, rival->values,
               (size_t)context->project->model.parameter_count * sizeof(value_t));
        outcome_fill_fitted(&rival->outcome, &context->project->model, p->values);
        add_region(p, p->values);
    }
}

static void *posterior_create(context_t *context, err_t *err) {
    posterior_t *p = xcalloc(1, sizeof *p);
    batch_t *b = &p->batch;
    *b = batch_make(context, space_from_line, advance);
    whole_init(&p->whole, b);
    p->allowance = context->allowance < MAX_MODELS ? context->allowance : MAX_MODELS;
    p->work = batch_vector(b);
    p->values =
        arena_calloc(&b->arena, (size_t)context->project->model.parameter_count, sizeof(value_t));
    tree_init(&p->tree, context->project, NULL, 0, context->space.start, err);

    p->likelihood = likelihood_make(&p->whole, &b->arena);
    add_regions(p);
    return p;
}

static void posterior_destroy(void *state) {
    posterior_t *p = state;
    for (int i = 0; i < p->region_count; i++) {
        basin_clear(&p->regions[i].basin);
        buf_free(&p->regions[i].failed);
    }
    tree_clear(&p->tree);
    covariance_clear(&p->whole.covariance);
    batch_destroy(state);
}

const method_t posterior_method = {
    .name = "posterior",
    .traits = METHOD_HOLDS_CHEAP,
    .create = posterior_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = posterior_destroy,
};
