/* The modes that improve an objective, and the driver. */
#include <math.h>

#include "data/json.h"
#include "search_rig.h"

#define X_AND_Y "x: {start: 0.1, min: -5, max: 5}, y: {start: 3, min: 0.01, max: 100, scale: log}"

enum { PLENTY = 200000 };

static const char *const modes[] = {"swarm", "genetic",       "cmaes",
                                    "local", "least-squares", "global"};
static const char *const steady_modes[] = {"swarm", "genetic"};
static const char *const local_modes[] = {"local", "least-squares"};

static void assert_converged_at(const rig_t *rig, double x, double y) {
    ck_assert_int_eq(rig->answer, ASK_DONE);
    ck_assert(search_succeeded(rig->search));
    ck_assert_str_eq(search_reason(rig->search), "the search has converged");
    ck_assert_double_eq_tol(rig_best(rig)->values[0].number, x, 1e-4);
    ck_assert_double_eq_tol(rig_best(rig)->values[1].number, y, 1e-4);
}

static void assert_ended_with(const rig_t *rig, const char *words) {
    ck_assert_int_eq(rig->answer, ASK_DONE);
    ck_assert_msg(strstr(search_reason(rig->search), words), "%s", search_reason(rig->search));
}

TEST_LOOP(goes_from_the_start_to_the_minimum, COUNT_OF(modes)) {
    rig_t rig = rig_start("mode: %s, parameters: {" X_AND_Y "}", modes[_i]);
    rig_run(&rig, rig_line, PLENTY);
    ck_assert_double_eq(rig.models[0].values[0].number, 0.1);
    ck_assert_double_eq(rig.models[0].values[1].number, 3);
    assert_converged_at(&rig, 1, 2);
    rig_clear(&rig);
}

/* With x held at 0.5, the best y is 2 + 0.5 * sum(t) / sum(t^2). */
TEST_LOOP(finds_a_minimum_on_a_bound, COUNT_OF(modes)) {
    rig_t rig =
        rig_start("mode: %s, parameters: {x: {min: -5, max: 0.5}, y: {min: 0, max: 9}}", modes[_i]);
    rig_run(&rig, rig_line, PLENTY);
    assert_converged_at(&rig, 0.5, 2 + 0.5 * 6 / 14);
    rig_clear(&rig);
}

static outcome_t line_that_fails_at_the_start(const value_t *values) {
    bool near_start = hypot(values[0].number - 0.1, values[1].number - 3) < 0.2;
    return near_start ? rig_failure(values) : rig_line(values);
}

TEST_LOOP(gets_past_failed_models, COUNT_OF(modes)) {
    rig_t rig = rig_start("mode: %s, parameters: {" X_AND_Y "}", modes[_i]);
    rig_run(&rig, line_that_fails_at_the_start, PLENTY);
    ck_assert_int_gt(rig.failures, 0);
    ck_assert_double_eq_tol(rig_best(&rig)->objective, 0.04, 1e-7);
    rig_clear(&rig);
}

TEST_LOOP(gives_up_if_every_model_fails, COUNT_OF(modes)) {
    rig_t rig = rig_start("mode: %s, parameters: {" X_AND_Y "}", modes[_i]);
    rig_run(&rig, rig_failure, PLENTY);
    assert_ended_with(&rig, "had an objective");
    ck_assert(!search_succeeded(rig.search));
    rig_clear(&rig);
}

TEST_LOOP(the_order_of_telling_does_not_matter, COUNT_OF(modes)) {
    rig_t forward = rig_start("mode: %s, parameters: {" X_AND_Y "}", modes[_i]);
    rig_t backward = rig_start("mode: %s, parameters: {" X_AND_Y "}", modes[_i]);
    backward.newest_first = true;
    rig_run(&forward, rig_line, 300);
    rig_run(&backward, rig_line, 300);
    ck_assert_int_gt(forward.count, 5);
    ck_assert_int_eq(forward.count, backward.count);
    for (long k = 0; k < forward.count; k++)
        ck_assert_double_eq(forward.models[k].objective, backward.models[k].objective);
    rig_clear(&forward);
    rig_clear(&backward);
}

static outcome_t peak_at_7_and_c(const value_t *values) {
    double bonus = strcmp(values[1].text, "c") == 0 ? 1 : 0;
    return (outcome_t){.objective = bonus - pow(values[0].number - 7, 2)};
}

TEST_LOOP(maximises_over_integers_and_choices, COUNT_OF(steady_modes)) {
    rig_t rig = rig_start("mode: %s, goal: maximize, parameters: "
                          "{n: {min: 1, max: 400, type: integer}, m: {values: [a, b, c]}}",
                          steady_modes[_i]);
    rig_run(&rig, peak_at_7_and_c, 600);
    ck_assert_double_eq(rig_best(&rig)->values[0].number, 7);
    ck_assert_str_eq(rig_best(&rig)->values[1].text, "c");
    rig_clear(&rig);
}

TEST(cmaes_varies_an_integer) {
    rig_t rig = rig_start("mode: cmaes, parameters: "
                          "{x: {min: -20, max: 30, type: integer}, y: {min: 0, max: 9}}");
    rig_run(&rig, rig_line, PLENTY);
    assert_converged_at(&rig, 1, 2);
    rig_clear(&rig);
}

TEST_LOOP(only_a_reproducible_population_waits, COUNT_OF(steady_modes)) {
    rig_t strict =
        rig_start("mode: %s, population: 5, parameters: {" X_AND_Y "}", steady_modes[_i]);
    rig_t steady =
        rig_start("mode: %s, population: 5, reproducible: false, parameters: {" X_AND_Y "}",
                  steady_modes[_i]);
    for (int k = 0; k < 20; k++) {
        ck_assert_int_eq(rig_ask(&strict), k < 5 ? ASK_MODEL : ASK_WAIT);
        ck_assert_int_eq(rig_ask(&steady), ASK_MODEL);
    }
    rig_clear(&strict);
    rig_clear(&steady);
}

TEST(a_reproducible_search_holds_a_result_back_until_the_earlier_ones_are_in) {
    rig_t rig = rig_start("mode: swarm, population: 4, parameters: {" X_AND_Y "}");
    for (int k = 0; k < 4; k++)
        ck_assert_int_eq(rig_ask(&rig), ASK_MODEL);
    search_tell(rig.search, 1, &(outcome_t){.objective = 1});
    ck_assert_int_eq(rig_ask(&rig), ASK_WAIT);

    search_tell(rig.search, 0, &(outcome_t){.objective = 2});
    ck_assert_int_eq(rig_ask(&rig), ASK_MODEL);
    ck_assert_int_eq(rig_ask(&rig), ASK_MODEL);
    ck_assert_int_eq(rig_ask(&rig), ASK_WAIT);
    rig_clear(&rig);
}

static outcome_t line_that_needs_a_steep_slope(const value_t *values) {
    return values[1].number <= 2.5 ? rig_failure(values) : rig_line(values);
}

TEST_LOOP(ending_at_a_constraint_is_not_convergence, COUNT_OF(local_modes)) {
    rig_t rig = rig_start("mode: %s, parameters: {" X_AND_Y "}", local_modes[_i]);
    rig_run(&rig, line_that_needs_a_steep_slope, PLENTY);
    assert_ended_with(&rig, "beside models that fail");
    ck_assert_ptr_null(json_get(rig_fit(&rig), "errors"));
    rig_clear(&rig);
}

static outcome_t deaf_line(const value_t *values) {
    (void)values;
    const value_t fixed[] = {{.number = 1}, {.number = 1}};
    return rig_line(fixed);
}

TEST_LOOP(no_response_is_not_convergence, COUNT_OF(local_modes)) {
    rig_t rig = rig_start("mode: %s, parameters: {" X_AND_Y "}", local_modes[_i]);
    rig_run(&rig, deaf_line, PLENTY);
    assert_ended_with(&rig, "does not respond to");
    ck_assert(!search_succeeded(rig.search));
    rig_clear(&rig);
}

/* The variance of a residual is 0.04 / 2, and the inverse of J'J is [14, -6; -6, 4] / 20. */
TEST_LOOP(every_search_gives_the_errors_of_a_straight_line, 5) {
    const char *const keys[] = {"mode: least-squares", "mode: sample, polish: true", "mode: local",
                                "mode: cmaes", "mode: global, tolerance: 0"};
    rig_t rig = rig_start("%s, parameters: {" X_AND_Y "}", keys[_i]);
    rig_run(&rig, rig_line, PLENTY);
    assert_converged_at(&rig, 1, 2);

    const cJSON *fit = rig_fit(&rig);
    const cJSON *errors = json_get(fit, "errors");
    const cJSON *with_x = json_get(json_get(fit, "correlations"), "x");
    ck_assert_double_eq_tol(json_get_number(errors, "x", 0), sqrt(0.014), 1e-5);
    ck_assert_double_eq_tol(json_get_number(errors, "y", 0), sqrt(0.004), 1e-5);
    ck_assert_double_eq_tol(json_get_number(with_x, "y", 0), -6 / sqrt(14 * 4), 1e-5);
    ck_assert_double_eq(json_get_number(with_x, "x", 0), 1);
    rig_clear(&rig);
}

/* The minimum is at x = 1 and y = 2, where the last residuals are large and curved. Each
 * Gauss-Newton step would miss it by nine tenths of the distance. */
static outcome_t large_residuals(const value_t *values) {
    double x = values[0].number - 1;
    double y = values[1].number - 2;
    const double fit[] = {x, y, 1 + 0.45 * x * x, 1 - 0.45 * y * y + 0.02 * pow(y, 4)};
    outcome_t outcome = rig_line(values);
    outcome.objective = 0;
    for (int i = 0; i < COUNT_OF(fit); i++) {
        outcome.residuals.fit[i] = fit[i];
        outcome.objective += fit[i] * fit[i];
    }
    return outcome;
}

TEST(large_residuals_do_not_slow_least_squares_down) {
    rig_t rig = rig_start("mode: least-squares, tolerance: 0, "
                          "parameters: {x: {start: 1.5}, y: {start: 2.5}}");
    rig_run(&rig, large_residuals, PLENTY);
    ck_assert_double_eq_tol(rig_best(&rig)->objective, 2, 1e-8);
    ck_assert_int_le(rig.count, 90);
    rig_clear(&rig);
}

static outcome_t line_whose_slope_is_a_sum(const value_t *values) {
    const value_t line[] = {{.number = 1}, {.number = values[0].number + values[1].number}};
    return rig_line(line);
}

TEST(parameters_that_act_only_together_get_no_errors) {
    rig_t rig = rig_start("mode: least-squares, parameters: {x: {start: 0.3}, y: {start: 0.7}}");
    rig_run(&rig, line_whose_slope_is_a_sum, PLENTY);
    assert_ended_with(&rig, "does not determine every parameter");
    const cJSON *errors = json_get(rig_fit(&rig), "errors");
    ck_assert(cJSON_IsNull(json_get(errors, "x")) && cJSON_IsNull(json_get(errors, "y")));
    rig_clear(&rig);
}

TEST(a_polish_of_an_own_objective_needs_no_residuals) {
    rig_t rig = rig_start("mode: sample, polish: true, objective: 2 * rfactor, "
                          "parameters: {" X_AND_Y "}");
    ck_assert(!search_is_sweep(rig.project));
    ck_assert(!search_has_residuals(rig.project));
    rig_run(&rig, rig_line, PLENTY);
    assert_converged_at(&rig, 1, 2);
    ck_assert_ptr_null(json_get(rig_fit(&rig), "errors"));
    rig_clear(&rig);
}

static const struct {
    const char *keys;
    long width;
} widths[] = {
    {.keys = "mode: swarm", .width = 13},
    {.keys = "mode: genetic", .width = 14},
    {.keys = "mode: cmaes", .width = 6},
    {.keys = "mode: cmaes, population: 30", .width = 30},
    {.keys = "mode: local, population: 30", .width = 30},
    {.keys = "mode: global", .width = 1},
    {.keys = "mode: least-squares", .width = 2},
    {.keys = "mode: single, population: 30", .width = 1},
};

TEST_LOOP(a_search_knows_its_width, COUNT_OF(widths)) {
    rig_t rig = rig_start("%s, parameters: {" X_AND_Y "}", widths[_i].keys);
    ck_assert_int_eq(search_width(rig.project), widths[_i].width);
    rig_clear(&rig);
}
