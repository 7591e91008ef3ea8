/* The model of a sum of squares: the residuals are nearly linear. In a trust region this is the
 * method of Levenberg and Marquardt (Moré, "The Levenberg-Marquardt algorithm: implementation and
 * theory", 1978).
 *
 * A Jacobian by differences costs a point per variable, so between those it is kept up by
 * derive/secants.h, which costs none. Only a fresh one can end the descent. */
#include <stdlib.h>

#include "derive/noise.h"
#include "derive/secants.h"
#include "linalg/factor.h"
#include "linalg/vector.h"
#include "solve/region.h"
#include "solve/trial.h"

/* Longer steps than the first can change a variable's sign, and so cross a pole or land on a
 * plateau. They are taken only as far as the residuals are expected to stay straight to within this
 * share of their change. */
static const double FIRST_RADIUS = 0.5;
static const double STRAIGHT = 0.03;
/* A radius that holds back no useful step, and one within which a step is lost in rounding. */
static const double FULL_RADIUS = 1e3;
static const double LEAST_RADIUS = 1e-13;
/* The relative error that a guessed Jacobian is taken to have. */
static const double GUESS_ERROR = 0.3;
/* Progress is slow if a step gains less than this share of the objective. */
static const double SLOW = 0.1;
/* The gain of a twentieth of a standard deviation, in units of a residual's variance. */
static const double NEGLIGIBLE = 0.0025;
/* So many poor steps in a row are cheaper than new differences, for each round that those take. */
static const double SETBACKS_PER_ROUND = 0.3;
enum { MAX_SETBACKS = 6, MAX_FORKS = 6, MAX_IMPROVEMENTS = 3 };

typedef struct {
    descent_t *d;
    differences_t differences;
    /* Where they are taken. That is the point, unless the constraints leave no room there. */
    sample_t centre;
    bool asks_centre;
    int jacobians, improvements; /* the latter by longer central differences */
    /* Those that have been sent along with trials, and where their points begin in the round. */
    differences_t forks[MAX_FORKS];
    int fork_starts[MAX_FORKS + 1];
    secants_t secants;

    /* At the point of the last expansion: r, J and 2 J'J. */
    double *residuals;
    matrix_t jacobian, gram;

    /* Since the last differences. */
    double *complete_at; /* the point when they were complete; NULL while they are not */
    int moves;
    double promise;      /* of a full step; NaN until it has been worked out */
    double *multipliers; /* of that step */

    /* Of the latest steps. */
    int setbacks;         /* poor ones in a row */
    bool is_slow;         /* the last gain */
    bool is_cramped;      /* the radius has been cut since the last one */
    double sound_radius;  /* before those that an outdated Jacobian may have spoilt */
    double blind_promise; /* of the last one whose gain the noise has hidden */
} model_t;

static int residual_count(const model_t *m) {
    return m->d->at.residual_count;
}

/* Of one residual. It is the gain of a step of one standard deviation. */
static double variance(const model_t *m) {
    return m->d->at.objective / fmax(1, residual_count(m) - m->d->n);
}

/* Taking differences. */

/* Whether the way from the last ones has added less to the Jacobian's error than it had, or
 * has been within the tolerance. */
static bool is_fresh(const model_t *m) {
    if (!m->complete_at)
        return false;
    if (m->d->problem.resolution > 0 && trial_breach(m->d, &m->d->at) == 0 &&
        fabs(m->secants.anchor.objective - m->d->at.objective) < m->d->problem.tolerance &&
        m->promise < m->d->problem.tolerance)
        return true;
    double way = 0, error = INFINITY;
    for (int j = 0; j < m->d->n; j++) {
        const difference_t *c = &m->differences.columns[j];
        if (c->span > 0)
            way = hypot(way, (m->d->at.x[j] - m->complete_at[j]) / c->span);
        if (c->slope > 0)
            error = fmin(error, c->error / c->slope);
    }
    return way <= fmax(error, 10 * m->d->problem.step_tolerance);
}

static void ask_differences(descent_t *d, differences_t *differences, const double *x, int room) {
    differences->room = d->problem.is_impatient && d->problem.width > 1 ? (int)fmax(room, 1) : 0;
    differences_ask(differences, x, &d->round);
}

static void take_jacobian(model_t *m, const sample_t *centre) {
    descent_t *d = m->d;
    secants_anchor(&m->secants, residual_count(m) + d->constraints, centre, &m->differences);
    free(m->complete_at);
    m->complete_at = vec_clone(d->n, d->at.x);
    m->jacobians++;
    m->promise = NAN;
    m->moves = m->setbacks = 0;
    m->is_cramped = false;
    d->radius = fmax(d->radius, m->sound_radius);
    m->sound_radius = 0;
}

static void measure(void *model, const sample_t *samples, int count) {
    model_t *m = model;
    descent_t *d = m->d;
    free(m->complete_at);
    m->complete_at = NULL;
    if (m->asks_centre) {
        m->asks_centre = false;
        sample_copy(d->n, samples++, &m->centre);
        count--;
    } else if (!m->centre.x) {
        sample_copy(d->n, &d->at, &m->centre);
    }
    if (!m->centre.rows) {
        d->status = DESCENT_BLOCKED;
        return;
    }
    differences_take(&m->differences, &m->centre, samples, count);
    ask_differences(d, &m->differences, m->centre.x, d->problem.width);
    if (d->round.count > 0)
        return;

    take_jacobian(m, &m->centre);
    sample_clear(&m->centre);
}

/* In a corner of the constraints, the Jacobian is taken a few difference steps farther in. */
static void differentiate(model_t *m, bool central) {
    descent_t *d = m->d;
    double *centre = vec_clone(d->n, d->at.x);
    differences_begin(&m->differences, &d->at, central);
    if (differences_are_cornered(&m->differences, centre)) {
        double *clearances = vec_new(d->n);
        for (int j = 0; j < d->n; j++)
            clearances[j] = m->differences.columns[j].next * DIFFERENCES_CONFINED;
        region_move_inside(d, centre, clearances);
        m->asks_centre = region_allows(d, centre);
        if (m->asks_centre)
            round_add(&d->round, centre);
        free(clearances);
    }
    ask_differences(d, &m->differences, m->asks_centre ? centre : d->at.x,
                    d->problem.width - d->round.count);
    free(centre);
    if (d->round.count == 0)
        measure(m, NULL, 0);
}

/* Of a Jacobian that has come with the last trial, only the columns that are due are missing. */
static void refresh(model_t *m) {
    descent_t *d = m->d;
    if (m->jacobians > 0 && m->moves == 0 && !m->complete_at)
        ask_differences(d, &m->differences, d->at.x, d->problem.width);
    if (d->round.count == 0)
        differentiate(m, m->differences.is_central);
}

/* Where slots would idle, trials go with their own differences, and a step takes one round. */
static void fill(void *model, int count) {
    model_t *m = model;
    descent_t *d = m->d;
    int fits = (int)fmin(fmin(count / fmax(d->companions, 1), d->trial_count), MAX_FORKS);
    if (d->problem.is_impatient)
        fits = (fits + 1) / 2; /* to leave room for spare points */
    for (int k = 0; k < fits; k++) {
        const double *x = d->round.samples[k].x;
        m->forks[k] = differences_fork(&m->differences, &d->at, x);
        m->fork_starts[k] = d->round.count;
        ask_differences(d, &m->forks[k], x, count / fits);
        m->fork_starts[++d->accompanied] = d->round.count;
    }
}

static int awaits(const void *model, int chosen) {
    const model_t *m = model;
    const descent_t *d = m->d;
    if (d->trial_count > 0 && (chosen < 0 || chosen >= d->accompanied))
        return -1;
    if (d->trial_count > 0)
        return differences_awaits(&m->forks[chosen], &d->round, m->fork_starts[chosen]);
    int centres = !d->at.rows + m->asks_centre;
    int centre = round_first_pending(&d->round, 0, centres);
    return centre >= 0 ? centre : differences_awaits(&m->differences, &d->round, centres);
}

static void forget_forks(model_t *m) {
    for (int k = 0; k < MAX_FORKS; k++)
        differences_clear(&m->forks[k]);
}

/* A column that is due again is not waited for, but such a Jacobian cannot end the descent. */
static void take_fork(model_t *m, const round_t *round, int k) {
    descent_t *d = m->d;
    m->forks[k].jacobian = m->differences.jacobian;
    m->differences.jacobian = (matrix_t){0};
    /* For a column that is late or has failed, the updated one stands in. */
    matrix_t updated = secants_jacobian(&m->secants, d->at.x);
    for (int j = 0; j < d->n; j++)
        vec_copy(updated.rows, matrix_column(updated, j), matrix_column(m->forks[k].jacobian, j));
    matrix_free(&updated);
    differences_clear(&m->differences);
    m->differences = m->forks[k];
    m->forks[k] = (differences_t){0};
    differences_take(&m->differences, &d->at, round->samples + m->fork_starts[k],
                     m->fork_starts[k + 1] - m->fork_starts[k]);

    /* The last point and the other trials tell of the curvature along the way. */
    sample_t before = {0};
    sample_copy(d->n, &m->secants.anchor, &before);
    m->sound_radius = 0;
    take_jacobian(m, &d->at);
    secants_add(&m->secants, &(round_t){d->n, &before, 1});
    secants_add(&m->secants, &(round_t){d->n, round->samples, d->trial_count});
    sample_clear(&before);
    for (int j = 0; j < d->n; j++) {
        if (m->differences.columns[j].is_due) {
            free(m->complete_at);
            m->complete_at = NULL;
        }
    }
}

/* Predicting. */

/* Whether some column is so nearly a combination of the others that J'J has few digits left for
 * what is its own. Of very many columns that is not asked, as a step would take too long. */
static bool is_ill_conditioned(matrix_t gram) {
    enum { MOST_COLUMNS = 200 };
    if (gram.rows > MOST_COLUMNS)
        return false;
    matrix_t factor = matrix_clone(gram);
    for (int j = 0; j < gram.rows; j++)
        if (MATRIX_AT(gram, j, j) == 0)
            MATRIX_AT(factor, j, j) = 1;
    bool is_ill = !cholesky_factor(factor);
    for (int j = 0; j < gram.rows; j++)
        is_ill = is_ill || pow(MATRIX_AT(factor, j, j), 2) < 1e-10 * MATRIX_AT(gram, j, j);
    matrix_free(&factor);
    return is_ill;
}

/* With f = |r|^2, the gradient is 2 J'r and the Hessian 2 J'J + 2 sum r_i r_i''. Far from the
 * minimum steps are better without the last term, but where residuals stay large they overshoot
 * without it. So it is added once progress is slow (Fletcher and Xu, 1987). */
static void expand(void *model) {
    model_t *m = model;
    descent_t *d = m->d;
    int count = residual_count(m);
    d->blur = noise_blur(differences_noise(&m->differences, &d->at), variance(m));
    free(m->residuals);
    m->residuals = vec_clone(count, d->at.rows);
    matrix_free(&m->jacobian);
    m->jacobian = secants_jacobian(&m->secants, d->at.x);
    matrix_t of_residuals = matrix_new(count, d->n);
    for (int j = 0; j < d->n; j++) {
        d->scale[j] = differences_scale(&m->differences, j, d->at.x);
        vec_add(count, M_SQRT2, matrix_column(m->jacobian, j), matrix_column(of_residuals, j));
        d->gradient[j] = 2 * vec_dot(count, matrix_column(m->jacobian, j), d->at.rows);
        for (int k = d->problem.variable_constraints; k < d->constraints; k++)
            MATRIX_AT(d->normals, j, k) = MATRIX_AT(m->jacobian, count + k, j);
    }
    d->companions = 0;
    for (int j = 0; j < d->n; j++)
        d->companions += d->low[j] < d->high[j] ? 1 + m->differences.is_central : 0;
    matrix_free(&m->gram);
    m->gram = matrix_gram(of_residuals);
    matrix_free(&d->root);
    if (is_ill_conditioned(m->gram))
        d->root = qr_triangle(of_residuals);
    matrix_free(&of_residuals);

    double *factors = vec_new(m->secants.rows);
    vec_add(count, m->is_slow && !d->root.entries ? 2 : 0, d->at.rows, factors);
    for (int k = d->problem.variable_constraints; k < d->constraints; k++)
        factors[count + k] = d->multipliers[k];
    vec_copy(d->n * d->n, m->gram.entries, d->hessian.entries);
    secants_add_curvature(&m->secants, d->at.x, factors, d->hessian);
    free(factors);
}

static double predict(void *model, const double *step, double *gradient, double *excess) {
    model_t *m = model;
    const descent_t *d = m->d;
    int count = residual_count(m);
    double *change = vec_new(m->secants.rows);
    double *remainder = vec_new(m->secants.rows);
    matrix_apply(m->jacobian, AS_IS, step, change);
    secants_remainder(&m->secants, d->at.x, step, remainder);
    vec_copy(d->constraints, remainder + count, excess);
    for (int j = 0; j < d->n; j++)
        gradient[j] = 2 * vec_dot(count, matrix_column(m->jacobian, j), remainder);
    vec_add(count, 1, remainder, change);
    double rise = 2 * vec_dot(count, change, d->at.rows) + vec_dot(count, change, change);
    free(remainder);
    free(change);
    return rise;
}

/* Ending. */

/* An updated Jacobian goes on for another digit, which may spare a whole new one. */
static bool is_short(const model_t *m, const trial_t *trial) {
    const descent_t *d = m->d;
    double tolerance = d->problem.step_tolerance / (m->moves > 0 ? 10 : 1);
    for (int j = 0; j < d->n; j++) {
        const variable_t *v = &d->problem.variables[j];
        if (fabs(trial->step[j]) > tolerance * (v->is_relative ? fabs(d->at.x[j]) : v->size))
            return false;
    }
    return true;
}

/* How much of a step's promise the columns' errors E can make up: the deviation of r'E s. */
static double doubt_about(const model_t *m, const trial_t *trial) {
    double error = 0;
    for (int j = 0; j < m->d->n; j++)
        error = hypot(error, m->differences.columns[j].error * trial->step[j]);
    return sqrt(variance(m)) * error;
}

static bool is_negligible(const model_t *m, const trial_t *trial) {
    const descent_t *d = m->d;
    if (trial->restores)
        return false;
    /* Each variable can fit away about as much of the noise as one residual has. */
    double noise = differences_noise(&m->differences, &d->at);
    double by_chance = noise * noise * fmin(1, (double)d->n / residual_count(m)) / 2;
    /* While steps go well and cost little beside a Jacobian, an answer gets three more digits. */
    bool goes_on = d->problem.resolution > 0 && m->setbacks == 0 && d->problem.width <= d->n;
    if (trial->promise <= fmax(d->problem.tolerance / (goes_on ? 1e6 : 1), by_chance + d->slack))
        return true;
    /* Steps whose gain the noise hides are taken on trust, while they keep shrinking. */
    if (trial->promise < d->blur && trial->promise > m->blind_promise / 4)
        return true;
    return trial->promise <= NEGLIGIBLE * variance(m) &&
           (is_short(m, trial) || trial->promise < doubt_about(m, trial));
}

/* Sets the promise of a full step, and returns whether that shows a minimum. */
static bool is_stationary(model_t *m) {
    descent_t *d = m->d;
    /* Where a column vanishes at the minimum, as that of a square does, only its curvature holds.
     */
    matrix_t hessian = matrix_clone(m->gram);
    for (int j = 0; j < d->n; j++)
        MATRIX_AT(hessian, j, j) +=
            fmax(2 * m->differences.columns[j].curvature - MATRIX_AT(hessian, j, j), 0);
    trial_t full = trial_full_step(d, hessian, FULL_RADIUS, m->multipliers);
    matrix_free(&hessian);
    m->promise = full.promise;
    bool is_lost = !full.restores && full.promise <= d->blur + 4 * doubt_about(m, &full);
    is_lost = is_lost || is_negligible(m, &full);
    free(full.step);
    return is_lost;
}

/* Whether the way since the last differences has brought too little for new ones to be worth it. */
static bool has_gained_little(const model_t *m) {
    const descent_t *d = m->d;
    return m->jacobians > 0 && d->problem.resolution == 0 && trial_breach(d, &d->at) == 0 &&
           fabs(m->secants.anchor.objective - d->at.objective) < 2 * d->problem.tolerance;
}

/* Central differences are due if the resolution falls short, or to tell why the descent stalls. */
static bool wants_central(const model_t *m, bool is_minimum) {
    const differences_t *differences = &m->differences;
    double wanted = m->d->problem.resolution;
    if (wanted == 0 ||
        (differences->is_central &&
         (m->improvements == MAX_IMPROVEMENTS || !differences_can_improve(differences, &m->d->at))))
        return false;
    if (!differences->is_central && !is_minimum && is_fresh(m) && !m->d->problem.stays &&
        !trial_is_blocked(m->d))
        return true;
    return differences_resolution(differences, residual_count(m)) <
           (differences->is_central ? fmin(wanted, 1e3) : wanted);
}

/* No step is worth a point, by this Jacobian. A better one gets its say before the end. */
static void conclude(model_t *m, bool is_minimum) {
    descent_t *d = m->d;
    if (wants_central(m, is_minimum)) {
        m->improvements += m->differences.is_central;
        m->sound_radius = fmax(m->sound_radius, FIRST_RADIUS / 50);
        m->blind_promise = INFINITY;
        differentiate(m, true);
    } else if (!is_fresh(m) && !has_gained_little(m)) {
        refresh(m);
    } else if (is_minimum || (fabs(m->promise) <= NEGLIGIBLE * variance(m) &&
                              !trial_is_blocked(d) && trial_breach(d, &d->at) == 0)) {
        d->status = DESCENT_CONVERGED;
    } else {
        trial_stall(d);
    }
}

static bool approves(void *model, const trial_t *trial) {
    model_t *m = model;
    descent_t *d = m->d;
    if (isnan(m->promise)) {
        bool is_minimum = is_stationary(m);
        if (d->problem.stays) {
            conclude(m, is_minimum);
            return false;
        }
    }
    bool is_lost = d->radius < LEAST_RADIUS || !isfinite(trial->promise);
    if (!is_lost && !is_negligible(m, trial))
        return true;

    if (!is_lost && trial->promise < -d->slack && trial->length > LEAST_RADIUS) {
        /* The curvature speaks against a step of this length. */
        d->radius = trial->length / 2;
        m->is_cramped = true;
        return false;
    }
    bool is_minimum = !is_lost && is_stationary(m);
    if (is_minimum || is_lost || m->setbacks > 0 || m->is_cramped || d->radius >= FULL_RADIUS)
        conclude(m, is_minimum);
    else
        d->radius *= 4;
    return false;
}

/* Learning from steps. */

/* How far the residuals stay straight, as a step has shown. */
static double straight_length(const model_t *m, const trial_t *trial, const sample_t *reached) {
    double *expected = vec_new(m->jacobian.rows);
    matrix_apply(m->jacobian, AS_IS, trial->step, expected);
    double change = vec_norm(residual_count(m), expected);
    vec_add(residual_count(m), 1, m->residuals, expected);
    double miss = vec_distance(residual_count(m), expected, reached->rows);
    free(expected);
    return trial->length * STRAIGHT * change / miss;
}

static void learn(void *model, const round_t *round, const judgement_t *judged) {
    model_t *m = model;
    descent_t *d = m->d;
    const trial_t *trial = judged->trial;
    const sample_t *reached = &round->samples[trial - d->trials];
    if (reached->rows)
        d->radius = fmin(d->radius, fmax(FIRST_RADIUS, straight_length(m, trial, reached)));
    secants_add(&m->secants, &(round_t){d->n, round->samples, d->trial_count});
    m->is_cramped = false;
    if (trial->promise < d->blur)
        m->blind_promise = trial->promise;
    else if (judged->gain > d->blur)
        m->blind_promise = INFINITY;
    if (judged->moved_to >= 0) {
        m->moves++;
        m->is_slow = judged->gain < SLOW * (d->at.objective + judged->gain);
    }

    bool has_fork = judged->moved_to >= 0 && judged->moved_to < d->accompanied;
    if (has_fork)
        take_fork(m, round, judged->moved_to);
    forget_forks(m);
    if (has_fork)
        return;

    bool is_due = false; /* a new Jacobian */
    if (!judged->is_poor) {
        m->setbacks = 0;
        m->sound_radius = d->radius;
        is_due = m->is_slow && m->moves > d->n + 3;
    } else if (is_fresh(m)) {
        m->setbacks++;
        m->sound_radius = 0;
        is_due = differences_suspect_noise(&m->differences, &d->at, reached);
    } else {
        double rounds = (double)d->n / fmax(1, d->problem.width);
        is_due = ++m->setbacks > fmin(SETBACKS_PER_ROUND * rounds, MAX_SETBACKS);
    }
    if (is_due && has_gained_little(m) && !is_fresh(m))
        trial_stall(d);
    else if (is_due)
        refresh(m);
}

static void describe(const void *model, descent_state_t *state) {
    const model_t *m = model;
    state->jacobians = m->jacobians;
    state->differences = &m->differences;
    state->is_fresh = is_fresh(m);
    state->multipliers = m->multipliers;
    state->promise = m->promise;
    state->jacobian = m->jacobian;
}

static void *create(descent_t *d) {
    model_t *m = xcalloc(1, sizeof *m);
    *m = (model_t){.d = d, .blind_promise = INFINITY, .multipliers = vec_new(d->constraints)};
    m->differences = (differences_t){
        .count = d->n,
        .variables = d->problem.variables,
        .allows = d->problem.variable_constraints > 0 ? region_allows : NULL,
        .context = d,
        .is_hasty = d->problem.width > 2,
        .noise = d->problem.noise,
    };
    if (d->radius == 0)
        d->radius = FIRST_RADIUS;
    matrix_t guess = d->problem.guess;
    if (!guess.entries || !d->at.rows) {
        differentiate(m, isinf(d->problem.resolution));
        return m;
    }

    int count = residual_count(m);
    matrix_t whole = matrix_new(d->at.row_count, d->n);
    for (int j = 0; j < d->n; j++) {
        vec_copy(count, matrix_column(guess, j), matrix_column(whole, j));
        vec_copy(guess.rows - count, matrix_column(guess, j) + count,
                 matrix_column(whole, j) + count + d->problem.variable_constraints);
    }
    differences_assume(&m->differences, &d->at, whole, GUESS_ERROR);
    secants_anchor(&m->secants, count + d->constraints, &d->at, &m->differences);
    matrix_free(&whole);
    m->promise = NAN;
    m->sound_radius = d->radius;
    return m;
}

static void destroy(void *model) {
    model_t *m = model;
    forget_forks(m);
    differences_clear(&m->differences);
    secants_clear(&m->secants);
    sample_clear(&m->centre);
    matrix_free(&m->jacobian);
    matrix_free(&m->gram);
    free(m->multipliers);
    free(m->residuals);
    free(m->complete_at);
    free(m);
}

const model_kind_t gauss_newton_model = {
    .create = create,
    .destroy = destroy,
    .awaits = awaits,
    .measure = measure,
    .expand = expand,
    .predict = predict,
    .approves = approves,
    .fill = fill,
    .learn = learn,
    .describe = describe,
};
