#include "calc/tracked.h"

#include <stdlib.h>

#include "identity/contents.h"
#include "util/clock.h"

/* A directory is looked through once in this many times as long as that takes. More spares the
 * tasks' time; less notices a change sooner. */
static const double REST_FACTOR = 20;

typedef struct tracked_file {
    const char *path; /* the project's own pointer, which serves as the key */
    uint64_t stamp;   /* when its contents were last found unchanged */
    bool is_directory;
    double rest_until;
} tracked_file_t;

static tracked_file_t *find_or_add(tracked_t *tracked, const char *path) {
    for (size_t i = 0; i < tracked->count; i++)
        if (tracked->files[i].path == path)
            return &tracked->files[i];

    tracked->files = xgrow(tracked->files, tracked->count, sizeof *tracked->files);
    tracked_file_t *added = &tracked->files[tracked->count++];
    *added = (tracked_file_t){.path = path};
    return added;
}

/* Returns false if it is a directory whose turn has not come. A plain file needs no clock. */
static bool take_stamp(tracked_file_t *file, const project_t *project, uint64_t *stamp) {
    if (!file->is_directory) {
        *stamp = contents_stamp(file->path, &project->written, &file->is_directory);
        return true;
    }

    double began = clock_now();
    if (began < file->rest_until)
        return false;
    bool still_directory;
    *stamp = contents_stamp(file->path, &project->written, &still_directory);
    if (still_directory)
        file->rest_until = began + REST_FACTOR * (clock_now() - began);
    return true;
}

static bool has_changed(tracked_file_t *file, const project_t *project,
                        const buf_t *expected_hash) {
    uint64_t stamp;
    if (!take_stamp(file, project, &stamp) || stamp == file->stamp)
        return false;

    /* A file that cannot be read fails the task in the ordinary way. */
    hash_t hash;
    err_t ignored;
    if (contents_hash(file->path, &project->written, &hash, &ignored) < 0)
        return false;
    if (memcmp(expected_hash->data, &hash, sizeof hash) != 0)
        return true;

    file->stamp = stamp;
    return false;
}

int tracked_check(tracked_t *tracked, const project_t *project, const program_t *program,
                  err_t *err) {
    for (int i = 0; i < program->dependency_count; i++) {
        const dependency_t *dependency = &program->dependencies[i];
        if (!dependency->watched)
            continue;
        const buf_t *hash = snapshot_recall(project->snapshot, "hash", dependency->path);
        if (hash && has_changed(find_or_add(tracked, dependency->path), project, hash))
            return errf(err,
                        "%s changed during the run; run the same command again to start a study "
                        "with the new version, or, if the tasks write it, list it under 'writes'",
                        dependency->name);
    }
    return 0;
}

void tracked_clear(tracked_t *tracked) {
    free(tracked->files);
    *tracked = (tracked_t){0};
}
