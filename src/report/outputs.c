#include "report/outputs.h"

#include <stdlib.h>
#include <unistd.h>

#include "report/models_file.h"
#include "report/page.h"
#include "store/layout.h"
#include "util/files.h"
#include "util/text.h"

static bool output_exists(const char *out_dir, layout_entry_t entry) {
    char *path = layout_path(out_dir, entry);
    bool exists = path_exists(path);
    free(path);
    return exists;
}

static void remove_output(const char *out_dir, layout_entry_t entry) {
    char *path = layout_path(out_dir, entry);
    unlink(path);
    free(path);
}

static int replace_output(const char *out_dir, layout_entry_t entry, const buf_t *text,
                          err_t *err) {
    char *path = layout_path(out_dir, entry);
    int rc = file_replace(path, text->data, text->len, err);
    free(path);
    return rc;
}

static int write_best(const view_t *view, const char *out_dir, err_t *err) {
    if (view->study->tally.best < 0) {
        remove_output(out_dir, LAYOUT_BEST);
        return 0;
    }

    buf_t json = {0};
    int rc = view_best(view, &json, err);
    buf_putc(&json, '\n');
    if (rc == 0)
        rc = replace_output(out_dir, LAYOUT_BEST, &json, err);
    buf_free(&json);
    return rc;
}

/* One pass over the models serves both files. */
typedef struct {
    model_sample_t *sample;
    models_file_t models;
} pass_t;

static bool note_model(void *context, const model_outline_t *model) {
    pass_t *pass = context;
    models_file_note(&pass->models, model);
    return model_sample_wants(pass->sample, model);
}

static int add_to_sample(void *context, const model_record_t *model) {
    return model_sample_add(((pass_t *)context)->sample, model);
}

static int write_report(const view_t *view, const model_sample_t *sample, const char *out_dir,
                        err_t *err) {
    buf_t html = {0};
    int rc = page_render(view, sample, &html, err);
    if (rc == 0)
        rc = replace_output(out_dir, LAYOUT_REPORT, &html, err);
    buf_free(&html);
    return rc;
}

int outputs_write_report(const view_t *view, const char *out_dir, err_t *err) {
    model_sample_t *sample = model_sample_create(view->study);
    int rc = store_each_chosen_model(view->store, view->study->id, model_sample_wants,
                                     model_sample_add, sample, err);
    if (rc == 0)
        rc = write_report(view, sample, out_dir, err);
    model_sample_destroy(sample);
    return rc;
}

int outputs_write(const view_t *view, const char *out_dir, err_t *err) {
    if (write_best(view, out_dir, err) < 0)
        return -1;
    pass_t pass = {model_sample_create(view->study), models_file_begin(view, out_dir)};
    int rc = store_each_chosen_model(view->store, view->study->id, note_model, add_to_sample, &pass,
                                     err);
    if (rc == 0)
        rc = models_file_write(&pass.models, err);
    /* The report comes last, because its stamp vouches for all three files. */
    if (rc == 0)
        rc = write_report(view, pass.sample, out_dir, err);
    model_sample_destroy(pass.sample);
    return rc;
}

static bool report_starts_with(const char *out_dir, const buf_t *stamp) {
    char *path = layout_path(out_dir, LAYOUT_REPORT);
    buf_t html = {0};
    err_t ignored;
    bool starts = file_read(path, MAX_TEMPLATE_BYTES, &html, &ignored) == 0 &&
                  starts_with(buf_text(&html), buf_text(stamp));
    buf_free(&html);
    free(path);
    return starts;
}

void outputs_drop_foreign(const study_t *study, const char *out_dir) {
    buf_t stamp = {0};
    page_study_stamp(study, &stamp);
    if (!report_starts_with(out_dir, &stamp)) {
        remove_output(out_dir, LAYOUT_BEST);
        remove_output(out_dir, LAYOUT_MODELS);
        remove_output(out_dir, LAYOUT_REPORT);
    }
    buf_free(&stamp);
}

bool outputs_are_current(const view_t *view, const char *out_dir) {
    bool has_best = view->study->tally.best >= 0;
    if (!output_exists(out_dir, LAYOUT_MODELS) || output_exists(out_dir, LAYOUT_BEST) != has_best)
        return false;

    buf_t stamp = {0};
    page_stamp(view, &stamp);
    bool current = report_starts_with(out_dir, &stamp);
    buf_free(&stamp);
    return current;
}
