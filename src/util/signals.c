#include "util/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/mem.h"

static sigset_t handled(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGHUP, SIGCHLD};
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&set, signals[i]);
    return set;
}

void signals_block(void) {
    sigset_t set = handled();
    struct sigaction action;
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, NULL);
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            signal(number, SIG_DFL);
}

int signals_open(void) {
    sigset_t set = handled();
    return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

int signals_next(int fd) {
    struct signalfd_siginfo info;
    return read(fd, &info, sizeof info) == sizeof info ? (int)info.ssi_signo : 0;
}

int signals_waiting(void) {
    static const int stops[] = {SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigpending(&set);
    for (int i = 0; i < COUNT_OF(stops); i++)
        if (sigismember(&set, stops[i]))
            return stops[i];
    return 0;
}

int signals_wait(double seconds) {
    sigset_t set = handled();
    struct timespec timeout = clock_timespec(seconds);
    return sigtimedwait(&set, NULL, &timeout);
}
