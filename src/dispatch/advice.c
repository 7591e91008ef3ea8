#include "dispatch/advice.h"

#include "calc/keep.h"
#include "search/search.h"
#include "util/spawn.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Whether the launcher has bound a rank to fewer cores than its tasks could use. */
static bool is_cramped(const rank_t *r, int rank) {
    const allowance_t *own = &comm_peer(r->comm, rank)->allowance;
    const host_t *host = &r->placement.hosts.items[r->placement.hosts.of_rank[rank]];
    int slots = r->placement.duties[rank].slots;
    int cores = cpus_count(&own->cpus);
    if (slots == 0 || cores >= host->core_limit)
        return false;
    if (!r->project->workers.packs && cores < slots * placement_cores_per_task(r->project))
        return true;
    bool wants_whole_host = r->project->workers.slots == 0;
    return wants_whole_host && host->cores < host->core_limit / 2;
}

/* Returns whether there was anything to say. */
static bool advise_on_binding(const rank_t *r, const observer_t *observer) {
    for (int rank = 0; rank < comm_size(r->comm); rank++) {
        if (!is_cramped(r, rank))
            continue;
        const allowance_t *own = &comm_peer(r->comm, rank)->allowance;
        observer_note(observer, NOTE_WARNING,
                      "rank %d is bound to %d of its host's %d cores, for %d slots of %d; use "
                      "mpiexec --bind-to none, or srun --cpus-per-task",
                      rank, cpus_count(&own->cpus), own->host_cores,
                      r->placement.duties[rank].slots, placement_cores_per_task(r->project));
        return true;
    }
    return false;
}

static void advise_on_cores(const rank_t *r, const observer_t *observer) {
    const workers_spec_t *workers = &r->project->workers;
    bool bound = advise_on_binding(r, observer);
    if (workers->packs && workers->counts_cores) {
        if (workers->slots == 1 && workers->cores > 1 && !r->project->scans[0].calculator->is_mpi)
            observer_note(observer, NOTE_WARNING,
                          "each rank runs one task at a time; add -j auto to fill workers.cores");
        return;
    }
    if (r->project->scans[0].calculator->need_templates[NEED_CORES]) {
        observer_note(observer, NOTE_WARNING,
                      "each task takes a slot, whatever its cores; add -j auto to pack them");
        return;
    }

    long available = 0;
    for (int i = 0; i < r->placement.hosts.count; i++)
        available += r->placement.hosts.items[i].cores;
    int cores = placement_cores_per_task(r->project);
    long used = r->placement.slots * cores;
    if (cores > 1 && used > available && !bound)
        observer_note(observer, NOTE_WARNING,
                      "tasks will run %ld threads on %ld cores; lower calculator.cores, or use "
                      "fewer ranks or slots",
                      used, available);
    if (2 * used < available && !workers->gpu_count)
        observer_note(observer, NOTE_WARNING,
                      "tasks will use %ld of %ld cores; start more ranks, or add -j auto", used,
                      available);
}

static void advise_on_spares(const rank_t *r, const observer_t *observer) {
    const workers_spec_t *workers = &r->project->workers;
    if (workers->spare == 0)
        return;
    int first_wanted = MAX(0, comm_size(r->comm) - workers->spare);
    if (workers->gpu_count && !workers->packs)
        observer_note(observer, NOTE_WARNING,
                      "spare ranks get no GPUs, so they cannot stand in for a lost worker");
    else if (!r->placement.duties[first_wanted].spare)
        observer_note(observer, NOTE_WARNING,
                      "workers.spare would leave no rank to calculate, so one is active");
}

void advice_on_launcher(const rank_t *rank, const observer_t *observer) {
    static const char *const sizes[] = {"PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"};
    /* The launcher that is nearest to this process counts; Hydra starts its proxies with srun. */
    for (int i = 0; comm_size(rank->comm) == 1 && i < COUNT_OF(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (!size)
            continue;
        if (strtol(size, NULL, 10) > 1 && !getenv(OWNER_VARIABLE))
            observer_note(observer, NOTE_WARNING,
                          "the launcher has started %s processes, but MPI has not joined them, so "
                          "each is a job of one rank, and no task can span them; use the mpiexec "
                          "of the MPI that taskfarm "
                          "was built with, or srun --mpi=pmi2 (MPICH) or --mpi=pmix (Open MPI)",
                          size);
        return;
    }
}

/* The most tasks that the search can have under way. A scan with regions can fill any slots. */
static double tasks_at_once(const project_t *project, long slots) {
    double per_model = 0;
    for (int i = 0; i < project->scan_count; i++) {
        const scan_t *scan = &project->scans[i];
        long regions = scan->region.node ? slots : 1;
        per_model += (double)cut_branches(scan) * (double)regions;
    }
    return per_model * fmax((double)search_width(project), (double)project->model.population);
}

static void advise_on_width(const project_t *project, long slots, const observer_t *observer) {
    long population = project->model.population;
    if (population && !search_is_sweep(project) && tasks_at_once(project, slots) < (double)slots)
        observer_note(observer, NOTE_WARNING,
                      "the search's population of %ld cannot fill %ld slots; remove "
                      "model.population to let the search fill them",
                      population, slots);
}

void advice_on_workers(const rank_t *rank, const observer_t *observer) {
    advise_on_cores(rank, observer);
    advise_on_spares(rank, observer);
}

void advice_give(const rank_t *rank, const totals_t *totals, const observer_t *observer) {
    const project_t *project = rank->project;
    advice_on_workers(rank, observer);
    if (project->scans[0].calculator->in_project && keep_has_file_rules(&totals->dirs))
        observer_note(
            observer, NOTE_WARNING,
            "with directory: project, keep takes only stdout and stderr; other files stay "
            "where they are written");
    if (!project->workers.packs)
        advise_on_width(project, rank->placement.slots, observer);
}
