/* Mode least-squares: a trust region method on the scans' residuals, with bounds.
 *
 * A Jacobian costs a model per parameter, so while steps go well it is kept up by Broyden's update,
 * which costs none. Only a Jacobian from differences can shrink the region or end the search. In a
 * curved valley a straight step climbs the wall; it is then bent back, at the cost of one model.
 */
#include <float.h>
#include <gsl/gsl_cblas.h>
#include <math.h>
#include <stdlib.h>

#include "search/explore.h"
#include "search/numeric/jacobian.h"
#include "search/numeric/trust.h"

static const double STEP_TOLERANCE = 1e-5; /* of a parameter's value */
static const double NEGLIGIBLE = 0.05;     /* of a standard deviation */
static const double COARSE = 1e-10;        /* noise that calls for central differences at the end */
static const double FIRST_RADIUS = 0.5, FULL_STEP = 1e3;
static const double PLATEAU = 1e-3; /* of the residuals: the effect of doubling a parameter */
enum { MAX_TRIALS = 16, MAX_BENDS = 4, MAX_ESCAPES = 4, MAX_JACOBIANS = 2000 };

typedef enum { START, DIFFERENCES, PROBES, TRIALS, LEAPS } round_t;

typedef struct {
    batch_t batch;
    jacobian_t jacobian;
    round_t round;
    int n, escapes, jacobians, setbacks, bends;
    outcome_t here;
    double *x, *scale, *floor, *step, *low, *high;
    double radius, predicted[MAX_TRIALS + MAX_BENDS];
    double noise; /* that has been seen, beyond what the printed digits show */
    double calm; /* while longer differences test a claim of more noise, the noise before; else 0 */
    bool rough;  /* the differences were sized for far more noise than there is */
    bool smooth; /* such a claim has failed at x */
    bool fresh;  /* the Jacobian is from differences at x */
} fit_t;

/* Steps are measured against a parameter's value. Near zero its first size serves instead, so that
 * it can change sign, unless a far smaller change already remakes the curve. */
static void rescale(fit_t *f) {
    for (int i = 0; i < f->n; i++) {
        line_axis_t line = space_line(&f->batch.context->space, i);
        double reach = f->jacobian.steps[i] > 0 ? 2 * f->jacobian.steps[i] : INFINITY;
        f->scale[i] =
            space_parameter(&f->batch.context->space, i)->log
                ? 1
                : fmin(line.high - line.low, fmax(fabs(f->x[i]), fmin(f->floor[i], reach)));
    }
}

static void move_to(fit_t *f, int index) {
    outcome_t *outcome = &f->batch.outcomes[index];
    residuals_clear(&f->here.residuals);
    f->here = *outcome;
    f->here.noise = fmax(f->here.noise, f->noise);
    outcome->residuals = (residuals_t){0};
    f->smooth = f->fresh = false;
    for (int i = 0; i < f->n; i++) {
        line_axis_t line = space_line(&f->batch.context->space, i);
        f->x[i] = batch_point(&f->batch, index)[i];
        f->low[i] = fmin(0, line.low - f->x[i]);
        f->high[i] = fmax(0, line.high - f->x[i]);
    }
    rescale(f);
}

static void differentiate(fit_t *f) {
    f->round = DIFFERENCES;
    f->rough = false;
    f->jacobians++;
    jacobian_begin(&f->jacobian, &f->batch, f->x, f->scale, f->here.noise,
                   f->fresh && f->calm == 0);
    jacobian_propose(&f->jacobian, &f->batch, f->x);
}

static void give_up(fit_t *f, const char *why) {
    f->batch.context->gave_up = true;
    err_set(&f->batch.context->reason, "%s", why);
}

static void pass_verdict(fit_t *f) {
    context_t *c = f->batch.context;
    buf_t dead = {0};
    for (int i = 0; i < f->n; i++)
        if (f->jacobian.dead[i])
            buf_printf(&dead, "%s'%s'", dead.len ? ", " : "", space_parameter(&c->space, i)->name);
    jacobian_report(&f->jacobian, c, f->x, &f->here);
    c->gave_up = dead.len;
    if (dead.len)
        err_set(&c->reason,
                "the output does not respond to %s; check that the calculator reads it and prints "
                "enough "
                "digits, set 'delta', or choose another start",
                dead.data);
    else if (jacobian_is_singular(&f->jacobian, f->here.noise))
        err_set(
            &c->reason,
            "the search has ended, but the output does not determine every parameter; make one a "
            "constant, %sor choose another start",
            f->here.noise > COARSE ? "have the calculator print more digits, " : "");
    buf_free(&dead);
}

/* Where a parameter hardly matters, as a decay rate that is far too high, the slope says nothing
 * about where it belongs. Returns whether there is one, and leaps were proposed for it. */
static bool leap(fit_t *f) {
    f->round = LEAPS;
    for (int i = 0; i < f->n; i++)
        if (jacobian_slope(&f->jacobian, i) * f->scale[i] <= PLATEAU * sqrt(f->here.objective))
            explore_magnitudes(&f->batch, f->x, i);
    return f->batch.count;
}

static void conclude(fit_t *f) {
    if (f->round != LEAPS && leap(f))
        return;
    if (!f->jacobian.central &&
        (f->here.noise > COARSE || jacobian_is_singular(&f->jacobian, f->here.noise))) {
        f->jacobian.central = true;
        f->radius = fmax(f->radius, 0.01);
        differentiate(f);
        return;
    }
    pass_verdict(f);
}

static double solve(fit_t *f, double radius) {
    return jacobian_step(&f->jacobian, f->here.residuals.fit, f->scale, radius, f->low, f->high,
                         f->step);
}

static double step_length(const fit_t *f) {
    double length = 0;
    for (int i = 0; i < f->n; i++)
        length = hypot(length, f->step[i] / f->scale[i]);
    return length;
}

/* The reduction of the objective that a step of one standard deviation brings. */
static double one_deviation(const fit_t *f) {
    return f->here.objective / fmax(1, f->jacobian.m - f->n);
}

/* How much the noise moves the objective. */
static double blur(const fit_t *f) {
    double rounding = fmax(f->here.noise, DBL_EPSILON) * f->here.residuals.size;
    return rounding * (rounding + sqrt(one_deviation(f)));
}

/* Whether the full step is too small to matter, or its gain too small to see through the noise. */
static bool is_settled(fit_t *f) {
    double gain = solve(f, FULL_STEP);
    bool small = true;
    for (int i = 0; i < f->n; i++)
        small &= fabs(f->step[i]) <=
                 STEP_TOLERANCE *
                     (space_parameter(&f->batch.context->space, i)->log ? 1 : fabs(f->x[i]));
    return (small && gain <= NEGLIGIBLE * NEGLIGIBLE * one_deviation(f)) || gain <= blur(f) / 2;
}

/* After a setback, or whenever slots would idle, shorter and longer steps are tried alongside. */
static int trial_count(const fit_t *f) {
    const context_t *c = f->batch.context;
    long count = c->population      ? c->population
                 : !c->reproducible ? c->slots
                 : f->setbacks > 1  ? 3
                                    : 1;
    return (int)(count > MAX_TRIALS ? MAX_TRIALS : count < 1 ? 1 : count);
}

/* A step that was cut at a bound ends exactly on it. */
static void propose_step(fit_t *f) {
    double *point = batch_add(&f->batch);
    for (int i = 0; i < f->n; i++) {
        line_axis_t line = space_line(&f->batch.context->space, i);
        point[i] = f->step[i] < 0 && f->step[i] <= f->low[i]    ? line.low
                   : f->step[i] > 0 && f->step[i] >= f->high[i] ? line.high
                                                                : f->x[i] + f->step[i];
    }
}

static void try_steps(fit_t *f) {
    if (!f->fresh) /* an update is right only along the last step */
        f->radius = fmin(f->radius, FIRST_RADIUS);
    double radius = f->radius, shortest = radius;
    bool capped = false;
    f->round = TRIALS;
    f->bends = 0;
    for (int k = 0; k < trial_count(f); k++) {
        f->predicted[k] = solve(f, radius);
        double length = step_length(f);
        propose_step(f);
        if (k == 0)
            capped = length > 0.99 * radius && !f->setbacks;
        shortest = fmin(shortest, length);
        radius = k == 1 && capped ? 3 * f->radius : shortest / 3;
    }
}

static void after_differences(fit_t *f) {
    /* If longer differences give the same slopes, curvature was taken for noise. */
    if (f->calm > 0 &&
        (f->smooth = f->jacobian.drift < f->here.noise * f->here.residuals.size / 10))
        f->here.noise = f->calm;
    else if (f->calm > 0)
        f->noise = f->here.noise;
    f->calm = 0;
    f->fresh = !f->rough;
    rescale(f);
    /* A limit may end the search at any time, and errors hold only near the minimum. */
    buf_cut(&f->batch.context->fit, 0);
    if (solve(f, FULL_STEP) < one_deviation(f))
        jacobian_report(&f->jacobian, f->batch.context, f->x, &f->here);
    if (is_settled(f))
        (f->fresh ? conclude : differentiate)(f);
    else if (f->jacobians > MAX_JACOBIANS)
        give_up(
            f, "the fit is creeping and has not converged; start nearer, or reduce the correlation "
               "between the parameters");
    else
        try_steps(f);
}

static int best_of(const batch_t *b) {
    int best = 0;
    for (int k = 1; k < b->count; k++)
        if (batch_objective(b, k) < batch_objective(b, best))
            best = k;
    return best;
}

static double measure_step(fit_t *f, int index) {
    for (int i = 0; i < f->n; i++)
        f->step[i] = batch_point(&f->batch, index)[i] - f->x[i];
    return step_length(f);
}

static void after_setback(fit_t *f) {
    double gain = f->predicted[0], length = INFINITY, noise = 0;
    for (int k = 0; k < f->batch.count; k++) {
        length = fmin(length, measure_step(f, k));
        if (f->fresh && isfinite(batch_objective(&f->batch, k)))
            noise =
                jacobian_noise(&f->jacobian, f->step, f->scale, &f->here, &f->batch.outcomes[k]);
    }
    batch_clear(&f->batch);
    /* A calculator may be noisier than its digits show. Then the differences were too short. */
    bool noisier = !f->smooth && noise > 10 * fmax(f->here.noise, DBL_EPSILON);
    if (noisier) {
        f->calm = fmax(f->here.noise, DBL_EPSILON);
        f->here.noise = noise;
    }
    if (!f->fresh || noisier) {
        differentiate(f);
        return;
    }
    f->radius = length / 3;
    double negligible = fmax(1e-10 * one_deviation(f), 10 * blur(f));
    if (gain <= negligible || f->radius < 1e-13)
        conclude(f);
    else {
        f->setbacks++;
        try_steps(f);
    }
}

/* Solves a disappointing step again, with what the Jacobian got wrong about it taken as given. Adds
 * the new step to the round if it is near the old one and promises most of what that one did. */
static bool bend(fit_t *f, int index) {
    batch_t *b = &f->batch;
    double length = measure_step(f, index), turn = 0, promised = f->predicted[index];
    if (!isfinite(batch_objective(b, index)) || f->bends == MAX_BENDS ||
        (f->bends && index < b->count - 1) || !f->fresh)
        return false;
    double *rest = jacobian_origin(&f->jacobian, f->step, b->outcomes[index].residuals.fit);
    double expected = vector_dot(f->jacobian.m, rest, rest) -
                      jacobian_step(&f->jacobian, rest, f->scale, length, f->low, f->high, f->step);
    free(rest);
    for (int i = 0; i < f->n; i++)
        turn = hypot(turn, (f->x[i] + f->step[i] - batch_point(b, index)[i]) / f->scale[i]);
    if (turn > 0.5 * length || f->here.objective - expected < 0.3 * promised ||
        batch_objective(b, index) - expected < 0.2 * promised)
        return false;
    f->bends++;
    f->predicted[b->count] = promised;
    propose_step(f);
    return true;
}

static void after_trials(fit_t *f) {
    batch_t *b = &f->batch;
    int best = best_of(b);
    double gain = f->here.objective - batch_objective(b, best), ratio = gain / f->predicted[best];
    if (ratio < 0.6 && bend(f, best))
        return;
    double length = measure_step(f, best);
    if (!(gain > 0)) {
        after_setback(f);
        return;
    }
    if (ratio > 0.6)
        f->radius = fmax(f->setbacks ? 0 : f->radius, 2 * length);
    else if (f->fresh)
        f->radius = ratio < 0.25 ? length / 2 : length;

    /* If the slope was right at the step's start, it is off at its end by twice the secant's error.
     */
    jacobian_update(&f->jacobian, f->step, f->scale, &f->here, &b->outcomes[best],
                    f->fresh ? 2 : 1);
    move_to(f, best);
    batch_clear(b);
    f->setbacks = 0;
    if (ratio > 0.3 && !is_settled(f) && solve(f, f->radius) > 1e-3 * gain)
        try_steps(f);
    else
        differentiate(f);
}

static void after_leaps(fit_t *f) {
    int best = best_of(&f->batch);
    bool better = batch_objective(&f->batch, best) <
                  f->here.objective - fmax(10 * blur(f), 1e-6 * f->here.objective);
    if (better)
        move_to(f, best);
    batch_clear(&f->batch);
    if (!better) {
        conclude(f);
        return;
    }
    f->radius = FIRST_RADIUS;
    f->setbacks = 0;
    memset(f->jacobian.steps, 0, (size_t)f->n * sizeof(double));
    differentiate(f);
}

/* If the start values give nothing, models ever farther along each axis are tried. */
static void after_start(fit_t *f) {
    batch_t *b = &f->batch;
    int best = b->count ? best_of(b) : 0;
    bool found = b->count && isfinite(batch_objective(b, best)), first = b->count == 0;
    if (found) {
        jacobian_init(&f->jacobian, b, (int)b->outcomes[best].residuals.count);
        move_to(f, best);
    }
    batch_clear(b);
    if (found)
        differentiate(f);
    else if (!first && f->escapes++ == MAX_ESCAPES)
        give_up(f, "no model near the start values had an objective; choose another start");
    else
        explore_start(b, f->escapes);
}

/* Round output, such as "2" from round start values, is no sign that a calculator prints few
 * digits. */
static void note_digits(fit_t *f) {
    for (int k = 0; k < f->batch.count && f->calm == 0; k++) {
        double noise = fmax(f->batch.outcomes[k].noise, f->noise);
        if (!isfinite(batch_objective(&f->batch, k)) || noise >= f->here.noise / 30 ||
            f->here.noise < COARSE)
            continue;
        f->here.noise = noise;
        f->rough = true;
    }
}

static void advance(void *state) {
    fit_t *f = state;

    if (f->round == START)
        after_start(f);
    else if (f->round == TRIALS)
        after_trials(f);
    else if (f->round == LEAPS)
        after_leaps(f);
    else if (f->round == PROBES) {
        jacobian_take_probes(&f->jacobian, &f->batch);
        batch_clear(&f->batch);
        after_differences(f);
    } else {
        note_digits(f);
        jacobian_take(&f->jacobian, &f->batch, f->x, f->scale, &f->here);
        batch_clear(&f->batch);
        if (jacobian_propose(&f->jacobian, &f->batch, f->x))
            return;
        if (f->jacobian.central && f->here.noise > COARSE &&
            jacobian_probe(&f->jacobian, &f->batch, f->x, f->scale, &f->here))
            f->round = PROBES;
        else
            after_differences(f);
    }
}

static int fit_check(const project_t *p, err_t *err) {
    if (!p->measured)
        return location_fail(
            project_model_location(p, "mode"), err,
            "least-squares needs a scan with a measured 'file'; add one, or use mode local");
    if (p->model.maximize ||
        (p->model.objective && strcmp(expr_text(p->model.objective), "rfactor") != 0))
        return location_fail(project_model_location(p, p->model.maximize ? "goal" : "objective"),
                             err,
                             "least-squares minimises the R-factor and nothing else; remove this, "
                             "or use mode local");
    for (int i = 0; i < p->scan_count; i++)
        if (p->scans[i].intensity && p->scans[i].rfactor == RFACTOR_ABSOLUTE)
            return location_fail(
                ynode_get(p->scans[i].node, "rfactor")->location, err,
                "the absolute R-factor is no sum of squares; choose another, or use mode local");
    return 0;
}

/* 0: the number of trial steps follows the state of the search. */
static long fit_population(const project_t *project, int dimensions) {
    (void)project;
    (void)dimensions;
    return 0;
}

static void *fit_create(context_t *context, err_t *err) {
    fit_t *f = xcalloc(1, sizeof *f);
    int n = context->space.count;
    (void)err;
    *f = (fit_t){
        .batch = {.context = context, .n = n, .advance = advance}, .n = n, .radius = FIRST_RADIUS};
    double **vectors[] = {&f->x, &f->scale, &f->floor, &f->step, &f->low, &f->high};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = batch_array(&f->batch, 1, n);
    for (int i = 0; i < n; i++) {
        line_axis_t line = space_line(&context->space, i);
        f->floor[i] = line.start == 0 ? line.size : fmax(fabs(line.start), 0.01 * line.size);
    }
    return f;
}

static void fit_destroy(void *state) {
    residuals_clear(&((fit_t *)state)->here.residuals);
    batch_destroy(state);
}

const method_t least_squares_method = {.name = "least-squares",
                                       .traits = METHOD_RESIDUALS | METHOD_LOCAL,
                                       .check = fit_check,
                                       .population = fit_population,
                                       .create = fit_create,
                                       .ask = batch_ask,
                                       .tell = batch_tell,
                                       .destroy = fit_destroy};
