/* Time, in seconds. */
#ifndef TASKFARM_UTIL_CLOCK_H
#define TASKFARM_UTIL_CLOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

static const double CLOCK_TICK_SECONDS = 0.2;

/* Monotonic. In a process that ticks, it leaves out the time spent suspended. */
double clock_now(void);
/* Once a thread has begun to call this, it must do so every CLOCK_TICK_SECONDS. A much longer gap
 * means that the process was suspended, as batch systems do with SIGSTOP. */
void clock_tick(void);
/* Since the Unix epoch. */
double clock_wall(void);
void clock_sleep(double seconds);
double clock_seconds(struct timespec time);
/* A negative time gives zero. */
struct timespec clock_timespec(double seconds);
/* A condition variable for clock_wait. */
void clock_condition_init(pthread_cond_t *condition);
/* Waits until the time `until` on clock_now() at most. Returns whether it was woken before. */
bool clock_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, double until);

/* A duration as people say it: "0.27 s", "3m20s", "2h05m". */
typedef struct {
    char text[32];
} duration_text_t;
duration_text_t duration_text(double seconds);

#endif
