#include "dispatch/advice.h"

#include "calc/keep.h"
#include "search/search.h"

static void advise_on_placement(const rank_t *rank, const observer_t *observer) {
    strings_t advice = {0};
    placement_advise(rank->project, rank->comm, rank->placement, &advice);
    for (int i = 0; i < advice.count; i++)
        observer_note(observer, NOTE_WARNING, "%s", advice.items[i]);
    strings_free(&advice);
}

/* The most tasks that the search can have under way. A scan with regions can fill any slots. */
static double tasks_at_once(const project_t *project, long slots) {
    double per_model = 0;
    for (int i = 0; i < project->scan_count; i++) {
        const scan_t *scan = &project->scans[i];
        long regions = scan->region.node ? slots : 1;
        per_model += (double)cut_branches(scan) * (double)regions;
    }
    return per_model * (double)search_width(project);
}

static void advise_on_width(const project_t *project, long slots, const observer_t *observer) {
    if (search_is_sweep(project) || tasks_at_once(project, slots) >= (double)slots)
        return;
    bool can_run_steadily = search_can_run_steadily(project);
    if (can_run_steadily && !project->model.reproducible)
        return;

    const char *fix = "raise model.population";
    if (search_has_fixed_width(project))
        fix = "cut scans into regions, or use fewer ranks";
    else if (can_run_steadily)
        fix = "raise model.population, or set model.reproducible: false";
    observer_note(observer, NOTE_WARNING,
                  "the search's population of %ld cannot fill %ld slots; %s", search_width(project),
                  slots, fix);
}

void advice_give(const rank_t *rank, const totals_t *totals, const observer_t *observer) {
    const project_t *project = rank->project;
    advise_on_placement(rank, observer);
    if (project->scans[0].calculator->in_project && keep_has_file_rules(&totals->dirs))
        observer_note(
            observer, NOTE_WARNING,
            "with directory: project, keep takes only stdout and stderr; other files stay "
            "where they are written");
    advise_on_width(project, placement_slots(rank->placement, comm_size(rank->comm)), observer);
}
