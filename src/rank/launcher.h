/* Talking to MPICH's launcher, Hydra, where MPI itself cannot. This is the one step that the MPI
 * standard does not cover. Of other launchers, only the death of Open MPI's is noticed. */
#ifndef TASKFARM_RANK_LAUNCHER_H
#define TASKFARM_RANK_LAUNCHER_H

#include <stdbool.h>
#include <sys/types.h>

/* For the launcher to pass on our last words before it is told to end the job. */
static const double LAUNCHER_DRAIN_SECONDS = 0.2;

/* Ends the job with `code` after a while, unless this process has ended. MPICH 4.0 often hangs in
 * MPI_Finalize over TCP, and MPI_Abort is refused from then on. Returns whether Hydra is there. */
bool launcher_abort_later(double seconds, int code);
/* Ends the job at once. Hydra would not notice a rank that exits before it has started MPI. */
void launcher_abort(int code);
/* Whether Hydra's proxy on this host has hung up on us. It also does in MPI_Finalize. `parent` is
 * the one that this process had at first. */
bool launcher_has_gone(pid_t parent);

#endif
