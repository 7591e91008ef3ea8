#include "search/strategy.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "linalg/factor.h"
#include "linalg/vector.h"

/* Of any coordinate. The caller's space repeats beyond the unit cube, so more would be no wider. */
static const double MAX_DEVIATION = 0.5;

/* Of an eigenvalue, relative to the widest variance. It keeps rounding from making one negative. */
static const double MIN_VARIANCE = 1e-20;

/* Finding the eigenvectors takes cubic time, so it skips a generation per this many axes. */
enum { AXES_PER_SKIP = 50 };

static double *new_rows(const strategy_t *s, int rows, arena_t *arena) {
    return arena_calloc(arena, (size_t)rows * (size_t)s->dimensions, sizeof(double));
}

static double *row(const strategy_t *s, double *matrix, size_t index) {
    return matrix + index * (size_t)s->dimensions;
}

int strategy_usual_lambda(int dimensions) {
    return 4 + (int)(3 * log(fmax(dimensions, 1)));
}

void strategy_init(strategy_t *s, int dimensions, arena_t *arena) {
    *s = (strategy_t){.dimensions = dimensions};
    s->min_deviation = new_rows(s, 1, arena);
    s->mean = new_rows(s, 1, arena);
    s->covariance = matrix_view(dimensions, dimensions, new_rows(s, dimensions, arena));
    s->axes = matrix_view(dimensions, dimensions, new_rows(s, dimensions, arena));
    s->lengths = new_rows(s, 1, arena);
    s->sigma_path = new_rows(s, 1, arena);
    s->covariance_path = new_rows(s, 1, arena);
    s->work = new_rows(s, 2, arena);
}

/* The weights of one sign, before they are scaled. */
typedef struct {
    double sum, squares;
} half_t;

static double effective_count(half_t half) {
    return half.sum * half.sum / half.squares;
}

/* The numbers here and in the formulas below are the tutorial's defaults. */
static void set_rates(strategy_t *s, double mu_eff) {
    double n = s->dimensions;
    s->mu_eff = mu_eff;
    s->c_sigma = (mu_eff + 2) / (n + mu_eff + 3);
    s->d_sigma = 1 + 2 * fmax(0, sqrt((mu_eff - 1) / (n + 1)) - 1) + s->c_sigma;
    s->c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n);
    s->c_1 = 2 / ((n + 1.3) * (n + 1.3) + mu_eff);
    s->c_mu = fmin(1 - s->c_1, 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) * (n + 2) + mu_eff));
}

/* What the negative weights add up to. */
static double negative_total(const strategy_t *s, half_t worse) {
    double without_decay = 1 + s->c_1 / s->c_mu;
    double by_count = 1 + 2 * effective_count(worse) / (s->mu_eff + 2);
    double positive_definite = (1 - s->c_1 - s->c_mu) / (s->dimensions * s->c_mu);
    return fmin(fmin(without_decay, by_count), positive_definite);
}

static void set_weights(strategy_t *s) {
    half_t better = {0};
    half_t worse = {0};
    for (int rank = 0; rank < s->lambda; rank++) {
        double weight = log((s->lambda + 1) / 2.0) - log(rank + 1);
        half_t *half = weight < 0 ? &worse : &better;
        half->sum += fabs(weight);
        half->squares += weight * weight;
        s->weights[rank] = weight;
    }
    set_rates(s, effective_count(better));

    double positive_factor = 1 / better.sum;
    double negative_factor = negative_total(s, worse) / worse.sum;
    for (int rank = 0; rank < s->lambda; rank++)
        s->weights[rank] *= s->weights[rank] < 0 ? negative_factor : positive_factor;
}

void strategy_resize(strategy_t *s, int lambda, arena_t *arena) {
    s->lambda = lambda;
    if (lambda > s->room) {
        s->room = lambda;
        s->normal = new_rows(s, lambda, arena);
        s->shaped = new_rows(s, lambda, arena);
        s->weights = arena_calloc(arena, (size_t)lambda, sizeof(double));
    }
    set_weights(s);
}

void strategy_begin(strategy_t *s, int lambda, double sigma, arena_t *arena) {
    s->sigma = sigma;
    s->generation = 0;
    strategy_resize(s, lambda, arena);

    vec_fill(s->dimensions * s->dimensions, 0, s->covariance.entries);
    vec_fill(s->dimensions * s->dimensions, 0, s->axes.entries);
    for (int i = 0; i < s->dimensions; i++) {
        MATRIX_AT(s->covariance, i, i) = MATRIX_AT(s->axes, i, i) = s->lengths[i] = 1;
        s->sigma_path[i] = 0;
        s->covariance_path[i] = 0;
    }
}

void strategy_copy_distribution(const strategy_t *from, strategy_t *to) {
    int n = from->dimensions;
    to->sigma = from->sigma;
    vec_copy(n, from->mean, to->mean);
    vec_copy(n * n, from->covariance.entries, to->covariance.entries);
    vec_copy(n * n, from->axes.entries, to->axes.entries);
    vec_copy(n, from->lengths, to->lengths);
}

/* A normal vector, turned to be orthogonal to the earlier ones of its group of n. */
static const double *draw_normal(strategy_t *s, gsl_rng *rng, int index) {
    int n = s->dimensions;
    double *normal = row(s, s->normal, (size_t)index);
    for (int i = 0; i < n; i++)
        normal[i] = gsl_ran_gaussian_ziggurat(rng, 1);

    double length = vec_norm(n, normal);
    for (int k = index - index % n; k < index; k++) {
        const double *other = row(s, s->normal, (size_t)k);
        vec_add(n, -vec_dot(n, normal, other) / vec_dot(n, other, other), other, normal);
    }
    vec_scale(n, length / vec_norm(n, normal), normal);
    return normal;
}

void strategy_sample(strategy_t *s, gsl_rng *rng, int index, double *point) {
    int n = s->dimensions;
    const double *normal = draw_normal(s, rng, index);
    double *shaped = row(s, s->shaped, (size_t)index);
    for (int i = 0; i < n; i++)
        s->work[i] = s->lengths[i] * normal[i];
    matrix_apply(s->axes, AS_IS, s->work, shaped);

    for (int i = 0; i < n; i++)
        point[i] = s->mean[i] + s->sigma * shaped[i];
}

void strategy_whiten(const strategy_t *s, const double *point, double *offset) {
    int n = s->dimensions;
    for (int i = 0; i < n; i++)
        s->work[i] = point[i] - s->mean[i];
    matrix_apply(s->axes, TRANSPOSED, s->work, offset);
    for (int i = 0; i < n; i++)
        offset[i] /= s->sigma * s->lengths[i];
}

void strategy_unwhiten(const strategy_t *s, const double *offset, double *point) {
    int n = s->dimensions;
    for (int i = 0; i < n; i++)
        s->work[i] = s->sigma * s->lengths[i] * offset[i];
    matrix_apply(s->axes, AS_IS, s->work, point);
    vec_add(n, 1, s->mean, point);
}

/* As in Hansen, "Injecting External Solutions Into CMA-ES", 2011. */
void strategy_replace(strategy_t *s, int index, const double *point) {
    int n = s->dimensions;
    double *normal = row(s, s->normal, (size_t)index);
    double *shaped = row(s, s->shaped, (size_t)index);
    strategy_whiten(s, point, normal);
    double share = fmin(1, (sqrt(n) + 2.0 * n / (n + 2)) / vec_norm(n, normal));
    vec_scale(n, share, normal);
    for (int i = 0; i < n; i++)
        shaped[i] = share * (point[i] - s->mean[i]) / s->sigma;
}

/* The weighted mean of the better half of the samples. */
static void recombine(const strategy_t *s, double *samples, const size_t *ranking, double *move) {
    memset(move, 0, (size_t)s->dimensions * sizeof *move);
    for (int rank = 0; s->weights[rank] > 0; rank++)
        vec_add(s->dimensions, s->weights[rank], row(s, samples, ranking[rank]), move);
}

/* The step size grows if its path is longer than a random walk's. Returns whether it is growing so
 * fast that the covariance should not grow as well. */
static bool adapt_sigma(strategy_t *s, const double *normal_move) {
    int n = s->dimensions;
    double gain = sqrt(s->c_sigma * (2 - s->c_sigma) * s->mu_eff);
    vec_scale(n, 1 - s->c_sigma, s->sigma_path);
    for (int i = 0; i < n; i++)
        vec_add(n, gain * normal_move[i], matrix_column(s->axes, i), s->sigma_path);

    double length = vec_norm(n, s->sigma_path);
    double random_length = sqrt(n) * (1 - 1 / (4.0 * n) + 1 / (21.0 * n * n));
    s->sigma *= exp(fmin(1, s->c_sigma / s->d_sigma * (length / random_length - 1)));

    double grown_length = length / sqrt(1 - pow(1 - s->c_sigma, 2.0 * s->generation));
    bool calm = grown_length < (1.4 + 2.0 / (n + 1)) * random_length;
    return !calm;
}

static void adapt_covariance(strategy_t *s, const size_t *ranking, const double *move,
                             bool racing) {
    int n = s->dimensions;
    double gain = 0;
    double withheld = 0;
    if (racing)
        withheld = s->c_c * (2 - s->c_c);
    else
        gain = sqrt(s->c_c * (2 - s->c_c) * s->mu_eff);
    for (int i = 0; i < n; i++)
        s->covariance_path[i] = (1 - s->c_c) * s->covariance_path[i] + gain * move[i];

    double total_weight = 0;
    for (int rank = 0; rank < s->lambda; rank++)
        total_weight += s->weights[rank];
    vec_scale(n * n, 1 - s->c_1 * (1 - withheld) - s->c_mu * total_weight, s->covariance.entries);
    matrix_add_outer(s->covariance, s->c_1, s->covariance_path, s->covariance_path);

    for (int rank = 0; rank < s->lambda; rank++) {
        /* A bad sample counts as if it had the usual length, so that no variance turns negative. */
        const double *normal = row(s, s->normal, ranking[rank]);
        double weight = s->c_mu * s->weights[rank];
        if (s->weights[rank] < 0 && vec_dot(n, normal, normal) > 0)
            weight *= n / vec_dot(n, normal, normal);
        const double *shaped = row(s, s->shaped, ranking[rank]);
        matrix_add_outer(s->covariance, weight, shaped, shaped);
    }
}

/* Returns the largest variance on the covariance's diagonal. */
static double limit_deviations(strategy_t *s) {
    int n = s->dimensions;
    double widest = 0;
    for (int i = 0; i < n; i++) {
        double *variance = &MATRIX_AT(s->covariance, i, i);
        double least = 0;
        if (s->min_deviation[i] > 0)
            least = s->min_deviation[i] / s->sigma;
        *variance = fmax(*variance, least * least);
        widest = fmax(widest, *variance);
    }
    s->sigma = fmin(s->sigma, MAX_DEVIATION / sqrt(widest));
    return widest;
}

static void find_axes(strategy_t *s, double widest_variance) {
    vec_copy(s->dimensions * s->dimensions, s->covariance.entries, s->axes.entries);
    eigen_decompose(s->axes, s->lengths);
    for (int i = 0; i < s->dimensions; i++)
        s->lengths[i] = sqrt(fmax(s->lengths[i], MIN_VARIANCE * widest_variance));
}

void strategy_learn(strategy_t *s, const size_t *ranking) {
    int n = s->dimensions;
    double *normal_move = s->work;
    double *move = s->work + n;
    s->generation++;

    recombine(s, s->normal, ranking, normal_move);
    recombine(s, s->shaped, ranking, move);
    vec_add(n, s->sigma, move, s->mean);

    bool racing = adapt_sigma(s, normal_move);
    adapt_covariance(s, ranking, move, racing);
    double widest_variance = limit_deviations(s);
    if (s->generation % (1 + n / AXES_PER_SKIP) == 0)
        find_axes(s, widest_variance);
}

double strategy_widest_deviation(const strategy_t *s) {
    int n = s->dimensions;
    double widest = 0;
    for (int i = 0; i < n; i++)
        widest = fmax(widest, s->sigma * sqrt(MATRIX_AT(s->covariance, i, i)));
    return widest;
}
