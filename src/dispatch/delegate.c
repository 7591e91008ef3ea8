#include "dispatch/delegate.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

#include "dispatch/advice.h"
#include "dispatch/attempts.h"
#include "dispatch/crew.h"
#include "dispatch/disk_thread.h"
#include "dispatch/relay.h"
#include "dispatch/requests.h"
#include "dispatch/roster.h"
#include "jobs/terms.h"
#include "jobs/uplink.h"
#include "study/work.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/signals.h"
#include "util/text.h"

/* All in seconds. */
static const double TICK = 0.25;
/* A request to stop that an earlier run has left is gone by then. */
static const double REQUESTS_COUNT_AFTER = 1;
/* Before it leaves, a job waits for its orphans to be adopted: once it has a leader, and until
 * then. */
static const double ADOPTION_PATIENCE = 3;
static const double LEADER_PATIENCE = 20;
/* A change of the map that is younger may have died with its leader. */
static const double COMMIT_LAG = 2;

struct delegate {
    rank_t *rank;
    const observer_t *observer;
    shift_t shift;
    crew_config_t own; /* the scheduler, and the job's own workers */
    crew_t *crew;
    ending_t ending;

    uplink_t *uplink; /* NULL once it has left */
    attempts_t attempts;
    relay_t relay;
    long study; /* 0 until a leader has answered */
    long room;  /* as the leader has it; -1 if it has not been told */
    long finished;
    char *inputs;
    double welcomed_at, heard, idle_since, ticked, roster_at;
    bool has_news, had_backlog; /* since the last tick; at that */

    char *finish_file;
    disk_thread_t *disk_thread;
};

static frame_t *frame_of(const delegate_t *d) {
    return d->uplink ? uplink_frame(d->uplink) : NULL;
}

static bool is_closing(const delegate_t *d) {
    return d->ending.phase == PHASE_CLOSING;
}

static void stop(delegate_t *d, cause_t cause, urgency_t urgency, const char *reason) {
    ending_change_t change = ending_stop(&d->ending, cause, urgency, reason);
    if (change.new_reason && sched_own_load(d->own.sched) > 0)
        observer_note(d->observer, NOTE_INFO, "%s; %s the running tasks", reason,
                      urgency == KILL_TASKS ? "killing" : "waiting for");
    if (!change.new_phase)
        return;
    sched_stop(d->own.sched);
    crew_stop(d->crew, urgency == KILL_TASKS);
}

static void give_up_orphans(delegate_t *d) {
    attempts_void_orphans(&d->attempts);
    attempt_t *attempt;
    TAILQ_FOREACH (attempt, &d->attempts.running, link)
        if (attempt->is_void)
            crew_cancel(d->crew, &attempt->job);
}

void delegate_fail(delegate_t *d, const char *reason) {
    stop(d, CAUSE_ERROR, KILL_TASKS, reason);
    attempts_orphan(&d->attempts, INFINITY);
    give_up_orphans(d);
    uplink_destroy(d->uplink);
    d->uplink = NULL;
}

/* What the crew and the scheduler ask. */

static work_message_t order_of(void *context, const job_t *job) {
    (void)context;
    return ((const attempt_t *)job)->order;
}

static void take_result(void *context, job_t *job, int worker, result_message_t *message) {
    (void)context, (void)worker;
    attempt_t *attempt = (attempt_t *)job;
    if (message->end != ATTEMPT_DONE && !attempt->is_void)
        return;
    result_clear(&attempt->result);
    attempt->result = message->result;
    message->result = (result_t){0};
}

static bool id_of(const job_t *job, task_id_t *id) {
    *id = ((const attempt_t *)job)->id;
    return true;
}

static bool measure(const job_t *job, needs_t *needs) {
    const attempt_t *attempt = (const attempt_t *)job;
    *needs = attempt->needs;
    return !attempt->refusal;
}

static void note_misfit(const delegate_t *d, attempt_t *attempt) {
    if (attempt->refusal)
        return;
    attempt->refusal = xcalloc(1, sizeof(err_t));
    requests_describe_misfit(d->rank, &attempt->needs, attempt->refusal);
}

static void act(delegate_t *d) {
    action_t action;
    while (sched_next(d->own.sched, &action)) {
        attempt_t *attempt = (attempt_t *)action.job;
        switch (action.kind) {
        case ACTION_DOOM:
            result_fail(&attempt->result, CREW_DOOM, MAX_LOSSES);
            break;
        case ACTION_REFUSE:
            note_misfit(d, attempt);
            break;
        case ACTION_DROP:
            if (attempt->job.fit == FIT_NO_LONGER)
                note_misfit(d, attempt);
            attempts_return(&d->attempts, attempt, frame_of(d));
            break;
        case ACTION_FINISH:
            d->finished += !attempt->refusal && attempt->order.kind == WORK_TASK;
            if (attempt->refusal)
                attempts_return(&d->attempts, attempt, frame_of(d));
            else
                attempts_finish(&d->attempts, attempt, frame_of(d));
            break;
        default:
            crew_act(d->crew, &action);
        }
    }
}

/* What the uplink asks. */

static void greet(void *context, buf_t *hello) {
    delegate_t *d = context;
    json_put_string(hello, "inputs", d->inputs);
    json_key(hello, "offers");
    attempts_offer(&d->attempts, hello);
}

static void take_order(delegate_t *d, const work_message_t *order) {
    const project_t *project = d->rank->project;
    attempt_t *attempt = attempts_take_order(&d->attempts, order);
    if (!attempt)
        return;
    /* The leader counts the retries. Without packing, the worker tells what is wrong with a task.
     */
    attempt->job = (job_t){.kind = work_job_kind(project, order->kind, attempt->id, order->step),
                           .can_continue = attempt->program && attempt->program->checkpoint.files,
                           .dropped = &attempt->is_void};
    attempt->needs = requests_as_counted(project, attempt->needs);
    if (!project->workers.packs) {
        free(attempt->refusal);
        attempt->refusal = NULL;
    }
    sched_add(d->own.sched, &attempt->job, false);
    d->has_news = true;
}

static void cancel(delegate_t *d, long dispatch) {
    attempt_t *attempt;
    TAILQ_FOREACH (attempt, &d->attempts.running, link) {
        if (attempt->order.dispatch == dispatch) {
            attempt->is_void = true;
            crew_cancel(d->crew, &attempt->job);
        }
    }
}

static void take_message(void *context, message_t *message) {
    delegate_t *d = context;
    if (message->type == MESSAGE_WORK)
        take_order(d, &message->work);
    else if (message->type == MESSAGE_STATE_REPLY)
        relay_answer(&d->relay, d->own.contacts, &message->state);
    else if (message->type == MESSAGE_LOOK)
        relay_look(&d->relay, d->own.sched, d->own.contacts, message, frame_of(d));
    else if (message->type == MESSAGE_CANCEL)
        cancel(d, message->dispatch);
}

static void take_welcome(delegate_t *d, long study) {
    const rank_t *rank = d->rank;
    if (d->study && study != d->study) {
        stop(d, CAUSE_ERROR, KILL_TASKS,
             "the output directory has gone on to a new study; run the same command again");
        give_up_orphans(d);
        return;
    }
    if (!d->study) {
        long slots = rank->placement.slots;
        observer_note(d->observer, NOTE_INFO,
                      "%s, study %ld: joining the job on %s with %ld slot%s", rank->project->name,
                      study, uplink_host(d->uplink), slots, slots == 1 ? "" : "s");
        advice_on_workers(rank, d->observer);
        contacts_post_all(d->own.contacts,
                          &(message_t){MESSAGE_START, .start = {study, .has_joined = true}});
    }
    d->study = study;
    d->welcomed_at = clock_now();
    d->room = -1;
    d->roster_at = 0;
    relay_repeat(&d->relay, frame_of(d));
}

static void take_stop(delegate_t *d, const cJSON *order) {
    long code = json_get_long(order, "code", 0);
    cause_t cause = code == EXIT_INTERRUPTED ? CAUSE_INTERRUPTED
                    : code                   ? CAUSE_ERROR
                                             : CAUSE_STOPPED;
    bool is_last = cJSON_IsTrue(json_get(order, "last"));
    stop(d, cause, cJSON_IsTrue(json_get(order, "kill")) ? KILL_TASKS : LET_TASKS_FINISH,
         json_get_string(order, "reason", ""));
    if (is_last)
        give_up_orphans(d);
}

static void receive(void *context, const cJSON *header, const buf_t *bundle) {
    delegate_t *d = context;
    d->heard = clock_now();
    if (json_get(header, "study"))
        take_welcome(d, json_get_long(header, "study", 0));
    message_each(bundle, take_message, d);
    /* The orders for what it wants of a late job's offers come with the welcome. */
    if (json_get(header, "late"))
        give_up_orphans(d);
    JSON_EACH (field, header)
        if (streq(field->string, "stop"))
            take_stop(d, field);
    if (cJSON_IsFalse(json_get(header, "behind")))
        attempts_forget_stored(&d->attempts);
    if (json_get(header, "refusal")) {
        err_t why;
        err_set(&why, "it cannot take part: %s", json_get_string(header, "refusal", ""));
        stop(d, CAUSE_ERROR, KILL_TASKS, why.text);
        attempts_orphan(&d->attempts, INFINITY);
        give_up_orphans(d);
    }
}

static void on_leader_lost(void *context, double heard, leader_end_t end) {
    delegate_t *d = context;
    attempts_orphan(&d->attempts, end == LEADER_PARTED_WITH_ALL ? INFINITY : heard);
    sched_shed(d->own.sched);
    /* No result may outlive a change that its task has made to the map. */
    if (end == LEADER_VANISHED && d->relay.changed_at > heard - COMMIT_LAG)
        give_up_orphans(d);
    if (d->ending.phase == PHASE_RUNNING)
        observer_note(d->observer, NOTE_INFO, "the leading job %s; this one's tasks go on",
                      end == LEADER_VANISHED ? "is no longer heard" : "has ended");
}

static void on_unreached(void *context, const char *host, bool is_ending) {
    const delegate_t *d = context;
    if (is_ending) {
        observer_note(d->observer, NOTE_INFO,
                      "the job on %s is ending; this one goes on with the study after it", host);
        return;
    }
    observer_note(d->observer, NOTE_WARNING,
                  "cannot reach the job on %s that is running this study; this one waits its turn",
                  host);
}

static void on_displaced(void *context) {
    delegate_t *d = context;
    stop(d, CAUSE_ERROR, KILL_TASKS,
         "a run that takes no other jobs, or is of another study, has taken the output directory");
    give_up_orphans(d);
}

delegate_t *delegate_create(rank_t *rank, const observer_t *observer, shift_t shift) {
    delegate_t *d = xcalloc(1, sizeof *d);
    const project_t *project = rank->project;
    uint64_t token = comm_token(rank->comm);
    *d = (delegate_t){.rank = rank,
                      .observer = observer,
                      .shift = shift,
                      .inputs = terms_inputs(project, rank->out_dir),
                      .ticked = clock_now(),
                      .idle_since = INFINITY,
                      .relay.changed_at = -INFINITY,
                      .finish_file = path_absolute(project->limits.finish_file)};
    /* Dispatches name directories that all jobs share, and must fit 31 bits. */
    sched_config_t scheduling = {.deadline = shift.deadline, .first_dispatch = (long)(token >> 34)};
    d->own = (crew_config_t){.rank = rank,
                             .observer = observer,
                             .sched = crew_make_scheduler(rank, scheduling, measure, false),
                             .contacts = contacts_create(rank->comm, comm_size(rank->comm)),
                             .owner = {d, order_of, take_result, id_of}};
    d->crew = crew_create(&d->own);
    attempts_init(&d->attempts, project);
    d->uplink = uplink_create(&(uplink_config_t){.out_dir = rank->out_dir,
                                                 .terms = terms_of(project),
                                                 .token = token,
                                                 .silence = project->workers.silence,
                                                 .context = d,
                                                 .greet = greet,
                                                 .receive = receive,
                                                 .lost = on_leader_lost,
                                                 .unreached = on_unreached,
                                                 .displaced = on_displaced});
    err_t err;
    d->disk_thread = disk_thread_start(rank->out_dir, NULL, NULL, d->finish_file, token, &err);
    if (!d->disk_thread)
        delegate_fail(d, err.text);
    return d;
}

/* The job's own workers. */

void delegate_heard(delegate_t *d, int from) {
    crew_heard(d->crew, from);
}

static void take_distrust(delegate_t *d, const message_t *message) {
    frame_t *frame = frame_of(d);
    attempts_distrust(&d->attempts, &message->distrust, frame);
    if (!*message->distrust.reason)
        return;
    if (frame)
        message_encode(message, &frame->bundle);
    stop(d, CAUSE_ERROR, LET_TASKS_FINISH, message->distrust.reason);
}

static void take_signal(delegate_t *d, int number) {
    if (d->ending.phase == PHASE_RUNNING)
        contacts_post_all(d->own.contacts, &(message_t){MESSAGE_STOP, .stop.by_signal = true});
    err_t reason;
    err_set(&reason, "%s was received", signals_name(number));
    if (number == SIGINT)
        stop(d, CAUSE_INTERRUPTED, KILL_TASKS, reason.text);
    else
        stop(d, CAUSE_STOPPED, LET_TASKS_FINISH, reason.text);
}

void delegate_receive(delegate_t *d, int from, message_t *message) {
    if (!crew_receive(d->crew, from, message) || is_closing(d))
        return;
    if (message->type == MESSAGE_STATE_REQUEST &&
        !crew_has_dismissed(d->crew, from, &message->state))
        relay_ask(&d->relay, from, &message->state, frame_of(d));
    else if (message->type == MESSAGE_SEEN)
        relay_seen(&d->relay, &message->state, frame_of(d));
    else if (message->type == MESSAGE_DISTRUST)
        take_distrust(d, message);
    else if (message->type == MESSAGE_SIGNAL)
        take_signal(d, message->signal.number);
    else if (message->type == MESSAGE_HALT)
        stop(d, CAUSE_ERROR, LET_TASKS_FINISH, message->halt.reason);
}

/* A job that cannot reach its leader must see these for itself. */
static void take_requests(delegate_t *d, double now) {
    requests_t requests;
    bool finish_file = disk_thread_news(d->disk_thread, &requests);
    for (int i = 0; i < requests.lost_count; i++)
        crew_lose(d->crew, requests.lost[i], "has died");
    free(requests.lost);
    if (finish_file)
        stop(d, CAUSE_STOPPED, LET_TASKS_FINISH, "the finish file has appeared");
    if (now < d->shift.began + REQUESTS_COUNT_AFTER)
        return;
    if (requests.stop_now)
        stop(d, CAUSE_INTERRUPTED, KILL_TASKS, "'taskfarm stop --now' was given");
    if (requests.stop)
        stop(d, CAUSE_STOPPED, LET_TASKS_FINISH, "'taskfarm stop' was given");
}

static void tick(delegate_t *d, double now) {
    /* Time in which rank 0 was held up does not count against the workers. */
    double listened = fmin(now - d->ticked, 2 * TICK);
    d->ticked = now;
    /* Workers say nothing until they have been given a study. */
    crew_tick(d->crew, d->study || is_closing(d) ? listened : 0);
    if (is_closing(d))
        return;
    if (d->disk_thread)
        take_requests(d, now);
    if (!d->has_news)
        sched_starved(d->own.sched);
    d->has_news = false;

    /* It has asked for many while they were short, and others may be idle now. */
    bool has_backlog = !d->rank->project->workers.packs && sched_backlog(d->own.sched) > 0;
    if (has_backlog && d->had_backlog)
        sched_shed(d->own.sched);
    d->had_backlog = has_backlog;
}

static void check_means(delegate_t *d, double now, waitset_t *set) {
    const sched_t *sched = d->own.sched;
    if (now >= d->shift.deadline)
        stop(d, CAUSE_STOPPED, KILL_TASKS, "the time limit is reached");
    else if (now >= d->shift.suspend_at)
        stop(d, CAUSE_STOPPED, LET_TASKS_FINISH, "the time limit is near");
    else if (sched_out_of_time(sched) && sched_own_load(sched) == 0)
        stop(d, CAUSE_STOPPED, LET_TASKS_FINISH,
             "no more tasks would finish within the time limit");
    if (sched_active(sched) == 0)
        stop(d, CAUSE_ERROR, LET_TASKS_FINISH, "no worker of this job is left");
    if (now < d->shift.deadline)
        waitset_deadline(set, d->shift.deadline);
}

/* A packed task may wait for other things than cores, so only a few are taken ahead. */
static long room_of(const delegate_t *d) {
    const sched_t *sched = d->own.sched;
    if (d->ending.phase != PHASE_RUNNING)
        return 0;
    double wanted = (double)sched_demand(sched);
    if (d->rank->project->workers.packs)
        wanted = fmin(wanted, 2 + (double)sched_own_load(sched) / 2 - (double)sched_backlog(sched));
    return d->attempts.owed + (long)fmax(wanted, 0);
}

static void report(delegate_t *d, frame_t *frame, double now) {
    attempts_send(&d->attempts, frame);
    long room = room_of(d);
    if (room != d->room || now >= d->roster_at)
        json_put_long(&frame->header, "room", room);
    d->room = room;
    if (now < d->roster_at)
        return;
    d->roster_at = now + FRAME_BEAT_SECONDS;
    roster_t roster = roster_publish(&d->own);
    json_put_raw(&frame->header, "roster", "{");
    json_put_long(&frame->header, "slots", roster.slots);
    json_put_long(&frame->header, "running", roster.running);
    json_key(&frame->header, "workers");
    buf_printf(&frame->header, "[%s]}", buf_text(&roster.json));
    buf_free(&roster.json);
}

/* A job that is ending stays until its results are with a leader, and if need be becomes that. */
static bool may_leave(delegate_t *d, double now) {
    const attempts_t *attempts = &d->attempts;
    if (d->ending.phase == PHASE_RUNNING || !TAILQ_EMPTY(&attempts->running) ||
        !TAILQ_EMPTY(&attempts->held))
        return false;
    d->idle_since = fmin(d->idle_since, now);
    /* What has been sent since the leader's last word may have gone to a dead one. */
    bool is_in_doubt = frame_of(d) && attempts->sent_at > d->heard;
    if (TAILQ_EMPTY(&attempts->unsent) && !is_in_doubt)
        return true;
    if (frame_of(d) && !is_in_doubt)
        return now > d->welcomed_at + ADOPTION_PATIENCE;
    return now >
           d->idle_since + (d->ending.phase == PHASE_KILLING ? ADOPTION_PATIENCE : LEADER_PATIENCE);
}

lease_t *delegate_watch(delegate_t *d, waitset_t *set) {
    double now = clock_now();
    if (now >= d->ticked + TICK)
        tick(d, now);
    lease_t *lease = NULL;
    if (!is_closing(d)) {
        sched_set_time(d->own.sched, now);
        check_means(d, now, set);
        /* After a suspension, what has waited here has gone to other jobs. */
        if (d->study && now > d->heard + d->rank->project->workers.silence)
            sched_shed(d->own.sched);
        act(d);
        lease = d->uplink ? uplink_step(d->uplink) : NULL;
        if (lease)
            d->idle_since = INFINITY;
        act(d);
        if (frame_of(d))
            report(d, frame_of(d), now);
        waitset_deadline(set, d->attempts.next_due);
    }
    if (!is_closing(d) && !lease && may_leave(d, now)) {
        uplink_destroy(d->uplink);
        d->uplink = NULL;
        ending_close(&d->ending);
        contacts_close(d->own.contacts);
    }
    if (d->uplink)
        uplink_watch(d->uplink, set);
    contacts_watch(d->own.contacts, set);
    window_progress(d->rank->state.window);
    waitset_deadline(set, d->ticked + TICK);
    return lease;
}

bool delegate_has_begun(const delegate_t *d) {
    return d->study != 0 || d->ending.phase != PHASE_RUNNING;
}

const ending_t *delegate_ending(const delegate_t *d) {
    return &d->ending;
}

bool delegate_is_done(const delegate_t *d) {
    return contacts_have_left(d->own.contacts, d->rank->project->workers.silence);
}

void delegate_drop(delegate_t *d) {
    uplink_destroy(d->uplink);
    if (d->disk_thread)
        disk_thread_stop(d->disk_thread);
    crew_destroy(d->crew);
    sched_destroy(d->own.sched);
    contacts_destroy(d->own.contacts);
    attempts_clear(&d->attempts);
    relay_clear(&d->relay);
    free(d->inputs);
    free(d->finish_file);
    free(d);
}

int delegate_finish(delegate_t *d, bool reports, bool *together) {
    cause_t cause = d->ending.cause;
    if (reports)
        observer_note(d->observer, cause == CAUSE_ERROR ? NOTE_ERROR : NOTE_INFO,
                      "this job ends after %ld task%s: %s", d->finished,
                      d->finished == 1 ? "" : "s", d->ending.reason.text);
    window_settle(d->rank->state.window);
    *together = contacts_release(d->own.contacts);
    delegate_drop(d);
    return cause == CAUSE_INTERRUPTED ? EXIT_INTERRUPTED : cause == CAUSE_ERROR ? EXIT_FAILED : 0;
}
