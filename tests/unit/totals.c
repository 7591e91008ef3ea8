/* A study's running account: counts, best models and commonest errors. */
#include <math.h>

#include "fake_run.h"
#include "unit.h"

#define SWEEP(settings)                                                                            \
    "model: {mode: grid, parameters: {x: {values: [1, 2, 3, 4]}}" settings "}\n" FAKE_CALCULATOR
#define KEEP_TWO_BEST "keep: {best: 2, files: {logs: {match: [stdout], for: best}}}\n"

static fake_run_t *begin(const char *yaml) {
    return fake_run_begin(yaml, (fake_options_t){.slots = 4});
}

static void enter_model(fake_run_t *run, long model, double objective) {
    model_record_t record = {
        .model = model,
        .status = MODEL_OK,
        .objective = objective,
        .parameters = "{}",
        .values = "{}",
        .scans = "{}",
    };
    totals_model(&run->totals, &record);
}

TEST(the_lowest_objective_is_best_and_the_earlier_model_wins_a_tie) {
    fake_run_t *run = begin(SWEEP(""));
    ck_assert(isnan(totals_best(&run->totals)));
    enter_model(run, 0, NAN);
    ck_assert_int_eq(run->tally->best, -1);

    enter_model(run, 2, 5);
    enter_model(run, 1, 5);
    enter_model(run, 3, 6);
    ck_assert_int_eq(run->tally->best, 1);
    ck_assert_double_eq(totals_best(&run->totals), 5);
    ck_assert_int_eq(totals_models(&run->totals), 4);
    fake_run_end(run);
}

TEST(the_goal_decides_what_is_best_and_what_is_on_target) {
    fake_run_t *run = begin(SWEEP(", goal: maximize") "limits: {target: 6}");
    ck_assert(!totals_on_target(&run->totals));
    enter_model(run, 0, 5);
    ck_assert(!totals_on_target(&run->totals));
    enter_model(run, 1, 6);
    ck_assert(totals_on_target(&run->totals));
    ck_assert_int_eq(run->tally->best, 1);
    fake_run_end(run);
}

TEST(a_model_that_drops_out_of_the_best_is_evicted) {
    fake_run_t *run = begin(SWEEP("") KEEP_TWO_BEST);
    enter_model(run, 0, 5);
    enter_model(run, 1, 7);
    enter_model(run, 2, 9);
    enter_model(run, 3, 6);
    ck_assert_str_eq(fake_run_errands(run),
                     "end best 0, end best 1, end model 2, end best 3, evict 1");
    ck_assert(totals_is_best(&run->totals, 3));
    ck_assert(!totals_is_best(&run->totals, 1));
    fake_run_end(run);
}

TEST(the_next_run_knows_the_best_models) {
    fake_run_t *run = begin(SWEEP("") KEEP_TWO_BEST);
    enter_model(run, 0, 7);
    enter_model(run, 1, 9);
    enter_model(run, 2, 5);
    fake_run_end(run);

    run = begin(SWEEP("") KEEP_TWO_BEST);
    ck_assert_double_eq(totals_best(&run->totals), 5);
    enter_model(run, 3, 6);
    ck_assert_str_eq(fake_run_errands(run), "end best 3, evict 0");
    fake_run_end(run);
}

static void check_errors(const totals_t *totals) {
    ck_assert_int_eq(totals->study.tally.tasks_failed, 3);
    ck_assert_int_eq(totals->error_count, 2);
    ck_assert_str_eq(totals->errors[0].text, "common");
    ck_assert_int_eq(totals->errors[0].count, 2);
    ck_assert_str_eq(totals->errors[1].text, "rare");
    ck_assert_int_eq(totals->errors[1].example.at[LEVEL_MODEL], 1);
}

TEST(the_commonest_error_comes_first_also_in_the_next_run) {
    fake_run_t *run = begin(SWEEP(""));
    fake_run_advance(run);
    fake_run_fail(run, "task 1.0.0.0.0", "rare");
    fake_run_fail(run, "task 2.0.0.0.0", "common");
    fake_run_fail(run, "task 3.0.0.0.0", "common");
    check_errors(&run->totals);
    ck_assert_int_eq(run->totals.failures, 3);
    fake_run_end(run);

    run = begin(SWEEP(""));
    check_errors(&run->totals);
    ck_assert_int_eq(run->totals.failures, 0);
    fake_run_end(run);
}

TEST(errors_beyond_the_table_count_only_as_failures) {
    fake_run_t *run = begin(SWEEP(""));
    for (long model = 0; model <= TOTALS_ERRORS; model++) {
        result_t result = {0};
        result_fail(&result, "error %ld", model);
        totals_task(&run->totals, &(task_record_t){.id = {{model}}, .result = &result});
        result_clear(&result);
    }
    ck_assert_int_eq(run->totals.error_count, TOTALS_ERRORS);
    ck_assert_int_eq(run->tally->tasks_failed, TOTALS_ERRORS + 1);
    fake_run_end(run);
}

TEST(a_forgotten_task_leaves_the_counts) {
    fake_run_t *run = begin(SWEEP(""));
    result_t success = {0};
    task_record_t task = {.reused = true, .result = &success};
    totals_task(&run->totals, &task);
    ck_assert_int_eq(run->tally->tasks_ok, 1);
    ck_assert_int_eq(run->tally->tasks_reused, 1);

    totals_forget_task(&run->totals, &task);
    ck_assert_int_eq(run->tally->tasks_ok, 0);
    ck_assert_int_eq(run->tally->tasks_reused, 0);
    fake_run_end(run);
}
