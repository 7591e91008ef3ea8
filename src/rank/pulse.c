#include "rank/pulse.h"

#include <errno.h>
#include <stdlib.h>

#include "comm/protocol.h"
#include "util/clock.h"

struct pulse {
    supervisor_t *supervisor;
    pthread_t thread;
    clockid_t loop_clock; /* of the CPU time of the event loop's thread */
    _Atomic bool turned;
    double loop_cpu;

    pthread_mutex_t mutex; /* guards the rest */
    pthread_cond_t wake;
    comm_t *comm;
    window_t *window;
    bool stopping;
};

static bool loop_has_used_cpu(pulse_t *p) {
    struct timespec used;
    clock_gettime(p->loop_clock, &used);
    double before = p->loop_cpu;
    p->loop_cpu = clock_seconds(used);
    return p->loop_cpu != before;
}

/* A worker that hangs on a dead disk uses no CPU, and must fall silent so that others get its
 * tasks. Nobody can take rank 0's place, so it is always waited for. */
static void stand_in(pulse_t *p, bool loop_is_working) {
    if (comm_rank(p->comm) == 0) {
        if (comm_stand_in(p->comm, NULL))
            window_beat(p->window);
    } else if (loop_is_working) {
        buf_t beat = {0};
        message_encode(&(message_t){.type = MESSAGE_BEAT}, &beat);
        comm_stand_in(p->comm, &beat);
        buf_free(&beat);
    }
}

static void *run(void *context) {
    pulse_t *p = context;
    pthread_mutex_lock(&p->mutex);
    while (!p->stopping) {
        clock_tick();
        supervisor_pulse(p->supervisor);
        bool loop_is_working = loop_has_used_cpu(p);
        if (p->comm && !p->turned)
            stand_in(p, loop_is_working);
        p->turned = false;
        clock_wait(&p->wake, &p->mutex, clock_now() + CLOCK_TICK_SECONDS);
    }
    pthread_mutex_unlock(&p->mutex);
    return NULL;
}

static void destroy(pulse_t *p) {
    pthread_mutex_destroy(&p->mutex);
    pthread_cond_destroy(&p->wake);
    free(p);
}

pulse_t *pulse_start(supervisor_t *supervisor) {
    pulse_t *p = xcalloc(1, sizeof *p);
    p->supervisor = supervisor;
    pthread_getcpuclockid(pthread_self(), &p->loop_clock);
    pthread_mutex_init(&p->mutex, NULL);
    clock_condition_init(&p->wake);
    int code = pthread_create(&p->thread, NULL, run, p);
    if (code == 0)
        return p;
    destroy(p);
    errno = code;
    return NULL;
}

void pulse_stop(pulse_t *p) {
    pthread_mutex_lock(&p->mutex);
    p->stopping = true;
    pthread_cond_signal(&p->wake);
    pthread_mutex_unlock(&p->mutex);
    pthread_join(p->thread, NULL);
    destroy(p);
}

void pulse_connect(pulse_t *p, comm_t *comm, window_t *window) {
    pthread_mutex_lock(&p->mutex);
    p->comm = comm;
    p->window = window;
    pthread_mutex_unlock(&p->mutex);
}

void pulse_note_turn(pulse_t *p) {
    p->turned = true;
}
