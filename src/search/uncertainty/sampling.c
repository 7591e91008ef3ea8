/* The posterior as a method of a search. */
#include <stdlib.h>

#include "infer/posterior.h"
#include "linalg/vector.h"
#include "search/uncertainty/methods.h"
#include "search/uncertainty/minima.h"
#include "search/uncertainty/whole.h"

typedef struct {
    whole_t whole;
    posterior_t *posterior; /* NULL if there is none to be had */
} sampling_t;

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
