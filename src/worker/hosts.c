#include "worker/hosts.h"

#include <math.h>
#include <stdlib.h>

#include "util/dict.h"
#include "util/mem.h"

static void add_rank(host_t *host, const allowance_t *own, const allowance_t *first) {
    CPU_OR(&host->cpus, &host->cpus, &own->cpus);
    host->cores = (int)fmax(host->cores, own->core_limit);
    host->memory = fmax(host->memory, own->memory);
    if (own->has_own_gpus || own->gpu_list != first->gpu_list)
        host->splits_gpus = true;
}

hosts_t hosts_make(const comm_t *comm) {
    int size = comm_size(comm);
    hosts_t hosts = {.items = xcalloc((size_t)size, sizeof(host_t)),
                     .of_rank = xcalloc((size_t)size, sizeof(int))};
    dict_t by_name = {0}; /* the index plus one */
    for (int rank = 0; rank < size; rank++) {
        const peer_t *peer = comm_peer(comm, rank);
        int *known = dict_enter(&by_name, peer->host.text, sizeof *known);
        if (*known == 0) {
            hosts.items[hosts.count] = (host_t){.first_rank = rank};
            *known = ++hosts.count;
        }
        hosts.of_rank[rank] = *known - 1;
        host_t *host = &hosts.items[*known - 1];
        add_rank(host, &peer->allowance, &comm_peer(comm, host->first_rank)->allowance);
    }
    dict_clear(&by_name);

    for (host_t *host = hosts.items; host < hosts.items + hosts.count; host++)
        host->cores = (int)fmin(host->cores, CPU_COUNT(&host->cpus));
    return hosts;
}

void hosts_clear(hosts_t *hosts) {
    free(hosts->items);
    free(hosts->of_rank);
}
