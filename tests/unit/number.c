/* Reading and printing numbers, and steps in decimals. */
#include "data/number.h"

#include <math.h>

#include "unit.h"

static const struct {
    const char *text;
    double value;
} numbers[] = {
    {"+7", 7},
    {".5", 0.5},
    {"5.", 5},
    {"1E-3", 0.001},
    {"1q2", 100},
    {"-0.577823D+02", -57.7823},
    {"0.5771964-104", 0.5771964e-104},
    {"0.1+101", 1e100},
};

TEST_LOOP(numbers_read_as_people_and_fortran_write_them, COUNT_OF(numbers)) {
    double value;
    ck_assert(number_parse(numbers[_i].text, &value));
    ck_assert_double_eq(value, numbers[_i].value);
}

static const struct {
    const char *text, *fault;
} non_numbers[] = {
    {"", "is empty"},
    {"***", "is an overflowed Fortran field"},
    {"nan", "is not a finite number"},
    {"-Infinity", "is not a finite number"},
    {"1e999", "is not a finite number"},
    {".", "is not a number"},
    {" 1", "is not a number"},
    {"0x10", "is not a number"},
    {"1.5-2.5", "is not a number"},
    {"1,5", "is not a number"},
    {"1e", "is not a number"},
    {"12-100", "is not a number"},
    {"12.5-100", "is not a number"},
    {"0.5-099", "is not a number"},
};

TEST_LOOP(other_text_is_refused_with_a_reason, COUNT_OF(non_numbers)) {
    double value;
    ck_assert(!number_parse(non_numbers[_i].text, &value));
    ck_assert_str_eq(number_fault(non_numbers[_i].text), non_numbers[_i].fault);
}

TEST(a_span_ends_where_the_next_column_begins) {
    ck_assert_uint_eq(number_span("1.5-104.2"), 3);
    ck_assert_uint_eq(number_span("1.5-104 2"), 7);
    ck_assert_uint_eq(number_span("2eV"), 1);
    ck_assert_uint_eq(number_span("-x"), 0);
}

TEST(codes_are_told_from_numbers) {
    ck_assert(number_is_code("007"));
    ck_assert(number_is_code("3d10"));
    ck_assert(number_is_code("1234567890123456"));
    ck_assert(!number_is_code("123456789012345"));
    ck_assert(!number_is_code("0"));
    ck_assert(!number_is_code("0.5"));
}

TEST(a_typographic_minus_becomes_a_hyphen) {
    char text[] = "−1e−3";
    ck_assert_uint_eq(number_plain_minus(text), 5);
    ck_assert_str_eq(text, "-1e-3");
}

/* These texts are hashed into stored identities. */
static const struct {
    double value;
    const char *text;
} printed[] = {
    {0, "0"},
    {-0.0, "-0"},
    {-42, "-42"},
    {1e17, "100000000000000000"},
    {1e18, "1e+18"},
    {0.1, "0.1"},
    {1e-5, "1e-05"},
    {1.0 / 3, "0.3333333333333333"},
    {0.1 + 0.2, "0.30000000000000004"},
    {5e-324, "5e-324"},
};

TEST_LOOP(numbers_print_as_briefly_as_is_exact, COUNT_OF(printed)) {
    buf_t appended = {0};
    buf_number(&appended, printed[_i].value);
    ck_assert_str_eq(appended.data, printed[_i].text);
    ck_assert_str_eq(number_text(printed[_i].value).text, printed[_i].text);
    buf_free(&appended);
}

TEST(people_see_the_digits_that_matter) {
    ck_assert_str_eq(number_brief(1.23456789, NAN).text, "1.23456789");
    ck_assert_str_eq(number_brief(1.0 / 3, NAN).text, "0.3333333");
    ck_assert_str_eq(number_brief(1.23456789, 0.1).text, "1.234568");
    ck_assert_str_eq(number_brief(1.0 / 3, 1e-8).text, "0.3333333333");
    ck_assert_str_eq(number_brief(INFINITY, NAN).text, "inf");
}

TEST(steps_come_out_as_in_decimals) {
    ck_assert_double_eq(number_step(0, 0.1, 3), 0.3);
    ck_assert_str_eq(number_text(number_step(-0.3, 0.1, 3)).text, "0");
    ck_assert_double_eq(number_step(1.0 / 3, 1, 0), 1.0 / 3);
    ck_assert_double_eq(number_step(0, 1.0 / 3, 2), 0.666666666666667);
    ck_assert_double_eq(number_between(0, 0.7, 3, 8), 0.3);
    ck_assert_double_eq(number_between(0, M_PI, 4, 5), M_PI);
}

TEST(a_column_with_fixed_decimals_has_one_error) {
    precision_t precision = {0};
    precision_see(&precision, "0.05");
    precision_see(&precision, "123.40");
    ck_assert_double_eq_tol(precision_error(&precision, 0.05), 0.005, 1e-15);
    ck_assert_double_eq_tol(precision_error(&precision, 123.4), 0.005, 1e-15);
}

TEST(a_column_with_fixed_digits_has_a_relative_error) {
    precision_t precision = {0};
    precision_see(&precision, "0.123D-02");
    precision_see(&precision, "0.456D+03");
    ck_assert_double_eq_tol(precision_error(&precision, 0.00123), 0.000005, 1e-15);
    ck_assert_double_eq_tol(precision_error(&precision, 456), 0.5, 1e-15);
}

TEST(arrays_are_sorted_and_searched) {
    double values[] = {3, 1, 3, 2, 1};
    ck_assert_uint_eq(numbers_distinct(values, 5), 3);
    ck_assert_uint_eq(numbers_search(values, 3, 1), 0);
    ck_assert_uint_eq(numbers_search(values, 3, 2.5), 2);
    ck_assert_uint_eq(numbers_search(values, 3, 4), 3);
}
