#include "search/global/refinement.h"

#include <stdlib.h>

#include "linalg/vector.h"

/* In units of the lengths: with an emulator's Jacobian, and without. */
static const double FIRST_RADIUS = 0.7;
static const double BLIND_RADIUS = 0.5;
/* The noise that a calculator is assumed to have, which makes the differences long and robust.
 * Residuals that are not far above it are left to the polish. */
static const double ASSUMED_NOISE = 3e-6;
/* A known minimum is this one if the Jacobian foresees all but this share of the change to it. At
 * the end, curves that differ by the second share of the objective are the same. */
static const double FORESEEN = 0.2;
static const double ALIKE = 0.002;

static evaluation_t evaluation_of(const refinement_t *r, long model, const outcome_t *outcome) {
    evaluation_t evaluation = constraints_evaluation(&r->field->constraints, model, outcome);
    evaluation.carried_count = 0;
    return evaluation;
}

static void move(refinement_t *r, long model, const double *x, const outcome_t *outcome) {
    const context_t *context = r->field->context;
    space_from_unit(&context->space, x, r->field->values);
    known_model_set(&r->at, context->project, model, r->field->values, outcome);
}

refinement_t refinement_make(field_t *field, const start_t *start, int width) {
    refinement_t r = {.field = field, .lineage = start->lineage, .effort = start->effort};
    variable_t *variables = field_variables(field, start->x, start->lengths);
    descent_problem_t problem = constraints_problem(&field->constraints, variables);
    problem.is_squares = true;
    problem.radius = start->jacobian.entries ? FIRST_RADIUS : BLIND_RADIUS;
    problem.width = width;
    problem.is_impatient = !field->context->reproducible;
    problem.noise = fmax(ASSUMED_NOISE, field->context->project->model.noise);
    problem.guess = start->jacobian;
    evaluation_t known = {.objective = NAN};
    if (start->outcome) {
        move(&r, start->model, start->x, start->outcome);
        known = evaluation_of(&r, start->model, start->outcome);
    }
    r.descent = descent_create(&problem, start->x, &known);
    free(variables);
    return r;
}

void refinement_clear(refinement_t *r) {
    descent_destroy(r->descent);
    known_model_clear(&r->at);
}

void refinement_plan(refinement_t *r, double tolerance, int width) {
    double noise = ASSUMED_NOISE * r->at.outcome.residuals.size;
    descent_set_tolerance(r->descent, fmax(tolerance, noise * noise));
    descent_set_width(r->descent, width);
    r->count = descent_ask(r->descent);
    r->rounds++;

    descent_state_t state = descent_state(r->descent);
    if (state.jacobians > r->jacobians) {
        memmove(r->earlier + 1, r->earlier, (REFINEMENT_MEMORY - 1) * sizeof *r->earlier);
        r->earlier[0] = state.is_feasible ? state.at->objective : INFINITY;
        r->jacobians++;
    }
}

void refinement_propose(refinement_t *r, batch_t *batch) {
    r->first = batch->count;
    for (int k = 0; k < r->count; k++) {
        field_mark_tried(r->field, descent_point(r->descent, k));
        vec_copy(batch->dimensions, descent_point(r->descent, k), batch_add(batch));
    }
}

int refinement_hear(refinement_t *r, const batch_t *batch, int index) {
    if (refinement_has_point(r, index)) {
        evaluation_t evaluation =
            evaluation_of(r, batch_model(batch, index), &batch->outcomes[index]);
        descent_tell(r->descent, index - r->first, &evaluation);
    }
    int awaited = descent_awaits(r->descent);
    return awaited < 0 ? -1 : r->first + awaited;
}

const outcome_t *refinement_best(const refinement_t *r, const batch_t *batch) {
    const outcome_t *best = r->at.values ? &r->at.outcome : NULL;
    for (int k = r->first; k < r->first + r->count; k++)
        if (batch_succeeded(batch, k) && (!best || outcome_beats(&batch->outcomes[k], best)))
            best = &batch->outcomes[k];
    return best;
}

void refinement_follow(refinement_t *r, const batch_t *batch) {
    const sample_t *at = descent_state(r->descent).at;
    long index = at->id - batch_model(batch, 0);
    if (at->rows && index >= 0)
        move(r, at->id, at->x, &batch->outcomes[index]);
}

double refinement_pace(const refinement_t *r, double floor) {
    enum { SPAN = REFINEMENT_MEMORY - 1 };
    if (r->jacobians <= SPAN || r->at.outcome.breach > 0)
        return INFINITY;
    return log((r->earlier[SPAN] - floor) / (r->at.outcome.objective - floor)) / SPAN;
}

bool refinement_leads_to(const refinement_t *r, const known_model_t *minimum, bool at_end) {
    const space_t *space = &r->field->context->space;
    descent_state_t state = descent_state(r->descent);
    const sample_t *at = state.at;
    if (!state.jacobian.entries)
        return false;
    double *step = vec_new(space->count);
    space_to_unit(space, minimum->values, step);
    vec_add(space->count, -1, at->x, step);
    bool is_alike = true;
    for (int axis = 0; axis < space->count; axis++)
        is_alike = is_alike && (space_is_real(space, axis) || step[axis] == 0);

    double *foreseen = vec_new(state.jacobian.rows);
    matrix_apply(state.jacobian, AS_IS, step, foreseen);
    vec_add(at->residual_count, 1, at->rows, foreseen);
    double surprise = vec_distance(at->residual_count, minimum->outcome.residuals.fit, foreseen);
    double change = vec_distance(at->residual_count, minimum->outcome.residuals.fit, at->rows);
    double allowed = FORESEEN * change * change;
    if (at_end)
        allowed = change * change + ALIKE * at->objective + pow(30 * ASSUMED_NOISE * at->size, 2);
    free(foreseen);
    free(step);
    return is_alike && surprise * surprise <= allowed;
}
