#include "problem/diagnosis.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "problem/growth.h"
#include "problem/streaks.h"
#include "util/interval.h"

/* The logarithms of the odds for a memory between which the errors go over from those of white
 * noise to those of correlated noise. A drift can hardly be told from white noise in a quarter of
 * all scans, so these set what white noise pays for the rest: errors that are wider by a twentieth
 * on average. See tests/bench/noise.py. */
static const double LEAST_EVIDENCE = 0.4;
static const double SURE_EVIDENCE = 2.4;
/* Those that a pattern needs against white noise, and against correlated. */
static const double OVER_WHITE = 5;
static const double OVER_CORRELATED = 1;
/* A direction that is so long in one scan is that scan's alone. */
static const double OWN_DIRECTION = 0.97;
/* A direction that is shorter in a scan takes no noise from it to speak of. */
static const double LEAST_LENGTH = 0.1;
/* A wrong model looks like noise with a long memory, whose chi-square could be anything. So for its
 * test, the memory leaves no fewer independent points than this. */
static const double LEAST_INDEPENDENT = 25;

/* The directions that take noise from a scan, or the first of them if there are too many. */
static matrix_t main_directions(matrix_t basis) {
    enum { MAX_DIRECTIONS = 32 };
    matrix_t chosen = matrix_new(basis.rows, (int)fmin(basis.columns, MAX_DIRECTIONS));
    int count = 0;
    for (int k = 0; k < basis.columns && count < chosen.columns; k++)
        if (vec_norm(basis.rows, matrix_column(basis, k)) > LEAST_LENGTH)
            vec_copy(basis.rows, matrix_column(basis, k), matrix_column(chosen, count++));
    chosen.columns = count;
    return chosen;
}

/* Turns the columns among themselves until they are orthogonal. */
static void make_orthogonal(matrix_t basis) {
    if (basis.columns < 2)
        return;
    matrix_t turn = matrix_gram(basis);
    double *shares = vec_new(basis.columns);
    eigen_decompose(turn, shares);
    matrix_t turned = matrix_product(basis, AS_IS, turn, AS_IS);
    vec_copy(basis.rows * basis.columns, turned.entries, basis.entries);
    matrix_free(&turned);
    free(shares);
    matrix_free(&turn);
}

/* What a bound or a prior has kept the fit from removing is no noise. */
static void remove_own_directions(fitted_scan_t *scan, bool has_others) {
    int count = scan->directions.rows;
    for (int j = 0; j < scan->directions.columns; j++) {
        double *direction = matrix_column(scan->directions, j);
        double length = vec_norm(count, direction);
        if (length < (has_others ? OWN_DIRECTION : LEAST_LENGTH))
            continue;
        vec_scale(count, 1 / length, direction);
        vec_add(count, -vec_dot(count, direction, scan->residuals), direction, scan->residuals);
    }
}

/* The logarithm of the odds by which a pattern is likelier than it need be. */
static double pattern_beyond(double pattern, double for_memory) {
    return pattern - fmax(OVER_WHITE, for_memory + OVER_CORRELATED);
}

/* The logarithm of the odds that the largest residual is an outlier in white noise, of any place
 * and height. */
static double evidence_of_outlier(const fitted_scan_t *scan) {
    int count = scan->directions.rows;
    double largest = 0;
    for (int k = 0; k < count; k++) {
        double left = 1;
        for (int j = 0; j < scan->directions.columns; j++)
            left -= pow(MATRIX_AT(scan->directions, k, j), 2);
        largest = fmax(largest, pow(scan->residuals[k], 2) / fmax(left, LEAST_LENGTH));
    }
    double share = largest / vec_dot(count, scan->residuals, scan->residuals);
    double gain = -scan->freedom * log(fmax(1 - share, 1e-12));
    return (gain - log1p(gain)) / 2 - log(count) - 1;
}

/* Looks at the residuals again as a fit would leave them that is weighted for their growth, and
 * keeps those. But what a model lacks is often largest where the curve is, and feigns growth; so
 * the pattern in the residuals as they are competes with it, and so does a single outlier. */
static void examine_growth(noise_t *noise, int index, fitted_scan_t *scan) {
    const block_t *b = &noise->blocks->items[index];
    block_noise_t *n = &noise->of_blocks[index];
    int count = (int)b->count;
    double *sizes = noise->sizes + b->first;
    double *room = vec_new(3 * count);
    double *deviations = room + count, *spectrum = deviations + count;
    fitted_scan_t weighted = {room, matrix_clone(scan->directions), scan->freedom, scan->curve,
                              deviations};
    vec_copy(count, scan->residuals, weighted.residuals);
    vec_copy(count, scan->deviations, deviations);
    growth_t growth = growth_find(&weighted, n->correlation, sizes);
    if (growth_is_seen(growth) && growth.evidence > evidence_of_outlier(scan)) {
        for (int k = 0; k < count; k++)
            deviations[k] *= sizes[k];
        make_orthogonal(weighted.directions);
        streaks_t streaks = streaks_find(&weighted, spectrum);
        double pattern = n->streaks.pattern - growth.evidence;
        if (pattern < streaks.pattern || pattern_beyond(pattern, streaks.evidence) < 0) {
            n->growth = growth;
            n->streaks = streaks;
            vec_copy(count, spectrum, noise->spectrum + b->first);
            vec_copy(count, weighted.residuals, scan->residuals);
        }
    }
    matrix_free(&weighted.directions);
    free(room);
}

void diagnosis_examine(noise_t *noise, int index, fitted_scan_t scan, double variance) {
    const block_t *b = &noise->blocks->items[index];
    block_noise_t *n = &noise->of_blocks[index];
    int count = (int)b->count;
    double *spectrum = noise->spectrum + b->first;
    matrix_t basis = scan.directions;
    scan.directions = main_directions(basis);
    make_orthogonal(scan.directions);
    remove_own_directions(&scan, noise->blocks->scan_count > 1);
    /* The likelihoods need the degrees of freedom that these directions leave. */
    double freedom = scan.freedom;
    scan.freedom =
        count - pow(vec_norm(count * scan.directions.columns, scan.directions.entries), 2);
    n->streaks = streaks_find(&scan, spectrum);
    if (!b->data.law.follows_curve && scan.curve && freedom > count / 2.0)
        examine_growth(noise, index, &scan);
    /* An outlier at an end tilts the fit, and leaves streaks. It is named as a spike instead. */
    if (evidence_of_outlier(&scan) >
        fmax(OVER_WHITE, fmax(n->streaks.evidence, n->streaks.pattern)))
        n->streaks.evidence = n->streaks.pattern = 0;
    matrix_free(&scan.directions);
    vec_scale(count, fmax(1, scan.freedom / freedom), spectrum);
    n->is_white = n->is_white && !n->streaks.is_tested;

    double leverage = count - freedom;
    bool is_fitted = leverage > 1e-6;
    n->seen.level = vec_dot(count, scan.residuals, scan.residuals) / freedom / variance;
    n->seen.if_white = growth_is_seen(n->growth) && is_fitted
                           ? noise_variance_along(noise, index, basis) / leverage
                           : 1;
    if (!n->streaks.is_tested)
        return;
    for (int k = 0; k < count; k++)
        spectrum[k] = sqrt(spectrum[k] / variance);
    n->memory = fmax(n->streaks.correlation, 1e-3);
    n->seen.if_correlated = is_fitted ? noise_variance_along(noise, index, basis) / leverage
                                      : spectrum[0] * spectrum[0];
}

/* Chi-square of many points hides a narrow feature that the model lacks. It must stand out from the
 * other residuals, unless those are smaller than the given deviations. */
void diagnosis_find_spike(noise_t *noise, int index, const double *residuals, double freedom) {
    static const size_t widths[] = {1, 3, 7};
    const block_t *b = &noise->blocks->items[index];
    block_noise_t *n = &noise->of_blocks[index];
    double squares = vec_dot((int)b->count, residuals, residuals);
    double *sums = vec_new((int)b->count);
    for (int i = 0; i < COUNT_OF(widths) && widths[i] <= b->count && freedom > 2; i++) {
        size_t windows = b->count + 1 - widths[i];
        for (size_t k = 0; k < windows; k++)
            sums[k] = fabs(gsl_stats_mean(residuals + k, 1, widths[i])) * sqrt((double)widths[i]);
        size_t highest = gsl_stats_max_index(sums, 1, windows);
        double height = sums[highest];
        double level = sqrt(fmax(squares - height * height, 0) / (freedom - 1));
        if (n->streaks.evidence > SURE_EVIDENCE)
            level = fmax(level, gsl_stats_median(sums, 1, windows) / gsl_cdf_ugaussian_Pinv(0.75));
        bool is_given = isinf(n->freedom) && level < 1;
        double spike = is_given ? height : height / level;
        double chance = is_given ? gsl_cdf_ugaussian_Q(spike) : gsl_cdf_tdist_Q(spike, freedom - 1);
        if (isfinite(spike) && spike > n->spike) {
            n->spike = spike;
            n->spike_row = b->first + highest + widths[i] / 2;
            n->spike_chance = fmin(1, (double)b->count * COUNT_OF(widths) * 2 * chance);
        }
    }
    free(sums);
}

static double probability_of(double log_odds) {
    return 1 / (1 + exp(-log_odds));
}

/* Among many scans some show growth by chance. Where it is that rare, a scan needs more evidence.
 */
static void doubt_rare_growth(noise_t *noise) {
    static const double RARE = 0.1;
    int scans = noise->blocks->scan_count, growing = 0;
    for (int i = 0; i < scans; i++)
        growing += growth_is_seen(noise->of_blocks[i].growth);
    for (block_noise_t *n = noise->of_blocks; n < noise->of_blocks + scans; n++) {
        if (growing < RARE * scans && n->growth.evidence < log(scans)) {
            n->growth = (growth_t){0};
            n->seen.if_white = 1;
        }
    }
}

/* One that has a clear pattern by itself says nothing of the others' noise. */
static bool lends_evidence(const block_noise_t *n) {
    return n->streaks.is_tested &&
           pattern_beyond(n->streaks.pattern, n->streaks.evidence) < OVER_WHITE;
}

/* The scans of one fit are mostly of one instrument, so the odds before a scan is looked at are
 * those among the others. The share of correlated scans is found by expectation and maximisation,
 * with Jeffreys's prior; one scan alone then has even odds. */
void diagnosis_judge(noise_t *noise) {
    enum { ROUNDS = 30 };
    int scans = noise->blocks->scan_count;
    block_noise_t *first = noise->of_blocks, *end = first + scans;
    doubt_rare_growth(noise);
    double prior = 0, correlated = 0, white = 0;
    for (int round = 0; round < ROUNDS; round++) {
        prior = log((correlated + 0.5) / (white + 0.5));
        correlated = white = 0;
        for (const block_noise_t *n = first; n < end; n++) {
            double own = probability_of(n->streaks.evidence + prior);
            correlated += lends_evidence(n) ? own : 0;
            white += lends_evidence(n) ? 1 - own : 0;
        }
    }
    for (block_noise_t *n = first; n < end; n++) {
        double own = probability_of(n->streaks.evidence + prior), lent = lends_evidence(n);
        double evidence = n->streaks.evidence +
                          log((correlated - lent * own + 0.5) / (white - lent * (1 - own) + 0.5));
        /* Rare counts come in clumps more often than normal noise does. */
        double for_tails = fmin(n->chi2_excess / n->points, OVER_WHITE);
        n->has_pattern = pattern_beyond(n->streaks.pattern, evidence) > log(scans) + for_tails;
        if (!n->streaks.is_tested)
            continue;
        n->credence =
            interval_clamp((evidence - LEAST_EVIDENCE) / (SURE_EVIDENCE - LEAST_EVIDENCE), 0, 1);
        if (noise->blocks->items[n - first].scan->estimates_independent)
            n->credence = 1;
    }
}

/* `sizes` and `spectrum` are left so that they keep the mean variance along the basis as it is, and
 * the deviations get the rest. */
void diagnosis_widen(noise_t *noise, int index) {
    const block_t *b = &noise->blocks->items[index];
    block_noise_t *n = &noise->of_blocks[index];
    int count = (int)b->count;
    double *spectrum = noise->spectrum + b->first;
    double level = growth_is_seen(n->growth) ? n->seen.level : pow(n->widening, 2);
    double along =
        (1 - n->credence) * level * n->seen.if_white + n->credence * n->seen.if_correlated;
    /* Only growth may narrow the errors, and not below deviations that are given. */
    bool may_narrow = growth_is_seen(n->growth) && !b->data.sigma;
    if ((n->credence == 0 && !growth_is_seen(n->growth)) ||
        (along < pow(n->widening, 2) && !may_narrow)) {
        n->memory = n->credence = 0;
        n->growth = (growth_t){0};
        return;
    }
    vec_scale(count, sqrt(along) / n->widening, noise->deviations + b->first);
    n->widening = sqrt(along);
    if (n->credence == 0) {
        n->memory = 0;
        vec_scale(count, 1 / sqrt(n->seen.if_white), noise->sizes + b->first);
        return;
    }
    for (int k = 0; k < count; k++)
        spectrum[k] = sqrt(((1 - n->credence) * level + n->credence * pow(spectrum[k], 2)) / along);
    n->independent = fmax(1, fmin(count, vec_dot(count, spectrum, spectrum)));
    n->chi2_independent = fmin(n->chi2_independent, fmax(n->independent, LEAST_INDEPENDENT));
}
