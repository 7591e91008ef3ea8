/* Profiles of plain functions whose ends are known. */
#include "infer/profile.h"

#include <float.h>
#include <limits.h>

#include "linalg/vector.h"
#include "unit.h"

/* Gives three residuals of two variables, or NaN. The minimum is 0, at the origin. */
typedef void residuals_fn(const double *x, double *r);

typedef struct {
    double low, high;
    int points, rounds;
    double dip; /* of the first variable, on its lower side; NaN if there is none */
} found_t;

static variable_t variables[2];

static descent_problem_t two_variables(void) {
    for (int i = 0; i < 2; i++)
        variables[i] = (variable_t){-INFINITY, INFINITY, .size = 10, .step = 1e-6};
    return (descent_problem_t){2, variables, .is_squares = true, .noise = DBL_EPSILON};
}

/* Of the first variable. Destroys the profile. */
static found_t run(profile_t *p, residuals_fn *function, long most) {
    found_t found = {0};
    for (int count; (count = profile_ask(p, most - found.points)) > 0; found.rounds++) {
        for (int k = 0; k < count; k++, found.points++) {
            double r[3] = {0};
            function(profile_point(p, k), r);
            profile_tell(p, k,
                         &(evaluation_t){
                             .objective = vec_dot(3, r, r), .residuals = r, .residual_count = 3});
        }
    }
    found.low = profile_end(p, 0, -1);
    found.high = profile_end(p, 0, 1);
    found.dip = profile_dip(p, 0, -1) ? profile_dip(p, 0, -1)[0] : NAN;
    profile_destroy(p);
    return found;
}

/* In each function the linear error of the first variable is 1, and the second follows it so. */
static profile_t *begin(descent_problem_t problem, double following) {
    profile_t *p = profile_create(&problem, (double[]){0, 0}, 0);
    profile_add(p, 0, 1, (double[]){1, following});
    return p;
}

static void straight(const double *x, double *r) {
    r[0] = x[0];
    r[1] = 5 * (x[1] - 2 * x[0]);
}

static void exponential(const double *x, double *r) {
    r[0] = 2 * expm1(x[0] / 2);
    r[1] = 3 * (x[1] - x[0] * x[0]);
}

static void saturating(const double *x, double *r) {
    r[0] = x[0] > 0 ? 0.8 * tanh(x[0] / 0.8) : x[0];
    r[1] = x[1];
}

static void failing(const double *x, double *r) {
    r[0] = x[0] > 0.5 ? NAN : x[0];
    r[1] = x[1];
}

TEST(a_linear_fit_takes_one_round) {
    found_t found = run(begin(two_variables(), 2), straight, LONG_MAX);
    ck_assert_double_eq_tol(found.low, -1, 1e-6);
    ck_assert_double_eq_tol(found.high, 1, 1e-6);
    ck_assert_int_eq(found.rounds, 1);
    ck_assert_int_eq(found.points, 4);
    ck_assert_double_nan(found.dip);
}

TEST(lopsided_ends_are_found_along_a_curved_valley) {
    found_t found = run(begin(two_variables(), 0), exponential, LONG_MAX);
    ck_assert_double_eq_tol(found.low, 2 * log(0.5), 0.01);
    ck_assert_double_eq_tol(found.high, 2 * log(1.5), 0.005);
}

TEST(an_end_that_is_never_reached_is_the_bound) {
    descent_problem_t problem = two_variables();
    variables[0].low = -0.3;
    found_t found = run(begin(problem, 0), saturating, LONG_MAX);
    ck_assert_double_eq(found.low, -0.3);
    ck_assert_double_eq(found.high, INFINITY);
}

/* Its second minimum is at -3, behind a barrier of 0.56. */
static void two_minima(const double *x, double *r) {
    r[0] = x[0] * (x[0] + 3) / 3;
    r[1] = x[1];
}

TEST(a_minimum_that_is_passed_is_a_dip) {
    found_t found = run(begin(two_variables(), 0), two_minima, LONG_MAX);
    ck_assert_double_eq_tol(found.low, -1.5 - sqrt(5.25), 0.02);
    ck_assert_double_eq_tol(found.dip, -3, 1);
}

/* Far out in the second variable the first is best at 1.5, where it has a valley of its own. */
static void two_valleys(const double *x, double *r) {
    r[0] = x[0] - 1.5 / (1 + exp(80 - 4 * x[1]));
    r[1] = x[1] > 0 ? 0.6 * tanh(x[1] / 0.6) : x[1];
}

TEST(an_end_is_sought_again_from_the_open_end_of_another) {
    descent_problem_t problem = two_variables();
    variables[1].high = 100;
    profile_t *p = begin(problem, 0);
    profile_add(p, 1, 1, (double[]){0, 1});
    found_t found = run(p, two_valleys, LONG_MAX);
    ck_assert_double_eq_tol(found.low, -1, 0.01);
    ck_assert_double_eq_tol(found.high, 1.5 + 0.8, 0.03);
}

TEST(an_end_among_failures_or_beyond_the_budget_is_not_made_up) {
    found_t found = run(begin(two_variables(), 0), failing, LONG_MAX);
    ck_assert_double_eq_tol(found.low, -1, 1e-6);
    ck_assert_double_nan(found.high);

    found = run(begin(two_variables(), 0), exponential, 5);
    ck_assert_int_le(found.points, 5);
    ck_assert_double_nan(found.low);
}

static void find_excess(void *context, const double *x, double *excess) {
    (void)context;
    excess[0] = x[1] - 1;
    excess[1] = -0.4 - x[0];
}

/* With the second variable held to 1, x^2 + 25 (1 - 2 x)^2 = 1. */
TEST(a_profile_keeps_to_constraints) {
    descent_problem_t problem = two_variables();
    problem.variable_constraints = 2;
    problem.find_excess = find_excess;
    found_t found = run(begin(problem, 2), straight, LONG_MAX);
    ck_assert_double_eq_tol(found.low, -0.4, 0.005);
    ck_assert_double_eq_tol(found.high, (50 + sqrt(2500 - 101 * 24)) / 101, 0.005);
}

TEST(known_points_save_the_way_to_the_ends) {
    profile_t *p = begin(two_variables(), 0);
    double ends[] = {2 * log(0.5), 2 * log(1.5)};
    for (int i = 0; i < 2; i++)
        profile_adopt(p, (double[]){ends[i], ends[i] * ends[i]}, 1);
    profile_adopt(p, (double[]){40, 0}, 1); /* in another minimum */
    found_t found = run(p, exponential, LONG_MAX);
    ck_assert_double_eq_tol(found.high, ends[1], 1e-6);
    ck_assert_int_eq(found.rounds, 1);
}
