#include "util/clock.h"

#include <math.h>
#include <stdio.h>

double clock_seconds(struct timespec time) {
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double read_clock(clockid_t id) {
    struct timespec t;
    clock_gettime(id, &t);
    return clock_seconds(t);
}

double clock_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}

struct timespec clock_timespec(double seconds) {
    seconds = fmin(fmax(seconds, 0), 1e12);
    double whole = floor(seconds);
    return (struct timespec){(time_t)whole, (long)((seconds - whole) * 999999999)};
}

void clock_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void clock_sleep(double seconds) {
    struct timespec t = clock_timespec(seconds);
    nanosleep(&t, NULL);
}

duration_text_t duration_text(double seconds) {
    duration_text_t out;
    int s = (int)fmin(seconds + 0.5, 2e9);
    if (seconds < 59.5)
        snprintf(out.text, sizeof out.text, "%.3g s", seconds);
    else if (s < 3600)
        snprintf(out.text, sizeof out.text, "%dm%02ds", s / 60, s % 60);
    else if (s < 2 * 86400)
        snprintf(out.text, sizeof out.text, "%dh%02dm", s / 3600, s / 60 % 60);
    else
        snprintf(out.text, sizeof out.text, "%dd%02dh", s / 86400, s / 3600 % 24);
    return out;
}
