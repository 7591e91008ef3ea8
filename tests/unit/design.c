/* Fronts, and Sobol's indices, against what is known exactly. */
#include <gsl/gsl_cdf.h>
#include <math.h>

#include "design/evenness.h"
#include "design/indices.h"
#include "design/pareto.h"
#include "design/sampler.h"
#include "linalg/vector.h"
#include "unit.h"

enum { SEEDS = 12 };

static gsl_rng *generator(int seed) {
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    gsl_rng_set(rng, (unsigned long)seed + 1);
    return rng;
}

TEST_LOOP(the_front_has_just_the_points_that_none_dominates, SEEDS) {
    enum { COUNT = 60 };
    size_t n = 1 + (size_t)_i % 4;
    gsl_rng *rng = generator(_i);
    double points[4 * COUNT];
    for (size_t i = 0; i < n * COUNT; i++)
        points[i] = (double)gsl_rng_uniform_int(rng, 6);
    bool on_front[COUNT];
    pareto_mark((int)n, COUNT, points, on_front);
    for (size_t i = 0; i < COUNT; i++) {
        bool is_dominated = false;
        for (size_t k = 0; k < COUNT; k++)
            is_dominated = is_dominated || pareto_dominates((int)n, points + k * n, points + i * n);
        ck_assert(on_front[i] != is_dominated);
    }
    gsl_rng_free(rng);
}

/* With whole coordinates, a volume is a count of cells. */
TEST_LOOP(the_gains_add_up_to_the_dominated_volume, SEEDS) {
    enum { COUNT = 15, SIDE = 6 };
    int n = 2 + _i % 3;
    gsl_rng *rng = generator(_i);
    double points[COUNT][4], reference[] = {SIDE, SIDE, SIDE, SIDE}, volume = 0;
    front_t front = {.objectives = n};
    for (int i = 0; i < COUNT; i++) {
        for (int k = 0; k < n; k++)
            points[i][k] = (double)gsl_rng_uniform_int(rng, SIDE + 1);
        volume += front_gain(&front, points[i], reference);
        front_add(&front, points[i]);
    }
    int cells = 0;
    for (int cell = 0; cell < pow(SIDE, n); cell++) {
        double middle[4];
        for (int k = 0, rest = cell; k < n; k++, rest /= SIDE)
            middle[k] = rest % SIDE + 0.5;
        bool is_dominated = false;
        for (int i = 0; i < COUNT; i++)
            is_dominated = is_dominated || pareto_dominates(n, points[i], middle);
        cells += is_dominated;
    }
    ck_assert_double_eq(volume, cells);
    front_clear(&front);
    gsl_rng_free(rng);
}

/* Three parameters: even from 0 to 1, or normal with 0 and 1 three deviations out. */
typedef struct {
    bool is_normal;
    double (*output)(const double *x, int run);
} case_t;

static indices_t indices_of(case_t c, int seed) {
    enum { RUNS = 200, NODES = 128 };
    double nodes[NODES], weights[NODES], sum = 0;
    for (int q = 0; q < NODES; q++) {
        double score = 16 * (q + 0.5) / NODES - 8;
        nodes[q] = c.is_normal ? 0.5 + score / 6 : (q + 0.5) / NODES;
        sum += weights[q] = c.is_normal ? exp(-score * score / 2) : 1;
    }
    vec_scale(NODES, 1 / sum, weights);
    quadrature_rule_t rule = {NODES, nodes, weights, nodes[1] - nodes[0]};
    quadrature_rule_t rules[] = {rule, rule, rule};
    distribution_t distribution = {.dimensions = 3, .rules = rules};
    draws_t draws = distribution_draw(&distribution);
    runs_t p = {&distribution, &draws, matrix_new(RUNS, 3), matrix_new(RUNS, 1)};
    gsl_rng *rng = generator(seed);
    sampler_t *sampler = sampler_create("sobol", 3, 0, rng);
    for (int i = 0; i < RUNS; i++) {
        double x[3];
        sampler_next(sampler, x);
        for (int k = 0; k < 3; k++) {
            x[k] = c.is_normal ? gsl_cdf_ugaussian_Pinv(x[k]) : x[k];
            MATRIX_AT(p.points, i, k) = c.is_normal ? 0.5 + x[k] / 6 : x[k];
        }
        p.values.entries[i] = c.output(x, i);
    }
    indices_t indices = indices_find(&p);
    distribution_clear_draws(&draws);
    sampler_destroy(sampler);
    gsl_rng_free(rng);
    matrix_free(&p.points);
    matrix_free(&p.values);
    return indices;
}

static double ishigami(const double *x, int run) {
    (void)run;
    double a = M_PI * (2 * x[0] - 1), b = M_PI * (2 * x[1] - 1), c = M_PI * (2 * x[2] - 1);
    return sin(a) * (1 + 0.1 * pow(c, 4)) + 7 * pow(sin(b), 2);
}

static double noise(const double *x, int run) {
    (void)x;
    return sin(1e3 * run * run);
}

static double constant(const double *x, int run) {
    (void)x;
    (void)run;
    return 0.1;
}

static double spike(const double *x, int run) {
    return x[0] + 100 * (run == 7);
}

static double both_tails(const double *x, int run) {
    (void)run;
    return pow(x[0], 4) + 5 * x[1] * x[2];
}

static double fails_before_a_pole(const double *x, int run) {
    (void)run;
    return x[0] > 0.6 ? NAN : 1 / (1.05 - x[0]) + 3 * x[1];
}

static double fails_before_a_peak(const double *x, int run) {
    (void)run;
    return x[0] > 0.7 ? NAN : x[1] + 1 / (1 + 100 * pow(x[0] - 0.85, 2));
}

TEST(the_indices_of_ishigamis_function_are_found) {
    static const double first[] = {0.3139, 0.4424, 0}, total[] = {0.5576, 0.4424, 0.2437};
    indices_t indices = indices_of((case_t){false, ishigami}, 0);
    for (int k = 0; k < 3; k++) {
        ck_assert_double_eq_tol(indices.first.entries[k], first[k], 0.02);
        ck_assert_double_eq_tol(indices.total.entries[k], total[k], 0.02);
        ck_assert_double_eq_tol(indices.total.entries[k], total[k],
                                4 * indices.total_error.entries[k]);
    }
    indices_clear(&indices);
}

TEST_LOOP(noise_a_constant_and_a_spike_get_no_indices, 3) {
    const case_t cases[] = {{false, noise}, {false, constant}, {false, spike}};
    indices_t indices = indices_of(cases[_i], 0);
    ck_assert(isnan(indices.total.entries[0]));
    ck_assert(_i == 1 ? isnan(indices.explained[0]) : indices.explained[0] < 0.3);
    indices_clear(&indices);
}

/* The two terms have the variances 96 and 25, and most of the first lies beyond the runs. */
TEST_LOOP(variance_in_the_tails_is_counted, 2) {
    indices_t indices = indices_of((case_t){true, both_tails}, _i);
    ck_assert_double_eq_tol(indices.total.entries[0], 96.0 / 121, 0.02);
    ck_assert_double_eq_tol(indices.total.entries[0], 96.0 / 121,
                            3 * indices.total_error.entries[0]);
    indices_clear(&indices);
}

TEST_LOOP(where_failed_runs_hide_the_variance_an_index_is_covered_or_absent, 4) {
    const case_t cases[] = {{false, fails_before_a_pole}, {false, fails_before_a_peak}};
    const double totals[] = {0.929, 0.523};
    indices_t indices = indices_of(cases[_i % 2], _i);
    double miss = fabs(indices.total.entries[0] - totals[_i % 2]);
    ck_assert(indices.verdicts[0] == INDICES_UNSURE || miss < 2 * indices.total_error.entries[0]);
    indices_clear(&indices);
}

static void draw_sobol(void *rng, matrix_t points, bool *allowed) {
    sampler_t *sampler = sampler_create("sobol", 1, 0, rng);
    for (int i = 0; i < points.rows; i++) {
        sampler_next(sampler, &points.entries[i]);
        allowed[i] = true;
    }
    sampler_destroy(sampler);
}

TEST(a_rare_event_late_in_a_large_sample_counts_for_the_errors_and_the_indices) {
    enum { RUNS = EVENNESS_LEARNT + 100 };
    static bool allowed[RUNS], failed[RUNS];
    gsl_rng *rng = generator(0);
    drawing_t drawing = {RUNS, matrix_new(RUNS, 1), allowed, draw_sobol, rng};
    draw_sobol(rng, drawing.points, allowed);
    outputs_of_sample_t outputs = {matrix_clone(drawing.points), matrix_new(RUNS, 0), failed};
    double ratios[2];
    evenness_error_ratios(&drawing, &outputs, ratios);
    ck_assert_double_lt(ratios[0], 0.1);
    outputs.values.entries[RUNS - 1] = 1000;
    evenness_error_ratios(&drawing, &outputs, ratios);
    ck_assert_double_gt(ratios[0], 0.9);

    distribution_t distribution = {.dimensions = 1};
    draws_t none = {.is_cut = false};
    indices_t indices =
        indices_find(&(runs_t){&distribution, &none, drawing.points, outputs.values});
    ck_assert_int_eq(indices.verdicts[0], INDICES_UNEXPLAINED);
    indices_clear(&indices);
    matrix_free(&outputs.values);
    matrix_free(&outputs.excesses);
    matrix_free(&drawing.points);
    gsl_rng_free(rng);
}
