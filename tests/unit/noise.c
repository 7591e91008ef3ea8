/* Blocks, losses and the noise model. */
#include "problem/noise.h"

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "problem/compare.h"
#include "problem/diagnosis.h"
#include "problem/loss.h"
#include "problem/problem.h"
#include "problem/streaks.h"
#include "unit.h"

enum { POINTS = 40 };

typedef struct {
    project_t *project;
    residuals_t residuals;
    blocks_t blocks;
    noise_t noise;
} fit_t;

/* The curve is 0 and the data are `measured`, at x = 1, 1.25, ... An observed value is 0 too. */
static fit_t *fit_zeros(const char *keys, const char *rest, double (*measured)(int k)) {
    buf_t table = {0};
    buf_puts(&table, "x,i\n");
    for (int k = 0; k < POINTS; k++)
        buf_printf(&table, "%g,%.17g\n", 1 + k / 4.0, measured(k));
    unit_write("d.csv", table.data);
    buf_free(&table);
    char *yaml = xprintf("scan: {file: d.csv, %s}\ncalculator: {command: [echo], output: json}\n%s",
                         keys, rest);
    project_t *project = unit_project(yaml);
    free(yaml);

    fit_t *f = arena_calloc(&project->arena, 1, sizeof *f);
    f->project = project;
    const named_t parameter = {"a", {.number = 0}};
    prediction_t prediction = {project, &parameter, (double[]){1}, (double[POINTS + 1]){0}};
    double misfit;
    err_t err;
    ck_assert_msg(problem_evaluate(&prediction, &misfit, NULL, &f->residuals, &err) == 0, "%s",
                  err.text);
    f->blocks = blocks_of(project, &project->arena);
    f->noise = noise_make(&f->blocks, &f->residuals, &project->arena);
    noise_estimate(&f->noise, &f->residuals, NULL, NULL);
    return f;
}

static void fit_destroy(fit_t *f) {
    residuals_clear(&f->residuals);
    project_destroy(f->project);
}

/* So many cosines of the fastest kind have been fitted. */
static matrix_t fast_basis(const void *count, int block) {
    (void)block;
    matrix_t basis = matrix_new(POINTS, *(const int *)count);
    for (int j = 0; j < basis.columns; j++)
        for (int k = 0; k < POINTS; k++)
            MATRIX_AT(basis, k, j) =
                sqrt(2.0 / POINTS) * cos(M_PI * (POINTS - 1 - j) * (k + 0.5) / POINTS);
    return basis;
}

static double alternating(int k) {
    return k % 2 ? 3 : -3;
}

static double slow_wave(int k) {
    return sin(k / 2.0);
}

TEST_LOOP(a_loss_has_the_derivatives_and_the_integral_that_it_states, 3) {
    loss_kind_t kind = (loss_kind_t)_i;
    double h = 1e-4;
    for (int k = -8; k <= 8; k++) {
        double z = 0.7 * k + 0.1;
        double below = pow(loss_at(kind, z - h).root, 2), above = pow(loss_at(kind, z + h).root, 2);
        loss_t loss = loss_at(kind, z);
        ck_assert_double_eq_tol(loss.share, (above - below) / (4 * h * z), 1e-6);
        ck_assert_double_eq_tol(loss.curvature,
                                (above + below - 2 * pow(loss.root, 2)) / (2 * h * h), 1e-5);
    }
    double integral = 0;
    for (int k = -30000; k <= 30000; k++)
        integral += 0.01 * exp(-pow(loss_at(kind, 0.01 * k).root, 2) / 2);
    ck_assert_double_eq_tol(loss_normalizer(kind), integral, 1e-5);
}

TEST(given_deviations_make_the_normal_likelihood) {
    fit_t *f = fit_zeros("s: 2",
                         "model: {parameters: {a: {start: 0, prior: {mean: 1, s: 1}}}}\n"
                         "observations: {v: {value: 5, s: 10}}\n",
                         alternating);
    double log_root = log(2 * M_PI) / 2;
    ck_assert_int_eq(f->blocks.count, 3);
    ck_assert_uint_eq(f->blocks.rows, POINTS + 2);
    ck_assert_double_eq_tol(f->noise.of_blocks[0].chi2, POINTS * 9 / 4.0, 1e-10);
    ck_assert_double_eq_tol(f->noise.scores[POINTS], -0.5, 1e-12);
    ck_assert_double_eq_tol(f->noise.scores[POINTS + 1], -1, 1e-12);
    ck_assert_double_eq_tol(
        f->noise.nll, POINTS * (9 / 8.0 + log(2) + log_root) + 1 / 8.0 + log(10) + log_root, 1e-10);
    ck_assert_double_eq(f->noise.student, 1);
    fit_destroy(f);
}

TEST(without_deviations_the_level_comes_from_the_residuals_and_the_leverages) {
    fit_t *f = fit_zeros("", "", alternating);
    noise_estimate(&f->noise, &f->residuals, fast_basis, &(int){4});
    ck_assert_double_eq_tol(f->noise.deviations[7], 3 * sqrt(POINTS / (POINTS - 4.0)), 1e-12);
    ck_assert_double_nan(f->noise.of_blocks[0].chi2);
    ck_assert_double_eq_tol(f->noise.nll, POINTS * (0.5 + log(3) + log(2 * M_PI) / 2), 1e-10);
    ck_assert_double_eq_tol(f->noise.student, 1.0141, 1e-4); /* for 36 degrees */
    fit_destroy(f);
}

/* Of two rows, as the errors take it. */
static double correlation(const fit_t *f, size_t a, size_t b) {
    int sources = (int)noise_source_count(&f->noise, 0);
    double *row = vec_new((int)f->blocks.rows);
    double *pulled = vec_new(2 * sources);
    row[a] = 1;
    noise_pull_back(&f->noise, 0, row, pulled);
    row[a] = 0;
    row[b] = 1;
    noise_pull_back(&f->noise, 0, row, pulled + sources);
    double product = vec_dot(sources, pulled, pulled + sources) * (double)f->blocks.rows /
                     f->noise.of_blocks[0].independent;
    free(pulled);
    free(row);
    return product;
}

TEST_LOOP(the_cosine_transform_is_its_sum_at_any_length, 3) {
    int n = (int[]){1, 16, 37}[_i];
    double values[POINTS] = {0}, cosines[POINTS];
    for (int k = 0; k < n; k++)
        values[k] = sin(k * k + 1);
    streaks_transform(n, values, cosines);
    for (int j = 0; j < n; j++) {
        double sum = 0;
        for (int k = 0; k < n; k++)
            sum += values[k] * cos(M_PI * j * (k + 0.5) / n) * sqrt((j ? 2.0 : 1.0) / n);
        ck_assert_double_eq_tol(cosines[j], sum, 1e-12);
    }
}

TEST_LOOP(white_noise_correlated_noise_and_a_pattern_are_told_apart, 3) {
    enum { COUNT = 2000 };
    double residuals[COUNT], power[COUNT], ones[COUNT];
    vec_fill(COUNT, 1, ones);
    double memory = _i == 1 ? 0.7 : 0, noise = 0;
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    for (int k = 0; k < COUNT; k++) {
        noise = memory * noise + gsl_ran_gaussian(rng, 1);
        residuals[k] = noise + (_i == 2 ? 3 * sin(k / 200.0) : 0);
    }
    gsl_rng_free(rng);
    streaks_t found = streaks_find(
        &(fitted_scan_t){residuals, {.rows = COUNT}, .freedom = COUNT, .deviations = ones}, power);
    ck_assert_int_eq(found.evidence > 0, _i > 0);
    ck_assert_int_eq(found.pattern > fmax(found.evidence, 0) + 1, _i == 2);
    if (_i == 1) {
        ck_assert_double_eq_tol(found.correlation, memory, 0.05);
        ck_assert_double_eq_tol(power[0], 1 / pow(1 - memory, 2), 3);
    }
}

TEST_LOOP(each_kind_of_feature_is_found_with_its_height, FEATURE_KINDS) {
    double residuals[POINTS], curve[POINTS], ones[POINTS];
    vec_fill(POINTS, 1, ones);
    for (int k = 0; k < POINTS; k++) {
        curve[k] = 1 + k;
        double shapes[] = {k < 12, exp(-pow(k - 25, 2) / 2), pow(k / (POINTS - 1.0), 3), 1};
        residuals[k] = -4 * shapes[_i];
    }
    feature_t found[FEATURE_KINDS];
    features_find(&(fitted_scan_t){residuals, {.rows = POINTS}, POINTS, curve, ones}, found);
    ck_assert_double_eq_tol(found[_i].height, -4, 1e-6);
    ck_assert_double_eq_tol(found[_i].gain, vec_dot(POINTS, residuals, residuals), 1e-3);
    for (int k = 0; k < FEATURE_KINDS; k++) {
        ck_assert(k == _i || found[k].gain < found[_i].gain);
        free(found[k].shape);
    }
}

TEST_LOOP(scans_lend_each_other_evidence_for_a_memory, 3) {
    enum { SCANS = 9 };
    static const scan_t scan;
    block_t blocks[SCANS];
    block_noise_t noises[SCANS];
    for (int k = 0; k < SCANS; k++) {
        blocks[k] = (block_t){.scan = &scan};
        /* The others are white, correlated, or have a pattern. */
        streaks_t others = {true, _i ? 20 : -3, .pattern = _i == 2 ? 40 : 0};
        noises[k] = (block_noise_t){.points = POINTS,
                                    .streaks = k ? others : (streaks_t){true, .evidence = 1.4}};
    }
    diagnosis_judge(&(noise_t){&(blocks_t){blocks, .scan_count = SCANS}, .of_blocks = noises});
    ck_assert_double_eq_tol(noises[0].credence, ((double[]){0, 1, 0.5})[_i], 1e-9);
    ck_assert_int_eq(noises[1].has_pattern, _i == 2);
}

static double small_counts(int k) {
    return k % 5;
}

static double positive(int k) {
    return 1 + k % 5;
}

TEST_LOOP(the_deviance_is_that_of_poisson_of_gamma_and_of_a_constant, 3) {
    const char *keys =
        (const char *[]){"s: sqrt(i), calculated: a * i", "s: 0.1 * i, calculated: a * i",
                         "s: 2 + 0 * i, calculated: a * i"}[_i];
    fit_t *f = fit_zeros(keys, "model: {mode: local, parameters: {a: {start: 1}}}\n",
                         _i == 1 ? positive : small_counts);
    const scan_t *scan = f->project->scans;
    double curve[POINTS];
    for (int k = 0; k < POINTS; k++)
        curve[k] = 0.02 * pow(1.25, k);
    comparison_t c;
    err_t err;
    ck_assert_int_eq(compare_scan(scan, NULL, curve, &c, &err), 0);
    for (int k = 0; k < POINTS; k++) {
        double y = scan->intensity[k], m = curve[k];
        double expected = _i == 0   ? 2 * (m - y - (y > 0 ? y * log(m / y) : 0))
                          : _i == 1 ? 200 * (y / m - 1 - log(y / m))
                                    : pow((m - y) / 2, 2);
        ck_assert_double_eq_tol(c.scores[k] * c.scores[k], expected, 1e-5 * expected);
        ck_assert_int_eq(c.scores[k] > 0, m > y);
    }
    comparison_clear(&c);
    fit_destroy(f);
}

TEST(the_noise_of_a_transform_is_that_of_its_points) {
    fit_t *f = fit_zeros("s: 0.1 * x, point_weight: x^2, fourier: {r: [1, 2]}", "", slow_wave);
    const block_t *b = f->blocks.items;
    double expected = 0;
    for (int point = 0; point < POINTS; point++) {
        double nudge[POINTS] = {0};
        nudge[point] = b->scan->points.sigma[point];
        double *values = block_express(b->scan, nudge);
        expected += values[2] * values[9] / (b->data.sigma[2] * b->data.sigma[9]);
        free(values);
    }
    ck_assert_double_gt(fabs(expected), 0.1);
    ck_assert_double_eq_tol(correlation(f, 2, 9), expected, 1e-12);
    fit_destroy(f);
}

TEST_LOOP(noise_explains_only_residuals_that_are_small_and_white, 4) {
    const char *keys = (const char *[]){"s: 3", "s: 1", "", ""}[_i];
    fit_t *f = fit_zeros(keys, "", _i < 3 ? alternating : slow_wave);
    ck_assert_int_eq(noise_explains(f->project, &f->residuals), _i % 2 == 0);
    fit_destroy(f);
}
