/* Modulations and their backgrounds. */
#include "fit/modulation.h"

#include <math.h>

#include "fit/loess.h"
#include "unit.h"

#define ROUNDING 1e-14

static const modulation_t by_mean = {.method = MODULATION_MEAN};

static positions_t line_at(double *x, size_t count) {
    return (positions_t){.axes = 1, .count = count, .names = {"x"}, .values = {x}};
}

TEST(each_line_has_its_own_mean) {
    positions_t at = {
        .axes = 2,
        .count = 4,
        .names = {"x", "y"},
        .values = {(double[]){1, 0, 0, 1}, (double[]){0, 5, 0, 5}},
    };
    double curve[] = {3, -2, 1, -6};
    double sigma[] = {1, 1, 1, 1};
    const double modulated[] = {0.5, -0.5, -0.5, 0.5};
    const double scaled_sigma[] = {0.5, 0.25, 0.5, 0.25};
    err_t err;

    ck_assert_int_eq(modulation_apply(&by_mean, &at, curve, sigma, &err), 0);
    for (int i = 0; i < COUNT_OF(curve); i++) {
        ck_assert_double_eq(curve[i], modulated[i]);
        ck_assert_double_eq(sigma[i], scaled_sigma[i]);
    }
}

TEST(loess_follows_a_straight_line_through_uneven_points) {
    double x[] = {0, 1, 2, 3, 5, 6, 7, 9};
    positions_t at = line_at(x, COUNT_OF(x));
    modulation_t loess = {.method = MODULATION_LOESS, .span = 0.6};
    double curve[COUNT_OF(x)];
    for (int i = 0; i < COUNT_OF(x); i++)
        curve[i] = 3 + 2 * x[i];
    err_t err;

    ck_assert_int_eq(modulation_apply(&loess, &at, curve, NULL, &err), 0);
    for (int i = 0; i < COUNT_OF(x); i++)
        ck_assert_double_eq_tol(curve[i], 0, ROUNDING);
}

/* Five points, or the least neighbourhood of four, reach two steps from the bump. */
static const double spans[] = {5.0 / 7, 0.01};

TEST_LOOP(loess_weighs_the_nearest_points_by_tricube, COUNT_OF(spans)) {
    positions_t at = line_at((double[]){0, 1, 2, 3, 4, 5, 6}, 7);
    modulation_t loess = {.method = MODULATION_LOESS, .span = spans[_i]};
    double curve[] = {9, 1, 1, 2, 1, 1, 9};
    double weight = pow(1 - pow(0.5, 3), 3);
    double background = (2 + 2 * weight) / (1 + 2 * weight);
    err_t err;

    ck_assert_int_eq(modulation_apply(&loess, &at, curve, NULL, &err), 0);
    ck_assert_double_eq_tol(curve[3], 2 / background - 1, ROUNDING);
}

TEST(loess_takes_the_mean_of_points_in_one_place) {
    positions_t at = line_at((double[]){4, 4}, 2);
    modulation_t loess = {.method = MODULATION_LOESS, .span = 1};
    double curve[] = {3, 1};
    err_t err;

    ck_assert_int_eq(modulation_apply(&loess, &at, curve, NULL, &err), 0);
    ck_assert_double_eq(curve[0], 0.5);
    ck_assert_double_eq(curve[1], -0.5);
}

TEST(a_background_of_zero_is_refused) {
    positions_t at = line_at((double[]){0, 1}, 2);
    err_t err;

    ck_assert_int_eq(modulation_apply(&by_mean, &at, (double[]){1, -1}, NULL, &err), -1);
    ck_assert_str_eq(err.text, "the background I0 is zero, so there is no modulation");
}

TEST(lines_of_one_point_are_refused) {
    double diagonal[] = {0, 1};
    positions_t at = {.axes = 2, .count = 2, .names = {"x", "y"}, .values = {diagonal, diagonal}};
    err_t err;

    ck_assert_int_eq(modulation_apply(&by_mean, &at, (double[]){1, 2}, NULL, &err), -1);
    ck_assert_ptr_nonnull(strstr(err.text, "the lines along 'x' have one point each"));
}

/* The weighted line at one point, straight from the definition. */
static double reference_loess(const double *x, const double *y, int count, int at, int neighbours) {
    double radius = INFINITY;
    for (int first = 0; first + neighbours <= count; first++)
        radius =
            fmin(radius, fmax(fabs(x[at] - x[first]), fabs(x[first + neighbours - 1] - x[at])));
    long double w = 0, wu = 0, wuu = 0, wy = 0, wuy = 0;
    for (int i = 0; i < count; i++) {
        double u = (x[i] - x[at]) / radius;
        double weight = fabs(u) < 1 ? pow(1 - pow(fabs(u), 3), 3) : 0;
        w += weight;
        wu += weight * u;
        wuu += weight * u * u;
        wy += weight * y[i];
        wuy += weight * u * y[i];
    }
    return (double)((wuu * wy - wu * wuy) / (w * wuu - wu * wu));
}

TEST_LOOP(loess_of_a_long_line_agrees_with_its_definition, 3) {
    enum { COUNT = 4000, NEIGHBOURS = 1200 };
    static double x[COUNT], y[COUNT], smooth[COUNT];
    for (int i = 0; i < COUNT; i++) {
        double spacings[] = {1e6 + i, exp(i / 300.0), floor(i / 3.0) + (i > 2000) * 5000};
        x[i] = spacings[_i];
        y[i] = 3 + sin(i / 70.0) + (i % 7) / 10.0;
    }
    loess_smooth(x, y, COUNT, (double)NEIGHBOURS / COUNT, smooth);
    for (int i = 0; i < COUNT; i += 13)
        ck_assert_double_eq_tol(smooth[i], reference_loess(x, y, COUNT, i, NEIGHBOURS), 1e-9);
}
