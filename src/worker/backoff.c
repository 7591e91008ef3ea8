#include "worker/backoff.h"

#include <math.h>

static const double FIRST_PAUSE_SECONDS = 0.05;
static const double LONGEST_PAUSE_SECONDS = 5;

void backoff_note_trouble(backoff_t *backoff, double now) {
    if (backoff->troubles == 0)
        backoff->since = now;
    double pause = ldexp(FIRST_PAUSE_SECONDS, backoff->troubles++);
    backoff->resume_at = now + fmin(pause, LONGEST_PAUSE_SECONDS);
}
