#include "cli/summary.h"

#include "identity/identity.h"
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

static const char *what_remains(const study_t *study) {
    if (!study->complete)
        return "work remains: run the same command again to resume";
    return *study->limits ? "no work remains within the limits" : "no work remains";
}

static void print_results(console_t *console, const run_summary_t *summary, const cJSON *best) {
    buf_t text = {0};
    status_text_totals(summary->status, &text);
    status_text_best(best, &text);
    buf_printf(&text, "%s; results are in %s\n", what_remains(summary->study), summary->out_dir);
    console_note_lines(console, NOTE_INFO, &text);

    strings_t warnings = {0};
    status_text_bounds(best, summary->project, &warnings);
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

static void find_project_dir(void *found, const template_t *template) {
    if (strcasestr(template_source(template), "project_dir"))
        *(bool *)found = true;
}

static bool reaches_project_dir(const project_t *project, const program_t *program) {
    bool reaches = program->in_project && !project->model.lines;
    program_each_template(program, find_project_dir, &reaches);
    return reaches;
}

static bool tasks_may_write_inputs(const project_t *project) {
    for (int i = 0; i < project->scan_count; i++)
        if (reaches_project_dir(project, project->scans[i].calculator))
            return true;
    for (int i = 0; i < project->step_count; i++)
        if (reaches_project_dir(project, &project->steps[i]))
            return true;
    return false;
}

/* A file that a command names counts as an input, so one that the tasks write defeats a resume. */
static void warn_of_written_files(console_t *console, const project_t *project) {
    err_t ignored;
    project_t *now = open_project(console->options, PROJECT_WHOLE, &ignored);
    if (!now)
        return;
    strings_t parts = {0};
    identity_changes(project->manifest, now->manifest, &parts);
    for (int i = 0; i < parts.count; i++) {
        if (!starts_with(parts.items[i], "file "))
            continue;
        err_t warning;
        err_set(
            &warning,
            "the %s changed during the run, so the same command would start a new study; if the "
            "tasks write it, list it under 'writes'",
            parts.items[i]);
        console_note(console, NOTE_WARNING, warning.text);
    }
    strings_free(&parts);
    project_destroy(now);
}

void summary_print(console_t *console, const run_summary_t *summary, const cJSON *best) {
    print_reason(console, summary);
    print_results(console, summary, best);
    print_errors(console, summary);
    if (summary->anything_new && tasks_may_write_inputs(summary->project))
        warn_of_written_files(console, summary->project);
}
