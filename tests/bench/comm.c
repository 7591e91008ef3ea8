/* The round trip of a message between two ranks that sleep while they wait. */
#include "comm/comm.h"

#include "util/clock.h"

enum { TRIPS = 5000 };

static const char *const paths[] = {[COMM_PATH_MPI] = "MPI",
                                    [COMM_PATH_POLLED_RINGS] = "rings, polled",
                                    [COMM_PATH_RINGS] = "rings"};

static void receive(comm_t *comm, waitset_t *set, buf_t *message) {
    while (comm_receive(comm, message) < 0) {
        waitset_reset(set, clock_now() + 1);
        comm_watch(comm, set);
        waitset_wait(set);
        comm_woke(comm, set);
    }
}

int main(void) {
    comm_t *comm = comm_start();
    waitset_t set = {0};
    buf_t message = {0};
    int rank = comm_rank(comm);
    buf_printf(&message, "%200s", "");
    double began = clock_now();
    for (int i = 0; i < TRIPS; i++) {
        if (rank == 1)
            receive(comm, &set, &message);
        comm_send(comm, !rank, &message);
        if (rank == 0)
            receive(comm, &set, &message);
    }
    if (rank == 0)
        printf("round trip, %s: %.0f us\n", paths[comm_path(comm, 1)],
               1e6 * (clock_now() - began) / TRIPS);
    buf_free(&message);
    waitset_free(&set);
    comm_finish(comm);
    return 0;
}
