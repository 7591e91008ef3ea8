#include "calc/watch/filter.h"

#ifdef WITHOUT_SECCOMP

const char *filter_prepare(void) {
    return "this taskfarm was built without libseccomp";
}

int filter_install(bool *lost_privileges) {
    *lost_privileges = false;
    return -1;
}

bool filter_receive(int listener, call_t *call) {
    (void)listener, (void)call;
    return false;
}

bool filter_release(int listener, const call_t *call) {
    (void)listener, (void)call;
    return false;
}

#else

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "util/files.h"

/* The level of libseccomp's interface from which a held call can be let go on: Linux 5.7. */
enum { LEVEL_WITH_CONTINUE = 6 };
/* Once a call has been received, only a fatal signal interrupts it. Linux 5.19. */
enum { FLAG_WAIT_KILLABLE = 1 << 5 };
enum { MAX_INSTRUCTIONS = 256, SMALLEST_PAGE = 4096, NONE = -1 };

/* Where a call has a path: the numbers of its arguments. */
typedef struct {
    int dir, path;
    use_t use;
} operand_t;

typedef struct {
    const char *name;
    int flags; /* the argument that has the flags of open(2), which then decide the use */
    operand_t operands[2];
} file_call_t;

static const file_call_t file_calls[] = {
    {"open", 1, {{NONE, 0, USE_READ}}},
    {"openat", 2, {{0, 1, USE_READ}}},
    {"openat2", 2, {{0, 1, USE_READ}}},
    {"execve", NONE, {{NONE, 0, USE_EXECUTE}}},
    {"execveat", NONE, {{0, 1, USE_EXECUTE}}},
    {"creat", NONE, {{NONE, 0, USE_WRITE}}},
    {"truncate", NONE, {{NONE, 0, USE_WRITE}}},
    {"unlink", NONE, {{NONE, 0, USE_REPLACE}}},
    {"unlinkat", NONE, {{0, 1, USE_REPLACE}}},
    {"rename", NONE, {{NONE, 0, USE_REPLACE}, {NONE, 1, USE_REPLACE}}},
    {"renameat", NONE, {{0, 1, USE_REPLACE}, {2, 3, USE_REPLACE}}},
    {"renameat2", NONE, {{0, 1, USE_REPLACE}, {2, 3, USE_REPLACE}}},
    {"link", NONE, {{NONE, 0, USE_READ}, {NONE, 1, USE_REPLACE}}},
    {"linkat", NONE, {{0, 1, USE_READ}, {2, 3, USE_REPLACE}}},
};

/* They are set once, before there is a watcher's thread. */
static int file_call_numbers[COUNT_OF(file_calls)];
static struct sock_filter instructions[MAX_INSTRUCTIONS];
static struct sock_fprog program = {.filter = instructions};

static int add_rules(scmp_filter_ctx filter) {
    int rc = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_NOTIFY);
    for (int i = 0; i < COUNT_OF(file_calls); i++) {
        file_call_numbers[i] = seccomp_syscall_resolve_name(file_calls[i].name);
        if (file_call_numbers[i] >= 0)
            rc |= seccomp_rule_add(filter, SCMP_ACT_NOTIFY, file_call_numbers[i], 0);
    }
    const int others[] = {SCMP_SYS(chroot), SCMP_SYS(pivot_root), SCMP_SYS(setitimer),
                          SCMP_SYS(timer_create)};
    for (int i = 0; i < COUNT_OF(others); i++)
        rc |= seccomp_rule_add(filter, SCMP_ACT_NOTIFY, others[i], 0);

    const int frequent[] = {SIGCHLD, SIGIO, SIGALRM, SIGVTALRM, SIGPROF, SIGRTMIN};
    for (int i = 0; i < COUNT_OF(frequent); i++)
        rc |= seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(rt_sigaction), 2,
                               SCMP_A0(SCMP_CMP_EQ, frequent[i]), SCMP_A1(SCMP_CMP_NE, 0));
    return rc | seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(seccomp), 2,
                                 SCMP_A1(SCMP_CMP_MASKED_EQ, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                                         SECCOMP_FILTER_FLAG_NEW_LISTENER),
                                 SCMP_A2(SCMP_CMP_NE, 0));
}

/* The child of a vfork cannot allocate, so the filter is compiled beforehand. */
static void compile(void) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int fd = memfd_create("filter", MFD_CLOEXEC);
    if (filter && fd >= 0 && add_rules(filter) == 0 && seccomp_export_bpf(filter, fd) == 0) {
        ssize_t size = pread(fd, instructions, sizeof instructions, 0);
        if (size > 0 && (size_t)size < sizeof instructions)
            program.len = (unsigned short)((size_t)size / sizeof *instructions);
    }
    fd_close(&fd);
    seccomp_release(filter);
}

const char *filter_prepare(void) {
    if (seccomp_api_get() < LEVEL_WITH_CONTINUE)
        return "that needs Linux 5.7, with seccomp allowed";
    if (program.len == 0) {
        compile();
        /* This has libseccomp learn the sizes of the kernel's messages. */
        seccomp_notify_alloc(NULL, NULL);
    }
    return program.len ? NULL : "libseccomp could not make the filter";
}

static int install(void) {
    /* Without SPEC_ALLOW, kernels before 5.16 slow the program down to guard its speculation. */
    unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    long listener =
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | FLAG_WAIT_KILLABLE, &program);
    if (listener < 0 && errno == EINVAL)
        listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
    return (int)listener;
}

int filter_install(bool *lost_privileges) {
    int listener = install();
    *lost_privileges = listener < 0 && errno == EACCES;
    if (*lost_privileges && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
        listener = install();
    return listener;
}

static bool peek(pid_t pid, uint64_t address, void *data, size_t size) {
    struct iovec here = {data, size};
    struct iovec there = {(void *)address, size};
    return process_vm_readv(pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* Page by page, since the one after the text's end may not be mapped. */
static bool peek_path(pid_t pid, uint64_t address, char text[PATH_MAX]) {
    for (size_t length = 0; length < PATH_MAX;) {
        size_t size = SMALLEST_PAGE - (address + length) % SMALLEST_PAGE;
        if (size > PATH_MAX - length)
            size = PATH_MAX - length;
        if (!peek(pid, address + length, text + length, size))
            return false;
        if (memchr(text + length, '\0', size))
            return true;
        length += size;
    }
    errno = ENAMETOOLONG;
    return false;
}

static bool find_path(const struct seccomp_notif *call, operand_t operand, char *whole) {
    char path[PATH_MAX];
    if (!peek_path((pid_t)call->pid, call->data.args[operand.path], path))
        return false;

    ssize_t length = 0;
    if (*path != '/') {
        int dir = operand.dir == NONE ? AT_FDCWD : (int)call->data.args[operand.dir];
        char link[64];
        if (dir == AT_FDCWD)
            snprintf(link, sizeof link, "/proc/%u/cwd", call->pid);
        else
            snprintf(link, sizeof link, "/proc/%u/fd/%d", call->pid, dir);
        length = readlink(link, whole, PATH_MAX - 1);
        if (length <= 0)
            return false;
        if (*path)
            whole[length++] = '/';
    }
    memcpy(whole + length, path, strlen(path) + 1);
    return true;
}

static use_t use_of_open(const struct seccomp_notif *call, const file_call_t *kind) {
    uint64_t flags = call->data.args[kind->flags];
    /* openat2 has them at the start of a struct. */
    if (call->data.nr == SCMP_SYS(openat2) && !peek((pid_t)call->pid, flags, &flags, sizeof flags))
        return USE_NONE;
    if ((flags & O_PATH) || (flags & O_TMPFILE) == O_TMPFILE)
        return USE_NONE;
    if ((flags & O_ACCMODE) == O_WRONLY || (flags & O_TRUNC))
        return (flags & (O_APPEND | O_TRUNC)) == O_APPEND ? USE_APPEND : USE_WRITE;
    return (flags & O_ACCMODE) == O_RDWR || (flags & O_CREAT) ? USE_UPDATE : USE_READ;
}

static call_kind_t read_operands(const struct seccomp_notif *from, const file_call_t *kind,
                                 call_t *call) {
    for (int i = 0; i < COUNT_OF(kind->operands) && kind->operands[i].use != USE_NONE; i++) {
        if (find_path(from, kind->operands[i], call->paths[i].text))
            call->paths[i].use =
                kind->flags == NONE ? kind->operands[i].use : use_of_open(from, kind);
        else if (errno == EPERM || errno == EACCES || errno == ENOSYS)
            return CALL_UNREADABLE; /* With any other error, the call itself fails too. */
    }
    return CALL_FILES;
}

static bool lets_signal_interrupt(const struct seccomp_notif *call) {
    struct {
        uintptr_t handler;
        unsigned long flags;
    } action; /* the start of the kernel's struct sigaction */
    if (!peek((pid_t)call->pid, call->data.args[1], &action, sizeof action))
        return false;
    return action.handler > (uintptr_t)SIG_IGN && !(action.flags & SA_RESTART);
}

static call_kind_t interpret(const struct seccomp_notif *from, call_t *call) {
    if (from->data.arch != seccomp_arch_native())
        return CALL_FOREIGN;
    for (int i = 0; i < COUNT_OF(file_calls); i++)
        if (from->data.nr == file_call_numbers[i])
            return read_operands(from, &file_calls[i], call);

    switch (from->data.nr) {
    case SCMP_SYS(chroot):
    case SCMP_SYS(pivot_root):
        return CALL_NEW_ROOT;
    case SCMP_SYS(setitimer):
    case SCMP_SYS(timer_create):
        return CALL_TIMER;
    case SCMP_SYS(rt_sigaction):
        return lets_signal_interrupt(from) ? CALL_HANDLER : CALL_FILES;
    case SCMP_SYS(seccomp):
        return CALL_LISTENER;
    default:
        return CALL_FOREIGN;
    }
}

bool filter_receive(int listener, call_t *call) {
    struct seccomp_notif from = {0};
    if (seccomp_notify_receive(listener, &from) != 0)
        return false;
    call->id = from.id;
    call->pid = (pid_t)from.pid;
    call->paths[0].use = call->paths[1].use = USE_NONE;
    call->kind = interpret(&from, call);
    return true;
}

bool filter_release(int listener, const call_t *call) {
    struct seccomp_notif_resp answer = {.id = call->id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    return seccomp_notify_respond(listener, &answer) == 0;
}

#endif
