/* Three kinds of process take part. The test program calls ranks_run. Each process that the
 * launcher starts is a watcher, which forks the rank and waits for it, so that it can tell of any
 * death. What went wrong comes back in verdicts: files named after the ranks, in $RANKS_DIR.
 */
#include "ranks.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

enum {
    LINE_SIZE = 256,
    MAX_FILE_SIZE = 1 << 20,
};

enum {
    EXIT_PASSED = 0,
    EXIT_BROKEN = 1,
    EXIT_ASSERTED = 97, /* The rank has written its own verdict. */
};

/* The launcher ends every rank when one exits. This pause lets the others write their verdicts. */
static const double VERDICT_GRACE_SECONDS = 0.5;
/* Lets the launcher pass on what the ranks printed before the job is aborted. */
static const double OUTPUT_GRACE_SECONDS = 0.1;
/* Longer than the launcher is allowed to run. */
static const double FOREVER_SECONDS = 1000;

static const char RANK_OPTION[] = "--rank-of";
static const char DIR_VARIABLE[] = "RANKS_DIR";
/* The launcher's output, which lies beside the verdicts. */
static const char OUTPUT_FILE[] = "output";

static void write_verdict(int rank, const char *kind, const char *text) {
    /* The zeros make the names sort by rank. */
    char *path = xprintf("%s/%06d", getenv(DIR_VARIABLE), rank);
    char *verdict = xprintf("%s on rank %d: %s", kind, rank, text);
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
    char text[LINE_SIZE];
    int used = snprintf(text, sizeof text, "%s:%d: ", path_base(file), line);
    va_list args;
    va_start(args, format);
    vsnprintf(text + used, sizeof text - (size_t)used, format, args);
    va_end(args);

    write_verdict(ranks_rank(MPI_COMM_WORLD), "failure", text);
    clock_sleep(VERDICT_GRACE_SECONDS);
    _exit(EXIT_ASSERTED);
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
    char text[LINE_SIZE] = "";
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);

    int size;
    MPI_Comm_size(comm, &size);
    char *lines = xcalloc((size_t)size, LINE_SIZE);
    MPI_Gather(text, LINE_SIZE, MPI_CHAR, lines, LINE_SIZE, MPI_CHAR, 0, comm);

    if (ranks_rank(comm) == 0) {
        for (size_t rank = 0; rank < (size_t)size; rank++)
            printf("[%zu] %s\n", rank, lines + rank * LINE_SIZE);
    }
    fflush(stdout);
    free(lines);
}

/* MPICH 4.0 can hang in MPI_Finalize over TCP, so rank 0 aborts the job while the others sleep. */
static _Noreturn void end_job(int rank) {
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    clock_sleep(rank == 0 ? OUTPUT_GRACE_SECONDS : FOREVER_SECONDS);
    MPI_Abort(MPI_COMM_WORLD, EXIT_PASSED);
    _exit(EXIT_PASSED);
}

static _Noreturn void be_rank(const ranks_test_t *test, int to_watcher) {
    MPI_Init(NULL, NULL);
    int rank = ranks_rank(MPI_COMM_WORLD);
    fd_write(to_watcher, &rank, sizeof rank);

    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    bool enough_ranks = size >= test->ranks;
    if (!enough_ranks)
        write_verdict(rank, "error", "the test needs more ranks than there are");

    bool takes_part = rank < test->ranks;
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, takes_part, rank, &comm);
    if (enough_ranks && takes_part)
        test->run(comm);
    end_job(rank);
}

/* Waits for the child, and writes the verdict that it could not write itself. */
static _Noreturn void watch_rank(pid_t child, int from_rank) {
    int rank = 0;
    if (read(from_rank, &rank, sizeof rank) < 0)
        _exit(EXIT_BROKEN);

    int status = 0;
    if (waitpid(child, &status, 0) < 0)
        _exit(EXIT_BROKEN);
    if (status == 0)
        _exit(EXIT_PASSED);

    if (WEXITSTATUS(status) != EXIT_ASSERTED) {
        const char *cause = "it exited early";
        if (WIFSIGNALED(status))
            cause = strsignal(WTERMSIG(status));
        write_verdict(rank, "error", cause);
        clock_sleep(VERDICT_GRACE_SECONDS);
    }
    _exit(EXIT_BROKEN);
}

static const ranks_test_t *find_test(const ranks_test_t *tests, int count, const char *name) {
    for (int i = 0; i < count; i++) {
        if (streq(tests[i].name, name))
            return &tests[i];
    }
    return NULL;
}

void ranks_serve(int argc, char **argv, const ranks_test_t *tests, int count) {
    if (argc != 3 || !streq(argv[1], RANK_OPTION))
        return;

    const ranks_test_t *test = find_test(tests, count, argv[2]);
    int ends[2];
    if (!test || pipe(ends) < 0)
        _exit(EXIT_BROKEN);

    pid_t child = fork();
    if (child < 0)
        _exit(EXIT_BROKEN);
    if (child == 0)
        be_rank(test, ends[1]);
    close(ends[1]);
    watch_rank(child, ends[0]);
}

/* Returns whether the launcher ended well. */
static bool launch(const ranks_test_t *test, int launched, const char *dir) {
    setenv(DIR_VARIABLE, dir, 1);
    char *self = realpath("/proc/self/exe", NULL);
    char *command = xprintf("timeout -k 5 200 ${MPIEXEC:-mpiexec} -n %d '%s' %s %s >%s/%s 2>&1",
                            launched, self, RANK_OPTION, test->name, dir, OUTPUT_FILE);
    int status = system(command); /* NOLINT(cert-env33-c): MPIEXEC may hold options */
    free(command);
    free(self);
    return status == 0;
}

static void read_in(const char *dir, const char *name, buf_t *text) {
    char *path = path_join(dir, name);
    err_t ignored;
    file_read(path, MAX_FILE_SIZE, text, &ignored);
    free(path);
}

/* The listing is sorted, so the verdict of the lowest rank comes first, and the output last. */
static void read_first_verdict(const char *dir, buf_t *verdict) {
    strings_t names = {0};
    dir_list(dir, &names);
    if (names.count > 0 && !streq(names.items[0], OUTPUT_FILE))
        read_in(dir, names.items[0], verdict);
    strings_free(&names);
}

bool ranks_run(const ranks_test_t *test, int launched, buf_t *report, buf_t *output) {
    char dir[] = "/tmp/taskfarm-ranks.XXXXXX";
    if (!mkdtemp(dir))
        abort();

    bool ended_well = launch(test, launched, dir);
    read_in(dir, OUTPUT_FILE, output);
    read_first_verdict(dir, report);
    fs_remove(dir);

    if (!ended_well && report->len == 0)
        buf_puts(report, "error: the launcher failed or timed out");
    return report->len == 0;
}
