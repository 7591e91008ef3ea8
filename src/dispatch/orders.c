#include "dispatch/orders.h"

#include <math.h>

#include "study/brief.h"
#include "util/clock.h"

/* A task that began within this share of a run's time, or these seconds, has had all of it. */
static const double MISSED_SHARE = 0.05, MISSED_SECONDS = 0.75;

void orders_clear(orders_t *orders) {
    buf_free(&orders->task_json);
}

work_message_t orders_write(orders_t *orders, const job_t *job) {
    const work_t *work = work_of_job(job);
    buf_cut(&orders->task_json, 0);
    brief_work_json(work, &orders->task_json);
    return (work_message_t){.dispatch = job->dispatch,
                            .kind = work->kind,
                            .step = work->step,
                            .list = work->list,
                            .last_error = work->job.attempt > 1 ? work->result.error : NULL,
                            .task = {orders->task_json.data, orders->task_json.len}};
}

work_message_t orders_give(orders_t *orders, const job_t *job) {
    const work_t *work = work_of_job(job);
    if (job->is_copy)
        observer_note(orders->run->observer, NOTE_DETAIL,
                      "task %s is overdue on rank %d; rank %d starts a copy",
                      id_text(work->node->id).text, work->job.worker, job->worker);
    plan_note_attempt(orders->run->plan, work);
    orders->has_worked = true;
    return orders_write(orders, job);
}

static void refuse(run_t *run, work_t *work) {
    err_t why;
    requests_explain(run->rank, work, &why);
    result_fail(&work->result, "%s", why.text);
    totals_warn(&run->totals, work->node->id, why.text);
}

void orders_act(orders_t *orders, const action_t *action) {
    work_t *work = (work_t *)action->job;
    if (action->kind == ACTION_FINISH)
        plan_finish(orders->run->plan, work);
    else if (action->kind == ACTION_DROP)
        plan_drop(orders->run->plan, work);
    else if (action->kind == ACTION_DOOM)
        result_fail(&work->result, CREW_DOOM, MAX_LOSSES);
    else
        refuse(orders->run, work);
}

static void log_attempt(const run_t *run, const work_t *work, int rank) {
    const result_t *result = &work->result;
    observer_note(run->observer, NOTE_DETAIL, "%s %s, attempt %d on rank %d, %s: %s",
                  work->kind == WORK_STEP ? "step" : "task", id_text(work->node->id).text,
                  work->job.attempt, rank, duration_text(result->seconds).text,
                  result->error ? result->error : "ok");
}

/* A task that has had nearly all of a run would fare no better in the next. */
static void warn_if_too_long(run_t *run, const work_t *work) {
    double missed = work->job.holding.since - run->shift.began;
    if (work->job.can_continue || clock_now() < run->shift.deadline ||
        missed > fmax(MISSED_SECONDS, MISSED_SHARE * (run->shift.deadline - run->shift.began)))
        return;
    totals_warn(&run->totals, work->node->id,
                "it ran from the start of the run until the time limit killed it, and starts from "
                "nothing next time, so it can never finish; give its program a 'checkpoint', or "
                "raise the limit");
}

static void take_result(void *context, job_t *job, int rank, result_message_t *message) {
    orders_t *orders = context;
    work_t *work = (work_t *)job;
    if (message->end == ATTEMPT_INTERRUPTED)
        warn_if_too_long(orders->run, work);
    if (message->end != ATTEMPT_DONE && message->result.started > 0 && work_is_cancelled(work))
        plan_note_cancelled(orders->run->plan, work, &message->result);
    if (message->end != ATTEMPT_DONE)
        return;
    result_clear(&work->result);
    work->result = message->result;
    message->result = (result_t){0};

    if (work->result.error || orders->run->observer->verbose)
        log_attempt(orders->run, work, rank);
    if (!work->result.error)
        requests_note_use(&orders->thrift, work);
}

static work_message_t give(void *orders, const job_t *job) {
    return orders_give(orders, job);
}

static bool id_of(const job_t *job, task_id_t *id) {
    const work_t *work = work_of_job(job);
    if (work)
        *id = work->node->id;
    return work != NULL;
}

crew_owner_t orders_as_owner(orders_t *orders) {
    return (crew_owner_t){orders, give, take_result, id_of};
}
