#include "calc/watch/watcher.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "calc/watch/filter.h"
#include "identity/contents.h"
#include "util/dict.h"
#include "util/files.h"
#include "util/text.h"

enum { THREAD_END, CHILD_END };
enum { STACK_BYTES = 256 << 10 };

/* These have their work done by a daemon or on another host, where nothing of it is seen. */
static const char *const delegating_programs[] = {"docker", "podman", "ssh",  "srun",
                                                  "sbatch", "qsub",   "bsub", NULL};
/* These go by the dates of files that they do not open. */
static const char *const builders[] = {"make", "gmake", "ninja", NULL};
/* These let SIGCHLD interrupt an open, but then try it again. */
static const char *const shells[] = {"sh", "dash", "bash", "zsh", "ksh", "busybox", NULL};
/* As many as Linux follows. */
enum { MAX_LINKS = 40 };

typedef struct {
    sighting_t sighting;
    bool is_news;
    bool is_written_anew;
} record_t;

/* What the child says of itself, along with its listener. */
typedef struct {
    pid_t pid;
    bool has_filter, lost_privileges;
} greeting_t;

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} envelope_t;

struct watcher {
    int socket[2];
    pthread_t thread;
    bool is_running;

    /* The thread's own. */
    greeting_t child;
    char *scratch[2]; /* as it was given, and with links resolved, as a working directory is */
    bool has_timer, has_handler;

    atomic_bool has_news;
    pthread_mutex_t mutex; /* guards the rest */
    watch_report_t report;
    dict_t entries; /* by path */
    record_t **news;
    size_t news_count;
    arena_t paths;
};

/* It runs between vfork and execve, so it makes system calls only. */
void watcher_enter(void *watcher) {
    const watcher_t *w = watcher;
    greeting_t greeting = {.pid = getpid()};
    int listener = filter_install(&greeting.lost_privileges);
    greeting.has_filter = listener >= 0;

    envelope_t envelope = {.header = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&envelope.header), &listener, sizeof listener);
    struct msghdr message = {.msg_iov = &(struct iovec){&greeting, sizeof greeting},
                             .msg_iovlen = 1,
                             .msg_control = &envelope,
                             .msg_controllen = greeting.has_filter ? sizeof envelope : 0};
    if (sendmsg(w->socket[CHILD_END], &message, MSG_NOSIGNAL) < 0) {
        message.msg_controllen = 0;
        sendmsg(w->socket[CHILD_END], &message, MSG_NOSIGNAL);
    }
}

/* Returns the listener, or -1. */
static int receive_greeting(watcher_t *w) {
    envelope_t envelope = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&w->child, sizeof w->child},
                             .msg_iovlen = 1,
                             .msg_control = &envelope,
                             .msg_controllen = sizeof envelope};
    int listener = -1;
    if (recvmsg(w->socket[THREAD_END], &message, MSG_CMSG_CLOEXEC) > 0 && CMSG_FIRSTHDR(&message))
        memcpy(&listener, CMSG_DATA(&envelope.header), sizeof listener);
    return listener;
}

/* "./" and a doubled or final slash do not make another file of it. */
static void drop_needless_parts(char *path) {
    char *to = path;
    for (const char *p = path; *p; p++) {
        if (*p == '/' && (p[1] == '/' || (p[1] == '\0' && to > path)))
            continue;
        if (*p == '/' && p[1] == '.' && (p[2] == '/' || (p[2] == '\0' && to > path)))
            p++;
        else
            *to++ = *p;
    }
    *to = '\0';
}

static void note_use(watcher_t *w, const char *path, use_t use, const struct statx *file) {
    record_t *entry = dict_enter(&w->entries, path, sizeof *entry);
    sighting_t before = entry->sighting;
    sighting_t *now = &entry->sighting;
    if (!before.path) {
        now->path = arena_own(&w->paths, xstrdup(path));
        now->was_there = file != NULL;
    }
    /* Of a file that is read twice, the first state counts, so that a change in between shows. */
    if (!entry->is_news || now->outline == 0) {
        now->outline = file ? contents_outline(file) : 0;
        now->changed_at = file ? contents_changed_at(file) : 0;
    }
    now->is_directory = file && S_ISDIR(file->stx_mode);
    now->executed |= use == USE_EXECUTE;
    entry->is_written_anew |= use == USE_WRITE || use == USE_REPLACE;
    now->written |= entry->is_written_anew || use == USE_APPEND;
    now->is_read_back |= entry->is_written_anew && file && (use == USE_READ || use == USE_UPDATE);
    now->may_be_written |= use == USE_UPDATE;

    bool has_changed = !now->written && now->outline != before.outline;
    bool is_news = !before.path || has_changed || now->written != before.written ||
                   now->is_read_back != before.is_read_back;
    if (!is_news || entry->is_news)
        return;
    entry->is_news = true;
    w->news = xgrow(w->news, w->news_count, sizeof(record_t *));
    w->news[w->news_count++] = entry;
    w->has_news = true;
}

static bool needs_privileges(const char *path, const struct statx *file) {
    if ((file->stx_mode & S_ISUID) && file->stx_uid != geteuid())
        return true;
    if ((file->stx_mode & S_ISGID) && file->stx_gid != getegid())
        return true;
    return getxattr(path, "security.capability", NULL, 0) > 0;
}

static void note_program(watcher_t *w, const char *path, const struct statx *file) {
    if (w->child.lost_privileges && needs_privileges(path, file))
        w->report.obstacle = "it runs a program that needs privileges";
    if (text_index(path_base(path), delegating_programs) >= 0)
        w->report.gap = "it has its work done elsewhere";
    if (text_index(path_base(path), builders) >= 0)
        w->report.gap = "it runs a build tool such as make, which goes by the dates of files";
}

static size_t length_of_scratch(const watcher_t *w, const char *path) {
    for (int i = 0; i < COUNT_OF(w->scratch); i++)
        if (path_below(w->scratch[i], path))
            return strlen(w->scratch[i]);
    return 0;
}

/* Replaces the first symbolic link after `start` by its target. Returns whether there was one. */
static bool follow_first_link(char *path, size_t size, size_t start, bool follows_last) {
    for (char *end = path + start; *end;) {
        char *name = end + 1;
        end = name + strcspn(name, "/");
        char after = *end, target[PATH_MAX];
        *end = '\0';
        ssize_t length = after || follows_last ? readlink(path, target, sizeof target) : -1;
        *end = after;
        if (length <= 0)
            continue;
        char *whole = xprintf("%.*s%.*s%s", *target == '/' ? 0 : (int)(name - path), path,
                              (int)length, target, end);
        snprintf(path, size, "%s", whole);
        free(whole);
        drop_needless_parts(path);
        return true;
    }
    return false;
}

/* The links are followed now, since a script may remove them when it is done. */
static bool leads_out_of_scratch(const watcher_t *w, char *path, size_t size, use_t use) {
    for (int links = 0; links < MAX_LINKS; links++) {
        size_t start = length_of_scratch(w, path);
        if (start == 0)
            return true;
        if (!follow_first_link(path, size, start, use != USE_REPLACE))
            break;
    }
    return false;
}

static bool is_shell(pid_t pid) {
    char *link = xprintf("/proc/%d/exe", (int)pid);
    char program[PATH_MAX] = "";
    bool is_one = readlink(link, program, sizeof program - 1) > 0 &&
                  text_index(path_base(program), shells) >= 0;
    free(link);
    return is_one;
}

static void note_files(watcher_t *w, call_t *call) {
    for (int i = 0; i < COUNT_OF(call->paths); i++) {
        char *path = call->paths[i].text;
        if (call->paths[i].use == USE_NONE)
            continue;
        drop_needless_parts(path);
        struct statx status;
        const struct statx *file = contents_stat(path, &status) ? &status : NULL;
        if (file && call->paths[i].use == USE_EXECUTE)
            note_program(w, path, file);
        /* Our look at one of its files would wait for it, while it waits for us. */
        if (streq(path, "/dev/fuse"))
            w->report.obstacle = "it mounts a file system";
        if (leads_out_of_scratch(w, path, sizeof call->paths[i].text, call->paths[i].use))
            note_use(w, path, call->paths[i].use, file);
    }
}

static void note_call(watcher_t *w, call_t *call) {
    w->report.calls++;
    switch (call->kind) {
    case CALL_FILES:
        note_files(w, call);
        break;
    case CALL_UNREADABLE:
        /* It may be about to run a setuid program. */
        if (w->child.lost_privileges)
            w->report.obstacle = "the system does not let one process look into another";
        w->report.gap = "the system does not let one process look into another";
        break;
    case CALL_NEW_ROOT:
        w->report.gap = "it runs in a container";
        break;
    case CALL_TIMER:
        w->has_timer = true;
        break;
    case CALL_HANDLER:
        w->has_handler = w->has_handler || !is_shell(call->pid);
        break;
    case CALL_LISTENER:
        w->report.obstacle = "it watches programs itself";
        break;
    case CALL_FOREIGN:
        w->report.obstacle = "it runs a program for another processor";
        break;
    }
    /* If the last call of all is interrupted, no later one tells of it. */
    w->report.was_interrupted |= w->has_timer && w->has_handler;
}

/* A signal can withdraw a call that we have not yet received. As a rule the kernel then makes it
 * again. But under a handler without SA_RESTART it fails with EINTR, as an open otherwise never
 * does, and the program may take that for a missing file. */
static void note_interruption(watcher_t *w) {
    w->report.was_interrupted = true;
    if (w->has_handler)
        w->report.obstacle = "it lets signals interrupt its system calls";
}

static void serve(watcher_t *w, int listener) {
    struct pollfd fds[] = {{listener, POLLIN, 0}, {w->socket[THREAD_END], POLLIN, 0}};
    call_t call = {0};
    for (uint64_t next_id = 0;; next_id = call.id + 1) {
        if (poll(fds, COUNT_OF(fds), -1) < 0)
            continue;
        if (fds[1].revents || !(fds[0].revents & POLLIN))
            return;
        bool received = filter_receive(listener, &call);

        pthread_mutex_lock(&w->mutex);
        if (!received || (w->report.calls > 0 && call.id != next_id))
            note_interruption(w);
        if (received)
            note_call(w, &call);
        if (received && !w->report.obstacle && !filter_release(listener, &call))
            note_interruption(w);
        if (w->report.obstacle)
            kill(-w->child.pid, SIGKILL);
        if (w->report.obstacle && received)
            kill(call.pid, SIGKILL); /* It may have left the group. */
        pthread_mutex_unlock(&w->mutex);
    }
}

static void *run(void *watcher) {
    watcher_t *w = watcher;
    int listener = receive_greeting(w);
    if (listener >= 0) {
        serve(w, listener);
        close(listener);
    } else if (w->child.pid) {
        pthread_mutex_lock(&w->mutex);
        w->report.gap = "the system refuses a seccomp filter";
        if (w->child.has_filter || w->child.lost_privileges) {
            w->report.obstacle = w->report.gap;
            kill(-w->child.pid, SIGKILL);
        }
        pthread_mutex_unlock(&w->mutex);
    }
    return NULL;
}

static bool start_thread(watcher_t *w) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    w->is_running = pthread_create(&w->thread, &attributes, run, w) == 0;
    pthread_attr_destroy(&attributes);
    return w->is_running;
}

watcher_t *watcher_create(const char *scratch, const char **reason) {
    *reason = filter_prepare();
    if (*reason)
        return NULL;

    watcher_t *w = xcalloc(1, sizeof *w);
    w->socket[THREAD_END] = w->socket[CHILD_END] = -1;
    w->scratch[0] = xstrdup(scratch);
    w->scratch[1] = realpath(scratch, NULL);
    if (!w->scratch[1])
        w->scratch[1] = xstrdup(scratch);
    pthread_mutex_init(&w->mutex, NULL);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, w->socket) == 0 && start_thread(w))
        return w;
    watcher_destroy(w);
    return NULL;
}

void watcher_stop(watcher_t *w) {
    if (w->is_running) {
        shutdown(w->socket[CHILD_END], SHUT_WR);
        pthread_join(w->thread, NULL);
    }
    w->is_running = false;
    fd_close(&w->socket[THREAD_END]);
    fd_close(&w->socket[CHILD_END]);
}

void watcher_destroy(watcher_t *w) {
    if (!w)
        return;
    watcher_stop(w);
    pthread_mutex_destroy(&w->mutex);
    dict_clear(&w->entries);
    arena_clear(&w->paths);
    free(w->scratch[0]);
    free(w->scratch[1]);
    free(w->news);
    free(w);
}

watch_report_t watcher_report(watcher_t *w) {
    pthread_mutex_lock(&w->mutex);
    watch_report_t report = w->report;
    pthread_mutex_unlock(&w->mutex);
    return report;
}

bool watcher_has_news(watcher_t *w) {
    return w->has_news;
}

void watcher_each(watcher_t *w, bool settle, sighting_fn *visit, void *context) {
    pthread_mutex_lock(&w->mutex);
    for (size_t i = 0; i < w->news_count; i++) {
        visit(context, &w->news[i]->sighting);
        w->news[i]->is_news = !settle;
    }
    if (settle) {
        free(w->news);
        w->news = NULL;
        w->news_count = 0;
        w->has_news = false;
    }
    pthread_mutex_unlock(&w->mutex);
}
