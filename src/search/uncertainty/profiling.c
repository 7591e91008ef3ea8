/* The profile as a method of a search. */
#include <stdlib.h>

#include "infer/profile.h"
#include "linalg/vector.h"
#include "search/uncertainty/methods.h"
#include "search/uncertainty/whole.h"

typedef struct {
    whole_t whole;
    profile_t *profile;
} profiling_t;

static double from_line(const parameter_t *p, double x) {
    return p->periodic ? x : fmin(fmax(p->log ? exp(x) : x, p->min), p->max);
}

static void publish_profile(const profiling_t *s) {
    const whole_t *w = &s->whole;
    context_t *context = w->batch.context;
    const space_t *space = &context->space;
    estimate_t *intervals = findings_intervals(&context->findings, context->project);
    for (int axis = 0; axis < space->count; axis++) {
        double low = profile_end(s->profile, axis, -1);
        double high = profile_end(s->profile, axis, 1);
        if (isnan(low) || isnan(high))
            continue;
        estimate_t *e = &intervals[space->varied[axis]];
        e->low = from_line(space_parameter(space, axis), low);
        e->high = from_line(space_parameter(space, axis), high);
        e->error = (e->high - e->low) / 2;
    }

    int count;
    const profile_mark_t *marks = profile_marks(s->profile, &count);
    buf_free(&context->findings.profiles);
    for (int k = 0; k < count; k++) {
        const parameter_t *p = space_parameter(space, marks[k].variable);
        buf_printf(&context->findings.profiles, "%s %s %.4g\n", p->name,
                   number_text(from_line(p, marks[k].x)).text, marks[k].rise);
    }
}

static void advance_profile(void *state) {
    profiling_t *s = state;
    whole_t *w = &s->whole;
    batch_t *b = &w->batch;
    for (int k = 0; k < b->count; k++) {
        evaluation_t evaluation = whole_evaluation(w, &b->outcomes[k]);
        profile_tell(s->profile, k, &evaluation);
    }
    int count = profile_ask(s->profile, whole_end_round(w));
    for (int k = 0; k < count; k++)
        vec_copy(b->dimensions, profile_point(s->profile, k), batch_add(b));
    publish_profile(s);
    for (int k = 0; count == 0 && k < 2 * b->dimensions; k++) {
        const double *dip = profile_dip(s->profile, k / 2, k % 2 ? 1 : -1);
        if (dip) {
            space_from_line(&b->context->space, dip, w->values);
            analysis_suspect(w->analysis, w->values);
        }
    }
}

static bool is_on_bound(const space_t *space, int axis) {
    return parameter_bound_reached(space_parameter(space, axis),
                                   space->start[space->varied[axis]].number) != NULL;
}

/* Whether a cheap parameter lies on its bound and has no slope there, like a scatter of 0 that is
 * added in quadrature. Others are left alone: if they have no effect at all, it takes many runs to
 * find that out. */
static bool is_level_on_bound(const analysis_t *a, int axis) {
    double *gradient = vec_new(a->unknowns);
    analysis_parameter_gradient(a, a->whole.varied[axis], gradient);
    bool is_level = !(analysis_error(a, gradient) < space_usual_size(&a->whole, axis));
    free(gradient);
    return is_level && is_on_bound(&a->whole, axis) &&
           space_parameter(&a->whole, axis)->kind == PARAMETER_FITTED;
}

/* Where nothing was counted and nothing is expected, the likelihood has a slope and no curvature.
 */
static bool has_empty_bin(const analysis_t *a) {
    for (const block_t *b = a->blocks.items; b < a->blocks.items + a->blocks.scan_count; b++)
        for (size_t k = 0; b->data.law.follows_curve && k < b->count; k++)
            if (b->data.measured[b->points[k]] == 0)
                return true;
    return false;
}

static bool needs_profile(const analysis_t *a, int axis) {
    return is_on_bound(&a->whole, axis) && (has_empty_bin(a) || is_level_on_bound(a, axis));
}

bool profile_is_needed(const analysis_t *a) {
    for (int axis = 0; axis < a->whole.count; axis++)
        if (needs_profile(a, axis))
            return true;
    return false;
}

static void *create_profile(context_t *context, err_t *err) {
    (void)err;
    profiling_t *s = xcalloc(1, sizeof *s);
    whole_t *w = &s->whole;
    whole_init(w, context, advance_profile);
    const analysis_t *a = w->analysis;
    double *x = batch_vector(&w->batch);
    double *move = arena_own(&w->batch.arena, vec_new(a->unknowns));
    space_to_line(&context->space, context->space.start, x);
    s->profile = profile_create(&w->function, x, a->linear->at.objective);

    for (int axis = 0; axis < context->space.count && !analysis_is_blurred(a); axis++) {
        const double *gradient = matrix_column(w->gradients, axis);
        bool is_wanted =
            context->project->model.uncertainty == UNCERTAINTY_PROFILE || needs_profile(a, axis);
        if (is_level_on_bound(a, axis)) {
            vec_fill(context->space.count, 0, x);
            x[axis] = space_usual_size(&context->space, axis) / 2;
            profile_add(s->profile, axis, covariance_mean_rise(a->covariance), x);
            continue;
        }
        if (!is_wanted || !(analysis_error(a, gradient) > 0))
            continue;
        /* The others follow as the objective has them, whose weights need not be the noise's. */
        allowance_t more = analysis_allowance(a, (gradient_t){.by_parameters = gradient});
        double rise = covariance_rise(a->covariance, gradient) * pow(more.factor * more.student, 2);
        covariance_follow(a->covariance, gradient, true, move);
        matrix_apply(w->gradients, TRANSPOSED, move, x);
        vec_scale(context->space.count, sqrt(rise), x);
        profile_add(s->profile, axis, rise, x);
    }
    return s;
}

static void adopt_for_profile(void *state, long model, const value_t *values, outcome_t *outcome) {
    (void)model;
    profiling_t *s = state;
    whole_t *w = &s->whole;
    double *x = vec_new(w->batch.dimensions);
    if (!isnan(outcome->objective) && outcome->breach == 0 && whole_locate(w, values, outcome, x))
        profile_adopt(s->profile, x, outcome->objective);
    free(x);
}

static void destroy_profile(void *state) {
    profile_destroy(((profiling_t *)state)->profile);
    whole_destroy(state);
}

const method_t profile_method = {
    .name = "profile",
    .traits = METHOD_HOLDS_CHEAP | METHOD_FOLLOWS_EDGES,
    .create = create_profile,
    .ask = batch_ask,
    .tell = batch_tell,
    .adopt = adopt_for_profile,
    .destroy = destroy_profile,
};
