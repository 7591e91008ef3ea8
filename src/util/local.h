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
    snprintf(local.address.sun_path + 1, sizeof local.address.sun_path - 1, "%.100s", name);
    local.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 +
                             strlen(local.address.sun_path + 1));
    return local;
}

#endif
