#include "dispatch/time_limit.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/spawn.h"
#include "util/text.h"

enum { SQUEUE_PATIENCE_MS = 10000 };
static const double DEFAULT_LIMIT_SECONDS = 48 * 3600;
static const double MARGIN_SHARE = 0.05;
static const double MIN_MARGIN_SECONDS = 10;
static const double MAX_MARGIN_SECONDS = 120;
/* A smaller number is no time since the epoch, but what is left of words such as "UNLIMITED". */
static const double EARLIEST_END = 1e9;

static pid_t start_squeue(char *job, int out) {
    char *path = path_search("squeue", getenv("PATH"));
    if (!path)
        return -1;
    char *argv[] = {"squeue", "-h", "-j", job, "-o", "%e %A", NULL};
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    strings_t env = {0};
    strings_push(&env, xstrdup("SLURM_TIME_FORMAT=%s"));
    spawn_environment(&env);

    spawn_t how = {.path = path,
                   .dir = "/",
                   .argv = argv,
                   .envp = env.items,
                   .in = null,
                   .out = out,
                   .err = null};
    err_t ignored;
    pid_t pid = spawn(&how, &ignored);
    fd_close(&null);
    strings_free(&env);
    free(path);
    return pid;
}

/* Appends nothing if squeue is missing or slow. */
static void ask_squeue(char *job, buf_t *answer) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t pid = start_squeue(job, ends[1]);
    close(ends[1]);
    struct pollfd reply = {.fd = ends[0], .events = POLLIN};
    while (pid > 0 && poll(&reply, 1, SQUEUE_PATIENCE_MS) > 0) {
        char chunk[FILE_CHUNK_BYTES];
        ssize_t size = read(ends[0], chunk, sizeof chunk);
        if (size <= 0)
            break;
        buf_add(answer, chunk, (size_t)size);
    }
    if (pid > 0) {
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    close(ends[0]);
}

/* The last task of an array has the number of the whole, so squeue lists its siblings too. */
static double end_in(char *lines, const char *job) {
    while (lines) {
        char *id = strsep(&lines, "\n");
        const char *end = strsep(&id, " ");
        if (id && !streq(text_trim(id), job))
            continue;
        struct tm local = {.tm_isdst = -1};
        if (strptime(end, "%Y-%m-%dT%H:%M:%S", &local))
            return (double)mktime(&local);
        return strtod(end, NULL);
    }
    return 0;
}

/* In seconds since the epoch; 0 if it cannot be had. */
static double job_end(void) {
    const char *known = getenv("SLURM_JOB_END_TIME");
    if (known)
        return strtod(known, NULL);

    /* Slurm before 23.02 does not set that variable. */
    char *job = getenv("SLURM_JOB_ID");
    if (!job)
        return 0;
    buf_t answer = {0};
    ask_squeue(job, &answer);
    double end = end_in(answer.data, job);
    buf_free(&answer);
    return end;
}

time_limit_t time_limit(const project_t *project) {
    if (!isnan(project->limits.time))
        return (time_limit_t){.seconds = project->limits.time};
    double end = job_end();
    if (!(end > EARLIEST_END))
        return (time_limit_t){.seconds = DEFAULT_LIMIT_SECONDS};

    /* Leave time to store the results and write the report before the batch system kills the job.
     */
    double left = end - clock_wall();
    double margin = fmin(fmax(left * MARGIN_SHARE, MIN_MARGIN_SECONDS), MAX_MARGIN_SECONDS);
    margin = fmin(margin, left / 2);
    return (time_limit_t){.seconds = fmax(0, left - margin), .from_batch_job = true};
}
