/* The benchmarks' helper.
 *
 *   bench-work loop COUNT PROGRAM ARG...   the bare loop: posix_spawn and waitpid in two processes
 *   bench-work exchange COUNT              the bare pipes: two processes each talk to a `serve`
 *   bench-work spin TURNS                  a task that uses the processor
 *   bench-work serve FUNCTION [SHIFT... ROTATION...]   a persistent calculator
 */
#include <math.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 10, MAX_WORDS = 16 };

static int loop(long count, char **command, int words) {
    char *argv[MAX_WORDS + 2] = {0}, number[24];
    if (words < 1 || words > MAX_WORDS)
        return 2;
    for (int i = 0; i < words; i++)
        argv[i] = command[i];
    argv[words] = number;
    pid_t twin = fork(), pid;
    for (long i = twin == 0; i < count; i += 2) {
        snprintf(number, sizeof number, "%ld", i);
        if (posix_spawn(&pid, command[0], NULL, NULL, argv, environ) != 0)
            return 1;
        waitpid(pid, NULL, 0);
    }
    return twin > 0 && waitpid(twin, NULL, 0) < 0;
}

static double term(const char *name, const double *z, int i) {
    if (strcmp(name, "ellipsoid") == 0)
        return pow(1e6, i / (N - 1.0)) * z[i] * z[i];
    if (strcmp(name, "rosenbrock") == 0)
        return i + 1 < N ? 100 * pow(pow(z[i] + 1, 2) - z[i + 1] - 1, 2) + z[i] * z[i] : 0;
    return z[i] * z[i] + (strcmp(name, "rastrigin") == 0 ? 10 - 10 * cos(2 * M_PI * z[i]) : 0);
}

static double evaluate(const char *name, char *task, const double *shift, const double *turn) {
    double x[N] = {0}, z[N] = {0}, sum = 0;
    char *p = strstr(task, "\"model\":{");
    if (!p)
        return NAN;
    p += strlen("\"model\":{");
    for (int i = 0; i < N && *p != '}'; i++)
        x[i] = strtod(p + strcspn(p, ":") + 1, &p);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            z[i] += turn[i * N + j] * (x[j] - shift[j]);
    for (int i = 0; i < N; i++)
        sum += term(name, z, i);
    return sum;
}

static int serve(const char *name, char **numbers, int count) {
    double setup[N + N * N] = {0};
    char line[4096];
    for (int i = 0; i < N; i++)
        setup[N + i * N + i] = 1;
    for (int i = 0; i < count && i < N + N * N; i++)
        setup[i] = strtod(numbers[i], NULL);
    while (fgets(line, sizeof line, stdin)) {
        const char *id = strstr(line, "\"id\":");
        if (!id)
            return 1;
        int length = (int)strcspn(id, "}") + 1;
        if (strcmp(name, "empty") == 0)
            printf("{%.*s}\n", length, id);
        else
            printf("{%.*s,\"f\":%.17g}\n", length, id, evaluate(name, line, setup, setup + N));
        fflush(stdout);
    }
    return 0;
}

/* A task is written, and its answer awaited and read. Nothing is made, understood or stored. */
static int exchange(long count) {
    static const char task[] =
        "{\"id\":{\"model\":0,\"scan\":0,\"symmetry\":0,\"emitter\":0,\"region\":0}}\n";
    pid_t twin = fork();
    int tasks[2], answers[2];
    if (pipe(tasks) < 0 || pipe(answers) < 0)
        return 1;
    if (fork() == 0) {
        close(tasks[1]);
        dup2(tasks[0], STDIN_FILENO);
        dup2(answers[1], STDOUT_FILENO);
        return serve("empty", NULL, 0);
    }
    char answer[sizeof task];
    for (long i = twin == 0; i < count; i += 2)
        if (write(tasks[1], task, strlen(task)) < 0 ||
            poll(&(struct pollfd){.fd = answers[0], .events = POLLIN}, 1, -1) < 0 ||
            read(answers[0], answer, sizeof answer) < 0)
            return 1;
    return twin > 0 && waitpid(twin, NULL, 0) < 0;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    if (strcmp(argv[1], "serve") == 0)
        return serve(argv[2], argv + 3, argc - 3);
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "loop") == 0)
        return loop(count, argv + 3, argc - 3);
    if (strcmp(argv[1], "exchange") == 0)
        return exchange(count);
    volatile double x = 1;
    for (long i = 0; i < count; i++)
        x = x * 1.0000001 + 1e-9;
    return x < 0;
}
