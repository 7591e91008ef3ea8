#include "util/err.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

void err_set(err_t *err, const char *format, ...) {
    int saved_errno = errno;

    /* The arguments may point into the old message, so the new one is built beside it. */
    err_t fresh;
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.text, sizeof fresh.text, format, args);
    va_end(args);

    *err = fresh;
    errno = saved_errno;
}
