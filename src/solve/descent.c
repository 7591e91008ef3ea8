/* The loop is that of Nocedal and Wright, "Numerical Optimization", 2006, 4.1 and 18.5: find the
 * model's best step within the radius, try it, and adapt the radius to how much of its promise it
 * has kept. */
#include <stdlib.h>

#include "linalg/vector.h"
#include "solve/region.h"
#include "solve/trial.h"
#include "util/cancel.h"

/* Limits on the ratio of a step's gain to its promise: below the first the radius shrinks, and
 * above the second it may grow. */
static const double POOR_RATIO = 0.1;
static const double GOOD_RATIO = 0.7;
/* This keeps the steps finite where the objective falls without end. */
static const double MAX_RADIUS = 1e12;
/* The radii of a round's trials, in units of the first one's length. */
static const double LADDER[] = {1, 0.4, 2.5, 0.15, 0.65, 1.6, 0.05, 5};
/* A ratio this near 1 proves the model right. */
static const double PROVED_RIGHT = 0.1;
/* The share of its gain that a trial counts for if it has come without its companions. */
static const double WORTH_ALONE = 0.8;
/* The share of its trials that an impatient descent waits for, if one of them is good. */
static const double ENOUGH_TRIALS = 0.6;

enum { LEAST_CORNERS = 3, MAX_RELAPSES = 6, MAX_STEPS_PER_VARIABLE = 2000 };
/* Per variable too. Along a corner of a constraint the steps stay tiny for ever. */
enum { MAX_STEPS_ALONG_BENDS = 50 };

static void add_trial(descent_t *d, trial_t trial) {
    d->trials[d->trial_count++] = trial;
    region_propose(d, trial.step);
}

/* A longer step is of use only if the radius has held back the first. No other is if it has not,
 * and the model has just proved right. */
static void propose_trials(descent_t *d, trial_t first) {
    int width = d->problem.width > 1 ? d->problem.width : 1;
    int trials = width - width / (d->companions + 1) * d->companions;
    if (!first.is_held_back && fabs(d->last_ratio - 1) < PROVED_RIGHT)
        trials = 1;
    add_trial(d, first);
    for (int k = 1; k < COUNT_OF(LADDER) && d->trial_count < trials; k++)
        if (LADDER[k] < 1 || first.is_held_back)
            add_trial(d, trial_within(d, LADDER[k] * first.length));
    d->accompanied = 0;
    if (d->trial_count < width)
        d->kind->fill(d->model, width - d->trial_count);
}

/* A trial that has brought its companions is a round ahead, which is worth a part of the gain. */
static double worth_of(const descent_t *d, const round_t *round, int k) {
    double gain = trial_merit(d, &d->at) - trial_merit(d, &round->samples[k]);
    return gain > 0 && k >= d->accompanied ? WORTH_ALONE * gain : gain;
}

/* Where the noise hides a step's gain, the model knows better than the objective. */
static bool is_believed(const descent_t *d, const trial_t *trial, double gain) {
    return trial->promise < d->blur && gain > -3 * d->blur;
}

/* Of the trials that have been told, of which there must be one. */
static judgement_t choose_trial(const descent_t *d, const round_t *round) {
    int best = -1;
    for (int k = 0; k < d->trial_count; k++)
        if (!round->samples[k].is_pending &&
            (best < 0 || worth_of(d, round, k) > worth_of(d, round, best)))
            best = k;
    judgement_t judged = {.trial = &d->trials[best]};
    judged.gain = trial_merit(d, &d->at) - trial_merit(d, &round->samples[best]);
    judged.ratio = judged.gain / fabs(judged.trial->promise);
    bool believed = is_believed(d, judged.trial, judged.gain);
    judged.moved_to = judged.gain > 0 || believed ? best : -1;
    judged.is_poor = !(judged.ratio >= POOR_RATIO) && !believed;
    return judged;
}

static int awaited_trial(const descent_t *d) {
    int told = 0;
    for (int k = 0; k < d->trial_count; k++)
        told += !d->round.samples[k].is_pending;
    bool has_enough = d->problem.is_impatient && told >= ENOUGH_TRIALS * d->trial_count &&
                      !choose_trial(d, &d->round).is_poor;
    return has_enough ? -1 : round_first_pending(&d->round, 0, d->trial_count);
}

int descent_awaits(const descent_t *d) {
    if (!d->kind->awaits)
        return round_first_pending(&d->round, 0, d->round.count);
    if (d->trial_count == 0)
        return d->kind->awaits(d->model, -1);
    int trial = awaited_trial(d);
    return trial >= 0 ? trial : d->kind->awaits(d->model, choose_trial(d, &d->round).moved_to);
}

static void judge_trials(descent_t *d, const round_t *round) {
    double shortest = INFINITY;
    d->steps++;
    for (int k = 0; k < d->trial_count; k++) {
        if (round->samples[k].is_pending)
            continue;
        shortest = fmin(shortest, d->trials[k].length);
        if (!round->samples[k].rows)
            d->last_failure = d->steps;
    }
    judgement_t judged = choose_trial(d, round);
    const sample_t *sample = &round->samples[judged.trial - d->trials];
    d->last_ratio = judged.ratio;
    if (sample->rows && d->constraints > 0)
        trial_note_misses(d, judged.trial, sample);
    if (judged.moved_to >= 0)
        trial_accept(d, sample);

    double length = judged.trial->length;
    if (judged.moved_to < 0)
        d->radius = shortest / 2;
    else if (judged.is_poor)
        d->radius = length / 2;
    else
        d->radius =
            fmin(fmax(d->radius / 2, judged.ratio > GOOD_RATIO ? 2 * length : length), MAX_RADIUS);
    d->kind->learn(d->model, round, &judged);

    if (d->relapses == MAX_RELAPSES)
        trial_stall(d);
    d->steps_along_bends +=
        d->is_curved && vec_largest(d->problem.variable_constraints, d->multipliers) > 0;
    if (d->steps > MAX_STEPS_PER_VARIABLE * d->n ||
        d->steps_along_bends > MAX_STEPS_ALONG_BENDS * d->n)
        d->status = DESCENT_CREEPING;
}

static void forget_trials(descent_t *d) {
    while (d->trial_count > 0)
        free(d->trials[--d->trial_count].step);
}

/* Reads the round that has been told. */
static void take_round(descent_t *d) {
    round_t told = d->round;
    d->round = (round_t){.variables = d->n};
    if (d->trial_count > 0) {
        judge_trials(d, &told);
        forget_trials(d);
    } else if (d->at.rows) {
        d->kind->measure(d->model, told.samples, told.count);
    } else if (told.samples[0].rows) {
        trial_accept(d, &told.samples[0]);
        d->kind->measure(d->model, told.samples + 1, told.count - 1);
    } else {
        d->status = DESCENT_NO_START;
    }
    round_clear(&told);
}

int descent_ask(descent_t *d) {
    if (d->status == DESCENT_RUNNING && d->has_asked)
        take_round(d);
    d->has_asked = true;
    while (d->status == DESCENT_RUNNING && d->round.count == 0) {
        region_look_around(d, d->at.x);
        d->kind->expand(d->model);
        region_add_curvature(d, d->hessian);
        trial_t trial = trial_first(d);
        if (d->kind->approves(d->model, &trial))
            propose_trials(d, trial);
        else
            free(trial.step);
        if (cancel_requested())
            d->status = DESCENT_CANCELLED;
    }
    for (int k = 0; k < d->round.count; k++)
        d->round.samples[k].is_pending = true;
    return d->status == DESCENT_RUNNING ? d->round.count : 0;
}

const double *descent_point(const descent_t *d, int index) {
    return d->round.samples[index].x;
}

static void fill_sample(const descent_t *d, sample_t *s, const evaluation_t *e) {
    s->id = e->id;
    s->is_pending = false;
    s->objective = e->objective;
    if (!isfinite(e->objective))
        return;
    s->residual_count = d->problem.is_squares ? e->residual_count : 0;
    int carried = d->problem.is_squares ? e->carried_count : 0;
    s->row_count = s->residual_count + d->constraints + carried;
    s->rows = vec_new(s->row_count);
    double *excess = s->rows + s->residual_count;
    vec_copy(s->residual_count, e->residuals, s->rows);
    region_excess(d, s->x, excess);
    vec_copy(d->problem.output_constraints, e->excess, excess + d->problem.variable_constraints);
    vec_copy(carried, e->carried, excess + d->constraints);
    s->size = e->size > 0 ? e->size : vec_norm(s->residual_count, s->rows);
    s->variation = e->variation > 0 ? e->variation : s->size;
    s->noise = e->noise;
    if (e->gains && d->problem.is_squares)
        s->gains = vec_clone(s->residual_count, e->gains);
}

void descent_tell(descent_t *d, int index, const evaluation_t *evaluation) {
    fill_sample(d, &d->round.samples[index], evaluation);
}

static double *new_numbers(descent_t *d, int count) {
    return arena_own(&d->arena, vec_new(count));
}

static descent_t *create_without_model(const descent_problem_t *problem, const double *x) {
    int n = problem->count;
    descent_t *d = xcalloc(1, sizeof *d);
    *d = (descent_t){
        .problem = *problem,
        .kind = problem->is_squares ? &gauss_newton_model : &quadratic_model,
        .n = n,
        .constraints = problem->variable_constraints + problem->output_constraints,
        .round.variables = n,
        .at.x = vec_clone(n, x),
        .radius = problem->radius,
        .best_feasible = INFINITY,
    };
    d->problem.variables =
        arena_own(&d->arena, xmemdup(problem->variables, (size_t)n * sizeof(variable_t)));
    d->trials = arena_calloc(&d->arena, COUNT_OF(LADDER), sizeof(trial_t));
    d->scale = new_numbers(d, n);
    d->gradient = new_numbers(d, n);
    d->low = new_numbers(d, n);
    d->high = new_numbers(d, n);
    d->multipliers = new_numbers(d, d->constraints);
    d->penalties = new_numbers(d, d->constraints);
    d->margins = new_numbers(d, d->constraints);
    d->aimed = new_numbers(d, d->constraints);
    d->misses = new_numbers(d, d->constraints);
    d->hessian = matrix_new(n, n);
    d->normals = matrix_new(n, d->constraints);
    for (int j = 0; j < n; j++)
        d->scale[j] = problem->variables[j].size;
    return d;
}

descent_t *descent_create(const descent_problem_t *problem, const double *x,
                          const evaluation_t *known) {
    descent_t *d = create_without_model(problem, x);
    if (known && isfinite(known->objective)) {
        fill_sample(d, &d->at, known);
    } else {
        if (d->problem.variable_constraints > 0)
            region_move_inside(d, d->at.x, NULL);
        round_add(&d->round, d->at.x);
    }
    d->model = d->kind->create(d);
    return d;
}

void descent_destroy(descent_t *d) {
    if (!d)
        return;
    if (d->model)
        d->kind->destroy(d->model);
    forget_trials(d);
    round_clear(&d->round);
    sample_clear(&d->at);
    matrix_free(&d->hessian);
    matrix_free(&d->root);
    matrix_free(&d->normals);
    arena_clear(&d->arena);
    free(d);
}

bool descent_move_inside(const descent_problem_t *problem, double *x, const double *clearances) {
    if (problem->variable_constraints == 0)
        return true;
    descent_t *d = create_without_model(problem, x);
    bool is_inside = region_move_inside(d, x, clearances);
    descent_destroy(d);
    return is_inside;
}

bool descent_has_room(const descent_problem_t *problem, const double *x) {
    double *moved = vec_clone(problem->count, x);
    double *clearances = vec_new(problem->count);
    for (int j = 0; j < problem->count; j++)
        clearances[j] = 1e-10 * fmax(problem->variables[j].size, fabs(x[j]));
    bool has_room = descent_move_inside(problem, moved, clearances);
    free(clearances);
    free(moved);
    return has_room;
}

descent_state_t descent_state(const descent_t *d) {
    descent_state_t state = {
        .status = d->status,
        .at = &d->at,
        .is_feasible = d->at.rows && trial_breach(d, &d->at) == 0,
        .is_stepping = d->trial_count > 0,
        .steps = d->trial_count,
        .multipliers = d->multipliers,
        .has_met_corner = d->corners >= LEAST_CORNERS,
        .blur = d->blur,
    };
    if (d->kind->describe)
        d->kind->describe(d->model, &state);
    return state;
}

void descent_set_tolerance(descent_t *d, double tolerance) {
    d->problem.tolerance = tolerance;
}

void descent_set_width(descent_t *d, int width) {
    d->problem.width = width;
}

void descent_run(descent_t *d, evaluation_t (*evaluate)(void *context, const double *x)) {
    for (int count; (count = descent_ask(d)) > 0;) {
        for (int k = 0; k < count && !cancel_requested(); k++) {
            evaluation_t evaluation = evaluate(d->problem.context, descent_point(d, k));
            descent_tell(d, k, &evaluation);
        }
        if (cancel_requested())
            d->status = DESCENT_CANCELLED;
    }
}
