#include "util/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/text.h"

bool process_read(pid_t pid, process_t *process) {
    char text[1024];
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    int fd = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t n = fd < 0 ? -1 : read(fd, text, sizeof text - 1);
    fd_close(&fd);
    if (n <= 0)
        return false;
    text[n] = '\0';
    char *name = strchr(text, '('), *p = strrchr(text, ')');
    if (!name || !p || strlen(p) < 4)
        return false;
    *process = (process_t){.pid = pid, .dead = p[2] == 'Z' || p[2] == 'X'};
    snprintf(process->name, sizeof process->name, "%.*s", (int)(p - name - 1), name + 1);
    unsigned long long field[23] = {0}; /* numbered as in proc(5) */
    p += 3;
    for (int i = 4; i < COUNT_OF(field); i++)
        field[i] = strtoull(p, &p, 10);
    process->parent = (pid_t)field[4];
    process->group = (pid_t)field[5];
    process->cpu = field[14] + field[15] + field[16] + field[17];
    process->started = field[22];
    return true;
}

process_t *process_descendants(size_t *count) {
    process_t *all = xgrow(NULL, 0, sizeof *all);
    size_t total = 0;
    DIR *dir = opendir("/proc");
    for (struct dirent *entry; dir && (entry = readdir(dir));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && process_read(pid, &all[total]))
            all = xgrow(all, ++total, sizeof *all);
    }
    if (dir)
        closedir(dir);
    *count = 0;
    for (size_t next = 0; next <= *count; next++) {
        pid_t parent = next ? all[next - 1].pid : getpid();
        for (size_t i = *count; i < total; i++)
            if (all[i].parent == parent) {
                process_t child = all[i];
                all[i] = all[*count];
                all[(*count)++] = child;
            }
    }
    return all;
}

long process_variable(pid_t pid, const char *name) {
    char path[40];
    buf_t text = {0};
    err_t ignored;
    long value = -1;
    snprintf(path, sizeof path, "/proc/%d/environ", (int)pid);
    file_read(path, 1 << 22, &text, &ignored);
    for (size_t at = 0; at < text.len; at += strlen(text.data + at) + 1)
        if (starts_with(text.data + at, name) && text.data[at + strlen(name)] == '=')
            value = strtol(text.data + at + strlen(name) + 1, NULL, 10);
    buf_free(&text);
    return value;
}

void process_kill_descendants(void) {
    for (double end = clock_now() + 2; clock_now() < end; clock_sleep(0.002)) {
        pid_t reaped;
        while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
            continue;
        if (reaped < 0 && errno == ECHILD)
            return;
        size_t count;
        process_t *list = process_descendants(&count);
        for (size_t i = 0; i < count; i++)
            kill(list[i].pid, SIGKILL);
        free(list);
    }
}

host_name_t process_host(void) {
    host_name_t name = {""};
    gethostname(name.text, sizeof name.text - 1);
    return name;
}
