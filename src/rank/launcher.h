/* Talking to MPICH's launcher, Hydra, where MPI itself cannot. This is the one step that the MPI
 * standard does not cover; under other launchers it does nothing. */
#ifndef TASKFARM_RANK_LAUNCHER_H
#define TASKFARM_RANK_LAUNCHER_H

#include <stdbool.h>

/* Ends the job with `code` after a while, unless this process has ended. MPICH 4.0 often hangs in
 * MPI_Finalize over TCP, and MPI_Abort is refused from then on. Returns whether Hydra is there. */
bool launcher_abort_later(double seconds, int code);

#endif
