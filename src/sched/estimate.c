#include "sched/estimate.h"

#include <math.h>

/* The least weight of a new duration. More follows a drift sooner, and noise too. */
static const double LEARNING_RATE = 0.1;
/* More spreads waste fewer jobs at the deadline, and leave more time before it unused. */
static const double CAUTIOUS_SPREADS = 2;

void estimate_learn(estimate_t *estimate, double seconds) {
    estimate->count++;
    double deviation = 0;
    if (estimate->count == 1) {
        estimate->least = seconds;
    } else {
        estimate->least = fmin(estimate->least, seconds);
        deviation = fabs(seconds - estimate->mean);
    }

    /* The first few durations weigh the same, which gives their plain average. */
    double rate = fmax(LEARNING_RATE, 1 / (double)estimate->count);
    estimate->spread += rate * (deviation - estimate->spread);
    estimate->mean += rate * (seconds - estimate->mean);
}

double estimate_cautious(const estimate_t *estimate) {
    return estimate->mean + CAUTIOUS_SPREADS * estimate->spread;
}
