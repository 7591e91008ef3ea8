#include "util/clock.h"

#include <math.h>
#include <stdio.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

/* Stands in for an infinite wait: far beyond any run, and well within time_t. */
static const double LONGEST_WAIT_SECONDS = 1e12;
/* Keeps a duration within an int. */
static const double LONGEST_SHOWN_SECONDS = 2e9;
/* One short of a second, so that rounding cannot give a tv_nsec that the kernel refuses. */
static const double MAX_NANOSECONDS = 999999999;

double clock_seconds(struct timespec time) {
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double read_clock(clockid_t id) {
    struct timespec time;
    clock_gettime(id, &time);
    return clock_seconds(time);
}

/* The clock stands still from `stops_at` until the next tick. */
static struct {
    pthread_mutex_t mutex;
    double stops_at; /* on CLOCK_MONOTONIC */
    double suspended;
} awake = {.mutex = PTHREAD_MUTEX_INITIALIZER, .stops_at = INFINITY};

double clock_now(void) {
    pthread_mutex_lock(&awake.mutex);
    double now = fmin(read_clock(CLOCK_MONOTONIC), awake.stops_at) - awake.suspended;
    pthread_mutex_unlock(&awake.mutex);
    return now;
}

void clock_tick(void) {
    pthread_mutex_lock(&awake.mutex);
    double now = read_clock(CLOCK_MONOTONIC);
    awake.suspended += fmax(0, now - awake.stops_at);
    awake.stops_at = now + 2 * CLOCK_TICK_SECONDS;
    pthread_mutex_unlock(&awake.mutex);
}

double clock_wall(void) {
    return read_clock(CLOCK_REALTIME);
}

struct timespec clock_timespec(double seconds) {
    seconds = fmin(fmax(seconds, 0), LONGEST_WAIT_SECONDS);
    double whole = floor(seconds);
    return (struct timespec){.tv_sec = (time_t)whole,
                             .tv_nsec = (long)((seconds - whole) * MAX_NANOSECONDS)};
}

void clock_condition_init(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double until) {
    struct timespec end = clock_timespec(read_clock(CLOCK_MONOTONIC) + (until - clock_now()));
    return pthread_cond_timedwait(condition, mutex, &end) == 0;
}

void clock_sleep(double seconds) {
    struct timespec time = clock_timespec(seconds);
    nanosleep(&time, NULL);
}

duration_text_t duration_text(double seconds) {
    duration_text_t out;
    int whole = (int)fmin(seconds + 0.5, LONGEST_SHOWN_SECONDS);
    int minutes = whole / MINUTE;
    int hours = whole / HOUR;

    if (seconds < MINUTE - 0.5)
        snprintf(out.text, sizeof out.text, "%.3g s", seconds);
    else if (whole < HOUR)
        snprintf(out.text, sizeof out.text, "%dm%02ds", minutes, whole % MINUTE);
    else if (whole < 2 * DAY)
        snprintf(out.text, sizeof out.text, "%dh%02dm", hours, minutes % 60);
    else
        snprintf(out.text, sizeof out.text, "%dd%02dh", whole / DAY, hours % 24);
    return out;
}
