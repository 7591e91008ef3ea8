#include "search/passes.h"

#include <float.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "search/pins.h"
#include "util/interval.h"

/* Of the prior's deviation: the most that a difference moves an element, and the relative error
 * that a column may have. To keep to that in spite of noise, it may go up to NOISY_DIFFERENCE. */
static const double DIFFERENCE = 0.02;
static const double NOISY_DIFFERENCE = 0.4;
/* A Jacobian is taken again if the noise calls for differences that are so many times as long. */
static const double MUCH_LONGER = 3;
/* In z: the longest difference without noise, and the largest size of a direction. */
static const double LONGEST_DIFFERENCE = 3;
static const double LARGEST_SIZE = 30;
/* Below this tolerance, less of the rest may show. With 0, fields end up whole. */
static const double USUAL_TOLERANCE = 0.01;
/* So many tolerances may be gained in each direction before the Jacobian is due again. By default
 * it has then been taken no farther from the minimum than a draw from the posterior lies. */
static const double LEEWAY = 100;
static const double LEAST_LEEWAY = 1e-3;
/* Of the leeway: how much of its promise a fit that has converged may fall short of. */
static const double SHORTFALL = 0.1;
/* Steps creep if so many rounds of them gain less than this share of the leeway. */
enum { ROUNDS_OF_PACE = 4 };
static const double SLOW_PACE = 0.1;
/* A pass that cannot be the last has a tolerance of 1 in chi-square, or of this share of what the
 * rest adds. */
static const double ROUGH_SHARE = 0.1;
/* What the rest of a field should add to chi-square after the first pass, and its share of the
 * prior's variance. They are taken to fall with the square of the modes, and with the modes. */
static const double AIMED_EFFECT = 2;
static const double AIMED_VARIANCE = 0.045;
/* A pinned descent goes on from one that has found the residuals straight enough for a step. */
static const double PINNED_RADIUS = 2;
enum { SCOUTING_MODES = 12, SCOUTING_PROBES = 4 };
/* In Jacobians. A smaller budget has no models to spare for scouting. */
enum { SCOUTING_BUDGET = 3 };
/* Besides its differences, the first round has the start and two probes for noise. */
enum { FIRST_EXTRAS = 3 };
enum { FEWEST_MODES = 16, MOST_AFTER_SCOUTING = 36, MOST_GROWTH = 4, MAX_PASSES = 20 };

struct passes {
    context_t *context;
    constraints_t *constraints;
    bool stays;
    int count;
    int *modes;   /* per array, for the next pass */
    double noise; /* of the residuals, where 1 is that of chi-square; infinite if none responds */
    double *line;

    /* Of this pass. */
    subspace_t subspace;
    bool is_scouting, has_jacobian;
    bool is_coarse;    /* it cannot be the last: it has too few modes, or too short differences */
    double rest;       /* what the rest of the fields is expected to add to chi-square */
    double unit;       /* what 1 of chi-square is in the objective */
    matrix_t jacobian; /* in the subspace, for pinned descents */
    double linearized_at, leeway; /* the objective at the last Jacobian; see linearization_t */
    int rounds;                   /* of steps since then */
    double earlier;               /* the objective when the pace was last judged */
    pins_t pins;
    bool pins_are_due; /* the next descent is of this pass too */

    /* Of this descent. Its point x is origin + basis x on the line. */
    matrix_t basis, guess;
    double *origin, *start;
    variable_t *variables;
    bool is_aside, is_pinned;
    double promised; /* the objective to which its first full step would lead; NaN before that */
};

static const space_t *space_of(const passes_t *p) {
    return &p->context->space;
}

static const reduced_t *end_of_fields(const passes_t *p) {
    return p->subspace.fields + p->subspace.field_count;
}

const double *passes_to_line(passes_t *p, const double *x) {
    matrix_apply(p->basis, AS_IS, x, p->line);
    vec_add(p->basis.rows, 1, p->origin, p->line);
    return p->line;
}

static void find_excess(void *passes, const double *x, double *excess) {
    passes_t *p = passes;
    constraints_on_parameters(p->constraints, passes_to_line(p, x), excess);
}

/* Posing a descent. */

static double largest_move(const passes_t *p, const reduced_t *f, int direction) {
    return vec_largest(f->array->count,
                       matrix_column(p->subspace.basis, direction) + f->first_axis);
}

static double step_along(const passes_t *p, const reduced_t *f, int direction) {
    const parameter_t *first = space_parameter(space_of(p), f->first_axis);
    double largest = largest_move(p, f, direction);
    if (first->delta && first->log)
        return log1p(first->delta / exp(space_line(space_of(p), f->first_axis).start)) / largest;
    if (first->delta)
        return first->delta / largest;
    double by_deviation = f->reach / largest;
    double gain = direction >= f->first + f->count - f->probes ? f->inflation : 1;
    return fmax(fmin(DIFFERENCE * by_deviation, LONGEST_DIFFERENCE),
                fmin(gain * p->noise / DIFFERENCE, NOISY_DIFFERENCE * by_deviation));
}

/* Moves the origin's elements so far inside their bounds that all differences stay there. Returns
 * whether it had to. */
static bool make_room(passes_t *p) {
    bool has_moved = false;
    for (const reduced_t *f = p->subspace.fields; f < end_of_fields(p); f++) {
        double longest = 0;
        for (int j = f->first; j < f->first + f->count; j++)
            longest = fmax(longest, step_along(p, f, j) * largest_move(p, f, j));
        for (int axis = f->first_axis; axis < f->first_axis + f->array->count; axis++) {
            line_axis_t line = space_line(space_of(p), axis);
            double room = fmin(longest, (line.high - line.low) / 2);
            double inside = interval_clamp(p->origin[axis], line.low + room, line.high - room);
            has_moved = has_moved || inside != p->origin[axis];
            p->origin[axis] = inside;
        }
    }
    return has_moved;
}

static variable_t mode_variable(const passes_t *p, const reduced_t *f, int direction) {
    const double *moves = matrix_column(p->subspace.basis, direction) + f->first_axis;
    double deviation = space_parameter(space_of(p), f->first_axis)->prior.s;
    double mean = vec_norm(f->array->count, moves) / sqrt(f->array->count);
    return (variable_t){
        .low = -INFINITY,
        .high = INFINITY,
        .size = fmin(deviation / mean, LARGEST_SIZE),
        .step = step_along(p, f, direction),
    };
}

/* Sets the variables of the basis, and splits the point in `origin` into the start and the rest.
 * The variable of a pin, or of a parameter that is in no field, is its value on the line. */
static void place_variables(passes_t *p) {
    variable_t *of_axes = space_variables(space_of(p));
    free(p->variables);
    free(p->start);
    p->variables = xcalloc((size_t)p->basis.columns, sizeof *p->variables);
    p->start = vec_new(p->basis.columns);
    const reduced_t *f = p->subspace.fields;
    int j = 0;
    for (int axis = 0; axis < p->basis.rows;) {
        if (f == end_of_fields(p) || axis < f->first_axis) {
            p->variables[j] = of_axes[axis];
            p->start[j++] = p->origin[axis++];
            continue;
        }
        for (; j < f->first + f->count; j++)
            p->variables[j] = mode_variable(p, f, j);
        axis += (f++)->array->count;
    }
    for (int k = 0; k < p->pins.count; k++, j++) {
        int axis = p->pins.axes[k];
        double size = space_parameter(space_of(p), axis)->prior.s * sqrt(p->pins.count);
        p->variables[j] = (variable_t){of_axes[axis].low, of_axes[axis].high, .size = size};
        p->start[j] = p->origin[axis];
    }
    matrix_apply(p->basis, AS_IS, p->start, p->line);
    vec_add(p->basis.rows, -1, p->line, p->origin);
    free(of_axes);
}

/* Modes that the slots have room for cost no time. */
static void begin_pass(passes_t *p, const known_model_t *from) {
    context_t *context = p->context;
    const model_spec_t *model = &context->project->model;
    int least = subspace_least(model);
    p->is_scouting = p->count++ == 0 && !from->values && context_width(context) < least &&
                     context->allowance >= (long)SCOUTING_BUDGET * least;
    int room = context_width(context) - least - FIRST_EXTRAS;
    int *modes = xcalloc((size_t)model->array_count, sizeof *modes);
    for (int i = 0; i < model->array_count; i++) {
        int affordable = room > 0 ? FIRST_MODES + room / model->array_count : 0;
        modes[i] = p->is_scouting ? SCOUTING_MODES : (int)fmax(p->modes[i], affordable);
    }
    subspace_clear(&p->subspace);
    p->subspace = subspace_make(context->project, space_of(p),
                                from->values ? from->values : space_of(p)->start, modes,
                                p->is_scouting ? SCOUTING_PROBES : PROBES, context->rng);
    free(modes);
    p->has_jacobian = false;
    p->pins.count = 0;
    bool has_moved = make_room(p);
    p->is_aside = has_moved && from->values;
    /* The way back from a start that has been moved is not among the directions. */
    p->is_coarse = p->is_scouting || (has_moved && !from->values);
}

const double *passes_pose(passes_t *p, const known_model_t *from, descent_problem_t *problem) {
    space_to_line(space_of(p), from->values ? from->values : space_of(p)->start, p->origin);
    p->is_pinned = p->pins_are_due;
    p->pins_are_due = p->is_aside = false;
    p->promised = NAN;
    if (!p->is_pinned)
        begin_pass(p, from);
    matrix_free(&p->basis);
    p->basis = matrix_clone(p->subspace.basis);
    matrix_free(&p->guess);
    if (p->is_pinned) {
        p->guess = matrix_clone(p->jacobian);
        pins_apply(&p->pins, &p->subspace, space_of(p), sqrt(p->unit), &p->basis, &p->guess);
    }
    place_variables(p);

    problem->count = p->basis.columns;
    problem->variables = p->variables;
    problem->find_excess = find_excess;
    problem->context = p;
    problem->stays = !p->is_pinned && (p->stays || p->is_aside);
    problem->guess = p->guess;
    problem->radius = p->is_pinned ? PINNED_RADIUS : 0;
    problem->resolution = problem->step_tolerance = 0;
    return p->start;
}

bool passes_are_aside(const passes_t *p) {
    return p->is_aside;
}

/* Differences that go with the trials are of use only in a subspace that is to stay. */
void passes_adjust(const passes_t *p, descent_t *descent) {
    int width = context_width(p->context);
    if (p->has_jacobian && (p->is_coarse || p->is_pinned))
        width = (int)fmin(width, p->basis.columns);
    descent_set_width(descent, width);
    double tolerance = p->context->project->model.tolerance;
    if (p->is_coarse)
        tolerance = fmax(tolerance, fmax(1, ROUGH_SHARE * p->rest));
    descent_set_tolerance(descent, tolerance * p->unit);
}

/* Judging a Jacobian. */

/* Makes the probes stand for all the rest, in whatever is not a prior. In the data that holds on
 * average. For each element it is known exactly how much of its variance the modes leave. */
static void inflate(const reduced_t *f, linearization_t *l) {
    int data = l->subspace.data_rows, rows = l->fit.rows;
    int end = f->first + f->count, first_probe = end - f->probes;
    for (int j = first_probe; j < end; j++) {
        vec_scale(data, f->inflation, matrix_column(l->fit, j));
        vec_scale(data, f->inflation, matrix_column(l->values, j));
        vec_scale(l->values.rows - rows, f->inflation, matrix_column(l->values, j) + rows);
    }
    matrix_t basis = l->subspace.basis;
    for (int axis = f->first_axis; axis < f->first_axis + f->array->count; axis++) {
        double rest = pow(space_parameter(&l->space, axis)->prior.s, 2), probed = 0;
        for (int j = f->first; j < first_probe; j++)
            rest -= pow(MATRIX_AT(basis, axis, j), 2);
        for (int j = first_probe; j < end; j++)
            probed += pow(MATRIX_AT(basis, axis, j), 2);
        for (int j = first_probe; j < end && probed > 0; j++)
            MATRIX_AT(basis, axis, j) *= sqrt(fmax(rest, 0) / probed);
    }
}

/* The chi-square that a field's rest is expected to add, beyond what the modes can make up for. */
static double effect_of_rest(const passes_t *p, const reduced_t *f, matrix_t fit) {
    matrix_t modes = matrix_clone(fit);
    for (const reduced_t *any = p->subspace.fields; any < end_of_fields(p); any++)
        vec_fill(any->probes * fit.rows, 0,
                 matrix_column(modes, any->first + any->count - any->probes));
    matrix_t probes = matrix_new(fit.rows, f->probes);
    for (int k = 0; k < f->probes; k++)
        vec_copy(p->subspace.data_rows, matrix_column(fit, f->first + f->count - 1 - k),
                 matrix_column(probes, k));

    matrix_t shifts = qr_least_squares(modes, probes, DBL_EPSILON * fit.rows, NULL);
    matrix_t made_up = matrix_product(modes, AS_IS, shifts, AS_IS);
    double left = vec_distance(fit.rows * f->probes, probes.entries, made_up.entries);
    matrix_free(&made_up);
    matrix_free(&shifts);
    matrix_free(&probes);
    matrix_free(&modes);
    return left * left / p->unit;
}

/* As a share of the prior's. The probes must have been inflated. */
static double variance_of_rest(const reduced_t *f, const linearization_t *l) {
    double deviation = space_parameter(&l->space, f->first_axis)->prior.s;
    const double *probes = matrix_column(l->subspace.basis, f->first + f->count - f->probes);
    return pow(vec_norm(f->probes * l->subspace.basis.rows, probes) / deviation, 2) /
           f->array->count;
}

static bool is_ignored(const reduced_t *f, const linearization_t *l) {
    int rows = l->fit.rows;
    for (int j = f->first; j < f->first + f->count; j++) {
        const double *column = matrix_column(l->values, j);
        if (vec_largest(l->subspace.data_rows, column) > 0 ||
            vec_largest(l->values.rows - rows, column + rows) > 0)
            return false;
    }
    return true;
}

static bool are_steps_short(const passes_t *p, const reduced_t *f) {
    int last = f->first + f->count - 1;
    return step_along(p, f, f->first) > MUCH_LONGER * p->variables[f->first].step ||
           step_along(p, f, last) > MUCH_LONGER * p->variables[last].step;
}

static void judge_field(passes_t *p, const reduced_t *f, linearization_t *l) {
    const model_spec_t *model = &p->context->project->model;
    bool ignored = is_ignored(f, l);
    if (ignored)
        p->noise = INFINITY;
    if (are_steps_short(p, f)) {
        p->is_coarse = true;
        return;
    }
    if (ignored && !p->is_scouting) {
        p->context->gave_up = true;
        err_set(&p->context->reason,
                "the output does not respond to '%s'; check that the calculator reads it and "
                "prints enough digits, or set 'delta'",
                f->array->name);
    }
    if (f->probes == 0)
        return;
    int *modes = &p->modes[f->array - model->arrays];
    double strictness = interval_clamp(model->tolerance / USUAL_TOLERANCE, DBL_MIN, 1);
    double effect = effect_of_rest(p, f, l->fit);
    p->rest += effect;
    effect /= strictness;
    if (p->is_scouting) {
        double factor = fmax(sqrt(effect / AIMED_EFFECT), variance_of_rest(f, l) / AIMED_VARIANCE);
        *modes = (int)interval_clamp(ceil(factor * f->modes), FEWEST_MODES, MOST_AFTER_SCOUTING);
        return;
    }
    /* With more than 1 for each probe the data would fix those, as they cannot fix all the rest.
     * And the effect must be less than chi-square scatters by chance. */
    double most = fmin(f->probes, sqrt(2 * l->subspace.data_rows));
    if (effect > most) {
        *modes = (int)(f->modes * interval_clamp(sqrt(effect / most), 2, MOST_GROWTH));
        p->is_coarse = true;
    }
}

void passes_take_jacobian(passes_t *p, descent_t *descent) {
    findings_t *findings = &p->context->findings;
    const project_t *project = p->context->project;
    linearization_t *l = &findings->linearization;
    l->subspace = subspace_copy(&p->subspace);
    /* The priors' factor says so exactly, even if the data have no deviations. */
    p->unit = pow(l->at.residuals.gains[project->scan_count], 2);
    l->leeway = fmax(LEAST_LEEWAY, LEEWAY * project->model.tolerance * l->fit.columns) * p->unit;
    findings->noise = fmax(findings->noise, DBL_EPSILON); /* no later pass probes for it */
    p->noise = fmax(p->noise, l->at.noise * l->at.residuals.size / sqrt(p->unit));
    p->has_jacobian = true;
    p->rest = p->rounds = 0;
    p->leeway = l->leeway;
    p->earlier = p->linearized_at = l->at.objective;
    p->promised = NAN;

    for (const reduced_t *f = p->subspace.fields; f < end_of_fields(p); f++) {
        inflate(f, l);
        /* The prior alone determines them, which would otherwise pass for a fit. */
        for (int j = f->first; j < f->first + f->count; j++)
            l->columns[j].error = 0;
    }
    for (const reduced_t *f = p->subspace.fields; f < end_of_fields(p); f++)
        judge_field(p, f, l);
    /* It is too coarse for errors, even if a limit ends the search. */
    if (p->is_scouting)
        linearization_clear(l);
    passes_adjust(p, descent);
}

/* Ending a descent. */

/* As a guess has it: without the rows of the constraints on the variables. */
static void keep_jacobian(passes_t *p, const descent_state_t *state) {
    int residuals = state->at->residual_count, on_outputs = p->constraints->on_outputs;
    matrix_free(&p->jacobian);
    p->jacobian = matrix_new(residuals + on_outputs, state->jacobian.columns);
    for (int j = 0; j < p->jacobian.columns; j++) {
        const double *column = matrix_column(state->jacobian, j);
        vec_copy(residuals, column, matrix_column(p->jacobian, j));
        vec_copy(on_outputs, column + state->jacobian.rows - on_outputs,
                 matrix_column(p->jacobian, j) + residuals);
    }
}

/* A pass that has gained more than the leeway cannot be the last either. Steps by its outworn
 * Jacobian can creep on for long, where the next pass makes the same way at once. */
static bool is_creeping(passes_t *p, double objective) {
    if (++p->rounds % ROUNDS_OF_PACE != 0)
        return false;
    bool is_slow = p->earlier - objective < SLOW_PACE * p->leeway;
    p->earlier = objective;
    return is_slow && (p->is_coarse || p->linearized_at - objective > p->leeway);
}

bool passes_interrupt(passes_t *p, const descent_t *descent, int count) {
    descent_state_t state = descent_state(descent);
    if (!p->has_jacobian)
        return false;
    if (isnan(p->promised))
        p->promised = state.at->objective - state.promise;

    if (p->is_aside) {
        space_to_line(space_of(p), p->context->findings.linearization.space.start, p->line);
        pins_add(&p->pins, &p->subspace, space_of(p), p->line, true);
        p->pins_are_due = true;
    }
    for (int k = 0; k < count && state.is_stepping && !p->pins_are_due; k++)
        p->pins_are_due = pins_add(&p->pins, &p->subspace, space_of(p),
                                   passes_to_line(p, descent_point(descent, k)), false);
    if (p->pins_are_due && !p->is_pinned)
        keep_jacobian(p, &state);
    return p->pins_are_due || p->stays || !state.is_stepping || is_creeping(p, state.at->objective);
}

/* A descent by updates nearly always ends by stalling, so the fit is judged by what the Jacobian
 * has promised and the steps have not gained. */
bool passes_go_on(passes_t *p, descent_state_t *end, const known_model_t *at) {
    linearization_t *l = &p->context->findings.linearization;
    end->is_fresh = false;
    if (!p->has_jacobian || p->pins_are_due)
        return p->has_jacobian;
    double gain = p->linearized_at - at->outcome.objective;
    double allowed = p->stays ? INFINITY : SHORTFALL * p->leeway;
    bool is_short = at->outcome.objective - p->promised > allowed;
    if (p->is_coarse || gain > p->leeway || (is_short && gain > allowed)) {
        end->status = DESCENT_CREEPING;
        return p->count < MAX_PASSES;
    }

    l->promise = l->at.objective - p->promised;
    l->settled = !p->stays && !is_short && end->status != DESCENT_BLOCKED;
    if (end->status != DESCENT_BLOCKED)
        end->status = is_short ? DESCENT_STALLED : DESCENT_CONVERGED;
    if (is_short)
        l->leeway = 0;
    else if (!p->context->gave_up && p->rest > p->context->project->model.tolerance)
        err_set(&p->context->reason,
                "the search has converged, but for about %.1g of chi-square in the fields' finer "
                "patterns; a smaller tolerance fits more of those",
                p->rest);
    return false;
}

passes_t *passes_create(context_t *context, constraints_t *constraints, bool stays) {
    const model_spec_t *model = &context->project->model;
    if (!subspace_least(model))
        return NULL;
    passes_t *p = xcalloc(1, sizeof *p);
    *p = (passes_t){
        .context = context,
        .constraints = constraints,
        .stays = stays,
        .modes = xcalloc((size_t)model->array_count, sizeof(int)),
        .origin = vec_new(context->space.count),
        .line = vec_new(context->space.count),
    };
    for (int i = 0; i < model->array_count; i++)
        p->modes[i] = FIRST_MODES;
    return p;
}

void passes_destroy(passes_t *p) {
    if (!p)
        return;
    subspace_clear(&p->subspace);
    matrix_free(&p->jacobian);
    matrix_free(&p->guess);
    matrix_free(&p->basis);
    free(p->pins.axes);
    free(p->variables);
    free(p->start);
    free(p->origin);
    free(p->line);
    free(p->modes);
    free(p);
}
