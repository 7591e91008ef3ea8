#include "search/stages.h"

#include <gsl/gsl_randist.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "search/modes.h"
#include "search/repeats.h"
#include "search/rounding.h"
#include "search/uncertainty/methods.h"
#include "search/uncertainty/minima.h"

/* A local method's last round is a model or two per axis and a few steps. Failures within that
 * many models of the end count as beside the result; a longer memory would raise false alarms. */
enum { LAST_ROUND_PER_AXIS = 2, LAST_ROUND_STEPS = 4 };
enum { MAX_RETURNS = 2, NEIGHBOURS_PER_AXIS = 4 };

/* The models that are set aside, in Jacobians. More makes it surer that a stage ends, and leaves
 * fewer for finding the right minimum. */
enum { SHORT_POLISH = 3, POLISH = 8, SCALAR_POLISH = 20, PROFILE_PER_AXIS = 5, POSTERIOR = 30 };
/* Of the budget, at most. */
static const double POLISH_SHARE = 0.35;
static const double ERRORS_SHARE = 0.4;
/* What the search has in any case. */
static const double SEARCH_SHARE = 0.4;

/* A model is clearly better than the one at which the Jacobian was taken if it gains this share of
 * the variance of a residual, and so many times what the calculator's noise can. */
static const double CLEAR_GAIN = 0.1;
static const double OVER_BLUR = 10;

/* The driver proposes these models itself. */
static const method_t warm_stage = {.name = "warm", .traits = METHOD_FOLLOWS_EDGES};

static const project_t *project_of(const stages_t *s) {
    return s->context->project;
}

static const known_model_t *best_of(const stages_t *s) {
    return &s->context->findings.best;
}

void stages_clear(stages_t *s) {
    known_model_clear(&s->run_best);
}

static bool wants_repeats(const stages_t *s) {
    const project_t *project = project_of(s);
    if (search_is_sweep(project) || project_has_front(project) || s->is_exact)
        return false;
    bool must_be_told =
        search_has_residuals(project) || method_has(modes_find(project), METHOD_USERS_OWN);
    return !must_be_told || repeats_expect_chance(project);
}

void stages_note(stages_t *s, long model, const value_t *values, const outcome_t *outcome,
                 bool failed) {
    if (failed && model >= s->failures[0]) {
        s->failures[1] = s->failures[0];
        s->failures[0] = model + 1;
    } else if (failed && model >= s->failures[1]) {
        s->failures[1] = model + 1;
    }
    findings_see_constraints(&s->context->findings, project_of(s), outcome);
    if (!failed && !(outcome->breach > 0) && s->stage != STAGE_REPEATS && wants_repeats(s))
        leaders_offer(&s->context->findings.leaders, &project_of(s)->model, model,
                      outcome->objective, values);
    bool is_best = !s->run_best.values || outcome_beats(outcome, &s->run_best.outcome);
    if (is_best && !failed && method_has(s->method, METHOD_RESTARTS))
        known_model_set(&s->run_best, project_of(s), model, values, outcome);
}

/* Sharing out the budget. */

static long share_of_budget(const stages_t *s, long wanted, double share) {
    return (long)fmin((double)wanted, share * (double)project_of(s)->model.budget);
}

static long jacobian_cost(const stages_t *s, space_kind_t kind) {
    int directions = subspace_least(&project_of(s)->model);
    return (directions ? directions : space_dimensions(&project_of(s)->model, kind)) + 1;
}

static bool wants_polish(const stages_t *s) {
    const project_t *project = project_of(s);
    bool is_due =
        method_has(modes_find(project), METHOD_POLISHED) && jacobian_cost(s, SPACE_REAL) > 1;
    return project->model.polish || is_due;
}

static bool wants_errors(const stages_t *s) {
    const project_t *project = project_of(s);
    bool is_asked = project->model.polish || ynode_get(project->model.node, "uncertainty");
    if (method_has(modes_find(project), METHOD_USERS_OWN) && !is_asked)
        return false;
    return search_has_residuals(project) && !search_is_sweep(project);
}

/* As far as the project shows; JSON may bring some too. */
static bool has_named_outputs(const project_t *project) {
    for (int i = 0; i < project->scan_count; i++)
        if (project->scans[i].output->kind == OUTPUT_VALUES)
            return true;
    return false;
}

static long errors_reserve(const stages_t *s) {
    if (subspace_least(&project_of(s)->model))
        return 0;
    long cost = jacobian_cost(s, SPACE_WHOLE);
    long wanted[] = {
        [UNCERTAINTY_LINEAR] = 1,
        [UNCERTAINTY_PROFILE] = PROFILE_PER_AXIS * (cost - 1) * cost,
        [UNCERTAINTY_POSTERIOR] = POSTERIOR * cost,
    };
    long for_outputs = project_of(s)->model.uncertainty != UNCERTAINTY_POSTERIOR &&
                               has_named_outputs(project_of(s))
                           ? 2 * cost
                           : 0;
    long discrete = jacobian_cost(s, SPACE_ALL) - jacobian_cost(s, SPACE_REAL);
    long for_neighbours = cost > 1 ? NEIGHBOURS_PER_AXIS * discrete : 0;
    long for_rivals = project_of(s)->model.fitted_count ? MAX_SUSPECTS : 0;
    return share_of_budget(
        s, wanted[project_of(s)->model.uncertainty] + for_outputs + for_neighbours + for_rivals,
        ERRORS_SHARE);
}

static long polish_reserve(const stages_t *s) {
    long jacobians = search_has_residuals(project_of(s)) ? POLISH : SCALAR_POLISH;
    if (method_has(modes_find(project_of(s)), METHOD_POLISHED))
        jacobians = SHORT_POLISH;
    return share_of_budget(s, jacobians * jacobian_cost(s, SPACE_REAL), POLISH_SHARE);
}

static long end_of(const stages_t *s, stage_t stage) {
    long budget = project_of(s)->model.budget;
    if (stage == STAGE_WARM)
        return s->setup.warm.count;
    if (!budget)
        return LONG_MAX;

    long end = s->setup.warm.free_count + budget;
    /* A fit in a subspace takes its own Jacobians, and another stage would begin them anew. */
    if (subspace_least(&project_of(s)->model) &&
        method_has(modes_find(project_of(s)), METHOD_NEEDS_RESIDUALS))
        return end;
    if (wants_errors(s) && stage < STAGE_JACOBIAN)
        end -=
            errors_reserve(s) + share_of_budget(s, jacobian_cost(s, SPACE_REAL) - 1, POLISH_SHARE);
    if (wants_repeats(s) && stage < STAGE_REPEATS)
        end -= repeats_reserve(project_of(s), budget);
    if (wants_polish(s) && stage < STAGE_POLISH)
        end -= polish_reserve(s);
    return (long)fmax((double)end,
                      (double)s->setup.warm.free_count + ceil(SEARCH_SHARE * (double)budget));
}

/* Where a search that is expected to be noisy gives way to the repeats, so that `limits.models`
 * does not end it on its luckiest draw. Its method is not told, and goes on as ever if that is
 * raised. */
static long end_for_repeats(const stages_t *s) {
    const project_t *project = project_of(s);
    long limit = project->limits.models;
    if (!limit || !wants_repeats(s) || search_has_residuals(project) ||
        !repeats_expect_chance(project))
        return LONG_MAX;
    return limit - repeats_reserve(project, limit);
}

/* Closing a stage. */

/* A local method knows where the bounds are, but not where models fail. One failure is a stray. */
static bool is_trapped(const stages_t *s, long asked) {
    const context_t *context = s->context;
    if (!method_has(s->method, METHOD_LOCAL) || context->gave_up ||
        context->findings.linearization.settled)
        return false;
    long last_round = (long)LAST_ROUND_PER_AXIS * context->space.count + LAST_ROUND_STEPS;
    return s->failures[1] > context->first_model && asked - s->failures[0] < last_round;
}

static void note_ending(stages_t *s, long asked, bool cut) {
    context_t *context = s->context;
    bool trapped = !cut && is_trapped(s, asked);
    context->findings.beside_failures = trapped;
    /* A polish that gives up leaves the result of the search before it standing. */
    s->gave_up = context->gave_up && s->stage == STAGE_MODE;
    s->reason = context->reason;
    context->findings.cut_short = cut;
    if (cut)
        err_set(&s->reason, "the budget of %ld models is spent", project_of(s)->model.budget);
    else if (trapped)
        err_set(&s->reason,
                "the search has ended beside models that fail or break a constraint, and better "
                "ones may lie along that edge; write it as 'min' or 'max', or use cmaes");
}

void stages_close(stages_t *s, long asked, bool cut) {
    findings_t *findings = &s->context->findings;
    if (s->stage != STAGE_MODE && s->stage != STAGE_POLISH)
        return;
    note_ending(s, asked, cut);
    s->has_yielded = asked >= end_for_repeats(s);
    if (s->stage == STAGE_POLISH)
        s->polished = true;

    if (s->run_best.values && !cut && s->stage == STAGE_MODE) {
        int same = findings_minimum_near(findings, &s->context->space, s->run_best.values);
        findings_add_minimum(findings, project_of(s), &s->run_best, same);
    }
    known_model_clear(&s->run_best);
}

/* Beginning one. */

/* Returns false if the stage has no models to spend. */
static bool begin(stages_t *s, stage_t stage, const method_t *method, const value_t *start,
                  long asked) {
    context_t *context = s->context;
    const project_t *project = context->project;
    long end = end_of(s, stage);
    long yields_at = stage == STAGE_MODE || stage == STAGE_POLISH ? end_for_repeats(s) : LONG_MAX;
    if (stage == STAGE_REPEATS && end_for_repeats(s) < LONG_MAX && project->limits.models < end)
        end = project->limits.models;
    if ((asked >= end || asked >= yields_at) && stage != STAGE_MODE)
        return false;
    end = end < asked ? asked : end;

    if (stage <= STAGE_JACOBIAN)
        findings_forget_errors(&context->findings);
    s->stage = stage;
    s->method = method;
    s->end = end < yields_at ? end : yields_at;
    space_kind_t kind = stage <= STAGE_MODE ? SPACE_ALL : SPACE_REAL;
    space_clear(&context->space);
    space_init(&context->space, &project->model, start,
               method_has(method, METHOD_HOLDS_CHEAP) ? SPACE_WHOLE : kind);
    context->population = modes_population(project);
    if (stage == STAGE_POLISH)
        context->population = method->population(project, context->space.count);
    context->least_population = context->population;
    if (!project->model.population && !method_has(method, METHOD_SWEEP | METHOD_LISTED))
        context->population = context_population(context);
    context->first_model = asked;
    context->allowance = end == LONG_MAX ? LONG_MAX : end - asked;
    context->gave_up = false;
    context->fd = -1;
    if (method_has(method, METHOD_SWEEP))
        err_set(&context->reason, "all models are done");
    else
        err_set(&context->reason, "the search has converged");
    return true;
}

/* Anywhere within the bounds; without them, around the best model. */
static bool restart(stages_t *s, long asked) {
    context_t *context = s->context;
    const project_t *project = context->project;
    long least = 2 * jacobian_cost(s, SPACE_ALL);
    bool has_budget = project->model.budget && end_of(s, STAGE_MODE) - asked > least;
    if (!method_has(s->method, METHOD_RESTARTS) || !has_budget || s->gave_up || s->has_yielded)
        return false;

    space_t around;
    space_init(&around, &project->model, best_of(s)->values, SPACE_ALL);
    double *x = xcalloc((size_t)around.count, sizeof *x);
    value_t *start = xcalloc((size_t)project->model.parameter_count, sizeof *start);
    for (int axis = 0; axis < around.count; axis++) {
        line_axis_t line = space_line(&around, axis);
        if (line.size == line.high - line.low)
            x[axis] = gsl_ran_flat(context->rng, line.low, line.high);
        else
            x[axis] = line.start + gsl_ran_gaussian(context->rng, line.size);
    }
    space_from_line(&around, x, start);
    begin(s, STAGE_MODE, s->method, start, asked);
    free(start);
    free(x);
    space_clear(&around);
    return true;
}

static bool begin_polish(stages_t *s, long asked) {
    const method_t *polisher = modes_polisher(project_of(s));
    return begin(s, STAGE_POLISH, polisher, best_of(s)->values, asked);
}

/* Whether the best model has left the point of the Jacobian behind. */
static bool jacobian_is_stale(const stages_t *s) {
    const linearization_t *linear = &s->context->findings.linearization;
    if (!linear->known)
        return true;
    double variance = linear->at.objective / (double)linear->at.residuals.count;
    double gain = linear->at.objective - best_of(s)->outcome.objective;
    return gain > CLEAR_GAIN * variance + OVER_BLUR * linear->blur + linear->leeway;
}

static bool begin_jacobian(stages_t *s, long asked) {
    findings_t *findings = &s->context->findings;
    if (!jacobian_is_stale(s))
        return false;
    if (jacobian_cost(s, SPACE_REAL) > 1)
        return begin(s, STAGE_JACOBIAN, &jacobian_method, best_of(s)->values, asked);
    findings_forget_errors(findings);
    rounding_set_noise(project_of(s), findings, &findings->best.outcome);
    linearization_set(&findings->linearization, project_of(s), findings->best.values,
                      &findings->best.outcome, NULL);
    return false;
}

/* They start at the point of the Jacobian. */
static bool begin_errors(stages_t *s, stage_t stage, const method_t *method, long asked) {
    const model_spec_t *model = &project_of(s)->model;
    const linearization_t *linear = &s->context->findings.linearization;
    value_t *start = xmemdup(linear->space.start, (size_t)model->parameter_count * sizeof *start);
    if (method_has(method, METHOD_HOLDS_CHEAP))
        outcome_fill_fitted(&linear->at, model, start);
    bool begun = begin(s, stage, method, start, asked);
    free(start);
    return begun;
}

static bool return_to_polish(stages_t *s, long asked) {
    bool has_models = end_of(s, STAGE_POLISH) - asked > 2 * jacobian_cost(s, SPACE_REAL);
    if (!jacobian_is_stale(s) || s->returns == MAX_RETURNS || !has_models)
        return false;
    s->returns++;
    findings_t *findings = &s->context->findings;
    if (!minima_share_valley(findings_analysis(findings, project_of(s)), best_of(s)))
        findings_add_minimum(findings, project_of(s), best_of(s), -1);
    linearization_clear(&findings->linearization);
    return begin_polish(s, asked);
}

/* A model that is no better to speak of must not become the best if it lies elsewhere, as at
 * another integer or in a rival minimum: the errors are not its own. */
static void keep_first_minimum(stages_t *s) {
    findings_t *findings = &s->context->findings;
    const analysis_t *a = findings_analysis(findings, project_of(s));
    const known_model_t *first = &findings->minima[0];
    if (analysis_rise(a, &best_of(s)->outcome) < -1 || minima_share_valley(a, best_of(s)))
        return;
    known_model_set(&findings->best, project_of(s), first->model, first->values, &first->outcome);
    findings->has_chosen_best = true;
}

/* The stages that go by the Jacobian. */
static bool next_of_errors(stages_t *s, long asked) {
    const project_t *project = project_of(s);
    findings_t *findings = &s->context->findings;
    if (s->stage < STAGE_PROBES || findings->minimum_count == 0)
        minima_settle(findings, project);
    else if (return_to_polish(s, asked))
        return true;
    else
        keep_first_minimum(s);

    analysis_t *a = findings_analysis(findings, project);
    uncertainty_t kind = project->model.uncertainty;
    if (s->stage < STAGE_PROBES && kind != UNCERTAINTY_POSTERIOR &&
        begin_errors(s, STAGE_PROBES, &probes_method, asked))
        return true;
    if (s->stage < STAGE_RIVALS)
        minima_suspect_cheap(a);
    if (s->stage < STAGE_RIVALS && a->suspect_count &&
        begin_errors(s, STAGE_RIVALS, &rivals_method, asked))
        return true;
    const method_t *method = kind == UNCERTAINTY_POSTERIOR ? &posterior_method : &profile_method;
    if (s->stage < STAGE_INTERVALS && (kind != UNCERTAINTY_LINEAR || profile_is_needed(a)) &&
        begin_errors(s, STAGE_INTERVALS, method, asked))
        return true;
    if (s->stage < STAGE_PASSED && a->suspect_count &&
        begin_errors(s, STAGE_PASSED, &rivals_method, asked))
        return true;
    return findings->leaders.count && analysis_calculator_noise(a) > MISLEADING_NOISE &&
           begin(s, STAGE_REPEATS, &repeats_method, best_of(s)->values, asked);
}

/* A search that has given way to the repeats for nothing goes on. */
static bool next_after_repeats(stages_t *s, long asked) {
    if (s->context->findings.leaders.draws > 0 || !s->has_yielded)
        return false;
    s->is_exact = true;
    s->has_yielded = false;
    leaders_clear(&s->context->findings.leaders);
    return begin(s, STAGE_MODE, modes_find(project_of(s)), best_of(s)->values, asked);
}

bool stages_next(stages_t *s, long asked) {
    if (s->stage == STAGE_NONE && s->setup.warm.count)
        return begin(s, STAGE_WARM, &warm_stage, NULL, asked);
    if (s->stage < STAGE_MODE) {
        const method_t *method = modes_find(project_of(s));
        return begin(s, STAGE_MODE, method, best_of(s)->values, asked);
    }
    if (!best_of(s)->values)
        return false;

    if (s->stage == STAGE_MODE && restart(s, asked))
        return true;
    if (s->stage == STAGE_MODE && wants_polish(s) && begin_polish(s, asked))
        return true;

    findings_t *findings = &s->context->findings;
    if (s->stage == STAGE_REPEATS)
        return next_after_repeats(s, asked);
    if (findings->leaders.count && !search_has_residuals(project_of(s)))
        return begin(s, STAGE_REPEATS, &repeats_method, best_of(s)->values, asked);
    if (!wants_errors(s) || findings->beside_failures || best_of(s)->outcome.breach > 0)
        return false;
    if (s->stage < STAGE_JACOBIAN && begin_jacobian(s, asked))
        return true;
    if (!findings->linearization.known || findings->linearization.subspace.fields)
        return false;
    return next_of_errors(s, asked);
}

bool stages_restart(stages_t *s, long asked) {
    if (s->stage <= STAGE_MODE)
        return begin(s, STAGE_MODE, modes_find(project_of(s)), best_of(s)->values, asked);
    if (s->stage == STAGE_REPEATS || (s->stage > STAGE_JACOBIAN && !jacobian_is_stale(s))) {
        s->stage--;
        return stages_next(s, asked);
    }
    s->stage = STAGE_POLISH;
    bool can_polish = jacobian_cost(s, SPACE_REAL) > 1;
    return (can_polish && begin_polish(s, asked)) || stages_next(s, asked);
}

bool stages_owe_polish(const stages_t *s) {
    return wants_polish(s) && !s->polished;
}
