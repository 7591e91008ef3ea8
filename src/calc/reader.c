#include "calc/reader.h"

#include <stdlib.h>

#include "util/files.h"

static void begin(reader_t *r, const task_t *task, const char *cwd) {
    const char *file = r->reading.file;
    r->output = (output_t){
        .spec = &r->reading.spec,
        .name = file ? file : "standard output",
        .positions = &task->positions,
        .as_printed = json_get(task->brief, "own_grid") != NULL,
    };
    if (!file)
        return;
    /* In the project's directory, an output file may be left from before. */
    r->path = path_join(cwd, file);
    r->file_existed = stat(r->path, &r->old_file) == 0;
    if (r->file_existed && S_ISREG(r->old_file.st_mode))
        file_expose_writes(r->path, &r->old_file);
}

int reader_begin(reader_t *r, task_t *task, const char *cwd, err_t *err) {
    *r = (reader_t){0};
    if (reading_render(&r->reading, task->output, task_lookup, task, err) < 0)
        return -1;
    begin(r, task, cwd);
    return 0;
}

void reader_begin_wish(reader_t *r, const task_t *task, const project_t *project, const cJSON *wish,
                       const char *cwd) {
    size_t scan = (size_t)json_get_long(wish, "scan", 0) % (size_t)project->scan_count;
    *r = (reader_t){.scan = &project->scans[scan],
                    .reading = {*project->scans[scan].output, json_get_string(wish, "file", NULL)}};
    output_spec_t *spec = &r->reading.spec;
    spec->form.after = json_get_string(wish, "after", NULL);
    spec->form.until = json_get_string(wish, "until", NULL);
    /* Whether or not this task has positions, the one that wishes for a table has. */
    if (spec->kind == OUTPUT_DEFAULT)
        spec->kind = OUTPUT_COLUMNS;
    begin(r, task, cwd);
}

void reader_clear(reader_t *r) {
    output_clear(&r->output);
    reading_clear(&r->reading);
    free(r->path);
    *r = (reader_t){0};
}

static bool is_same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool is_old_file(const reader_t *r) {
    const struct stat *old = &r->old_file;
    struct stat now;
    if (!r->file_existed || stat(r->path, &now) < 0)
        return false;
    return now.st_ino == old->st_ino && now.st_size == old->st_size &&
           is_same_time(now.st_ctim, old->st_ctim) && is_same_time(now.st_mtim, old->st_mtim);
}

int reader_read_file(reader_t *r, err_t *err) {
    if (!r->path)
        return 0;
    if (is_old_file(r))
        return errf(err, "the output file %s was not written; the one there is from before",
                    r->output.name);
    return output_feed_file(&r->output, r->path, err);
}

bool reader_copy_small_file(const reader_t *r, buf_t *out) {
    err_t ignored;
    return path_is_file(r->path) && !is_old_file(r) &&
           file_read(r->path, PRINTOUT_WHOLE_BYTES, out, &ignored) == 0;
}
