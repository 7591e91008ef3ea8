/* Copies of jobs that are far overdue.
 *
 * A copy is a job of the scheduler's own, which takes a seat like any other. Whichever of the two
 * succeeds first becomes the job; one that fails first becomes the copy, and is forgotten. */
#ifndef TASKFARM_SCHED_BACKUP_H
#define TASKFARM_SCHED_BACKUP_H

#include "sched/seats.h"

enum { BACKUP_DURATIONS = 31 };

/* The latest durations of a kind of job. A mean would be drawn up by the very stragglers. */
typedef struct {
    double seconds[BACKUP_DURATIONS];
    long count;
} durations_t;

void backup_learn(durations_t *durations, double seconds);

/* Makes a copy of the job that has run longest among the overdue, if some worker can start it, and
 * sets its `worker`. `durations` has one for each kind. Returns NULL otherwise. */
job_t *backup_make(const seats_t *seats, const durations_t *durations, int kinds, double now);

/* Parts a job from its twin, so that the real job is the attempt `keep`, and returns the other as a
 * copy without a twin. Both keep their seats. */
job_t *backup_part(seats_t *seats, job_t *keep);

#endif
