/* muparser links libgomp, which binds the process to one core when it is loaded, if OMP_PROC_BIND
 * or OMP_PLACES is set. Every calculator would inherit that core. */
#ifndef TASKFARM_UTIL_AFFINITY_H
#define TASKFARM_UTIL_AFFINITY_H

/* Gives the process the cores that it was started with. */
void affinity_restore(void);

#endif
