#include "comm/collective.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include "util/clock.h"

/* A pause is this share of the time waited so far, which bounds the delay that sleeping adds. */
static const double PAUSE_SHARE = 0.05;
static const double LONGEST_PAUSE = 0.01;
/* A collective needs several calls to get through its rounds. */
enum { TESTS_BETWEEN_PAUSES = 8 };

enum { YIELD_EVERY_NANOSECONDS = 100000 };

static timer_t yield_timer;
static bool is_yielding;
static struct sigaction usual_action;

void collective_wait(MPI_Request *request) {
    double began = clock_now();
    for (;;) {
        for (int i = 0; i < TESTS_BETWEEN_PAUSES; i++) {
            int done = 0;
            if (MPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done)
                return;
        }
        clock_sleep(fmin(LONGEST_PAUSE, (clock_now() - began) * PAUSE_SHARE));
    }
}

bool collective_agree(MPI_Comm ranks, bool ok) {
    int all = ok;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, ranks, &request);
    collective_wait(&request);
    return all;
}

void collective_barrier(MPI_Comm ranks) {
    collective_agree(ranks, true);
}

static void yield(int number) {
    (void)number;
    sched_yield();
}

/* SIGURG is ignored by default, so one that comes late does no harm. */
void collective_begin_yielding(void) {
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG};
    is_yielding = timer_create(CLOCK_MONOTONIC, &event, &yield_timer) == 0;
    if (!is_yielding)
        return;
    sigaction(SIGURG, &(struct sigaction){.sa_handler = yield, .sa_flags = SA_RESTART},
              &usual_action);
    struct timespec pause = {.tv_nsec = YIELD_EVERY_NANOSECONDS};
    timer_settime(yield_timer, 0, &(struct itimerspec){pause, pause}, NULL);
}

void collective_end_yielding(void) {
    if (!is_yielding)
        return;
    timer_delete(yield_timer);
    sigaction(SIGURG, &usual_action, NULL);
}
