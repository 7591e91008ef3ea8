#include "search/global/hops.h"

#include <gsl/gsl_randist.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "search/global/misfit.h"

/* With each hop that is refined, a base counts as worse by this much in the logarithm. */
static const double TIRING = 0.15;
/* Two bases are one if their residuals differ by this share of the excess. */
static const double SAME = 0.1;
/* So many hops are run before one is chosen, and half as many again before each further one. */
static const double DRAWS_PER_AXIS = 1.5;
/* A base is given up if after so many times as many there is none to choose. */
static const double IN_VAIN = 4;

/* The shares of the hops that go along weak directions, and that swap two values. The others draw a
 * few values anew. */
static const double ALONG_WEAK = 0.6;
static const double SWAPS = 0.1;
/* Along each direction, such a hop changes the squares by about so many times the excess, or else
 * spreads about the middle of the cube with this deviation. */
static const double TEMPERATURE = 3;
static const double SPREAD = 0.24;
/* How many values are drawn anew besides the first, on average. */
static const double FURTHER_VALUES = 1.5;

/* What a step across the whole cube is taken to cost, in units of the excess; and the share of that
 * below which a change in the curves is none. */
static const double STEP_COST = 4;
static const double LEAST_CHANGE = 0.01;
enum { MAX_DRAWS = 20 };

static int dimensions(const hops_t *h) {
    return h->field->dimensions;
}

/* Bases. */

static void hop_clear(hop_t *hop) {
    free(hop->x);
    outcome_clear(&hop->outcome);
    *hop = (hop_t){0};
}

static void forget_place(base_t *base) {
    free(base->x);
    free(base->strengths);
    base->strengths = NULL;
    outcome_clear(&base->outcome);
    matrix_free(&base->jacobian);
    matrix_free(&base->axes);
}

static void remove_base(hops_t *h, base_t *base) {
    forget_place(base);
    for (int k = 0; k < base->hop_count; k++)
        hop_clear(&base->hops[k]);
    memmove(base, base + 1, (size_t)(h->bases + --h->base_count - base) * sizeof *base);
}

void hops_clear(hops_t *h) {
    while (h->base_count > 0)
        remove_base(h, h->bases);
    hop_clear(&h->chosen);
}

static bool deserves_more(const base_t *a, const base_t *b) {
    if (a->outcome.breach != b->outcome.breach)
        return a->outcome.breach < b->outcome.breach;
    return a->outcome.objective * exp(TIRING * (a->refined - b->refined)) < b->outcome.objective;
}

static void sort_bases(hops_t *h) {
    for (int i = 1; i < h->base_count; i++) {
        for (int k = i; k > 0 && deserves_more(&h->bases[k], &h->bases[k - 1]); k--) {
            base_t later = h->bases[k - 1];
            h->bases[k - 1] = h->bases[k];
            h->bases[k] = later;
        }
    }
}

static base_t *base_of(hops_t *h, const refinement_t *r) {
    for (base_t *base = h->bases; base < h->bases + h->base_count; base++)
        if (base->number == r->number)
            return base;
    return NULL;
}

static bool are_same(const base_t *a, const base_t *b) {
    const residuals_t *r = &a->outcome.residuals;
    double distance = vec_distance((int)r->count, r->fit, b->outcome.residuals.fit);
    return distance * distance < SAME * fmin(a->excess, b->excess);
}

void hops_note(hops_t *h, const refinement_t *r) {
    descent_state_t state = descent_state(r->descent);
    if (!state.jacobian.entries || !(r->at.outcome.objective > 0))
        return;
    base_t *base = base_of(h, r);
    if (!base) {
        base = &h->bases[h->base_count++];
        *base = (base_t){.number = r->number, .lineage = r->lineage};
    }
    forget_place(base);
    base->x = vec_clone(dimensions(h), state.at->x);
    base->outcome = outcome_copy(&r->at.outcome, h->field->context->project);
    base->excess = base->outcome.objective - misfit_floor(&base->outcome);
    base->jacobian = matrix_new(state.at->residual_count, dimensions(h));
    for (int axis = 0; axis < dimensions(h); axis++)
        vec_copy(base->jacobian.rows, matrix_column(state.jacobian, axis),
                 matrix_column(base->jacobian, axis));

    for (base_t *other = h->bases; other < h->bases + h->base_count; other++) {
        if (other == base || !are_same(base, other))
            continue;
        base->refined = other->refined = (int)fmax(base->refined, other->refined);
        remove_base(h, outcome_beats(&base->outcome, &other->outcome) ? other : base);
        break;
    }
    sort_bases(h);
    if (h->base_count > MOST_BASES)
        remove_base(h, &h->bases[MOST_BASES]);
}

void hops_forget(hops_t *h, const refinement_t *r) {
    base_t *base = base_of(h, r);
    if (base)
        remove_base(h, base);
}

static void find_axes(base_t *base) {
    if (base->strengths)
        return;
    int n = base->jacobian.columns;
    base->axes = matrix_gram(base->jacobian);
    base->strengths = vec_new(2 * n);
    base->slopes = base->strengths + n;
    for (int axis = 0; axis < n; axis++)
        base->slopes[axis] = sqrt(MATRIX_AT(base->axes, axis, axis));
    eigen_decompose(base->axes, base->strengths);
    for (int k = 0; k < n; k++)
        base->strengths[k] = fmax(base->strengths[k], 0) / base->excess;
}

/* Drawing. */

/* From the posterior that the Jacobian gives if the misfit is taken for noise. What the curves hold
 * firmly stays, and all else goes where it may; so a peak that has shrunk away comes back. */
static void draw_along_weak(const hops_t *h, const base_t *base, double *x) {
    const context_t *context = h->field->context;
    int n = dimensions(h);
    double temperature = TEMPERATURE * gsl_ran_lognormal(context->rng, 0, 1);
    double prior = 1 / (SPREAD * SPREAD);
    for (int k = 0; k < n; k++) {
        const double *axis = matrix_column(base->axes, k);
        double to_middle = 0;
        for (int j = 0; j < n; j++)
            to_middle += axis[j] * (0.5 - base->x[j]);
        double variance = 1 / (base->strengths[k] / temperature + prior);
        double way = gsl_ran_gaussian_ziggurat(context->rng, sqrt(variance));
        vec_add(n, way + variance * prior * to_middle, axis, x);
    }
    for (int j = 0; j < n; j++)
        if (!space_is_real(&context->space, j))
            x[j] = base->x[j];
}

/* A value that has run into its bound is probably astray. */
static void draw_few(const hops_t *h, double *x) {
    gsl_rng *rng = h->field->context->rng;
    int n = dimensions(h);
    int surely = (int)gsl_rng_uniform_int(rng, (unsigned long)n);
    for (int j = 0; j < n; j++) {
        double chance = x[j] == 0 || x[j] == 1 ? 0.5 : FURTHER_VALUES / n;
        if (j == surely || gsl_rng_uniform(rng) < chance)
            x[j] = gsl_rng_uniform(rng);
    }
}

/* An axis, with a chance that goes with how quickly it changes the curves. */
static int draw_steep_axis(const hops_t *h, const base_t *base) {
    int chosen = 0;
    double sum = 0;
    for (int axis = 0; axis < dimensions(h); axis++) {
        sum += base->slopes[axis];
        if (sum * gsl_rng_uniform(h->field->context->rng) < base->slopes[axis])
            chosen = axis;
    }
    return chosen;
}

/* A descent can make the other swaps by itself. Returns false if it has found no pair. */
static bool draw_swap(const hops_t *h, const base_t *base, double *x) {
    for (int draw = 0; draw < MAX_DRAWS; draw++) {
        int first = draw_steep_axis(h, base);
        if (field_swap(h->field, x, first, draw_steep_axis(h, base)))
            return true;
    }
    return false;
}

void hops_propose(hops_t *h, batch_t *batch, int count) {
    base_t *base = h->bases;
    find_axes(base);
    base->drawn += count;
    h->first = batch->count;
    double *x = vec_new(dimensions(h));
    for (int draw = 0; batch->count - h->first < count && draw < MAX_DRAWS * count; draw++) {
        vec_copy(dimensions(h), base->x, x);
        double kind = gsl_rng_uniform(h->field->context->rng);
        if (kind < ALONG_WEAK)
            draw_along_weak(h, base, x);
        else if (kind > ALONG_WEAK + SWAPS || !draw_swap(h, base, x))
            draw_few(h, x);
        if (field_move_inside(h->field, x))
            field_propose(h->field, batch, x);
    }
    h->count = batch->count - h->first;
    free(x);
}

/* Choosing. */

/* Gives the part of a change in the residuals that steps from the base can make, in coordinates in
 * which its squares are what those steps would gain. */
static void find_reachable(const base_t *base, const double *change, double *reachable) {
    int n = base->jacobian.columns;
    double *gradient = vec_new(n);
    matrix_apply(base->jacobian, TRANSPOSED, change, gradient);
    matrix_apply(base->axes, TRANSPOSED, gradient, reachable);
    for (int k = 0; k < n; k++)
        reachable[k] /= sqrt((base->strengths[k] + STEP_COST) * base->excess);
    free(gradient);
}

/* The cosine between the hop's change and the way to the data, both without that part. */
static double promise_of(const base_t *base, const outcome_t *hop) {
    int n = base->jacobian.columns, rows = base->jacobian.rows;
    const double *misfit = base->outcome.residuals.fit;
    double *change = vec_new(rows + 2 * n);
    double *of_change = change + rows, *of_misfit = of_change + n;
    vec_subtract(rows, hop->residuals.fit, misfit, change);
    find_reachable(base, change, of_change);
    find_reachable(base, misfit, of_misfit);
    double towards = vec_dot(n, of_change, of_misfit) - vec_dot(rows, change, misfit);
    double squares = vec_dot(rows, change, change) - vec_dot(n, of_change, of_change);
    free(change);
    return towards / sqrt((fmax(squares, 0) + LEAST_CHANGE * base->excess) * base->excess);
}

void hops_take(hops_t *h, const batch_t *batch) {
    base_t *base = h->bases;
    for (int k = h->first; k < h->first + h->count; k++) {
        if (!batch_succeeded(batch, k))
            continue;
        double promise = promise_of(base, &batch->outcomes[k]);
        int at = base->hop_count++;
        for (; at > 0 && promise > base->hops[at - 1].promise; at--)
            base->hops[at] = base->hops[at - 1];
        base->hops[at] =
            (hop_t){batch_model(batch, k), vec_clone(dimensions(h), batch_point(batch, k)),
                    outcome_copy(&batch->outcomes[k], h->field->context->project), promise};
        if (base->hop_count > KEPT_HOPS)
            hop_clear(&base->hops[--base->hop_count]);
    }
    h->count = 0;
}

bool hops_choose(hops_t *h, start_t *start) {
    base_t *base = h->bases;
    double needed = DRAWS_PER_AXIS * dimensions(h) * (1 + 0.5 * base->refined);
    if (base->drawn < needed)
        return false;
    if (base->hop_count == 0) {
        if (base->drawn >= IN_VAIN * needed)
            remove_base(h, base);
        return false;
    }
    hop_clear(&h->chosen);
    h->chosen = base->hops[0];
    memmove(base->hops, base->hops + 1, (size_t)--base->hop_count * sizeof(hop_t));
    start->x = h->chosen.x;
    start->model = h->chosen.model;
    start->outcome = &h->chosen.outcome;
    start->lineage = base->lineage;
    base->refined++;
    sort_bases(h);
    return true;
}
