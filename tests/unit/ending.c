#include "dispatch/ending.h"
#include "unit.h"

TEST(a_stop_drains_and_a_kill_goes_further) {
    ending_t ending = {0};
    ending_change_t change = ending_stop(&ending, CAUSE_STOPPED, LET_TASKS_FINISH, "asked");
    ck_assert(change.new_phase && change.new_reason);
    ck_assert_int_eq(ending.phase, PHASE_DRAINING);

    change = ending_stop(&ending, CAUSE_STOPPED, KILL_TASKS, "out of time");
    ck_assert(change.new_phase && !change.new_reason);
    ck_assert_int_eq(ending.phase, PHASE_KILLING);
    ck_assert_str_eq(ending.reason.text, "asked");
}

TEST(a_weightier_cause_replaces_the_reason_but_never_undoes_a_kill) {
    ending_t ending = {0};
    ending_stop(&ending, CAUSE_INTERRUPTED, KILL_TASKS, "SIGINT");
    ending_change_t change = ending_stop(&ending, CAUSE_ERROR, LET_TASKS_FINISH, "disk");
    ck_assert(change.new_reason && !change.new_phase);
    ck_assert_int_eq(ending.phase, PHASE_KILLING);

    ending_stop(&ending, CAUSE_DONE, LET_TASKS_FINISH, "done");
    ck_assert_int_eq(ending.cause, CAUSE_ERROR);
    ck_assert_str_eq(ending.reason.text, "disk");
}

TEST(once_closed_only_a_failure_changes_the_ending) {
    ending_t ending = {0};
    ending_stop(&ending, CAUSE_DONE, LET_TASKS_FINISH, "done");
    ending_close(&ending);
    ending_change_t change = ending_stop(&ending, CAUSE_INTERRUPTED, KILL_TASKS, "late");
    ck_assert(!change.new_reason && !change.new_phase);
    ck_assert(ending_is_complete(&ending));

    ending_fail(&ending, "the last commit failed");
    ck_assert(!ending_is_complete(&ending));
    ck_assert_str_eq(ending.reason.text, "the last commit failed");
}

static const struct {
    cause_t cause;
    long ok, failed, skipped;
    bool sweep, complete;
    int code;
} outcomes[] = {
    {CAUSE_STOPPED, 0, 5, 0, true, false, 0}, {CAUSE_LIMIT, 3, 0, 0, true, true, 0},
    {CAUSE_DONE, 3, 0, 1, true, true, 0},     {CAUSE_DONE, 3, 1, 0, true, true, 1},
    {CAUSE_DONE, 3, 1, 0, false, true, 0},    {CAUSE_DONE, 0, 0, 2, false, true, 1},
    {CAUSE_GAVE_UP, 3, 0, 0, false, true, 1}, {CAUSE_INTERRUPTED, 3, 0, 0, true, false, 130},
    {CAUSE_ERROR, 3, 0, 0, true, false, 1},
};

TEST_LOOP(the_cause_and_the_models_give_the_exit_code, COUNT_OF(outcomes)) {
    ending_t ending = {.cause = outcomes[_i].cause};
    tally_t tally = {.models = {outcomes[_i].ok, outcomes[_i].failed, outcomes[_i].skipped}};
    ck_assert_int_eq(ending_exit_code(&ending, &tally, outcomes[_i].sweep), outcomes[_i].code);
    ck_assert_int_eq(ending_is_complete(&ending), outcomes[_i].complete);
}
