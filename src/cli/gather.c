#include "cli/gather.h"

#include <stdlib.h>

#include "calc/checkpoint/basis.h"
#include "cli/gathered.h"
#include "cli/trial.h"
#include "identity/canonical.h"
#include "identity/inputs.h"
#include "report/cause.h"
#include "store/layout.h"
#include "util/files.h"
#include "util/text.h"

enum { SHOWN_LINES = 10 };

typedef struct {
    console_t *console;
    const char *out_dir;
    /* To the runner they are the prepare steps of a project that has nothing else. */
    project_t steps;
    runner_config_t config;
    watch_t watch; /* for basis.h; it points to those two */
    gathered_t last, now;
} gathering_t;

static hash_t hash_of_results_and_settings(const run_summary_t *summary) {
    const project_t *project = summary->project;
    buf_t text = {0};
    if (project->gather_count)
        canonical_text(ynode_get(project->root, "gather"), &text);
    for (const program_t *step = project->gather; step < project->gather + project->gather_count;
         step++)
        for (int i = 0; i < step->input_count; i++)
            buf_puts(&text, template_source(step->inputs[i].template));

    char *path = layout_path(summary->out_dir, LAYOUT_MODELS);
    hash_t models = {0};
    err_t ignored;
    hash_file(path, &models, &ignored);
    buf_printf(&text, "%ld %s %s", summary->study->id, hash_text(models).text, summary->study->fit);
    hash_t hash = hash_bytes(text.data, text.len);
    free(path);
    buf_free(&text);
    return hash;
}

static bool products_still_hold(gathering_t *g) {
    bool hold = hash_equal(g->last.inputs, g->now.inputs) &&
                g->last.reads.count == g->steps.step_count &&
                gathered_inspect(g->out_dir, &g->last, NULL).missing == 0;
    for (int i = 0; hold && i < g->steps.step_count; i++) {
        task_t step = {.program = &g->steps.steps[i]};
        char *change = basis_find_change(&g->watch, &step, g->last.reads.items[i]);
        hold = change == NULL;
        free(change);
    }
    return hold;
}

typedef struct {
    const gathering_t *gathering;
    buf_t list;
} sifting_t;

/* The store and the outputs, which every run may write anew, count through `inputs` instead. */
static void add_if_input(void *context, const read_t *item) {
    sifting_t *s = context;
    const char *out_dir = s->gathering->out_dir;
    const project_t *project = &s->gathering->steps;
    bool has_path =
        item->kind == READ_FILE || item->kind == READ_RECENT || item->kind == READ_LISTING;
    char *path = has_path ? input_path(project, item->name) : NULL;
    char *parent = path ? path_parent(path) : NULL;
    char *kept = layout_path(out_dir, LAYOUT_KEPT);
    bool lists_outputs = path && item->kind == READ_LISTING && streq(parent, out_dir);
    if (!path || path_below(kept, path) || (input_counts(project, out_dir, path) && !lists_outputs))
        reads_add(&s->list, item);
    free(kept);
    free(parent);
    free(path);
}

static void note_reads(gathering_t *g, int step, const char *seen) {
    sifting_t inputs = {.gathering = g};
    reads_each(seen ? seen : "", add_if_input, &inputs);
    task_t task = {.program = &g->steps.steps[step]};
    strings_push(&g->now.reads, basis_make(&g->watch, &task, buf_text(&inputs.list), NULL));
    buf_free(&inputs.list);
}

/* The names that the step may use stand in the place of a model's values. */
static task_t *make_task(const char *out_dir, int step) {
    char *models = layout_path(out_dir, LAYOUT_MODELS);
    char *best = layout_path(out_dir, LAYOUT_BEST);
    buf_t json = {0};
    buf_puts(&json, "{\"id\":{\"model\":0},\"model\":{");
    json_put_string(&json, "models_file", models);
    json_put_string(&json, "best_file", best);
    json_put_string(&json, "output_dir", out_dir);
    buf_puts(&json, "}}");
    free(models);
    free(best);
    task_t *task = xcalloc(1, sizeof *task);
    *task = (task_t){.kind = WORK_STEP, .step = step, .size = json.len};
    task->text = buf_take(&json);
    return task;
}

static int run_step(gathering_t *g, trial_t *trial, int step, err_t *err) {
    trial_run(trial, make_task(g->out_dir, step));
    const result_t *result = &trial->result;
    if (trial->interrupted)
        return errf(err, "gather step %d was interrupted; run the same command again", step + 1);
    buf_t lines = {0};
    if (!result->error) {
        note_reads(g, step, result->reads);
        buf_printf(&lines, "%s\n", result->out_tail ? text_trim(result->out_tail) : "");
        console_note_lines(g->console, NOTE_INFO, &lines);
        return 0;
    }

    /* The runner takes it for a prepare step. */
    const char *cause =
        starts_with(result->error, "prepare step") ? strchr(result->error, ':') + 2 : result->error;
    cause_describe(result, SHOWN_LINES, &lines);
    err_set(err, "gather step %d: %s\n%sits directory is %s; the same command tries it again%s",
            step + 1, cause, buf_text(&lines), trial->task_dir,
            g->last.products.len ? ", and the last products stay until then" : "");
    buf_free(&lines);
    return -1;
}

/* Of two products with one name, the later stays. */
static int publish(gathering_t *g, const trial_t *trial, err_t *err) {
    const study_dirs_t dirs = {.project = trial->project, .out_dir = trial->root};
    char *all = path_join(trial->root, "products");
    int rc = 0;
    for (int step = 0; rc == 0 && step < g->steps.step_count; step++) {
        char *products = dirs_products(&dirs, id_parent((task_id_t){0}, LEVEL_MODEL), step);
        rc = fs_copy(products, all, err);
        free(products);
    }
    strings_t warnings = {0};
    if (rc == 0)
        rc = gathered_publish(g->out_dir, all, &g->last, &g->now, &warnings, err);
    for (int i = 0; i < warnings.count; i++)
        console_note(g->console, NOTE_WARNING, warnings.items[i]);
    strings_free(&warnings);
    free(all);
    return rc;
}

static int run_steps(gathering_t *g, err_t *err) {
    char *root = gathered_path(g->out_dir, ".work");
    trial_t trial;
    int rc = trial_open(&trial, &g->steps, g->out_dir, root, TRIAL_WATCHED, err);
    for (int step = 0; rc == 0 && step < g->steps.step_count; step++)
        rc = run_step(g, &trial, step, err);
    if (rc == 0)
        rc = publish(g, &trial, err);
    trial_close(&trial);
    if (rc == 0)
        fs_remove(root);
    free(root);
    return rc;
}

static void note_edits(const gathering_t *g, buf_t *lines) {
    strings_t edited = {0};
    gathered_inspect(g->out_dir, &g->last, &edited);
    if (edited.count)
        buf_printf(lines, "%s%s not as gather left it; remove it to have it made again\n",
                   edited.items[0], edited.count > 1 ? ", among others, is" : " is");
    strings_free(&edited);
}

int gather_run(console_t *console, const run_summary_t *summary, err_t *err) {
    const project_t *project = summary->project;
    const study_t *study = summary->study;
    if (!summary->store)
        return 0;

    gathering_t g = {.console = console,
                     .out_dir = summary->out_dir,
                     .steps = *project,
                     .last = gathered_read(summary->out_dir),
                     .now.study = study->id};
    g.steps.steps = project->gather;
    g.steps.step_count = project->gather_count;
    g.steps.scan_count = 0;
    g.steps.model = (model_spec_t){0};
    g.steps.keep.rule_count = 0;
    g.config.dirs = (study_dirs_t){.project = &g.steps, .out_dir = g.out_dir};
    watch_init(&g.watch, &g.config);

    int rc = 0;
    buf_t line = {0};
    const char *dir = layout_name(LAYOUT_GATHERED);
    if (project->gather_count && study->complete && study->tally.models[MODEL_OK] > 0) {
        g.now.inputs = hash_of_results_and_settings(summary);
        if (products_still_hold(&g))
            note_edits(&g, &line);
        else if ((rc = run_steps(&g, err)) == 0)
            buf_printf(&line, "gathered into %s/%s\n", g.out_dir, dir);
    } else if (g.last.products.len && gathered_inspect(g.out_dir, &g.last, NULL).present &&
               !hash_equal(g.last.inputs, hash_of_results_and_settings(summary))) {
        buf_printf(&line, "%s/%s is still that of %sstudy %ld\n", g.out_dir, dir,
                   g.last.study == study->id ? "an earlier run of " : "", g.last.study);
    }
    console_note_lines(console, NOTE_INFO, &line);

    watch_clear(&g.watch);
    gathered_clear(&g.last);
    gathered_clear(&g.now);
    return rc;
}
