/* Addresses of Unix sockets in Linux's abstract namespace, which leave no file behind. */
#ifndef TASKFARM_UTIL_LOCAL_H
#define TASKFARM_UTIL_LOCAL_H

#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
    struct sockaddr_un address;
    socklen_t size;
} local_address_t;

static inline local_address_t local_address(const char *name) {
    local_address_t local = {.address.sun_family = AF_UNIX};

    /* A leading NUL marks the name as abstract. Its end is given by the size, not by a NUL. */
    char *after_nul = local.address.sun_path + 1;
    snprintf(after_nul, sizeof local.address.sun_path - 1, "%.100s", name);
    local.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(after_nul));
    return local;
}

#endif
