#include "dispatch/shared_output.h"

#include "search/search.h"
#include "util/text.h"

/* The name of the output file if it is the same one for all of the scan's tasks; else NULL. */
static const char *common_file(const scan_t *scan) {
    const program_t *calculator = scan->calculator;
    const template_t *file = scan->output->file;
    if (!calculator->in_project || !file || template_expr_count(file))
        return NULL;
    return template_source(file);
}

static bool has_one_task(const project_t *project, const scan_t *scan) {
    return search_total(project) == 1 && cut_branches(scan) == 1 && !scan->region.node;
}

static bool earlier_scan_writes(const project_t *project, const scan_t *scan, const char *file) {
    for (const scan_t *other = project->scans; other < scan; other++)
        if (common_file(other) && streq(common_file(other), file))
            return true;
    return false;
}

int shared_output_check(const project_t *project, long slots, err_t *err) {
    if (slots <= 1)
        return 0;
    for (int i = 0; i < project->scan_count; i++) {
        const scan_t *scan = &project->scans[i];
        const char *file = common_file(scan);
        if (!file)
            continue;
        if (has_one_task(project, scan) && !earlier_scan_writes(project, scan, file))
            continue;
        return location_fail(scan->output->node->location, err,
                             "%ld tasks at once would all write %s in the project's directory; put "
                             "{{ id }} in its name, or write directory: scratch",
                             slots, file);
    }
    return 0;
}
