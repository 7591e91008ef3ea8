/* Check tests that run on several ranks.
 *
 * The test program starts $MPIEXEC on itself. A rank that fails an assertion, crashes or exits ends
 * the others, and the report names the lowest such rank.
 */
#ifndef TASKFARM_MPI_RANKS_H
#define TASKFARM_MPI_RANKS_H

#include <mpi.h>

#include "util/buf.h"

typedef struct {
    const char *name;
    int ranks;
    void (*run)(MPI_Comm comm); /* The communicator has exactly `ranks` ranks. */
} ranks_test_t;

/* For the test program. */

/* Call it first in main. In a process that ranks_run has started, it runs the test and exits. */
void ranks_serve(int argc, char **argv, const ranks_test_t *tests, int count);

/* Runs a test on `launched` ranks, and returns whether it passed. `report` gets
 * "failure on rank N: ..." for an assertion, and "error on rank N: ..." for anything else.
 * `output` gets what the ranks printed. */
bool ranks_run(const ranks_test_t *test, int launched, buf_t *report, buf_t *output);

/* For the ranks. */

int ranks_rank(MPI_Comm comm);

#define RANKS_ASSERT(condition)                                                                    \
    ((condition) ? (void)0 : ranks_fail(__FILE__, __LINE__, "%s", #condition))

/* Asserts that every rank has the same value. It is collective. */
#define RANKS_ASSERT_SAME(comm, value) ranks_assert_same(__FILE__, __LINE__, comm, value)

/* Asserts that each rank has its own of the listed values, which are in rank order. */
#define RANKS_ASSERT_EACH(comm, value, ...)                                                        \
    ranks_assert_is(__FILE__, __LINE__, value, ((const long[]){__VA_ARGS__})[ranks_rank(comm)])

/* Prints each rank's line, in rank order. It is collective. */
void ranks_print(MPI_Comm comm, const char *format, ...) PRINTF_LIKE(2, 3);

/* What the macros call. */

_Noreturn void ranks_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4);
void ranks_assert_is(const char *file, int line, long value, long expected);
void ranks_assert_same(const char *file, int line, MPI_Comm comm, long value);

#endif
