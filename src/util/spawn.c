#include "util/spawn.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static void close_other_descriptors(void) {
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 3, ~0U, 0) == 0)
        return;
#endif
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
}

/* Runs in the parent's memory, so it makes system calls only. Returns only if it fails. */
__attribute__((noinline)) static int become(const spawn_t *how) {
    sigset_t none;
    sigemptyset(&none);
    if (setpgid(0, 0) < 0 || dup2(how->in, 0) < 0 || dup2(how->out, 1) < 0 ||
        dup2(how->err, 2) < 0 || chdir(how->dir) < 0)
        return errno;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_other_descriptors();
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(how->path, how->argv, how->envp);
    return errno;
}

/* vfork, because posix_spawn cannot ask for a signal at the parent's death, and fork copies the
 * page tables of a large MPI process for every task. */
static pid_t start(const spawn_t *how, volatile int *failure) {
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0) {
        *failure = become(how); /* NOLINT(clang-analyzer-unix.Vfork) */
        _exit(127);
    }
    return pid;
}

pid_t spawn(const spawn_t *how, err_t *err) {
    volatile int failure = 0;
    pid_t pid = start(how, &failure);
    if (pid > 0 && !failure)
        return pid;
    int cause = pid < 0 ? errno : failure;
    if (pid > 0)
        waitpid(pid, NULL, 0);
    const char *fix =
        cause == ENOEXEC ? "; a script needs a #! line"
        : cause == ENOENT && path_exists(how->path)
            ? "; check the interpreter in its #! line, and that its lines do not end in CRLF"
            : "";
    return errf(err, "could not start %s: %s%s", how->argv[0], strerror(cause), fix);
}

unsigned long long spawn_signal_tree(pid_t child, long owner, int signal) {
    size_t count, members = 0;
    unsigned long long cpu = 0;
    process_t *list = process_descendants(&count);
    for (size_t i = 0; i < count; i++) {
        process_t p = list[i];
        bool member = p.pid == child || p.group == child ||
                      (p.parent == getpid() && process_variable(p.pid, OWNER_VARIABLE) == owner);
        for (size_t k = 0; k < members && !member; k++)
            member = list[k].pid == p.parent;
        if (!member)
            continue;
        list[members++] = p;
        cpu += p.cpu;
        if (signal && p.group != child)
            kill(p.pid, signal);
    }
    if (signal)
        kill(-child, signal);
    free(list);
    return cpu;
}

static bool has_prefix(const char *entry, const char *const *prefixes) {
    while (*prefixes && !starts_with(entry, *prefixes))
        prefixes++;
    return *prefixes;
}

static char *path_with_self(const char *list) {
    char *found = path_search("taskfarm", list),
         *self = found ? NULL : realpath("/proc/self/exe", NULL);
    char *dir = self ? path_parent(self) : NULL;
    char *entry =
        xprintf("PATH=%s%s%s", list ? list : "/usr/bin:/bin", dir ? ":" : "", dir ? dir : "");
    free(found);
    free(self);
    free(dir);
    return entry;
}

void spawn_environment(strings_t *env) {
    static const char *const dropped[] = {
        "PMI_",      "PMIX_", "OMPI_", "PRTE_", "HYDI_", "MPI_LOCALNRANKS=", "MPI_LOCALRANKID=",
        "TASKFARM_", "PATH=", "PWD=",  NULL};
    static const char *const kept[] = {"OMPI_ALLOW_",
                                       "OMPI_MCA_btl",
                                       "OMPI_MCA_pml",
                                       "OMPI_MCA_osc",
                                       "OMPI_MCA_rmaps",
                                       "PRTE_MCA_rmaps",
                                       NULL};
    for (char **entry = environ; *entry; entry++)
        if (!has_prefix(*entry, dropped) || has_prefix(*entry, kept))
            strings_push(env, xstrdup(*entry));
    strings_push(env, path_with_self(getenv("PATH")));
}

const char *spawn_variable(const strings_t *env, const char *name) {
    size_t n = strlen(name);
    for (int i = 0; i < env->count; i++)
        if (strncmp(env->items[i], name, n) == 0 && env->items[i][n] == '=')
            return env->items[i] + n + 1;
    return NULL;
}
