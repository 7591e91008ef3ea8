#include "search/errors/verdict.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "fit/rfactor.h"
#include "search/numeric/vector.h"

/* How often each test may speak against a good fit. */
static const double FALSE_ALARM = 0.002;
/* With many points a test sees faults that are too small to matter. These do. */
static const double POOR_CHI2 = 1.2;
static const double NOTABLE_CORRELATION = 0.2;
static const double NOTABLE_BIAS = 0.5; /* in errors */

/* Of the calculator, over the change of the curves by one error. The first may hide a weak slope.
 * The second moves chi-square by 1. */
static const double HIDING_NOISE = 0.1;
static const double MISLEADING_NOISE = 0.5;
/* A loss forgives outliers, but not a reduced chi-square above this. */
static const double UNFORGIVEN_CHI2 = 3;
static const double OUTLIER_SCORE = 3;
/* A minimum is a rival if chi-square is higher by less than this. */
static const double RIVAL_RISE = 9;
/* Residuals below this share of the curve, or of its deviations, are arithmetic and not noise. */
static const double EXACT_SHARE = 1e-6;
static const double EXACT_CHI2 = 0.01;

enum { NAMED_BOUNDS = 5 };

typedef struct {
    const fit_facts_t *facts;
    const project_t *project;
    buf_t codes, advice;
} verdict_t;

static const char *how_to_look_further(const verdict_t *v) {
    return v->facts->findings->minimum_count ? "try another seed or a larger budget"
                                             : "try mode global";
}

static void add_item(buf_t *list, const char *text) {
    if (list->len)
        buf_putc(list, ',');
    json_string(list, text);
}

/* Takes over the text. */
static void warn(verdict_t *v, const char *code, char *text) {
    if (!strstr(buf_text(&v->codes), code))
        add_item(&v->codes, code);
    add_item(&v->advice, text);
    free(text);
}

/* Chi-square, with each outlier that a loss forgives counted as a bad point and no more. */
static double forgiven_chi2(const fit_facts_t *f) {
    const scatter_t *s = &f->covariance->scatter;
    double chi2 = f->goodness.chi2;
    for (int i = 0; i < s->rows.scan_count; i++) {
        const scan_rows_t *rows = &s->rows.scans[i];
        double share = s->scans[i].chi2_points / (double)rows->count;
        for (size_t k = 0; rows->scan->data.loss != LOSS_SQUARES && k < rows->count; k++)
            if (fabs(s->scores[rows->first + k]) > OUTLIER_SCORE)
                chi2 -= share * (pow(s->scores[rows->first + k], 2) - OUTLIER_SCORE);
    }
    return chi2;
}

static bool is_improbable(const goodness_t *g, double reduced) {
    double freedom = fmax(1, fmin(g->freedom, g->independent));
    return reduced > POOR_CHI2 && gsl_cdf_chisq_Q(reduced * freedom, freedom) < FALSE_ALARM;
}

static void judge_chi2(verdict_t *v) {
    const goodness_t *g = &v->facts->goodness;
    double reduced = g->chi2 / g->freedom;
    if (isnan(reduced) || g->freedom < 1)
        return;
    bool is_gross = reduced > UNFORGIVEN_CHI2 && gsl_cdf_chisq_Q(g->chi2, g->freedom) < FALSE_ALARM;
    if (is_improbable(g, forgiven_chi2(v->facts) / g->freedom))
        warn(v, "poor-fit",
             xprintf("the model does not describe the data: the reduced chi-square is %.3g, so the "
                     "errors do not hold; look at the residuals, and %s in case this "
                     "is the wrong minimum; if only 's' is too small, the errors are %.2g times "
                     "larger",
                     reduced, how_to_look_further(v), sqrt(reduced)));
    else if (is_gross)
        warn(v, "poor-fit",
             xprintf("the reduced chi-square is %.3g, because of outliers or correlated noise, "
                     "which the errors allow for; look at the worst residuals to see that the "
                     "model is not at fault",
                     reduced));
}

/* Whether the errors are those of arithmetic. */
static bool is_tiny(const verdict_t *v) {
    const covariance_t *c = v->facts->covariance;
    return sqrt(covariance_mean_rise(c)) <= EXACT_SHARE * c->linear->at.residuals.size / 10;
}

static bool is_exact(const verdict_t *v) {
    const outcome_t *at = &v->facts->covariance->linear->at;
    const goodness_t *g = &v->facts->goodness;
    double rounding = fmax(EXACT_SHARE, 10 * at->noise) * at->residuals.size;
    return sqrt(fabs(at->objective)) <= rounding || g->chi2 < EXACT_CHI2 * g->points;
}

static void judge_correlation(verdict_t *v) {
    const scatter_t *s = &v->facts->covariance->scatter;
    if (s->rows.scan_count == 0 || is_exact(v))
        return;
    double chance = gsl_cdf_ugaussian_Qinv(FALSE_ALARM / s->rows.scan_count);
    for (int i = 0; i < s->rows.scan_count; i++) {
        const scan_rows_t *rows = &s->rows.scans[i];
        double seen = s->scans[i].correlation;
        double count = (double)rows->count;
        bool is_allowed_for = rows->scan->estimates_independent ||
                              s->scans[i].independent < count ||
                              rows->scan->rfactor == RFACTOR_PENDRY;
        if (is_allowed_for || seen < fmax(NOTABLE_CORRELATION, chance / sqrt(count)))
            continue;
        warn(v, "correlated-residuals",
             xprintf("the residuals of scan '%s' run in streaks (neighbours correlate by %.2f), so "
                     "the errors are too small; the model may lack something, or this may be the "
                     "wrong minimum (%s); if it is the noise, write independent: auto",
                     rows->scan->entry.name, seen, how_to_look_further(v)));
    }
}

static void add_place(const scan_rows_t *rows, size_t row, buf_t *out) {
    const positions_t *at = &rows->scan->positions;
    for (int axis = 0; axis < at->axes; axis++)
        buf_printf(out, "%s%s = %.10g", axis ? ", " : "", at->names[axis],
                   at->values[axis][rows->points[row - rows->first]]);
}

/* It is left unsaid where the residuals are at fault as a whole. */
static void judge_spikes(verdict_t *v) {
    const scatter_t *s = &v->facts->covariance->scatter;
    if (v->codes.len || is_exact(v))
        return;
    for (int i = 0; i < s->rows.scan_count; i++) {
        if (s->scans[i].spike_chance >= FALSE_ALARM / s->rows.scan_count)
            continue;
        buf_t place = {0};
        add_place(&s->rows.scans[i], s->scans[i].spike_row, &place);
        warn(v, "poor-fit",
             xprintf("scan '%s' is off by %.2g deviations at %s, which is too much for chance; "
                     "the model may lack a feature there, or this may be the wrong minimum (%s); "
                     "if it is an outlier, write loss: huber",
                     s->rows.scans[i].scan->entry.name, s->scans[i].spike, buf_text(&place),
                     how_to_look_further(v)));
        buf_free(&place);
    }
}

/* The normalized R-factor falls as a curve grows, so it is least where plain squares would be for a
 * curve that is smaller by the share R. Gives that change of the rows' values. */
static void find_pull(const covariance_t *c, const scan_rows_t *rows, double *change) {
    const double *values = c->linear->at.residuals.values + rows->first;
    const measurement_t *data = &rows->scan->data;
    double *at_points = xmemdup(data->measured, data->count * sizeof *at_points);
    for (size_t k = 0; k < rows->count; k++)
        at_points[rows->points[k]] = values[k];
    double rfactor = 0, denominator;
    err_t ignored;
    rfactor_compute(RFACTOR_NORMALIZED, data, at_points, &rfactor, &denominator, &ignored);
    vector_add((int)rows->count, -rfactor, values, change + rows->first);
    free(at_points);
}

static void judge_bias(verdict_t *v) {
    const covariance_t *c = v->facts->covariance;
    double *change = xcalloc(c->scatter.rows.count, sizeof *change);
    double *shift = xcalloc((size_t)c->count, sizeof *shift);
    for (int i = 0; i < c->scatter.rows.scan_count; i++)
        if (c->scatter.rows.scans[i].scan->rfactor == RFACTOR_NORMALIZED)
            find_pull(c, &c->scatter.rows.scans[i], change);
    covariance_absorb(c, change, shift);

    const char *most_biased = NULL;
    double largest = NOTABLE_BIAS;
    for (int i = 0; i < v->facts->quantities.parameter_count; i++) {
        const quantity_t *q = &v->facts->quantities.items[i];
        double bias =
            fabs(vector_dot(c->count, q->gradient, shift)) / covariance_error(c, q->gradient);
        if (bias > largest) {
            largest = bias;
            most_biased = q->name;
        }
    }
    if (most_biased)
        warn(v, "poor-fit",
             xprintf("the normalized R-factor favours large curves, which has moved '%s' by about "
                     "%.2g times its error; write rfactor: relative, which does not",
                     most_biased, largest));
    free(shift);
    free(change);
}

static void judge_curvature(verdict_t *v) {
    const findings_t *findings = v->facts->findings;
    if (findings->curvature > NOTABLE_CURVATURE)
        warn(v, "nonlinear",
             xstrdup("the model bends within the errors, so the true intervals are lopsided and "
                     "may be wider; write uncertainty: profile, or posterior; or give model.noise "
                     "if the calculator is rough"));
    for (int i = 0; i < findings->bent_outputs.count; i++)
        warn(v, "nonlinear",
             xprintf(findings->posterior.runs
                         ? "the output '%s' is too rough or noisy for the surrogate, so its "
                           "interval is rough; run the calculator on some of 'taskfarm results "
                           "--samples', as a table of models"
                         : "the output '%s' bends within the errors, so its interval does not "
                           "hold; write uncertainty: posterior",
                     findings->bent_outputs.items[i]));
    for (int i = 0; i < v->facts->quantities.count; i++)
        if (v->facts->quantities.items[i].is_doubtful)
            warn(v, "nonlinear",
                 xprintf("'%s' depends on a parameter whose profile is lopsided, so its own "
                         "interval, which is no profile's, may not hold; make it a parameter, or "
                         "write uncertainty: posterior",
                         v->facts->quantities.items[i].name));
}

static void judge_bounds(verdict_t *v) {
    const quantities_t *list = &v->facts->quantities;
    const findings_t *findings = v->facts->findings;
    const parameter_t *first = v->project->model.parameters;
    value_t *values =
        xmemdup(findings->best.values, (size_t)v->project->model.parameter_count * sizeof *values);
    outcome_fill_fitted(&findings->best.outcome, &v->project->model, values);
    int on_bounds = 0;
    for (int i = 0; i < list->parameter_count; i++) {
        const parameter_t *p = list->items[i].parameter;
        const char *bound = parameter_bound_reached(p, values[p - first].number);
        if (bound && on_bounds++ < NAMED_BOUNDS)
            warn(v, "at-bound",
                 xprintf("the best model lies on the %s bound of %s; a better one may lie beyond "
                         "it, so widen the bound or make it a constant",
                         bound, p->name));
    }
    free(values);
    if (on_bounds > NAMED_BOUNDS)
        warn(v, "at-bound", xprintf("%d more parameters lie on a bound", on_bounds - NAMED_BOUNDS));
    if (findings->at_edge)
        warn(v, "at-bound",
             xstrdup("the best model lies at the edge of a constraint, or of models that fail, "
                     "where errors do not hold; for errors, remove the constraint or make it an "
                     "observation"));
}

static void judge_scales(verdict_t *v) {
    const double *scales = v->facts->findings->best.outcome.residuals.scales;
    for (int i = 0; i < v->project->scan_count; i++)
        if (scales[i] < 0 && v->project->scans[i].scale == SCALE_POSITIVE)
            warn(v, "negative-scale",
                 xprintf("the best curve of scan '%s' is upside down, so its scale is 0 and it "
                         "fits nothing; try other start values, or check the signs",
                         v->project->scans[i].entry.name));
        else if (scales[i] < 0)
            warn(v, "negative-scale",
                 xprintf("the scale of scan '%s' is negative, so its curve fits only upside down; "
                         "unless that is meant, write scale: positive",
                         v->project->scans[i].entry.name));
}

static void judge_rivals(verdict_t *v) {
    const findings_t *findings = v->facts->findings;
    if (findings->minimum_count < 2 || findings->minima[1].outcome.breach > 0)
        return;
    double higher = findings->minima[1].outcome.objective - findings->best.outcome.objective;
    double rise = higher / covariance_mean_rise(v->facts->covariance);
    bool could_share =
        v->project->model.uncertainty != UNCERTAINTY_POSTERIOR &&
        space_shares_the_rest(&v->facts->covariance->linear->space, findings->minima[1].values);
    if (rise < RIVAL_RISE)
        warn(v, "rival-minimum",
             xprintf("model %ld lies in another minimum that fits about as well (chi-square is "
                     "%.2g higher); 'taskfarm results --minima' lists them; rule it out by bounds "
                     "or more data%s",
                     findings->minima[1].model, rise,
                     could_share ? ", or see their shares with uncertainty: posterior" : ""));
}

static bool lacks_its_interval(const verdict_t *v) {
    const findings_t *findings = v->facts->findings;
    const quantities_t *list = &v->facts->quantities;
    if (v->project->model.uncertainty == UNCERTAINTY_LINEAR || findings->at_edge || is_tiny(v))
        return false;
    for (int i = 0; i < list->parameter_count; i++) {
        const quantity_t *q = &list->items[i];
        bool known = findings->spreads &&
                     findings->spreads[q->parameter - v->project->model.parameters].known;
        if (!known && !isnan(q->linear_error))
            return true;
    }
    return false;
}

static void judge_progress(verdict_t *v) {
    const posterior_check_t *posterior = &v->facts->findings->posterior;
    if (v->facts->progress == PROGRESS_SHORT)
        warn(v, "not-converged",
             xstrdup("the search has not been seen to reach a minimum, so there are no errors; "
                     "allow more models, write polish: true, or give model.noise if the calculator "
                     "is noisy"));
    else if (lacks_its_interval(v) && covariance_is_blurred(v->facts->covariance))
        warn(v, "not-converged",
             xstrdup("the calculator's noise or few digits hide the rise of chi-square that "
                     "'uncertainty' has to follow, so linear errors stand in; have it print more "
                     "digits, or converge further"));
    else if (lacks_its_interval(v))
        warn(v, "not-converged",
             xstrdup("not every interval that 'uncertainty' asks for was found, and linear ones "
                     "stand in; the models ran out, or those near an end fail or break a "
                     "constraint; raise any budget or limit, and write such an edge as 'min' or "
                     "'max'"));
    else if (posterior->runs && !posterior->held)
        warn(v, "not-converged",
             xprintf("the surrogate of the posterior did not hold (off by %.2g in the logarithm at "
                     "its last checks, or it has not covered its valley), so the samples and "
                     "intervals are "
                     "rough; allow more models, narrow the bounds, or use uncertainty: profile",
                     posterior->error));
}

static double calculator_noise(const verdict_t *v) {
    const covariance_t *c = v->facts->covariance;
    return c->linear->at.noise * c->linear->at.residuals.size / sqrt(covariance_mean_rise(c));
}

/* The best model is then the luckiest of those near the minimum. Residuals that are only that noise
 * leave nothing to be desired. */
static void judge_calculator(verdict_t *v) {
    const outcome_t *at = &v->facts->covariance->linear->at;
    double noise = calculator_noise(v);
    bool is_all_noise =
        sqrt(at->objective) < 2 * at->noise * at->residuals.size && isnan(v->facts->goodness.chi2);
    if (noise > MISLEADING_NOISE && !is_all_noise && !is_tiny(v))
        warn(v, "not-converged",
             xprintf("the calculator's noise or few digits move chi-square by about %.2g, so the "
                     "values may be off by %.2g errors more, and the errors are rough; have it "
                     "print more digits, or converge further",
                     2 * noise, sqrt(2 * noise)));
}

static void judge_digits(verdict_t *v) {
    const quantities_t *list = &v->facts->quantities;
    for (const quantity_t *q = list->items; q < list->items + list->count; q++)
        if (q->lacks_digits && isnan(q->error))
            warn(v, "not-converged",
                 xprintf("the output '%s' has too few digits for its error to be found; have the "
                         "calculator print more, or raise any budget or limit",
                         q->name));
}

static bool is_undetermined(const quantity_t *q) {
    return q->undetermined || isinf(q->error) ||
           q->linear_error > q->parameter->max - q->parameter->min;
}

/* Gives each undetermined parameter the first of those that it is entangled with, through any
 * chain.
 */
static int *find_groups(const fit_facts_t *f) {
    const quantity_t *items = f->quantities.items;
    int count = f->quantities.parameter_count;
    int *groups = xcalloc((size_t)count, sizeof *groups);
    for (int a = 0; a < count; a++) {
        groups[a] = is_undetermined(&items[a]) ? a : -1;
        for (int b = 0; items[a].undetermined && b < a; b++) {
            if (!items[b].undetermined ||
                !covariance_are_entangled(f->covariance, items[a].gradient, items[b].gradient))
                continue;
            int joined = groups[a] > groups[b] ? groups[a] : groups[b];
            int kept = groups[a] + groups[b] - joined;
            for (int other = 0; other <= a; other++)
                if (groups[other] == joined)
                    groups[other] = kept;
        }
    }
    return groups;
}

static void judge_group(verdict_t *v, const int *groups, int first, buf_t *json) {
    static const char HIDDEN[] =
        "; but the calculator's noise or few digits may hide what the data say, and the other "
        "errors are then too small, so first have it print more digits or converge further";
    buf_t names = {0}, members = {0};
    int size = 0;
    for (int i = first; i < v->facts->quantities.parameter_count; i++) {
        if (groups[i] != first)
            continue;
        buf_printf(&names, "%s'%s'", size++ ? ", " : "", v->facts->quantities.items[i].name);
        add_item(&members, v->facts->quantities.items[i].name);
    }
    buf_printf(json, "%s[%s]", json->len ? "," : "", buf_text(&members));
    warn(v, "undetermined",
         xprintf(size > 1 ? "the data fix only a combination of %s; make one a constant, give it a "
                            "prior, or add data that tell them apart%s"
                          : "the data do not determine %s; make it a constant, give it a prior, or "
                            "add data that depend on it%s",
                 buf_text(&names), calculator_noise(v) > HIDING_NOISE ? HIDDEN : ""));
    buf_free(&names);
    buf_free(&members);
}

static void put_list(buf_t *out, const char *name, buf_t *items) {
    json_key(out, name);
    buf_printf(out, "[%s]", buf_text(items));
    buf_free(items);
}

void verdict_write(const fit_facts_t *facts, buf_t *out) {
    verdict_t v = {.facts = facts, .project = facts->covariance->project};
    judge_progress(&v);
    if (facts->progress == PROGRESS_CONVERGED && !v.codes.len)
        judge_calculator(&v);
    judge_digits(&v);
    judge_chi2(&v);
    judge_correlation(&v);
    judge_spikes(&v);
    if (facts->progress == PROGRESS_CONVERGED && facts->covariance->count > 0)
        judge_bias(&v);
    judge_curvature(&v);
    judge_bounds(&v);
    judge_scales(&v);
    judge_rivals(&v);

    buf_t undetermined = {0};
    int *groups = find_groups(facts);
    for (int i = 0; i < facts->quantities.parameter_count; i++)
        if (groups[i] == i)
            judge_group(&v, groups, i, &undetermined);
    free(groups);

    put_list(out, "warnings", &v.codes);
    put_list(out, "advice", &v.advice);
    put_list(out, "undetermined", &undetermined);
}
