/* The modes least-squares and local, which are one descent of solve/ each, with the residuals and
 * without; and the stage that takes a Jacobian after another mode.
 *
 * What a descent cannot do is done here: looking around start values that fail, leaping off a
 * plateau, sliding along an edge that is not smooth, and beginning anew from a better model that it
 * has passed by. With fields, search/passes.h says in which directions each descent goes, and when
 * the next begins. */
#include <float.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "search/batch.h"
#include "search/constraints.h"
#include "search/effort.h"
#include "search/explain.h"
#include "search/passes.h"
#include "search/slide.h"
#include "util/interval.h"
#include "util/text.h"

/* Of each parameter's value. A smaller one gives more digits for more models. */
static const double STEP_TOLERANCE = 1e-5;
/* See differences_resolution. These are for ending at the calculator's digits, for errors that are
 * right to a fraction of a per cent, and for errors that are right to some per cent. */
static const double FULL_RESOLUTION = 1e4;
static const double ENOUGH_RESOLUTION = 300;
static const double LEAST_RESOLUTION = 30;

/* Round r around a start that fails goes NEAREST * GROWTH^r of a parameter's size. Faster growth
 * needs fewer rounds, but may jump over a narrow region in which the calculator works. */
static const double NEAREST = 0.01;
static const double GROWTH = 3;
enum { MAX_ESCAPES = 4 };

/* A parameter is on a plateau if doubling it changes the residuals by less than this share of them.
 * A larger one rescues more fits, and spends more models on parameters that are merely weak. */
static const double PLATEAU = 1e-3;
/* Each costs a model. A parameter without effect is more often too large than too small. */
enum { HALVINGS = 12, DOUBLINGS = 3 };

/* Another model is better than a descent's end if it gains so many times what the noise can, and
 * this share of the variance of a residual. */
static const double OVER_BLUR = 6;
static const double LEAST_GAIN = 1e-3;
/* Where steps fail but differences gain, as in a corner, it would begin anew without end. */
enum { MAX_NEW_BEGINNINGS = 10 };

/* Of an objective that is no chi-square. With more axes, a slide would take thousands of models. */
static const double SLIDE_TOLERANCE = 1e-4;
enum { MOST_SLIDING = 12 };

typedef struct {
    batch_t batch;
    constraints_t constraints;
    descent_problem_t problem;
    variable_t *variables;
    passes_t *passes; /* NULL without fields */
    descent_t *descent;
    bool stays;
    bool is_descending; /* the round is the descent's */
    int jacobians;      /* of the descent, that the findings have had */
    int escapes, new_beginnings;
    long weighed;   /* the model at which the tolerance has been worked out */
    long began_at;  /* the last model from which it has begun anew */
    bool has_leapt; /* from the descent's end */
    slide_t slide;
    bool is_sliding;
    known_model_t at; /* the descent's point */
    known_model_t lowest;
    double output_noise; /* relative; of the outputs in constraints, once one has been broken */
    bool has_failures;   /* that no inequality on the parameters accounts for */
    value_t *values;
    double *line;
} descending_t;

static context_t *context_of(const descending_t *s) {
    return s->batch.context;
}

static bool is_aside(const descending_t *s) {
    return s->passes && passes_are_aside(s->passes);
}

static void remember(descending_t *s, known_model_t *known, int index) {
    space_from_line(&context_of(s)->space, batch_point(&s->batch, index), s->values);
    known_model_set(known, context_of(s)->project, batch_model(&s->batch, index), s->values,
                    &s->batch.outcomes[index]);
}

/* An output may have fewer digits than the curves. Differences must suit those, if it matters. */
static evaluation_t evaluation_of(descending_t *s, long model, const outcome_t *outcome) {
    const findings_t *findings = &context_of(s)->findings;
    const constraints_t *c = &s->constraints;
    for (int k = 0; outcome->breach > 0 && s->problem.is_squares && k < c->on_outputs; k++) {
        const expr_t *expr = c->list[c->on_parameters + k]->expr;
        bool matters = outcome->excess[k] > 0 && !findings_is_stepped(findings, k);
        for (int i = 0; matters && i < expr_name_count(expr); i++)
            s->output_noise =
                fmax(s->output_noise,
                     findings_output_noise(findings, &outcome->residuals, expr_name(expr, i).name));
    }
    evaluation_t evaluation = constraints_evaluation(&s->constraints, model, outcome);
    evaluation.noise = fmax(evaluation.noise, s->output_noise);
    return evaluation;
}

static const double *on_line(descending_t *s, const double *x) {
    return s->passes ? passes_to_line(s->passes, x) : x;
}

/* From `at`, or else from the start values. */
static void begin_descent(descending_t *s) {
    context_t *context = context_of(s);
    space_to_line(&context->space, s->at.values ? s->at.values : context->space.start, s->line);
    s->problem.noise = fmax(s->problem.noise, context->findings.noise);
    s->problem.width = context_width(context);
    const double *x = s->passes ? passes_pose(s->passes, &s->at, &s->problem) : s->line;
    evaluation_t known = {.objective = NAN};
    if (s->at.values && !is_aside(s))
        known = evaluation_of(s, s->at.model, &s->at.outcome);
    descent_destroy(s->descent);
    s->descent = descent_create(&s->problem, x, &known);
    s->is_descending = true;
    s->has_leapt = false;
    s->jacobians = 0;
}

static void move_to(descending_t *s, const known_model_t *model) {
    known_model_set(&s->at, context_of(s)->project, model->model, model->values, &model->outcome);
}

static void adjust(descending_t *s) {
    if (s->passes) {
        passes_adjust(s->passes, s->descent);
        return;
    }
    descent_set_width(s->descent, context_width(context_of(s)));
    if (s->problem.is_squares && s->lowest.values && s->lowest.model != s->weighed) {
        s->weighed = s->lowest.model;
        s->problem.tolerance = effort_tolerance(context_of(s)->project, &s->lowest.outcome);
        descent_set_tolerance(s->descent, s->problem.tolerance);
    }
}

/* Takes the descent's next round. A limit may end the search at any time, so the findings get each
 * Jacobian. */
static void descend(descending_t *s) {
    batch_t *b = &s->batch;
    findings_t *findings = &context_of(s)->findings;
    adjust(s);
    int count = descent_ask(s->descent);
    descent_state_t state = descent_state(s->descent);
    for (int k = 0; k < b->count && !is_aside(s); k++)
        if (state.at->rows && state.at->id == batch_model(b, k))
            remember(s, &s->at, k);
    if (state.is_fresh && (state.jacobians > s->jacobians || count == 0)) {
        s->jacobians = state.jacobians;
        findings->noise = fmax(findings->noise, state.differences->noise);
        linearization_set(&findings->linearization, context_of(s)->project, s->at.values,
                          &s->at.outcome, s->descent);
        if (s->passes)
            passes_take_jacobian(s->passes, s->descent);
    }
    if (s->passes && passes_interrupt(s->passes, s->descent, count))
        count = 0;
    batch_clear(b);
    for (int k = 0; k < count; k++)
        vec_copy(b->dimensions, on_line(s, descent_point(s->descent, k)), batch_add(b));
    s->is_descending = count > 0;
}

/* Two models on each axis that is of no field, ever farther out. */
static void escape(descending_t *s, const double *start) {
    double distance = NEAREST * pow(GROWTH, ++s->escapes);
    for (int axis = 0; axis < s->batch.dimensions; axis++) {
        const space_t *space = &context_of(s)->space;
        const array_t *array = space_parameter(space, axis)->array;
        if (array && subspace_is_field(space->model, array))
            continue;
        line_axis_t line = space_line(space, axis);
        for (int side = 1; side >= -1; side -= 2)
            batch_add_along(
                &s->batch, start, axis,
                interval_clamp(start[axis] + side * distance * line.size, line.low, line.high));
    }
}

/* Where a parameter hardly matters, as a decay rate that is far too high, the Jacobian says nothing
 * about where it belongs. So other magnitudes are tried. */
static void leap(descending_t *s, const descent_state_t *end) {
    const double *x = end->at->x;
    s->has_leapt = true;
    for (int axis = 0; axis < s->batch.dimensions; axis++) {
        const variable_t *v = &s->variables[axis];
        double effect =
            end->differences->columns[axis].slope * differences_scale(end->differences, axis, x);
        if (effect > PLATEAU * sqrt(end->at->objective))
            continue;
        for (int power = -HALVINGS; power <= DOUBLINGS; power++) {
            double value = v->is_relative ? ldexp(x[axis], power) : x[axis] + power * M_LN2;
            if (value != x[axis] && value >= v->low && value <= v->high)
                batch_add_along(&s->batch, x, axis, value);
        }
    }
}

/* Whether it has ended at a constraint on outputs whose slopes do not show the way. */
static bool needs_slide(const descending_t *s, const descent_state_t *end) {
    const findings_t *findings = &context_of(s)->findings;
    bool is_barred = false, is_at_edge = false;
    for (int k = 0; k < s->constraints.on_outputs && s->lowest.values; k++) {
        is_at_edge = is_at_edge || end->multipliers[s->constraints.on_parameters + k] > 0;
        if (findings_is_stepped(findings, k))
            is_barred = is_barred ||
                        findings->constraints_seen[k].least_breaking < s->lowest.outcome.objective;
    }
    bool is_stationary = s->problem.is_squares && end->status == DESCENT_CONVERGED;
    bool is_short = (is_barred && !is_stationary) || (is_at_edge && end->has_met_corner);
    return is_short && !s->slide.centre && !s->passes && s->lowest.outcome.breach == 0 &&
           s->batch.dimensions <= MOST_SLIDING;
}

static void slide(descending_t *s) {
    double tolerance = s->problem.is_squares ? s->problem.tolerance
                                             : SLIDE_TOLERANCE * fabs(s->lowest.outcome.objective);
    if (s->is_sliding) {
        slide_advance(&s->slide, &s->batch, tolerance);
    } else {
        space_to_line(&context_of(s)->space, s->lowest.values, s->line);
        slide_begin(&s->slide, &s->batch, s->variables, s->line, &s->lowest.outcome);
    }
    s->is_sliding = s->batch.count > 0;
}

static bool has_passed_by_better(const descending_t *s, const descent_state_t *end) {
    if (!s->lowest.values || !s->at.values)
        return s->lowest.values != NULL;
    if (s->passes || !end->at->rows)
        return false;
    double variance = end->at->objective / fmax(1, end->at->residual_count);
    double gain = end->at->objective - s->lowest.outcome.objective;
    return s->problem.is_squares && s->lowest.outcome.breach == 0 &&
           s->lowest.model != s->began_at && s->new_beginnings < MAX_NEW_BEGINNINGS &&
           gain > s->problem.tolerance + fmax(OVER_BLUR * end->blur, LEAST_GAIN * variance);
}

static bool is_unaccounted_failure(descending_t *s, int index) {
    if (batch_succeeded(&s->batch, index))
        return false;
    double *excess = vec_new(s->constraints.on_parameters);
    constraints_on_parameters(&s->constraints, batch_point(&s->batch, index), excess);
    bool is_inside = true;
    for (int k = 0; k < s->constraints.on_parameters; k++)
        is_inside = is_inside && !(excess[k] > 0);
    free(excess);
    return is_inside;
}

static bool is_lowest(const descending_t *s, const outcome_t *outcome) {
    return isfinite(outcome->objective) &&
           (!s->lowest.values || outcome_beats(outcome, &s->lowest.outcome));
}

static int hear(void *state, int index) {
    descending_t *s = state;
    batch_t *b = &s->batch;
    s->has_failures = s->has_failures || is_unaccounted_failure(s, index);
    if (is_lowest(s, &b->outcomes[index]))
        remember(s, &s->lowest, index);
    if (!s->is_descending)
        return batch_awaits_most(b, 0);
    evaluation_t evaluation = evaluation_of(s, batch_model(b, index), &b->outcomes[index]);
    descent_tell(s->descent, index, &evaluation);
    return descent_awaits(s->descent);
}

static void hear_late(void *state, long model, const value_t *values, outcome_t *outcome) {
    descending_t *s = state;
    if (is_lowest(s, outcome))
        known_model_set(&s->lowest, context_of(s)->project, model, values, outcome);
}

static void advance(void *state) {
    descending_t *s = state;
    batch_t *b = &s->batch;
    if (s->is_sliding)
        slide(s);
    if (s->is_sliding)
        return;
    if (!s->is_descending)
        batch_clear(b);
    if (!s->descent)
        begin_descent(s);

    do {
        if (s->is_descending)
            descend(s);
        if (s->is_descending)
            return;
        descent_state_t end = descent_state(s->descent);
        if (end.status == DESCENT_CANCELLED)
            return;
        if (s->passes && passes_go_on(s->passes, &end, &s->at)) {
            begin_descent(s);
        } else if (s->stays) {
            return;
        } else if (has_passed_by_better(s, &end)) {
            s->began_at = s->lowest.model;
            s->new_beginnings++;
            move_to(s, &s->lowest);
            begin_descent(s);
        } else if (!s->at.values && s->escapes < MAX_ESCAPES) {
            escape(s, on_line(s, end.at->x));
        } else if (needs_slide(s, &end)) {
            slide(s);
        } else if (end.is_fresh && !s->has_leapt) {
            leap(s, &end);
        } else {
            bool has_feasible = s->lowest.values && s->lowest.outcome.breach == 0;
            explain_end(&(descent_end_t){context_of(s), &s->constraints, &s->problem, end,
                                         has_feasible, s->has_failures});
            return;
        }
    } while (b->count == 0);
}

static void *create(context_t *context, bool is_squares, bool stays) {
    const space_t *space = &context->space;
    descending_t *s = xcalloc(1, sizeof *s);
    s->batch = batch_make(context, space_from_line, advance);
    s->batch.hear = hear;
    s->batch.hear_late = hear_late;
    s->began_at = s->weighed = -1;
    s->values =
        arena_calloc(&s->batch.arena, (size_t)space->model->parameter_count, sizeof(value_t));
    s->line = batch_vector(&s->batch);
    s->variables = arena_own(&s->batch.arena, space_variables(space));
    for (int axis = 0; !is_squares && axis < space->count; axis++)
        s->variables[axis].size = space_line(space, axis).size;

    constraints_init(&s->constraints, context->project, space);
    s->problem = constraints_problem(&s->constraints, s->variables);
    s->problem.is_squares = is_squares;
    s->problem.stays = s->stays = stays;
    s->problem.is_impatient = !context->reproducible;
    s->problem.noise = fmax(space->model->noise, stays ? DBL_EPSILON : 0);
    s->problem.step_tolerance = STEP_TOLERANCE;
    s->problem.resolution = space->model->tolerance > 0 ? ENOUGH_RESOLUTION : FULL_RESOLUTION;
    if (stays)
        s->problem.resolution = LEAST_RESOLUTION;

    const known_model_t *best = &context->findings.best;
    if (best->values && isfinite(best->outcome.objective) &&
        space_distance(space, best->values, space->start) == 0)
        move_to(s, best);
    if (is_squares)
        s->passes = passes_create(context, &s->constraints, stays);
    return s;
}

static void destroy(void *state) {
    descending_t *s = state;
    descent_destroy(s->descent);
    passes_destroy(s->passes);
    constraints_clear(&s->constraints);
    known_model_clear(&s->at);
    known_model_clear(&s->lowest);
    batch_destroy(state);
}

static void *least_squares_create(context_t *context, err_t *err) {
    (void)err;
    return create(context, true, false);
}

static void *local_create(context_t *context, err_t *err) {
    (void)err;
    return create(context, false, false);
}

static void *jacobian_create(context_t *context, err_t *err) {
    (void)err;
    return create(context, true, true);
}

static int least_squares_check(const project_t *project, err_t *err) {
    const model_spec_t *model = &project->model;
    if (!project->measured)
        return location_fail(
            project_model_location(project, "mode"), err,
            "least-squares needs a scan with a measured 'file'; add one, or use mode local");

    bool own_objective = model->objective && !streq(expr_text(model->objective), "rfactor");
    if (model->maximize || own_objective) {
        const char *key = model->maximize ? "goal" : "objective";
        return location_fail(project_model_location(project, key), err,
                             "least-squares minimises the R-factor and nothing else; remove this, "
                             "or use mode local");
    }

    for (int i = 0; i < project->scan_count; i++) {
        const scan_t *scan = &project->scans[i];
        if (scan->intensity && scan->rfactor == RFACTOR_ABSOLUTE)
            return location_fail(
                ynode_get(scan->node, "rfactor")->location, err,
                "the absolute R-factor is no sum of squares; choose another, or use mode local");
    }
    return 0;
}

/* The models of a Jacobian. */
static long least_squares_width(const project_t *project, int dimensions) {
    return subspace_least(&project->model) ? FIRST_MODES : dimensions;
}

const method_t least_squares_method = {
    .name = "least-squares",
    .traits = METHOD_NEEDS_RESIDUALS | METHOD_LOCAL | METHOD_FOLLOWS_EDGES,
    .check = least_squares_check,
    .population = method_one_at_a_time,
    .width = least_squares_width,
    .create = least_squares_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = destroy,
};

const method_t local_method = {
    .name = "local",
    .traits = METHOD_LOCAL | METHOD_RESTARTS | METHOD_FOLLOWS_EDGES,
    .population = method_one_at_a_time,
    .create = local_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = destroy,
};

const method_t jacobian_method = {
    .name = "Jacobian",
    .traits = METHOD_FOLLOWS_EDGES,
    .create = jacobian_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = destroy,
};
