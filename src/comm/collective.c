#include "comm/collective.h"

#include <math.h>

#include "util/clock.h"

/* A pause is this share of the time waited so far, which bounds the delay that sleeping adds. */
static const double PAUSE_SHARE = 0.05;
static const double LONGEST_PAUSE = 0.01;
/* A collective needs several calls to get through its rounds. */
enum { TESTS_BETWEEN_PAUSES = 8 };

void collective_wait(MPI_Request *request) {
    double began = clock_now();
    for (;;) {
        for (int i = 0; i < TESTS_BETWEEN_PAUSES; i++) {
            int done = 0;
            if (MPI_Test(request, &done, MPI_STATUS_IGNORE) != MPI_SUCCESS || done)
                return;
        }
        clock_sleep(fmin(LONGEST_PAUSE, (clock_now() - began) * PAUSE_SHARE));
    }
}

bool collective_agree(MPI_Comm ranks, bool ok) {
    int all = ok;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, ranks, &request);
    collective_wait(&request);
    return all;
}

void collective_barrier(MPI_Comm ranks) {
    collective_agree(ranks, true);
}
