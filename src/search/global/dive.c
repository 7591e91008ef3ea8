#include "search/global/dive.h"

#include <stdlib.h>

#include "search/numeric/edged.h"
#include "search/numeric/vector.h"

/* Distances are in units of the survey's lengths. */
static const double FIRST_RADIUS = 0.7;
static const double DIFFERENCE_STEP = 0.003;
static const double LONGEST_DIFFERENCE = 0.1;
static const double LEAST_RADIUS = 1e-7;
static const double TRIAL_FACTOR = 3;
static const double POOR_RATIO = 0.25;
static const double GOOD_RATIO = 0.6;

/* Differences are due after a step with a ratio below this; or after more than so many updates,
 * once a step gains less than that share. */
static const double STALE_RATIO = 0.1;
enum { FREE_UPDATES = 3 };
static const double CRAWL = 0.1;

/* A model is near the noise if its squares are below this many times what the noise gives, and
 * below this share of the curves' own. */
static const double NEAR_NOISE = 10;
static const double SMALL_MISFIT = 0.25;

/* It ends when a step promises less than this share of the objective: in a minimum that may be the
 * best, as it is within CONTENDER of that, and in any other. */
static const double FINE_GAIN = 0.002;
static const double COARSE_GAIN = 0.04;
static const double CONTENDER = 1.5;
/* Residuals below this share of the curves are left to the polish. */
static const double EXACT = 1e-5;
enum { MAX_TRIALS = 3, MAX_STEPS = 60 };

/* A known minimum is this one if the Jacobian foresees all but this share of the change to it. */
static const double FORESEEN = 0.1;

static context_t *context_of(const dive_t *d) {
    return d->survey->field->context;
}

static int dimensions(const dive_t *d) {
    return d->survey->field->dimensions;
}

static double *slopes_of(const dive_t *d, int axis) {
    return d->slopes + (size_t)axis * (size_t)(d->rows + d->edges);
}

static bool moves_along(const dive_t *d, int axis) {
    return space_is_real(&context_of(d)->space, axis);
}

void dive_init(dive_t *d, survey_t *survey) {
    size_t n = (size_t)survey->field->dimensions;
    int edges = survey->field->context->project->model.output_constraint_count;
    *d = (dive_t){
        .survey = survey,
        .edges = edges,
        .x = xcalloc(n, sizeof(double)),
        .axes = xcalloc(n, sizeof(int)),
        .prices = xcalloc((size_t)edges, sizeof(double)),
        .margins = xcalloc((size_t)edges, sizeof(double)),
    };
}

void dive_clear(dive_t *d) {
    outcome_clear(&d->outcome);
    free(d->x);
    free(d->axes);
    free(d->slopes);
    free(d->prices);
    free(d->margins);
}

/* Neighbouring residuals differ by their noise, whatever else is wrong with them. */
bool dive_is_near_noise(const residuals_t *r) {
    double squares = 0;
    double roughness = 0;
    for (size_t row = 1; row + 1 < r->count - r->passengers; row++) {
        squares += pow(r->fit[row], 2);
        roughness += pow(r->fit[row - 1] - 2 * r->fit[row] + r->fit[row + 1], 2) / 6;
    }
    bool is_small = squares < SMALL_MISFIT * r->size * r->size;
    return is_small && squares < NEAR_NOISE * roughness;
}

static void move(dive_t *d, long model, const double *x, const outcome_t *outcome) {
    outcome_clear(&d->outcome);
    d->outcome = outcome_copy(outcome, context_of(d)->project);
    d->model = model;
    d->fresh = false;
    vector_copy(dimensions(d), x, d->x);
    if (dive_is_near_noise(&d->outcome.residuals))
        d->effort = DIVE_THOROUGH;
}

void dive_begin(dive_t *d, member_t *from, effort_t effort) {
    from->effort = effort;
    d->effort = effort;
    move(d, from->model, from->x, &from->outcome);
    d->rows = (int)d->outcome.residuals.count;
    free(d->slopes);
    d->slopes = xcalloc((size_t)dimensions(d) * (size_t)(d->rows + d->edges), sizeof(double));
    d->phase = DIVE_STEPPING;
    d->radius = FIRST_RADIUS;
    d->measured = false;
    d->objective_when_fresh = INFINITY;
    d->steps = 0;
    for (int edge = 0; edge < d->edges; edge++)
        d->prices[edge] = d->margins[edge] = 0;
    for (int axis = 0; axis < dimensions(d); axis++)
        if (moves_along(d, axis) && !survey_slopes(d->survey, d->x, axis, slopes_of(d, axis)))
            d->phase = DIVE_DIFFERING;
    d->updates = 0;
}

static double merit(const dive_t *d, const outcome_t *outcome) {
    double sum = isnan(outcome->objective) ? INFINITY : outcome->objective;
    for (int edge = 0; outcome->excess && edge < d->edges; edge++)
        sum += d->prices[edge] * fmax(outcome->excess[edge], 0);
    return sum;
}

/* The change of the residuals and the excesses on the way to a point, less the foreseen one. The
 * caller frees it. */
static double *unforeseen(const dive_t *d, const double *x, const outcome_t *there) {
    double *change = xcalloc((size_t)d->rows + (size_t)d->edges, sizeof *change);
    for (int row = 0; row < d->rows; row++)
        change[row] = there->residuals.fit[row] - d->outcome.residuals.fit[row];
    for (int edge = 0; edge < d->edges; edge++)
        change[d->rows + edge] = there->excess[edge] - d->outcome.excess[edge];
    for (int axis = 0; axis < dimensions(d); axis++)
        vector_add(d->rows + d->edges, d->x[axis] - x[axis], slopes_of(d, axis), change);
    return change;
}

/* Whether the straight way to a known minimum holds no surprise. */
static bool leads_to(const dive_t *d, const known_model_t *minimum, bool at_end) {
    double *x = xcalloc((size_t)dimensions(d), sizeof *x);
    space_to_unit(&context_of(d)->space, minimum->values, x);
    bool is_alike = true;
    for (int axis = 0; axis < dimensions(d); axis++)
        if (!moves_along(d, axis) && x[axis] != d->x[axis])
            is_alike = false;

    double *surprise = unforeseen(d, x, &minimum->outcome);
    double change =
        vector_distance(d->rows, minimum->outcome.residuals.fit, d->outcome.residuals.fit);
    double allowed = FORESEEN * change * change;
    if (at_end)
        allowed = change * change + FINE_GAIN * d->outcome.objective +
                  pow(10 * EXACT * d->outcome.residuals.size, 2);
    bool leads = is_alike && vector_dot(d->rows, surprise, surprise) <= allowed;
    free(surprise);
    free(x);
    return leads;
}

static int find_known_minimum(const dive_t *d, bool at_end) {
    const findings_t *findings = &context_of(d)->findings;
    for (int i = 0; i < findings->minimum_count; i++) {
        const known_model_t *minimum = &findings->minima[i];
        if ((at_end || outcome_beats(&minimum->outcome, &d->outcome)) &&
            leads_to(d, minimum, at_end))
            return i;
    }
    return -1;
}

void dive_end(dive_t *d) {
    d->phase = DIVE_IDLE;
    member_t *best = survey_best(d->survey);
    if (best && best->model == d->model)
        best->effort = d->effort;

    context_t *context = context_of(d);
    known_model_t reached = {.model = d->model, .outcome = d->outcome};
    reached.values = xcalloc((size_t)context->project->model.parameter_count, sizeof(value_t));
    space_from_unit(&context->space, d->x, reached.values);
    int same = findings_minimum_near(&context->findings, &context->space, reached.values);
    if (same < 0)
        same = find_known_minimum(d, true);
    findings_add_minimum(&context->findings, context->project, &reached, same);
    free(reached.values);
}

static double least_gain(const dive_t *d) {
    const findings_t *findings = &context_of(d)->findings;
    bool contends = findings->minimum_count == 0 || findings->minima[0].outcome.breach > 0 ||
                    d->outcome.objective < CONTENDER * findings->minima[0].outcome.objective;
    return (contends && d->effort == DIVE_THOROUGH ? FINE_GAIN : COARSE_GAIN) *
           d->outcome.objective;
}

/* The linearised problem, in units of the lengths. */
typedef struct {
    edged_t problem;
    double *step;
    arena_t arena;
} model_t;

static void linearise(const dive_t *d, model_t *m) {
    int n = dimensions(d);
    size_t size = (size_t)n;
    *m = (model_t){0};
    double *gradient = arena_calloc(&m->arena, size, sizeof(double));
    double *hessian = arena_calloc(&m->arena, size * size, sizeof(double));
    double *low = arena_calloc(&m->arena, size, sizeof(double));
    double *high = arena_calloc(&m->arena, size, sizeof(double));
    double *excess = arena_calloc(&m->arena, (size_t)d->edges, sizeof(double));
    double *normals = arena_calloc(&m->arena, (size_t)d->edges * size, sizeof(double));
    m->step = arena_calloc(&m->arena, size, sizeof(double));
    for (int a = 0; a < n; a++) {
        double length = survey_length(d->survey, a);
        low[a] = moves_along(d, a) ? -d->x[a] / length : 0;
        high[a] = moves_along(d, a) ? (1 - d->x[a]) / length : 0;
        gradient[a] =
            2 * length * vector_quick_dot(d->rows, slopes_of(d, a), d->outcome.residuals.fit);
        for (int b = 0; b <= a; b++)
            hessian[a * n + b] = hessian[b * n + a] =
                2 * length * survey_length(d->survey, b) *
                vector_quick_dot(d->rows, slopes_of(d, a), slopes_of(d, b));
        for (int edge = 0; edge < d->edges; edge++)
            normals[edge * n + a] = length * slopes_of(d, a)[d->rows + edge];
    }
    for (int edge = 0; edge < d->edges; edge++)
        excess[edge] = d->outcome.excess[edge] + d->margins[edge];
    m->problem = (edged_t){n, gradient, hessian, d->radius, low, high, d->edges, excess, normals};
}

/* Solves for the step, and returns what it promises to gain in merit. */
static double promise_of(dive_t *d, model_t *m) {
    double *prices = arena_calloc(&m->arena, (size_t)d->edges, sizeof *prices);
    double promise = -edged_step(&m->problem, m->step, prices);
    for (int edge = 0; edge < d->edges; edge++) {
        d->prices[edge] = fmax(d->prices[edge] / 2, 2 * prices[edge]);
        double after =
            d->outcome.excess[edge] +
            vector_dot(dimensions(d), m->problem.normals + (size_t)edge * (size_t)dimensions(d),
                       m->step);
        promise += d->prices[edge] * (fmax(d->outcome.excess[edge], 0) - fmax(after, 0));
    }
    return promise;
}

static void propose_steps(dive_t *d, batch_t *batch, int width) {
    field_t *field = d->survey->field;
    model_t m;
    linearise(d, &m);
    d->promise = promise_of(d, &m);
    bool is_worth_it = d->promise > (d->outcome.breach > 0 ? 0 : least_gain(d));
    for (int trial = 0; is_worth_it && trial < width && trial < MAX_TRIALS; trial++) {
        double length = vector_length(dimensions(d), m.step);
        for (int axis = 0; axis < dimensions(d); axis++)
            m.step[axis] =
                interval_clamp(d->x[axis] + m.step[axis] * survey_length(d->survey, axis), 0, 1);
        field_propose(field, batch, m.step);
        m.problem.radius = length / TRIAL_FACTOR;
        if (trial + 1 < width)
            edged_step(&m.problem, m.step, NULL);
    }
    arena_clear(&m.arena);
}

static void propose_differences(dive_t *d, batch_t *batch) {
    double share = interval_clamp(2 * sqrt(d->outcome.noise), DIFFERENCE_STEP, LONGEST_DIFFERENCE);
    for (int axis = 0; axis < dimensions(d); axis++) {
        if (!moves_along(d, axis))
            continue;
        double step = copysign(share * survey_length(d->survey, axis), 0.5 - d->x[axis]);
        d->axes[batch->count - d->first] = axis;
        batch_add_along(batch, d->x, axis, d->x[axis] + step);
    }
}

/* After steps that the Jacobian is to blame for: whether the last one has led far enough for
 * another to be worth its models. */
static bool deserves_differences(const dive_t *d) {
    double gained = d->objective_when_fresh - d->outcome.objective;
    return !d->fresh && (fabs(gained) > 2 * least_gain(d) || d->outcome.breach > 0);
}

void dive_propose(dive_t *d, batch_t *batch, int width) {
    d->first = batch->count;
    bool is_exact =
        sqrt(d->outcome.objective) < EXACT * d->outcome.residuals.size && d->outcome.breach == 0;
    bool is_over = is_exact || d->steps >= MAX_STEPS || d->radius < LEAST_RADIUS;
    if (d->phase == DIVE_STEPPING && !is_over) {
        propose_steps(d, batch, width);
        if (batch->count == d->first && deserves_differences(d))
            d->phase = DIVE_DIFFERING;
    }
    if (d->phase == DIVE_DIFFERING && !is_over)
        propose_differences(d, batch);
    d->count = batch->count - d->first;
    if (d->count == 0)
        dive_end(d);
}

static void take_differences(dive_t *d, const batch_t *batch) {
    for (int k = 0; k < d->count; k++) {
        if (!batch_succeeded(batch, d->first + k))
            continue;
        const double *x = batch_point(batch, d->first + k);
        int axis = d->axes[k];
        double *change = unforeseen(d, x, &batch->outcomes[d->first + k]);
        vector_add(d->rows + d->edges, 1 / (x[axis] - d->x[axis]), change, slopes_of(d, axis));
        free(change);
    }
    if (!d->measured)
        d->radius = FIRST_RADIUS;
    d->phase = DIVE_STEPPING;
    d->updates = 0;
    d->fresh = d->measured = true;
    d->objective_when_fresh = d->outcome.objective;
}

static double length_to(const dive_t *d, const double *x) {
    double length = 0;
    for (int axis = 0; axis < dimensions(d); axis++)
        length = hypot(length, (x[axis] - d->x[axis]) / survey_length(d->survey, axis));
    return length;
}

static void update_slopes(dive_t *d, const double *x, const outcome_t *there) {
    double *change = unforeseen(d, x, there);
    double square = pow(length_to(d, x), 2);
    for (int axis = 0; axis < dimensions(d); axis++) {
        double share = (x[axis] - d->x[axis]) / pow(survey_length(d->survey, axis), 2) / square;
        vector_add(d->rows + d->edges, share, change, slopes_of(d, axis));
    }
    /* The next step keeps clear of an edge by a part of what this one was off. */
    for (int edge = 0; edge < d->edges; edge++)
        d->margins[edge] = fabs(change[d->rows + edge]) / 4;
    free(change);
}

static void take_steps(dive_t *d, const batch_t *batch) {
    int best = d->first;
    for (int k = d->first; k < d->first + d->count; k++)
        if (merit(d, &batch->outcomes[k]) < merit(d, &batch->outcomes[best]))
            best = k;
    const double *x = batch_point(batch, best);
    double ratio = (merit(d, &d->outcome) - merit(d, &batch->outcomes[best])) / d->promise;
    double length = length_to(d, x);
    d->steps++;

    if (ratio > 0) {
        if (ratio > GOOD_RATIO)
            d->radius = fmax(d->radius, 2 * length);
        else if (ratio < POOR_RATIO && d->fresh)
            d->radius = length / 2;
        bool crawls =
            ++d->updates > FREE_UPDATES && ratio * d->promise < CRAWL * d->outcome.objective;
        update_slopes(d, x, &batch->outcomes[best]);
        move(d, batch_model(batch, best), x, &batch->outcomes[best]);
        if ((crawls || ratio < STALE_RATIO) && deserves_differences(d))
            d->phase = DIVE_DIFFERING;
    } else if (d->fresh) {
        d->radius = length_to(d, batch_point(batch, d->first + d->count - 1)) / TRIAL_FACTOR;
    } else if (deserves_differences(d)) {
        d->radius = length;
        d->phase = DIVE_DIFFERING;
    } else {
        d->steps = MAX_STEPS;
    }
}

void dive_take(dive_t *d, const batch_t *batch) {
    if (d->phase == DIVE_DIFFERING) {
        take_differences(d, batch);
    } else {
        take_steps(d, batch);
        for (int k = d->first; k < d->first + d->count; k++)
            if (batch_succeeded(batch, k))
                survey_add(d->survey, batch_model(batch, k), batch_point(batch, k),
                           &batch->outcomes[k], d->effort);
    }
    if (d->measured && find_known_minimum(d, false) >= 0)
        d->phase = DIVE_IDLE;
}
