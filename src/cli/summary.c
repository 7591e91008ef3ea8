#include "cli/summary.h"

#include "data/number.h"
#include "report/cause.h"
#include "report/design_text.h"
#include "report/fit_text.h"
#include "report/scales.h"
#include "report/status_text.h"
#include "util/clock.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

enum { SHOWN_ERRORS = 3, SHOWN_LINES = 5, SHOWN_PARAMETERS = 12 };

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

static const char *what_remains(const run_summary_t *summary, bool sources_changed) {
    const study_t *study = summary->study;
    if (sources_changed)
        return "the project's files have changed: run the same command again to take that in";
    if (summary->is_followed)
        return "work remains, and the other jobs go on with it";
    if (!study->complete)
        return "work remains: run the same command again to resume";
    return *study->limits ? "no work remains within the limits" : "no work remains";
}

static void print_results(console_t *console, const run_summary_t *summary, const cJSON *best,
                          bool sources_changed) {
    buf_t text = {0};
    status_text_totals(summary->status, &text);
    strings_t warnings = {0};
    design_text(&(view_t){.store = summary->store, .study = summary->study}, summary->project,
                &text, &warnings);
    fit_text_best(best, &text);
    fit_text_warnings(best, &warnings);
    /* A fit's verdict covers these. */
    if (!json_get(best, "fit")) {
        scales_describe(&(view_t){.store = summary->store, .study = summary->study},
                        summary->project, &text, &warnings);
        status_text_bounds(best, summary->project, &warnings);
    }
    buf_printf(&text, "%s; results are in %s\n", what_remains(summary, sources_changed),
               summary->out_dir);
    console_note_lines(console, NOTE_INFO, &text);

    for (int i = 0; i < warnings.count; i++)
        console_note(console, NOTE_WARNING, warnings.items[i]);
    strings_free(&warnings);
}

typedef struct {
    const run_summary_t *summary;
    buf_t text;
    long first_model; /* of the examples; -1 before there is one */
} error_list_t;

static int add_parameters(void *text, const model_record_t *model) {
    err_t ignored;
    cJSON *parameters = json_parse(model->parameters, strlen(model->parameters), &ignored);
    int shown = 0;
    JSON_EACH (parameter, parameters) {
        buf_puts(text, shown ? ", " : "    with ");
        if (shown++ == SHOWN_PARAMETERS) {
            buf_puts(text, "...");
            break;
        }
        if (cJSON_IsNumber(parameter))
            buf_printf(text, "%s = %s", parameter->string,
                       number_text(parameter->valuedouble).text);
        else
            buf_printf(text, "%s = %.200s", parameter->string,
                       parameter->valuestring     ? parameter->valuestring
                       : cJSON_IsArray(parameter) ? "[...]"
                                                  : "no number");
    }
    if (shown)
        buf_putc(text, '\n');
    cJSON_Delete(parameters);
    return 0;
}

typedef struct {
    long wanted;
    buf_t *text;
} model_search_t;

/* A model with a failed task may not have been stored yet. */
static int add_if_wanted(void *context, const model_record_t *model) {
    const model_search_t *search = context;
    return model->model == search->wanted ? add_parameters(search->text, model) : 0;
}

static void add_hint_on_dates(const project_t *project, const task_record_t *task, buf_t *text) {
    long index = task->id.at[LEVEL_SCAN];
    if (index < 0 || index >= project->scan_count || !strstr(task->result->error, "does not cover"))
        return;
    const scan_t *scan = &project->scans[index];
    for (int axis = 0; axis < scan->positions.axes; axis++)
        if (scan->has_dates[axis] && scan->time.origin == 0)
            buf_printf(text,
                       "    %s has dates, which count from 1970; give its scan the calculator's "
                       "own start, as in time: {origin: 2024-01-31}\n",
                       scan->file);
}

static void add_error(void *context, long count, const task_record_t *task) {
    error_list_t *list = context;
    buf_t *text = &list->text;
    long model = task->id.at[LEVEL_MODEL];
    if (list->first_model < 0)
        list->first_model = model;
    buf_printf(text, "  %ld x %s ", count, task->result->error);
    bool whole_model = task->id.at[LEVEL_SCAN] < 0 && task->attempt == 0;
    if (whole_model)
        buf_printf(text, "(as in model %ld)\n", model);
    else
        buf_printf(text, "(as in task %s)\n", id_text(task->id).text);

    model_query_t query = {.study = list->summary->study->id, .from = model, .limit = 1};
    err_t ignored;
    store_each_model(list->summary->store, query, add_if_wanted, &(model_search_t){model, text},
                     &ignored);
    cause_describe(task->result, SHOWN_LINES, text);
    add_hint_on_dates(list->summary->project, task, text);
}

static void print_errors(console_t *console, const run_summary_t *summary) {
    const tally_t *tally = &summary->study->tally;
    if (!summary->store || tally->models[MODEL_FAILED] + tally->tasks_failed == 0)
        return;
    error_list_t list = {.summary = summary, .first_model = -1};
    err_t ignored;
    buf_puts(&list.text, CAUSES_HEADING "\n");
    store_each_error(summary->store, summary->study->id, SHOWN_ERRORS, add_error, &list, &ignored);
    buf_puts(&list.text, "'taskfarm log ");
    const options_t *options = console->options;
    template_quote(options->out_dir || options->sets.count ? summary->out_dir
                                                           : options->words.items[0],
                   &list.text);
    buf_printf(&list.text, " %ld' shows more; --retry-failed calculates them again\n",
               list.first_model < 0 ? 0 : list.first_model);
    console_note_lines(console, summary->exit_code == EXIT_FAILED ? NOTE_ERROR : NOTE_WARNING,
                       &list.text);
}

static void warn_of_changes(console_t *console, const strings_t *names, const char *consequence) {
    for (int i = 0; i < names->count; i++) {
        err_t warning;
        err_set(&warning, "the file %s changed during the run, so %s", names->items[i],
                consequence);
        console_note(console, NOTE_WARNING, warning.text);
    }
}

static void warn_of_globs(console_t *console, const strings_t *patterns) {
    for (int i = 0; i < patterns->count; i++) {
        err_t warning;
        err_set(
            &warning,
            "other files match %s now than at the start; the same command would run the new ones",
            patterns->items[i]);
        console_note(console, NOTE_WARNING, warning.text);
    }
}

void summary_print(console_t *console, const run_summary_t *summary, const cJSON *best) {
    strings_t sources = {0}, globs = {0};
    snapshot_changed_globs(summary->project->snapshot, &globs);
    snapshot_changed_files(summary->project->snapshot, &sources);

    console->kind = NOTES_OF_RESULTS;
    print_reason(console, summary);
    console->kind = NOTES_LASTING;
    warn_of_changes(console, &sources, "these results are of its earlier contents");
    warn_of_globs(console, &globs);
    console->kind = NOTES_OF_RESULTS;
    print_results(console, summary, best, sources.count > 0 || globs.count > 0);
    print_errors(console, summary);
    console->kind = NOTES_LASTING;
    strings_free(&sources);
    strings_free(&globs);
}
