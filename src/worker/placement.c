#include "worker/placement.h"

#include <stdlib.h>

static int smaller(int a, int b) {
    return a < b ? a : b;
}

static int larger(int a, int b) {
    return a > b ? a : b;
}

static int cores_per_task(const project_t *project) {
    int cores = 1;
    for (int i = 0; i < project->scan_count; i++)
        cores = larger(cores, project->scans[i].calculator->cores);
    return cores;
}

/* A rank's part of `total` things that its node's ranks deal out among themselves. */
static int share(int total, duty_t duty) {
    int parts = larger(duty.neighbours, 1);
    int extra = duty.place < total % parts ? 1 : 0;
    return total / parts + extra;
}

static int slots_of(const project_t *project, const peer_t *peer, duty_t duty) {
    const workers_spec_t *workers = &project->workers;
    int slots = workers->slots;
    if (slots == 0) {
        int cores = cores_per_task(project);
        slots = larger(1, smaller(share(peer->node_cores / cores, duty), peer->cores / cores));
    }
    if (workers->gpu_count == 0)
        return slots;
    /* The devices are dealt out among a node's ranks, so no two share one. A spare gets none. */
    return duty.spare ? 0 : smaller(slots, share(workers->gpu_count, duty));
}

duty_t *placement_make(const project_t *project, const comm_t *comm) {
    int size = comm_size(comm);
    bool rank_0_only_dispatches = size > 1 && project->workers.slots == 1;
    int first = rank_0_only_dispatches ? 1 : 0;
    int first_spare = larger(size - project->workers.spare, first + 1);

    duty_t *duties = xcalloc((size_t)size, sizeof *duties);
    int *per_node = xcalloc((size_t)size, sizeof *per_node);
    for (int rank = first; rank < size; rank++) {
        duties[rank].spare = rank >= first_spare;
        if (!duties[rank].spare)
            duties[rank].place = per_node[comm_peer(comm, rank)->node]++;
    }
    for (int rank = first; rank < size; rank++) {
        duties[rank].neighbours = per_node[comm_peer(comm, rank)->node];
        duties[rank].slots = slots_of(project, comm_peer(comm, rank), duties[rank]);
    }
    free(per_node);
    return duties;
}

long placement_slots(const duty_t *duties, int size) {
    long slots = 0;
    for (int rank = 0; rank < size; rank++)
        if (!duties[rank].spare)
            slots += duties[rank].slots;
    return slots;
}

/* The rest of a list between commas from an item on; "" if it has too few. */
static const char *list_from(const char *list, long index) {
    for (; index > 0; index--) {
        const char *comma = strchr(list, ',');
        if (!comma)
            return "";
        list = comma + 1;
    }
    return list;
}

int placement_devices(const project_t *project, duty_t duty, strings_t *devices, err_t *err) {
    if (project->workers.gpu_count == 0)
        return 0;
    const char *inherited = getenv("CUDA_VISIBLE_DEVICES");
    for (int slot = 0; slot < duty.slots; slot++) {
        const char *id = project->workers.gpus[duty.place + slot * duty.neighbours];
        const char *name = inherited ? list_from(inherited, strtol(id, NULL, 10)) : id;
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

/* Whether the launcher has bound a rank to fewer cores than its tasks could use. */
static bool is_cramped(const project_t *project, const peer_t *peer, duty_t duty) {
    if (duty.slots == 0 || peer->cores >= peer->host_cores)
        return false;
    if (peer->cores < duty.slots * cores_per_task(project))
        return true;
    bool wants_whole_host = project->workers.slots == 0;
    return wants_whole_host && peer->node_cores < peer->host_cores / 2;
}

/* Returns whether there was anything to say. */
static bool advise_on_binding(const project_t *project, const comm_t *comm, const duty_t *duties,
                              strings_t *advice) {
    for (int rank = 0; rank < comm_size(comm); rank++) {
        const peer_t *peer = comm_peer(comm, rank);
        if (!is_cramped(project, peer, duties[rank]))
            continue;
        strings_push(
            advice,
            xprintf("rank %d is bound to %d of its host's %d cores, for %d slots of %d; use "
                    "mpiexec --bind-to none, or srun --cpus-per-task",
                    rank, peer->cores, peer->host_cores, duties[rank].slots,
                    cores_per_task(project)));
        return true;
    }
    return false;
}

static long cores_available(const comm_t *comm) {
    long cores = 0;
    for (int rank = 0; rank < comm_size(comm); rank++)
        if (comm_peer(comm, rank)->node == rank)
            cores += comm_peer(comm, rank)->node_cores;
    return cores;
}

static void advise_on_spares(const project_t *project, int size, const duty_t *duties,
                             strings_t *advice) {
    if (project->workers.spare == 0)
        return;
    int first_wanted = larger(0, size - project->workers.spare);
    if (project->workers.gpu_count)
        strings_push(advice, xstrdup("spare ranks get no GPUs, so they cannot stand in"));
    else if (!duties[first_wanted].spare)
        strings_push(advice,
                     xstrdup("workers.spare would leave no rank to calculate, so one is active"));
}

void placement_advise(const project_t *project, const comm_t *comm, const duty_t *duties,
                      strings_t *advice) {
    int cores = cores_per_task(project);
    long available = cores_available(comm);
    long used = placement_slots(duties, comm_size(comm)) * cores;
    bool bound = advise_on_binding(project, comm, duties, advice);
    bool overfull = cores > 1 && used > available;
    if (overfull && !bound)
        strings_push(advice,
                     xprintf("tasks will run %ld threads on %ld cores; lower calculator.cores, or "
                             "use fewer ranks or slots",
                             used, available));
    if (2 * used < available && !project->workers.gpu_count)
        strings_push(advice,
                     xprintf("tasks will use %ld of %ld cores; start more ranks, or add -j auto",
                             used, available));
    advise_on_spares(project, comm_size(comm), duties, advice);
}
