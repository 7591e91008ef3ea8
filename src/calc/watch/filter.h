/* The system calls by which a task is watched, and what each says. The only code with seccomp.h.
 *
 * A seccomp filter holds each such call until a listener has looked at it, and then lets it go on
 * unchanged. That needs no privilege, sees static programs too, and leaves ptrace to debuggers.
 */
#ifndef TASKFARM_CALC_WATCH_FILTER_H
#define TASKFARM_CALC_WATCH_FILTER_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef enum {
    USE_NONE,
    USE_READ,
    USE_UPDATE, /* opened for reading and writing, as Fortran and SQLite open their inputs too */
    USE_WRITE,
    USE_APPEND,
    USE_REPLACE, /* removed, renamed or linked to; this alone does not follow a symbolic link */
    USE_EXECUTE,
} use_t;

typedef enum {
    CALL_FILES,      /* it uses the files of `paths` */
    CALL_UNREADABLE, /* likewise, but the process does not let us see which */
    CALL_NEW_ROOT,   /* from now on its paths are not ours */
    CALL_TIMER,      /* it starts a timer that may send signals again and again */
    CALL_HANDLER,    /* it lets the signal of a timer or a child interrupt its system calls */
    CALL_LISTENER,   /* it wants a listener of its own, and there can be only one */
    CALL_FOREIGN,    /* it is a program for another processor, such as one of 32 bits */
} call_kind_t;

typedef struct {
    uint64_t id; /* those of one listener are consecutive */
    pid_t pid;
    call_kind_t kind;
    struct {
        use_t use;
        char text[2 * PATH_MAX]; /* absolute */
    } paths[2];
} call_t;

/* NULL if tasks can be watched here, and otherwise the reason. Call it before the others. */
const char *filter_prepare(void);
/* Puts the calling process under the filter, with system calls alone. Returns the listener, or -1.
 * `lost_privileges` tells whether setuid programs have ceased to work for it. */
int filter_install(bool *lost_privileges);

/* Takes a call from a listener that is readable. False if a signal has withdrawn it meanwhile. */
bool filter_receive(int listener, call_t *call);
/* Lets the call go on. False likewise. */
bool filter_release(int listener, const call_t *call);

#endif
