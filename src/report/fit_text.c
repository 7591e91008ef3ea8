#include "report/fit_text.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "data/result.h"
#include "infer/estimate.h"
#include "tree/replicas.h"
#include "util/text.h"

/* An interval is lopsided if its two sides differ by this share of their mean. */
static const double LOPSIDED = 0.2;
/* A side that is this share of the other is only the rounding of a value on a bound or an edge. */
static const double ON_EDGE = 1e-8;
/* What changes the errors by less than this share is not worth a word. */
static const double SLIGHT_WIDENING = 0.05;
enum {
    ERROR_DIGITS = 2,
    MOST_DIGITS = 15,
    SHOWN_PARAMETERS = 40,
    SHOWN_OUTPUTS = 20,
    SHOWN_ELEMENTS = 6,
    SHOWN_NOISES = 3
};

/* Prints a number down to the power of ten `place`, in units of the power `exponent`. */
static void add_rounded(double number, int place, int exponent, buf_t *out) {
    if (number == 0 && exponent != 0) {
        buf_putc(out, '0');
        return;
    }
    double rounded = round(number / pow(10, place)) * pow(10, place - exponent) + 0.0;
    buf_printf(out, "%.*f", place < exponent ? exponent - place : 0, rounded);
    if (exponent != 0)
        buf_printf(out, "e%d", exponent);
}

static int power_of(double number) {
    return (int)floor(log10(fabs(number)));
}

static void add_with_errors(double value, double below, double above, buf_t *out) {
    double least =
        number_round(fmin(below, above) > 0 ? fmin(below, above) : below + above, ERROR_DIGITS);
    int power = power_of(fmax(fabs(value), least));
    int place = (int)fmax(power_of(least) + 1 - ERROR_DIGITS, power + 1 - MOST_DIGITS);
    int exponent = power < -4 || (power > 6 && place > 0) ? power : 0;

    /* However large its error is, a value keeps a digit. */
    if (value != 0 && power_of(value) < place)
        buf_printf(out, "%.2g", value);
    else
        add_rounded(value, place, exponent, out);
    if (below == above && power_of(least) < place) {
        buf_printf(out, " +/- %.2g", above);
        return;
    }
    buf_puts(out, below == above ? " +/- " : " +");
    add_rounded(above, place, exponent, out);
    if (below != above) {
        buf_puts(out, " -");
        add_rounded(below, place, exponent, out);
    }
}

void fit_text_with_error(double value, double error, buf_t *out) {
    if (error > 0 && isfinite(error))
        add_with_errors(value, error, error, out);
    else
        buf_puts(out, number_brief(value, NAN).text);
}

/* NaN if it has none. */
static double replicas_error(const char *name, const cJSON *best) {
    char *own = xprintf("%s" ERROR_SUFFIX, name);
    double error = json_get_number(json_get(best, "values"), own, NAN);
    free(own);
    return error;
}

bool fit_text_shows_beside(const cJSON *value, const cJSON *best) {
    if (!replicas_name_is_error(value->string))
        return false;
    char *of = xstrndup(value->string, strlen(value->string) - strlen(ERROR_SUFFIX));
    bool is_shown = json_get(json_get(best, "values"), of) &&
                    !json_get(json_get(json_get(best, "fit"), "estimates"), of);
    free(of);
    return is_shown;
}

void fit_text_estimate(const cJSON *estimate, buf_t *out) {
    const cJSON *interval = json_get(estimate, "interval");
    double value = json_get_number(estimate, "value", NAN);
    double error = json_get_number(estimate, "error", NAN);
    double below = value - cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 0));
    double above = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 1)) - value;
    if (below < ON_EDGE * above && below > 0)
        below = 0;
    if (above < ON_EDGE * below && above > 0)
        above = 0;
    if (fabs(above - below) > LOPSIDED * (above + below) / 2 && fmin(below, above) >= 0)
        add_with_errors(value, below, above, out);
    else if (error > 0)
        add_with_errors(value, error, error, out);
    else
        buf_puts(out, number_brief(value, NAN).text);

    if (cJSON_IsArray(interval) && isnan(below) && isnan(above))
        buf_puts(out, " (no limit on either side)");
    if (isnan(below) != isnan(above))
        buf_printf(out, " (%s %s; no limit on the other side)", isnan(below) ? "below" : "above",
                   number_brief(isnan(below) ? value + above : value - below, NAN).text);
}

void fit_text_goodness(const cJSON *fit, buf_t *out) {
    double points = json_get_number(fit, "points", NAN);
    double independent = json_get_number(fit, "independent", NAN);
    double chi2 = json_get_number(fit, "chi2", NAN);
    double reduced = json_get_number(fit, "reduced_chi2", NAN);
    if (!isnan(chi2))
        buf_printf(out, "chi-square %.5g, ", chi2);
    buf_printf(out, "%.0f degrees of freedom", json_get_number(fit, "dof", NAN));
    if (!isnan(reduced))
        buf_printf(out, ", reduced %.3g", reduced);
    buf_printf(out, "; %.0f points", points);
    const cJSON *outliers = json_get(fit, "outliers");
    if (outliers)
        buf_printf(out, ", %ld of them left to the loss as outliers (chi-square %.5g without)",
                   json_get_long(outliers, "points", 0),
                   chi2 - json_get_number(outliers, "chi2", 0));
    if (independent < points - 0.5)
        buf_printf(out, ", %.0f independent", independent);
    if (json_get(fit, "directions"))
        buf_printf(out, "; fitted in %ld directions", json_get_long(fit, "directions", 0));
    if (isnan(chi2))
        buf_puts(out, "; no chi-square without 's'");
}

/* A short array in full, and of a long one its range and that of its errors. */
static void add_array(const cJSON *array, const cJSON *estimates, buf_t *out) {
    int count = cJSON_GetArraySize(array);
    const cJSON *estimate = json_first(estimates);
    double low = NAN, high = NAN, least = NAN, most = NAN;
    JSON_EACH (element, array) {
        double value = cJSON_GetNumberValue(element),
               error = json_get_number(estimate, "error", NAN);
        low = fmin(low, value);
        high = fmax(high, value);
        least = fmin(least, error);
        most = fmax(most, error);
        if (count <= SHOWN_ELEMENTS && cJSON_IsObject(estimate))
            fit_text_estimate(estimate, out);
        else if (count <= SHOWN_ELEMENTS)
            buf_puts(out, number_brief(value, NAN).text);
        buf_puts(out, count <= SHOWN_ELEMENTS && element->next ? ", " : "");
        estimate = estimate ? estimate->next : NULL;
    }
    if (count > SHOWN_ELEMENTS)
        buf_printf(out, "%d elements from %.4g to %.4g", count, low, high);
    if (count > SHOWN_ELEMENTS && most > 0)
        buf_printf(out, ", with errors from %.2g to %.2g", least, most);
}

void fit_text_value(const cJSON *value, const cJSON *best, buf_t *out) {
    const char *name = value->string;
    const cJSON *estimate = json_get(json_get(json_get(best, "fit"), "estimates"), name);
    const cJSON *error = json_get(json_get(best, "errors"), name);
    if (cJSON_IsArray(value))
        add_array(value, estimate, out);
    else if (estimate)
        fit_text_estimate(estimate, out);
    else if (cJSON_IsString(value))
        buf_puts(out, value->valuestring);
    else if (cJSON_GetNumberValue(error) > 0) /* as release 0.1 has stored it */
        add_with_errors(value->valuedouble, error->valuedouble, error->valuedouble, out);
    else
        fit_text_with_error(cJSON_GetNumberValue(value), replicas_error(name, best), out);
    bool has_errors = json_get(best, "errors") != NULL;
    bool is_loose = has_errors && json_first(json_get(json_get(best, "fit"), "undetermined")) &&
                    cJSON_IsNull(json_get(estimate, "error"));
    if (!(cJSON_IsNull(error) || is_loose) || cJSON_IsArray(json_get(estimate, "interval")))
        return;
    const cJSON *fit = json_get(best, "fit");
    if (fit && !json_first(json_get(fit, "undetermined")))
        buf_puts(out, " (error unknown: too few points to estimate the noise; give 's')");
    else
        buf_puts(out, " (error unknown: the data do not determine it)");
}

static void add_line(const cJSON *value, const cJSON *best, buf_t *out) {
    const cJSON *estimate = json_get(json_get(json_get(best, "fit"), "estimates"), value->string);
    double low = cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(estimate, "interval"), 0));
    double high = cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(estimate, "interval"), 1));
    double number = json_get_number(estimate, "value", NAN);
    bool is_lowest = number - low < ON_EDGE * (high - number);
    bool is_highest = high - number < ON_EDGE * (number - low);
    if (isnan(low) != isnan(high) || is_lowest || is_highest) {
        bool is_below = isnan(low) || is_lowest;
        double limit = is_below ? high : low, distance = fabs(limit - number);
        buf_printf(
            out, "  %s %c %s (best %s%s)\n", value->string, is_below ? '<' : '>',
            estimate_limit_text(limit, distance).text, estimate_limit_text(number, distance).text,
            is_lowest || is_highest ? ", at the end of its range" : "; no limit on the other side");
        return;
    }
    buf_printf(out, "  %s = ", value->string);
    fit_text_value(value, best, out);
    buf_putc(out, '\n');
}

static void add_worst(const cJSON *worst, buf_t *out) {
    JSON_EACH (row, worst) {
        buf_puts(out, row == json_first(worst) ? "worst:  " : "; ");
        buf_printf(out, "%+.1f sigma ", json_get_number(row, "residual", NAN));
        if (json_get(row, "scan"))
            buf_printf(out, "in scan %s", json_get_string(row, "scan", ""));
        else if (json_get(row, "prior"))
            buf_printf(out, "in the prior of %s", json_get_string(row, "prior", ""));
        else
            buf_printf(out, "in %s", json_get_string(row, "observation", ""));
        JSON_EACH (axis, json_get(row, "at"))
            buf_printf(out, ", %s = %.10g", axis->string, axis->valuedouble);
        if (!row->next)
            buf_putc(out, '\n');
    }
}

/* What was found of one scan's noise, as phrases with "and" between them. */
static void describe_noise(const cJSON *scan, buf_t *out) {
    double growth = json_get_number(scan, "growth", 0);
    double trend = json_get_number(scan, "trend", 1);
    double correlation = json_get_number(scan, "correlation", 0);
    if (growth > 0)
        buf_printf(out, "grows with %sthe curve", growth < 1 ? "the root of " : "");
    else if (trend != 1)
        buf_printf(out, "%s about %g times along the scan", trend > 1 ? "grows" : "falls",
                   fmax(trend, 1 / trend));
    else if (cJSON_IsTrue(json_get(scan, "even")))
        buf_puts(out, "does not vary as 's' says");
    else if (cJSON_IsTrue(json_get(scan, "scaled")))
        buf_puts(out, "is larger than 's'");
    if (correlation > 0)
        buf_printf(out, "%s%s correlated (neighbours by %.2f)", out->len ? " and " : "",
                   json_get_number(scan, "credence", 1) < 1 ? "may be" : "is", correlation);
}

static int by_widening(const void *a, const void *b) {
    const cJSON *first = *(const cJSON *const *)a, *second = *(const cJSON *const *)b;
    double more = json_get_number(second, "widening", 1) - json_get_number(first, "widening", 1);
    return more != 0 ? (more > 0) - (more < 0) : strcmp(first->string, second->string);
}

/* The scans whose errors have grown most come first. */
void fit_text_noise(const cJSON *fit, buf_t *out) {
    size_t count = 0;
    const cJSON **scans =
        xcalloc((size_t)cJSON_GetArraySize(json_get(fit, "noise")), sizeof(cJSON *));
    JSON_EACH (scan, json_get(fit, "noise"))
        scans[count++] = scan;
    qsort(scans, count, sizeof(cJSON *), by_widening);
    int shown = 0;
    for (size_t i = 0; i < count; i++) {
        buf_t found = {0};
        if (!(fabs(json_get_number(scans[i], "widening", NAN) - 1) < SLIGHT_WIDENING))
            describe_noise(scans[i], &found);
        if (found.len && shown++ < SHOWN_NOISES)
            buf_printf(out,
                       "%sin scan %s it %s, which makes the errors %.2g times as large on average",
                       shown > 1 ? "; " : "", scans[i]->string, found.data,
                       json_get_number(scans[i], "widening", NAN));
        buf_free(&found);
    }
    free(scans);
    if (shown > SHOWN_NOISES)
        buf_printf(out, "; likewise in %d more", shown - SHOWN_NOISES);
}

static void add_posterior(const cJSON *posterior, buf_t *out) {
    buf_printf(out,
               "draws:  from a surrogate of %ld models, whose log-probability was off by %.2g at "
               "its last checks\n",
               json_get_long(posterior, "models", 0), json_get_number(posterior, "error", NAN));
    const cJSON *minima = json_get(posterior, "minima");
    JSON_EACH (minimum, cJSON_GetArraySize(minima) > 1 ? minima : NULL)
        buf_printf(out, "  %.1f %% in the minimum of model %ld\n",
                   100 * json_get_number(minimum, "share", NAN),
                   json_get_long(minimum, "model", 0));
}

static void add_models(const cJSON *effort, const char *models_key, const char *rounds_key,
                       buf_t *out) {
    long models = json_get_long(effort, models_key, 0);
    long rounds = json_get_long(effort, rounds_key, 0);
    buf_printf(out, "%ld model%s in %ld round%s", models, models == 1 ? "" : "s", rounds,
               rounds == 1 ? "" : "s");
}

static void add_effort(const cJSON *effort, buf_t *out) {
    buf_puts(out, "effort: ");
    add_models(effort, "models", "rounds", out);
    buf_puts(out, "; within an error of the answer after ");
    add_models(effort, "models_to_answer", "rounds_to_answer", out);
    buf_putc(out, '\n');
}

static void add_fit(const cJSON *best, const cJSON *fit, buf_t *out) {
    int shown = 0, scales = 0;
    JSON_EACH (value, json_get(best, "values"))
        if (!json_get(json_get(best, "parameters"), value->string) && shown++ < SHOWN_OUTPUTS)
            add_line(value, best, out);
    JSON_EACH (estimate, json_get(fit, "estimates")) {
        const char *name = estimate->string;
        if (json_get(json_get(best, "parameters"), name) ||
            json_get(json_get(best, "values"), name))
            continue;
        if (++scales > SHOWN_OUTPUTS)
            continue;
        buf_printf(out, "  scale of scan %.*s: ", (int)(strlen(name) - strlen(".scale")), name);
        fit_text_estimate(estimate, out);
        buf_putc(out, '\n');
    }
    if (scales > SHOWN_OUTPUTS)
        buf_printf(out, "  best.json has the scales of %d more scans\n", scales - SHOWN_OUTPUTS);

    buf_puts(out, "fit:    ");
    fit_text_goodness(fit, out);
    buf_putc(out, '\n');
    buf_t noise = {0};
    fit_text_noise(fit, &noise);
    if (noise.len)
        buf_printf(out, "noise:  %s\n", noise.data);
    buf_free(&noise);
    const cJSON *effort = json_get(best, "effort");
    if (effort)
        add_effort(effort, out);
    add_worst(json_get(fit, "worst"), out);
    if (json_get(fit, "posterior"))
        add_posterior(json_get(fit, "posterior"), out);
    buf_puts(out, "verdict: ");
    if (!json_first(json_get(fit, "warnings")))
        buf_printf(out, "nothing speaks against this fit%s\n",
                   json_get_number(fit, "dof", 1) < 0.5 ? ", but no point is left to test it" : "");
    JSON_EACH (warning, json_get(fit, "warnings"))
        buf_printf(out, "%s%s", cJSON_GetStringValue(warning), warning->next ? ", " : "\n");
}

void fit_text_mean(const cJSON *best, buf_t *out) {
    const cJSON *mean = json_get(best, "mean");
    double error = json_get_number(mean, "error", NAN);
    if (isnan(error))
        return;
    buf_printf(
        out, "the objective is noisy, and scatters by %.2g; its mean over %ld fresh runs there is ",
        json_get_number(mean, "scatter", NAN), json_get_long(mean, "runs", 0));
    fit_text_with_error(json_get_number(mean, "objective", NAN), error, out);
}

bool fit_text_measure(const cJSON *best, buf_t *out) {
    const cJSON *measure = json_get(best, "measure");
    if (json_get(measure, "chi2"))
        buf_printf(out, "chi-square %.6g", json_get_number(measure, "chi2", NAN));
    else if (measure)
        buf_printf(out, "-2 ln L = %.2f", 2 * json_get_number(measure, "nll", NAN));
    return measure != NULL;
}

void fit_text_best(const cJSON *best, buf_t *out) {
    if (!cJSON_IsObject(best))
        return;
    buf_printf(out, "best:   model %ld, ", json_get_long(best, "model", 0));
    if (!fit_text_measure(best, out))
        buf_printf(out, "objective %s",
                   number_brief(json_get_number(best, "objective", NAN), NAN).text);
    buf_putc(out, '\n');
    int count = 0;
    JSON_EACH (parameter, json_get(best, "parameters"))
        if (count++ < SHOWN_PARAMETERS)
            add_line(parameter, best, out);
    if (count > SHOWN_PARAMETERS)
        buf_printf(out, "  best.json has %d more\n", count - SHOWN_PARAMETERS);
    if (json_get_long(json_get(best, "mean"), "runs", 0) > 1) {
        buf_puts(out, "mean:   ");
        fit_text_mean(best, out);
        buf_putc(out, '\n');
    }
    if (json_get(best, "fit"))
        add_fit(best, json_get(best, "fit"), out);
    int shown = 0;
    JSON_EACH (value, json_get(best, "fit") ? NULL : json_get(best, "values"))
        if (!isnan(replicas_error(value->string, best)) && shown++ < SHOWN_OUTPUTS)
            add_line(value, best, out);
}

void fit_text_warnings(const cJSON *best, strings_t *lines) {
    if (json_get(json_get(best, "values"), TEXT_GAVE_UP))
        strings_push(lines,
                     xstrdup("a task of the best model gave up, so its values are partial; a task "
                             "should give up only once its model cannot be the best"));
    long lost = json_get_long(json_get(best, "mean"), "failed", 0);
    if (lost)
        strings_push(lines, xprintf("%ld of the fresh runs at the best model failed or gave up; "
                                    "the mean is of the others, and may be biased",
                                    lost));
    else if (json_get_long(json_get(best, "mean"), "runs", 0) == 1)
        strings_push(
            lines,
            xstrdup("the objective is noisy, and that of the best model is of one fresh run; for a "
                    "mean, give model.noise, so that a part of the budget is set aside"));
    else if (json_get_long(json_get(best, "mean"), "runs", -1) == 0)
        strings_push(lines, xstrdup("the objective may be noisy, and the search has ended before "
                                    "its best model could be run again, so that may be only the "
                                    "luckiest draw; for a mean, end it by model.budget or "
                                    "limits.models"));
    if (cJSON_IsFalse(json_get(best, "feasible")))
        strings_push(lines, xprintf("no model keeps to the constraints; in the best one, %s",
                                    json_get_string(best, "error", "")));
    JSON_EACH (advice, json_get(json_get(best, "fit"), "advice"))
        strings_push(lines, xstrdup(cJSON_GetStringValue(advice)));
}
