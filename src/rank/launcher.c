#include "rank/launcher.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/mem.h"

typedef struct {
    double seconds;
    int code;
    int fd;
} delayed_abort_t;

/* The descriptor on which Hydra listens to this rank, or -1. */
static int hydra_fd(void) {
    const char *fd = getenv("PMI_FD");
    if (!fd || !getenv("MPI_LOCALNRANKS"))
        return -1;
    return (int)strtol(fd, NULL, 10);
}

/* Says what MPI_Abort says. */
static void say_abort(int fd, int code) {
    dprintf(fd, "cmd=abort exitcode=%d\n", code);
}

void launcher_abort(int code) {
    if (hydra_fd() < 0)
        return;
    clock_sleep(LAUNCHER_DRAIN_SECONDS);
    say_abort(hydra_fd(), code);
}

bool launcher_has_gone(pid_t parent) {
    /* Open MPI's launcher is the parent. Without a launcher, a parent may leave, as under nohup. */
    if (getenv("OMPI_COMM_WORLD_SIZE") && getppid() != parent)
        return true;
    struct pollfd line = {.fd = hydra_fd()};
    return poll(&line, 1, 0) > 0 && (line.revents & POLLHUP);
}

static void *abort_after_delay(void *context) {
    delayed_abort_t order = *(delayed_abort_t *)context;
    free(context);
    clock_sleep(order.seconds);
    say_abort(order.fd, order.code);
    return NULL;
}

bool launcher_abort_later(double seconds, int code) {
    if (hydra_fd() < 0)
        return false;

    /* MPI_Finalize closes the original descriptor. */
    delayed_abort_t *order = xcalloc(1, sizeof *order);
    *order = (delayed_abort_t){.seconds = seconds, .code = code, .fd = dup(hydra_fd())};
    pthread_t thread;
    if (pthread_create(&thread, NULL, abort_after_delay, order) == 0)
        pthread_detach(thread);
    else
        free(order);
    return true;
}
