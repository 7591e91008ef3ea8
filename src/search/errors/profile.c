/* uncertainty: profile. Each end of each interval is where the objective, minimised over the other
 * parameters, has risen by as much as one error raises it in the linear fit.
 *
 * All ends are sought side by side. Each takes a Jacobian per round, from which it knows where the
 * other parameters belong, how high the profile is, and its slope; Newton's method on the root of
 * the rise, within a bracket, gives the next place. The linear errors give the first, so a nearly
 * linear fit needs one round. Where residuals are large the others' steps overshoot; an end that is
 * slow to settle measures by how much, and shortens them. */
#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "search/errors/methods.h"
#include "search/errors/whole.h"
#include "search/numeric/interval.h"
#include "search/numeric/vector.h"

/* The profile's height is believed if the others can gain less than this share of the rise; and an
 * end is found if they can gain less than the second, and it moves by less than the third of its
 * distance. */
static const double NEAR_VALLEY = 0.5;
static const double IN_VALLEY = 0.05;
static const double FOUND = 0.04;
/* The rise must then be right to within this share. */
static const double NEAR_RISE = 0.15;
/* Without a bracket the distance grows by at most this factor, and the end is open beyond so many
 * linear errors. */
static const double GROWTH = 3;
static const double OPEN = 1000;
/* Of the others' steps, in errors. */
static const double FIRST_RADIUS = 30;
static const double MAX_OVERSHOOT = 5;
enum { MAX_ROUNDS = 30, QUICK_ROUNDS = 3, MAX_FAILURES = 5 };

typedef struct {
    int axis;
    double side; /* 1 or -1 */
    double *x;
    double *anchor;          /* the last point that was in the valley, or was better than before */
    double anchor_objective; /* infinite once x has moved along the axis */
    double promised;  /* by the others' full step from the anchor, if that is all that x has moved;
                         else 0 */
    double taken;     /* the share of that step */
    double overshoot; /* of their full steps, as a factor */
    int failures;
    double inside, outside; /* distances from the minimum that bracket the end */
    int first;              /* of its points in the round; or -1 */
    double end;             /* NaN until it is found */
} chain_t;

typedef struct {
    batch_t batch;
    whole_t whole;
    jacobian_t jacobian;
    chain_t *chains;
    int chain_count, rounds;
    double *centre, *step, *step_low, *step_high;
} profile_t;

static double distance_of(const profile_t *p, const chain_t *c) {
    return c->side * (c->x[c->axis] - p->centre[c->axis]);
}

static double bound_of(const profile_t *p, const chain_t *c) {
    return c->side > 0 ? p->whole.high[c->axis] : p->whole.low[c->axis];
}

static void keep_inside(const profile_t *p, double *x) {
    for (int axis = 0; axis < p->batch.dimensions; axis++)
        x[axis] = interval_clamp(x[axis], p->whole.low[axis], p->whole.high[axis]);
}

/* Solves for the others, given the residuals. Returns their gain. */
static double solve_others(profile_t *p, const chain_t *c, const double *residuals) {
    for (int axis = 0; axis < p->batch.dimensions; axis++) {
        p->step_low[axis] = axis == c->axis ? 0 : fmin(0, p->whole.low[axis] - c->x[axis]);
        p->step_high[axis] = axis == c->axis ? 0 : fmax(0, p->whole.high[axis] - c->x[axis]);
    }
    double radius = FIRST_RADIUS * fmax(1, distance_of(p, c) / p->whole.sizes[c->axis]);
    return jacobian_large_step(&p->jacobian, residuals, p->whole.sizes, radius, p->step_low,
                               p->step_high, p->step);
}

static void retreat(const profile_t *p, chain_t *c) {
    for (int axis = 0; axis < p->batch.dimensions; axis++)
        c->x[axis] = (c->x[axis] + c->anchor[axis]) / 2;
    c->taken /= 2;
}

/* From the parabola through the anchor, its slope and this point. */
static void measure_overshoot(chain_t *c, double objective) {
    if (!(c->promised > 0))
        return;
    double gain = c->anchor_objective - objective;
    double curvature = (2 * c->promised * c->taken - gain) / (c->promised * c->taken * c->taken);
    c->overshoot = interval_clamp(curvature, 1, MAX_OVERSHOOT);
}

/* Half the profile's slope, away from the minimum, once `step` is the others'. */
static double find_slope(const profile_t *p, const chain_t *c, const double *residuals) {
    const double *column = jacobian_fit_column(&p->jacobian, c->axis);
    double slope = vector_dot(p->whole.rows, column, residuals);
    for (int axis = 0; axis < p->batch.dimensions; axis++)
        slope += p->step[axis] / c->overshoot *
                 vector_dot(p->whole.rows, column, jacobian_fit_column(&p->jacobian, axis));
    return c->side * slope;
}

static double next_distance(chain_t *c, double distance, double rise, double target, double slope) {
    *(rise < target ? &c->inside : &c->outside) = distance;
    double newton = distance + (sqrt(rise * target) - rise) / slope;
    /* Up a steep wall Newton's steps are short. */
    bool is_high = rise > GROWTH * target && 2 * newton > c->inside + distance;
    if (slope > 0 && !is_high && newton >= c->inside && newton <= c->outside)
        return fmin(newton, GROWTH * distance);
    return isfinite(c->outside) ? (c->inside + c->outside) / 2 : GROWTH * distance;
}

static void move_along(profile_t *p, chain_t *c, const double *residuals, double distance) {
    int n = p->batch.dimensions;
    vector_copy(n, c->x, c->anchor);
    vector_add(n, 1 / c->overshoot, p->step, c->anchor);

    c->anchor_objective = INFINITY;
    c->promised = 0;

    double before = c->x[c->axis];
    c->x[c->axis] = p->centre[c->axis] + c->side * distance;
    keep_inside(p, c->x);
    double *moved = xmemdup(residuals, (size_t)p->whole.rows * sizeof *moved);
    vector_add(p->whole.rows, c->x[c->axis] - before, jacobian_fit_column(&p->jacobian, c->axis),
               moved);
    double *unmoved_step = xmemdup(p->step, (size_t)n * sizeof *unmoved_step);
    solve_others(p, c, moved);
    vector_add(n, 1, p->step, c->x);
    vector_add(n, 1 / c->overshoot - 1, unmoved_step, c->x);
    free(unmoved_step);
    free(moved);
}

static void note_point(const profile_t *p, const chain_t *c, double rise) {
    context_t *context = p->batch.context;
    const parameter_t *parameter = space_parameter(&context->space, c->axis);
    double value = parameter->log ? exp(c->x[c->axis]) : c->x[c->axis];
    buf_printf(&context->findings.profiles, "%s %s %.4g\n", parameter->name,
               number_text(value).text, rise);
}

static void advance_chain(profile_t *p, chain_t *c) {
    const batch_t *b = &p->batch;
    bool failed = !whole_take_slopes(&p->whole, b, c->first, &p->jacobian);
    c->failures += failed;
    if (!failed)
        measure_overshoot(c, batch_objective(b, c->first));
    if (failed || batch_objective(b, c->first) > c->anchor_objective) {
        retreat(p, c);
        return;
    }
    const double *residuals = b->outcomes[c->first].residuals.fit;
    double target = p->whole.rises[c->axis] * pow(p->whole.covariance.student, 2);
    double promised = solve_others(p, c, residuals);
    double gain = promised / c->overshoot;
    bool is_slow = p->rounds > QUICK_ROUNDS && c->promised == 0;
    if (gain > (is_slow ? IN_VALLEY : NEAR_VALLEY) * target) {
        vector_copy(b->dimensions, c->x, c->anchor);
        c->anchor_objective = batch_objective(b, c->first);
        c->promised = promised;
        c->taken = 1 / c->overshoot;
        vector_add(b->dimensions, c->taken, p->step, c->x);
        return;
    }

    double rise =
        fmax(0, batch_objective(b, c->first) - gain - p->whole.covariance.linear->at.objective);
    if (gain < IN_VALLEY * fmax(target, rise))
        note_point(p, c, rise / target);
    double distance = distance_of(p, c);
    double next = next_distance(c, distance, rise, target, find_slope(p, c, residuals));
    /* A bracket from outside the valley may be wrong, and must not hold the end in. */
    if (gain > IN_VALLEY * target && fabs(rise - target) < gain)
        *(rise < target ? &c->inside : &c->outside) = rise < target ? 0 : INFINITY;

    bool is_there =
        fabs(next - distance) < FOUND * distance && fabs(rise - target) < NEAR_RISE * target;
    bool is_cornered = c->outside - c->inside < FOUND * distance / 4;
    bool has_no_end = c->x[c->axis] == bound_of(p, c) || distance > OPEN * p->whole.errors[c->axis];
    if (rise < target && has_no_end)
        c->end = bound_of(p, c);
    else if (gain < IN_VALLEY * target && (is_there || is_cornered))
        c->end = p->centre[c->axis] + c->side * next;
    else
        move_along(p, c, residuals, next);
}

static void publish(const profile_t *p, const chain_t *below, const chain_t *above) {
    context_t *context = p->batch.context;
    const parameter_t *parameter = space_parameter(&context->space, below->axis);
    spread_t *spreads = findings_spreads(&context->findings, context->project);
    spreads[context->space.varied[below->axis]] = (spread_t){
        .known = true,
        .value = NAN,
        .error = NAN,
        .low = fmax(parameter->min, parameter->log ? exp(below->end) : below->end),
        .high = fmin(parameter->max, parameter->log ? exp(above->end) : above->end),
    };
}

static void advance(void *state) {
    profile_t *p = state;
    batch_t *b = &p->batch;
    for (chain_t *c = p->chains; c < p->chains + p->chain_count; c++)
        if (c->first >= 0)
            advance_chain(p, c);
    long spent = b->first_model + b->count;
    batch_clear(b);

    p->rounds++;
    for (chain_t *c = p->chains; c < p->chains + p->chain_count; c++) {
        bool is_affordable = b->context->allowance - spent - b->count > b->dimensions;
        bool has_hope = p->rounds <= MAX_ROUNDS && c->failures < MAX_FAILURES;
        c->first = isnan(c->end) && has_hope && is_affordable ? b->count : -1;
        keep_inside(p, c->x);
        if (c->first >= 0)
            whole_propose_slopes(&p->whole, b, c->x);
        if (c->side > 0 && !isnan(c->end + c[-1].end))
            publish(p, c - 1, c);
    }
}

static void add_chain(profile_t *p, int axis, double side) {
    int n = p->batch.dimensions;
    chain_t *c = &p->chains[p->chain_count++];
    *c = (chain_t){
        .axis = axis,
        .side = side,
        .x = batch_vector(&p->batch),
        .anchor = batch_vector(&p->batch),
        .anchor_objective = INFINITY,
        .outside = INFINITY,
        .overshoot = 1,
        .first = -1,
        .end = NAN,
    };
    double room = fabs(bound_of(p, c) - p->centre[axis]);
    double distance = fmin(p->whole.covariance.student * p->whole.sizes[axis], room);
    vector_copy(n, p->centre, c->anchor);
    vector_copy(n, p->centre, c->x);
    vector_add(n, side * distance, p->whole.following + (size_t)axis * (size_t)n, c->x);
    if (distance == room)
        c->x[axis] = bound_of(p, c);
    if (room == 0)
        c->end = bound_of(p, c);
}

static void *profile_create(context_t *context, err_t *err) {
    (void)err;
    int n = context->space.count;
    profile_t *p = xcalloc(1, sizeof *p);
    p->batch = batch_make(context, space_from_line, advance);
    whole_init(&p->whole, &p->batch);
    jacobian_init(&p->jacobian, p->whole.rows, n, &p->batch.arena);
    double **vectors[] = {&p->centre, &p->step, &p->step_low, &p->step_high};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = batch_vector(&p->batch);
    space_to_line(&context->space, context->space.start, p->centre);

    p->chains = arena_calloc(&p->batch.arena, 2 * (size_t)n, sizeof *p->chains);
    for (int axis = 0; axis < n; axis++) {
        if (p->whole.errors[axis] > 0 && !covariance_is_blurred(&p->whole.covariance)) {
            add_chain(p, axis, -1);
            add_chain(p, axis, 1);
        }
    }
    return p;
}

static void profile_destroy(void *state) {
    profile_t *p = state;
    covariance_clear(&p->whole.covariance);
    batch_destroy(state);
}

const method_t profile_method = {
    .name = "profile",
    .traits = METHOD_HOLDS_CHEAP,
    .create = profile_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = profile_destroy,
};
