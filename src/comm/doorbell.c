#include "comm/doorbell.h"

#include "util/files.h"
#include "util/local.h"

static local_address_t address_of(uint64_t token, int rank) {
    char name[64];
    snprintf(name, sizeof name, "taskfarm.%llx.bell.%d", (unsigned long long)token, rank);
    return local_address(name);
}

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

doorbell_t doorbell_open(uint64_t token, int rank) {
    doorbell_t bell = {.token = token, .fd = new_socket()};
    local_address_t self = address_of(token, rank);
    if (bell.fd >= 0 && bind(bell.fd, (struct sockaddr *)&self.address, self.size) < 0)
        fd_close(&bell.fd);
    return bell;
}

bool doorbell_reaches(const doorbell_t *own, int rank) {
    if (own->fd < 0)
        return false;
    local_address_t to = address_of(own->token, rank);
    int fd = new_socket();
    bool reached = fd >= 0 && connect(fd, (struct sockaddr *)&to.address, to.size) == 0;
    fd_close(&fd);
    return reached;
}

void doorbell_ring(const doorbell_t *own, int rank) {
    local_address_t to = address_of(own->token, rank);
    sendto(own->fd, "", 1, 0, (struct sockaddr *)&to.address, to.size);
}

void doorbell_answer(const doorbell_t *own) {
    char ignored;
    while (recv(own->fd, &ignored, 1, 0) > 0)
        continue;
}
