#include "search/uncertainty/minima.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"

/* The factor by which a rise of chi-square may be less than the Jacobian foresees. */
static const double LEEWAY = 4;
/* The errors by which a point must be away to be worth a model. */
static const double APART = 2;
/* Values are the same within this share of a parameter's size. */
static const double SAME_VALUE = 0.02;

/* With what was fitted to it; for the caller to free. */
static value_t *whole_values(const analysis_t *a, const known_model_t *model) {
    const model_spec_t *spec = &a->project->model;
    value_t *values = xmemdup(model->values, (size_t)spec->parameter_count * sizeof *values);
    outcome_fill_fitted(&model->outcome, spec, values);
    return values;
}

/* From the start of a space, on the line; for the caller to free. */
static double *step_to(const space_t *space, const value_t *values) {
    double *step = vec_new(space->count);
    space_to_line(space, values, step);
    for (int axis = 0; axis < space->count; axis++)
        step[axis] -= space_line(space, axis).start;
    return step;
}

/* The most errors by which any parameter differs. Those that are undetermined do not count. */
static double errors_away(const analysis_t *a, const value_t *values, int *farthest) {
    double *step = step_to(&a->whole, values);
    double *gradient = vec_new(a->unknowns);
    double most = 0;
    for (int axis = 0; axis < a->whole.count; axis++) {
        analysis_parameter_gradient(a, a->whole.varied[axis], gradient);
        double errors = fabs(step[axis]) / analysis_error(a, gradient);
        if (errors > most && farthest)
            *farthest = axis;
        most = fmax(most, errors);
    }
    free(gradient);
    free(step);
    return most;
}

int minima_farthest_axis(const analysis_t *a, const known_model_t *model, double *value) {
    value_t *values = whole_values(a, model);
    int axis = -1;
    errors_away(a, values, &axis);
    if (axis >= 0)
        *value = values[a->whole.varied[axis]].number;
    free(values);
    return axis;
}

/* A change of the objective that counts for nothing: the variance of a residual, and the
 * calculator's noise. */
static double slack_of(const linearization_t *linear) {
    return linear->at.objective / (double)linear->at.residuals.count + linear->blur;
}

/* On the way down to the best minimum, a model is about as high as the Jacobian foresees. In
 * another one it is far lower. That Jacobian has the cheap parameters following, so for a move of
 * those the errors say what to expect. */
bool minima_share_valley(const analysis_t *a, const known_model_t *model) {
    const linearization_t *linear = a->linear;
    if (!space_shares_the_rest(&linear->space, model->values))
        return false;
    value_t *values = whole_values(a, model);
    double *step = step_to(&linear->space, values);
    double *change = vec_new(linear->fit.rows);
    if (linear->fit.columns > 0)
        matrix_apply(linear->fit, AS_IS, step, change);
    double foreseen = vec_dot(linear->fit.rows, change, change);
    if (a->unknowns > a->searched)
        foreseen = fmax(foreseen,
                        pow(errors_away(a, values, NULL), 2) * covariance_mean_rise(a->covariance));
    free(change);
    free(step);
    free(values);
    double slack = fmax(slack_of(linear), covariance_mean_rise(a->covariance));
    return foreseen <= LEEWAY * (fabs(model->outcome.objective - linear->at.objective) + slack);
}

/* Peaks that swap their names have the same curve, and the same values in another order. */
static bool is_renaming(const analysis_t *a, const known_model_t *model) {
    const space_t *space = &a->whole;
    const residuals_t *best = &a->linear->at.residuals, *other = &model->outcome.residuals;
    if (!space_shares_the_rest(space, model->values) || other->count != best->count)
        return false;
    double apart = vec_distance((int)best->count, other->fit, best->fit);
    bool is_same = apart * apart <= LEEWAY * slack_of(a->linear);

    value_t *values = whole_values(a, model);
    double *x = vec_new(space->count);
    space_to_line(space, values, x);
    bool has_swapped = false;
    for (int axis = 0; is_same && axis < space->count; axis++) {
        line_axis_t line = space_line(space, axis);
        int nearest = axis;
        for (int k = 0; k < space->count; k++)
            if (fabs(x[k] - line.start) < fabs(x[nearest] - line.start))
                nearest = k;
        is_same = fabs(x[nearest] - line.start) <= SAME_VALUE * line.size;
        has_swapped = has_swapped || nearest != axis;
        x[nearest] = INFINITY;
    }
    free(x);
    free(values);
    return is_same && has_swapped;
}

static bool is_other(const analysis_t *a, const known_model_t *model) {
    return !minima_share_valley(a, model) && !is_renaming(a, model);
}

void minima_settle(findings_t *f, const project_t *project) {
    f->is_local = f->is_local || f->minimum_count == 0;
    findings_add_minimum(f, project, &f->best, f->minimum_count ? 0 : -1);
    int kept = 1;
    for (int i = 1; i < f->minimum_count; i++) {
        known_model_t minimum = f->minima[i];
        f->minima[i] = (known_model_t){0};
        if (is_other(findings_analysis(f, project), &minimum))
            f->minima[kept++] = minimum;
        else
            known_model_clear(&minimum);
    }
    f->minimum_count = kept;
}

void minima_add_rival(findings_t *f, const project_t *project, const known_model_t *model) {
    const analysis_t *a = findings_analysis(f, project);
    bool is_new = analysis_rise(a, &model->outcome) < HOPELESS_RISE && is_other(a, model);
    for (int i = 1; is_new && i < f->minimum_count; i++) {
        value_t *known = whole_values(a, &f->minima[i]);
        is_new = space_distance(&a->whole, known, model->values) > SAME_VALUE;
        free(known);
    }
    if (!is_new)
        return;
    long first = f->minima[0].model;
    findings_add_minimum(f, project, model, -1);
    if (f->minima[0].model != first) {
        known_model_t rival = f->minima[0];
        f->minima[0] = f->minima[1];
        f->minima[1] = rival;
    }
}

void minima_suspect_cheap(analysis_t *a) {
    const model_spec_t *model = &a->project->model;
    const residuals_t *r = &a->linear->at.residuals;
    value_t *values = xmemdup(a->whole.start, (size_t)model->parameter_count * sizeof *values);
    const double *number = r->cheap_minima;
    for (size_t k = 0; k < r->cheap_minimum_count; k++) {
        for (int i = 0; i < model->parameter_count; i++)
            if (model->parameters[i].kind == PARAMETER_FITTED)
                values[i].number = *number++;
        if (errors_away(a, values, NULL) > APART)
            analysis_suspect(a, values);
    }
    free(values);
}
