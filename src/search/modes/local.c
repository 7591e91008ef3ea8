/* Mode local: a derivative-free trust region method on quadratic models, after Powell.
 *
 * `radius` bounds the next step. `resolution` is its floor, and falls only when steps of that size
 * fail although the model's points are near.
 */
#include <gsl/gsl_cblas.h>
#include <math.h>
#include <stdlib.h>

#include "search/batch.h"
#include "search/numeric/quadratic.h"
#include "search/numeric/trust.h"

static const double FIRST_STEP = 0.1, FINAL_RESOLUTION = 1e-6;
enum { MAX_WIDENINGS = 3 };

typedef enum { SURVEY, DESCEND, MEND } round_t;

typedef struct {
    batch_t batch;
    quadratic_t q;
    int n, mending, widenings, trusted;
    round_t round;
    double radius, resolution, predicted;
    double *unit, *origin, *low, *high; /* the model's coordinates are (line - origin) / unit */
    double *x, *step, *other, *below, *above, *gradient, *hessian;
} local_t;

static void propose(local_t *l, const double *x) {
    double *point = batch_add(&l->batch);
    for (int i = 0; i < l->n; i++) {
        line_axis_t line = space_line(&l->batch.context->space, i);
        point[i] = x[i] <= l->low[i]    ? line.low
                   : x[i] >= l->high[i] ? line.high
                                        : l->origin[i] + l->unit[i] * x[i];
    }
}

static void read_point(local_t *l, int index) {
    for (int i = 0; i < l->n; i++)
        l->x[i] = (batch_point(&l->batch, index)[i] - l->origin[i]) / l->unit[i];
}

/* The centre and two points along each axis, all at once. */
static void survey(local_t *l, const double *centre) {
    l->round = SURVEY;
    cblas_dcopy(l->n, centre, 1, l->other, 1);
    propose(l, l->other);
    for (int i = 0; i < l->n; i++) {
        double x = l->other[i], up = l->high[i] - x, down = x - l->low[i], r = l->radius;
        double wide = copysign(fmin(r, fmax(up, down) / 2), up - down),
               narrow = fmin(r, fmin(up, down));
        l->other[i] = x + wide;
        propose(l, l->other);
        l->other[i] = narrow >= 0.3 * fabs(wide) ? x - copysign(narrow, wide) : x + 2 * wide;
        propose(l, l->other);
        l->other[i] = x;
    }
}

/* Returns the spread of the objectives, or NaN if there is none. */
static double take_survey(local_t *l) {
    batch_t *b = &l->batch;
    double best = INFINITY, worst = -INFINITY;
    for (int k = 0; k < b->count; k++) {
        best = fmin(best, b->outcomes[k].objective);
        worst = fmax(worst, b->outcomes[k].objective);
    }
    if (!isfinite(best))
        return NAN;
    l->q.count = l->q.best = 0;
    memset(l->q.hessian, 0, (size_t)l->n * (size_t)l->n * sizeof(double));
    for (int k = 0; k < b->count; k++) {
        read_point(l, k);
        quadratic_put(
            &l->q, k, l->x,
            fmin(batch_objective(b, k), worst + (worst > best ? worst - best : 1 + fabs(best))));
    }
    return worst - best;
}

static double solve(local_t *l, const double *gradient, const double *hessian, double radius,
                    double *step) {
    const double *centre = quadratic_point(&l->q, l->q.best);
    for (int i = 0; i < l->n; i++) {
        l->below[i] = fmin(0, l->low[i] - centre[i]);
        l->above[i] = fmax(0, l->high[i] - centre[i]);
    }
    return trust_step(l->n, gradient, hessian, radius, l->below, l->above, step);
}

static void propose_step(local_t *l, round_t round) {
    for (int i = 0; i < l->n; i++)
        l->x[i] = quadratic_point(&l->q, l->q.best)[i] + l->step[i];
    l->round = round;
    propose(l, l->x);
}

/* Replaces the farthest point, if it is far, by the near one that tells most. */
static bool mend(local_t *l) {
    double distance;
    l->mending = quadratic_farthest(&l->q, &distance);
    if (distance <= fmax(2 * l->radius, 10 * l->resolution))
        return false;
    double radius = fmax(fmin(0.1 * distance, l->radius), l->resolution);
    quadratic_lagrange(&l->q, l->mending, l->gradient, l->hessian);
    double lowest = solve(l, l->gradient, l->hessian, radius, l->step);
    cblas_dscal(l->n, -1, l->gradient, 1);
    cblas_dscal(l->n * l->n, -1, l->hessian, 1);
    if (solve(l, l->gradient, l->hessian, radius, l->other) < lowest)
        cblas_dcopy(l->n, l->other, 1, l->step, 1);
    propose_step(l, MEND);
    return true;
}

/* Bounds that are far wider than the start value make the unit coarse beside the parameter itself.
 */
static double final_resolution(const local_t *l) {
    double share = 1;
    for (int i = 0; i < l->n; i++) {
        double now = l->origin[i] + l->unit[i] * quadratic_point(&l->q, l->q.best)[i];
        share = fmin(share, 100 * (l->origin[i] == 0 ? 1 : fmax(fabs(l->origin[i]), fabs(now))) /
                                l->unit[i]);
    }
    return FINAL_RESOLUTION * fmax(share, 1e-9);
}

static bool refine(local_t *l) {
    double finest = final_resolution(l);
    if (l->resolution <= 1.5 * finest)
        return false;
    l->radius = 0.5 * l->resolution;
    l->resolution = fmax(0.1 * l->resolution, finest);
    l->trusted = 0;
    return true;
}

static void set_radius(local_t *l, double radius) {
    l->radius = radius <= 1.5 * l->resolution ? l->resolution : fmin(radius, 1e12);
}

static void descend(local_t *l) {
    for (;;) {
        l->predicted = -solve(l, l->q.gradient, l->q.hessian, l->radius, l->step);
        double length = cblas_dnrm2(l->n, l->step, 1);
        if (l->predicted > 0 && length >= 0.5 * l->resolution)
            break;
        set_radius(l, 0.1 * l->radius);
        if ((l->trusted < 2 && mend(l)) || !refine(l))
            return;
    }
    propose_step(l, DESCEND);
}

/* Returns whether the step gained too little. */
static bool take_step(local_t *l, double value) {
    double length = cblas_dnrm2(l->n, l->step, 1),
           ratio = (l->q.values[l->q.best] - value) / l->predicted;
    set_radius(l, ratio < 0.1 ? 0.5 * length
                              : fmax(0.5 * l->radius, ratio < 0.7 ? length : 2 * length));
    l->trusted = fabs(ratio - 1) < 0.02 ? l->trusted + 1 : 0;
    if (isfinite(value))
        quadratic_put(&l->q,
                      quadratic_place(&l->q, l->x, value, fmax(0.1 * l->radius, l->resolution)),
                      l->x, value);
    return ratio < 0.1;
}

static void widen(local_t *l, bool answered) {
    if (l->widenings++ < MAX_WIDENINGS) {
        l->resolution = l->radius *= 4;
        memset(l->x, 0, (size_t)l->n * sizeof(double));
        survey(l, l->x);
        return;
    }
    l->batch.context->gave_up = true;
    err_set(
        &l->batch.context->reason,
        answered
            ? "the objective does not respond to the parameters; check that the calculator reads "
              "them, and prints enough digits"
            : "no model near the start values had an objective; choose another start");
}

/* A failed model has no value to interpolate; it gets the worst that is known. */
static double worst_value(const local_t *l) {
    double worst = -INFINITY;
    for (int k = 0; k < l->q.count; k++)
        worst = fmax(worst, l->q.values[k]);
    return worst;
}

static void advance(void *state) {
    local_t *l = state;
    bool poor = false, at_floor = l->radius <= l->resolution,
         first = l->q.count == 0 || l->widenings;
    double spread = 1;
    if (l->batch.count == 0) {
        survey(l, l->x);
        return;
    }
    double value = batch_objective(&l->batch, 0);
    if (l->round == SURVEY)
        spread = take_survey(l);
    else if (l->round == DESCEND)
        poor = take_step(l, value);
    else
        quadratic_put(&l->q, l->mending, l->x, isfinite(value) ? value : worst_value(l));
    batch_clear(&l->batch);
    if (!(spread > 0)) {
        if (first)
            widen(l, spread == 0);
        return;
    }
    l->widenings = 0;
    if (!quadratic_fit(&l->q)) {
        if (l->round != SURVEY && refine(l))
            survey(l, quadratic_point(&l->q, l->q.best));
    } else if (!poor || (!mend(l) && (!at_floor || refine(l))))
        descend(l);
}

static long local_population(const project_t *project, int dimensions) {
    (void)project;
    return 2L * dimensions + 1;
}

static void *local_create(context_t *context, err_t *err) {
    local_t *l = xcalloc(1, sizeof *l);
    int n = context->space.count;
    (void)err;
    *l = (local_t){.batch = {.context = context, .n = n, .advance = advance},
                   .n = n,
                   .radius = 1,
                   .resolution = 1};
    double **vectors[] = {&l->unit, &l->origin, &l->low,   &l->high,  &l->x,
                          &l->step, &l->other,  &l->below, &l->above, &l->gradient};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = batch_array(&l->batch, 1, n);
    l->hessian = batch_array(&l->batch, n, n);
    quadratic_init(&l->q, n, &l->batch.arena);
    for (int i = 0; i < n; i++) {
        line_axis_t line = space_line(&context->space, i);
        l->origin[i] = line.start;
        l->unit[i] = FIRST_STEP * line.size;
        l->low[i] = (line.low - line.start) / l->unit[i];
        l->high[i] = (line.high - line.start) / l->unit[i];
    }
    return l;
}

const method_t local_method = {.name = "local",
                               .traits = METHOD_LOCAL,
                               .population = local_population,
                               .create = local_create,
                               .ask = batch_ask,
                               .tell = batch_tell,
                               .destroy = batch_destroy};
