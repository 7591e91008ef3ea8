/* The profile and the posterior as methods of a search. */
#include <stdlib.h>

#include "infer/posterior.h"
#include "infer/profile.h"
#include "linalg/vector.h"
#include "search/uncertainty/methods.h"
#include "search/uncertainty/minima.h"
#include "search/uncertainty/whole.h"

typedef struct {
    whole_t whole;
    profile_t *profile;
} profiling_t;

typedef struct {
    whole_t whole;
    posterior_t *posterior; /* NULL if there is none to be had */
} sampling_t;

/* The profile. */

static double from_line(const parameter_t *p, double x) {
    return p->periodic ? x : fmin(fmax(p->log ? exp(x) : x, p->min), p->max);
}

static void publish_profile(const profiling_t *s) {
    const whole_t *w = &s->whole;
    context_t *context = w->batch.context;
    const space_t *space = &context->space;
    estimate_t *intervals = findings_intervals(&context->findings, context->project);
    for (int axis = 0; axis < space->count; axis++) {
        double low = profile_end(s->profile, axis, -1);
        double high = profile_end(s->profile, axis, 1);
        if (isnan(low) || isnan(high))
            continue;
        estimate_t *e = &intervals[space->varied[axis]];
        e->low = from_line(space_parameter(space, axis), low);
        e->high = from_line(space_parameter(space, axis), high);
        e->error = (e->high - e->low) / 2;
    }

    int count;
    const profile_mark_t *marks = profile_marks(s->profile, &count);
    buf_free(&context->findings.profiles);
    for (int k = 0; k < count; k++) {
        const parameter_t *p = space_parameter(space, marks[k].variable);
        buf_printf(&context->findings.profiles, "%s %s %.4g\n", p->name,
                   number_text(from_line(p, marks[k].x)).text, marks[k].rise);
    }
}

static void advance_profile(void *state) {
    profiling_t *s = state;
    whole_t *w = &s->whole;
    batch_t *b = &w->batch;
    for (int k = 0; k < b->count; k++) {
        evaluation_t evaluation = whole_evaluation(w, &b->outcomes[k]);
        profile_tell(s->profile, k, &evaluation);
    }
    int count = profile_ask(s->profile, whole_end_round(w));
    for (int k = 0; k < count; k++)
        vec_copy(b->dimensions, profile_point(s->profile, k), batch_add(b));
    publish_profile(s);
    for (int k = 0; count == 0 && k < 2 * b->dimensions; k++) {
        const double *dip = profile_dip(s->profile, k / 2, k % 2 ? 1 : -1);
        if (dip) {
            space_from_line(&b->context->space, dip, w->values);
            analysis_suspect(w->analysis, w->values);
        }
    }
}

static bool is_on_bound(const space_t *space, int axis) {
    return parameter_bound_reached(space_parameter(space, axis),
                                   space->start[space->varied[axis]].number) != NULL;
}

/* One on its bound that has no slope there, as a scatter that is added in quadrature has none at 0.
 * Were it not cheap, it would cost too much to find that it has no effect farther out either. */
static bool is_level_on_bound(const analysis_t *a, int axis) {
    double *gradient = vec_new(a->unknowns);
    analysis_parameter_gradient(a, a->whole.varied[axis], gradient);
    bool is_level = !(analysis_error(a, gradient) < space_usual_size(&a->whole, axis));
    free(gradient);
    return is_level && is_on_bound(&a->whole, axis) &&
           space_parameter(&a->whole, axis)->kind == PARAMETER_FITTED;
}

/* Where nothing was counted and nothing is expected, the likelihood has a slope and no curvature.
 */
static bool has_empty_bin(const analysis_t *a) {
    for (const block_t *b = a->blocks.items; b < a->blocks.items + a->blocks.scan_count; b++)
        for (size_t k = 0; b->data.law.follows_curve && k < b->count; k++)
            if (b->data.measured[b->points[k]] == 0)
                return true;
    return false;
}

static bool needs_profile(const analysis_t *a, int axis) {
    return is_on_bound(&a->whole, axis) && (has_empty_bin(a) || is_level_on_bound(a, axis));
}

bool profile_is_needed(const analysis_t *a) {
    for (int axis = 0; axis < a->whole.count; axis++)
        if (needs_profile(a, axis))
            return true;
    return false;
}

static void *create_profile(context_t *context, err_t *err) {
    (void)err;
    profiling_t *s = xcalloc(1, sizeof *s);
    whole_t *w = &s->whole;
    whole_init(w, context, advance_profile);
    const analysis_t *a = w->analysis;
    double *x = batch_vector(&w->batch);
    double *move = arena_own(&w->batch.arena, vec_new(a->unknowns));
    space_to_line(&context->space, context->space.start, x);
    s->profile = profile_create(&w->function, x, a->linear->at.objective);

    for (int axis = 0; axis < context->space.count && !analysis_is_blurred(a); axis++) {
        const double *gradient = matrix_column(w->gradients, axis);
        bool is_wanted =
            context->project->model.uncertainty == UNCERTAINTY_PROFILE || needs_profile(a, axis);
        if (is_level_on_bound(a, axis)) {
            vec_fill(context->space.count, 0, x);
            x[axis] = space_usual_size(&context->space, axis) / 2;
            profile_add(s->profile, axis, covariance_mean_rise(a->covariance), x);
            continue;
        }
        if (!is_wanted || !(analysis_error(a, gradient) > 0))
            continue;
        /* The others follow as the objective has them, whose weights need not be the noise's. */
        allowance_t more = analysis_allowance(a, (gradient_t){.by_parameters = gradient});
        double rise = covariance_rise(a->covariance, gradient) * pow(more.factor * more.student, 2);
        covariance_follow(a->covariance, gradient, true, move);
        matrix_apply(w->gradients, TRANSPOSED, move, x);
        vec_scale(context->space.count, sqrt(rise), x);
        profile_add(s->profile, axis, rise, x);
    }
    return s;
}

static void adopt_for_profile(void *state, long model, const value_t *values, outcome_t *outcome) {
    (void)model;
    profiling_t *s = state;
    whole_t *w = &s->whole;
    double *x = vec_new(w->batch.dimensions);
    if (!isnan(outcome->objective) && outcome->breach == 0 && whole_locate(w, values, outcome, x))
        profile_adopt(s->profile, x, outcome->objective);
    free(x);
}

static void destroy_profile(void *state) {
    profile_destroy(((profiling_t *)state)->profile);
    whole_destroy(state);
}

const method_t profile_method = {
    .name = "profile",
    .traits = METHOD_HOLDS_CHEAP | METHOD_FOLLOWS_EDGES,
    .create = create_profile,
    .ask = batch_ask,
    .tell = batch_tell,
    .adopt = adopt_for_profile,
    .destroy = destroy_profile,
};

/* The posterior. */

/* The priors themselves are rows of the problem. What is left are the constraints, and that a
 * prior's density is on its own scale, which need not be the parameter's. */
static double log_prior(void *state, const double *x) {
    whole_t *w = state;
    const space_t *space = &w->batch.context->space;
    if (space->model->constraint_count > 0 && !whole_allows(w, x))
        return -INFINITY;
    double sum = 0;
    for (int axis = 0; axis < space->count; axis++) {
        const parameter_t *p = space_parameter(space, axis);
        if (p->prior.s > 0 && p->prior.log != p->log)
            sum += p->log ? x[axis] : -log(x[axis]);
    }
    return sum;
}

static void publish_draws(whole_t *w, matrix_t draws) {
    context_t *context = w->batch.context;
    findings_t *findings = &context->findings;
    int vars = w->tree.vars.count;
    matrix_t table = matrix_new(draws.columns, vars + findings->outputs.count);
    for (int k = 0; k < draws.columns; k++) {
        err_t ignored;
        space_from_line(&context->space, matrix_column(draws, k), w->values);
        tree_reset(&w->tree, w->values, &ignored);
        tree_print_vars(&w->tree);
        buf_printf(&findings->samples, "%s\n", w->tree.vars_json);
        if (analysis_unwrap(&context->space, matrix_column(draws, k), w->values))
            tree_reset(&w->tree, w->values, &ignored);
        for (int i = 0; i < vars; i++) {
            value_t value = w->tree.vars.items[i].value;
            MATRIX_AT(table, k, i) = value.text ? NAN : value.number;
        }
        for (int i = 0; i < findings->outputs.count; i++)
            MATRIX_AT(table, k, vars + i) = MATRIX_AT(draws, w->batch.dimensions + i, k);
    }
    estimate_t *intervals = findings_intervals(findings, context->project);
    for (int i = 0; i < table.columns; i++)
        intervals[i] = estimate_of_draws(table.rows, matrix_column(table, i));
    matrix_free(&table);
}

static void advance_posterior(void *state) {
    sampling_t *s = state;
    whole_t *w = &s->whole;
    batch_t *b = &w->batch;
    if (!s->posterior)
        return;
    for (int k = 0; k < b->count; k++) {
        evaluation_t evaluation = whole_evaluation(w, &b->outcomes[k]);
        posterior_tell(s->posterior, k, &evaluation);
    }
    int count = posterior_ask(s->posterior, whole_end_round(w));
    for (int k = 0; k < count; k++)
        vec_copy(b->dimensions, posterior_point(s->posterior, k), batch_add(b));

    const posterior_result_t *result = posterior_result(s->posterior);
    if (count > 0 || result->draws.columns == 0)
        return;
    findings_t *findings = &b->context->findings;
    findings->posterior = result->check;
    /* Along a valley that is level as far as the Jacobian shows, a false end would go unseen. */
    if (covariance_has_valley(w->analysis->covariance))
        findings->posterior.held = false;
    for (int i = 0; i < findings->outputs.count; i++)
        if (result->is_rough[i])
            strings_add_once(&findings->bent_outputs, findings->outputs.items[i]);
    publish_draws(w, result->draws);
}

static void *create_posterior(context_t *context, err_t *err) {
    (void)err;
    sampling_t *s = xcalloc(1, sizeof *s);
    whole_t *w = &s->whole;
    whole_init(w, context, advance_posterior);
    const analysis_t *a = w->analysis;
    const findings_t *findings = &context->findings;
    /* A surrogate smooths the calculator's noise away, but not if that is as large as the rise. */
    double rise = covariance_mean_rise(a->covariance);
    if (!(rise > a->linear->blur) || context->space.count == 0)
        return s;

    matrix_t minima = {context->space.count, 1, batch_matrix(&w->batch, POSTERIOR_MAX_MINIMA)};
    space_to_line(&context->space, context->space.start, minima.entries);
    for (; minima.columns < findings->minimum_count && minima.columns < POSTERIOR_MAX_MINIMA;
         minima.columns++) {
        const known_model_t *rival = &findings->minima[minima.columns];
        if (rival->outcome.objective - findings->best.outcome.objective > HOPELESS_RISE * rise ||
            rival->outcome.breach > 0 ||
            !whole_locate(w, rival->values, &rival->outcome, matrix_column(minima, minima.columns)))
            break;
    }

    /* The scales follow the parameters in every model, and so are no terms here. */
    row_block_t *blocks = arena_calloc(&w->batch.arena, (size_t)a->blocks.count, sizeof *blocks);
    for (int i = 0; i < a->blocks.count; i++)
        blocks[i] = (row_block_t){.first = a->terms[i].first, .count = a->terms[i].count};
    s->posterior = posterior_create(&(posterior_problem_t){
        .function = w->function,
        .log_prior = log_prior,
        .context = w,
        .rows = (int)a->blocks.rows,
        .weights = arena_own(&w->batch.arena, analysis_inverse_noises(a)),
        .noise = analysis_correlation(a),
        .block_count = a->blocks.count,
        .blocks = blocks,
        .outputs = findings->outputs.count,
        .minima = minima,
        .rng = context->rng,
    });
    return s;
}

static void adopt_for_posterior(void *state, long model, const value_t *values,
                                outcome_t *outcome) {
    (void)model;
    sampling_t *s = state;
    whole_t *w = &s->whole;
    double *x = vec_new(w->batch.dimensions);
    if (s->posterior && !isnan(outcome->objective) && whole_locate(w, values, outcome, x)) {
        evaluation_t evaluation = whole_evaluation(w, outcome);
        posterior_adopt(s->posterior, x, &evaluation);
    }
    free(x);
}

static void destroy_posterior(void *state) {
    sampling_t *s = state;
    if (s->posterior)
        posterior_destroy(s->posterior);
    whole_destroy(state);
}

const method_t posterior_method = {
    .name = "posterior",
    .traits = METHOD_HOLDS_CHEAP | METHOD_FOLLOWS_EDGES,
    .create = create_posterior,
    .ask = batch_ask,
    .tell = batch_tell,
    .adopt = adopt_for_posterior,
    .destroy = destroy_posterior,
};
