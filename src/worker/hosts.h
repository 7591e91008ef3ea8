/* The job's hosts, as their names tell them apart, and what its ranks may use of each together. */
#ifndef TASKFARM_WORKER_HOSTS_H
#define TASKFARM_WORKER_HOSTS_H

#include "comm/comm.h"

typedef struct {
    cpu_set_t cpus; /* that any of its ranks may run on */
    int cores;      /* those, within the limits */
    double memory;
    bool splits_gpus; /* its ranks see different devices */
    int first_rank;
} host_t;

typedef struct {
    host_t *items;
    int count;
    int *of_rank;
} hosts_t;

hosts_t hosts_make(const comm_t *comm);
void hosts_clear(hosts_t *hosts);

#endif
