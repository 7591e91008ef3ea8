/* How long jobs take: moving averages of the duration and of its absolute deviation. */
#ifndef TASKFARM_SCHED_ESTIMATE_H
#define TASKFARM_SCHED_ESTIMATE_H

/* In seconds. Zeroed, it knows nothing, and expects a job to take no time. */
typedef struct {
    double mean, spread, least;
    long count;
} estimate_t;

void estimate_learn(estimate_t *estimate, double seconds);
/* A duration that few jobs exceed. */
double estimate_cautious(const estimate_t *estimate);

#endif
