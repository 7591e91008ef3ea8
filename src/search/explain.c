#include "search/explain.h"

#include <string.h>

static void give_up(context_t *context, const char *why) {
    context->gave_up = true;
    err_set(&context->reason, "%s", why);
}

static bool has_corners(const expr_t *expr) {
    const char *text = expr_text(expr);
    return strstr(text, "abs(") || strstr(text, "min(") || strstr(text, "max(");
}

/* A fit's verdict names the active constraints, so there this speaks only of those with corners. */
static void explain_edges(const descent_end_t *e) {
    const descent_state_t *end = &e->state;
    const constraints_t *c = e->constraints;
    buf_t active = {0};
    bool may_be_short = false, is_stepped = false;
    bool is_sure = end->status == DESCENT_CONVERGED; /* an output may have corners unseen */
    for (int k = 0; k < c->on_parameters + c->on_outputs; k++)
        if (end->multipliers[k] > 0) {
            buf_printf(&active, "%s'%s'", active.len ? " and " : "", expr_text(c->list[k]->expr));
            may_be_short = may_be_short || has_corners(c->list[k]->expr);
            is_sure = is_sure && k < c->on_parameters;
            is_stepped =
                is_stepped || (k >= c->on_parameters &&
                               findings_is_stepped(&e->context->findings, k - c->on_parameters));
        }
    if (is_stepped)
        err_set(&e->context->reason,
                "the search has ended at the edge of %s, and better models may lie along it; have "
                "the calculator print a margin in place of a flag or a count, or use cmaes",
                active.data);
    else if (may_be_short)
        err_set(&e->context->reason,
                "the search has ended at the edge of %s, and may stop short at a corner of abs, "
                "min or max; write a constraint for each term",
                active.data);
    else if (active.len > 0 && !e->problem->is_squares && !e->context->gave_up)
        err_set(&e->context->reason, "the search has %s at the edge of %s",
                is_sure ? "converged" : "ended", active.data);
    if (active.len > 0 && !e->problem->is_squares && !e->has_failures)
        e->context->findings.linearization.settled = true;
    buf_free(&active);
}

void explain_end(const descent_end_t *e) {
    const descent_state_t *end = &e->state;
    context_t *context = e->context;
    buf_t dead = {0};
    for (int axis = 0; end->is_fresh && axis < e->problem->count; axis++)
        if (end->differences->columns[axis].is_dead)
            buf_printf(&dead, "%s'%s'", dead.len ? ", " : "",
                       space_parameter(&context->space, axis)->name);

    bool is_stuck = false;
    for (int axis = 0; end->is_fresh && axis < e->problem->count; axis++)
        is_stuck = is_stuck || end->differences->columns[axis].step == 0;

    if (end->status == DESCENT_NO_START) {
        give_up(context, "no model near the start values had an objective; choose another start");
    } else if (!end->is_feasible && e->constraints->on_outputs > 0 && !e->has_feasible) {
        give_up(context, "no model has kept to the constraints on the output; check that they can "
                         "hold, or start from a model that keeps to them");
    } else if (!descent_has_room(e->problem, end->at->x) ||
               (is_stuck && context->project->model.constraint_count > 0)) {
        give_up(context, CONSTRAINTS_LEAVE_NO_ROOM);
    } else if (is_stuck) {
        give_up(context, "along some parameter, models fail on both sides; choose another start");
    } else if (end->status == DESCENT_FLAT) {
        give_up(context, "the objective does not respond to the parameters; check that the "
                         "calculator reads them, and prints enough digits");
    } else if (end->status == DESCENT_CREEPING) {
        give_up(context, "the search is creeping and has not converged; start nearer, or reduce "
                         "the correlation between the parameters");
    } else if (dead.len > 0) {
        context->gave_up = true;
        err_set(&context->reason,
                "the output does not respond to %s; check that the calculator reads it and prints "
                "enough digits, set 'delta', or choose another start",
                dead.data);
    } else if (end->is_fresh &&
               differences_resolution(end->differences, end->at->residual_count) < 1) {
        err_set(&context->reason,
                "the search has ended, but the output does not determine every parameter; make one "
                "a constant, %sor choose another start",
                end->at->noise > 1e-10 ? "have the calculator print more digits, " : "");
    } else if (end->status == DESCENT_STALLED && e->problem->is_squares) {
        err_set(&context->reason, "the search has ended, since no step gains any more");
    }
    if (!context->gave_up || end->status == DESCENT_CREEPING)
        explain_edges(e);
    buf_free(&dead);
}
