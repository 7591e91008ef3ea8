/* The searches' numerical helpers, on problems that are small enough to solve on paper. */
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "search/numeric/boxed.h"
#include "search/numeric/edged.h"
#include "search/numeric/eigen.h"
#include "search/numeric/jacobian.h"
#include "search/numeric/quadratic.h"
#include "search/numeric/strategy.h"
#include "search/numeric/svd.h"
#include "search/numeric/trust.h"
#include "search/numeric/vector.h"
#include "search/numeric/walkers.h"
#include "search/restarts.h"
#include "unit.h"

#define VECTOR(...) ((double[]){__VA_ARGS__})

static const double TOLERANCE = 1e-8;
static const double no_low[] = {-INFINITY, -INFINITY};
static const double no_high[] = {INFINITY, INFINITY};
static const double ones[] = {1, 1};

static void assert_near(int n, const double *actual, const double *expected) {
    for (int i = 0; i < n; i++)
        ck_assert_double_eq_tol(actual[i], expected[i], TOLERANCE);
}

TEST(turning_multiplies_by_a_matrix_or_its_transpose) {
    double result[2];
    vector_turn(2, VECTOR(1, 2, 3, 4), VECTOR(1, 10), result);
    assert_near(2, result, VECTOR(21, 43));
    vector_turn_back(2, VECTOR(1, 2, 3, 4), VECTOR(1, 10), result);
    assert_near(2, result, VECTOR(31, 42));
}

TEST(eigenvectors_are_columns) {
    double values[2];
    double vectors[4];
    eigen_symmetric(2, VECTOR(5, 2, 2, 2), values, vectors);
    int large = values[0] > values[1] ? 0 : 1;
    ck_assert_double_eq_tol(values[large], 6, TOLERANCE);
    ck_assert_double_eq_tol(values[1 - large], 1, TOLERANCE);
    ck_assert_double_eq_tol(vectors[large] / vectors[2 + large], 2, TOLERANCE);
}

TEST(singular_values_are_of_the_scaled_columns_and_a_wide_matrix_is_padded) {
    svd_t svd = svd_decompose(1, 2, VECTOR(3, 2), VECTOR(1, 2));
    assert_near(2, svd.values, VECTOR(5, 0));
    svd_free(&svd);
}

TEST(a_trust_step_inside_the_ball_is_newtons) {
    double step[2];
    double value = trust_step(2, VECTOR(-4, -5), VECTOR(2, 1, 1, 2), 10, no_low, no_high, step);
    assert_near(2, step, VECTOR(1, 2));
    ck_assert_double_eq_tol(value, -7, TOLERANCE);
}

/* A shift of 1 gives 6 / (1 + 1) and 16 / (3 + 1), which has length 5. */
TEST(a_trust_step_on_the_ball_has_shifted_curvatures) {
    double step[2];
    trust_diagonal(2, VECTOR(-6, -16), VECTOR(1, 3), 5, step);
    assert_near(2, step, VECTOR(3, 4));
}

TEST(a_trust_step_leaves_a_saddle_along_its_negative_curvature) {
    double step[2];
    trust_diagonal(2, VECTOR(-6, 0), VECTOR(1, -1), 5, step);
    ck_assert_double_eq_tol(step[0], 3, TOLERANCE);
    ck_assert_double_eq_tol(fabs(step[1]), 4, TOLERANCE);
}

TEST(a_trust_step_holds_a_variable_at_its_bound_and_solves_again) {
    double step[2];
    trust_step(2, VECTOR(-4, -5), VECTOR(2, 1, 1, 2), 10, no_low, VECTOR(9, 1), step);
    assert_near(2, step, VECTOR(1.5, 1));
}

static void put_sample(quadratic_t *q, double x, double y) {
    quadratic_put(q, q->count, VECTOR(x, y), x * x + 3 * x * y + 4 * y * y + x - 2 * y);
}

/* The centre, which is the best point, and two points on each axis. */
static void fit_cross(quadratic_t *q, arena_t *arena) {
    quadratic_init(q, 2, arena);
    put_sample(q, 0, 0);
    put_sample(q, 1, 0);
    put_sample(q, -2, 0);
    put_sample(q, 0, 1);
    put_sample(q, 0, -1);
    ck_assert(quadratic_fit(q));
}

TEST(a_quadratic_has_only_the_curvature_that_its_points_show) {
    arena_t arena = {0};
    quadratic_t q;
    fit_cross(&q, &arena);
    assert_near(2, q.gradient, VECTOR(1, -2));
    assert_near(4, q.hessian, VECTOR(2, 0, 0, 8));

    ck_assert_int_eq(quadratic_choose_index(&q, ones, 7, 1), 5);
    put_sample(&q, 1, 1);
    ck_assert(quadratic_fit(&q));
    assert_near(4, q.hessian, VECTOR(2, 3, 3, 8));
    arena_clear(&arena);
}

/* That of the point (0, 1) is y (y + 1) / 2. */
TEST(a_lagrange_function_is_one_at_its_point_only) {
    arena_t arena = {0};
    quadratic_t q;
    fit_cross(&q, &arena);
    double gradient[2];
    double hessian[4];
    quadratic_lagrange(&q, 3, gradient, hessian);
    assert_near(2, gradient, VECTOR(0, 0.5));
    assert_near(4, hessian, VECTOR(0, 0, 0, 1));
    arena_clear(&arena);
}

TEST(a_fourth_point_on_an_axis_replaces_the_far_one) {
    arena_t arena = {0};
    quadratic_t q;
    fit_cross(&q, &arena);
    double distance;
    ck_assert_int_eq(quadratic_farthest(&q, &distance), 2);
    ck_assert_double_eq(distance, 2);
    ck_assert_int_eq(quadratic_choose_index(&q, VECTOR(-1, 0), 0, 1), 2);
    arena_clear(&arena);
}

/* Of a + b t, at t = 0, 1, 2. */
static jacobian_t line_jacobian(arena_t *arena) {
    jacobian_t j;
    jacobian_init(&j, 3, 2, arena);
    vector_copy(6, VECTOR(1, 1, 1, 0, 1, 2), j.fit);
    vector_copy(6, j.fit, j.values);
    return j;
}

TEST(a_jacobians_step_solves_the_linear_problem_within_bounds) {
    arena_t arena = {0};
    jacobian_t j = line_jacobian(&arena);
    const double residuals[] = {-1, -3, -5};
    double step[2];
    double gain = jacobian_step(&j, residuals, ones, 10, no_low, no_high, step);
    assert_near(2, step, VECTOR(1, 2));
    ck_assert_double_eq_tol(gain, 35, TOLERANCE);

    gain = jacobian_step(&j, residuals, ones, 10, no_low, VECTOR(9, 1), step);
    assert_near(2, step, VECTOR(2, 1));
    ck_assert_double_eq_tol(gain, 33, TOLERANCE);
    arena_clear(&arena);
}

TEST(broydens_update_fits_the_step_and_changes_no_other_direction) {
    arena_t arena = {0};
    jacobian_t j = line_jacobian(&arena);
    residuals_t before = {.fit = VECTOR(1, 1, 1), .values = VECTOR(1, 1, 1)};
    residuals_t after = {.fit = VECTOR(1, 5, 9), .values = VECTOR(1, 3, 5)};
    double error = jacobian_misprediction(&j, VECTOR(0, 2), before.fit, after.fit);
    ck_assert_double_eq_tol(error, sqrt(20), TOLERANCE);

    jacobian_update(&j, VECTOR(0, 2), ones, &before, &after, 1);
    assert_near(6, j.fit, VECTOR(1, 1, 1, 0, 2, 4));
    assert_near(6, j.values, VECTOR(1, 1, 1, 0, 1, 2));
    arena_clear(&arena);
}

/* The minimum of x^2 + x y + y^2 - 9 x - 3 y is at (5, -1); with x <= 2 it is at (2, 0.5). */
TEST(a_boxed_step_holds_what_meets_a_bound_and_keeps_to_the_radius) {
    const double *gradient = VECTOR(-9, -3);
    const double *hessian = VECTOR(2, 1, 1, 2);
    double step[2];
    boxed_step(2, gradient, hessian, 100, VECTOR(-9, -9), VECTOR(2, 9), step);
    ck_assert_double_eq(step[0], 2);
    ck_assert_double_eq_tol(step[1], 0.5, 1e-9);

    double exact[2];
    trust_step(2, gradient, hessian, 1, VECTOR(-9, -9), VECTOR(9, 9), exact);
    boxed_step(2, gradient, hessian, 1, VECTOR(-9, -9), VECTOR(9, 9), step);
    ck_assert_double_lt(vector_distance(2, step, exact), 0.02);
}

/* On x + y <= 1 the minimum of x^2 + y^2 - 4 x - 2 y is at (1, 0), where the slope is 2 across. */
TEST(an_edged_step_ends_on_the_edge_and_prices_it) {
    edged_t problem = {2, VECTOR(-4, -2), VECTOR(2, 0, 0, 2), 100, VECTOR(-9, -9), VECTOR(9, 9),
                       1, VECTOR(-1),     VECTOR(1, 1)};
    double step[2], price;
    ck_assert_double_eq_tol(edged_step(&problem, step, &price), -3, 1e-5);
    ck_assert_double_eq_tol(step[0], 1, 1e-5);
    ck_assert_double_eq_tol(step[1], 0, 1e-5);
    ck_assert_double_eq_tol(price, 2, 1e-5);
}

/* x is normal, and y normal around x^2, so the integral is 2 pi and the mean of y is 1. */
static double banana(void *context, const double *x) {
    (void)context;
    return -(x[0] * x[0] + pow(x[1] - x[0] * x[0], 2)) / 2;
}

TEST(walkers_sample_a_curved_density_and_find_its_integral) {
    enum { WALKERS = 32, DRAWS = 4000 };
    static double positions[2 * WALKERS], draws[2 * DRAWS];
    walkers_t walkers = {2, WALKERS, positions, banana, NULL, gsl_rng_alloc(gsl_rng_mt19937)};
    for (int i = 0; i < 2 * WALKERS; i++)
        positions[i] = gsl_rng_uniform(walkers.rng);
    walkers_run(&walkers, 1, 6000, DRAWS, draws);
    ck_assert_double_eq_tol(gsl_stats_sd(draws, 2, DRAWS), 1, 0.07);
    ck_assert_double_eq_tol(gsl_stats_mean(draws + 1, 2, DRAWS), 1, 0.15);
    ck_assert_double_eq_tol(walkers_integral(&walkers, DRAWS, draws), log(2 * M_PI), 0.07);
    gsl_rng_free(walkers.rng);
}

/* Of four samples, the better two weigh ln 2.5 and ln 1.25 before they are scaled to a sum of 1. */
TEST(the_strategy_draws_orthogonal_samples_and_moves_to_the_better_half) {
    arena_t arena = {0};
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    strategy_t strategy;
    strategy_init(&strategy, 2, &arena);
    strategy_begin(&strategy, 4, 0.1, &arena);
    double points[4][2];
    for (int k = 0; k < 4; k++)
        strategy_sample(&strategy, rng, k, points[k]);
    ck_assert_double_eq_tol(vector_dot(2, points[2], points[3]), 0, TOLERANCE);

    const size_t ranking[] = {2, 0, 3, 1};
    strategy_learn(&strategy, ranking);
    double weight = log(2.5) / log(2.5 * 1.25);
    for (int i = 0; i < 2; i++) {
        double expected = weight * points[2][i] + (1 - weight) * points[0][i];
        ck_assert_double_eq_tol(strategy.mean[i], expected, TOLERANCE);
    }
    gsl_rng_free(rng);
    arena_clear(&arena);
}

TEST(restarts_end_when_a_run_returns_to_the_best_place) {
    arena_t arena = {0};
    restarts_t restarts;
    restarts_init(&restarts, 1, &arena);
    ck_assert(restarts_continue(&restarts, VECTOR(0.2), 1));
    ck_assert(restarts_continue(&restarts, VECTOR(0.7), 2));
    ck_assert(restarts_continue(&restarts, VECTOR(0.7), 2));
    ck_assert(!restarts_continue(&restarts, VECTOR(0.2001), 1.5));
    arena_clear(&arena);
}

TEST(restarts_end_when_four_places_are_equally_good) {
    arena_t arena = {0};
    restarts_t restarts;
    restarts_init(&restarts, 1, &arena);
    ck_assert(restarts_continue(&restarts, VECTOR(0.1), 1));
    ck_assert(restarts_continue(&restarts, VECTOR(0.3), 1));
    ck_assert(restarts_continue(&restarts, VECTOR(0.5), 1));
    ck_assert(!restarts_continue(&restarts, VECTOR(0.7), 1));
    arena_clear(&arena);
}
