#include "dispatch/run.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "calc/checkpoint/archive.h"
#include "calc/keep.h"
#include "dispatch/advice.h"
#include "dispatch/crew.h"
#include "dispatch/requests.h"
#include "dispatch/run_record.h"
#include "dispatch/shared_output.h"
#include "dispatch/stored_map.h"
#include "jobs/terms.h"
#include "store/ownership.h"
#include "study/study.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/signals.h"

/* The jobs of a leader that has been gone for longer have found another, or have ended. */
static const double JOBS_OUTLAST_SECONDS = 120;

static long slots_of(const run_t *run) {
    return run->rank->placement.slots;
}

static const char *plural(long count) {
    return count == 1 ? "" : "s";
}

static void introduce(const run_t *run, const buf_t *news) {
    const observer_t *observer = run->observer;
    const project_t *project = run->rank->project;
    const study_t *study = &run->totals.study;
    int ranks = comm_size(run->rank->comm);
    long models = totals_models(&run->totals);
    long tasks = study->tally.tasks_ok + study->tally.tasks_failed;

    if (news->len)
        observer_note(observer, NOTE_INFO, "%s", news->data);
    observer_note(observer, NOTE_INFO, "%s, study %ld: mode %s on %d rank%s with %ld slot%s",
                  project->name, study->id, project->model.mode, ranks, plural(ranks),
                  slots_of(run), plural(slots_of(run)));
    if (replay_width(run->replay) > 1 && !project->model.population)
        observer_note(observer, NOTE_INFO, "the search follows the slots: population %ld",
                      search_population(project, replay_width(run->replay)));
    if (models || study->tally.tasks_ok)
        observer_note(observer, NOTE_INFO, "resuming after %ld model%s and %ld task%s", models,
                      plural(models), tasks, plural(tasks));
    if (run->shift.from_batch_job)
        observer_note(observer, NOTE_INFO, "the batch job leaves %s for tasks",
                      duration_text(run->shift.deadline - run->shift.began).text);
    size_t gaps = 0;
    for (int i = 0; i < project->scan_count; i++)
        gaps += project->scans[i].gaps;
    if (gaps)
        observer_note(observer, NOTE_INFO, "%zu measured point%s left out for a gap", gaps,
                      gaps == 1 ? " is" : "s are");
    for (int i = 0; i < project->warnings.count; i++)
        observer_note(observer, NOTE_WARNING, "%s", project->warnings.items[i]);
    advice_give(run->rank, &run->totals, observer);
}

/* For a search that thinks before or after the event loop: looks for every kind of stop. */
static bool must_stop_early(void *context, err_t *why) {
    run_t *run = context;
    requests_t requests = control_read(run->rank->out_dir, comm_token(run->rank->comm));
    free(requests.lost);
    int number = signals_waiting();
    bool asked = number || requests.stop || requests.stop_now;
    bool due = path_exists(run->finish_file) || clock_now() >= run->shift.deadline;
    if (!asked && !due)
        return false;

    bool interrupted = number == SIGINT || requests.stop_now;
    run->early_code = interrupted ? EXIT_INTERRUPTED : 0;
    err_set(why, "stopped while the search was going over the stored models; work remains");
    return true;
}

static bool has_backups(const project_t *project) {
    for (int i = 0; i < project->scan_count; i++)
        if (project->scans[i].calculator->backup)
            return true;
    return false;
}

static sched_t *make_scheduler(const run_t *run) {
    const project_t *project = run->rank->project;
    if (run->own_workers == 0)
        return sched_create(&(sched_config_t){.kinds = plan_kinds(project),
                                              .max_errors = project->workers.max_errors,
                                              .deadline = INFINITY});
    sched_config_t config = {.deadline = run->shift.deadline, .backups = has_backups(project)};
    return crew_make_scheduler(run->rank, config, requests_measure,
                               search_is_sweep(project) || project->model.reproducible);
}

static int open_study(run_t *run, err_t *err) {
    /* The search must propose again what the last leader's did, for that is under way. */
    bool is_taking_over = run->own_workers == 0 && run->earlier_slots > 0;
    study_request_t request = {.out_dir = run->rank->out_dir,
                               .fresh = run->observer->fresh,
                               .retry_failed = run->observer->retry_failed,
                               .rerun = run->observer->rerun,
                               .slots = is_taking_over ? run->earlier_slots : slots_of(run),
                               .patience = {must_stop_early, run}};
    buf_t news = {0};
    run->replay = study_begin(&run->totals, run->rank->project, run->store, &request, &news, err);
    if (run->replay)
        introduce(run, &news);
    buf_free(&news);
    return run->replay ? 0 : -1;
}

static bool was_finished(void *run, long model) {
    return replay_was_finished(((run_t *)run)->replay, model);
}

static bool is_best(void *run, long model) {
    return totals_is_best(&((run_t *)run)->totals, model);
}

static void tidy(run_t *run) {
    if (!run->is_followed)
        keep_tidy_spanning(&run->totals.dirs);
    keep_tidy(&run->totals.dirs, was_finished, is_best, run);
}

/* Stores why the run has ended, or that it has not. */
static void store_ending(run_t *run, const ending_t *ending) {
    /* A run that finds nothing to add must not undo a finished study, or its fit. */
    if (run->was_complete)
        return;

    study_t *study = &run->totals.study;
    study->complete = ending_is_complete(ending);
    study->reason = arena_own(&study->arena, xstrdup(ending->reason.text));
    study->limits = "";
    study->fit = "";
    if (ending->cause == CAUSE_LIMIT)
        study->limits = arena_own(&study->arena, study_limits(run->rank->project));
    err_t why;
    if (study->complete && replay_store_findings(run->replay, &why) < 0) {
        study->complete = false;
        study->reason = arena_own(&study->arena, xstrdup(why.text));
    }
    store_put_ending(run->store, study);
}

static void recall_earlier_jobs(run_t *run) {
    cJSON *status = control_read_status(run->rank->out_dir);
    bool is_recent = clock_wall() < json_get_number(status, "updated", 0) + JOBS_OUTLAST_SECONDS;
    run->earlier_jobs = is_recent ? (int)json_get_long(status, "joined", 0) : 0;
    run->earlier_slots = run->earlier_jobs ? json_get_long(status, "slots", 0) : 0;
    cJSON_Delete(status);
}

static int take_directory(run_t *run, err_t *err) {
    const rank_t *rank = run->rank;
    const observer_t *observer = run->observer;
    if (shared_output_check(rank->project, slots_of(run), err) < 0 ||
        requests_check(rank, run->sched, err) < 0 || ownership_claim(rank->out_dir, err) < 0) {
        run->early_code = EXIT_USAGE;
        return -1;
    }
    /* Tasks that all write one file cannot run in two jobs either. These options act when a study
     * is opened, and so could not in a job that joins. */
    lease_terms_t terms = terms_of(rank->project);
    if (shared_output_check(rank->project, 2, err) < 0)
        terms = (lease_terms_t){""};
    bool may_join = !observer->fresh && !observer->retry_failed && !observer->rerun;
    run->lease = lease_take(rank->out_dir, &terms, may_join ? &run->must_join : NULL, err);
    if (!run->lease)
        return -1;
    run->takes_jobs = *terms.text;
    control_reset(rank->out_dir);
    return 0;
}

int run_open(run_t *run, rank_t *rank, const observer_t *observer, const office_t *office,
             err_t *err) {
    *run = (run_t){.rank = rank,
                   .observer = observer,
                   .finish_file = path_absolute(rank->project->limits.finish_file),
                   .shift = office->shift,
                   .opened_at = clock_now(),
                   .own_workers = office->has_workers ? comm_size(rank->comm) : 0,
                   .lease = office->lease,
                   .takes_jobs = office->lease != NULL,
                   .early_code = EXIT_FAILED};
    run->sched = make_scheduler(run);
    if (!run->lease) {
        advice_on_launcher(rank, observer);
        if (take_directory(run, err) < 0)
            return -1;
    }
    observer->begun(observer->context, rank->out_dir);
    recall_earlier_jobs(run);
    /* The job's own delegate is awaited too. */
    run->earlier_jobs = (int)fmax(run->earlier_jobs, !office->has_workers);
    run->is_followed = office->lease || run->earlier_jobs;
    run->store = store_open(rank->out_dir, STORE_WRITE, err);
    if (!run->store)
        return -1;
    if (store_warning(run->store))
        observer_note(observer, NOTE_WARNING, "%s", store_warning(run->store));
    if (open_study(run, err) < 0)
        return -1;
    if (notes_resume(observer->notes, run->store, run->totals.study.id, err) < 0)
        return -1;
    if (stored_map_attach(&rank->state, &run->totals, err) < 0)
        return -1;
    run->plan = plan_create(&run->totals, run->replay, run->sched, err);
    if (!run->plan)
        return -1;

    tidy(run);

    run->was_complete = study_is_complete(&run->totals.study, rank->project);
    run->first = run->totals.study.tally;
    run->stretches = archive_count(rank->out_dir, run->totals.study.id).stretches;
    observer->chosen(observer->context, rank->out_dir, &run->totals.study);
    store_ending(run, &(ending_t){.cause = CAUSE_NONE});
    if (run->was_complete)
        return 0;
    /* There are none yet, and what the last run said of the results will soon be out of date. */
    notes_save(observer->notes, NOTES_OF_RESULTS, run->store, run->totals.study.id);
    return run_record_add(run->store, run->totals.study.id, rank, err);
}

int run_start(run_t *run, err_t *err) {
    if (totals_flush(&run->totals, err) < 0)
        return -1;
    if (store_start(run->store, plan_needs_lookups(run->plan), err) < 0)
        return -1;
    run->linker = linker_create(&run->totals.dirs);
    run->disk_thread = disk_thread_start(run->rank->out_dir, &run->totals.dirs, run->linker,
                                         run->finish_file, comm_token(run->rank->comm), err);
    run->totals.errands = (errand_sink_t){disk_thread_errand, disk_thread_link, run->disk_thread};
    return run->disk_thread ? 0 : -1;
}

bool run_has_news(const run_t *run) {
    return run->has_retracted ||
           memcmp(&run->first, &run->totals.study.tally, sizeof run->first) != 0;
}

static void give_warnings(run_t *run) {
    for (int i = 0; i < run->totals.warnings.count; i++)
        observer_note(run->observer, NOTE_WARNING, "%s", run->totals.warnings.items[i]);
    strings_free(&run->totals.warnings);
}

int run_flush(run_t *run, const ending_t *ending, err_t *err) {
    give_warnings(run);
    notes_save(run->observer->notes, NOTES_LASTING, run->store, run->totals.study.id);

    if (run->was_complete && run_has_news(run)) {
        run->was_complete = false;
        store_ending(run, ending);
    }
    return totals_flush(&run->totals, err);
}

static int stop_store(run_t *run, const ending_t *ending, err_t *err) {
    store_ending(run, ending);
    if (totals_flush(&run->totals, err) < 0 || store_stop(run->store, err) < 0)
        return -1;
    if (store_has_side_file(run->store))
        observer_note(run->observer, NOTE_WARNING,
                      "another program is holding results.sqlite, so the newest results are in "
                      "results.pending; taskfarm reads both, and the next run merges them");
    return 0;
}

static void settle_checkpoints(run_t *run, bool is_stored) {
    const char *out_dir = run->rank->out_dir;
    if (is_stored && !run->has_retracted)
        archive_remove_done(out_dir, 0);
    archive_tally_t saved = archive_count(out_dir, run->totals.study.id);
    run->has_advanced = saved.stretches > run->stretches;
    if (saved.calculations && !run->totals.study.complete)
        observer_note(run->observer, NOTE_INFO, "%ld calculation%s will go on from a checkpoint",
                      saved.calculations, plural(saved.calculations));
    if (clock_now() >= run->shift.suspend_at && !run->has_advanced && !run_has_news(run))
        observer_note(
            run->observer, NOTE_WARNING,
            "no task has finished or got further than before, so another such run would "
            "not help; check 'checkpoint', let the program write one more often, or raise "
            "the time limit");
}

int run_stop(run_t *run, ending_t *ending) {
    err_t err;
    int rc = stop_store(run, ending, &err);
    if (rc < 0) {
        ending_fail(ending, err.text);
        run->totals.study.complete = false;
    } else if (ending_is_complete(ending) && !run->totals.study.complete) {
        ending->cause = run->early_code ? CAUSE_INTERRUPTED : CAUSE_STOPPED;
        err_set(&ending->reason, "%s", run->totals.study.reason);
    }
    if (rc == 0 && plan_verify(run->plan, &err) < 0) {
        ending_fail(ending, err.text);
        store_ending(run, ending);
        store_commit(run->store, &err);
    }
    give_warnings(run);
    disk_thread_stop(run->disk_thread);
    settle_checkpoints(run, rc == 0);
    if (run->totals.dirs.shelf && run_has_news(run) && !run->is_followed)
        shelf_trim(run->totals.dirs.shelf, true);
    if (rc == 0 && run->has_retracted)
        rc = totals_reload(&run->totals, &err);
    tidy(run);
    if (keep_has_best_rules(&run->totals.dirs))
        linker_renew(run->linker);
    if (linker_obstacle(run->linker))
        observer_note(
            run->observer, NOTE_WARNING,
            "%s is not a file that taskfarm has put there, or has been edited, so it stays "
            "and the task's own is only in files/; move it away, and run again",
            linker_obstacle(run->linker));
    if (linker_clash(run->linker))
        observer_note(run->observer, NOTE_WARNING,
                      "several tasks have kept a file as %s, and the last has replaced the others, "
                      "which are in files/; let 'to' tell them apart, as with {{ id }}",
                      linker_clash(run->linker));
    return rc;
}

void run_close(run_t *run, bool everyone_left) {
    plan_destroy(run->plan);
    linker_destroy(run->linker);
    sched_destroy(run->sched);
    replay_close(run->replay);
    totals_clear(&run->totals);
    store_close(run->store);
    lease_guard();
    /* A job that waits its turn must still find a request to stop. */
    if (run->lease && everyone_left && !run->is_followed && !control_is_asked(run->rank->out_dir))
        control_reset(run->rank->out_dir);
    else if (run->lease)
        control_withdraw_invitation(run->rank->out_dir);
    lease_release(run->lease);
    free(run->finish_file);
}
