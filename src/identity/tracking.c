#include "identity/tracking.h"

#include <stdlib.h>

#include "identity/contents.h"
#include "util/files.h"
#include "util/text.h"

static const char KIND[] = "tracked";

bool tracking_find(const project_t *project, const char *path, tracked_state_t *state) {
    const buf_t *known = snapshot_recall(project->snapshot, KIND, path);
    if (known)
        memcpy(state, known->data, sizeof *state);
    return known != NULL;
}

int tracking_hash(const project_t *project, const char *path, file_use_t use, hash_t *hash,
                  err_t *err) {
    tracked_state_t state;
    memset(&state, 0, sizeof state);
    if (!tracking_find(project, path, &state)) {
        /* The stamp comes first, so that a change during the hashing shows in it. */
        state.stamp = contents_stamp(path, &project->written);
        if (contents_hash(path, &project->written, &state.hash, err) < 0)
            return -1;
    }
    if (use > state.use)
        state.use = use;
    snapshot_note(project->snapshot, KIND, path, &state, sizeof state);
    *hash = state.hash;
    return 0;
}

void tracking_each(const project_t *project, tracking_fn *visit, void *context) {
    snapshot_cursor_t cursor = {0};
    while (snapshot_next(project->snapshot, KIND, &cursor)) {
        tracked_state_t state;
        memcpy(&state, cursor.data->data, sizeof state);
        visit(context, cursor.name, state);
    }
}

const char *tracking_name(const project_t *project, const char *path) {
    size_t length = strlen(project->dir);
    if (starts_with(path, project->dir) && path[length] == '/')
        return path + length + 1;
    return path;
}

typedef struct {
    const project_t *project;
    strings_t *names;
} changes_t;

static void add_if_changed(void *context, const char *path, tracked_state_t state) {
    changes_t *changes = context;
    const written_files_t *written = &changes->project->written;
    if (state.use != FILE_NAMED || contents_stamp(path, written) == state.stamp)
        return;
    hash_t hash;
    err_t ignored;
    if (contents_hash(path, written, &hash, &ignored) < 0 || !hash_equal(hash, state.hash))
        strings_push(changes->names, xstrdup(tracking_name(changes->project, path)));
}

void tracking_changed_named(const project_t *project, strings_t *names) {
    tracking_each(project, add_if_changed, &(changes_t){project, names});

    snapshot_cursor_t absent = {0};
    while (snapshot_next(project->snapshot, "absent", &absent)) {
        char *path = path_join(project->dir, absent.name);
        if (path_is_file(path))
            strings_push(names, xstrdup(absent.name));
        free(path);
    }
}
