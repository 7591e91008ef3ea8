/* A run's status in words. */
#include "report/status_text.h"
#include "report/fit_text.h"
#include "unit.h"
#include <stdlib.h>

static const char RUNNING[] =
    "{\"state\":\"running\",\"models\":{\"ok\":3,\"failed\":1,\"skipped\":1},"
    "\"tasks\":{\"ok\":9,\"reused\":2,\"failed\":1,\"running\":3},\"slots\":4,\"rate\":2.5,"
    "\"expected_models\":10,\"best\":{\"model\":2,\"objective\":0.25}}";

static cJSON *parse(const char *text) {
    err_t err;
    cJSON *json = json_parse(text, strlen(text), &err);
    ck_assert_ptr_nonnull(json);
    return json;
}

static void assert_and_free(buf_t *text, const char *expected) {
    ck_assert_str_eq(buf_text(text), expected);
    buf_free(text);
}

TEST(a_bar_takes_the_place_of_the_slots) {
    cJSON *status = parse(RUNNING);
    buf_t text = {0};
    status_text_progress(status, true, &text);
    assert_and_free(&text, "[##########..........] 5/10 models, 1 failed, best 0.25");
    cJSON_Delete(status);
}

TEST(without_a_total_there_is_no_bar) {
    cJSON *status = parse("{\"models\":{\"ok\":2},\"slots\":1}");
    buf_t text = {0};
    status_text_progress(status, true, &text);
    assert_and_free(&text, "2 models, 0 of 1 slots busy, 0 tasks/s");
    cJSON_Delete(status);
}

TEST(a_running_status_has_progress_totals_and_the_best_model) {
    cJSON *status = parse(RUNNING);
    buf_t text = {0};
    status_text_status(status, &text);
    assert_and_free(&text, "running\n"
                           "5/10 models, 1 failed, 3 of 4 slots busy, 2.5 tasks/s, best 0.25\n"
                           "models: 3 ok, 1 failed, 1 skipped\n"
                           "tasks:  9 ok (2 reused), 1 failed\n"
                           "best:   model 2, objective 0.25\n");
    cJSON_Delete(status);
}

TEST(a_stopped_status_has_its_reason_and_errors) {
    cJSON *status =
        parse("{\"state\":\"stopped\",\"reason\":\"time is up\",\"best\":null,"
              "\"errors\":[{\"count\":2,\"error\":\"exit 1\",\"task\":\"4_0_0_0_0\"}]}");
    buf_t text = {0};
    status_text_status(status, &text);
    assert_and_free(&text, "stopped: time is up\n"
                           "models: 0 ok, 0 failed, 0 skipped\n"
                           "tasks:  0 ok (0 reused), 0 failed\n"
                           "commonest errors:\n"
                           "  2 x exit 1 (as in 4_0_0_0_0)\n");
    cJSON_Delete(status);
}

TEST(the_best_model_has_its_errors) {
    cJSON *best =
        parse("{\"model\":7,\"objective\":2,\"parameters\":{\"a\":1.5,\"b\":3,\"c\":\"x\"},"
              "\"errors\":{\"a\":0.0123,\"b\":null}}");
    buf_t text = {0};
    fit_text_best(best, &text);
    assert_and_free(&text, "best:   model 7, objective 2\n"
                           "  a = 1.500 +/- 0.012\n"
                           "  b = 3 (error unknown: the data do not determine it)\n"
                           "  c = x\n");
    cJSON_Delete(best);
}

static const struct {
    const char *estimate, *text;
} estimates[] = {
    {"3.6017743,\"error\":0.00312,\"interval\":[3.5986,3.6049]", "3.6018 +/- 0.0031"},
    {"1642318,\"error\":50200,\"interval\":null", "1642000 +/- 50000"},
    {"-0.0004,\"error\":0.0996,\"interval\":null", "-0.0004 +/- 0.10"},
    {"1.20441e-15,\"error\":2.5e-18,\"interval\":null", "1.2044e-15 +/- 0.0025e-15"},
    {"2,\"error\":0.45,\"interval\":[1.7,2.6]", "2.00 +0.60 -0.30"},
    {"2,\"error\":null,\"interval\":[1.5,null]", "2 (above 1.5; no limit on the other side)"},
    {"2.5,\"error\":0,\"interval\":[2.5,2.5]", "2.5"},
};

TEST_LOOP(a_value_is_rounded_to_its_error, COUNT_OF(estimates)) {
    char *json = xprintf("{\"value\":%s}", estimates[_i].estimate);
    cJSON *estimate = parse(json);
    buf_t text = {0};
    fit_text_estimate(estimate, &text);
    assert_and_free(&text, estimates[_i].text);
    cJSON_Delete(estimate);
    free(json);
}

static const struct {
    const char *mode;
    double max, value;
    const char *bound; /* NULL: no warning */
} bound_cases[] = {
    {"local", 3, 1, "lower"},   {"local", 3, 2.999999, "upper"}, {"local", 3, 2.999, NULL},
    {"local", 1e12, 1.5, NULL}, {"local", 1, 1, NULL},           {"single", 3, 1, NULL},
};

TEST_LOOP(a_best_model_on_a_bound_draws_a_warning, COUNT_OF(bound_cases)) {
    parameter_t a = {.name = "a", .kind = PARAMETER_RANGE, .min = 1, .max = bound_cases[_i].max};
    project_t project = {
        .model = {.mode = bound_cases[_i].mode, .parameters = &a, .parameter_count = 1}};
    cJSON *best = cJSON_CreateObject();
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(best, "parameters"), "a",
                            bound_cases[_i].value);

    strings_t lines = {0};
    status_text_bounds(best, &project, &lines);

    const char *bound = bound_cases[_i].bound;
    ck_assert_int_eq(lines.count, bound ? 1 : 0);
    if (bound)
        ck_assert_ptr_nonnull(strstr(lines.items[0], bound));
    strings_free(&lines);
    cJSON_Delete(best);
}

static const struct {
    const char *log, *tail;
} tail_cases[] = {
    {NULL, ""},
    {"\n\n", ""},
    {"a", "    | a\n"},
    {"a\nb\nc\n\n", "    | b\n    | c\n"},
    {"a\n\nc", "    | \n    | c\n"},
};

TEST_LOOP(a_tail_has_the_last_lines, COUNT_OF(tail_cases)) {
    buf_t text = {0};
    status_text_tail(tail_cases[_i].log, 2, &text);
    assert_and_free(&text, tail_cases[_i].tail);
}
