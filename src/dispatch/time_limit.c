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

enum { SQUEUE_PATIENCE_MS = 10000 };
static const double DEFAULT_LIMIT = 48 * 3600;

/* Slurm before 23.02 does not set SLURM_JOB_END_TIME. Returns 0 if the end cannot be had. */
static double ask_squeue(char *job) {
    char *path = path_search("squeue", getenv("PATH")),
         *argv[] = {"squeue", "-h", "-j", job, "-o", "%e", NULL}, text[64] = "";
    int ends[2] = {-1, -1}, null = open("/dev/null", O_RDWR | O_CLOEXEC);
    strings_t env = {0};
    err_t ignored;
    strings_push(&env, xstrdup("SLURM_TIME_FORMAT=%s"));
    spawn_environment(&env);
    pid_t pid = path && pipe2(ends, O_CLOEXEC) == 0
                    ? spawn(&(spawn_t){path, "/", argv, env.items, null, ends[1], null}, &ignored)
                    : -1;
    fd_close(&ends[1]);
    if (pid > 0) {
        if (poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, SQUEUE_PATIENCE_MS) <= 0 ||
            read(ends[0], text, sizeof text - 1) < 0)
            *text = '\0';
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    fd_close(&ends[0]);
    fd_close(&null);
    strings_free(&env);
    free(path);
    struct tm local = {.tm_isdst = -1};
    return strptime(text, "%Y-%m-%dT%H:%M:%S", &local) ? (double)mktime(&local)
                                                       : strtod(text, NULL);
}

time_limit_t time_limit(const project_t *project) {
    if (!isnan(project->limits.time))
        return (time_limit_t){project->limits.time, false};
    char *known = getenv("SLURM_JOB_END_TIME"), *job = getenv("SLURM_JOB_ID");
    double end = known ? strtod(known, NULL) : job ? ask_squeue(job) : 0, left = end - clock_wall();
    if (!(end > 1e9))
        return (time_limit_t){DEFAULT_LIMIT, false};
    return (time_limit_t){fmax(0, left - fmin(left / 2, fmin(120, fmax(10, left / 20)))), true};
}
