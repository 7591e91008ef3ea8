#include "rank/supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/process.h"
#include "util/signals.h"

/* In memory that both processes share. */
struct supervisor {
    char scratch[PATH_MAX], marker[PATH_MAX], leader_marker[PATH_MAX];
    _Atomic double alarm;
    _Atomic int code; /* -1 until the rank leaves or sets an alarm */
    _Atomic bool linger, left;
    int lifeline;
};

static void clean_up(const supervisor_t *k) {
    process_kill_descendants();
    if (*k->scratch)
        fs_remove(k->scratch);
}

/* A thread, because the rank itself may be stuck inside MPI. */
static void *watch_supervisor(void *context) {
    supervisor_t *k = context;
    char byte;
    while (read(k->lifeline, &byte, 1) != 0)
        continue;
    clean_up(k);
    _exit(1);
}

static int wait_for_rank(supervisor_t *k, pid_t rank) {
    int status = 0;
    while (waitpid(rank, &status, WNOHANG) == 0) {
        int number = signals_wait(1);
        if (number > 0 && number != SIGCHLD)
            kill(rank, number);
        if (k->alarm > 0 && clock_now() > k->alarm) {
            k->left = true;
            kill(rank, SIGKILL);
        }
    }
    return status;
}

static int keep(supervisor_t *k, pid_t rank) {
    pid_t launcher = getppid();
    int status = wait_for_rank(k, rank);
    err_t ignored;
    clean_up(k);
    /* A failure on the way out, such as a sanitizer's report, must not be hidden. */
    if (k->left)
        return WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : k->code;
    if (*k->marker)
        file_write(k->marker, "", 0, &ignored);
    while (k->linger && getppid() == launcher && !path_exists(k->leader_marker))
        signals_wait(1);
    if (!k->linger && WIFSIGNALED(status))
        fprintf(
            stderr,
            "taskfarm: a rank was killed by signal %d (%s); run the same command again to resume\n",
            WTERMSIG(status), strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) ? WEXITSTATUS(status) : 1;
}

supervisor_t *supervisor_start(int *code) {
    supervisor_t *k =
        mmap(NULL, sizeof *k, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int lifeline[2];
    pthread_t thread;
    signals_block();
    fflush(NULL);
    pid_t rank = k == MAP_FAILED || pipe2(lifeline, O_CLOEXEC) < 0 ? -1 : fork();
    *code = 1;
    if (rank < 0) {
        perror("taskfarm: cannot start");
        return NULL;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    close(lifeline[rank == 0]);
    if (rank > 0) {
        *code = keep(k, rank);
        return NULL;
    }
    setsid();
    prctl(PR_SET_PDEATHSIG,
          SIGCONT); /* a frozen rank must wake to see that its supervisor has gone */
    k->lifeline = lifeline[0];
    if (pthread_create(&thread, NULL, watch_supervisor, k) == 0)
        pthread_detach(thread);
    return k;
}

void supervisor_set_will(supervisor_t *k, const char *scratch, const char *marker,
                         const char *leader_marker, bool linger) {
    /* A path that does not fit must not be cut: it would name something else. */
    snprintf(k->scratch, sizeof k->scratch, "%s",
             strlen(scratch) < sizeof k->scratch ? scratch : "");
    snprintf(k->marker, sizeof k->marker, "%s", marker);
    snprintf(k->leader_marker, sizeof k->leader_marker, "%s", leader_marker);
    k->linger = linger;
}

void supervisor_set_alarm(supervisor_t *k, double seconds, int code) {
    k->code = code;
    k->alarm = seconds > 0 ? clock_now() + seconds : 0;
}

void supervisor_leave(supervisor_t *k, int code) {
    k->code = code;
    k->left = true;
}
