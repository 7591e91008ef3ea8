#include "store/lease.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/files.h"
#include "util/process.h"
#include "util/text.h"

static const double PULSE_AGE = 120, PULSE_WATCH = 4, DYING_GRACE = 2;

struct lease {
    int fd;
};

typedef struct {
    char host[256];
    long pid;
    unsigned long long started;
} holder_t;

static int open_in(const char *dir, const char *name, int flags) {
    char *path = path_join(dir, name);
    int fd = open(path, flags | O_CLOEXEC, 0666);
    free(path);
    return fd;
}

static bool read_holder(int fd, holder_t *holder) {
    char text[400] = "", *end;
    if (pread(fd, text, sizeof text - 1, 0) <= 0)
        return false;
    holder->pid = strtol(text, &end, 10);
    holder->started = strtoull(end, &end, 10);
    snprintf(holder->host, sizeof holder->host, "%s", text_trim(end));
    return holder->pid > 0;
}

/* Opening the file, unlike stat, makes NFS ask its server. */
static double pulse(const char *dir) {
    struct stat st;
    int fd = open_in(dir, "status.json", O_RDONLY);
    double when = fd >= 0 && fstat(fd, &st) == 0 ? clock_seconds(st.st_mtim) : 0;
    fd_close(&fd);
    return when;
}

static bool named_holder_lives(const char *dir, int fd) {
    holder_t holder;
    process_t process;
    if (!read_holder(fd, &holder))
        return false;
    if (streq(holder.host, process_host().text))
        return process_read((pid_t)holder.pid, &process) && !process.dead &&
               process.started == holder.started;
    double before = pulse(dir);
    for (double end = clock_now() + PULSE_WATCH;
         clock_wall() - before < PULSE_AGE && clock_now() < end; clock_sleep(0.1))
        if (pulse(dir) != before)
            return true;
    return false;
}

/* 1 if the file is locked, 0 if not, -1 if locks are refused. */
static int probe(int fd) {
    struct flock lock = {.l_type = F_RDLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) < 0 ? -1 : lock.l_type != F_UNLCK;
}

bool lease_is_held(const char *dir) {
    int fd = open_in(dir, "lock", O_RDONLY);
    bool held = fd >= 0 && (probe(fd) == 1 || named_holder_lives(dir, fd));
    fd_close(&fd);
    return held;
}

bool lease_locks_work(const char *dir) {
    int fd = open_in(dir, "lock", O_RDONLY);
    bool work = fd < 0 || probe(fd) >= 0;
    fd_close(&fd);
    return work;
}

static int sign(int fd) {
    process_t self = {0};
    char text[400];
    process_read(getpid(), &self);
    int length = snprintf(text, sizeof text, "%d %llu %s\n", (int)getpid(), self.started,
                          process_host().text);
    return pwrite(fd, text, (size_t)length, 0) == length && ftruncate(fd, length) == 0 ? 0 : -1;
}

/* 1 if it is ours now, 0 if another run has it, -1 on an error. */
static int try_to_take(const char *dir, int fd) {
    struct flock lock = {.l_type = F_WRLCK};
    bool locked = fcntl(fd, F_OFD_SETLK, &lock) == 0;
    if ((!locked && (errno == EAGAIN || errno == EACCES)) || named_holder_lives(dir, fd))
        return 0;
    if (sign(fd) < 0)
        return -1;
    if (locked)
        return 1;
    /* Of two runs that start together without locks, the last to sign goes on. */
    holder_t holder;
    fsync(fd);
    clock_sleep(0.3);
    return read_holder(fd, &holder) && holder.pid == getpid() &&
           streq(holder.host, process_host().text);
}

lease_t *lease_take(const char *dir, err_t *err) {
    if (dir_make(dir, err) < 0)
        return NULL;
    int fd = open_in(dir, "lock", O_RDWR | O_CREAT), taken = -1;
    /* A run that was killed a moment ago may still be ending. */
    for (double end = clock_now() + DYING_GRACE;
         fd >= 0 && (taken = try_to_take(dir, fd)) == 0 && clock_now() < end;)
        clock_sleep(0.05);
    if (taken == 1)
        return xmemdup(&(lease_t){fd}, sizeof(lease_t));
    holder_t holder = {.host = "another host"};
    if (taken < 0)
        err_set(err, "cannot write in %s: %s; free some space, or choose another place with -o",
                dir, strerror(errno));
    else {
        read_holder(fd, &holder);
        err_set(err,
                "another run (process %ld on %s) is using %s; wait for it, end it with 'taskfarm "
                "stop', or "
                "choose another place with -o",
                holder.pid, holder.host, dir);
    }
    fd_close(&fd);
    return NULL;
}

void lease_release(lease_t *lease) {
    if (!lease)
        return;
    if (ftruncate(lease->fd, 0) < 0)
        errno = 0; /* a name left behind is seen to be dead */
    close(lease->fd);
    free(lease);
}
