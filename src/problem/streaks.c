#include "problem/streaks.h"

#include <complex.h>
#include <gsl/gsl_fft_complex.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "util/mem.h"

/* The degrees of freedom that it takes to see a pattern, and a spectrum. */
enum { PATTERN_FREEDOM = 3, LEAST_FREEDOM = 8 };
enum { SMOOTHINGS = 7, KNEES = 6, MAX_BANDS = 128 };
/* Of the frequency: within a band every spectrum counts as level. */
static const double BAND_WIDTH = 0.14;

/* The prior weights of autoregressive noise alone, of a slow drift under white noise, of other
 * mixtures, of flicker noise, and of smoothed noise. A drift does most harm and is hardest to see.
 * They give intervals that hold their 68 % in simulations of each kind; see tests/bench/noise.py.
 */
typedef enum { PURE, DRIFT, MIXED, FLICKER, SMOOTHED, KINDS } kind_t;
static const double PRIORS[KINDS] = {0.15, 0.75, 0.04, 0.03, 0.03};
static const double SHARES[] = {1, 0.1, 0.2, 0.35, 0.6, 0.85};
/* Noise that is whiter than this, in the logarithm of the odds, has no pattern. */
static const double CLEARLY_WHITE = -1;
/* Those against correlated noise besides a feature; and the least gain in chi-square of a feature
 * that is worth weighing. */
static const double AGAINST_BOTH = 2;
static const double NOTABLE_GAIN = 9;

/* Bluestein's convolution, so that any length takes n log n. */
void streaks_transform(int n, const double *values, double *cosines) {
    size_t size = 2;
    while (size < 2 * (size_t)n)
        size *= 2;
    double complex *a = xcalloc(2 * size, sizeof *a);
    double complex *b = a + size;
    for (long k = 0; k < n; k++) {
        b[k] = b[(size - (size_t)k) % size] = cexp(I * M_PI * (double)(k * k % (4L * n)) / (2 * n));
        a[k] = values[k] * conj(b[k]);
    }
    gsl_fft_complex_radix2_forward((double *)a, 1, size);
    gsl_fft_complex_radix2_forward((double *)b, 1, size);
    for (size_t k = 0; k < size; k++)
        a[k] *= b[k];
    gsl_fft_complex_radix2_inverse((double *)a, 1, size);
    for (long k = 0; k < n; k++)
        cosines[k] = creal(a[k] * cexp(-I * M_PI * (double)((k * k + k) % (4L * n)) / (2 * n))) *
                     sqrt((k ? 2.0 : 1.0) / n);
    free(a);
}

double streaks_rest(const double *residuals, matrix_t basis, double *freedom) {
    double squares = 0;
    for (int k = 0; k < basis.columns; k++) {
        const double *direction = matrix_column(basis, k);
        double share = vec_dot(basis.rows, direction, direction);
        if (share > 1 - 1e-6)
            continue;
        squares += pow(vec_dot(basis.rows, direction, residuals), 2) / (1 - share);
        *freedom += share;
    }
    return squares;
}

/* Each band has the products of the directions, of a feature if there is one, and last of the
 * residuals, over its cosines. */
typedef struct {
    int count, size, points;
    double freedom;
    int first[MAX_BANDS + 1];
    double middle[MAX_BANDS];
    double *echo;
    matrix_t products;  /* a column for each band */
    matrix_t elsewhere; /* the same products over the other scans */
} bands_t;

/* Weights that were made from the measured values put the noise itself into the directions, which
 * could then fit it away. So what the fast half of them shares with the residuals is made costly to
 * use. */
static void guard_against_echo(bands_t *b, matrix_t cosines, int directions) {
    int half = cosines.rows / 2, last = b->size - 1;
    const double *fast = matrix_column(cosines, last) + half;
    double squares = vec_dot(cosines.rows - half, fast, fast);
    b->echo = vec_new(b->size);
    for (int k = 0; squares > 0 && k < directions; k++)
        b->echo[k] = vec_dot(cosines.rows - half, matrix_column(cosines, k) + half, fast) *
                     sqrt(cosines.rows / squares);
}

/* `feature` may be NULL. */
static bands_t gather_bands(const fitted_scan_t *scan, const double *feature) {
    matrix_t basis = scan->directions;
    int n = basis.rows;
    bands_t b = {.points = n};
    b.freedom = scan->freedom - (feature != NULL);
    double rest = streaks_rest(scan->residuals, basis, &b.freedom);
    matrix_t cosines = matrix_new(n, basis.columns + 2);
    for (; b.size < basis.columns; b.size++)
        streaks_transform(n, matrix_column(basis, b.size), matrix_column(cosines, b.size));
    if (feature)
        streaks_transform(n, feature, matrix_column(cosines, b.size++));
    streaks_transform(n, scan->residuals, matrix_column(cosines, b.size++));
    for (; b.first[b.count] < n; b.count++) {
        int first = b.first[b.count];
        b.first[b.count + 1] = (int)fmin(n, first + 1 + BAND_WIDTH * first);
        b.middle[b.count] = fmax((first + b.first[b.count + 1] - 1) / 2.0, 0.5);
    }
    b.products = matrix_new(b.size * b.size, b.count);
    for (int band = 0; band < b.count; band++)
        for (int k = 0; k < b.size * b.size; k++)
            MATRIX_AT(b.products, k, band) =
                vec_dot(b.first[band + 1] - b.first[band],
                        matrix_column(cosines, k / b.size) + b.first[band],
                        matrix_column(cosines, k % b.size) + b.first[band]);

    /* Over all scans the directions are orthonormal, and the residuals orthogonal to them. */
    int last = b.size - 1;
    b.elsewhere = matrix_new(b.size, b.size);
    for (int j = 0; j < basis.columns; j++) {
        for (int k = 0; k < b.size; k++) {
            double here = vec_dot(n, matrix_column(cosines, j), matrix_column(cosines, k));
            if (k < basis.columns || k == last)
                MATRIX_AT(b.elsewhere, j, k) = MATRIX_AT(b.elsewhere, k, j) = (j == k) - here;
        }
    }
    MATRIX_AT(b.elsewhere, last, last) = rest;
    guard_against_echo(&b, cosines, basis.columns);
    matrix_free(&cosines);
    return b;
}

static void bands_clear(bands_t *b) {
    matrix_free(&b->products);
    matrix_free(&b->elsewhere);
    free(b->echo);
}

/* The logarithm of the restricted likelihood of a spectrum, which is scaled to its likeliest level.
 * Other scans are taken to hold the rest of each direction, with white noise. */
static double likelihood(const bands_t *b, double *spectrum) {
    int last = b->size - 1;
    matrix_t m = matrix_clone(b->elsewhere);
    double logarithms = 0, fastest = 1;
    for (int band = 0; band < b->count; band++) {
        fastest = spectrum[band];
        const double *products = matrix_column(b->products, band);
        vec_add(b->size * b->size, 1 / spectrum[band], products, m.entries);
        logarithms += (b->first[band + 1] - b->first[band]) * log(spectrum[band]);
    }
    for (int k = 0; k < last; k++)
        vec_add(last, b->echo[k] / fastest, b->echo, matrix_column(m, k));
    double result = -INFINITY;
    if (cholesky_factor(m)) {
        double squares = pow(MATRIX_AT(m, last, last), 2);
        vec_scale(b->count, squares / b->freedom, spectrum);
        result = -(logarithms + cholesky_log_determinant(m) + (b->freedom - 1) * log(squares)) / 2;
    }
    matrix_free(&m);
    return result;
}

/* A sum of weighted likelihoods, and the mean of the spectra's logarithms by them. */
typedef struct {
    double largest, sum, prior;
    double logarithms[MAX_BANDS];
} family_t;

static void add_member(family_t *f, const bands_t *b, double *spectrum, double prior) {
    double logarithm = likelihood(b, spectrum);
    f->prior += prior;
    if (!isfinite(logarithm))
        return;
    if (f->sum == 0 || logarithm > f->largest) {
        double shrink = f->sum == 0 ? 0 : exp(f->largest - logarithm);
        f->sum *= shrink;
        vec_scale(b->count, shrink, f->logarithms);
        f->largest = logarithm;
    }
    double weight = prior * exp(logarithm - f->largest);
    f->sum += weight;
    for (int band = 0; weight > 1e-9 * f->sum && band < b->count; band++)
        f->logarithms[band] += weight * log(spectrum[band]);
}

static double evidence_of(const family_t *f) {
    return f->largest + log(f->sum / f->prior);
}

static kind_t kind_of(const bands_t *b, double length, double share) {
    return share == 1 ? PURE : length >= b->points / 10.0 && share < 0.7 ? DRIFT : MIXED;
}

static double length_of(int step) {
    return 0.7 * pow(1.4, step);
}

/* Of the cosines. What varies faster is taken for noise that has been smoothed. */
static double fastest_pattern(const bands_t *b) {
    return fmax(b->points / 10.0, 10);
}

/* Autoregressive noise alone has a prior that is level in the correlation of neighbours. */
static double weight_of(kind_t kind, double length) {
    return kind == PURE ? 1 / length : 1;
}

static family_t correlated_noises(const bands_t *b) {
    double weights[KINDS] = {0};
    int steps = 0;
    for (; length_of(steps) <= b->points; steps++) {
        for (int k = 0; k < COUNT_OF(SHARES); k++) {
            kind_t kind = kind_of(b, length_of(steps), SHARES[k]);
            weights[kind] += weight_of(kind, length_of(steps));
        }
    }

    family_t f = {0};
    double alone[MAX_BANDS], spectrum[MAX_BANDS];
    for (int step = 0; step < steps; step++) {
        double r = exp(-1 / length_of(step));
        for (int band = 0; band < b->count; band++)
            alone[band] =
                (1 - r * r) / (1 - 2 * r * cos(M_PI * b->middle[band] / b->points) + r * r);
        for (int k = 0; k < COUNT_OF(SHARES); k++) {
            kind_t kind = kind_of(b, length_of(step), SHARES[k]);
            for (int band = 0; band < b->count; band++)
                spectrum[band] = 1 - SHARES[k] + SHARES[k] * alone[band];
            add_member(&f, b, spectrum,
                       PRIORS[kind] * weight_of(kind, length_of(step)) / weights[kind]);
        }
    }
    /* The power of flicker noise falls as 1 / f, and meets that of white noise at a knee. */
    for (int step = 0; step < 2 * KNEES; step++) {
        double knee = b->points * pow(3, floor(step / 2.0) - 3);
        for (int band = 0; band < b->count; band++)
            spectrum[band] = 1 + pow(knee / b->middle[band], step % 2 ? 1.4 : 1);
        add_member(&f, b, spectrum, PRIORS[FLICKER] / (2 * KNEES));
    }
    for (int step = 0; step < SMOOTHINGS; step++) {
        double edge = b->points / 2.0 / pow(1.3, step);
        for (int k = 0; edge >= fastest_pattern(b) && k < SMOOTHINGS; k++) {
            for (int band = 0; band < b->count; band++)
                spectrum[band] = 1 + 10 * pow(3, k) * exp(-pow(b->middle[band] / edge, 2));
            add_member(&f, b, spectrum, PRIORS[SMOOTHED] / (SMOOTHINGS * SMOOTHINGS));
        }
    }
    return f;
}

/* White noise under a smooth curve, one with kinks, or a wave. */
static family_t patterns(const bands_t *b) {
    static const double heights[] = {10, 30, 1e2, 3e2, 1e3, 1e4, 1e5, 1e6, 1e8};
    family_t f = {0};
    double spectrum[MAX_BANDS];
    for (int step = 0; 2 * pow(1.35, step) < b->points / 3.0; step++) {
        double edge = 2 * pow(1.35, step);
        for (int k = edge < fastest_pattern(b) ? 0 : 2 * COUNT_OF(heights);
             k < (edge > 5 ? 3 : 2) * COUNT_OF(heights); k++) {
            for (int band = 0; band < b->count; band++) {
                double x = b->middle[band] / edge;
                int form = k / COUNT_OF(heights);
                double away = form == 1 ? 2 * x : (x - 1) / 0.15;
                double shape = form == 0 ? exp(-x * x) : 1 / pow(1 + away * away, 2);
                spectrum[band] = 1 + heights[k % COUNT_OF(heights)] * shape;
            }
            add_member(&f, b, spectrum, 1);
        }
    }
    return f;
}

static double likelihood_if_white(const bands_t *b) {
    double level[MAX_BANDS];
    vec_fill(b->count, 1, level);
    return likelihood(b, level);
}

/* Of the residuals with a feature, under white noise or correlated. Its height has a prior that is
 * level in the logarithm, over a factor of 20 and both signs; the root is what is left of the
 * likelihood's constants with one degree of freedom less. */
static double likelihood_with(const fitted_scan_t *scan, const feature_t *feature) {
    bands_t b = gather_bands(scan, feature->shape);
    family_t noises = correlated_noises(&b);
    double likeliest = fmax(likelihood_if_white(&b), evidence_of(&noises) - AGAINST_BOTH);
    double prior = 1 / (2 * log(20) * fabs(feature->height) * feature->choices);
    bands_clear(&b);
    return likeliest + log(prior * sqrt(2 * M_PI / b.freedom));
}

static double likelihood_of_patterns(const fitted_scan_t *scan, const bands_t *b) {
    family_t smooth = patterns(b);
    double likeliest = evidence_of(&smooth);
    feature_t features[FEATURE_KINDS];
    features_find(scan, features);
    double squares = vec_dot(b->points, scan->residuals, scan->residuals);
    for (int k = 0; k < FEATURE_KINDS; k++) {
        double variance = (squares - features[k].gain) / (scan->freedom - 1);
        if (features[k].gain > fmax(NOTABLE_GAIN * variance, 0))
            likeliest = fmax(likeliest, likelihood_with(scan, &features[k]));
        free(features[k].shape);
    }
    return likeliest;
}

streaks_t streaks_find(const fitted_scan_t *scan, double *power) {
    bands_t b = gather_bands(scan, NULL);
    double white = b.freedom > PATTERN_FREEDOM - 0.5 ? likelihood_if_white(&b) : NAN;
    family_t noises = isfinite(white) ? correlated_noises(&b) : (family_t){0};
    streaks_t s = {.is_tested = noises.sum > 0 && b.freedom > LEAST_FREEDOM - 0.5};
    if (noises.sum > 0) {
        s.evidence = evidence_of(&noises) - white;
        double total = 0;
        for (int band = 0; band < b.count; band++) {
            double variance = exp(noises.logarithms[band] / noises.sum);
            for (int k = b.first[band]; k < b.first[band + 1]; k++) {
                total += power[k] = variance;
                s.correlation += variance * cos(M_PI * (k + 0.5) / b.points);
            }
        }
        s.correlation /= total;
    }
    if (noises.sum > 0 && s.evidence > CLEARLY_WHITE)
        s.pattern = likelihood_of_patterns(scan, &b) - white;
    bands_clear(&b);
    return s;
}
