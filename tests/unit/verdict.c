/* The verdict's tests, each just short of its limit and just past it. */
#include "infer/verdict.h"

#include <math.h>

#include "unit.h"

#define SCAN(...) .scans = &(scan_evidence_t){"s", 100, __VA_ARGS__}, .scan_count = 1
#define QUANTITY(...) .quantities = &(quantity_evidence_t){"q", __VA_ARGS__}, .quantity_count = 1
#define CHI2(sum, degrees) .chi2 = (sum), .freedom = (degrees), .chi2_independent = (degrees)

/* Chance exceeds a chi-square of 145.6 with 100 degrees once in 500 times; and a correlation of
 * 0.288 among 100 points. */
static const struct {
    const char *warnings;
    evidence_t evidence;
} cases[] = {
    {"", {0}},
    {"", {CHI2(145, 100)}},
    {"\"poor-fit\"", {CHI2(146, 100)}},
    {"", {CHI2(11900, 10000)}},
    {"", {CHI2(290, 100), .forgiven = 180}},
    {"", {CHI2(3100, 100), .forgiven = 3000}},
    {"\"poor-fit\"", {CHI2(310, 100), .forgiven = 160}},
    {"", {CHI2(200, 100), .chi2_excess = 2000}},
    {"", {CHI2(55, 100)}},
    {"\"too-good\"", {CHI2(45, 100)}},
    {"", {.conflict = {"a", true, 3, 1}}},
    {"\"prior-conflict\"", {.conflict = {"a", true, 3.2, 1}}},
    {"\"correlated-residuals\"", {SCAN(.has_pattern = true)}},
    {"\"depends-on-bound\"", {QUANTITY(.open = "upper")}},
    {"\"rival-minimum\"", {.neighbour = {"n", "3", 3.9}}},
    {"", {.neighbour = {"n", "3", 4.1}}},
    {"\"failed-models\"",
     {.has_posterior = true, .posterior_held = true, .posterior_models = 100, .failures = 3}},
    {"", {CHI2(NAN, 100)}},
    {"", {SCAN(.correlation = 0.28)}},
    {"\"correlated-residuals\"", {SCAN(.correlation = 0.29)}},
    {"", {SCAN(.correlation = 0.9), .is_exact = true}},
    {"", {SCAN(.spike = 4, .spike_chance = 0.003, .spike_place = "x = 1")}},
    {"\"poor-fit\"", {SCAN(.spike = 5, .spike_chance = 0.001, .spike_place = "x = 1")}},
    {"\"negative-scale\"", {SCAN(.is_inverted = true)}},
    {"", {.rfactor_bias = {"a", 0.4}}},
    {"\"poor-fit\"", {.rfactor_bias = {"a", 0.6}}},
    {"", {.interpolation_bias = {"a", 0.4}, .interpolation_chi2 = 1, .coarsest_scan = "s"}},
    {"\"coarse-grid\"", {.interpolation_bias = {"a", 0.6}, .coarsest_scan = "s"}},
    {"\"coarse-grid\"", {.interpolation_chi2 = 2, .coarsest_scan = "s"}},
    {"", {.nonlinearity = 0.14, .has_errors = true}},
    {"\"nonlinear\"", {.nonlinearity = 0.16, QUANTITY(.bends = true)}},
    {"\"at-bound\"", {QUANTITY(.bound = "upper")}},
    {"\"at-bound\"", {.active_constraints = (const char *[]){"a < b"}, .active_count = 1}},
    {"", {.has_rival = true, .rival_rise = 9.1}},
    {"\"rival-minimum\"", {.has_rival = true, .rival_rise = 8.9}},
    {"", {.calculator_noise = 0.4}},
    {"\"not-converged\"", {.calculator_noise = 0.6}},
    {"\"not-converged\"", {QUANTITY(.lacks_interval = true)}},
    {"\"not-converged\",\"poor-fit\"", {.has_posterior = true, CHI2(500, 100)}},
};

TEST_LOOP(each_warning_comes_at_its_limit, COUNT_OF(cases)) {
    buf_t out = {0}, expected = {0};
    buf_putc(&out, '{');
    verdict_write(&cases[_i].evidence, &out);
    buf_printf(&expected, "\"warnings\":[%s],", cases[_i].warnings);
    ck_assert_msg(strstr(out.data, expected.data), "%s", out.data);
    buf_free(&expected);
    buf_free(&out);
}

TEST(undetermined_parameters_are_listed_in_their_groups) {
    const quantity_evidence_t all[] = {
        {"a", .group = 1}, {"b", .group = 2}, {"c", .group = 0}, {"d", .group = 1}};
    buf_t out = {0};
    buf_putc(&out, '{');
    verdict_write(&(evidence_t){.quantities = all, .quantity_count = 4}, &out);
    ck_assert_ptr_nonnull(strstr(out.data, "\"undetermined\":[[\"a\",\"d\"],[\"b\"]]"));
    ck_assert_ptr_nonnull(strstr(out.data, "only a combination of 'a', 'd'"));
    buf_free(&out);
}
