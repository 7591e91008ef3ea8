/* The modes whose models do not depend on results, and what search_check refuses. */

#include "search_rig.h"

static void assert_model(const rig_t *rig, long model, double first, double second) {
    ck_assert_double_eq(rig->models[model].values[0].number, first);
    ck_assert_double_eq(rig->models[model].values[1].number, second);
}

static void run_sweep(rig_t *rig, long total) {
    ck_assert(search_is_sweep(rig->project));
    ck_assert_int_eq(search_total(rig->project), total);
    rig_run(rig, rig_failure, total + 1);
    ck_assert_int_eq(rig->count, total);
    ck_assert_int_eq(rig->answer, ASK_DONE);
    ck_assert_str_eq(search_reason(rig->search), "all models are done");
}

TEST(single_proposes_the_start_values) {
    rig_t rig = rig_start("mode: single, parameters: {x: {min: 2, max: 4}, y: 7}");
    run_sweep(&rig, 1);
    assert_model(&rig, 0, 3, 7);
    ck_assert(!search_may_repeat(rig.project));
    rig_clear(&rig);
}

TEST(table_proposes_its_rows) {
    unit_write("rows.csv", "y\n5\n3\n");
    rig_t rig = rig_start("mode: table, file: rows.csv, parameters: {x: 7}");
    run_sweep(&rig, 2);
    assert_model(&rig, 0, 7, 5);
    assert_model(&rig, 1, 7, 3);
    rig_clear(&rig);
}

TEST(a_grid_has_round_values_and_its_last_parameter_changes_fastest) {
    rig_t rig = rig_start("mode: grid, parameters: {x: {min: 0.1, max: 0.38, step: 0.1}, "
                          "y: {min: 1, max: 1000, count: 4, scale: log}}");
    run_sweep(&rig, 12);
    assert_model(&rig, 0, 0.1, 1);
    assert_model(&rig, 1, 0.1, 10);
    assert_model(&rig, 6, 0.2, 100);
    assert_model(&rig, 11, 0.3, 1000);
    ck_assert(!search_may_repeat(rig.project));
    rig_clear(&rig);
}

TEST_LOOP(a_grid_knows_when_it_may_repeat, 2) {
    const char *const ranges[] = {"values: [1, 2, 1]",
                                  "min: 1, max: 4, count: 4, type: integer, scale: log"};
    rig_t rig = rig_start("mode: grid, parameters: {x: {%s}}", ranges[_i]);
    ck_assert(search_may_repeat(rig.project));
    rig_clear(&rig);
}

TEST_LOOP(a_design_fills_every_stratum_after_the_start, 2) {
    enum { STRATA = 16 };
    const char *const samplers[] = {"latin", "sobol"};
    rig_t rig = rig_start("mode: sample, sampler: %s, population: 17, parameters: "
                          "{x: {start: 3, min: 0, max: 16}, y: {min: 0, max: 16}}",
                          samplers[_i]);
    run_sweep(&rig, 1 + STRATA);
    assert_model(&rig, 0, 3, 8);
    for (int axis = 0; axis < 2; axis++) {
        int hits[STRATA] = {0};
        for (long k = 1; k < rig.count; k++)
            hits[(int)rig.models[k].values[axis].number]++;
        for (int stratum = 0; stratum < STRATA; stratum++)
            ck_assert_int_eq(hits[stratum], 1);
    }
    rig_clear(&rig);
}

TEST(a_random_sample_has_no_end_and_gives_each_integer_an_equal_share) {
    rig_t rig = rig_start("mode: sample, sampler: random, "
                          "parameters: {n: {min: 0, max: 2, type: integer}}");
    ck_assert_int_eq(search_total(rig.project), 0);
    rig_run(&rig, rig_failure, 3000);
    int hits[3] = {0};
    for (long k = 0; k < rig.count; k++)
        hits[(int)rig.models[k].values[0].number]++;
    for (int n = 0; n < 3; n++)
        ck_assert_double_eq_tol(hits[n], 1000, 100);
    rig_clear(&rig);
}

static const struct {
    const char *keys; /* of a project that passes */
    const char *mode; /* under which it does not */
    const char *message;
} refusals[] = {
    {"mode: single", "swarn", "did you mean 'swarm'?"},
    {"mode: single", "table", "needs a file of models"},
    {"mode: single", "external", "needs a program"},
    {"mode: single", "sample", "has nothing to vary"},
    {"mode: sample, sampler: latin, parameters: {x: {min: 0, max: 1}}", "swarm",
     "'sampler' is for mode sample, not swarm"},
    {"mode: external, command: [cat], parameters: {x: {start: 1}}", "local",
     "'command' is for mode external, not local"},
    {"mode: local, parameters: {x: {start: 1}}", "cmaes", "needs 'min' and 'max' for 'x'"},
    {"mode: swarm, parameters: {x: {values: [1, 2]}}", "cmaes", "cannot choose among 'values'"},
    {"mode: cmaes, parameters: {x: {min: 0, max: 5, type: integer}}", "local", "an integer"},
    {"mode: cmaes, parameters: {x: {min: 0, max: 5}}", "grid", "needs 'step' or 'count'"},
    {"mode: local, goal: maximize, parameters: {x: {start: 1}}", "least-squares", "nothing else"},
};

TEST_LOOP(a_mode_refuses_what_it_cannot_do, COUNT_OF(refusals)) {
    rig_t rig = rig_start("%s", refusals[_i].keys);
    project_t changed = *rig.project;
    changed.model.mode = refusals[_i].mode;
    ck_assert_int_eq(search_check(&changed, &rig.err), -1);
    ck_assert_msg(strstr(rig.err.text, refusals[_i].message), "%s", rig.err.text);
    rig_clear(&rig);
}
