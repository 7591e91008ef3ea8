#include "search/slide.h"

#include <gsl/gsl_sort.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "util/interval.h"

/* The first deviation, in units of the variables' sizes. */
static const double FIRST_SIGMA = 0.1;
/* Generations, for each axis and two more: in all, and in a row without a better model. */
enum { GENERATIONS = 20, PATIENCE = 6 };

static int generation_size(const batch_t *b) {
    return (int)fmax(strategy_usual_lambda(b->dimensions), context_width(b->context));
}

static void propose(slide_t *s, batch_t *b) {
    strategy_resize(&s->strategy, generation_size(b), &b->arena);
    for (int k = 0; k < s->strategy.lambda; k++) {
        double *x = batch_add(b);
        strategy_sample(&s->strategy, b->context->rng, k, x);
        for (int j = 0; j < b->dimensions; j++)
            x[j] = interval_clamp(s->centre[j] + s->sizes[j] * x[j], s->variables[j].low,
                                  s->variables[j].high);
    }
}

void slide_begin(slide_t *s, batch_t *b, const variable_t *variables, const double *x,
                 const outcome_t *outcome) {
    *s = (slide_t){
        .variables = variables,
        .centre = batch_vector(b),
        .sizes = batch_vector(b),
        .best = outcome_rank(outcome),
        .generations_left = GENERATIONS * (b->dimensions + 2),
    };
    vec_copy(b->dimensions, x, s->centre);
    for (int j = 0; j < b->dimensions; j++)
        s->sizes[j] = fmin(fmax(variables[j].size, variables[j].is_relative ? fabs(x[j]) : 0),
                           variables[j].high - variables[j].low);
    strategy_init(&s->strategy, b->dimensions, &b->arena);
    strategy_begin(&s->strategy, generation_size(b), FIRST_SIGMA, &b->arena);
    propose(s, b);
}

void slide_advance(slide_t *s, batch_t *b, double tolerance) {
    double *ranks = vec_new(b->count);
    size_t *ranking = xcalloc((size_t)b->count, sizeof *ranking);
    for (int k = 0; k < b->count; k++)
        ranks[k] = batch_succeeded(b, k) ? outcome_rank(&b->outcomes[k]) : INFINITY;
    gsl_sort_index(ranking, ranks, 1, (size_t)b->count);
    strategy_learn(&s->strategy, ranking);

    s->idle_generations = ranks[ranking[0]] < s->best - tolerance ? 0 : s->idle_generations + 1;
    s->best = fmin(s->best, ranks[ranking[0]]);
    bool is_over = ranks[ranking[b->count / 2]] <= s->best + tolerance ||
                   s->idle_generations > PATIENCE * (b->dimensions + 2) ||
                   --s->generations_left == 0;
    free(ranking);
    free(ranks);
    batch_clear(b);
    if (!is_over)
        propose(s, b);
}
