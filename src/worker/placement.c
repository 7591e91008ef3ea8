#include "worker/placement.h"

#include <math.h>
#include <stdlib.h>

#include "util/text.h"

static int cores_per_task(const project_t *p) {
    int cores = 1;
    for (int i = 0; i < p->scan_count; i++)
        cores = p->scans[i].calculator->cores > cores ? p->scans[i].calculator->cores : cores;
    return cores;
}

/* One of `parts` near-equal shares. */
static int share(int total, int parts, int place) {
    return total / parts + (place < total % parts);
}

static int slots_of(const project_t *p, const peer_t *peer, duty_t duty) {
    const workers_spec_t *w = &p->workers;
    int neighbours = duty.neighbours ? duty.neighbours : 1, cores = cores_per_task(p),
        slots = w->slots;
    if (slots == 0)
        slots = (int)fmax(1, fmin(share(peer->node_cores / cores, neighbours, duty.place),
                                  floor((double)peer->cores / cores)));
    /* The devices are dealt out among a node's ranks, so no two share one. A spare gets none. */
    return w->gpu_count
               ? (int)fmin(slots, duty.spare ? 0 : share(w->gpu_count, neighbours, duty.place))
               : slots;
}

duty_t *placement_make(const project_t *p, const comm_t *comm) {
    int size = comm_size(comm), first = size > 1 && p->workers.slots == 1;
    int end = size - p->workers.spare > first ? size - p->workers.spare : first + 1;
    duty_t *placement = xcalloc((size_t)size, sizeof *placement);
    int *per_node = xcalloc((size_t)size, sizeof *per_node);
    for (int rank = first; rank < size; rank++)
        placement[rank] = rank < end ? (duty_t){.place = per_node[comm_peer(comm, rank)->node]++}
                                     : (duty_t){.spare = true};
    for (int rank = first; rank < size; rank++) {
        placement[rank].neighbours = per_node[comm_peer(comm, rank)->node];
        placement[rank].slots = slots_of(p, comm_peer(comm, rank), placement[rank]);
    }
    free(per_node);
    return placement;
}

long placement_slots(const duty_t *placement, int size) {
    long slots = 0;
    for (int rank = 0; rank < size; rank++)
        slots += placement[rank].spare ? 0 : placement[rank].slots;
    return slots;
}

int placement_devices(const project_t *p, duty_t duty, strings_t *devices, err_t *err) {
    const char *inherited = getenv("CUDA_VISIBLE_DEVICES");
    for (int slot = 0; p->workers.gpu_count && slot < duty.slots; slot++) {
        const char *id = p->workers.gpus[duty.place + slot * duty.neighbours],
                   *name = inherited ? inherited : id;
        for (long skip = inherited ? strtol(id, NULL, 10) : 0; skip > 0 && *name; skip--)
            name += strcspn(name, ",") + (strchr(name, ',') != NULL);
        if (!*name)
            return errf(err,
                        "workers.gpus names device %s, but CUDA_VISIBLE_DEVICES is '%s' on %s; the "
                        "ids count "
                        "from 0 within it",
                        id, inherited, process_host().text);
        strings_push(devices, xstrndup(name, strcspn(name, ",")));
    }
    return 0;
}

void placement_advise(const project_t *p, const comm_t *comm, const duty_t *placement,
                      strings_t *advice) {
    int size = comm_size(comm), cores = cores_per_task(p), bound = -1;
    long available = 0, used = placement_slots(placement, size) * cores;
    for (int rank = 0; rank < size; rank++) {
        const peer_t *peer = comm_peer(comm, rank);
        if (peer->node == rank)
            available += peer->node_cores;
        bool cramped = peer->cores < placement[rank].slots * cores ||
                       (p->workers.slots == 0 && peer->node_cores < peer->host_cores / 2);
        if (bound < 0 && placement[rank].slots && cramped && peer->cores < peer->host_cores)
            bound = rank;
    }
    if (bound >= 0)
        strings_push(
            advice,
            xprintf("rank %d is bound to %d of its host's %d cores, for %d slots of %d; use "
                    "mpiexec --bind-to none, or srun --cpus-per-task",
                    bound, comm_peer(comm, bound)->cores, comm_peer(comm, bound)->host_cores,
                    placement[bound].slots, cores));
    if (cores > 1 && used > available && bound < 0)
        strings_push(advice,
                     xprintf("tasks will run %ld threads on %ld cores; lower calculator.cores, or "
                             "use fewer ranks or slots",
                             used, available));
    if (2 * used < available && !p->workers.gpu_count)
        strings_push(advice,
                     xprintf("tasks will use %ld of %ld cores; start more ranks, or add -j auto",
                             used, available));
    if (p->workers.spare &&
        (p->workers.gpu_count ||
         !placement[size - p->workers.spare < 0 ? 0 : size - p->workers.spare].spare))
        strings_push(
            advice,
            xstrdup(p->workers.gpu_count
                        ? "spare ranks get no GPUs, so they cannot stand in"
                        : "workers.spare would leave no rank to calculate, so one is active"));
}
