#include "infer/verdict.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "data/json.h"
#include "infer/estimate.h"

/* How often each test may speak against a good fit. */
static const double FALSE_ALARM = 0.002;
/* With many points a test sees faults that are too small to matter. These do. */
static const double POOR_CHI2 = 1.2;
static const double NOTABLE_CORRELATION = 0.2;
static const double NOTABLE_SHIFT = 0.5; /* in errors */
/* So much noise of the calculator may hide a weak response. */
static const double HIDING_NOISE = 0.1;
static const double TOO_GOOD_CHI2 = 0.5;
/* Of the draws of a formula that have no value, and of the models of a posterior that have failed.
 */
static const double NOTABLE_UNDEFINED = 0.1;
static const double NOTABLE_FAILURES = 0.02;
/* A minimum is a rival if chi-square is higher by less than this. */
static const double RIVAL_RISE = 9;
enum { NAMED_BOUNDS = 5 };

/* Each is the inside of a JSON list. */
typedef struct {
    buf_t codes, advice, undetermined;
} verdict_t;

static void add_item(buf_t *list, const char *text) {
    if (list->len)
        buf_putc(list, ',');
    json_string(list, text);
}

static bool has_warned(const verdict_t *v, const char *code) {
    char *quoted = xprintf("\"%s\"", code);
    bool has = strstr(buf_text(&v->codes), quoted) != NULL;
    free(quoted);
    return has;
}

/* Takes over the text. */
static void add_warning(verdict_t *v, const char *code, char *text) {
    if (!has_warned(v, code))
        add_item(&v->codes, code);
    add_item(&v->advice, text);
    free(text);
}

#define WARN(verdict, code, ...) add_warning(verdict, code, xprintf(__VA_ARGS__))
#define EACH_SCAN(s, e)                                                                            \
    for (const scan_evidence_t *(s) = (e)->scans; (s) && (s) < (e)->scans + (e)->scan_count; (s)++)
#define EACH_QUANTITY(q, e)                                                                        \
    for (const quantity_evidence_t *(q) = (e)->quantities;                                         \
         (q) && (q) < (e)->quantities + (e)->quantity_count; (q)++)

static const char *how_to_look_further(const evidence_t *e) {
    return e->has_looked_further ? "try another seed or a larger budget" : "try mode global";
}

static bool lacks_an_interval(const evidence_t *e) {
    EACH_QUANTITY(q, e) {
        if (q->lacks_interval)
            return true;
    }
    return false;
}

static void test_convergence(const evidence_t *e, verdict_t *v) {
    bool lacks_interval = lacks_an_interval(e);

    if (e->is_short_of_minimum)
        WARN(v, "not-converged",
             "the search has not been seen to reach a minimum, so there are no errors; allow more "
             "models if a limit has ended it; else write polish: true, give model.noise if the "
             "calculator is noisy, or use cmaes for a constraint with kinks");
    else if (lacks_interval && e->noise_hides_rise)
        WARN(v, "not-converged",
             "the calculator's noise or few digits hide the rise of chi-square that 'uncertainty' "
             "has to follow, so linear errors stand in; have it print more digits, or converge "
             "further");
    else if (lacks_interval)
        WARN(v, "not-converged",
             "not every interval that 'uncertainty' asks for was found, and linear ones stand in; "
             "the models ran out, or those near an end fail; raise any budget or limit, and write "
             "such an edge as 'min', 'max' or a constraint");
    else if (e->has_posterior && !e->posterior_held && e->calculator_noise > HIDING_NOISE)
        WARN(v, "not-converged",
             "the surrogate of the posterior did not hold, so the samples and intervals are rough; "
             "the calculator's noise or few digits move chi-square by about %.2g, so have it print "
             "more digits, or converge further",
             2 * e->calculator_noise);
    else if (e->has_posterior && !e->posterior_held && !e->is_improper &&
             !isnan(e->posterior_error))
        WARN(v, "not-converged",
             "the posterior's samples and intervals are rough, since its surrogate has missed a "
             "part of it or is inexact (by %.2g in the log-probability at its last checks); allow "
             "more models, narrow the bounds, or use uncertainty: profile",
             e->posterior_error);
    else if (e->has_posterior && !e->posterior_held && !e->is_improper)
        WARN(v, "not-converged",
             "the surrogate of the posterior could not be checked, so the samples and intervals "
             "are rough");
    else if (e->calculator_noise > MISLEADING_NOISE && !e->is_all_calculator_noise)
        /* The best model is then the luckiest of those near the minimum. */
        WARN(v, "not-converged",
             "the calculator's noise or few digits move chi-square by about %.2g, so the values "
             "may be off by %.2g errors more, and the errors are rough; have it print more digits, "
             "or converge further",
             2 * e->calculator_noise, sqrt(2 * e->calculator_noise));

    EACH_QUANTITY(q, e)
    if (q->lacks_digits)
        WARN(v, "not-converged",
             "the output '%s' has too few digits for its error to be found; have the "
             "calculator print more, or raise any budget or limit",
             q->name);
}

static void test_failures(const evidence_t *e, verdict_t *v) {
    bool lacks_interval = lacks_an_interval(e);
    if (e->has_posterior ? (double)e->failures > NOTABLE_FAILURES * (double)e->posterior_models
                         : e->failures > 0 && lacks_interval)
        WARN(v, "failed-models",
             "%ld of the models for the %s have failed, and what lies around them is left out, so "
             "the intervals may be too narrow; run again with --retry-failed if that was a mishap, "
             "or else write the edge as 'min', 'max' or a constraint",
             e->failures, e->has_posterior ? "posterior" : "profiles");
}

static bool has_conflict(const evidence_t *e) {
    const conflict_t *c = &e->conflict;
    return c->name && c->deviations > gsl_cdf_ugaussian_Qinv(FALSE_ALARM / 2 / c->among);
}

static void test_conflict(const evidence_t *e, verdict_t *v) {
    const conflict_t *c = &e->conflict;
    if (has_conflict(e))
        WARN(v, "prior-conflict",
             "the %s '%s' is %.2g sigma from what the other data give, so the fit is a compromise "
             "that agrees with neither; check its value and its 's', or fit without it",
             c->is_prior ? "prior of" : "observation", c->name, c->deviations);
}

/* For one of so many tests. */
static bool is_too_high(chi2_t c, int tests) {
    return c.sum / c.freedom > POOR_CHI2 && chi2_chance(c) < FALSE_ALARM / tests;
}

static bool is_too_low(chi2_t c, int tests) {
    return c.sum / c.freedom < TOO_GOOD_CHI2 && 1 - chi2_chance(c) < FALSE_ALARM / tests;
}

/* Outliers that a loss deals with do not count, nor does a conflict that has been named. */
static void test_chi2(const evidence_t *e, verdict_t *v) {
    double reduced = e->chi2 / e->freedom;
    if (isnan(reduced) || e->freedom < 1 || e->is_short_of_minimum)
        return;
    chi2_t chi2 = {e->chi2 - e->forgiven, e->freedom, e->chi2_independent, e->chi2_excess};
    if (has_conflict(e))
        chi2.sum = fmax(chi2.sum - pow(e->conflict.deviations, 2), fmin(chi2.sum, e->freedom));
    if (is_too_high(chi2, 1) && !e->is_widened)
        WARN(v, "poor-fit",
             "the model does not describe the data: the reduced chi-square is %.3g, so the errors "
             "do not hold; look at the residuals, and %s in case this is the wrong minimum; if "
             "only 's' is too small, the errors are %.2g times larger",
             reduced, how_to_look_further(e), sqrt(reduced));
    else if (is_too_high(chi2, 1))
        WARN(v, "poor-fit",
             "the model does not describe the data: the reduced chi-square is %.3g; the errors "
             "have been widened for that, and hold if only 's' is too small; look at the "
             "residuals, and %s in case this is the wrong minimum",
             reduced, how_to_look_further(e));
    else if (reduced < TOO_GOOD_CHI2 && is_too_low(chi2, 1) && !e->is_arithmetic && !e->fits_noise)
        WARN(v, "too-good",
             "the reduced chi-square is only %.2g, which is too low for chance; if 's' is too "
             "large, so are the errors, by a factor of %.2g; if the data were smoothed, they are "
             "too small",
             reduced, 1 / sqrt(reduced));
}

/* Whether the residuals have a cause that has been named, and say nothing more. */
static bool are_explained(const evidence_t *e, const verdict_t *v) {
    return e->is_short_of_minimum || has_warned(v, "coarse-grid");
}

/* Among several scans, one may be at fault alone. */
static void test_own_chi2(const evidence_t *e, verdict_t *v) {
    bool is_said = are_explained(e, v) || has_warned(v, "poor-fit") || has_warned(v, "too-good");
    if (is_said || e->is_arithmetic || (e->scan_count < 2 && !isnan(e->chi2)))
        return;
    EACH_SCAN(s, e) {
        if (!(s->chi2.sum > 0) || s->chi2.freedom < 1)
            continue;
        double reduced = s->chi2.sum / s->chi2.freedom;
        if (is_too_high(s->chi2, e->scan_count))
            WARN(v, "poor-fit",
                 "the model does not describe scan '%s', whose reduced chi-square is %.3g; look at "
                 "its residuals, and check its 's'",
                 s->name, reduced);
        else if (is_too_low(s->chi2, e->scan_count))
            WARN(v, "too-good",
                 "the reduced chi-square of scan '%s' is only %.2g, so it counts too little; check "
                 "its 's'",
                 s->name, reduced);
    }
}

static bool has_spike(const evidence_t *e, const scan_evidence_t *s) {
    return s->spike > 0 && s->spike_chance < FALSE_ALARM / e->scan_count;
}

/* One that is no more than a spike is left to the test of those, which says where it is. */
static bool has_wide_pattern(const evidence_t *e, const scan_evidence_t *s) {
    return s->has_pattern && (s->is_correlated || !has_spike(e, s));
}

static void test_correlation(const evidence_t *e, verdict_t *v) {
    if (e->is_short_of_minimum)
        return;
    EACH_SCAN(s, e) {
        double by_chance = gsl_cdf_ugaussian_Qinv(FALSE_ALARM / e->scan_count) / sqrt(s->points);
        bool has_streaks = s->correlation >= fmax(NOTABLE_CORRELATION, by_chance);
        if (e->is_exact)
            continue;
        if (s->is_outweighed && (s->has_pattern || has_streaks))
            WARN(v, "correlated-residuals",
                 "the residuals of scan '%s' have a pattern, and noisier scans outweigh it; remove "
                 "every 'weight' and 'rfactor', so that each scan counts by its own noise",
                 s->name);
        else if (s->is_cumulative && (s->is_correlated || s->has_pattern))
            WARN(v, "correlated-residuals",
                 "scan '%s' looks like a running total of counts, whose noise adds up and mostly "
                 "passes for a change of the parameters, so the errors are too small; fit its "
                 "increments instead, with s: sqrt(i)",
                 s->name);
        else if (has_wide_pattern(e, s))
            WARN(
                v, "correlated-residuals",
                "the residuals of scan '%s' have a pattern that is unlike noise; the model "
                "may lack something, or this may be the wrong minimum (%s); the errors take it for "
                "noise, and cannot allow for what a better model would change",
                s->name, how_to_look_further(e));
        else if (has_streaks)
            WARN(v, "correlated-residuals",
                 "the residuals of scan '%s' run in streaks (neighbours correlate by %.2f), so the "
                 "errors are too small; the model may lack something, or this may be the wrong "
                 "minimum (%s); if it is the noise, write independent: auto",
                 s->name, s->correlation, how_to_look_further(e));
    }
}

static void test_spikes(const evidence_t *e, verdict_t *v) {
    if (are_explained(e, v) || e->is_exact)
        return;
    EACH_SCAN(s, e)
    if (has_spike(e, s) && !has_wide_pattern(e, s))
        WARN(v, "poor-fit",
             "scan '%s' is off by %.2g sigma at %s, which is too much for chance; the "
             "model may lack a feature there, or this may be the wrong minimum (%s); if it is "
             "an outlier, %swrite loss: huber",
             s->name, s->spike, s->spike_place, how_to_look_further(e),
             s->has_deviations ? "" : "give 's' and ");
}

static void test_bias(const evidence_t *e, verdict_t *v) {
    if (e->rfactor_bias.errors > NOTABLE_SHIFT)
        WARN(v, "poor-fit",
             "the normalized R-factor favours large curves, which has moved '%s' by about %.2g "
             "times its error; write rfactor: relative, which does not",
             e->rfactor_bias.name, e->rfactor_bias.errors);
}

/* Chi-square scatters by the root of twice its degrees of freedom, so less than that is not seen.
 */
static void test_grid(const evidence_t *e, verdict_t *v) {
    char *harm;
    if (e->interpolation_bias.errors > 10) /* on such a grid the estimate is rough too */
        harm = xprintf("move '%s' by many times its error", e->interpolation_bias.name);
    else if (e->interpolation_bias.errors > NOTABLE_SHIFT)
        harm = xprintf("move '%s' by about %.2g times its error", e->interpolation_bias.name,
                       e->interpolation_bias.errors);
    else if (e->interpolation_chi2 > sqrt(2 * fmax(e->freedom, 1)))
        harm = xprintf("raise chi-square by about %.3g", e->interpolation_chi2);
    else
        return;
    WARN(v, "coarse-grid",
         "scan '%s' is calculated on too coarse a grid for these errors, and interpolating may %s; "
         "calculate it in smaller steps, and print the axis with all its digits, with a row at "
         "each kink and two at each jump%s; do that "
         "before you heed any other warning",
         e->coarsest_scan, harm,
         e->coarsest_is_broadened
             ? ", and for some widths of the broadening beyond the measured points"
             : "");
    free(harm);
}

static void test_linearity(const evidence_t *e, verdict_t *v) {
    if (e->nonlinearity > NOTABLE_NONLINEARITY && e->has_errors)
        WARN(v, "nonlinear",
             "the model bends within the errors, so the true intervals are lopsided and may be "
             "wider; write uncertainty: profile, or posterior; or give model.noise if the "
             "calculator is rough");
    EACH_QUANTITY(q, e) {
        if (q->bends && e->has_posterior)
            WARN(v, "nonlinear",
                 "the output '%s' is too rough or noisy for the surrogate, so its interval is "
                 "rough; run the calculator on some of 'taskfarm results --samples', as a table of "
                 "models",
                 q->name);
        else if (q->bends)
            WARN(v, "nonlinear",
                 "the output '%s' bends within the errors, so its interval does not hold; write "
                 "uncertainty: posterior",
                 q->name);
        else if (q->has_pole && isfinite(q->gap[0]) && isfinite(q->gap[1]))
            WARN(v, "nonlinear",
                 "'%s' passes through infinity within the errors, so the data say only that it is "
                 "below %.3g or above %.3g; derive its inverse instead",
                 q->name, q->gap[0], q->gap[1]);
        else if (q->has_pole)
            WARN(v, "nonlinear",
                 "'%s' runs off to infinity within the errors, so the data give only a limit; "
                 "derive its inverse instead",
                 q->name);
        else if (q->undefined > NOTABLE_UNDEFINED)
            WARN(v, "nonlinear",
                 "'%s' has no value in %.0f %% of the draws within the errors, and its interval is "
                 "that of the rest; rule those out by a bound or a constraint, with uncertainty: "
                 "posterior",
                 q->name, 100 * q->undefined);
        else if (q->misses_profile)
            WARN(v, "nonlinear",
                 "'%s' has only a linear error, which may not hold, since it depends on a "
                 "parameter whose profile is lopsided; make it a parameter, or write uncertainty: "
                 "posterior",
                 q->name);
    }
}

static void add_limit(const quantity_evidence_t *q, buf_t *text) {
    buf_puts(text, q->name);
    if (isfinite(q->limit))
        buf_printf(text, " %c %s", *q->bound == 'l' ? '<' : '>',
                   estimate_limit_text(q->limit, q->limit_error).text);
}

static void test_bounds(const evidence_t *e, verdict_t *v) {
    buf_t limits = {0};
    const quantity_evidence_t *first = NULL;
    int count = 0;
    EACH_QUANTITY(q, e) {
        if (!q->bound || count++ >= NAMED_BOUNDS)
            continue;
        buf_puts(&limits, first ? ", " : "");
        add_limit(q, &limits);
        first = first ? first : q;
    }
    if (!first)
        return;
    const char *closer = first->is_profiled ? "" : " (uncertainty: profile may come closer)";
    if (count > 1)
        WARN(v, "at-bound",
             "%d parameters lie on a bound, so the data give only limits, at one error%s: %s%s; "
             "unless those bounds are laws of nature, a better model may lie beyond them",
             count, closer, limits.data, count > NAMED_BOUNDS ? " and more" : "");
    else if (isfinite(first->limit))
        WARN(v, "at-bound",
             "the best model lies on the %s bound of %s, so the data give only a limit, %s at one "
             "error%s; unless that bound is a law of nature, a better model may lie beyond it",
             first->bound, first->name, limits.data, closer);
    else
        WARN(v, "at-bound",
             "the best model lies on the %s bound of %s; unless that bound is a law of nature, a "
             "better model may lie beyond it",
             first->bound, first->name);
    buf_free(&limits);
    EACH_QUANTITY(q, e)
    if (q->bound && q->spans_a_turn)
        WARN(v, "at-bound", "if '%s' is an angle, write periodic: true", q->name);
}

static void test_edges(const evidence_t *e, verdict_t *v) {
    const char *errors = e->are_linear
                             ? "; linear errors are those of a fit without it, and their intervals "
                               "cross it, while those of uncertainty: posterior keep to it"
                             : "";
    for (int i = 0; i < e->active_count; i++)
        if (e->is_infeasible)
            WARN(v, "at-bound", "the best model breaks the constraint '%s', or is at its edge",
                 e->active_constraints[i]);
        else
            WARN(v, "at-bound",
                 "the best model lies at the edge of the constraint '%s', and a better one lies "
                 "beyond it%s",
                 e->active_constraints[i], errors);
    if (e->is_beside_failures)
        WARN(v, "at-bound",
             "the best model lies at the edge of models that fail or are skipped, where errors do "
             "not hold; for errors, write that edge as 'min', 'max' or an inequality");
}

static void test_open_ends(const evidence_t *e, verdict_t *v) {
    EACH_QUANTITY(q, e) {
        if (q->open && e->is_improper)
            WARN(v, "depends-on-bound",
                 "the data give '%s' no %s limit, so without such a bound or a prior there is no "
                 "posterior, and linear errors stand in; add one, or write uncertainty: profile",
                 q->name, q->open);
        else if (q->open)
            WARN(v, "depends-on-bound",
                 "the data give '%s' no %s limit, so %s; give it a prior, or add data that tell "
                 "more",
                 q->name, q->open,
                 e->has_posterior ? "the posterior depends on where that bound is"
                                  : "only a bound could close its interval");
    }
}

static void test_scales(const evidence_t *e, verdict_t *v) {
    EACH_SCAN(s, e) {
        if (s->expects_negative_counts)
            WARN(v, "at-bound",
                 "the best model expects negative counts in scan '%s', where errors do not hold; "
                 "keep it from that, as with min: 0 for a background",
                 s->name);
        if (s->is_inverted && s->must_be_upright)
            WARN(v, "negative-scale",
                 "the best curve of scan '%s' is upside down, so its scale is 0 and it fits "
                 "nothing; try other start values, or check the signs",
                 s->name);
        else if (s->is_inverted)
            WARN(v, "negative-scale",
                 "the scale of scan '%s' is negative, so its curve fits only upside down; unless "
                 "that is meant, write scale: positive",
                 s->name);
    }
}

static void test_rivals(const evidence_t *e, verdict_t *v) {
    bool is_rival = e->has_rival && e->rival_rise < RIVAL_RISE;
    double rise = e->neighbour.is_the_rival ? e->rival_rise : e->neighbour.rise;
    bool is_neighbour = e->neighbour.name && rise < NEIGHBOUR_RISE;
    if (is_neighbour)
        WARN(
            v, "rival-minimum",
            "%s = %s fits about as well when the others are refitted (chi-square changes by about "
            "%+.1f), "
            "so the data do not determine '%s', and the errors hold only if it is right; make it a "
            "constant, and compare the fits for several values",
            e->neighbour.name, e->neighbour.value, rise, e->neighbour.name);
    if (!is_rival || (is_neighbour && e->neighbour.is_the_rival))
        return;
    char *place =
        e->rival_name ? xprintf(" at %s = %.4g", e->rival_name, e->rival_value) : xstrdup("");
    WARN(v, "rival-minimum",
         "model %ld lies in another minimum%s, which fits about as well (chi-square is %.1f "
         "higher); 'taskfarm results --minima' lists them; rule it out by bounds or more data%s",
         e->rival_model, place, fmax(e->rival_rise, 0),
         e->rival_could_share ? ", or see their shares with uncertainty: posterior" : "");
    free(place);
}

static void test_determination(const evidence_t *e, verdict_t *v) {
    const char *hidden = "";
    if (e->calculator_noise > HIDING_NOISE)
        hidden = "; but the calculator's noise or few digits may hide what the data say, and the "
                 "other errors are then too small, so first have it print more digits or converge "
                 "further";
    for (int group = 1; group <= e->quantity_count; group++) {
        buf_t names = {0}, members = {0};
        int size = 0;
        EACH_QUANTITY(q, e) {
            if (q->group == group) {
                buf_printf(&names, "%s'%s'", size++ ? ", " : "", q->name);
                add_item(&members, q->name);
            }
        }
        if (size > 0)
            buf_printf(&v->undetermined, "%s[%s]", v->undetermined.len ? "," : "", members.data);
        if (size > 1)
            WARN(v, "undetermined",
                 "the data fix only a combination of %s; make one a constant, give it a prior, or "
                 "add data that tell them apart%s",
                 names.data, hidden);
        else if (size == 1)
            WARN(v, "undetermined",
                 "the data do not determine %s; make it a constant, give it a prior, or add data "
                 "that depend on it%s",
                 names.data, hidden);
        buf_free(&names);
        buf_free(&members);
    }
}

static void put_list(buf_t *out, const char *name, buf_t *items) {
    json_key(out, name);
    buf_printf(out, "[%s]", buf_text(items));
    buf_free(items);
}

void verdict_write(const evidence_t *evidence, buf_t *out) {
    static void (*const tests[])(const evidence_t *, verdict_t *) = {
        test_convergence, test_failures,  test_grid,        test_conflict,
        test_chi2,        test_own_chi2,  test_correlation, test_spikes,
        test_bias,        test_linearity, test_bounds,      test_edges,
        test_open_ends,   test_scales,    test_rivals,      test_determination,
    };
    verdict_t v = {0};
    for (int i = 0; i < COUNT_OF(tests); i++)
        tests[i](evidence, &v);
    put_list(out, "warnings", &v.codes);
    put_list(out, "advice", &v.advice);
    put_list(out, "undetermined", &v.undetermined);
}
