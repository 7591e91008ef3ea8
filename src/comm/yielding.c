#include "comm/yielding.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { YIELD_EVERY_NANOSECONDS = 100000 };

static void yield(int number) {
    (void)number;
    sched_yield();
}

/* SIGURG is ignored by default, so one that comes late does no harm. */
yielding_t yielding_begin(void) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGURG};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid); /* glibc has no other name for it */
    yielding_t y = {0};
    y.has_timer = timer_create(CLOCK_MONOTONIC, &event, &y.timer) == 0;
    if (!y.has_timer)
        return y;
    sigaction(SIGURG, &(struct sigaction){.sa_handler = yield, .sa_flags = SA_RESTART},
              &y.usual_action);
    struct timespec pause = {.tv_nsec = YIELD_EVERY_NANOSECONDS};
    timer_settime(y.timer, 0, &(struct itimerspec){pause, pause}, NULL);
    return y;
}

void yielding_end(const yielding_t *y) {
    if (!y->has_timer)
        return;
    timer_delete(y->timer);
    sigaction(SIGURG, &y->usual_action, NULL);
}
