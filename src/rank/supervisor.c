#include "rank/supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rank/launcher.h"
#include "store/ownership.h"
#include "util/clock.h"
#include "util/files.h"
#include "util/process.h"
#include "util/signals.h"

/* All in seconds. A longer gap between two looks means that we were suspended, and is not counted.
 */
static const double LOOK_EVERY = 0.5;
static const double LONGEST_GAP = 1;
static const double STARTING_PATIENCE = 10;

enum { READ_END, WRITE_END };

/* In memory that both processes share. Only the rank writes to it. */
struct supervisor {
    pid_t pid;
    int lifeline; /* a pipe that ends when the supervisor does */
    char scratch[PATH_MAX], out_dir[PATH_MAX], marker[PATH_MAX], leader_marker[PATH_MAX],
        log[PATH_MAX];
    _Atomic role_t role;
    _Atomic double patience;
    _Atomic long pulses;
    _Atomic long alarms; /* how often one has been set */
    _Atomic double alarm_seconds;
    _Atomic int code;
};

typedef enum { FATE_OPEN, FATE_ENDED, FATE_FROZEN, FATE_OVERDUE, FATE_ABANDONED } fate_t;

/* How long a number has stayed the same. */
typedef struct {
    long value;
    double seconds;
} stillness_t;

static void clean_up(const supervisor_t *s) {
    process_kill_descendants();
    if (*s->scratch)
        fs_remove(s->scratch);
}

/* A thread of the rank, which itself may be stuck inside MPI. */
static void *outlive_supervisor(void *context) {
    const supervisor_t *s = context;
    char byte;
    while (read(s->lifeline, &byte, 1) != 0)
        continue;
    clean_up(s);
    _exit(EXIT_FAILURE);
}

static double still_for(stillness_t *stillness, long value, double elapsed) {
    stillness->seconds = value == stillness->value ? stillness->seconds + elapsed : 0;
    stillness->value = value;
    return stillness->seconds;
}

/* Returns once the rank has ended, or has to. */
static fate_t watch(const supervisor_t *s, pid_t launcher, pid_t rank, int *status) {
    stillness_t pulse = {0}, alarm = {0};
    double looked = clock_now();
    while (waitpid(rank, status, WNOHANG) == 0) {
        double elapsed = fmin(clock_now() - looked, LONGEST_GAP);
        looked = clock_now();
        if (still_for(&pulse, s->pulses, elapsed) > s->patience)
            return FATE_FROZEN;
        if (still_for(&alarm, s->alarms, elapsed) > s->alarm_seconds)
            return FATE_OVERDUE;
        if (launcher_has_gone(launcher) && s->role != ROLE_LEAVING)
            return FATE_ABANDONED;

        int number = signals_wait(LOOK_EVERY);
        if (number > 0 && number != SIGCHLD)
            kill(rank, number);
    }
    return FATE_ENDED;
}

static void describe_fate(const supervisor_t *s, fate_t fate, int status, buf_t *out) {
    buf_printf(out, "%s on %s ", s->role == ROLE_LEADER ? "rank 0" : "a rank", process_host().text);
    if (fate == FATE_FROZEN)
        buf_printf(out, "was frozen for %s", duration_text(s->patience).text);
    else if (fate == FATE_OVERDUE)
        buf_printf(out, "waited %s for the others", duration_text(s->alarm_seconds).text);
    else if (fate == FATE_ABANDONED)
        buf_puts(out, "lost its launcher");
    else if (WIFSIGNALED(status))
        buf_printf(out, "was killed by signal %d (%s)", WTERMSIG(status),
                   strsignal(WTERMSIG(status)));
    else
        buf_printf(out, "exited with status %d", WEXITSTATUS(status));
    if (s->role == ROLE_STARTING)
        buf_puts(out, " during start-up");
}

static bool may_write(const supervisor_t *s) {
    return *s->out_dir && ownership_is_ours(s->out_dir);
}

static void leave_marker(const supervisor_t *s) {
    err_t ignored;
    if (*s->marker && !path_exists(s->marker) && may_write(s))
        file_write(s->marker, "", 0, &ignored);
}

/* The log gets it too, because standard error goes through the launcher. */
static void explain(const supervisor_t *s, fate_t fate, int status) {
    buf_t reason = {0};
    describe_fate(s, fate, status, &reason);
    int outputs[] = {STDERR_FILENO, -1};
    if (may_write(s))
        outputs[1] = open(s->log, O_WRONLY | O_APPEND | O_CLOEXEC);
    for (int i = 0; i < COUNT_OF(outputs); i++)
        dprintf(outputs[i], "taskfarm: %s; run the same command again to resume\n", reason.data);
    fd_close(&outputs[1]);
    buf_free(&reason);
}

/* Rank 0 may only now come to claim the directory, and to clear it of old markers. */
static void linger(const supervisor_t *s, pid_t launcher) {
    while (getppid() == launcher && !launcher_has_gone(launcher) &&
           !path_exists(s->leader_marker)) {
        leave_marker(s);
        signals_wait(LOOK_EVERY);
    }
}

static int supervise(const supervisor_t *s, pid_t rank) {
    pid_t launcher = getppid();
    prctl(PR_SET_PDEATHSIG, SIGCONT); /* even if frozen, we must see the launcher go */
    int status = 0;
    fate_t fate = watch(s, launcher, rank, &status);
    if (fate != FATE_ENDED) {
        kill(rank, SIGKILL);
        waitpid(rank, &status, 0);
    }
    clean_up(s);

    /* A failure on the way out, such as a sanitizer's report, must not be hidden. */
    int own_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    if (s->role == ROLE_LEAVING)
        return own_code ? own_code : s->code;

    leave_marker(s);
    if (s->role == ROLE_WORKER && fate == FATE_ENDED)
        linger(s, launcher);
    else
        explain(s, fate, status);

    int code = own_code ? own_code : EXIT_FAILURE;
    if (s->role == ROLE_STARTING)
        launcher_abort(code);
    return code;
}

static void become_rank(supervisor_t *s, int lifeline) {
    setsid();
    /* A frozen rank must wake to see that its supervisor has gone. */
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    s->lifeline = lifeline;
    pthread_t thread;
    if (pthread_create(&thread, NULL, outlive_supervisor, s) == 0)
        pthread_detach(thread);
}

/* A frozen supervisor must wake to see that its rank has gone, which closes the pipe. */
static void wake_when_closed(int lifeline) {
    fcntl(lifeline, F_SETOWN, getpid());
    fcntl(lifeline, F_SETSIG, SIGCONT);
    fcntl(lifeline, F_SETFL, O_ASYNC);
}

static supervisor_t *fail_to_start(int *code) {
    perror("taskfarm: cannot start");
    *code = EXIT_FAILURE;
    launcher_abort(*code);
    return NULL;
}

supervisor_t *supervisor_start(int *code) {
    supervisor_t *s =
        mmap(NULL, sizeof *s, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int lifeline[2];
    if (s == MAP_FAILED || pipe2(lifeline, O_CLOEXEC) < 0)
        return fail_to_start(code);
    s->pid = getpid();
    supervisor_set_role(s, ROLE_STARTING, STARTING_PATIENCE);
    supervisor_set_alarm(s, 0, EXIT_FAILURE);

    signals_block();
    fflush(NULL);
    pid_t rank = fork();
    if (rank < 0)
        return fail_to_start(code);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (rank == 0) {
        close(lifeline[WRITE_END]);
        become_rank(s, lifeline[READ_END]);
        return s;
    }
    wake_when_closed(lifeline[WRITE_END]);
    close(lifeline[READ_END]);
    *code = supervise(s, rank);
    return NULL;
}

/* A path that does not fit must not be cut: it would name something else. The first byte is written
 * last, for the same reason. */
static void set_path(char place[PATH_MAX], const char *path) {
    if (!path || strlen(path) >= PATH_MAX)
        return;
    size_t size = strlen(path) + 1;
    memcpy(place + 1, path + 1, size - 1);
    __atomic_store_n(place, *path, __ATOMIC_RELEASE);
}

void supervisor_set_will(supervisor_t *s, const will_t *will) {
    set_path(s->scratch, will->scratch);
    set_path(s->out_dir, will->out_dir);
    set_path(s->marker, will->marker);
    set_path(s->leader_marker, will->leader_marker);
    set_path(s->log, will->log);
}

void supervisor_set_role(supervisor_t *s, role_t role, double patience) {
    s->patience = patience;
    s->role = role;
}

void supervisor_pulse(supervisor_t *s) {
    s->pulses++;
}

void supervisor_set_alarm(supervisor_t *s, double seconds, int code) {
    s->code = code;
    s->alarms++;
    s->alarm_seconds = seconds > 0 ? seconds : INFINITY;
}

void supervisor_leave(supervisor_t *s, int code) {
    s->code = code;
    supervisor_set_role(s, ROLE_LEAVING, INFINITY);
}

void supervisor_wake(supervisor_t *s) {
    kill(s->pid, SIGCONT);
}
