/* Time, in seconds. */
#ifndef TASKFARM_UTIL_CLOCK_H
#define TASKFARM_UTIL_CLOCK_H

#include <pthread.h>
#include <time.h>

/* Monotonic. */
double clock_now(void);
/* Since the Unix epoch. */
double clock_wall(void);
void clock_sleep(double seconds);
double clock_seconds(struct timespec time);
/* A negative time gives zero. */
struct timespec clock_timespec(double seconds);
/* A condition variable whose timed waits go by clock_now. */
void clock_condition_init(pthread_cond_t *condition);

/* A duration as people say it: "0.27 s", "3m20s", "2h05m". */
typedef struct {
    char text[32];
} duration_text_t;
duration_text_t duration_text(double seconds);

#endif
