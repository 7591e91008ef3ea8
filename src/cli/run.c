/* taskfarm PROJECT and taskfarm sweep: the observer through which rank 0 loads the project and
 * talks to the user. */
#include <fnmatch.h>
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/console.h"
#include "cli/gather.h"
#include "cli/summary.h"
#include "cli/sweep_file.h"
#include "dispatch/status_json.h"
#include "report/listing.h"
#include "report/outputs.h"
#include "store/lease.h"
#include "study/rerun.h"
#include "util/files.h"
#include "util/text.h"

static project_t *on_load(void *context, char **out_dir) {
    const console_t *console = context;
    err_t err;
    project_t *project = open_project(console->options, PROJECT_WHOLE, &err);
    if (project && console->options->rerun &&
        rerun_check(project, console->options->rerun, &err) < 0) {
        project_destroy(project);
        project = NULL;
    }
    if (project)
        *out_dir = output_dir(console->options, project);
    else
        complain(EXIT_USAGE, &err);
    return project;
}

/* Only rank 0 comes here, so only one rank writes the file. A line that does not load leaves the
 * last one that did. */
static project_t *on_load_sweep(void *context, char **out_dir) {
    const options_t *options = ((const console_t *)context)->options;
    const char *path = options->words.items[0];
    char *stem = path_stem(path);
    char *usual = xprintf("%s.out", stem);
    bool is_in_use = lease_is_held(options->out_dir ? options->out_dir : usual);
    buf_t before = {0};
    err_t err;
    project_t *project = NULL;
    if (sweep_file_write(path, options->project_text, is_in_use, &before, &err) < 0)
        complain(EXIT_USAGE, &err);
    else if (!(project = on_load(context, out_dir)) && before.len)
        file_replace(path, before.data, before.len, &err);
    buf_free(&before);
    free(usual);
    free(stem);
    return project;
}

static void on_begun(void *console, const char *out_dir) {
    console_open_log(console, out_dir);
}

static void on_chosen(void *console, const char *out_dir, const study_t *study) {
    (void)console;
    outputs_drop_foreign(study, out_dir);
}

static void on_note(void *console, note_t level, const char *text) {
    console_note(console, level, text);
}

static void on_progress(void *console, const cJSON *status) {
    console_progress(console, status);
}

/* NULL if the store cannot be read. The caller deletes it. */
static cJSON *read_best(const view_t *view) {
    buf_t json = {0};
    err_t ignored;
    cJSON *best = NULL;
    if (view->store && view_best(view, &json, &ignored) == 0)
        best = json_parse(json.data, json.len, &ignored);
    buf_free(&json);
    return best;
}

static int write_outputs(const view_t *view, const run_summary_t *summary, notes_t *notes,
                         err_t *err) {
    if (!view->store)
        return 0;
    for (notes_kind_t kind = 0; kind < NOTES_KINDS; kind++)
        notes_save(notes, kind, view->store, view->study->id);
    if (store_commit(view->store, err) < 0)
        return -1;
    if (!summary->anything_new && outputs_are_current(view, summary->out_dir))
        return 0;
    return outputs_write(view, summary->out_dir, err);
}

/* The summary's warnings belong in the outputs, and those are to be there when it is printed. */
static int on_ended(void *context, const run_summary_t *summary) {
    console_t *console = context;
    view_t view = {summary->store, summary->study, summary->project};
    cJSON *best = status_ranks_models(summary->project) ? read_best(&view) : NULL;
    console_hold(console);
    summary_print(console, summary, best);
    cJSON_Delete(best);
    err_t err;
    bool written = write_outputs(&view, summary, &console->notes, &err) == 0;
    console_release(console);
    if (written && gather_run(console, summary, &err) == 0)
        return summary->exit_code;
    console_note(console, NOTE_ERROR, err.text);
    return summary->exit_code ? summary->exit_code : EXIT_FAILED;
}

static int on_ended_sweep(void *context, const run_summary_t *summary) {
    const options_t *options = ((const console_t *)context)->options;
    int code = on_ended(context, summary);
    view_t view = {summary->store, summary->study, summary->project};
    err_t err;
    if (!view.store || code == EXIT_INTERRUPTED)
        return code;

    /* The summary has said all that a table of failures would. */
    if (view.study->tally.models[MODEL_OK] == 0 && options->format == FORMAT_TABLE) {
        bool seeks_patterns = options->values.count + options->texts.count > 0;
        if (seeks_patterns && !options->file && view.study->tally.models[MODEL_FAILED] > 0)
            say(stderr, "if the command writes its results to a file, name that with --file\n");
        return code;
    }
    if (list_models(&view, 0, options->format, stdout, &err) < 0)
        return complain(EXIT_FAILED, &err);
    return code;
}

int command_run(const options_t *options) {
    console_t console = console_make(options);
    observer_t observer = {.context = &console,
                           .load = options->project_text ? on_load_sweep : on_load,
                           .begun = on_begun,
                           .chosen = on_chosen,
                           .note = on_note,
                           .progress = on_progress,
                           .ended = options->project_text ? on_ended_sweep : on_ended,
                           .notes = &console.notes,
                           .fresh = options->fresh,
                           .retry_failed = options->retry_failed,
                           .rerun = options->rerun,
                           .verbose = options->verbose};
    int code = rank_run(&observer);
    console_close(&console);
    return code;
}

/* No shell sees a command of several words. */
static void warn_of_operators(const options_t *options) {
    static const char *const operators[] = {"|", "&&", "||", "2>&1", NULL};
    for (int i = options->words.count - options->last_words; i < options->words.count; i++) {
        if (text_index(options->words.items[i], operators) >= 0) {
            say(stderr,
                "the program gets %s as an argument; for a pipeline or the like, put one pair of "
                "quotes around the whole command\n",
                options->words.items[i]);
            return;
        }
    }
}

int command_sweep(const options_t *options) {
    buf_t text = {0};
    err_t err;
    if (sweep_file_compose(options, &text, &err) < 0) {
        buf_free(&text);
        return is_other_rank() ? 0 : complain(EXIT_USAGE, &err);
    }
    if (!is_other_rank())
        warn_of_operators(options);
    const char *name = options->name ? options->name : "sweep";
    bool has_extension = fnmatch("*.y*ml", name, 0) == 0;
    char *path = xprintf("%s%s", name, has_extension ? "" : ".yaml");

    options_t of_run = *options;
    of_run.words = (strings_t){.items = &path, .count = 1};
    of_run.project_text = &text;
    of_run.quiet |= options->format != FORMAT_TABLE; /* so that the output is the table alone */
    int code = command_run(&of_run);
    free(path);
    buf_free(&text);
    return code;
}
