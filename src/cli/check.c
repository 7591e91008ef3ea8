/* taskfarm check: a project's tree, its size and its first commands, without running anything. */
#include <stdlib.h>

#include "calc/watch/filter.h"
#include "cli/cli.h"
#include "cli/cost.h"
#include "cli/preview.h"
#include "data/units.h"
#include "fit/modulation.h"
#include "identity/declared.h"
#include "identity/inputs.h"
#include "identity/tracking.h"
#include "problem/block.h"
#include "problem/rfactor.h"
#include "project/array.h"
#include "search/search.h"
#include "study/outlook.h"
#include "study/upgrade.h"
#include "study/widths.h"
#include "util/clock.h"
#include "util/text.h"

/* Entries beyond these are not named, so that a level stays on one line. */
enum { SHOWN_ENTRIES = 8, SHOWN_INPUTS = 20, SHOWN_TRACKED = 40, SHOWN_SCANS = 12 };

static void print_entry_names(const entries_t *entries) {
    say(stdout, " (%s", entries->items[0].name);
    for (int i = 1; i < entries->count && i < SHOWN_ENTRIES; i++)
        say(stdout, ", %s", entries->items[i].name);
    if (entries->count > SHOWN_ENTRIES)
        say(stdout, ", ...");
    say(stdout, ")");
}

static void print_entries(const char *level, const entries_t *entries) {
    if (!entries->from && !entries->items && entries->count == 1)
        return; /* the project does not use this level */
    if (entries->from)
        say(stdout, "    %s: from %s", level, entries->from);
    else
        say(stdout, "    %s: %d", level, entries->count);
    if (entries->items && entries->count > 0)
        print_entry_names(entries);
    say(stdout, "\n");
}

static void print_axis(const positions_t *positions, int axis) {
    size_t count;
    double *values = positions_distinct(positions, axis, &count);
    if (count > 1)
        say(stdout, ", %s from %g to %g", positions->names[axis], values[0], values[count - 1]);
    else
        say(stdout, ", %s = %g", positions->names[axis], values[0]);
    free(values);
}

static bool has_automatic_regions(const scan_t *scan) {
    bool fixed = scan->region.count || scan->region.size;
    return scan->region.node && !fixed;
}

/* Whether a run can give the scan more tasks than can be counted beforehand. */
static bool may_have_more_tasks(const scan_t *scan) {
    return has_automatic_regions(scan) || scan->symmetry->from || scan->emitter->from;
}

/* How the measurement was read, and where the curve is calculated if not at its positions. */
static void print_source(const scan_t *scan) {
    if (scan->reading)
        say(stdout, "    read: %s\n", scan->reading);
    const positions_t *measured = &scan->positions;
    for (int column = measured->axes; column < positions_columns(measured); column++) {
        say(stdout, "    extra column, %s",
            column < positions_columns(&scan->asked) ? "among the positions" : "for formulas");
        print_axis(measured, column);
        say(stdout, "\n");
    }
    if (scan->shaping.own_grid) {
        say(stdout, "    calculated: on the grid that the calculator prints\n");
    } else if (scan->shaping.resamples) {
        say(stdout, "    calculated: %zu points", scan->asked.count);
        for (int axis = 0; axis < scan->asked.axes; axis++)
            print_axis(&scan->asked, axis);
        say(stdout, "\n");
    }
    const transform_t *transform = block_transform(scan);
    if (transform && transform->axis)
        say(stdout, "    independent points in the transform: %.1f\n",
            transform->independent(scan));
}

static void print_scan(const scan_t *scan, const cut_t *cut) {
    const positions_t *positions = &scan->positions;
    say(stdout, "  scan %s", scan->entry.name);
    if (positions->axes > 0)
        say(stdout, ": %zu %s points", positions->count,
            scan->intensity ? "measured" : "simulated");
    for (int axis = 0; axis < positions->axes; axis++)
        print_axis(positions, axis);
    if (scan->intensity)
        say(stdout, "; R-factor %s", rfactor_names[scan->rfactor]);
    if (scan->modulation.method != MODULATION_NONE)
        say(stdout, "; %s modulation along %s", modulation_names[scan->modulation.method],
            positions->names[scan->modulation.axis]);
    say(stdout, "\n");
    print_source(scan);

    print_entries("symmetries", scan->symmetry);
    print_entries("emitters", scan->emitter);
    if (scan->region.node)
        say(stdout, "    regions: %d%s\n", cut->count,
            has_automatic_regions(scan) ? ", or more to fill idle slots" : "");
}

/* 0 if neither the search nor a limit tells. */
static long most_models(const project_t *project) {
    long total = search_total(project);
    long limit = project->limits.models;
    bool limit_decides = limit != 0 && (total == 0 || limit < total);
    return limit_decides ? limit : total;
}

/* How many ranks there will be, and what `auto` comes to on their hosts, only a run knows. */
static void print_population(const preview_t *preview) {
    const project_t *project = preview->project;
    int slots = project->workers.slots;
    if (project->model.population)
        say(stdout, "population: %ld\n", project->model.population);
    else if (slots == 0)
        say(stdout, "population: follows the slots; -j N shows it for N in all\n");
    else
        say(stdout, "population: %ld on %d slot%s; it follows the slots\n",
            search_population(project, widths_of_slots(project, preview->cuts, slots)), slots,
            slots == 1 ? "" : "s");
}

static void print_size(const preview_t *preview) {
    const project_t *project = preview->project;
    long tasks = 0;
    bool at_least = false;
    for (int i = 0; i < project->scan_count; i++) {
        tasks += cut_branches(&project->scans[i]) * preview->cuts[i].count;
        if (may_have_more_tasks(&project->scans[i]))
            at_least = true;
    }
    say(stdout, "tasks per model: %s%ld\n", at_least ? "at least " : "", tasks);

    const model_spec_t *model = &project->model;
    if (!search_is_sweep(project))
        print_population(preview);
    if (!search_is_sweep(project) && search_has_residuals(project))
        say(stdout, "tolerance: %g in chi-square\n", model->tolerance);

    long models = most_models(project);
    if (models == 0) {
        say(stdout, "models: until the search ends\n");
        return;
    }
    bool sweep = search_is_sweep(project);
    bool exact = sweep && !at_least;
    say(stdout, "models: %s%ld\n", sweep ? "" : "up to ", models);
    say(stdout, "tasks in all: %s%.0f\n", exact ? "" : "about ", (double)models * (double)tasks);
}

static void print_array(const array_t *array) {
    static const char *const kinds[] = {"exponential", "matern32", "gaussian"};
    say(stdout, "  array %s: %d elements", array->name, array->count);
    if (array->correlation == CORRELATION_GIVEN)
        say(stdout, ", correlated as in the file");
    for (int k = 0; array->correlation < CORRELATION_GIVEN && k < array->coordinate_count; k++) {
        if (k == 0)
            say(stdout, ", with a correlation of kind %s", kinds[array->correlation]);
        say(stdout, "%s %s over %g", k ? ", and" : " in", array->coordinates[k].name,
            array->coordinates[k].length);
    }
    say(stdout, "\n");
}

/* An array is cut short. */
static void print_first_model(const project_t *project, const char *json) {
    enum { SHOWN_BYTES = 60 };
    for (int i = 0; i < project->model.objective_count; i++)
        say(stdout, "  objective: %s %s\n",
            project->model.objectives[i].maximize ? "maximize" : "minimize",
            expr_text(project->model.objectives[i].name));
    say(stdout, "  first model: ");
    for (const char *open; project->model.array_count && (open = strstr(json, "\":["));) {
        const char *close = strchr(open, ']');
        const char *cut = close - open > SHOWN_BYTES ? strchr(open + SHOWN_BYTES / 2, ',') : NULL;
        say(stdout, "%.*s%s", (int)((cut ? cut : close) - json), json, cut ? ",..." : "");
        json = close;
    }
    say(stdout, "%s\n", json);
    for (int i = 0; i < project->model.array_count; i++)
        print_array(&project->model.arrays[i]);
}

static bool is_read_alike(const scan_t *a, const scan_t *b) {
    return a->positions.count == b->positions.count && a->rfactor == b->rfactor &&
           streq(a->reading ? a->reading : "", b->reading ? b->reading : "");
}

static void print_tree(const preview_t *preview) {
    const project_t *project = preview->project;
    say(stdout, "%s: mode %s\n", project->name, project->model.mode);
    print_first_model(project, preview->tree.vars_json);
    int alike = 0;
    for (int i = 0; i < project->scan_count; i++) {
        if (i < SHOWN_SCANS || !is_read_alike(&project->scans[i], &project->scans[i - 1]))
            print_scan(&project->scans[i], &preview->cuts[i]);
        else
            alike++;
    }
    if (alike)
        say(stdout, "  and %d more scan%s, each read like the one before it\n", alike,
            alike == 1 ? "" : "s");
}

typedef struct {
    const project_t *project;
    strings_t names;
    int of_tasks;
} tracked_names_t;

static void add_tracked(void *context, const char *path, tracked_state_t state) {
    tracked_names_t *list = context;
    if (state.use == FILE_OF_TASK && ++list->of_tasks > SHOWN_ENTRIES)
        return;
    strings_push(&list->names, xstrdup(tracking_name(list->project, path)));
}

static void print_tracked(const project_t *project) {
    tracked_names_t list = {.project = project};
    snapshot_sources(project->snapshot, &list.names);
    tracking_each(project, add_tracked, &list);

    say(stdout, "tracked:");
    for (int i = 0; i < list.names.count && i < SHOWN_TRACKED; i++)
        say(stdout, "%s %s", i ? "," : "", list.names.items[i]);
    if (list.names.count > SHOWN_TRACKED)
        say(stdout, ", and %d more", list.names.count - SHOWN_TRACKED);
    if (list.of_tasks > SHOWN_ENTRIES)
        say(stdout, ", and %d more that count each for its own tasks",
            list.of_tasks - SHOWN_ENTRIES);
    const char *obstacle = filter_prepare();
    if (obstacle)
        say(stdout,
            "\n  and all files of the project's directory, as this host cannot watch what a task "
            "reads (%s)\n",
            obstacle);
    else
        say(stdout, "\n  and whatever the tasks are seen to read\n");
    strings_free(&list.names);
}

typedef struct {
    const project_t *project;
    const program_t *program;
    strings_t names;
} variable_names_t;

static void add_variable(void *context, const read_t *item) {
    variable_names_t *list = context;
    if (item->kind == READ_VARIABLE && !input_is_ignored(list->project, list->program, item))
        strings_add_once(&list->names, item->name);
}

static void print_ignored(const program_t *program) {
    for (const char **glob = program->ignore; *glob; glob++)
        say(stdout, "%s%s", glob == program->ignore ? "ignored: " : ", ", *glob);
    if (*program->ignore)
        say(stdout, "\n");
}

static void print_variables(const project_t *project) {
    variable_names_t list = {.project = project};
    for (int i = 0; i < project_program_count(project); i++) {
        list.program = project_program(project, i);
        if (list.program->index != i)
            continue;
        buf_t reads = {0};
        declared_reads(project, list.program, &reads);
        reads_each(buf_text(&reads), add_variable, &list);
        buf_free(&reads);
        print_ignored(list.program);
    }
    for (int i = 0; i < list.names.count; i++)
        say(stdout, "%s$%s", i ? ", " : "variables that count: ", list.names.items[i]);
    if (list.names.count)
        say(stdout, "\n");
    strings_free(&list.names);

    double bytes = project->keep.products;
    if (project->step_count && isfinite(bytes))
        say(stdout, "products kept for reuse: up to %s\n", units_size_text(bytes).text);
    else if (project->step_count)
        say(stdout, "products kept for reuse: %s\n",
            isnan(bytes) ? "up to a tenth of the free space" : "all");
}

/* The project's own files come first, and then those of the search paths and the others. */
static void print_inputs(const strings_t *inputs) {
    int shown = 0;
    for (int outside = 0; outside <= 1; outside++)
        for (int i = 0; i < inputs->count && shown < SHOWN_INPUTS; i++)
            if ((strchr("/$", *inputs->items[i]) != NULL) == outside)
                say(stdout, "%s%s", shown++ ? ", " : "seen to be read so far: ", inputs->items[i]);
    if (inputs->count > shown)
        say(stdout, ", and %d more", inputs->count - shown);
    if (shown)
        say(stdout, "\n");
}

static void print_outlook(const project_t *project, const outlook_t *outlook) {
    print_inputs(&outlook->inputs);
    if (outlook->study)
        say(stdout, "study: %ld, which %s\n", outlook->study,
            outlook->is_complete ? "is complete" : "goes on");
    else if (outlook->changes.len)
        say(stdout, "study: a new one, since %s\n", outlook->changes.data);

    if (!search_is_sweep(project)) {
        if (outlook->is_complete)
            say(stdout, "reuse: all tasks will be reused, and 0 will run\n");
        else if (outlook->stored == 0)
            say(stdout, "reuse: nothing is stored that could be reused\n");
        else
            say(stdout,
                "reuse: up to %ld stored calculations, as far as the search comes to them\n",
                outlook->stored);
        return;
    }
    say(stdout, "reuse: %ld task%s will be reused, and %s%ld will run", outlook->reused,
        outlook->reused == 1 ? "" : "s", outlook->has_more_tasks ? "at least " : "",
        outlook->to_run);
    if (outlook->has_more_models)
        say(stdout, ", in the first %ld models", outlook->models);
    if (outlook->failed)
        say(stdout, "; %ld failed, and would run with --retry-failed", outlook->failed);
    say(stdout, "\n");
}

static int print_reuse(const options_t *options, const project_t *project, err_t *err) {
    char *out_dir = output_dir(options, project);
    store_t *store = NULL;
    int rc = 0;
    if (store_exists(out_dir)) {
        store = store_open(out_dir, STORE_READ, err);
        rc = store ? upgrade_studies(store, project, out_dir, UPGRADE_KEYS, err) : -1;
    }
    outlook_t outlook = {0};
    if (rc >= 0)
        rc = outlook_find(project, store, out_dir, &outlook, err);
    if (rc == 0)
        print_outlook(project, &outlook);
    buf_free(&outlook.changes);
    strings_free(&outlook.inputs);
    store_close(store);
    free(out_dir);
    return rc;
}

static void print_checkpoint(const program_t *program) {
    const checkpoint_spec_t *spec = &program->checkpoint;
    if (!spec->files)
        return;
    say(stdout, "  checkpoint:");
    for (const char **glob = spec->files; *glob; glob++)
        say(stdout, " %s", *glob);
    say(stdout, "; saved every %s, and up to %s before the time limit",
        duration_text(spec->every).text, duration_text(spec->before).text);
    if (spec->signal)
        say(stdout, ", on the signal %s",
            ynode_get(ynode_get(program->node, "checkpoint"), "signal")->text);
    say(stdout, "; goes on with %s command\n", spec->argc ? "its own" : "the same");
}

static int print_command(const preview_t *preview, preview_work_t work, err_t *err) {
    buf_t command = {0};
    strings_t warnings = {0};
    int rc = preview_command(preview, work, "SCRATCH", &command, &warnings, err);
    for (int i = 0; i < warnings.count; i++)
        say(stderr, "taskfarm: warning: %s\n", warnings.items[i]);
    strings_free(&warnings);
    if (rc == 0 && work.kind == WORK_STEP)
        say(stdout, "prepare step %d: %s\n", work.step + 1, buf_text(&command));
    else if (rc == 0)
        say(stdout, "first command: %s\n", buf_text(&command));
    const project_t *project = preview->project;
    if (rc == 0)
        print_checkpoint(work.kind == WORK_STEP ? &project->steps[work.step]
                                                : project->scans[0].calculator);
    buf_free(&command);
    return rc;
}

static int print_steps(const preview_t *preview, const node_t *node, err_t *err) {
    for (int i = 0; i < preview->project->step_count; i++) {
        preview_work_t step = {.node = node, .kind = WORK_STEP, .step = i};
        if (preview->project->steps[i].per == node->level && print_command(preview, step, err) < 0)
            return -1;
    }
    return 0;
}

/* Follows the first child of each node down to a task, or to a list that only a step can make. */
static int print_commands(preview_t *preview, err_t *err) {
    for (node_t *node = &preview->tree.root;; node = &node->children[0]) {
        if (print_steps(preview, node, err) < 0)
            return -1;
        if (node->level == LEVEL_REGION)
            return print_command(preview, (preview_work_t){.node = node, .kind = WORK_TASK}, err);

        const char *list = tree_list_file(&preview->tree, node);
        if (list) {
            const program_t *calculator = preview->project->scans[0].calculator;
            say(stdout, "first command: %s ... (the rest depends on %s; 'taskfarm try' shows it)\n",
                template_source(calculator->command[0]), list);
            return 0;
        }
        if (tree_expand(&preview->tree, node, NULL, err) < 0)
            return -1;
    }
}

int command_check(const options_t *options) {
    preview_t preview;
    int code = preview_open(&preview, options, PREVIEW_ANY_MODEL);
    if (code == 0) {
        print_tree(&preview);
        print_size(&preview);
        cost_print(&preview);
        print_tracked(preview.project);
        print_variables(preview.project);
        err_t err;
        if (print_reuse(options, preview.project, &err) < 0)
            say(stdout, "reuse: not known; %s\n", err.text);
        if (print_commands(&preview, &err) < 0)
            code = complain(EXIT_USAGE, &err);
        for (int i = 0; i < preview.project->gather_count; i++)
            say(stdout, "gather step %d: %s\n", i + 1,
                template_source(preview.project->gather[i].command[0]));
    }
    preview_close(&preview);
    return code;
}
