#include "util/allowance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/cgroup.h"
#include "util/devices.h"
#include "util/hash.h"

static const double MEGABYTE = 1 << 20;

/* Infinite if it is not set, or is 0, which to Slurm means all. */
static double slurm_limit(const char *name) {
    const char *text = getenv(name);
    double limit = text ? strtod(text, NULL) : 0;
    return limit > 0 ? limit : INFINITY;
}

allowance_t allowance_find(void) {
    allowance_t a = {.host_cores = (int)sysconf(_SC_NPROCESSORS_ONLN)};
    if (sched_getaffinity(0, sizeof a.cpus, &a.cpus) < 0)
        for (int cpu = 0; cpu < a.host_cores && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, &a.cpus);

    double slurm_cores = slurm_limit("SLURM_CPUS_ON_NODE");
    a.core_limit = (int)fmax(1, fmin(a.host_cores, fmin(cgroup_cores(), slurm_cores)));

    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double slurm_memory =
        fmin(slurm_limit("SLURM_MEM_PER_NODE"), slurm_limit("SLURM_MEM_PER_CPU") * slurm_cores);
    a.memory = fmin(physical, fmin(cgroup_memory(), slurm_memory * MEGABYTE));

    const char *devices = devices_inherited();
    a.gpu_count = devices_count(devices);
    a.gpu_list = devices ? hash_word(devices, strlen(devices), 0) : 0;
    a.has_own_gpus = a.gpu_count > 0 && a.gpu_count <= slurm_limit("SLURM_GPUS_PER_TASK") &&
                     getenv("SLURM_GPUS_PER_TASK");
    return a;
}
