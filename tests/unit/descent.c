#include "solve/descent.h"

#include "linalg/vector.h"
#include "solve/interpolation.h"
#include "solve/multistart.h"
#include "unit.h"

#define VECTOR(...) ((double[]){__VA_ARGS__})

enum { MOST = 40 };
static const variable_t FREE = {-INFINITY, INFINITY, .size = 1, .is_relative = true};

/* Residuals, which return their count, with at most one constraint. */
typedef struct {
    int (*residuals)(const double *x, double *r);
    double (*constraint)(const double *x);
    bool is_on_outputs;
    int calls;
    double rows[MOST], excess;

    /* How its descent has ended. */
    descent_status_t status;
    double x[3], objective, multiplier;
} function_t;

static void find_excess(void *context, const double *x, double *excess) {
    *excess = ((function_t *)context)->constraint(x);
}

static evaluation_t evaluate(void *context, const double *x) {
    function_t *f = context;
    f->calls++;
    f->excess = f->constraint ? f->constraint(x) : 0;
    if (!f->is_on_outputs && f->excess > 0)
        ck_abort_msg("a point breaks the constraint by %g", f->excess);
    int count = f->residuals(x, f->rows);
    return (evaluation_t){.objective = vec_dot(count, f->rows, f->rows),
                          .excess = &f->excess,
                          .residuals = f->rows,
                          .residual_count = count,
                          .size = 1};
}

static descent_problem_t problem_of(function_t *f, int count, const variable_t *variables,
                                    bool is_squares) {
    return (descent_problem_t){
        .count = count,
        .variables = variables,
        .is_squares = is_squares,
        .variable_constraints = f->constraint && !f->is_on_outputs,
        .output_constraints = f->constraint && f->is_on_outputs,
        .find_excess = find_excess,
        .context = f,
        .step_tolerance = 1e-7,
    };
}

static void run(function_t *f, descent_problem_t problem, const double *start) {
    descent_t *descent = descent_create(&problem, start, NULL);
    descent_run(descent, evaluate);
    descent_state_t end = descent_state(descent);
    f->status = end.status;
    f->objective = end.at->objective;
    f->multiplier = f->constraint ? end.multipliers[0] : 0;
    vec_copy(problem.count, end.at->x, f->x);
    ck_assert(end.is_feasible || end.status != DESCENT_CONVERGED);
    descent_destroy(descent);
}

static void expect(const function_t *f, int count, const double *x) {
    ck_assert_int_eq(f->status, DESCENT_CONVERGED);
    for (int j = 0; j < count; j++)
        ck_assert_double_eq_tol(f->x[j], x[j], 2e-5);
}

static int rosenbrock(const double *x, double *r) {
    r[0] = 10 * (x[1] - x[0] * x[0]);
    r[1] = 1 - x[0];
    return 2;
}

TEST_LOOP(both_models_follow_a_curved_valley_at_any_width, 4) {
    function_t f = {rosenbrock, .calls = 0};
    descent_problem_t problem = problem_of(&f, 2, (variable_t[]){FREE, FREE}, _i % 2);
    problem.width = _i < 2 ? 1 : 5;
    run(&f, problem, VECTOR(-1.2, 1));
    expect(&f, 2, VECTOR(1, 1));
}

TEST_LOOP(a_bound_stops_a_variable_and_equal_bounds_hold_it, 4) {
    function_t f = {rosenbrock, .calls = 0};
    variable_t first = {_i < 2 ? -2 : 0.5, 0.5, .size = 1};
    run(&f, problem_of(&f, 2, (variable_t[]){first, FREE}, _i % 2), VECTOR(_i < 2 ? -1.2 : 0.5, 1));
    expect(&f, 2, VECTOR(0.5, 0.25));
    ck_assert_double_eq(f.x[0], 0.5);
}

static int towards_3_4_5(const double *x, double *r) {
    vec_subtract(3, x, VECTOR(3, 4, 5), r);
    return 3;
}

static double in_the_circle(const double *x) {
    return x[0] * x[0] + x[1] * x[1] - 1;
}

/* With a radius squared of c, the least is (5 - sqrt(c))^2, whose slope is -4. */
TEST_LOOP(a_curved_edge_is_followed_from_inside_and_from_outside, 8) {
    function_t f = {towards_3_4_5, in_the_circle, .is_on_outputs = _i & 2};
    run(&f, problem_of(&f, 3, (variable_t[]){FREE, FREE, FREE}, _i & 1),
        _i & 4 ? VECTOR(2, -3, 0) : VECTOR(0.9, -0.3, 0));
    expect(&f, 3, VECTOR(0.6, 0.8, 5));
    ck_assert_double_eq_tol(f.multiplier, 4, 0.01);
}

static double sum_below_1(const double *x) {
    return x[0] + x[1] + x[2] - 1;
}

/* At the start, the last two variables can each move to neither side alone. */
TEST_LOOP(a_corner_of_bounds_and_a_constraint_is_left, 2) {
    function_t f = {towards_3_4_5, sum_below_1, .calls = 0};
    variable_t share = {0, 1, .size = 1};
    run(&f, problem_of(&f, 3, (variable_t[]){share, share, share}, _i), VECTOR(1, 0, 0));
    expect(&f, 3, VECTOR(0, 0, 1));
}

static double far_off(const double *x) {
    return x[0] * x[0] + x[1] - 1000;
}

TEST_LOOP(an_idle_constraint_costs_nothing, 4) {
    function_t plain = {rosenbrock, .calls = 0};
    function_t idle = {rosenbrock, far_off, .is_on_outputs = _i & 2};
    run(&plain, problem_of(&plain, 2, (variable_t[]){FREE, FREE}, _i & 1), VECTOR(-1.2, 1));
    run(&idle, problem_of(&idle, 2, (variable_t[]){FREE, FREE}, _i & 1), VECTOR(-1.2, 1));
    ck_assert_int_le(idle.calls, plain.calls + 2);
    ck_assert_double_eq(idle.multiplier, 0);
}

static int fails_beyond_2(const double *x, double *r) {
    r[0] = x[0] > 2 ? NAN : x[0] - 3;
    return 1;
}

TEST_LOOP(ending_beside_failures_is_not_convergence, 2) {
    function_t f = {fails_beyond_2, .calls = 0};
    run(&f, problem_of(&f, 1, &FREE, _i), VECTOR(1));
    ck_assert_int_eq(f.status, DESCENT_BLOCKED);
    ck_assert_double_eq_tol(f.x[0], 2, 1e-3);
    run(&f, problem_of(&f, 1, &FREE, _i), VECTOR(4));
    ck_assert_int_eq(f.status, DESCENT_NO_START);
}

TEST(with_known_noise_a_start_within_the_tolerance_takes_one_round) {
    function_t f = {towards_3_4_5, .calls = 0};
    descent_problem_t problem =
        problem_of(&f, 3, (variable_t[]){FREE, FREE, {1, 1, .size = 1}}, true);
    problem.noise = 1e-15;
    problem.tolerance = 0.02;
    descent_t *descent = descent_create(&problem, VECTOR(3, 4.1, 1), NULL);
    ck_assert_int_eq(descent_ask(descent), 3);
    for (int k = 0; k < 3; k++) {
        evaluation_t evaluation = evaluate(&f, descent_point(descent, k));
        descent_tell(descent, k, &evaluation);
    }
    ck_assert_int_eq(descent_ask(descent), 0);
    ck_assert_double_eq_tol(descent_state(descent).promise, 0.01, 1e-6);
    descent_destroy(descent);
}

/* A frequency of 17.3 and an amplitude of 2. */
static int wave(const double *x, double *r) {
    for (int i = 0; i < MOST; i++)
        r[i] = x[1] * sin(x[0] * sqrt(i)) - 2 * sin(17.3 * sqrt(i));
    return MOST;
}

TEST_LOOP(many_starts_find_a_frequency, 2) {
    function_t f = {wave, .calls = 0};
    const variable_t variables[] = {{1, 30, .size = 29, .is_searched = true},
                                    {0.1, 5, .size = 5, .is_searched = true}};
    descent_problem_t problem = problem_of(&f, 2, variables, _i);
    double x[] = {3, 1};
    matrix_t others;
    ck_assert_int_eq(multistart_minimise(&problem, evaluate, x, (double[3]){0}, &others),
                     MULTISTART_FOUND);
    matrix_free(&others);
    ck_assert_double_le(vec_distance(2, x, VECTOR(17.3, 2)), _i ? 1e-10 : 1e-5);
}

TEST(linear_residuals_need_one_start) {
    function_t f = {towards_3_4_5, .calls = 0};
    variable_t wide = {-10, 10, .size = 20, .is_searched = true};
    descent_problem_t problem = problem_of(&f, 3, (variable_t[]){wide, wide, wide}, true);
    double x[3] = {0};
    matrix_t others;
    multistart_minimise(&problem, evaluate, x, (double[3]){0}, &others);
    ck_assert_int_eq(others.columns, 0);
    matrix_free(&others);
    ck_assert_double_le(vec_distance(3, x, VECTOR(3, 4, 5)), 1e-10);
    ck_assert_int_le(f.calls, 35);
}

/* 1 + x - 2 y + x^2 + 3 x y + 2 y^2, on a cross. */
TEST(an_interpolant_has_only_the_curvature_that_its_points_show) {
    const double points[][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}};
    interpolation_t q = interpolation_make(2, 1);
    for (int k = 0; k < 6; k++) {
        double x = points[k][0], y = points[k][1];
        if (k == 5) {
            ck_assert(interpolation_fit(&q));
            ck_assert_double_le(vec_distance(4, q.hessians.entries, VECTOR(2, 0, 0, 4)), 1e-12);
            ck_assert_int_eq(interpolation_place(&q, points[k], false, 1), 5);
            ck_assert_int_eq(interpolation_place(&q, VECTOR(0.5, 0), false, 1), 1);
        }
        interpolation_put(&q, k, points[k], VECTOR(1 + x - 2 * y + x * x + 3 * x * y + 2 * y * y));
    }
    ck_assert(interpolation_fit(&q));
    ck_assert_double_le(vec_distance(2, q.gradients.entries, VECTOR(1, -2)), 1e-12);
    ck_assert_double_le(vec_distance(4, q.hessians.entries, VECTOR(2, 3, 3, 4)), 1e-12);

    double gradient[2], hessian[4] = {0};
    interpolation_lagrange(&q, 5, gradient, matrix_view(2, 2, hessian));
    ck_assert_double_le(vec_norm(2, gradient) + vec_distance(4, hessian, VECTOR(0, 1, 1, 0)),
                        1e-12);
    interpolation_clear(&q);
}
