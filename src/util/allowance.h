/* What affinity, control groups and the batch system let this process use of its host. */
#ifndef TASKFARM_UTIL_ALLOWANCE_H
#define TASKFARM_UTIL_ALLOWANCE_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    cpu_set_t cpus;    /* that it may run on */
    int host_cores;    /* that the host has */
    int core_limit;    /* of all the job's processes on the host */
    double memory;     /* likewise, in bytes */
    int gpu_count;     /* that the environment lists */
    uint64_t gpu_list; /* a hash of that list */
    bool has_own_gpus; /* the batch system hides them from the job's other processes */
} allowance_t;

allowance_t allowance_find(void);

#endif
