/* A loss other than squares enters as in Huber, "Robust Statistics", 1981, through the mean slope
 * and the mean square of its influence function. Correlated noise is taken to be autoregressive of
 * the first order. For Pendry's R, the variance is such that an error is the distance over which R
 * rises by R sqrt(8 vi / range). */
#include "search/errors/scatter.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "fit/loss.h"
#include "search/numeric/interval.h"

/* A scan with fewer degrees of freedom borrows its noise from all that have no deviations. */
static const double LEAST_OWN_FREEDOM = 3;
static const double MAX_MEMORY = 0.995;
/* Both losses are tuned to this efficiency for normal noise. */
static const double LOSS_EFFICIENCY = 0.95;
static const double LEAST_LOSS_SLOPE = 0.1;
/* Twice the logarithm of the likelihood by which noise must be seen not to follow the weights. */
static const double EVIDENCE = 4;
/* In points. */
static const size_t SPIKE_WIDTHS[] = {1, 3, 7};

static double difference_at(const scan_rows_t *rows, const residuals_t *r, size_t k) {
    return r->values[rows->first + k] - rows->scan->data.measured[rows->points[k]];
}

static double weight_at(const scan_rows_t *rows, size_t k) {
    return rows->scan->data.weight[rows->points[k]];
}

/* The means of the influence function's slope and of its square, in units of the deviations. */
typedef struct {
    double slope, square;
} influence_t;

static influence_t mean_influence(const scan_rows_t *rows, const residuals_t *r) {
    const measurement_t *data = &rows->scan->data;
    if (data->loss == LOSS_SQUARES || !data->sigma)
        return (influence_t){1, 1};
    influence_t mean = {0};
    for (size_t k = 0; k < rows->count; k++) {
        double difference = difference_at(rows, r, k);
        double share = loss_share(data, rows->points[k], difference);
        mean.slope += loss_slope(data, rows->points[k], difference) / (double)rows->count;
        mean.square +=
            pow(share * difference / data->sigma[rows->points[k]], 2) / (double)rows->count;
    }
    mean.slope = fmax(mean.slope, LEAST_LOSS_SLOPE);
    return mean;
}

static double *new_rows(const scatter_t *s) {
    return arena_calloc(s->arena, s->rows.count, sizeof(double));
}

void scatter_init(scatter_t *s, const project_t *project, const residuals_t *r, arena_t *arena) {
    *s = (scatter_t){.rows = residuals_rows(project, arena), .arena = arena};
    s->factors = new_rows(s);
    for (int i = 0; i < s->rows.scan_count; i++) {
        const scan_rows_t *rows = &s->rows.scans[i];
        double gain = r->gains[rows->index] * sqrt(mean_influence(rows, r).slope);
        for (size_t k = 0; k < rows->count; k++)
            s->factors[rows->first + k] = gain * sqrt(weight_at(rows, k));
    }
    for (size_t row = s->rows.first_value; row < s->rows.count; row++)
        s->factors[row] = r->gains[project->scan_count];
}

/* Without deviations, the weights may be the inverse variances but for a factor, or only a matter
 * of emphasis. Returns the power of the weight by which the variance falls: 1, or else 1/2 or 0. */
static double find_power(const scan_rows_t *rows, const residuals_t *r) {
    double best_power = 1;
    double lowest = INFINITY;
    for (int halves = 2; halves >= 0; halves--) {
        double power = halves / 2.0;
        double squares = 0;
        double cost = halves == 2 ? 0 : EVIDENCE;
        for (size_t k = 0; k < rows->count; k++) {
            squares += pow(weight_at(rows, k), power) * pow(difference_at(rows, r, k), 2);
            cost -= power * log(weight_at(rows, k));
        }
        cost += (double)rows->count * log(squares);
        if (cost < lowest) {
            lowest = cost;
            best_power = power;
        }
    }
    return best_power;
}

/* Sets the scores and variances for the deviations, or for their shape with a factor of 1. */
static void take_deviations(scatter_t *s, const scan_rows_t *rows, const residuals_t *r) {
    const double *sigma = rows->scan->data.sigma;
    double power = sigma ? 0 : find_power(rows, r);
    for (size_t k = 0; k < rows->count; k++) {
        size_t row = rows->first + k;
        double deviation = sigma ? sigma[rows->points[k]] : pow(weight_at(rows, k), -power / 2);
        s->scores[row] = difference_at(rows, r, k) / deviation;
        s->variances[row] = pow(s->factors[row] * deviation, 2);
    }
}

static double sum_over(const scan_rows_t *rows, const double *numbers, int power) {
    double sum = 0;
    for (size_t k = 0; k < rows->count; k++)
        sum += pow(numbers[rows->first + k], power);
    return sum;
}

/* Outliers count as the loss has them count. */
static double find_correlation(const scatter_t *s, const scan_rows_t *rows, const residuals_t *r) {
    double products = 0;
    double squares = 0;
    double last = 0;
    for (size_t k = 0; k < rows->count; k++) {
        double share = loss_share(&rows->scan->data, rows->points[k], difference_at(rows, r, k));
        double score = share * s->scores[rows->first + k];
        products += score * last;
        squares += score * score;
        last = score;
    }
    return squares > 0 ? products / squares : 0;
}

static void count_independent(scan_scatter_t *scatter, const scan_rows_t *rows, double leverage) {
    const scan_t *scan = rows->scan;
    double count = (double)rows->count;
    scatter->independent = count;
    scatter->chi2_points = scan->fourier.matrix ? scan->fourier.independent : count;
    if (scan->fourier.matrix) {
        scatter->independent = scan->fourier.independent;
    } else if (scan->rfactor == RFACTOR_PENDRY) {
        scatter->independent = fmin(count, scan->pendry.range / (4 * scan->pendry.vi));
    } else if (scan->estimates_independent) {
        /* A fit takes the slow part of the noise along, and so hides some of its correlation. */
        double seen = scatter->correlation;
        double memory = seen + (leverage * (1 + seen) + 2 * seen) / count;
        scatter->memory = interval_clamp(memory, 0, MAX_MEMORY);
        scatter->independent = fmax(1, count * (1 - scatter->memory) / (1 + scatter->memory));
    } else if (scan->independent > 0) {
        scatter->independent = fmin(count, scan->independent);
    }
}

static void rescale(scatter_t *s, const scan_rows_t *rows, double variance, double score_variance) {
    for (size_t row = rows->first; row < rows->first + rows->count; row++) {
        s->variances[row] *= variance;
        s->scores[row] /= sqrt(score_variance);
    }
}

static void estimate_scan(scatter_t *s, int index, const residuals_t *r, double leverage) {
    const scan_rows_t *rows = &s->rows.scans[index];
    scan_scatter_t *scatter = &s->scans[index];
    take_deviations(s, rows, r);
    scatter->correlation = find_correlation(s, rows, r);
    count_independent(scatter, rows, leverage);

    double count = (double)rows->count;
    double squares = sum_over(rows, s->scores, 2);
    double variance = 1;
    scatter->freedom = INFINITY;
    scatter->chi2 = squares * scatter->chi2_points / count;
    if (!rows->scan->data.sigma) {
        scatter->freedom = scatter->independent - leverage;
        scatter->chi2 = NAN;
        /* A correlation that is estimated leaves at least one degree. */
        if (scatter->memory > 0)
            scatter->freedom = fmax(scatter->freedom, fmin(1, count - leverage));
        variance = squares / count * scatter->independent / scatter->freedom;
        if (scatter->freedom < 0.5)
            variance = NAN;
    }

    double excess = count / scatter->independent;
    if (rows->scan->data.loss != LOSS_SQUARES) {
        influence_t mean = mean_influence(rows, r);
        double seen = mean.square / pow(mean.slope, 2) * count / fmax(1, count - leverage);
        excess *= fmax(seen, 1 / LOSS_EFFICIENCY);
    }
    rescale(s, rows, variance * excess, variance);
}

/* Chi-square of many points hides a narrow feature that the model lacks. Where it is too high as a
 * whole, a spike must stand out from that. */
static void find_spike(const scatter_t *s, const scan_rows_t *rows, scan_scatter_t *scatter) {
    double count = (double)rows->count;
    scatter->spike_chance = 1;
    bool is_plain = scatter->independent == count && !rows->scan->estimates_independent &&
                    rows->scan->rfactor != RFACTOR_PENDRY;
    if (!is_plain || rows->scan->data.loss != LOSS_SQUARES)
        return;

    const double *scores = s->scores + rows->first;
    double level = sqrt(fmax(1, sum_over(rows, s->scores, 2) / count));
    for (int i = 0; i < COUNT_OF(SPIKE_WIDTHS); i++) {
        size_t width = SPIKE_WIDTHS[i];
        double sum = 0;
        for (size_t k = 0; k < rows->count; k++) {
            sum += scores[k] - (k >= width ? scores[k - width] : 0);
            double height = fabs(sum) / sqrt((double)width) / level;
            if (k + 1 >= width && height > scatter->spike) {
                scatter->spike = height;
                scatter->spike_row = rows->first + k - width / 2;
            }
        }
    }
    double tests = count * COUNT_OF(SPIKE_WIDTHS);
    scatter->spike_chance = fmin(1, tests * 2 * gsl_cdf_ugaussian_Q(scatter->spike));
}

static void set_variances(scatter_t *s, const scan_rows_t *rows, double variance) {
    for (size_t k = 0; k < rows->count; k++)
        s->variances[rows->first + k] = variance;
}

static bool is_estimated(const scan_rows_t *rows) {
    return !rows->scan->data.sigma && rows->scan->rfactor != RFACTOR_PENDRY;
}

/* The objective's own weights are then all there is to set the scans against each other. */
static void pool_short_scans(scatter_t *s, const residuals_t *r) {
    double squares = 0;
    double freedom = 0;
    int pooled = 0;
    for (int i = 0; i < s->rows.scan_count; i++) {
        if (!is_estimated(&s->rows.scans[i]))
            continue;
        squares += sum_over(&s->rows.scans[i], r->fit, 2);
        freedom += s->scans[i].freedom;
        pooled++;
    }
    for (int i = 0; pooled > 1 && freedom >= 0.5 && i < s->rows.scan_count; i++) {
        if (is_estimated(&s->rows.scans[i]) && s->scans[i].freedom < LEAST_OWN_FREEDOM) {
            set_variances(s, &s->rows.scans[i], squares / freedom);
            s->scans[i].freedom = freedom;
        }
    }
}

static void follow_pendry(scatter_t *s, const residuals_t *r) {
    double rfactor = 0;
    double range = 0;
    double vi_times_range = 0;
    for (int i = 0; i < s->rows.scan_count; i++) {
        const scan_t *scan = s->rows.scans[i].scan;
        if (scan->rfactor != RFACTOR_PENDRY)
            continue;
        rfactor += sum_over(&s->rows.scans[i], r->fit, 2);
        range += scan->pendry.range;
        vi_times_range += scan->pendry.vi * scan->pendry.range;
    }
    for (int i = 0; i < s->rows.scan_count; i++) {
        if (s->rows.scans[i].scan->rfactor != RFACTOR_PENDRY)
            continue;
        set_variances(s, &s->rows.scans[i], rfactor * sqrt(8 * vi_times_range) / range);
        s->scans[i].freedom = INFINITY;
    }
}

void scatter_estimate(scatter_t *s, const project_t *project, const residuals_t *r,
                      const double *leverages) {
    s->scans = arena_calloc(s->arena, (size_t)s->rows.scan_count, sizeof *s->scans);
    s->scores = new_rows(s);
    s->variances = new_rows(s);
    for (int i = 0; i < s->rows.scan_count; i++) {
        estimate_scan(s, i, r, sum_over(&s->rows.scans[i], leverages, 1));
        find_spike(s, &s->rows.scans[i], &s->scans[i]);
    }
    pool_short_scans(s, r);
    follow_pendry(s, r);

    double gain = r->gains[project->scan_count];
    for (size_t row = s->rows.first_value; row < s->rows.count; row++) {
        s->scores[row] = r->fit[row] / gain;
        s->variances[row] = gain * gain;
    }
}
