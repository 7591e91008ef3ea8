#include "dispatch/status.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "dispatch/status_json.h"
#include "util/clock.h"

struct status_view {
    const run_t *run;
    const crew_config_t *crew;
    const members_t *members;
    const ending_t *ending;
    window_t *window;
    tally_t counted; /* as the window has it */
};

status_view_t *status_create(const run_t *run, const crew_config_t *crew, const members_t *members,
                             const ending_t *ending) {
    status_view_t *view = xcalloc(1, sizeof *view);
    *view = (status_view_t){.run = run,
                            .crew = crew,
                            .members = members,
                            .ending = ending,
                            .window = run->rank->state.window};

    const tally_t *first = &run->first;
    int64_t counters[COUNTERS]; /* not zero in a job that has worked for another leader */
    window_counters(view->window, counters);
    window_add(view->window, COUNTER_STARTED,
               first->tasks_ok + first->tasks_failed - first->tasks_reused -
                   counters[COUNTER_STARTED]);
    status_count(view);
    window_progress(view->window);
    return view;
}

void status_destroy(status_view_t *view) {
    free(view);
}

void status_count(status_view_t *view) {
    const totals_t *totals = &view->run->totals;
    const tally_t *now = &totals->study.tally;
    window_add(view->window, COUNTER_SUCCEEDED, now->tasks_ok - view->counted.tasks_ok);
    window_add(view->window, COUNTER_FAILED, now->tasks_failed - view->counted.tasks_failed);
    view->counted = *now;
    window_set_board(view->window, (board_t){.stop = view->ending->cause != CAUSE_NONE,
                                             .best = totals_best(totals),
                                             .best_model = now->best});
}

/* The models that the study will have in the end, or 0 if that is not known. */
static long expected_models(const project_t *project) {
    long total = search_total(project);
    long limit = project->limits.models;
    if (!limit || !total)
        return limit ? limit : total;
    return limit < total ? limit : total;
}

static pace_t pace_of(const status_view_t *view, long slots) {
    const run_t *run = view->run;
    const tally_t *now = &run->totals.study.tally;
    const tally_t *first = &run->first;
    long new_tasks = now->tasks_ok + now->tasks_failed - first->tasks_ok - first->tasks_failed;
    long new_models = 0;
    for (int status = 0; status < MODEL_STATUSES; status++)
        new_models += now->models[status] - first->models[status];

    pace_t pace = {.pid = comm_peer(run->rank->comm, 0)->pid,
                   .elapsed = clock_now() - run->opened_at,
                   .seconds_left = NAN,
                   .expected_models = NAN,
                   .slots = slots,
                   .jobs = members_count_others(view->members)};
    pace.rate = (double)new_tasks / pace.elapsed;
    long expected = expected_models(run->rank->project);
    if (!expected)
        return pace;

    pace.expected_models = (double)expected;
    if (new_models && view->ending->cause == CAUSE_NONE) {
        long models_left = expected - totals_models(&run->totals);
        pace.seconds_left = fmax(0, pace.elapsed * (double)models_left / (double)new_models);
    }
    return pace;
}

static char *counters_json(window_t *window) {
    int64_t counters[COUNTERS];
    window_counters(window, counters);
    return xprintf("{\"started\":%ld,\"succeeded\":%ld,\"failed\":%ld}",
                   (long)counters[COUNTER_STARTED], (long)counters[COUNTER_SUCCEEDED],
                   (long)counters[COUNTER_FAILED]);
}

char *status_describe(status_view_t *view, bool running) {
    const totals_t *totals = &view->run->totals;
    roster_t workers = roster_publish(view->crew);
    members_add_roster(view->members, &workers);
    pace_t pace = pace_of(view, workers.slots);
    char *counters = counters_json(view->window);
    buf_t errors = {0};
    for (int i = 0; i < totals->error_count && i < STATUS_ERRORS; i++)
        status_json_error(&errors, totals->errors[i].count, totals->errors[i].text,
                          totals->errors[i].example);

    status_t status = {.state = STATUS_RUNNING,
                       .study = &totals->study,
                       .running = workers.running,
                       .pace = &pace,
                       .counters = counters,
                       .errors = buf_text(&errors),
                       .workers = buf_text(&workers.json)};
    status.is_unranked = !status_ranks_models(totals->project);
    if (!running)
        status.state = totals->study.complete ? STATUS_COMPLETE : STATUS_STOPPED;
    if (view->ending->cause != CAUSE_NONE)
        status.reason = view->ending->reason.text;
    if (totals->best_json.len)
        status.best = totals->best_json.data;

    buf_t out = {0};
    status_json(&status, &out);
    buf_free(&workers.json);
    buf_free(&errors);
    free(counters);
    return buf_take(&out);
}
