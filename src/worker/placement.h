/* Which rank calculates with how many slots and which GPUs. Every rank works out the same.
 */
#ifndef TASKFARM_WORKER_PLACEMENT_H
#define TASKFARM_WORKER_PLACEMENT_H

#include "comm/comm.h"
#include "project/project.h"

typedef struct {
    int slots; /* 0: it does not calculate */
    bool spare;
    int place, neighbours; /* among the calculating ranks of its node that are not spare */
} duty_t;

/* A duty per rank, for the caller to free. */
duty_t *placement_make(const project_t *project, const comm_t *comm);
/* The slots of all ranks that are not spare. */
long placement_slots(const duty_t *duties, int size);
/* The value of CUDA_VISIBLE_DEVICES for each slot; none if the project lists no GPUs. */
int placement_devices(const project_t *project, duty_t duty, strings_t *devices, err_t *err);
/* Advice if tasks get fewer cores than they ask for, or most cores stay idle. */
void placement_advise(const project_t *project, const comm_t *comm, const duty_t *duties,
                      strings_t *advice);

#endif
