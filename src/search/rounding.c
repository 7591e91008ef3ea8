#include "search/rounding.h"

#include <float.h>
#include <math.h>

#include "calc/output/noise.h"
#include "util/text.h"

enum { SAMPLES = 16 }; /* of a curve, for its digits */
/* The most noise that taskfarm's own work on a curve adds, as in a fit of cheap parameters. */
static const double OF_ARITHMETIC = 1e-10;

static bool has_several_parts(const project_t *project, const residuals_t *r) {
    size_t longest = 0;
    for (int i = 0; i < project->scan_count; i++)
        if (project->scans[i].intensity && project->scans[i].data.count > longest)
            longest = project->scans[i].data.count;
    return r->count > longest;
}

/* A curve that has been averaged or interpolated no longer shows its digits. */
static double noise_of_scan(const double *curve, size_t count, double coarsest) {
    precision_t precision = {0};
    for (size_t i = 0; i < count; i += 1 + count / SAMPLES)
        precision_see(&precision, number_text(curve[i]).text);
    if (precision.digits >= DBL_DIG)
        return coarsest;
    return fmin(coarsest, noise_of_curve(&precision, curve, count));
}

void rounding_of_curves(const project_t *project, const double *predicted, outcome_t *outcome) {
    residuals_t *r = &outcome->residuals;
    if (!has_several_parts(project, r))
        return;
    for (int i = 0; i < project->scan_count; i++) {
        size_t count = project->scans[i].positions.count;
        if (r->sizes[i] > 0)
            r->rounding =
                hypot(r->rounding, r->sizes[i] * noise_of_scan(predicted, count, outcome->noise));
        predicted += count;
    }
}

/* Where only cheap parameters vary, its rounding is the same for every model, however coarse. */
static bool has_one_printout(const model_spec_t *model) {
    bool any_varies = false;
    for (const parameter_t *p = model->parameters; p < model->parameters + model->parameter_count;
         p++) {
        if (p->kind != PARAMETER_CONSTANT && p->cost != COST_CHEAP)
            return false;
        any_varies = any_varies || p->kind != PARAMETER_CONSTANT;
    }
    return any_varies;
}

void rounding_set_noise(const project_t *project, const findings_t *findings, outcome_t *outcome) {
    const residuals_t *r = &outcome->residuals;
    if (has_one_printout(&project->model)) {
        outcome->noise = fmax(fmin(outcome->noise, OF_ARITHMETIC), project->model.noise);
        return;
    }
    if (!(r->size > 0) || !has_several_parts(project, r))
        return;
    double rounding = r->rounding;
    for (int i = 0; i < project->observation_count; i++) {
        const observation_t *observation = &project->observations[i];
        double factor = r->gains[project->scan_count] / observation->s;
        for (int output = 0; output < findings->outputs.count; output++)
            if (streq(findings->outputs.items[output], observation->name))
                rounding = hypot(rounding, factor * findings_output_rounding(findings, r, output));
    }
    outcome->noise = fmax(rounding / r->size, project->model.noise);
}
