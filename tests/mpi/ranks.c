#include "ranks.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

enum { LINE = 256, PASSED = 0, ASSERTED = 97 };
static const double OTHERS_GRACE = 0.5;

/* Each rank leaves its verdict in a file named after it, in this directory. */
static void write_verdict(int rank, const char *kind, const char *text) {
    char *path = xprintf("%s/%06d", getenv("RANKS_DIR"), rank),
         *verdict = xprintf("%s on rank %d: %s", kind, rank, text);
    err_t ignored;
    file_replace(path, verdict, strlen(verdict), &ignored);
    free(path);
    free(verdict);
}

int ranks_rank(MPI_Comm comm) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

void ranks_fail(const char *file, int line, const char *format, ...) {
    char text[LINE];
    va_list args;
    va_start(args, format);
    int used = snprintf(text, sizeof text, "%s:%d: ", path_base(file), line);
    vsnprintf(text + used, sizeof text - (size_t)used, format, args);
    va_end(args);
    write_verdict(ranks_rank(MPI_COMM_WORLD), "failure", text);
    clock_sleep(OTHERS_GRACE);
    _exit(ASSERTED);
}

void ranks_assert_is(const char *file, int line, long value, long expected) {
    if (value != expected)
        ranks_fail(file, line, "%ld is not %ld", value, expected);
}

void ranks_assert_same(const char *file, int line, MPI_Comm comm, long value) {
    long first = value;
    MPI_Bcast(&first, 1, MPI_LONG, 0, comm);
    ranks_assert_is(file, line, value, first);
}

void ranks_print(MPI_Comm comm, const char *format, ...) {
    char text[LINE] = "";
    int size;
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    MPI_Comm_size(comm, &size);
    char *all = xcalloc((size_t)size, LINE);
    MPI_Gather(text, LINE, MPI_CHAR, all, LINE, MPI_CHAR, 0, comm);
    for (size_t rank = 0; ranks_rank(comm) == 0 && rank < (size_t)size; rank++)
        printf("[%zu] %s\n", rank, all + rank * LINE);
    fflush(stdout);
    free(all);
}

static void be_rank(const ranks_test_t *test, int report_fd) {
    MPI_Comm comm;
    int size;
    MPI_Init(NULL, NULL);
    int rank = ranks_rank(MPI_COMM_WORLD);
    fd_write(report_fd, &rank, sizeof rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < test->ranks)
        write_verdict(rank, "error", "the test needs more ranks than there are");
    MPI_Comm_split(MPI_COMM_WORLD, rank < test->ranks, rank, &comm);
    if (size >= test->ranks && rank < test->ranks)
        test->run(comm);
    /* MPICH 4.0 can hang in MPI_Finalize over TCP, so the job ends without it. */
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    clock_sleep(rank ? 1000 : 0.1);
    MPI_Abort(MPI_COMM_WORLD, PASSED);
    _exit(PASSED);
}

/* The launched process only watches its child, so that it can tell of any death. */
void ranks_serve(int argc, char **argv, const ranks_test_t *tests, int count) {
    int ends[2], status = 0, rank = 0;
    if (argc != 3 || !streq(argv[1], "--rank-of"))
        return;
    while (count && !streq(tests[count - 1].name, argv[2]))
        count--;
    if (count == 0 || pipe(ends) < 0)
        _exit(1);
    pid_t child = fork();
    if (child == 0)
        be_rank(&tests[count - 1], ends[1]);
    close(ends[1]);
    if (child < 0 || read(ends[0], &rank, sizeof rank) < 0 || waitpid(child, &status, 0) < 0)
        _exit(1);
    if (status && WEXITSTATUS(status) != ASSERTED) {
        write_verdict(rank, "error",
                      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited early");
        clock_sleep(OTHERS_GRACE);
    }
    _exit(status != 0);
}

bool ranks_run(const ranks_test_t *test, int launched, buf_t *report, buf_t *output) {
    char dir[] = "/tmp/taskfarm-ranks.XXXXXX", *self = realpath("/proc/self/exe", NULL);
    strings_t verdicts = {0};
    err_t ignored;
    if (!mkdtemp(dir))
        abort();
    setenv("RANKS_DIR", dir, 1);
    char *command =
        xprintf("timeout -k 5 200 ${MPIEXEC:-mpiexec} -n %d '%s' --rank-of %s >%s/output 2>&1",
                launched, self, test->name, dir);
    int status = system(command); /* NOLINT(cert-env33-c): MPIEXEC may hold options */
    dir_list(dir, &verdicts);
    for (int i = 0; i < verdicts.count; i++) {
        char *path = path_join(dir, verdicts.items[i]);
        if (i == 0 || i + 1 == verdicts.count)
            file_read(path, 1 << 20, i + 1 == verdicts.count ? output : report, &ignored);
        free(path);
    }
    if (status && report->len == 0)
        buf_puts(report, "error: the launcher failed or timed out");
    fs_remove(dir);
    strings_free(&verdicts);
    free(command);
    free(self);
    return report->len == 0;
}
