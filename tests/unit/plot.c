/* The ranges of plots, their ticks and labels, and text in HTML. */
#include <float.h>
#include <math.h>

#include "report/html.h"
#include "report/plot.h"
#include "unit.h"

static range_t between(double low, double high) {
    return (range_t){.low = low, .high = high};
}

static void assert_and_free(buf_t *text, const char *expected) {
    ck_assert_str_eq(buf_text(text), expected);
    buf_free(text);
}

TEST(a_range_takes_numbers_and_ignores_nan) {
    range_t range = range_empty();
    range_take(&range, 3);
    range_take(&range, NAN);
    range_take(&range, -2);
    ck_assert_double_eq(range.low, -2);
    ck_assert_double_eq(range.high, 3);
}

TEST(a_share_is_clamped_and_never_nan) {
    ck_assert_double_eq(range_share(between(2, 6), 3), 0.25);
    ck_assert_double_eq(range_share(between(2, 6), 1), 0);
    ck_assert_double_eq(range_share(between(2, 6), 7), 1);
    ck_assert_double_eq(range_share(between(2, 2), 2), 0.5);
    ck_assert_double_eq(range_share(between(-DBL_MAX, DBL_MAX), DBL_MAX), 1);
}

TEST(an_objective_over_decades_is_logarithmic) {
    range_t range = range_for_objective(between(1, 1e4));
    ck_assert_double_eq_tol(range_share(range, 10), 0.25, 1e-12);
    ck_assert_double_eq(range_middle(range), 100);
    ck_assert(!range_for_objective(between(1, 100)).log);
    ck_assert(!range_for_objective(between(0, 1e4)).log);
}

TEST(evenly_spaced_positions_are_not_logarithmic) {
    ck_assert(range_suits_log((double[]){1, 10, 100}, 3));
    ck_assert(!range_suits_log((double[]){1, 50, 100}, 3));
}

static const struct {
    range_t range;
    double low, high;
} padding_cases[] = {
    {{.low = 0, .high = 100}, -4, 104},
    {{.low = 50, .high = 50}, 45, 55},
    {{.low = 50, .high = 50, .whole = true}, 49, 51},
    {{.low = 0, .high = 0}, -1, 1},
    {{.low = 1, .high = 1e25, .log = true}, 0.1, 1e26},
    {{.low = INFINITY, .high = -INFINITY}, 0, 1},
};

TEST_LOOP(a_padded_range_has_an_extent, COUNT_OF(padding_cases)) {
    range_t padded = range_padded(padding_cases[_i].range);
    ck_assert_double_eq_tol(padded.low, padding_cases[_i].low, 1e-9);
    ck_assert_double_eq_tol(padded.high / padding_cases[_i].high, 1, 1e-9);
}

static const struct {
    range_t range;
    const char *labels;
} tick_cases[] = {
    {{.low = -0.1, .high = 0.9}, "0 0.2 0.4 0.6 0.8 "},
    {{.low = 3, .high = 22}, "5 10 15 20 "},
    {{.low = -0.5, .high = 1.5, .whole = true}, "0 1 "},
    {{.low = 0.5, .high = 2000, .log = true}, "1 10 100 1000 "},
};

TEST_LOOP(ticks_are_round, COUNT_OF(tick_cases)) {
    double ticks[RANGE_MAX_TICKS];
    int count = range_ticks(tick_cases[_i].range, 5, ticks);

    buf_t labels = {0};
    for (int i = 0; i < count; i++) {
        range_label(tick_cases[_i].range, ticks[i], &labels);
        buf_putc(&labels, ' ');
    }
    assert_and_free(&labels, tick_cases[_i].labels);
}

TEST(long_labels_become_differences) {
    range_t range = between(999999.9, 1000000.7);
    buf_t label = {0};
    range_label(range, 1000000.25, &label);
    ck_assert_double_eq(range_offset(range), 1000000);
    assert_and_free(&label, "0.25");
}

TEST(many_dots_in_one_place_are_drawn_once) {
    static const double zeros[1000];
    buf_t svg = {0};
    plot_t plot = {.out = &svg,
                   .x.range = between(0, 1),
                   .y.range = between(0, 1),
                   .frame = {76, 10, 430, 230}};
    plot_dots(&plot, "data", zeros, zeros, COUNT_OF(zeros));
    assert_and_free(&svg, "<path class='dots data' d='M76 240h0'/>");
}

TEST(html_escapes_markup_and_control_characters) {
    buf_t html = {0};
    html_element(&html, "p class=x", "<b>&\"'\033\xc3\xa9");
    assert_and_free(&html, "<p class=x>&#60;b&#62;&#38;&#34;&#39;?\xc3\xa9</p>");
}

TEST(a_plot_escapes_every_text_from_the_user) {
    strings_t categories = {0};
    strings_add_once(&categories, "<c>");
    buf_t svg = {0};
    plot_t plot = {
        .out = &svg,
        .x = {.label = "<x>", .range = {.whole = true}, .categories = &categories},
        .y = {.label = "<y>", .range = between(0, 1)},
    };
    plot_begin(&plot, "<t>");

    ck_assert_ptr_nonnull(strstr(svg.data, "&#60;c&#62;"));
    ck_assert_ptr_nonnull(strstr(svg.data, "&#60;x&#62;"));
    ck_assert_ptr_nonnull(strstr(svg.data, "&#60;y&#62;"));
    ck_assert_ptr_nonnull(strstr(svg.data, "&#60;t&#62;"));
    buf_free(&svg);
    strings_free(&categories);
}
