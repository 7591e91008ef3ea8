/* The life of a rank: start-up, the event loop, and the way out. */
#include "rank/rank.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "dispatch/dispatcher.h"
#include "load/load.h"
#include "store/control.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/signals.h"

static const double FINALIZE_PATIENCE = 4, EXIT_PATIENCE = 30, OUTPUT_DRAIN = 0.2;
enum { MESSAGES_PER_TURN = 256 };

/* Rank 0 sends the output directory, a NUL, and the sources; or nothing if it has failed. */
static project_t *share_project(comm_t *comm, const farm_observer_t *observer, char **out_dir) {
    project_t *project = comm_rank(comm) ? NULL : observer->load(observer->context, out_dir);
    buf_t bytes = {0};
    err_t err;
    if (project) {
        buf_add(&bytes, *out_dir, strlen(*out_dir) + 1);
        snapshot_pack(project->snapshot, &bytes);
    }
    comm_broadcast(comm, &bytes);
    if (comm_rank(comm) && bytes.len) {
        size_t skip = strlen(bytes.data) + 1;
        snapshot_t *snapshot = snapshot_unpack(bytes.data + skip, bytes.len - skip, &err);
        *out_dir = xstrdup(bytes.data);
        if (!(project = snapshot ? project_load(snapshot, PROJECT_SETTINGS, &err) : NULL))
            observer->note(observer->context, NOTE_ERROR, err.text);
    }
    buf_free(&bytes);
    if (comm_agree(comm, project))
        return project;
    project_destroy(project);
    return NULL;
}

static char *scratch_path(const project_t *project, const comm_t *comm) {
    const char *tmp = getenv("TMPDIR");
    char *base = project->workers.scratch ? path_join(project->dir, project->workers.scratch)
                                          : path_absolute(tmp && *tmp ? tmp : "/tmp");
    char *path =
        xprintf("%s/taskfarm.%llx.%d", base, (unsigned long long)comm_token(comm), comm_rank(comm));
    free(base);
    return path;
}

static void make_will(const rank_t *r) {
    int rank = comm_rank(r->comm);
    char *own = control_marker(r->out_dir, comm_token(r->comm), rank),
         *leader = control_marker(r->out_dir, comm_token(r->comm), 0);
    supervisor_set_will(r->supervisor, r->scratch, own, leader, rank != 0);
    free(own);
    free(leader);
}

/* Each slot holds up to seven descriptors. */
static void allow_descriptors(int slots) {
    struct rlimit limit;
    rlim_t needed = 256 + 8 * (rlim_t)slots;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= needed)
        return;
    limit.rlim_cur = needed < limit.rlim_max ? needed : limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

static void take_messages(rank_t *r, worker_t *worker, dispatcher_t *dispatcher, waitset_t *set,
                          buf_t *message) {
    int from = 0;
    for (int n = 0; n < MESSAGES_PER_TURN && (from = comm_receive(r->comm, message)) >= 0; n++) {
        /* Both parts of rank 0 get its messages to itself; those for its worker start with a space.
         */
        if (dispatcher && buf_text(message)[0] != ' ')
            dispatcher_receive(dispatcher, from, message);
        else
            worker_receive(worker, message);
    }
    if (from >= 0)
        waitset_deadline(set, 0);
}

static void loop(rank_t *r, worker_t *worker, dispatcher_t *dispatcher) {
    waitset_t set = {0};
    buf_t message = {0};
    int signals = signals_open();
    for (int number; (number = signals_next(signals));)
        worker_signal(worker, number);
    while (worker_state(worker) == WORKER_RUNNING &&
           !(dispatcher && dispatcher_is_done(dispatcher))) {
        waitset_reset(&set, clock_now() + 1);
        if (comm_has_news(r->comm))
            take_messages(r, worker, dispatcher, &set, &message);
        if (dispatcher)
            dispatcher_watch(dispatcher, &set);
        worker_watch(worker, &set);
        if (worker_state(worker) != WORKER_RUNNING)
            break;
        int ticket = waitset_add(&set, signals, POLLIN);
        comm_watch(r->comm, &set);
        waitset_wait(&set);
        comm_woke(r->comm, &set);
        if (waitset_ready(&set, ticket))
            worker_signal(worker, signals_next(signals));
        worker_step(worker, &set);
        if (dispatcher)
            dispatcher_step(dispatcher, &set);
    }
    fd_close(&signals);
    waitset_free(&set);
    buf_free(&message);
}

/* Returns the exit code, and whether all ranks can finalise together. */
static int work(rank_t *r, const farm_observer_t *observer, bool *together, bool *signalled) {
    worker_t *worker = worker_create(r);
    dispatcher_t *dispatcher = comm_rank(r->comm) ? NULL : dispatcher_create(r, observer);
    loop(r, worker, dispatcher);
    *together = worker_state(worker) == WORKER_RELEASED;
    *signalled = worker_was_signalled(worker);
    worker_destroy(worker);
    return dispatcher ? dispatcher_finish(dispatcher, together) : *together ? 0 : EXIT_FAILED;
}

int rank_run(const farm_observer_t *observer) {
    int code;
    rank_t r = {.supervisor = supervisor_start(&code)};
    if (!r.supervisor)
        return code;
    r.comm = comm_start();
    signals_block();
    char *out_dir = NULL, *scratch = NULL;
    project_t *project = share_project(r.comm, observer, &out_dir);
    bool together = true, signalled = false;
    code = comm_rank(r.comm) ? 0 : EXIT_USAGE;
    if (project) {
        r.project = project;
        r.out_dir = out_dir;
        r.scratch = scratch = scratch_path(project, r.comm);
        r.placement = placement_make(project, r.comm);
        allow_descriptors(r.placement[comm_rank(r.comm)].slots);
        state_open(&r.state, r.comm, project->limits.state_size);
        make_will(&r);
        code = work(&r, observer, &together, &signalled);
    }
    fflush(NULL);
    supervisor_leave(r.supervisor, code);
    supervisor_set_alarm(r.supervisor, EXIT_PATIENCE, code);
    if (!together && comm_rank(r.comm) == 0) {
        clock_sleep(OUTPUT_DRAIN);
        comm_abort(r.comm, code);
    }
    if (!together)
        _Exit(code); /* MPI's exit handlers might wait for the dead */
    /* Once MPICH's launcher has passed a signal on, it often forgets the ranks' exit codes. */
    if (comm_rank(r.comm) == 0 && signalled && code && comm_abort_later(OUTPUT_DRAIN, code))
        clock_sleep(FINALIZE_PATIENCE);
    if (comm_rank(r.comm) == 0 && comm_size(r.comm) > 1)
        comm_abort_later(FINALIZE_PATIENCE + 0.1 * sqrt(comm_size(r.comm)), code);
    state_close(&r.state);
    comm_finish(r.comm);
    project_destroy(project);
    free(r.placement);
    free(scratch);
    free(out_dir);
    return code;
}
