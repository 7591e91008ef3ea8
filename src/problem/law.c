#include "problem/law.h"

#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "util/text.h"

/* Where s is 0 at 0, an expected value below this share of the measured one is as good as
 * impossible. The misfit goes on from there in a straight line, which leads a search back. */
static const double LEAST_SHARE = 1e-4;
/* Of the typical value: one at which s shows how it falls to 0. */
static const double TINY = 1e-12;
/* Where 0 was measured, this share of the least value that was not is added to the expected one.
 * For counts that adds a constant to the misfit, and gives its root a finite slope at 0. */
static const double EMPTY_SHARE = 1e-7;
/* Where s is 0 at the measured value, that of this share of it stands in before there is a curve.
 */
static const double NEARLY_FULL = 0.95;

/* Gauss and Legendre's rule of eight points, which is symmetric. */
static const double NODES[] = {0.1834346424956498, 0.5255324099163290, 0.7966664774136267,
                               0.9602898564975363};
static const double WEIGHTS[] = {0.3626837833783620, 0.3137066458778873, 0.2223810344533745,
                                 0.1012285362903763};

static bool look_up(void *vars, const char *name, value_t *value) {
    const value_t *found = vars_find(vars, name);
    if (found)
        *value = *found;
    return found != NULL;
}

static int evaluate(const noise_law_t *law, size_t count, const vars_t *model, const double *at,
                    double *sigma, size_t *failed, err_t *err) {
    int names = expr_name_count(law->formula);
    const double **columns = xmemdup(law->columns, (size_t)names * sizeof *columns);
    for (int k = 0; k < names; k++)
        if (law->follows_curve && streq(expr_name(law->formula, k).name, "i"))
            columns[k] = at;
    void *vars = (void *)(model ? model : &law->start);
    int rc = expr_numbers(law->formula, look_up, vars, columns, count, sigma, failed, err);
    free(columns);
    return rc;
}

static bool has_zero_at_zero(const noise_law_t *law, size_t i) {
    return law->at_zero && !(law->at_zero[i] > 0);
}

/* Whether all trials have succeeded, as it were, and nearly all or more are expected to. */
static bool is_full(const measurement_t *data, size_t i, double expected) {
    return data->law.is_full && data->law.is_full[i] && expected > data->measured[i] / 2;
}

/* The nearest value to an expected one for which the formula is meant. */
static double confine(const measurement_t *data, size_t i, double expected) {
    const noise_law_t *law = &data->law;
    double measured = data->measured[i];
    if (data->weight && data->weight[i] == 0)
        return law->typical;
    if (!has_zero_at_zero(law, i))
        return fmax(expected, law->lowest);
    if (measured == 0)
        return fabs(expected) + EMPTY_SHARE * law->least;
    if (is_full(data, i, expected))
        return fmax((1 - EMPTY_SHARE) * measured - fabs(measured - expected), measured / 2);
    return measured * fmax(expected / measured, LEAST_SHARE);
}

static int deviations_at(const measurement_t *data, const vars_t *model, const double *at,
                         double *sigma, err_t *err) {
    size_t failed;
    if (evaluate(&data->law, data->count, model, at, sigma, &failed, err) < 0)
        return errf(err, "'s': %s", err->text);
    for (size_t i = 0; i < data->count; i++)
        if (!(sigma[i] > 0) && data->weight[i] != 0)
            return errf(err, "'s' is not above zero; %s",
                        data->law.is_fitted ? "give its parameters a 'min' above zero"
                                            : "keep the curve to where it is");
    return 0;
}

int law_deviations(const measurement_t *data, const vars_t *model, const double *expected,
                   double *sigma, err_t *err) {
    double *at = vec_new((int)data->count);
    for (size_t i = 0; i < data->count; i++)
        at[i] = confine(data, i, expected[i]);
    int rc = deviations_at(data, model, at, sigma, err);
    free(at);
    return rc;
}

/* The integral is over u with t = knee sinh(u): nearly the logarithm where s grows as a power, and
 * nearly t itself where it has a floor. */
static double knee_of(const measurement_t *data, size_t i, double end) {
    if (!has_zero_at_zero(&data->law, i))
        return data->law.at_zero[i];
    return data->measured[i] == 0 ? 1e3 * end : LEAST_SHARE * fabs(data->measured[i]);
}

static int integrate(const measurement_t *data, const vars_t *model, const double *ends,
                     double *deviances, err_t *err) {
    int n = (int)data->count;
    double *room = vec_new(5 * n);
    double *at = room, *sigma = at + n, *knees = sigma + n, *middles = knees + n;
    double *halves = middles + n;
    for (size_t i = 0; i < data->count; i++) {
        knees[i] = knee_of(data, i, ends[i]);
        double from = asinh((data->weight[i] == 0 ? ends[i] : data->measured[i]) / knees[i]);
        halves[i] = (asinh(ends[i] / knees[i]) - from) / 2;
        middles[i] = from + halves[i];
        deviances[i] = 0;
    }
    int rc = 0;
    for (int k = 0; rc == 0 && k < 2 * COUNT_OF(NODES); k++) {
        for (int i = 0; i < n; i++)
            at[i] = knees[i] * sinh(middles[i] + (k % 2 ? 1 : -1) * NODES[k / 2] * halves[i]);
        rc = deviations_at(data, model, at, sigma, err);
        for (int i = 0; rc == 0 && i < n; i++)
            if (data->weight[i] != 0)
                deviances[i] += 2 * WEIGHTS[k / 2] * halves[i] *
                                (hypot(at[i], knees[i]) / sigma[i]) *
                                ((at[i] - data->measured[i]) / sigma[i]);
    }
    free(room);
    return rc;
}

int law_scores(const measurement_t *data, const vars_t *model, const double *expected,
               const double *sigma, double *scores, err_t *err) {
    if (data->law.is_fitted || !data->law.follows_curve) {
        for (size_t i = 0; i < data->count; i++)
            scores[i] = data->weight[i] == 0 ? 0 : (expected[i] - data->measured[i]) / sigma[i];
        return 0;
    }
    double *ends = vec_new((int)data->count);
    for (size_t i = 0; i < data->count; i++)
        ends[i] = has_zero_at_zero(&data->law, i) || data->weight[i] == 0
                      ? confine(data, i, expected[i])
                      : fmax(expected[i], data->law.lowest);
    int rc = integrate(data, model, ends, scores, err);
    for (size_t i = 0; rc == 0 && i < data->count; i++) {
        double measured = data->measured[i];
        double beyond = fabs(expected[i] - ends[i]);
        double root = sqrt(fabs(scores[i]));
        if (data->weight[i] != 0 && !has_zero_at_zero(&data->law, i))
            root = sqrt(fabs(scores[i]) +
                        beyond * (beyond + 2 * (measured - ends[i])) / pow(sigma[i], 2));
        else if (measured != 0 && !is_full(data, i, expected[i]) &&
                 beyond > 1e-12 * fabs(expected[i]))
            root *= 1 + beyond / fabs(measured);
        scores[i] = copysign(root, expected[i] - measured);
    }
    free(ends);
    return rc;
}

double law_log_deviation(const measurement_t *data, size_t point, double sigma) {
    double y = data->measured[point];
    if (data->law.is_counts)
        return y - (y > 0 ? y * log(y) : 0) + gsl_sf_lngamma(y + 1) - log(2 * M_PI) / 2;
    /* The extended quasi-likelihood of Nelder and Pregibon, Biometrika 74, 1987. */
    return log(data->law.follows_curve && !data->law.is_fitted ? data->sigma[point] : sigma);
}

/* A measured 0 is possible only if s falls more slowly than the value. */
static int check_zeros(const measurement_t *data, size_t *point, err_t *err) {
    int n = (int)data->count;
    double *room = vec_new(3 * n);
    double *near = room + n, *nearer = near + n;
    vec_fill(n, sqrt(TINY) * data->law.typical, room);
    int rc = evaluate(&data->law, data->count, NULL, room, near, point, err);
    vec_fill(n, TINY * data->law.typical, room);
    if (rc == 0)
        rc = evaluate(&data->law, data->count, NULL, room, nearer, point, err);
    for (size_t i = 0; rc == 0 && i < data->count; i++) {
        if (data->measured[i] == 0 && data->weight[i] != 0 && !(nearer[i] > 1e-5 * near[i])) {
            *point = i;
            rc = errf(err, "the standard deviation 's' must be above zero");
        }
    }
    free(room);
    return rc;
}

int law_prepare(noise_law_t *law, const measurement_t *given, double *sigma, size_t *point,
                err_t *err) {
    int n = (int)given->count;
    double *at = vec_new(n);
    double least = INFINITY;
    law->typical = fmax(vec_norm(n, given->measured) / sqrt(n), 1e-100);
    for (int i = 0; i < n; i++) {
        if (given->weight[i] != 0)
            law->lowest = fmin(law->lowest, given->measured[i]);
        if (given->measured[i] > 0)
            least = fmin(least, given->measured[i]);
    }
    if (isinf(least) && law->lowest == 0)
        law->typical = least = 1;
    law->least = isinf(least) ? law->typical : least;
    double low, high;
    gsl_stats_minmax(&low, &high, given->measured, 1, given->count);
    law->range = high > low ? high - low : law->typical;
    if (law->at_zero && evaluate(law, given->count, NULL, at, law->at_zero, point, err) < 0)
        vec_fill(n, 0, law->at_zero);

    measurement_t data = *given;
    data.law = *law;
    law->is_counts = law->follows_curve && !law->is_fitted;
    for (size_t i = 0; i < data.count; i++) {
        bool is_empty = data.measured[i] == 0 && has_zero_at_zero(law, i);
        at[i] = data.weight[i] == 0 ? law->typical : is_empty ? least : data.measured[i];
    }
    int rc = evaluate(law, data.count, NULL, at, sigma, point, err);
    bool has_full = false;
    for (size_t i = 0; rc == 0 && law->is_full && i < data.count; i++) {
        law->is_full[i] = sigma[i] == 0 && data.measured[i] > 0 && has_zero_at_zero(law, i);
        at[i] *= law->is_full[i] ? NEARLY_FULL : 1;
        has_full = has_full || law->is_full[i];
    }
    if (has_full)
        rc = evaluate(law, data.count, NULL, at, sigma, point, err);
    for (int i = 0; i < n; i++)
        law->is_counts = law->is_counts && fabs(sigma[i] * sigma[i] - at[i]) <= 1e-12 * at[i];
    free(at);
    return rc == 0 && law->follows_curve ? check_zeros(&data, point, err) : rc;
}
