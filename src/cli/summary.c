#include "cli/summary.h"

#include "identity/tracking.h"
#include "report/fit_text.h"
#include "report/scales.h"
#include "report/status_text.h"
#include "util/clock.h"
#include "util/text.h"

enum { SHOWN_ERRORS = 3, SHOWN_LINES = 5 };

static void print_reason(console_t *console, const run_summary_t *summary) {
    const study_t *study = summary->study;
    bool failed = summary->exit_code == EXIT_FAILED;
    buf_t text = {0};
    buf_printf(&text, "%s after %s: %s\n", study->complete ? "complete" : "stopped",
               duration_text(json_get_number(summary->status, "elapsed", 0)).text,
               json_get_string(summary->status, "reason", ""));
    if (failed && study->tally.models[MODEL_OK] == 0)
        buf_puts(&text, "no model succeeded\n");

    /* Even a quiet run must say why it did nothing. */
    bool did_nothing = !summary->anything_new && !study->complete;
    note_t level = NOTE_INFO;
    if (failed)
        level = NOTE_ERROR;
    else if (did_nothing && console->options->quiet)
        level = NOTE_WARNING;
    console_note_lines(console, level, &text);
}

static const char *what_remains(const study_t *study, bool sources_changed) {
    if (sources_changed)
        return "the project's files have changed: run the same command again to take that in";
    if (!study->complete)
        return "work remains: run the same command again to resume";
    return *study->limits ? "no work remains within the limits" : "no work remains";
}

static void print_results(console_t *console, const run_summary_t *summary, const cJSON *best,
                          bool sources_changed) {
    buf_t text = {0};
    status_text_totals(summary->status, &text);
    fit_text_best(best, &text);
    strings_t warnings = {0};
    fit_text_warnings(best, &warnings);
    /* A fit's verdict covers these. */
    if (!json_get(best, "fit")) {
        scales_describe(&(view_t){.store = summary->store, .study = summary->study},
                        summary->project, &text, &warnings);
        status_text_bounds(best, summary->project, &warnings);
    }
    buf_printf(&text, "%s; results are in %s\n", what_remains(summary->study, sources_changed),
               summary->out_dir);
    console_note_lines(console, NOTE_INFO, &text);

    for (int i = 0; i < warnings.count; i++)
        console_note(console, NOTE_WARNING, warnings.items[i]);
    strings_free(&warnings);
}

static void add_error(void *context, long count, const task_record_t *task) {
    buf_t *text = context;
    buf_printf(text, "  %ld x %s ", count, task->result->error);
    bool whole_model = task->id.at[LEVEL_SCAN] < 0 && task->attempt == 0;
    if (whole_model)
        buf_printf(text, "(as in model %ld)\n", task->id.at[LEVEL_MODEL]);
    else
        buf_printf(text, "(as in task %s)\n", id_text(task->id).text);
    status_text_tail(task->result->err_tail, SHOWN_LINES, text);
}

static void print_errors(console_t *console, const run_summary_t *summary) {
    const tally_t *tally = &summary->study->tally;
    if (!summary->store || tally->models[MODEL_FAILED] + tally->tasks_failed == 0)
        return;
    buf_t text = {0};
    err_t ignored;
    buf_puts(&text, "the commonest errors:\n");
    store_each_error(summary->store, summary->study->id, SHOWN_ERRORS, add_error, &text, &ignored);
    buf_puts(&text,
             "'taskfarm log PROJECT TASK' shows more; --retry-failed calculates them again\n");
    console_note_lines(console, summary->exit_code == EXIT_FAILED ? NOTE_ERROR : NOTE_WARNING,
                       &text);
}

static void warn_of_changes(console_t *console, const strings_t *names, const char *consequence) {
    for (int i = 0; i < names->count; i++) {
        err_t warning;
        err_set(&warning, "the file %s changed during the run, so %s", names->items[i],
                consequence);
        console_note(console, NOTE_WARNING, warning.text);
    }
}

void summary_print(console_t *console, const run_summary_t *summary, const cJSON *best) {
    strings_t sources = {0}, named = {0};
    snapshot_changed_files(summary->project->snapshot, &sources);
    tracking_changed_named(summary->project, &named);

    print_reason(console, summary);
    warn_of_changes(console, &sources, "these results are of its earlier contents");
    print_results(console, summary, best, sources.count > 0);
    print_errors(console, summary);
    /* A file that a command names counts as an input, so one that the tasks write defeats a resume.
     */
    warn_of_changes(console, &named,
                    "the same command would start a new study; if the tasks write it, list it "
                    "under 'writes'");
    strings_free(&sources);
    strings_free(&named);
}
