/* Errors: a function that fails fills its caller's err_t and returns -1 or NULL. */
#ifndef TASKFARM_UTIL_ERR_H
#define TASKFARM_UTIL_ERR_H

#include "util/mem.h"

typedef struct {
    char text[2048];
} err_t;

/* Replaces the message, and leaves errno as it is. The arguments may point into the old message. */
void err_set(err_t *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Failing in one statement: `return errf(err, ...)` gives -1, `return errp(err, ...)` NULL. */
#define errf(...) (err_set(__VA_ARGS__), -1)
#define errp(...) (err_set(__VA_ARGS__), NULL)

#endif
