#include "report/models_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/layout.h"
#include "util/files.h"
#include "util/text.h"

enum { LONGEST_MARK = 1000 };

/* A mark starts with this, so it holds for no file that has been edited, or that another release
 * has written. The caller frees it. */
static char *heading_of_mark(const char *out_dir) {
    char *path = layout_path(out_dir, LAYOUT_MODELS);
    char *heading = xprintf(PACKAGE_VERSION " %s\n", file_stamp(path).text);
    free(path);
    return heading;
}

models_file_t models_file_begin(const view_t *view, const char *out_dir) {
    models_file_t file = {.view = view, .out_dir = out_dir};
    char *path = layout_path(out_dir, LAYOUT_MODELS_MARK);
    char *heading = heading_of_mark(out_dir);
    buf_t mark = {0};
    err_t ignored;
    if (file_read(path, LONGEST_MARK, &mark, &ignored) == 0 &&
        starts_with(buf_text(&mark), heading)) {
        char *rest = mark.data + strlen(heading);
        file.old.end.models = strtol(rest, &rest, 10);
        file.old.end.bytes = strtol(rest, &rest, 10);
        file.old.digest = strtoull(rest, NULL, 10);
    }
    buf_free(&mark);
    free(heading);
    free(path);
    return file;
}

static void write_mark(const models_file_t *file) {
    const leading_rows_t *rows = &file->present;
    char *path = layout_path(file->out_dir, LAYOUT_MODELS_MARK);
    char *heading = heading_of_mark(file->out_dir);
    /* With fewer rows, the columns may yet change. */
    bool can_be_kept = rows->end.bytes > 0 && rows->end.models >= LIST_FIRST_MODELS;
    char *mark = xprintf("%s%ld %ld %llu\n", heading, can_be_kept ? rows->end.models : 0,
                         rows->end.bytes, (unsigned long long)rows->digest);
    err_t ignored;
    file_replace(path, mark, strlen(mark), &ignored);
    free(mark);
    free(heading);
    free(path);
}

void models_file_note(models_file_t *file, const model_outline_t *model) {
    leading_rows_t *rows = &file->present;
    if (model->model != rows->end.models)
        return;
    rows->end.models++;
    rows->digest = hash_word(&model->digest, sizeof model->digest, rows->digest);
    if (rows->end.models == file->old.end.models)
        file->old_rows_hold = rows->digest == file->old.digest;
}

static int copy_old_rows(const models_file_t *file, FILE *out, err_t *err) {
    char *path = layout_path(file->out_dir, LAYOUT_MODELS);
    int in = open(path, O_RDONLY | O_CLOEXEC);
    int rc = 0;
    if (in < 0 || fd_copy(in, fileno(out)) < 0 || ftruncate(fileno(out), file->old.end.bytes) < 0 ||
        fseek(out, 0, SEEK_END) < 0)
        rc = errf(err, "cannot write %s: %s", path, strerror(errno));
    fd_close(&in);
    free(path);
    return rc;
}

static int fill(FILE *out, void *context, err_t *err) {
    models_file_t *file = context;
    if (file->old_rows_hold && copy_old_rows(file, out, err) < 0)
        return -1;
    long from = file->old_rows_hold ? file->old.end.models : 0;
    return list_models_to_file(file->view, out, from, &file->present.end, err);
}

int models_file_write(models_file_t *file, err_t *err) {
    char *path = layout_path(file->out_dir, LAYOUT_MODELS);
    int rc = file_replace_with(path, fill, file, err);
    free(path);
    if (rc == 0)
        write_mark(file);
    return rc;
}
