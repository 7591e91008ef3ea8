/* The scheduler, with a fake transport and a hand-stepped clock. */
#include "sched/sched.h"

#include "unit.h"
#include "util/hash.h"

enum { JOBS = 200, WORKERS = 5 };

typedef struct {
    sched_t *sched;
    job_t jobs[JOBS];
    int returned[JOBS];
    char log[4096];
} rig_t;

static void rig_up(rig_t *r, int workers, int jobs, double deadline) {
    *r = (rig_t){
        .sched = sched_create(&(sched_config_t){
            .workers = workers, .kinds = 1, .max_errors = 2, .silence = 10, .deadline = deadline})};
    for (int i = 0; i < workers; i++)
        sched_join(r->sched, i, 1, i, false);
    for (int i = 0; i < jobs; i++)
        sched_add(r->sched, &r->jobs[i], false);
}

/* The actions as text: a letter, the job, and for a send ">" and the worker. */
static const char *actions(rig_t *r) {
    size_t used = 0;
    *r->log = '\0';
    for (action_t a; sched_next(r->sched, &a);) {
        long index = a.job ? a.job - r->jobs : a.worker;
        r->returned[index] += a.kind == ACTION_FINISH || a.kind == ACTION_DROP;
        used += (size_t)snprintf(r->log + used, sizeof r->log - used,
                                 a.kind == ACTION_SEND ? "%c%ld>%d " : "%c%ld ", "SFXDLR"[a.kind],
                                 index, a.worker);
    }
    return r->log;
}

static void answer(rig_t *r, int job, result_kind_t kind, double seconds, const char *expected) {
    sched_result(r->sched, &r->jobs[job], kind, seconds);
    ck_assert_str_eq(actions(r), expected);
}

TEST(first_in_first_out_until_time_runs_out) {
    rig_t r;
    rig_up(&r, 2, 5, 100);
    ck_assert_str_eq(actions(&r), "S0>0 S1>1 ");
    answer(&r, 1, RESULT_OK, 30, "F1 S2>1 ");
    ck_assert_ptr_null(sched_find(r.sched, 1, r.jobs[1].dispatch));
    sched_set_time(r.sched, 71);
    answer(&r, 0, RESULT_OK, 30, "F0 D3 D4 ");
    ck_assert(sched_out_of_time(r.sched));
    sched_destroy(r.sched);
}

TEST(a_silent_worker_loses_its_job_and_its_late_result_is_ignored) {
    rig_t r;
    rig_up(&r, 2, 1, 1e9);
    actions(&r);
    long dispatch = r.jobs[0].dispatch;
    sched_listen(r.sched, 6);
    sched_heard(r.sched, 1);
    sched_listen(r.sched, 6);
    ck_assert_str_eq(actions(&r), "L0 S0>1 ");
    ck_assert(!sched_find(r.sched, 0, dispatch) && r.jobs[0].attempt == 1 &&
              sched_seat(r.sched, 1).active_rank == 0);
    sched_destroy(r.sched);
}

TEST_LOOP(a_witness_decides_whether_the_worker_or_the_jobs_are_at_fault, 2) {
    rig_t r;
    rig_up(&r, 2, 3, 1e9);
    actions(&r);
    answer(&r, 0, RESULT_FAILED, 1, "S2>0 ");
    answer(&r, 2, RESULT_FAILED, 1, "");
    answer(&r, 1, RESULT_OK, 1, "F1 S2>1 ");
    answer(&r, 2, _i ? RESULT_OK : RESULT_FAILED, 1, _i ? "R0 F2 S0>1 " : "F0 F2 ");
    sched_destroy(r.sched);
}

TEST_LOOP(only_short_jobs_are_queued_ahead, 2) {
    rig_t r;
    rig_up(&r, 1, 9, 1e9);
    actions(&r);
    answer(&r, 0, RESULT_OK, _i ? 0.001 : 1, _i ? "F0 S1>0 S2>0 " : "F0 S1>0 ");
    sched_stop(r.sched);
    ck_assert_ptr_null(strchr(actions(&r), 'S'));
    sched_destroy(r.sched);
}

TEST_LOOP(whatever_happens_every_job_comes_back_once, 40) {
    rig_t r;
    rig_up(&r, WORKERS, JOBS, 1e9);
    for (int i = 0; i < JOBS; i++)
        r.jobs[i].retries = i % 3;
    for (long step = 0; step < 30000; step++) {
        uint64_t random = hash_word(&step, sizeof step, (uint64_t)_i);
        int worker = (int)(random % WORKERS), luck = (int)(random >> 8 & 255);
        job_t *job = (job_t *)sched_seat(r.sched, worker).first;
        if (luck == 0 && sched_active(r.sched) > 1)
            sched_lose(r.sched, worker);
        else if (job)
            sched_result(r.sched, job,
                         luck < 150   ? RESULT_OK
                         : luck < 240 ? RESULT_FAILED
                                      : RESULT_RETURNED,
                         0.002);
        if (_i % 4 == 0 && step == 150)
            sched_stop(r.sched);
        sched_starved(r.sched);
        actions(&r);
    }
    for (int i = 0; i < JOBS; i++)
        ck_assert_int_eq(r.returned[i], 1);
    sched_destroy(r.sched);
}
