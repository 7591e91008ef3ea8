/* The limits of this process's control groups, of either version. Each is infinite if there is
 * none. */
#ifndef TASKFARM_UTIL_CGROUP_H
#define TASKFARM_UTIL_CGROUP_H

double cgroup_cores(void);
double cgroup_memory(void); /* in bytes */

/* How many processes the kernel has killed for lack of memory: in this group if it counts them, and
 * else on the whole host. */
long cgroup_memory_kills(void);

#endif
