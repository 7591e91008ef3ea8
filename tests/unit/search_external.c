/* Mode external, against a script that answers from a list and notes what it hears. */
#include <stdlib.h>

#include "search_rig.h"
#include "util/files.h"

#define PROPOSE(x) "{\"parameters\": {\"x\": " #x ", \"m\": \"b\"}}\n"
#define WAIT "{\"wait\": true}\n"
#define DONE "{\"done\": true}\n"

static rig_t start_with(const char *keys, const char *answers) {
    unit_write("answers", answers);
    unit_write("search.sh", "while read -r line; do\n"
                            "    echo \"$line\" >>heard\n"
                            "    case $line in *'\"ask\"'*)\n"
                            "        read -r answer <&3 || exit\n"
                            "        echo 'let me see'\n"
                            "        echo \"$answer\"\n"
                            "    esac\n"
                            "done 3<answers\n");
    return rig_start("mode: external, command: [sh, search.sh], %s, parameters: "
                     "{x: {min: 0, max: 8, type: integer}, m: {values: [a, b]}, c: 5}",
                     keys);
}

static outcome_t twice_x_unless_3(const value_t *values) {
    if (values[0].number == 3)
        return rig_failure(values);
    return (outcome_t){.objective = 2 * values[0].number};
}

TEST_LOOP(the_program_hears_the_same_in_any_order_of_telling, 2) {
    rig_t rig =
        start_with("seed: 9, population: 2, goal: maximize", PROPOSE(1) PROPOSE(3) PROPOSE(8) DONE);
    rig.newest_first = _i == 1;
    rig_run(&rig, twice_x_unless_3, 10);
    ck_assert_int_eq(rig.answer, ASK_DONE);
    ck_assert_str_eq(search_reason(rig.search), "the search program is done");
    ck_assert_int_eq(rig.count, 3);
    ck_assert_double_eq(rig.models[2].values[0].number, 8);
    ck_assert_str_eq(rig.models[2].values[1].text, "b");
    ck_assert_double_eq(rig.models[2].values[2].number, 5);
    rig_clear(&rig);

    char *path = path_join(unit_dir(), "heard");
    buf_t heard = {0};
    err_t err;
    ck_assert_int_eq(file_read(path, 4096, &heard, &err), 0);
    ck_assert_str_eq(
        buf_text(&heard),
        "{\"type\":\"start\",\"version\":1,\"seed\":9,\"population\":2,\"goal\":\"maximize\","
        "\"parameters\":{"
        "\"x\":{\"start\":4,\"type\":\"integer\",\"min\":0,\"max\":8,\"scale\":\"linear\"},"
        "\"m\":{\"start\":\"a\",\"type\":\"choice\",\"values\":[\"a\",\"b\"]}}}\n"
        "{\"type\":\"ask\",\"model\":0}\n"
        "{\"type\":\"ask\",\"model\":1}\n"
        "{\"type\":\"tell\",\"model\":0,\"objective\":2}\n"
        "{\"type\":\"ask\",\"model\":2}\n"
        "{\"type\":\"tell\",\"model\":1,\"objective\":null}\n"
        "{\"type\":\"ask\",\"model\":3}\n"
        "{\"type\":\"tell\",\"model\":2,\"objective\":16}\n");
    buf_free(&heard);
    free(path);
}

TEST(a_waiting_program_is_asked_again_only_after_a_result) {
    rig_t rig = start_with("population: 4", PROPOSE(1) WAIT PROPOSE(2));
    ck_assert_int_eq(rig_ask(&rig), ASK_MODEL);
    ck_assert_int_eq(rig_ask(&rig), ASK_WAIT);
    ck_assert_int_eq(rig_ask(&rig), ASK_WAIT);
    search_tell(rig.search, 0, &(outcome_t){.objective = 1});
    ck_assert_int_eq(rig_ask(&rig), ASK_MODEL);
    ck_assert_double_eq(rig.models[1].values[0].number, 2);
    rig_clear(&rig);
}

static const struct {
    const char *answers, *message;
} faults[] = {
    {PROPOSE(9), "no value for 'x', or one that the parameter cannot take"},
    {PROPOSE(1.5), "no value for 'x', or one that the parameter cannot take"},
    {"{\"parameters\": {\"x\": 1, \"m\": \"z\"}}\n", "no value for 'm'"},
    {WAIT, "it waits, but no model is running"},
    {"{}\n", "none of 'parameters', 'wait' and 'done'"},
    {"{oops\n", "the search program sh failed"},
    {"", "it ended without answering"},
};

TEST_LOOP(a_bad_answer_is_an_error, COUNT_OF(faults)) {
    rig_t rig = start_with("population: 4", faults[_i].answers);
    ck_assert_int_eq(rig_ask(&rig), ASK_ERROR);
    ck_assert_msg(strstr(rig.err.text, faults[_i].message), "%s", rig.err.text);
    rig_clear(&rig);
}
