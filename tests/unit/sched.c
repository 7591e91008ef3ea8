/* The scheduler, with a fake transport and a hand-stepped clock. */
#include "sched/sched.h"

#include <math.h>

#include "sched/estimate.h"
#include "unit.h"
#include "util/hash.h"

enum { MAX_JOBS = 200, MAX_ERRORS = 2, SILENCE = 10 };

/* Durations of a job that is queued ahead, and of one that is not. */
static const double SHORT = 0.001;
static const double LONG = 1;

/* tear_down resets these. */
static sched_t *sched;
static job_t jobs[MAX_JOBS];
static int times_handed_back[MAX_JOBS];
static buf_t action_log;

/* Workers that do not join stay absent. */
static void create(int workers, double deadline) {
    sched_config_t config = {
        .workers = workers,
        .kinds = 1,
        .max_errors = MAX_ERRORS,
        .silence = SILENCE,
        .deadline = deadline,
    };
    sched = sched_create(&config);
}

static void add_jobs(int count) {
    for (int i = 0; i < count; i++)
        sched_add(sched, &jobs[i], false);
}

/* Each worker has one slot, and a host to itself. */
static void set_up_with_deadline(int workers, int job_count, double deadline) {
    create(workers, deadline);
    for (int worker = 0; worker < workers; worker++)
        sched_join(sched, worker, 1, worker, false);
    add_jobs(job_count);
}

static void set_up(int workers, int job_count) {
    set_up_with_deadline(workers, job_count, INFINITY);
}

static void tear_down(void) {
    sched_destroy(sched);
    buf_free(&action_log);
    memset(jobs, 0, sizeof jobs);
    memset(times_handed_back, 0, sizeof times_handed_back);
}

static void log_action(const action_t *action) {
    static const char *const verbs[] = {
        [ACTION_SEND] = "send", [ACTION_FINISH] = "finish", [ACTION_DOOM] = "doom",
        [ACTION_DROP] = "drop", [ACTION_LOSE] = "lose",     [ACTION_RETIRE] = "retire",
    };
    if (action_log.len > 0)
        buf_puts(&action_log, ", ");
    buf_puts(&action_log, verbs[action->kind]);
    if (action->job)
        buf_printf(&action_log, " %td", action->job - jobs);
    else
        buf_printf(&action_log, " worker %d", action->worker);
    if (action->kind == ACTION_SEND)
        buf_printf(&action_log, " to %d", action->worker);
}

/* Takes all actions that are due, and returns them as text. */
static const char *actions(void) {
    buf_cut(&action_log, 0);
    action_t action;
    while (sched_next(sched, &action)) {
        log_action(&action);
        if (action.kind == ACTION_FINISH || action.kind == ACTION_DROP)
            times_handed_back[action.job - jobs]++;
    }
    return buf_text(&action_log);
}

/* Each of these reports an event, and returns the actions that follow. */

static const char *succeed(int job, double seconds) {
    sched_result(sched, &jobs[job], RESULT_OK, seconds);
    return actions();
}

static const char *fail_job(int job) {
    sched_result(sched, &jobs[job], RESULT_FAILED, LONG);
    return actions();
}

static const char *lose(int worker) {
    sched_lose(sched, worker);
    return actions();
}

TEST(jobs_go_first_in_first_out_until_time_runs_out) {
    set_up_with_deadline(2, 5, 100);
    ck_assert_str_eq(actions(), "send 0 to 0, send 1 to 1");
    ck_assert_str_eq(succeed(1, 30), "finish 1, send 2 to 1");
    ck_assert_ptr_null(sched_find(sched, 1, jobs[1].dispatch));
    ck_assert(!sched_out_of_time(sched));

    sched_set_time(sched, 71);
    ck_assert_str_eq(succeed(0, 30), "finish 0, drop 3, drop 4");
    ck_assert(sched_out_of_time(sched));
    tear_down();
}

TEST(an_urgent_job_goes_before_those_that_wait) {
    set_up(1, 2);
    sched_add(sched, &jobs[2], true);
    ck_assert_str_eq(actions(), "send 2 to 0");
    tear_down();
}

TEST(a_job_that_is_no_longer_wanted_is_dropped) {
    static const bool dropped = true;
    jobs[0].dropped = &dropped;
    set_up(1, 2);
    ck_assert_str_eq(actions(), "drop 0, send 1 to 0");
    tear_down();
}

TEST(demand_is_the_room_that_no_job_will_fill) {
    set_up(3, 1);
    ck_assert_int_eq(sched_demand(sched), 2);
    ck_assert_str_eq(actions(), "send 0 to 0");
    ck_assert_int_eq(sched_demand(sched), 2);
    sched_stop(sched);
    ck_assert_int_eq(sched_demand(sched), 0);
    tear_down();
}

TEST(short_jobs_are_queued_ahead) {
    set_up(1, 4);
    ck_assert_str_eq(actions(), "send 0 to 0");
    ck_assert_str_eq(succeed(0, SHORT), "finish 0, send 1 to 0, send 2 to 0");
    sched_stop(sched);
    ck_assert_str_eq(actions(), "drop 3");
    tear_down();
}

TEST(long_jobs_are_not_queued_ahead) {
    set_up(1, 4);
    ck_assert_str_eq(actions(), "send 0 to 0");
    ck_assert_str_eq(succeed(0, LONG), "finish 0, send 1 to 0");
    sched_stop(sched);
    ck_assert_str_eq(actions(), "drop 2, drop 3");
    tear_down();
}

TEST(a_silent_worker_loses_its_job_and_its_late_result_is_ignored) {
    set_up(2, 1);
    ck_assert_str_eq(actions(), "send 0 to 0");
    long first_dispatch = jobs[0].dispatch;

    sched_listen(sched, 0.6 * SILENCE);
    sched_heard(sched, 1);
    sched_listen(sched, 0.6 * SILENCE);
    ck_assert_str_eq(actions(), "lose worker 0, send 0 to 1");
    ck_assert_ptr_null(sched_find(sched, 0, first_dispatch));
    ck_assert_int_eq(jobs[0].attempt, 1);
    ck_assert_int_eq(sched_seat(sched, 1).active_rank, 0);
    tear_down();
}

TEST(a_spare_takes_the_place_of_a_lost_worker) {
    create(3, INFINITY);
    sched_join(sched, 0, 1, 0, false);
    sched_join(sched, 1, 1, 0, false);
    sched_join(sched, 2, 1, 0, true);
    add_jobs(3);
    ck_assert_str_eq(actions(), "send 0 to 0, send 1 to 1");

    ck_assert_str_eq(lose(0), "send 0 to 2");
    ck_assert_int_eq(sched_seat(sched, 2).active_rank, 0);
    ck_assert_int_eq(sched_active(sched), 2);
    ck_assert_int_eq(sched_iteration(sched), 1);
    tear_down();
}

TEST(a_job_that_takes_down_three_workers_is_doomed) {
    set_up(4, 1);
    ck_assert_str_eq(actions(), "send 0 to 0");
    ck_assert_str_eq(lose(0), "send 0 to 1");
    ck_assert_str_eq(lose(1), "send 0 to 2");
    ck_assert_str_eq(lose(2), "doom 0, finish 0");
    tear_down();
}

TEST(a_failure_is_held_until_the_plan_is_starved_and_is_retried_elsewhere) {
    jobs[0].retries = 1;
    set_up(2, 1);
    ck_assert_str_eq(actions(), "send 0 to 0");
    ck_assert_str_eq(fail_job(0), "");
    sched_starved(sched);
    ck_assert_str_eq(actions(), "send 0 to 1");
    ck_assert_int_eq(jobs[0].attempt, 2);
    tear_down();
}

TEST(a_success_shows_the_failure_before_it_to_be_the_jobs_own) {
    set_up(2, 3);
    ck_assert_str_eq(actions(), "send 0 to 0, send 1 to 1");
    ck_assert_str_eq(fail_job(0), "send 2 to 0");
    ck_assert_str_eq(succeed(2, LONG), "finish 0, finish 2");
    tear_down();
}

/* Worker 0 fails jobs 0 and 2, and job 2 goes to worker 1 as the trial. */
static void put_worker_0_on_trial(void) {
    set_up(2, 3);
    ck_assert_str_eq(actions(), "send 0 to 0, send 1 to 1");
    ck_assert_str_eq(fail_job(0), "send 2 to 0");
    ck_assert_str_eq(fail_job(2), "");
    ck_assert_str_eq(succeed(1, LONG), "finish 1, send 2 to 1");
}

TEST(a_trial_that_succeeds_retires_the_worker_and_repeats_its_jobs) {
    put_worker_0_on_trial();
    ck_assert_str_eq(succeed(2, LONG), "retire worker 0, finish 2, send 0 to 1");
    ck_assert_int_eq(jobs[0].attempt, 1);
    tear_down();
}

TEST(a_trial_that_fails_clears_the_worker) {
    put_worker_0_on_trial();
    ck_assert_str_eq(fail_job(2), "finish 0, finish 2");
    ck_assert_int_eq(sched_active(sched), 2);
    tear_down();
}

TEST(a_stop_during_a_trial_leaves_the_held_jobs_to_the_next_run) {
    put_worker_0_on_trial();
    sched_stop(sched);
    ck_assert_str_eq(actions(), "drop 0");
    tear_down();
}

TEST(an_estimate_begins_as_the_plain_average) {
    estimate_t estimate = {0};
    estimate_learn(&estimate, 4);
    estimate_learn(&estimate, 2);
    ck_assert_double_eq(estimate.mean, 3);
    ck_assert_double_eq(estimate.least, 2);
    ck_assert_double_eq(estimate_cautious(&estimate), 5);
}

/* Of 256 draws, one kills the worker, and the others are results in these shares. */
static void let_something_happen(int worker, int draw) {
    enum { SUCCESSES = 150, FAILURES = 90 };
    if (draw == 0 && sched_active(sched) > 1) {
        sched_lose(sched, worker);
        return;
    }
    job_t *job = (job_t *)sched_seat(sched, worker).first;
    if (!job)
        return;

    if (draw < SUCCESSES)
        sched_result(sched, job, RESULT_OK, SHORT);
    else if (draw < SUCCESSES + FAILURES)
        sched_result(sched, job, RESULT_FAILED, SHORT);
    else
        sched_result(sched, job, RESULT_RETURNED, SHORT);
}

TEST_LOOP(whatever_happens_every_job_comes_back_once, 40) {
    enum { WORKERS = 5, STEPS = 30000, STOP_AT = 150 };
    bool stops_early = _i % 4 == 0;
    for (int i = 0; i < MAX_JOBS; i++)
        jobs[i].retries = i % 3;
    set_up(WORKERS, MAX_JOBS);

    for (long step = 0; step < STEPS; step++) {
        uint64_t random = hash_word(&step, sizeof step, (uint64_t)_i);
        let_something_happen((int)(random % WORKERS), (int)(random / 256 % 256));
        if (stops_early && step == STOP_AT)
            sched_stop(sched);
        sched_starved(sched);
        actions();
    }

    for (int i = 0; i < MAX_JOBS; i++)
        ck_assert_int_eq(times_handed_back[i], 1);
    tear_down();
}
