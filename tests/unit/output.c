/* Each form of a calculator's output, which must read the same however it is cut into pieces. */
#include <stdlib.h>

#include "calc/output/output.h"
#include "unit.h"

typedef struct {
    const char *output; /* the calculator's `output` in the project file */
    const char *axis;   /* the values of the scan's axis e, or NULL */
    const char *printed;
    const char *expected; /* as `describe` writes it */
} example_t;

static project_t *load(const example_t *example) {
    buf_t yaml = {0};
    buf_puts(&yaml, "calculator:\n  command: \"true\"\n");
    if (example->output)
        buf_printf(&yaml, "  output: %s\n", example->output);
    if (example->axis)
        buf_printf(&yaml, "scan: {axes: {e: %s}}\n", example->axis);
    project_t *project = unit_project(yaml.data);
    buf_free(&yaml);
    return project;
}

static void describe(const result_t *result, buf_t *out) {
    for (int i = 0; i < result->value_count; i++)
        buf_printf(out, "%s=%g;", result->values[i].name, result->values[i].value);
    for (size_t i = 0; i < result->points; i++)
        buf_printf(out, "%g;", result->curve[i]);
}

/* Returns what was read, or the error, for the caller to free. */
static char *read_in_pieces(const project_t *project, const char *printed, size_t piece) {
    const scan_t *scan = &project->scans[0];
    output_t output = {
        .spec = &scan->calculator->output, .name = "out", .positions = &scan->positions};
    size_t size = strlen(printed);
    for (size_t at = 0; at < size; at += piece)
        output_feed(&output, printed + at, size - at < piece ? size - at : piece);

    result_t result = {0};
    buf_t text = {0};
    err_t err;
    if (output_finish(&output, &result, &err) < 0)
        buf_puts(&text, err.text);
    else
        describe(&result, &text);
    result_clear(&result);
    output_clear(&output);
    return buf_take(&text);
}

static void check_example(const example_t *example) {
    project_t *project = load(example);
    for (size_t piece = 1; piece <= strlen(example->printed); piece++) {
        char *text = read_in_pieces(project, example->printed, piece);
        ck_assert_str_eq(text, example->expected);
        free(text);
    }
    project_destroy(project);
}

TEST(without_a_form_or_a_curve_nothing_is_read) {
    check_example(&(example_t){.printed = "anything\n", .expected = ""});
}

static const example_t numbers[] = {
    {"number", NULL, "1\nlog\n 2.5 \r\n\n", "value=2.5;"},
    {"number", NULL,
     "\xef\xbb\xbf\xe2\x88\x92"
     "1.5",
     "value=-1.5;"},
    {"number", "[7]", "2.5\n", "2.5;"},
    {"{format: number, decimal: comma}", NULL, "1,5\n", "value=1.5;"},
    {"number", NULL, "1\nNaN\n", "the last line of out, 'NaN', is not a finite number"},
    {"number", NULL, " \n", "out is empty; expected a number on its last line"},
};

TEST_LOOP(a_number_is_the_last_line_that_is_not_empty, COUNT_OF(numbers)) {
    check_example(&numbers[_i]);
}

static const example_t values[] = {
    {"{values: {a: 'a=(.)$', b: 'b=(.)'}}", NULL, "a=1\r\nb=2\r\na=3\r\n", "a=3;b=2;"},
    {"{values: {a: 'a=(.)'}, after: go}", NULL, "a=1\ngo a=2\n",
     "no line of out matches the pattern for 'a', a=(.)"},
    {"{values: {a: 'a=(.)'}, after: go}", NULL, "a=1\n",
     "no line of out holds 'go', the text given as 'after'"},
    {"{values: {a: 'a=(.)'}}", NULL, "a=12\n",
     "the pattern for 'a' takes only 1 from the number 12 in out; "
     "let its group take all of it, as ([^ ]+) does"},
};

TEST_LOOP(values_are_the_last_matches_of_their_patterns, COUNT_OF(values)) {
    check_example(&values[_i]);
}

static const example_t objects[] = {
    {"json", NULL, "log\n {\"a\": 1,\n\"b\": 2}\n", "a=1;b=2;"},
    {"json", "[1, 2]", "{\"i\": [5, 6], \"error\": null}", "5;6;"},
    {"json", NULL, "{\"error\": 0.5}", "error=0.5;"},
    {"json", NULL, "{\"error\": \"diverged\"}", "the calculator reports: diverged"},
    {"json", "[1, 2]", "{\"i\": [5]}", "the output has 1 values for 2 positions"},
    {"json", NULL, "{\"a\": 1, \"a\": 2}", "the output has 'a' twice"},
    {"json", NULL, "log\n", "no line of out starts a JSON object"},
};

TEST_LOOP(an_object_starts_at_the_first_line_with_a_brace, COUNT_OF(objects)) {
    check_example(&objects[_i]);
}

static const example_t tables[] = {
    {NULL, "[1, 2]", "2 60\n1 50", "50;60;"},
    {NULL, "[1, 2]", "50\n60\n", "50;60;"},
    {NULL, "[1, 2]", "i phase e\n50 0.1 1\n60 0.2 2\n", "50;60;"},
    {"{columns: [i, e], skip: 1}", "[1, 2]", "9 9\n50 1\n60 2\n", "50;60;"},
    {"{columns: [e, i], after: go}", "[1, 2]", "1 7\ngo\n1 50\n2 60\n", "50;60;"},
    {NULL, "[1, 3]", "1 50\n2 60\n", "the output does not cover e = 3 (it has e from 1 to 2)"},
};

TEST_LOOP(a_table_gives_the_curve, COUNT_OF(tables)) {
    check_example(&tables[_i]);
}

TEST(an_overlong_line_matters_only_if_it_is_to_be_parsed) {
    project_t *project = load(&(example_t){.output = "number"});
    char *long_last = xprintf("7\n1%*s", MAX_LINE_BYTES, "");
    char *long_first = xprintf("%s\n7\n", long_last);

    char *refused = read_in_pieces(project, long_last, 4096);
    char *read = read_in_pieces(project, long_first, 4096);

    ck_assert_ptr_nonnull(strstr(refused, "out is past the limit of 1 MB a line"));
    ck_assert_str_eq(read, "value=7;");
    free(refused);
    free(read);
    free(long_first);
    free(long_last);
    project_destroy(project);
}
