/* The comparison of one scan, and its residuals. */
#include "fit/compare.h"

#include <math.h>

#include "fit/residuals.h"
#include "unit.h"

#define ROUNDING 1e-14

/* Its modulation by the mean is -0.5, 0, 0.5. */
static const double calculated[] = {1, 2, 3};

/* The middle point has no weight, and the points are summed from the last to the first. */
static scan_t measured_scan(void) {
    static double x[] = {0, 1, 2};
    static const double measured[] = {-2, 7, 1};
    static const double weight[] = {1, 0, 4};
    static const size_t order[] = {2, 1, 0};
    return (scan_t){
        .entry = {.name = "s"},
        .positions = {.axes = 1, .count = 3, .names = {"x"}, .values = {x}},
        .intensity = measured,
        .points = {.count = 3, .measured = measured, .weight = weight, .order = order},
        .data = {.count = 3, .measured = measured, .weight = weight, .order = order},
        .modulation = {.method = MODULATION_MEAN},
        .scale = SCALE_SIGNED,
        .rfactor = RFACTOR_RELATIVE,
    };
}

TEST(a_curve_is_modulated_then_scaled_then_compared) {
    scan_t scan = measured_scan();
    comparison_t c;
    err_t err;

    ck_assert_int_eq(compare_scan(&scan, calculated, &c, &err), 0);
    ck_assert_double_eq_tol(c.scale, (1 + 4 * 0.5) / (0.25 + 4 * 0.25), ROUNDING);
    ck_assert_double_eq_tol(c.curve[0], -1.2, ROUNDING);
    ck_assert_double_eq_tol(c.curve[2], 1.2, ROUNDING);
    ck_assert_double_eq(c.denominator, 8);
    ck_assert_double_eq_tol(c.rfactor, (0.8 * 0.8 + 4 * 0.2 * 0.2) / 8, ROUNDING);
    comparison_clear(&c);
}

TEST(without_a_measurement_a_curve_is_only_modulated) {
    scan_t scan = measured_scan();
    scan.intensity = NULL;
    comparison_t c;
    err_t err;

    ck_assert_int_eq(compare_scan(&scan, calculated, &c, &err), 0);
    ck_assert_double_eq(c.curve[2], 0.5);
    ck_assert_double_eq(c.scale, 1);
    ck_assert_double_nan(c.rfactor);
    comparison_clear(&c);
}

TEST(an_error_names_the_scan) {
    scan_t scan = measured_scan();
    comparison_t c;
    err_t err;

    ck_assert_int_eq(compare_scan(&scan, (double[]){2, 2, 2}, &c, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "scan 's': no scale can be fitted"));
    comparison_clear(&c);
}

TEST(residuals_are_weighted_and_in_the_order_of_summing) {
    scan_t scan = measured_scan();
    comparison_t c;
    residuals_t r;
    err_t err;
    ck_assert_int_eq(compare_scan(&scan, calculated, &c, &err), 0);

    /* The factors are 3 sqrt(w) over sqrt(18 * 8) = 12 for `fit`. */
    residuals_init(&r, &(project_t){.scans = &scan, .scan_count = 1});
    residuals_add(&r, &scan, &c, 9, 18);
    ck_assert_uint_eq(r.count, 2);
    ck_assert_double_eq_tol(r.values[0], 1.2, ROUNDING);
    ck_assert_double_eq_tol(r.values[1], -1.2, ROUNDING);
    ck_assert_double_eq_tol(r.fit[0], 0.1, ROUNDING);
    ck_assert_double_eq_tol(r.fit[1], 0.2, ROUNDING);
    ck_assert_double_eq_tol(r.size, hypot(0.5 * (1.2 + 2.4), 0.25 * (-1.2 + 2.4)), ROUNDING);
    residuals_clear(&r);
    comparison_clear(&c);
}
