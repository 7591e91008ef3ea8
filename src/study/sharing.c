#include "study/sharing.h"

#include "calc/output/printout.h"
#include "tree/scope.h"

static bool reads_anything(const scan_t *scan) {
    return scan->output->kind != OUTPUT_DEFAULT || scan->asked.axes > 0;
}

bool sharing_wish(const tree_t *tree, const node_t *node, reading_t *reading) {
    const scan_t *scan = tree_scan(tree, node);
    scope_t scope = {.tree = tree, .node = node, .with_real_dir = true};
    err_t ignored;
    return reading_render(reading, scan->output, scope_lookup_task, &scope, &ignored) == 0 &&
           reads_anything(scan);
}

/* If it fails, the task runs, and that tells what is wrong, with logs. */
static bool read_printout(work_t *task, const char *printout) {
    const scan_t *scan = tree_scan(task->tree, task->node);
    reading_t reading;
    bool has_wish = sharing_wish(task->tree, task->node, &reading);
    positions_t positions = cut_positions(scan, tree_slice(task->tree, task->node), &reading.arena);
    output_t output = {
        .spec = &reading.spec,
        .name = reading.file ? reading.file : "standard output",
        .positions = &positions,
        .as_printed = scan->shaping.own_grid,
    };
    result_t result = {0};
    err_t ignored;
    bool read = !reads_anything(scan) ||
                (has_wish && printout_read(printout, &reading, &output, &result, &ignored) == 0);
    result_clear(read ? &task->result : &result);
    if (read)
        task->result = result;
    output_clear(&output);
    reading_clear(&reading);
    return read;
}

static bool would_serve(const char *printout, const work_t *task) {
    reading_t reading;
    bool serves =
        !sharing_wish(task->tree, task->node, &reading) || printout_has(printout, &reading);
    reading_clear(&reading);
    return serves;
}

bool sharing_take_printout(work_t *leader, const char *printout) {
    const work_t *follower;
    STAILQ_FOREACH (follower, &leader->followers, link)
        if (!follower->model->failed && !would_serve(printout, follower))
            return false;
    if (!read_printout(leader, printout))
        return false;
    leader->result.printout = xstrdup(printout);
    return true;
}

static bool have_same_needs(const work_t *one, const work_t *other) {
    needs_t a, b;
    err_t ignored;
    if (work_needs(one, &a, &ignored) < 0 || work_needs(other, &b, &ignored) < 0)
        return false;
    return a.cores == b.cores && a.ranks == b.ranks && a.gpus == b.gpus && a.memory == b.memory &&
           a.timeout == b.timeout;
}

bool sharing_pass_on(const work_t *leader, work_t *follower) {
    if (leader->result.printout)
        return read_printout(follower, leader->result.printout);

    /* A calculator that uses all has an equal only where a model recurs, and may do better then. */
    bool may_differ = leader->kind == WORK_LIST || work_program(leader)->uses.all;
    if (leader->result.error && (may_differ || !have_same_needs(leader, follower)))
        return false;
    result_clear(&follower->result);
    follower->result = result_copy(&leader->result);
    return true;
}
