/* A loss enters as in Huber, "Robust Statistics", 1981, through the mean slope and the mean square
 * of its influence function.
 *
 * Rows are not always independent: noise may have a memory (diagnosis.h), and some rows mix the
 * points (tracing.h).
 *
 * The best fit goes by the noise as described. What the residuals show beyond that changes only the
 * errors, so that it cannot draw a wrong model to where it would hide. */
#include "problem/noise.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "problem/diagnosis.h"
#include "problem/law.h"
#include "problem/loss.h"
#include "problem/tracing.h"

/* A scan with fewer degrees of freedom borrows its level from all that have no deviations; with
 * fewer than the second there is none to be had. */
static const double LEAST_OWN_FREEDOM = 0.9;
static const double LEAST_FREEDOM = 0.5;
static const double LEAST_LOSS_CURVATURE = 0.1;
/* Beyond so many deviations, a point that a loss forgives counts as a bad one and no more. */
static const double OUTLIER = 3;
/* Twice the logarithm of the likelihood by which noise must be seen not to follow the weights. */
static const double EVIDENCE = 4;
/* Errors grow with a chi-square that is less likely than this. If only that of all scans together
 * is, they grow by a scan's own where it has so many degrees of freedom. */
static const double CHI2_CHANCE = 0.01;
static const double OWN_CHI2_FREEDOM = 10;

noise_point_t noise_point(const measurement_t *data, size_t point, double calculated) {
    double difference = calculated - data->measured[point];
    double deviation = data->sigma ? data->sigma[point] : 1;
    /* A point without weight may have the deviation 0. */
    if (data->loss == LOSS_SQUARES || data->weight[point] == 0)
        return (noise_point_t){difference, deviation, 1, 1};
    loss_t loss = loss_at(data->loss, difference / deviation);
    return (noise_point_t){deviation * loss.root, deviation, loss.share, loss.curvature};
}

static double row_difference(const block_t *b, const residuals_t *r, size_t k) {
    return r->values[b->first + k] - b->data.measured[b->points[k]];
}

static double row_weight(const block_t *b, const residuals_t *r, size_t k) {
    size_t i = b->points[k];
    if (b->is_spread)
        return 2; /* Fisher's information on the logarithm of a deviation */
    if (!b->data.sigma || !b->data.law.formula)
        return b->data.weight[i];
    return b->data.weight[i] * pow(b->data.sigma[i] / r->deviations[b->first + k], 2);
}

static noise_point_t row_point(const block_t *b, const residuals_t *r, size_t k) {
    size_t row = b->first + k;
    if (!b->data.law.formula)
        return noise_point(&b->data, b->points[k], r->values[row]);
    double s = r->deviations[row];
    double factor =
        (r->stretches ? r->stretches[row] : r->gains[b->index]) * sqrt(row_weight(b, r, k));
    loss_t loss = loss_at(b->data.loss, row_difference(b, r, k) / s);
    return (noise_point_t){factor > 0 ? r->fit[row] / factor : 0, s, loss.share, loss.curvature};
}

static double mean_curvature(const block_t *b, const residuals_t *r) {
    if (b->is_spread)
        return 1;
    double sum = 0;
    for (size_t k = 0; k < b->count; k++)
        sum += row_point(b, r, k).curvature;
    return fmax(sum / (double)b->count, LEAST_LOSS_CURVATURE);
}

noise_t noise_make(const blocks_t *blocks, const residuals_t *r, arena_t *arena) {
    noise_t noise = {
        .blocks = blocks,
        .of_blocks = arena_calloc(arena, (size_t)blocks->count, sizeof(block_noise_t)),
        .weights = arena_calloc(arena, blocks->rows, sizeof(double)),
        .deviations = arena_calloc(arena, blocks->rows, sizeof(double)),
        .scores = arena_calloc(arena, blocks->rows, sizeof(double)),
        .leverages = arena_calloc(arena, blocks->rows, sizeof(double)),
        .sizes = arena_calloc(arena, blocks->rows, sizeof(double)),
        .spectrum = arena_calloc(arena, blocks->rows, sizeof(double)),
        .of_points = arena_calloc(arena, (size_t)blocks->count, sizeof(double *)),
    };
    for (const block_t *b = blocks->items; b < blocks->items + blocks->count; b++) {
        double gain = r->gains[b->index] * sqrt(mean_curvature(b, r));
        for (size_t k = 0; k < b->count; k++)
            noise.weights[b->first + k] = gain * sqrt(row_weight(b, r, k));
        if (b->scan && (b->transform || b->scan->modulation.of_data))
            noise.of_points[b - blocks->items] =
                arena_calloc(arena, b->scan->points.count, sizeof(double));
    }
    return noise;
}

/* Without deviations, the weights may be the inverse variances but for a factor, or only a matter
 * of emphasis. Returns the power of the weight by which the variance falls: 1, or else 1/2 or 0. */
static double likeliest_power(const block_t *b, const residuals_t *r) {
    double likeliest = 1;
    double lowest = INFINITY;
    for (int halves = 2; halves >= 0; halves--) {
        double power = halves / 2.0;
        double squares = 0;
        double cost = halves == 2 ? 0 : EVIDENCE;
        for (size_t k = 0; k < b->count; k++) {
            squares += pow(row_weight(b, r, k), power) * pow(row_difference(b, r, k), 2);
            cost -= power * log(row_weight(b, r, k));
        }
        cost += (double)b->count * log(squares);
        if (cost < lowest) {
            lowest = cost;
            likeliest = power;
        }
    }
    return likeliest;
}

/* Sets `independent`, `chi2_terms`, `is_traced` and `is_white`. */
static void count_independent(block_noise_t *n, const block_t *b, bool is_plain) {
    double count = (double)b->count;
    bool estimates = b->scan && b->scan->estimates_independent;
    n->independent = count;
    bool mixes = b->scan && b->transform && !b->transform->log_determinant;
    if (mixes) {
        n->independent = fmin(count, b->transform->independent(b->scan));
        n->is_traced = b->transform->transpose && (b->scan->points.sigma || !is_plain);
    } else if (b->scan && b->scan->independent > 0) {
        n->independent = fmin(count, b->scan->independent);
    } else {
        n->is_traced = b->scan && b->scan->modulation.of_data && !estimates;
    }
    n->chi2_independent = n->independent;
    n->chi2_terms = block_is_spectrum(b) ? n->independent : count;
    n->is_white = n->independent == count && !mixes && !estimates;
}

/* Sets the deviations of a traced block's points. Without s, a point that has no weight is taken to
 * be as noisy as the others are on average, and a transform's values get the variance 1. */
static void trace_points(noise_t *noise, int index, const residuals_t *r, double power) {
    const block_t *b = &noise->blocks->items[index];
    const measurement_t *points = &b->scan->points;
    double *deviations = noise->of_points[index];
    int count = (int)points->count;
    if (points->sigma) {
        vec_copy(count, points->sigma, deviations);
    } else if (b->transform) {
        tracing_roughness(points, deviations);
        matrix_t rows = matrix_identity((int)b->count);
        vec_scale(
            count,
            sqrt(noise->of_blocks[index].independent / noise_variance_along(noise, index, rows)),
            deviations);
        matrix_free(&rows);
    } else {
        double mean = 0;
        for (size_t k = 0; k < b->count; k++)
            mean += deviations[b->points[k]] = pow(row_weight(b, r, k), -power / 2);
        for (int point = 0; point < count; point++)
            if (points->weight[point] == 0)
                deviations[point] = mean / (double)b->count;
    }
}

/* A block's rows, over the deviations as given or else over their shape. The arrays have a number
 * for each row, and lie in the memory of the first. */
typedef struct {
    double *deviations;
    double *roots;      /* of the misfit, with the signs of the differences */
    double *influences; /* the differences, times the share that a loss leaves them */
    double squares;     /* of the differences */
    double forgiven, log_deviations, leverage;
} rows_t;

/* Also sets the block's scores and deviations, and what it counts of outliers and of counts. */
static rows_t read_rows(noise_t *noise, int index, const residuals_t *r, double power) {
    const block_t *b = &noise->blocks->items[index];
    block_noise_t *n = &noise->of_blocks[index];
    rows_t rows = {.deviations = vec_new(3 * (int)b->count)};
    rows.roots = rows.deviations + b->count;
    rows.influences = rows.roots + b->count;
    for (size_t k = 0; k < b->count; k++) {
        noise_point_t point = row_point(b, r, k);
        double deviation = point.deviation * pow(row_weight(b, r, k), -power / 2);
        double score = row_difference(b, r, k) / deviation, root = point.residual / deviation;
        /* An event where next to none is expected is rare, but not as its difference would say. */
        if (b->data.law.is_counts && fabs(score) > fabs(root) + OUTLIER)
            score = copysign(fabs(root) + OUTLIER, score);

        noise->scores[b->first + k] = score;
        noise->deviations[b->first + k] = noise->weights[b->first + k] * deviation;
        rows.deviations[k] = deviation;
        rows.roots[k] = root;
        rows.influences[k] = point.share * score;
        rows.squares += score * score;
        rows.log_deviations += law_log_deviation(&b->data, b->points[k], deviation);
        rows.leverage += noise->leverages[b->first + k];
        if (b->data.law.is_counts)
            n->chi2_excess += fmin(1 / (deviation * deviation), (double)b->count);
        if (b->data.loss != LOSS_SQUARES && fabs(score) > OUTLIER) {
            rows.forgiven += score * score - OUTLIER;
            n->outliers++;
        }
    }
    return rows;
}

/* Without deviations, that at their likeliest level. NaN if the rows are not independent. */
static double nll_of(const block_t *b, const block_noise_t *n, const rows_t *rows) {
    if (!n->is_white || n->is_traced)
        return NAN;
    double count = (double)b->count;
    double misfit = b->data.sigma ? vec_dot((int)b->count, rows->roots, rows->roots)
                                  : count * (1 + log(rows->squares / count));
    return misfit / 2 + rows->log_deviations + count * log(loss_normalizer(b->data.loss)) +
           (b->transform ? b->transform->log_determinant(b->scan) : 0);
}

/* The factor on the rows' variances, without bias; NaN from too few points. */
static double variance_of(const noise_t *noise, int index, const rows_t *rows, matrix_t basis) {
    const block_t *b = &noise->blocks->items[index];
    const block_noise_t *n = &noise->of_blocks[index];
    if (b->data.law.is_fitted)
        return n->independent / fmax(n->freedom, LEAST_FREEDOM);
    if (b->data.sigma)
        return 1;
    if (n->freedom < LEAST_FREEDOM)
        return NAN;
    double removed =
        n->is_traced && b->transform ? noise_variance_along(noise, index, basis) : rows->leverage;
    return rows->squares / (double)b->count * n->independent /
           fmax(n->independent - removed, LEAST_FREEDOM);
}

/* Hands a scan whose influences should have this variance to diagnosis.h. Changes the rows. */
static void diagnose(noise_t *noise, int index, const residuals_t *r, rows_t *rows, matrix_t basis,
                     double variance) {
    const block_t *b = &noise->blocks->items[index];
    const block_noise_t *n = &noise->of_blocks[index];
    int count = (int)b->count;
    double freedom = count - rows->leverage;
    bool may_have_spike = n->is_white && b->data.loss == LOSS_SQUARES;
    bool is_assumed_white = n->is_white && !n->is_traced && !noise->is_plain;
    if (basis.rows && variance > 0 && (b->scan->estimates_independent || is_assumed_white)) {
        const double *curve = b->transform ? NULL : r->values + b->first;
        diagnosis_examine(
            noise, index,
            (fitted_scan_t){rows->influences, basis, freedom, curve, rows->deviations}, variance);
    }
    if (!may_have_spike)
        return;
    bool is_reweighted = growth_is_seen(n->growth);
    double *scaled = is_reweighted ? rows->influences : rows->roots;
    vec_scale(count, is_reweighted ? sqrt(count) / vec_norm(count, scaled) : 1 / n->level, scaled);
    diagnosis_find_spike(noise, index, scaled, freedom);
}

/* Returns the block's -ln L. The basis has no entries if nothing was fitted. */
static double estimate_block(noise_t *noise, int index, const residuals_t *r, matrix_t basis) {
    const block_t *b = &noise->blocks->items[index];
    block_noise_t *n = &noise->of_blocks[index];
    int count = (int)b->count;
    *n = (block_noise_t){
        .points = b->scan ? 0 : count, .freedom = INFINITY, .widening = 1, .spike_chance = 1};
    for (size_t i = 0; b->scan && i < b->scan->points.count; i++)
        n->points += b->scan->points.weight[i] != 0;

    double power = b->data.sigma ? 0 : likeliest_power(b, r);
    rows_t rows = read_rows(noise, index, r, power);
    double influence = vec_dot(count, rows.influences, rows.influences);
    if (influence > 0)
        n->correlation = vec_dot(count - 1, rows.influences, rows.influences + 1) / influence;
    count_independent(n, b, noise->is_plain || !basis.rows);
    n->chi2 = b->data.sigma ? rows.squares * n->chi2_terms / count : NAN;
    n->forgiven = rows.forgiven * n->chi2_terms / count;
    if (b->scan && n->is_traced)
        trace_points(noise, index, r, power);
    if (!b->data.sigma || b->data.law.is_fitted)
        n->freedom = n->independent - rows.leverage;
    double nll = nll_of(b, n, &rows);

    double variance = variance_of(noise, index, &rows, basis);
    double inflation = count / n->independent;
    double of_influences = variance;
    if (b->data.loss != LOSS_SQUARES) {
        of_influences = influence / fmax(1, count - rows.leverage);
        inflation *= fmax(of_influences / pow(mean_curvature(b, r), 2), 1 / LOSS_EFFICIENCY);
    }
    n->level = sqrt(variance);
    vec_scale(count, sqrt(variance * inflation), noise->deviations + b->first);
    vec_scale(count, 1 / n->level, noise->scores + b->first);
    if (b->scan)
        diagnose(noise, index, r, &rows, basis, of_influences);
    free(rows.deviations);
    return nll;
}

/* The logarithms of a scan's deviations share its level. */
static void estimate_spread(noise_t *noise, int index) {
    const block_t *b = &noise->blocks->items[index];
    int scan = 0;
    while (noise->blocks->items[scan].index != b->index)
        scan++;
    const block_noise_t *n = &noise->of_blocks[scan];
    noise->of_blocks[index] = (block_noise_t){.level = n->level, .widening = n->widening};
    vec_fill((int)b->count, NAN, noise->scores + b->first);
    vec_fill((int)b->count, noise->weights[b->first] * M_SQRT1_2 * n->level * n->widening,
             noise->deviations + b->first);
}

chi2_t noise_chi2(const noise_t *noise, int index) {
    const block_t *b = &noise->blocks->items[index];
    const block_noise_t *n = &noise->of_blocks[index];
    double freedom = n->chi2_terms;
    for (size_t row = b->first; row < b->first + b->count; row++)
        freedom -= noise->leverages[row];
    return (chi2_t){n->chi2 - n->forgiven, freedom, n->chi2_independent, n->chi2_excess};
}

/* Where the level has not been taken from the residuals already. Observations count only if they
 * are all the data. */
static bool may_be_scaled(const noise_t *noise, int index) {
    const block_t *b = &noise->blocks->items[index];
    const block_noise_t *n = &noise->of_blocks[index];
    return isinf(n->freedom) && !isnan(n->chi2) && !growth_is_seen(n->growth) && n->credence < 1 &&
           b->data.loss == LOSS_SQUARES &&
           (b->scan || (noise->blocks->scan_count == 0 && !b->is_prior));
}

static bool is_high(chi2_t chi2, int tests) {
    return chi2.freedom >= LEAST_FREEDOM && chi2_chance(chi2) < CHI2_CHANCE / tests;
}

static bool is_high_alone(const noise_t *noise, int index) {
    return noise->blocks->items[index].scan &&
           is_high(noise_chi2(noise, index), noise->blocks->scan_count);
}

static void scale_by_chi2(noise_t *noise) {
    const blocks_t *blocks = noise->blocks;
    chi2_t rest = {0};
    for (int i = 0; i < blocks->count; i++) {
        chi2_t own = noise_chi2(noise, i);
        if (may_be_scaled(noise, i) && !is_high_alone(noise, i))
            rest = (chi2_t){rest.sum + own.sum, rest.freedom + own.freedom,
                            rest.independent + own.independent, rest.excess + own.excess};
    }
    for (int i = 0; i < blocks->count; i++) {
        block_noise_t *n = &noise->of_blocks[i];
        if (!may_be_scaled(noise, i))
            continue;
        chi2_t own = noise_chi2(noise, i);
        bool is_long = fmin(own.freedom, own.independent) >= OWN_CHI2_FREEDOM;
        double reduced = 1;
        if (is_high_alone(noise, i) || (is_long && is_high(rest, 1)))
            reduced = own.sum / own.freedom;
        else if (is_high(rest, 1))
            reduced = rest.sum / rest.freedom;
        n->is_scaled = reduced > 1;
        n->widening = sqrt(fmax(reduced, 1));
        vec_scale((int)blocks->items[i].count, n->widening,
                  noise->deviations + blocks->items[i].first);
    }
}

static bool is_pendry(const block_t *b) {
    return b->scan->rfactor == RFACTOR_PENDRY;
}

/* Two kinds of scan take their level from others too. One that is too short for its own has only
 * the objective's weights to set it against them. And Pendry's R is no likelihood: by convention an
 * error is the distance over which the joint R rises by R sqrt(8 vi / range). */
static void share_levels(noise_t *noise, const residuals_t *r) {
    const blocks_t *blocks = noise->blocks;
    double pooled_squares = 0, pooled_freedom = 0;
    double rfactor = 0, range = 0, vi_times_range = 0;
    for (int i = 0; i < blocks->scan_count; i++) {
        const block_t *b = &blocks->items[i];
        double squares = vec_dot((int)b->count, r->fit + b->first, r->fit + b->first);
        if (is_pendry(b)) {
            rfactor += squares;
            range += b->scan->pendry.range;
            vi_times_range += b->scan->pendry.vi * b->scan->pendry.range;
        } else if (!b->data.sigma) {
            pooled_squares += squares;
            pooled_freedom += noise->of_blocks[i].freedom;
        }
    }

    for (int i = 0; i < blocks->scan_count; i++) {
        const block_t *b = &blocks->items[i];
        block_noise_t *n = &noise->of_blocks[i];
        double variance;
        if (is_pendry(b)) {
            variance = rfactor * sqrt(8 * vi_times_range) / range;
            n->freedom = INFINITY;
        } else if (!b->data.sigma && n->freedom < LEAST_OWN_FREEDOM &&
                   pooled_freedom >= LEAST_FREEDOM && pooled_freedom != n->freedom) {
            variance = pooled_squares / pooled_freedom;
            n->freedom = pooled_freedom;
        } else {
            continue;
        }
        vec_fill((int)b->count, sqrt(variance), noise->deviations + b->first);
    }
}

void noise_estimate(noise_t *noise, const residuals_t *r, basis_fn *basis_of, const void *context) {
    const blocks_t *blocks = noise->blocks;
    noise->nll = 0;
    vec_fill((int)blocks->rows, 0, noise->leverages);
    for (int i = 0; i < blocks->count; i++) {
        const block_t *b = &blocks->items[i];
        matrix_t basis = basis_of ? basis_of(context, i) : (matrix_t){0};
        for (int j = 0; j < basis.columns; j++)
            for (size_t k = 0; k < b->count; k++)
                noise->leverages[b->first + k] += pow(MATRIX_AT(basis, k, j), 2);
        if (b->is_prior)
            estimate_block(noise, i, r, basis);
        else if (!b->is_spread)
            noise->nll += estimate_block(noise, i, r, basis) + log(b->unit);
        matrix_free(&basis);
    }
    share_levels(noise, r);
    diagnosis_judge(noise);
    if (basis_of && !noise->is_plain)
        scale_by_chi2(noise);
    for (int i = 0; i < blocks->count; i++) {
        if (blocks->items[i].scan)
            diagnosis_widen(noise, i);
        else if (blocks->items[i].is_spread)
            estimate_spread(noise, i);
    }

    double freedom = 0;
    for (int i = 0; i < blocks->scan_count; i++)
        freedom += noise->of_blocks[i].freedom;
    noise->student = 1;
    if (isfinite(freedom) && freedom >= LEAST_FREEDOM)
        noise->student = gsl_cdf_tdist_Pinv(gsl_cdf_ugaussian_P(1), freedom);
}

double noise_unit(const project_t *project, const residuals_t *r, double misfit) {
    arena_t arena = {0};
    blocks_t blocks = blocks_of(project, &arena);
    noise_t noise = noise_make(&blocks, r, &arena);
    noise_estimate(&noise, r, NULL, NULL);
    double chi2 = 0;
    bool is_likelihood = r->stretches != NULL;
    for (int i = 0; i < blocks.count; i++) {
        const block_noise_t *n = &noise.of_blocks[i];
        chi2 += isnan(n->chi2) ? n->independent : n->chi2;
        is_likelihood = is_likelihood || blocks.items[i].is_spread;
    }
    arena_clear(&arena);
    if (is_likelihood)
        return pow(r->gains[project->scan_count], 2);
    return chi2 > 0 ? misfit / chi2 : 0;
}

bool noise_explains(const project_t *project, const residuals_t *r) {
    static const double CHANCE = 3.5; /* in standard deviations */
    static const double SPIKE_CHANCE = 0.005;
    enum { LEAST_POINTS = 20 }; /* for residuals to be seen to be white */
    arena_t arena = {0};
    blocks_t blocks = blocks_of(project, &arena);
    noise_t noise = noise_make(&blocks, r, &arena);
    noise_estimate(&noise, r, NULL, NULL);

    bool explains = true;
    for (int i = 0; explains && i < blocks.count; i++) {
        const block_noise_t *n = &noise.of_blocks[i];
        if (!blocks.items[i].scan)
            explains = n->chi2 <= CHANCE * CHANCE * n->chi2_terms;
        else if (n->spike_chance < SPIKE_CHANCE / blocks.scan_count)
            explains = false;
        else if (isfinite(n->freedom) || isnan(n->chi2))
            explains =
                n->chi2_terms >= LEAST_POINTS && n->correlation < CHANCE / sqrt(n->chi2_terms);
        else
            explains = n->chi2 < n->chi2_terms + CHANCE * sqrt(2 * n->chi2_terms + n->chi2_excess);
    }
    arena_clear(&arena);
    return explains;
}
