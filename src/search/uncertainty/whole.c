#include "search/uncertainty/whole.h"

#include <float.h>

/* The step along a cheap parameter, which is exact, as a share of its error. */
static const double CHEAP_STEP = 1e-4;

void whole_init(whole_t *w, context_t *context, void (*advance)(void *)) {
    const space_t *space = &context->space;
    const linearization_t *linear = &context->findings.linearization;
    w->batch = batch_make(context, space_from_line, advance);
    w->analysis = findings_analysis(&context->findings, context->project);
    w->gradients = analysis_gradients(w->analysis, space);
    w->values =
        arena_calloc(&w->batch.arena, (size_t)space->model->parameter_count, sizeof(value_t));
    constraints_init(&w->constraints, context->project, space);
    err_t ignored;
    tree_init(&w->tree, context->project, NULL, 0, space->start, &ignored);

    /* The search has found which steps suit the calculator. */
    variable_t *variables = arena_own(&w->batch.arena, space_variables(space));
    for (int axis = 0, searched = 0; axis < space->count; axis++) {
        variable_t *v = &variables[axis];
        v->size = space_usual_size(space, axis);
        double error = analysis_error(w->analysis, matrix_column(w->gradients, axis));
        if (space_parameter(space, axis)->kind == PARAMETER_FITTED)
            v->step =
                fmax(CHEAP_STEP * fmin(error, v->size), 1e-9 * fabs(space_line(space, axis).start));
        else
            v->step = linear->columns[searched++].step;
    }
    w->function = constraints_problem(&w->constraints, variables);
    w->function.is_squares = true;
    w->function.noise = fmax(linear->at.noise, DBL_EPSILON);
}

void whole_destroy(void *state) {
    whole_t *w = state;
    constraints_clear(&w->constraints);
    matrix_free(&w->gradients);
    tree_clear(&w->tree);
    batch_destroy(state);
}

bool whole_locate(const whole_t *w, const value_t *values, const outcome_t *outcome, double *x) {
    const space_t *space = &w->batch.context->space;
    memcpy(w->values, values, (size_t)space->model->parameter_count * sizeof *values);
    outcome_fill_fitted(outcome, space->model, w->values);
    space_to_line(space, w->values, x);
    return space_shares_the_rest(space, values);
}

/* A constraint that is no inequality shows no way to its edge, so breaking it counts as failing. */
evaluation_t whole_evaluation(whole_t *w, const outcome_t *outcome) {
    constraints_t *c = &w->constraints;
    evaluation_t evaluation = constraints_evaluation(c, 0, outcome);
    for (int k = 0; k < c->on_outputs; k++)
        if (!c->list[c->on_parameters + k]->excess && evaluation.excess[k] > 0)
            evaluation.objective = NAN;
    return evaluation;
}

bool whole_allows(whole_t *w, const double *x) {
    err_t ignored;
    space_from_line(&w->batch.context->space, x, w->values);
    return tree_reset(&w->tree, w->values, &ignored) == TREE_READY;
}

long whole_end_round(whole_t *w) {
    batch_t *b = &w->batch;
    for (int k = 0; k < b->count; k++)
        w->analysis->failures +=
            isnan(b->outcomes[k].objective) && whole_allows(w, batch_point(b, k));
    long left = b->context->allowance - b->first_model - b->count;
    batch_clear(b);
    return left;
}
