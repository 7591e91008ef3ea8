/* JSON, and results as they travel in it. */
#include "data/json.h"

#include <math.h>
#include <stdlib.h>

#include "data/result.h"
#include "unit.h"
#include "util/hash.h"

static cJSON *parse(const char *text) {
    err_t err;
    cJSON *json = json_parse(text, strlen(text), &err);
    ck_assert_msg(json, "%s", err.text);
    return json;
}

TEST(a_value_prints_without_blanks_and_with_all_its_digits) {
    cJSON *json = parse(" {\"a\": [0.30000000000000004, true, false, null], \"b\": {}} \n");
    buf_t out = {0};
    json_print(&out, json);
    ck_assert_str_eq(out.data, "{\"a\":[0.30000000000000004,true,false,null],\"b\":{}}");
    buf_free(&out);
    cJSON_Delete(json);
}

static const struct {
    const char *text, *error;
} mistakes[] = {
    {"", "the JSON is cut short"},
    {"{\"a\": [1, 2", "the JSON is cut short"},
    {"[1, nan]\nmore", "not valid JSON near 'nan]'"},
    {"{} done\nmore", "text follows the JSON value: 'done'"},
};

TEST_LOOP(mistakes_are_explained, COUNT_OF(mistakes)) {
    err_t err;
    ck_assert_ptr_null(json_parse(mistakes[_i].text, strlen(mistakes[_i].text), &err));
    ck_assert_str_eq(err.text, mistakes[_i].error);
}

TEST(any_bytes_make_a_valid_string) {
    static const char bytes[] = "\"\\\n\t\x7f é \xff \0.";
    buf_t out = {0};
    json_bytes(&out, bytes, sizeof bytes - 1);
    ck_assert_str_eq(out.data, "\"\\\"\\\\\\n\\u0009\\u007f é \uFFFD \uFFFD.\"");
    buf_free(&out);
}

TEST(members_get_commas_and_what_is_missing_is_null) {
    buf_t out = {0};
    buf_putc(&out, '{');
    json_put_long(&out, "a", -7);
    json_put_number(&out, "b", NAN);
    json_put_string(&out, "c", NULL);
    ck_assert_str_eq(out.data, "{\"a\":-7,\"b\":null,\"c\":null");
    buf_free(&out);
}

TEST(a_missing_or_mistyped_member_gives_the_default) {
    cJSON *json = parse("{\"n\": 2.5, \"huge\": 1e19, \"s\": \"x\", \"mixed\": [1, null]}");
    size_t count;
    ck_assert_double_eq(json_get_number(json, "n", -1), 2.5);
    ck_assert_double_eq(json_get_number(json, "N", -1), -1);
    ck_assert_int_eq(json_get_long(json, "s", -1), -1);
    ck_assert_int_eq(json_get_long(json, "huge", -1), -1);
    ck_assert_str_eq(json_get_string(json, "n", "none"), "none");
    ck_assert_ptr_null(json_get_numbers(json_get(json, "mixed"), &count));
    cJSON_Delete(json);
}

static result_t send_and_receive(const result_t *sent) {
    buf_t text = {0};
    buf_putc(&text, '{');
    result_to_json(sent, &text);
    buf_putc(&text, '}');

    cJSON *json = parse(text.data);
    result_t received;
    result_from_json(&received, json);
    cJSON_Delete(json);
    buf_free(&text);
    return received;
}

/* A finite double of arbitrary bits. Every ninth is subnormal, which chance would make rare. */
static double arbitrary_double(uint64_t index) {
    enum { SIGN_AND_EXPONENT_BITS = 12 };
    double value = NAN;
    for (uint64_t seed = 1; !isfinite(value); seed++) {
        uint64_t bits = hash_word(&index, sizeof index, seed);
        if (index % 9 == 0)
            bits >>= SIGN_AND_EXPONENT_BITS;
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

TEST(numbers_survive_the_round_trip) {
    enum { COUNT = 20000 };
    result_t sent = {.curve = xcalloc(COUNT, sizeof(double)), .points = COUNT};
    sent.curve[0] = 0.0;
    sent.curve[1] = -0.0;
    for (uint64_t i = 2; i < COUNT; i++)
        sent.curve[i] = arbitrary_double(i);

    result_t received = send_and_receive(&sent);

    ck_assert_uint_eq(received.points, COUNT);
    ck_assert_mem_eq(received.curve, sent.curve, COUNT * sizeof(double));
    result_clear(&sent);
    result_clear(&received);
}

TEST(a_failed_result_keeps_its_values_logs_and_times) {
    result_t sent = {.started = 100.25, .seconds = 0.5, .slot = 3, .err_tail = xstrdup("oh\n")};
    result_add_value(&sent, "energy", -1.5);
    result_fail(&sent, "exit code %d", 2);

    result_t received = send_and_receive(&sent);

    ck_assert_str_eq(received.error, "exit code 2");
    ck_assert_str_eq(received.err_tail, "oh\n");
    ck_assert_double_eq(*result_find(&received, "energy"), -1.5);
    ck_assert_double_eq(received.started, 100.25);
    ck_assert_double_eq(received.seconds, 0.5);
    ck_assert_int_eq(received.slot, 3);
    ck_assert_ptr_null(received.curve);
    result_clear(&sent);
    result_clear(&received);
}
