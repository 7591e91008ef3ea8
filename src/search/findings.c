#include "search/findings.h"

#include <math.h>
#include <stdlib.h>

/* Each holds its residuals, and the worse ones are of no interest. */
enum { MAX_MINIMA = 50 };
static const double SAME_PLACE = 1e-3;

void known_model_set(known_model_t *known, const project_t *project, long model,
                     const value_t *values, const outcome_t *outcome) {
    known_model_t copy = {
        .model = model,
        .values = xmemdup(values, (size_t)project->model.parameter_count * sizeof *values),
        .outcome = outcome_copy(outcome, project),
    };
    known_model_clear(known);
    *known = copy;
}

void known_model_clear(known_model_t *known) {
    free(known->values);
    outcome_clear(&known->outcome);
    *known = (known_model_t){0};
}

void findings_forget_errors(findings_t *f) {
    analysis_destroy(f->analysis);
    f->analysis = NULL;
    free(f->intervals);
    f->intervals = NULL;
    f->nonlinearity = 0;
    strings_free(&f->bent_outputs);
    buf_free(&f->profiles);
    buf_free(&f->samples);
    f->posterior = (posterior_check_t){0};
}

void findings_clear(findings_t *f) {
    leaders_clear(&f->leaders);
    findings_forget_errors(f);
    linearization_clear(&f->linearization);
    known_model_clear(&f->best);
    strings_free(&f->outputs);
    free(f->outputs_seen);
    free(f->constraints_seen);
    for (int i = 0; i < f->minimum_count; i++)
        known_model_clear(&f->minima[i]);
    free(f->minima);
    *f = (findings_t){0};
}

/* The named outputs are the last. */
static double output_of(const findings_t *f, const residuals_t *r, int output) {
    return r->values[r->count + r->output_count - (size_t)(f->outputs.count - output)];
}

void findings_see_outputs(findings_t *f, const residuals_t *r) {
    if (f->outputs.count == 0 || r->count == 0)
        return;
    bool is_first = !f->outputs_seen;
    if (is_first)
        f->outputs_seen = xcalloc((size_t)f->outputs.count, sizeof *f->outputs_seen);
    for (int i = 0; i < f->outputs.count; i++) {
        output_seen_t *seen = &f->outputs_seen[i];
        double value = output_of(f, r, i);
        if (is_first)
            seen->first = value;
        if (!isfinite(value))
            continue;
        seen->varies = seen->varies || value != seen->first;
        precision_see(&seen->precision, number_text(value).text);
    }
}

double findings_output_rounding(const findings_t *f, const residuals_t *r, int output) {
    if (!f->outputs_seen || !f->outputs_seen[output].varies)
        return 0;
    return precision_error(&f->outputs_seen[output].precision, output_of(f, r, output));
}

double findings_output_noise(const findings_t *f, const residuals_t *r, const char *name) {
    for (int i = 0; i < f->outputs.count; i++)
        if (strcmp(f->outputs.items[i], name) == 0 && output_of(f, r, i) != 0)
            return findings_output_rounding(f, r, i) / fabs(output_of(f, r, i));
    return 0;
}

void findings_see_constraints(findings_t *f, const project_t *project, const outcome_t *outcome) {
    enum { LARGEST_COUNT = 100 }; /* larger numbers may be whole for want of digits */
    int count = outcome->excess ? project->model.output_constraint_count : 0;
    if (count > 0 && !f->constraints_seen) {
        f->constraints_seen = xcalloc((size_t)count, sizeof *f->constraints_seen);
        for (int i = 0; i < count; i++)
            f->constraints_seen[i].least_breaking = INFINITY;
    }
    for (int i = 0; i < count; i++) {
        constraint_seen_t *seen = &f->constraints_seen[i];
        seen->largest_excess = fmax(seen->largest_excess, fabs(outcome->excess[i]));
        if (outcome->excess[i] > 0)
            seen->least_breaking = fmin(seen->least_breaking, outcome->objective);
        if (seen->models++ == 0)
            seen->first_excess = outcome->excess[i];
        double change = outcome->excess[i] - seen->first_excess;
        seen->is_smooth |= change != round(change) || seen->largest_excess > LARGEST_COUNT;
        seen->was_kept |= outcome->excess[i] <= 0;
    }
}

bool findings_is_stepped(const findings_t *f, int constraint) {
    return f->constraints_seen && !f->constraints_seen[constraint].is_smooth;
}

bool findings_breaks_stepped(const findings_t *f, const project_t *project,
                             const outcome_t *outcome) {
    for (int i = 0; outcome->excess && i < project->model.output_constraint_count; i++)
        if (outcome->excess[i] > 0 && findings_is_stepped(f, i) && f->constraints_seen[i].was_kept)
            return true;
    return false;
}

bool findings_is_held_back(const findings_t *f, int constraint) {
    static const double NEAR = 0.01; /* of the largest excess */
    const outcome_t *best = &f->best.outcome;
    if (!f->constraints_seen || !best->excess)
        return false;
    const constraint_seen_t *seen = &f->constraints_seen[constraint];
    return best->excess[constraint] >= 0 ||
           (best->excess[constraint] > -NEAR * seen->largest_excess &&
            seen->least_breaking < best->objective);
}

void findings_add_minimum(findings_t *f, const project_t *project, const known_model_t *model,
                          int same) {
    if (!f->minima)
        f->minima = xcalloc(MAX_MINIMA, sizeof *f->minima);
    int at = same;
    if (at < 0)
        at = f->minimum_count < MAX_MINIMA ? f->minimum_count++ : MAX_MINIMA - 1;
    if (f->minima[at].values && !outcome_beats(&model->outcome, &f->minima[at].outcome))
        return;

    known_model_set(&f->minima[at], project, model->model, model->values, &model->outcome);
    for (; at > 0 && outcome_beats(&f->minima[at].outcome, &f->minima[at - 1].outcome); at--) {
        known_model_t better = f->minima[at];
        f->minima[at] = f->minima[at - 1];
        f->minima[at - 1] = better;
    }
}

int findings_minimum_near(const findings_t *f, const space_t *space, const value_t *values) {
    for (int i = 0; i < f->minimum_count; i++)
        if (space_distance(space, values, f->minima[i].values) < SAME_PLACE)
            return i;
    return -1;
}

analysis_t *findings_analysis(findings_t *f, const project_t *project) {
    if (!f->analysis)
        f->analysis = analysis_create(project, &f->linearization);
    return f->analysis;
}

estimate_t *findings_intervals(findings_t *f, const project_t *project) {
    int count = project->model.parameter_count + project->model.derived_count + f->outputs.count;
    if (!f->intervals) {
        f->intervals = xcalloc((size_t)count, sizeof *f->intervals);
        for (int i = 0; i < count; i++)
            f->intervals[i] = estimate_unknown(NAN);
    }
    return f->intervals;
}
