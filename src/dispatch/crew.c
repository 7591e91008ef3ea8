#include "dispatch/crew.h"

#include <math.h>
#include <stdlib.h>

#include "dispatch/spans.h"
#include "study/work.h"
#include "util/clock.h"

/* A full disk may trouble every worker, again and again. */
static const double TROUBLE_NOTE_SECONDS = 600;
/* For a worker to kill its tasks. */
static const double KILL_PATIENCE_SECONDS = 10;

/* A failure that waits for word from the other hosts of its task. */
typedef struct {
    int rank;
    result_message_t message;
    double since; /* on clock_wall() */
} doubt_t;

struct crew {
    comm_t *comm;
    window_t *window;
    const observer_t *observer;
    sched_t *sched;
    contacts_t *contacts;
    crew_owner_t owner;
    int announced_iteration;
    doubt_t *doubts;
    int doubt_count;
    strings_t remarks;    /* that the user has had */
    double quiet_until;   /* about troubles */
    double killing_since; /* on clock_now(); or infinite */
    bool is_stopped;
};

sched_t *crew_make_scheduler(const rank_t *rank, sched_config_t config, measure_fn *measure,
                             bool looks_ahead) {
    const project_t *project = rank->project;
    const placement_t *placement = &rank->placement;
    packing_t packing = {placement->pools, placement->pool_count, placement->pool_of, measure,
                         looks_ahead};
    config.workers = comm_size(rank->comm);
    config.kinds = work_job_kinds(project);
    config.max_errors = project->workers.max_errors;
    config.silence = project->workers.silence;
    config.packing = project->workers.packs ? &packing : NULL;
    sched_t *sched = sched_create(&config);
    for (int i = 0; i < config.workers; i++)
        sched_join(sched, i, placement->duties[i].slots, placement->hosts.of_rank[i],
                   placement->duties[i].spare);
    return sched;
}

crew_t *crew_create(const crew_config_t *config) {
    crew_t *crew = xcalloc(1, sizeof *crew);
    *crew = (crew_t){.comm = config->rank->comm,
                     .window = config->rank->state.window,
                     .observer = config->observer,
                     .sched = config->sched,
                     .contacts = config->contacts,
                     .owner = config->owner,
                     .announced_iteration = -1,
                     .killing_since = INFINITY};
    return crew;
}

void crew_destroy(crew_t *crew) {
    if (!crew)
        return;
    for (int i = 0; i < crew->doubt_count; i++)
        result_clear(&crew->doubts[i].message.result);
    free(crew->doubts);
    strings_free(&crew->remarks);
    free(crew);
}

static void tell_of_loss(const crew_t *crew, int rank, const char *why) {
    if (!contacts_are_closing(crew->contacts))
        observer_note(crew->observer, NOTE_WARNING, "rank %d on %s %s; its tasks go to the others",
                      rank, comm_peer(crew->comm, rank)->host.text, why);
}

/* One that was only frozen learns its fate when it thaws. */
static void tell_to_stop(crew_t *crew, int rank) {
    contacts_post(crew->contacts, rank, &(message_t){MESSAGE_STOP, .stop.kill = true});
    contacts_send(crew->contacts);
}

static void dismiss(crew_t *crew, int rank, const char *why) {
    tell_of_loss(crew, rank, why);
    tell_to_stop(crew, rank);
}

static void give_up_on(crew_t *crew, int rank, const char *why) {
    err_t error;
    err_set(&error, "the worker %s", why);
    tell_of_loss(crew, rank, why);
    contacts_set_error(crew->contacts, rank, error.text);
    contacts_lose(crew->contacts, rank);
}

/* It is sent nothing more: MPICH 5.0 crashes in a send over a connection that has been closed. */
void crew_lose(crew_t *crew, int rank, const char *why) {
    bool is_worker = rank > 0 && rank < contacts_size(crew->contacts);
    if (!is_worker || contacts_get(crew->contacts, rank)->state == CONTACT_LOST)
        return;
    sched_lose(crew->sched, rank);
    give_up_on(crew, rank, why);
}

static void announce_places(crew_t *crew) {
    const sched_t *sched = crew->sched;
    crew->announced_iteration = sched_iteration(sched);
    for (int rank = 0; rank < contacts_size(crew->contacts); rank++) {
        seat_t seat = sched_seat(sched, rank);
        place_message_t place = {.active_rank = seat.active_rank,
                                 .active_size = sched_active(sched),
                                 .iteration = crew->announced_iteration};
        if (seat.state == SEAT_ACTIVE)
            contacts_post(crew->contacts, rank, &(message_t){MESSAGE_PLACE, .place = place});
    }
}

static void send_job(crew_t *crew, const job_t *job, int rank) {
    work_message_t order = crew->owner.order(crew->owner.context, job);
    order.dispatch = job->dispatch;
    order.copy_of = job->is_copy ? job->twin->dispatch : 0;
    if (job->holding.share_count)
        order.grant = spans_grant(crew->sched, crew->comm, job, job->holding.shares[0].host);
    contacts_post(crew->contacts, rank, &(message_t){MESSAGE_WORK, .work = order});
    grant_clear(&order.grant);
}

void crew_act(crew_t *crew, const action_t *action) {
    if (crew->announced_iteration != sched_iteration(crew->sched))
        announce_places(crew);

    switch (action->kind) {
    case ACTION_SEND:
        send_job(crew, action->job, action->worker);
        break;
    case ACTION_CANCEL:
        contacts_post(crew->contacts, action->worker,
                      &(message_t){MESSAGE_CANCEL, .dispatch = action->dispatch});
        break;
    case ACTION_RELEASE:
        contacts_post(crew->contacts, action->worker,
                      &(message_t){MESSAGE_RELEASE, .dispatch = action->dispatch});
        break;
    case ACTION_LOSE:
        tell_to_stop(crew, action->worker);
        give_up_on(crew, action->worker, "has been silent for too long");
        break;
    case ACTION_RETIRE:
        dismiss(crew, action->worker, "is retired: it fails tasks that succeed elsewhere");
        break;
    default:
        break;
    }
}

void crew_cancel(crew_t *crew, const job_t *job) {
    if (job->dispatch && job->worker != NO_WORKER &&
        sched_find(crew->sched, job->worker, job->dispatch))
        crew_act(crew, &(action_t){ACTION_CANCEL, NULL, job->worker, job->dispatch});
}

void crew_stop(crew_t *crew, bool kill) {
    if (kill ? isfinite(crew->killing_since) : crew->is_stopped)
        return;
    crew->is_stopped = true;
    if (kill)
        crew->killing_since = clock_now();
    contacts_post_all(crew->contacts, &(message_t){MESSAGE_STOP, .stop.kill = kill});
}

static void count_result(crew_t *crew, job_t *found, int worker, result_message_t *message) {
    const char *error = message->result.error;
    job_t *job = sched_claim(crew->sched, found, message->end == ATTEMPT_DONE && !error);
    if (!job)
        return;

    result_kind_t kind = message->end == ATTEMPT_RETURNED ? RESULT_RETURNED : RESULT_INTERRUPTED;
    if (message->end == ATTEMPT_DONE)
        kind = error ? RESULT_FAILED : RESULT_OK;
    if (kind == RESULT_FAILED && worker < contacts_size(crew->contacts))
        contacts_set_error(crew->contacts, worker, error);
    double seconds = message->result.seconds;
    crew->owner.take_result(crew->owner.context, job, worker, message);
    sched_result(crew->sched, job, kind, seconds);
}

static bool is_in_doubt(const crew_t *crew, const job_t *job, double since) {
    return !job->holding.has_lost_host && !spans_are_alive(crew->contacts, job, since);
}

void crew_take_result(crew_t *crew, int rank, result_message_t *message) {
    job_t *job = sched_find(crew->sched, rank, message->dispatch);
    if (!job)
        return;
    if (!message->result.error || !is_in_doubt(crew, job, clock_wall())) {
        count_result(crew, job, rank, message);
        return;
    }
    crew->doubts = xrealloc(crew->doubts, ((size_t)crew->doubt_count + 1) * sizeof *crew->doubts);
    crew->doubts[crew->doubt_count++] = (doubt_t){rank, *message, clock_wall()};
    message->result = (result_t){0};
}

static void settle_doubts(crew_t *crew) {
    for (int i = crew->doubt_count - 1; i >= 0; i--) {
        doubt_t *doubt = &crew->doubts[i];
        job_t *job = sched_find(crew->sched, doubt->rank, doubt->message.dispatch);
        if (job && is_in_doubt(crew, job, doubt->since))
            continue;
        if (job)
            count_result(crew, job, doubt->rank, &doubt->message);
        result_clear(&doubt->message.result);
        *doubt = crew->doubts[--crew->doubt_count];
    }
}

void crew_tick(crew_t *crew, double seconds) {
    if (contacts_size(crew->contacts) == 0)
        return;
    window_beat(crew->window);
    if (contacts_are_closing(crew->contacts)) {
        contacts_wait(crew->contacts, seconds);
        return;
    }
    sched_heard(crew->sched, 0);
    sched_listen(crew->sched, seconds);
    settle_doubts(crew);
    if (clock_now() <= crew->killing_since + KILL_PATIENCE_SECONDS)
        return;
    for (int rank = 1; rank < contacts_size(crew->contacts); rank++)
        if (sched_seat(crew->sched, rank).load)
            crew_lose(crew, rank, "did not kill its tasks");
}

static void hear_remark(crew_t *crew, const char *text) {
    enum { MAX_REMARKS = 10 };
    int known = crew->remarks.count;
    if (known < MAX_REMARKS)
        strings_add_once(&crew->remarks, text);
    if (crew->remarks.count > known)
        observer_note(crew->observer, NOTE_WARNING, "%s", text);
}

static void hear_trouble(crew_t *crew, int rank, const trouble_message_t *message) {
    contacts_set_error(crew->contacts, rank, message->reason);
    if (message->gives_up) {
        sched_withdraw(crew->sched, rank);
        err_t why;
        err_set(&why, "gives up (%s)", message->reason);
        dismiss(crew, rank, why.text);
    } else if (clock_now() >= crew->quiet_until) {
        crew->quiet_until = clock_now() + TROUBLE_NOTE_SECONDS;
        observer_note(crew->observer, NOTE_WARNING,
                      "rank %d on %s waits and tries again, and counts no failure: %s", rank,
                      comm_peer(crew->comm, rank)->host.text, message->reason);
    }
}

static bool is_lost(const crew_t *crew, int rank) {
    return contacts_get(crew->contacts, rank)->state == CONTACT_LOST;
}

void crew_heard(crew_t *crew, int from) {
    if (is_lost(crew, from))
        return;
    contacts_heard(crew->contacts, from);
    sched_heard(crew->sched, from);
}

bool crew_receive(crew_t *crew, int from, message_t *message) {
    if (is_lost(crew, from))
        return false;
    if (message->type == MESSAGE_BYE)
        contacts_departed(crew->contacts, from);
    if (contacts_are_closing(crew->contacts))
        return message->type == MESSAGE_DISTRUST;

    switch (message->type) {
    case MESSAGE_RESULT:
        crew_take_result(crew, from, &message->result);
        return false;
    case MESSAGE_GUEST_WANTED:
        spans_call_guest(crew->sched, crew->comm, crew->contacts, from, &message->guest);
        return false;
    case MESSAGE_GUEST_ENDED:
        spans_answer(crew->contacts, &message->guest);
        return false;
    case MESSAGE_TROUBLE:
        if (message->trouble.is_remark)
            hear_remark(crew, message->trouble.reason);
        else
            hear_trouble(crew, from, &message->trouble);
        return false;
    default:
        return true;
    }
}

bool crew_has_dismissed(crew_t *crew, int rank, const state_message_t *request) {
    static const char REFUSAL[] = "{\"error\":\"this worker has been terminated\"}";
    if (sched_seat(crew->sched, rank).state != SEAT_GONE)
        return false;
    state_message_t reply = {request->ticket, {REFUSAL, strlen(REFUSAL)}};
    contacts_post(crew->contacts, rank, &(message_t){MESSAGE_STATE_REPLY, .state = reply});
    return true;
}
