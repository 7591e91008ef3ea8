/* Private to comm: giving up the core inside a call of MPI that spins.
 *
 * The calls that find a node's ranks and share memory between them have no form that does not
 * block, and MPICH spins in them. Where ranks outnumber the cores, each of their rounds then takes
 * a time slice of the kernel. So a timer interrupts the calling thread often, and it yields; with
 * cores to spare that does nothing. Calls that use the network are left alone, since its drivers
 * may not expect signals.
 */
#ifndef TASKFARM_COMM_YIELDING_H
#define TASKFARM_COMM_YIELDING_H

#include <signal.h>
#include <stdbool.h>
#include <time.h>

typedef struct {
    bool has_timer;
    timer_t timer;
    struct sigaction usual_action;
} yielding_t;

yielding_t yielding_begin(void);
void yielding_end(const yielding_t *yielding);

#endif
