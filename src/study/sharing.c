#include "study/sharing.h"

#include <stdlib.h>

#include "calc/keep.h"
#include "calc/output/long_table.h"
#include "calc/stream.h"
#include "identity/task_key.h"
#include "load/command.h"
#include "tree/scope.h"

typedef enum {
    FROM_NOWHERE,
    FROM_NOTHING,
    FROM_PRINTOUT,
    FROM_LONG_TABLE,
    FROM_EQUAL_TASK,
    FROM_KEPT_FILE
} source_t;

static bool reads_anything(const scan_t *scan) {
    return scan->output->kind != OUTPUT_DEFAULT || scan->asked.axes > 0 ||
           scan->calculator->persistent;
}

bool sharing_wish(const tree_t *tree, const node_t *node, reading_t *reading) {
    const scan_t *scan = tree_scan(tree, node);
    scope_t scope = {.tree = tree, .node = node, .with_real_dir = true};
    err_t ignored;
    return reading_render(reading, scan->output, scope_lookup_task, &scope, &ignored) == 0 &&
           reads_anything(scan);
}

/* NULL unless the file was kept, and is still as it was written. The caller frees the path. */
static char *kept_output(const study_dirs_t *dirs, const found_t *calculation,
                         const reading_t *reading) {
    const char *name = reading->file ? command_without_dot(reading->file) : stream_name(STREAM_OUT);
    hash_t then, now;
    if (!printout_find_kept(calculation->result.printout, name, &then))
        return NULL;

    study_dirs_t of_origin = *dirs;
    of_origin.study = calculation->origin.study;
    char *path = keep_path(&of_origin, calculation->origin.id, name, false);
    err_t ignored;
    if (hash_file(path, &now, &ignored) == 0 && hash_equal(then, now))
        return path;
    free(path);
    return NULL;
}

/* The store does not keep the estimate of a curve's error from interpolating. */
static bool may_lack_estimate(const scan_t *scan, const result_t *result) {
    return scan->intensity && !scan->shaping.own_grid && result->curve && !result->corrected;
}

/* The caller clears the reading, and frees `*kept`. */
static source_t choose_source(const study_dirs_t *dirs, const found_t *calculation,
                              const tree_t *tree, const node_t *node, reading_t *reading,
                              char **kept) {
    const char *printout = calculation->result.printout;
    bool has_wish = sharing_wish(tree, node, reading);
    *kept = NULL;
    if (!reads_anything(tree_scan(tree, node)))
        return printout || calculation->has_values ? FROM_NOTHING : FROM_NOWHERE;
    bool is_equal = calculation->has_values && calculation->reading == task_reading(tree, node);
    if (is_equal && !may_lack_estimate(tree_scan(tree, node), &calculation->result))
        return FROM_EQUAL_TASK;
    if (has_wish && printout && printout_has(printout, reading))
        return FROM_PRINTOUT;
    if (has_wish && printout && long_table_serves(printout, tree_scan(tree, node), reading))
        return FROM_LONG_TABLE;
    if (is_equal)
        return FROM_EQUAL_TASK;
    if (has_wish && printout)
        *kept = kept_output(dirs, calculation, reading);
    return *kept ? FROM_KEPT_FILE : FROM_NOWHERE;
}

bool sharing_has(const study_dirs_t *dirs, const found_t *calculation, const tree_t *tree,
                 const node_t *node) {
    reading_t reading;
    char *kept;
    source_t source = choose_source(dirs, calculation, tree, node, &reading, &kept);
    reading_clear(&reading);
    free(kept);
    return source != FROM_NOWHERE;
}

static int read_again(source_t source, const char *printout, const char *kept, const tree_t *tree,
                      const node_t *node, reading_t *reading, result_t *result) {
    const scan_t *scan = tree_scan(tree, node);
    positions_t positions = cut_positions(scan, tree_slice(tree, node), &reading->arena);
    output_t output = {
        .spec = &reading->spec,
        .name = reading->file ? reading->file : "standard output",
        .positions = &positions,
        .as_printed = scan->shaping.own_grid,
    };
    err_t ignored;
    if (source == FROM_LONG_TABLE)
        return long_table_read(printout, scan, reading, &positions, result, &ignored);
    int rc = kept ? output_feed_file(&output, kept, &ignored)
                  : printout_read(printout, reading, &output, result, &ignored);
    if (kept && rc == 0)
        rc = output_finish(&output, result, &ignored);
    output_clear(&output);
    return rc;
}

bool sharing_read(const study_dirs_t *dirs, const found_t *calculation, const tree_t *tree,
                  const node_t *node, result_t *result) {
    reading_t reading;
    char *kept;
    source_t source = choose_source(dirs, calculation, tree, node, &reading, &kept);
    result_t read = {0};
    bool is_read = source != FROM_NOWHERE;
    if (source == FROM_EQUAL_TASK)
        read = result_copy(&calculation->result);
    else if (source != FROM_NOWHERE && source != FROM_NOTHING)
        is_read = read_again(source, calculation->result.printout, kept, tree, node, &reading,
                             &read) == 0;

    result_clear(is_read ? result : &read);
    if (is_read)
        *result = read;
    reading_clear(&reading);
    free(kept);
    return is_read;
}
