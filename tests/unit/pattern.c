/* Regular expressions that pick values from a calculator's output. */
#include "calc/output/pattern.h"
#include "unit.h"

typedef struct {
    const char *line, *pattern;
    const char *text;  /* what the group takes */
    const char *whole; /* the number of which that is only a part, or "" */
} example_t;

static void scan(const char *source, const char *line, finding_t *finding) {
    pattern_t pattern = {.name = "e", .source = source};
    ck_assert_int_eq(regcomp(&pattern.regex, source, REG_EXTENDED), 0);
    pattern_scan(&pattern, line, finding);
    regfree(&pattern.regex);
}

static void check_example(const example_t *example) {
    finding_t finding = {0};
    scan(example->pattern, example->line, &finding);
    ck_assert_str_eq(buf_text(&finding.text), example->text);
    ck_assert_str_eq(buf_text(&finding.whole), example->whole);
    pattern_clear_finding(&finding);
}

static const example_t parts[] = {
    {"E = 12.75", "E.*([0-9.]+)", "5", "12.75"},
    {"E = -1.5", "E[^0-9]*([0-9.]+)", "1.5", "-1.5"},
    {"E = .5", "E[^0-9]*([0-9]+)", "5", ".5"},
    {"E = 1.5e-3 eV", "E = ([0-9.]+).*eV", "1.5", "1.5e-3"},
    {"E = 1.5D+03", "E = ([0-9.]+)", "1.5", "1.5D+03"},
    {"E = -12.75", "E = .?([0-9.]+)", "12.75", "-12.75"},
    {"E = 1,5", "E = ([0-9.]+)", "1", "1,5"},
    {"E = 2e-30", "E.*([0-9])", "0", "2e-30"},
};

TEST_LOOP(a_group_that_takes_part_of_a_number_is_noticed, COUNT_OF(parts)) {
    check_example(&parts[_i]);
}

static const example_t wholes[] = {
    {"run-7", "run[^0-9]*([0-9]+)", "7", ""},    {"took....12.", "took[.]*([0-9]+)", "12", ""},
    {"3.5eV", "([0-9.]+)", "3.5", ""},           {"T: 1.5-300 K", "T: ([0-9.]+)", "1.5", ""},
    {"10-20 done", "([0-9]+) done", "20", ""},   {"iter.12", "iter[^0-9]*([0-9]+)", "12", ""},
    {"E ----0.25", "E -*([0-9.]+)", "0.25", ""}, {"E = 1.5,2.5", "E = ([0-9.]+)", "1.5", ""},
    {"E = 12.00", "E = ([0-9]+)", "12", ""},     {"version 3.2", "version ([0-9]+)\\.", "3", ""},
};

TEST_LOOP(what_only_touches_a_number_is_no_part_of_it, COUNT_OF(wholes)) {
    check_example(&wholes[_i]);
}

TEST(the_last_match_of_a_line_counts) {
    check_example(&(example_t){"E=1 E=2 E=3", "E=([0-9])", "3", ""});
}

TEST(an_anchor_holds_only_at_the_start_of_the_line) {
    check_example(&(example_t){"E=1E=2", "^E=([0-9])", "1", ""});
}

static const struct {
    const char *line, *text;
} later_lines[] = {
    {"E = 2.5", "2.5"},    {"E = NaN", "NaN"},       {"E = -Infinity", "-Infinity"},
    {"E =*****", "*****"}, {"F = NaN, info", "1.5"}, {"***** E = *****", "1.5"},
    {"", "1.5"},
};

TEST_LOOP(a_breakdown_in_the_place_of_the_value_is_the_last_match, COUNT_OF(later_lines)) {
    finding_t finding = {0};
    scan("E = *([0-9.]+)", "E = 1.5", &finding);
    scan("E = *([0-9.]+)", later_lines[_i].line, &finding);
    ck_assert_str_eq(buf_text(&finding.text), later_lines[_i].text);
    pattern_clear_finding(&finding);
}
