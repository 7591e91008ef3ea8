/* Transactions on the shared map. For legibility, JSON is written here with ` for ". */
#include "state/stateops.h"

#include <stdlib.h>

#include "unit.h"

enum { BLOCK_BYTES = 4096 };

static cJSON *parse(const char *text) {
    char *json = xstrdup(text);
    for (char *p = json; *p; p++)
        if (*p == '`')
            *p = '"';
    cJSON *parsed = cJSON_Parse(json);
    ck_assert_msg(parsed, "%s", json);
    free(json);
    return parsed;
}

static void describe_farm(void *context, bool workers, buf_t *out) {
    (void)context;
    buf_puts(out, workers ? "{\"workers\":{\"0\":\"idle\"}}" : "{\"slots\":3}");
}

/* Returns the reply, for the caller to delete. */
static cJSON *execute(statemap_t *map, const char *text) {
    cJSON *request = parse(text);
    buf_t json = {0};
    buf_putc(&json, '{');
    stateops_execute(&(stateops_host_t){.map = map, .farm = describe_farm}, request, &json);
    buf_putc(&json, '}');

    cJSON *reply = cJSON_Parse(json.data);
    buf_free(&json);
    cJSON_Delete(request);
    return reply;
}

#define INITIAL "{\"n\":5,\"m\":{\"a\":1,\"b\":2}}"

static const struct {
    const char *request;
    const char *output, *error; /* one of the two */
    bool conflict;
    const char *after; /* the whole map; NULL if it is unchanged */
} cases[] = {
    {.request = "[{`op`:`get`,`key`:`n`}, {`op`:`get`,`key`:`m.b`}]", .output = "5\n2\n"},
    {.request = "[{`op`:`get`,`key`:`x`}]", .error = "there is no key 'x'"},
    {.request = "[{`op`:`list`,`key`:`m`}]", .output = "a\nb\n"},
    {.request = "[{`op`:`list`,`key`:`n`}]", .error = "'n' is not a map; use get"},
    {.request = "[{`op`:`delete`,`key`:`m`}, {`op`:`incr`,`key`:`n`,`value`:-0.5},"
                " {`op`:`incr`,`key`:`new`}]",
     .output = "4.5\n1\n",
     .after = "{\"n\":4.5,\"new\":1}"},
    {.request = "[{`op`:`incr`,`key`:`n`,`value`:1e-30}]",
     .error = "the amount must be a number that can be added to 5"},
    {.request = "[{`op`:`incr`,`key`:`m`}]", .error = "'m' is {\"a\":1,\"b\":2}, not a number"},
    {.request = "[{`op`:`expect`,`key`:`m`,`value`:{`b`:2,`a`:1}}, {`op`:`absent`,`key`:`x`},"
                " {`op`:`set`,`key`:`m`,`value`:0}]",
     .output = "",
     .after = "{\"n\":5,\"m\":0}"},
    {.request = "[{`op`:`delete`,`key`:`m`}, {`op`:`expect`,`key`:`n`,`value`:6}]",
     .error = "'n' is 5, not 6; nothing was changed",
     .conflict = true},
    {.request = "[{`op`:`expect`,`key`:`x`,`value`:6}]",
     .error = "'x' is missing, not 6; nothing was changed",
     .conflict = true},
    {.request = "[{`op`:`absent`,`key`:`n`}]",
     .error = "'n' exists; nothing was changed",
     .conflict = true},
    {.request = "[{`op`:`get`,`key`:`farm`}, {`op`:`get`,`key`:`farm.workers.0`}]",
     .output = "{\"slots\":3}\n\"idle\"\n"},
    {.request = "[{`op`:`get`,`key`:`farm.x.y`}]", .error = "there is no key 'farm.x.y'"},
    {.request = "[{`op`:`incr`,`key`:`farm.slots`}]", .error = "'farm.slots' is read-only"},
    {.request = "[{`op`:`get`,`key`:`m.`}]", .error = "the key 'm.' ends in a dot"},
    {.request = "[{`op`:`swap`}]", .error = "unknown operation"},
    {.request = "{}", .error = "the request is not a list of operations"},
};

TEST_LOOP(a_request_runs_whole_or_not_at_all, COUNT_OF(cases)) {
    void *block = xcalloc(1, BLOCK_BYTES);
    statemap_t *map = statemap_open(block, BLOCK_BYTES, true);
    cJSON_Delete(execute(map, "[{`op`:`set`,`key`:`n`,`value`:5},"
                              " {`op`:`set`,`key`:`m`,`value`:{`a`:1,`b`:2}}]"));

    cJSON *reply = execute(map, cases[_i].request);
    ck_assert_pstr_eq(json_get_string(reply, "output", NULL), cases[_i].output);
    ck_assert_pstr_eq(json_get_string(reply, "error", NULL), cases[_i].error);
    ck_assert_int_eq(cJSON_IsTrue(json_get(reply, "conflict")), cases[_i].conflict);

    buf_t after = {0};
    statemap_get(map, "", &after);
    ck_assert_str_eq(after.data, cases[_i].after ? cases[_i].after : INITIAL);
    buf_free(&after);
    cJSON_Delete(reply);
    statemap_close(map);
    free(block);
}

static bool only_reads(const char *text) {
    cJSON *request = parse(text);
    bool reads = stateops_only_reads(request);
    cJSON_Delete(request);
    return reads;
}

TEST(only_known_operations_that_change_nothing_count_as_reading) {
    ck_assert(only_reads("[{`op`:`get`}, {`op`:`list`}, {`op`:`expect`}, {`op`:`absent`}]"));
    ck_assert(!only_reads("[{`op`:`get`}, {`op`:`set`}]"));
    ck_assert(!only_reads("[{`op`:`delete`}]"));
    ck_assert(!only_reads("[{`op`:`incr`}]"));
    ck_assert(!only_reads("[{`op`:`swap`}]"));
}
