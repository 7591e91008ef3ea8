/* The beginning and the end of a run on rank 0. */
#include "dispatch/run.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "comm/protocol.h"
#include "dispatch/time_limit.h"
#include "study/study.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/signals.h"
#include "util/text.h"

static void store_state_change(void *dispatcher, const char *key, const char *json) {
    dispatcher_t *d = dispatcher;
    store_put_state(d->store, d->totals.study.id, key, json);
}

typedef struct {
    statemap_t *map;
    err_t *err;
    long count;
} restore_t;

static int restore_entry(void *context, const char *key, const char *text) {
    restore_t *r = context;
    cJSON *value = json_parse(text, strlen(text), r->err);
    /* The entry with an empty key only records that the map was seeded. */
    int rc = !value ? -1 : *key ? statemap_set(r->map, key, value, r->err) : 0;
    statemap_commit(r->map, NULL, NULL);
    cJSON_Delete(value);
    r->count++;
    return rc;
}

static int load_state(dispatcher_t *d, err_t *err) {
    state_t *state = &d->rank->state;
    restore_t restore = {state->map, err, 0};
    state->changed = store_state_change;
    state->context = d;
    if (store_each_state(d->store, d->totals.study.id, restore_entry, &restore, err) < 0)
        return -1;
    if (restore.count)
        return 0;
    cJSON *seed = json_parse(d->project->state, strlen(d->project->state), err);
    int rc = 0;
    JSON_EACH (item, seed)
        rc = rc < 0 ? rc : statemap_set(state->map, item->string, item, err);
    cJSON_Delete(seed);
    if (rc < 0)
        return -1;
    store_state_change(d, "", "{}");
    statemap_commit(state->map, store_state_change, d);
    return 0;
}

static void advise(dispatcher_t *d, long slots) {
    const project_t *p = d->project;
    strings_t advice = {0};
    double tasks = 0;
    placement_advise(p, d->rank->comm, d->rank->placement, &advice);
    for (int i = 0; i < advice.count; i++)
        run_note(d, NOTE_WARNING, "%s", advice.items[i]);
    strings_free(&advice);
    if (p->scans[0].calculator->in_project && keep_has_file_rules(&d->totals.dirs))
        run_note(d, NOTE_WARNING,
                 "with directory: project, keep takes only stdout and stderr; other files stay "
                 "where they "
                 "are written");
    for (int i = 0; i < p->scan_count; i++)
        tasks += (double)cut_branches(&p->scans[i]) * (p->scans[i].region.node ? (double)slots : 1);
    tasks *= (double)search_width(p);
    bool steady = streq(p->model.mode, "swarm") || streq(p->model.mode, "genetic"),
         fixed = streq(p->model.mode, "local") || streq(p->model.mode, "least-squares");
    if (!search_is_sweep(p) && tasks < (double)slots && (p->model.reproducible || !steady))
        run_note(d, NOTE_WARNING, "the search's population of %ld cannot fill %ld slots; %s%s",
                 search_width(p), slots,
                 fixed ? "cut scans into regions, or use fewer ranks" : "raise model.population",
                 steady ? ", or set model.reproducible: false" : "");
}

static void introduce(dispatcher_t *d, const buf_t *news, long slots, time_limit_t limit) {
    const totals_t *l = &d->totals;
    if (news->len)
        run_note(d, NOTE_INFO, "%s", news->data);
    run_note(d, NOTE_INFO, "%s, study %ld: mode %s on %d %s with %ld %s", d->project->name,
             l->study.id, d->project->model.mode, d->size, d->size == 1 ? "rank" : "ranks", slots,
             slots == 1 ? "slot" : "slots");
    if (totals_models(l) || l->study.tally.tasks_ok)
        run_note(d, NOTE_INFO, "resuming after %ld models and %ld tasks", totals_models(l),
                 l->study.tally.tasks_ok + l->study.tally.tasks_failed);
    if (limit.from_batch_job)
        run_note(d, NOTE_INFO, "the batch job leaves %s for tasks",
                 duration_text(limit.seconds).text);
    advise(d, slots);
}

static bool was_finished(void *d, long model) {
    return replay_was_finished(((dispatcher_t *)d)->replay, model);
}

static bool is_best(void *d, long model) {
    return totals_is_best(&((dispatcher_t *)d)->totals, model);
}

void run_store_ending(dispatcher_t *d) {
    study_t *study = &d->totals.study;
    /* A run that finds nothing to add must not undo a finished study, or its fit. */
    if (d->was_complete && d->ending != ENDING_DONE && d->ending != ENDING_GAVE_UP)
        return;
    study->complete = d->ending >= ENDING_LIMIT && d->ending <= ENDING_GAVE_UP;
    study->limits =
        d->ending == ENDING_LIMIT ? arena_own(&study->arena, study_limits(d->project)) : "";
    study->reason = d->ending ? d->reason.text : "";
    study->fit = study->complete
                     ? arena_own(&study->arena, xstrdup(search_fit(replay_search(d->replay))))
                     : "";
    store_put_ending(d->store, study);
}

static bool must_stop_early(void *dispatcher, err_t *why) {
    dispatcher_t *d = dispatcher;
    requests_t requests = control_read(d->rank->out_dir, comm_token(d->rank->comm));
    int number = signals_waiting();
    free(requests.lost);
    if (!number && !requests.stop && !requests.stop_now && !path_exists(d->finish_file) &&
        clock_now() < d->deadline)
        return false;
    d->early_code = number == SIGINT || requests.stop_now ? EXIT_INTERRUPTED : 0;
    err_set(why,
            "stopped while the external search was hearing the stored models again; work remains");
    return true;
}

/* Tasks that run at once in one directory would read each other's output. */
static int check_outputs(dispatcher_t *d, long slots, err_t *err) {
    const project_t *p = d->project;
    for (const scan_t *scan = p->scans; slots > 1 && scan < p->scans + p->scan_count; scan++) {
        const program_t *c = scan->calculator;
        bool alone = search_total(p) == 1 && cut_branches(scan) == 1 && !scan->region.node;
        for (const scan_t *other = p->scans; other < scan && c->output.file; other++)
            alone &= !other->calculator->in_project || !other->calculator->output.file ||
                     !streq(template_source(other->calculator->output.file),
                            template_source(c->output.file));
        if (!c->in_project || !c->output.file || template_expr_count(c->output.file) || alone)
            continue;
        d->early_code = EXIT_USAGE;
        return location_fail(
            ynode_get(c->node, "output")->location, err,
            "%ld tasks at once would all write %s in the project's directory; put {{ id }} in "
            "its name, or write directory: scratch",
            slots, template_source(c->output.file));
    }
    return 0;
}

static int open_study(dispatcher_t *d, err_t *err) {
    const rank_t *r = d->rank;
    const project_t *p = d->project;
    time_limit_t limit = time_limit(p);
    study_request_t request = {r->out_dir,
                               d->observer->fresh,
                               d->observer->retry_failed,
                               placement_slots(r->placement, d->size),
                               {must_stop_early, d}};
    buf_t news = {0};
    d->deadline = d->began + limit.seconds;
    d->sched = sched_create(&(sched_config_t){d->size, plan_kinds(p), p->workers.max_errors,
                                              p->workers.silence, d->deadline});
    for (int rank = 0; rank < d->size; rank++)
        sched_join(d->sched, rank, r->placement[rank].slots, comm_peer(r->comm, rank)->node,
                   r->placement[rank].spare);
    if ((d->store = store_open(r->out_dir, true, err)) &&
        (d->replay = study_begin(&d->totals, p, d->store, &request, &news, err)))
        introduce(d, &news, request.slots, limit);
    buf_free(&news);
    return d->replay && load_state(d, err) == 0 &&
                   (d->plan = plan_create(&d->totals, d->replay, d->sched, err))
               ? 0
               : -1;
}

static int begin(dispatcher_t *d, err_t *err) {
    rank_t *r = d->rank;
    if (check_outputs(d, placement_slots(r->placement, d->size), err) < 0 ||
        !(d->lease = lease_take(r->out_dir, err)))
        return -1;
    control_reset(r->out_dir);
    d->observer->begun(d->observer->context, r->out_dir);
    if (open_study(d, err) < 0)
        return -1;
    keep_tidy(&d->totals.dirs, was_finished, is_best, d);
    d->was_complete = study_is_complete(&d->totals.study, d->project);
    d->observer->chosen(d->observer->context, r->out_dir, &d->totals.study);
    run_store_ending(d);
    d->first = d->totals.study.tally;
    d->running = true;
    window_add(r->state.window, COUNTER_STARTED,
               d->first.tasks_ok + d->first.tasks_failed - d->first.tasks_reused);
    status_count(d);
    window_progress(r->state.window);
    char *status = status_describe(d);
    int rc = control_write_status(r->out_dir, status, err);
    free(status);
    if (rc < 0 || totals_flush(&d->totals, err) < 0 ||
        store_start(d->store, plan_needs_lookups(d->plan), err) < 0)
        return -1;
    return (d->disk_thread =
                disk_thread_start(&d->totals.dirs, d->finish_file, comm_token(r->comm), err))
               ? 0
               : -1;
}

dispatcher_t *dispatcher_create(rank_t *r, const farm_observer_t *observer) {
    dispatcher_t *d = xcalloc(1, sizeof *d);
    size_t size = (size_t)comm_size(r->comm);
    err_t err;
    *d = (dispatcher_t){.rank = r,
                        .project = r->project,
                        .observer = observer,
                        .size = (int)size,
                        .contacts = xcalloc(size, sizeof(contact_t)),
                        .addressed = xcalloc(size, sizeof(int)),
                        .finish_file = path_absolute(r->project->limits.finish_file),
                        .began = clock_now(),
                        .total = search_total(r->project),
                        .early_code = EXIT_FAILED,
                        .iteration = -1};
    if (begin(d, &err) < 0) {
        d->running = false;
        d->ending = ENDING_ERROR;
        run_note(d, NOTE_ERROR, "%s", err.text);
    } else if (path_exists(d->finish_file))
        run_stop(d, ENDING_STOPPED, false,
                 "the finish file %s exists, so nothing was started; remove it to go on",
                 d->finish_file);
    d->totals.errands = (errand_sink_t){disk_thread_errand, d->disk_thread};
    for (int rank = 0; d->running && rank < d->size; rank++) {
        message_begin(run_outbox(d, rank), "start");
        json_put_long(run_outbox(d, rank), "study", d->totals.study.id);
        message_end(run_outbox(d, rank));
    }
    d->ticked = d->published = clock_now();
    return d;
}

static int exit_code(const dispatcher_t *d) {
    const tally_t *t = &d->totals.study.tally;
    if (d->ending == ENDING_INTERRUPTED)
        return EXIT_INTERRUPTED;
    if (d->ending == ENDING_STOPPED)
        return 0;
    bool spoilt = (search_is_sweep(d->project) && t->models[MODEL_FAILED]) ||
                  (t->models[MODEL_OK] == 0 && totals_models(&d->totals));
    return d->ending >= ENDING_GAVE_UP || spoilt ? EXIT_FAILED : 0;
}

static void close_store(dispatcher_t *d) {
    err_t err;
    run_store_ending(d);
    int rc = totals_flush(&d->totals, &err) < 0 ? -1 : store_stop(d->store, &err);
    if (rc > 0)
        run_note(d, NOTE_WARNING,
                 "another program is holding results.sqlite, so the newest results are in "
                 "results.pending; "
                 "taskfarm reads both, and the next run joins them");
    if (rc >= 0)
        return;
    d->store_failed = true;
    d->ending = ENDING_ERROR;
    d->reason = err;
    d->totals.study.complete = false;
}

static int conclude(dispatcher_t *d) {
    err_t err;
    close_store(d);
    disk_thread_stop(d->disk_thread);
    keep_tidy(&d->totals.dirs, was_finished, is_best, d);
    d->running = false;
    status_count(d);
    window_settle(d->rank->state.window);
    char *text = status_describe(d);
    cJSON *status = json_parse(text, strlen(text), &err);
    control_write_status(d->rank->out_dir, text, &err);
    farm_summary_t summary = {d->project,
                              d->rank->out_dir,
                              d->store_failed ? NULL : d->store,
                              &d->totals.study,
                              status,
                              memcmp(&d->first, &d->totals.study.tally, sizeof d->first) != 0,
                              exit_code(d)};
    int code = d->observer->ended(d->observer->context, &summary);
    cJSON_Delete(status);
    free(text);
    return code;
}

int dispatcher_finish(dispatcher_t *d, bool *together) {
    int code = d->running ? conclude(d) : d->early_code;
    plan_destroy(d->plan);
    sched_destroy(d->sched);
    replay_close(d->replay);
    totals_clear(&d->totals);
    store_close(d->store);
    *together = true;
    for (int rank = 0; rank < d->size; rank++)
        *together &= d->contacts[rank].bye;
    if (d->lease && *together)
        control_reset(d->rank->out_dir);
    lease_release(d->lease);
    for (int rank = 1; *together && rank < d->size; rank++)
        message_plain(run_outbox(d, rank), "finalize");
    run_send(d);
    free(d->contacts);
    free(d->addressed);
    free(d->finish_file);
    free(d);
    return code;
}
