/* Everything that loading a project reads from outside, remembered.
 *
 * Rank 0 loads from the disk. Workers, and reports on old studies, load the same project again from
 * the packed sources. The packed form is stored, so it must stay readable.
 */
#ifndef TASKFARM_PROJECT_SNAPSHOT_H
#define TASKFARM_PROJECT_SNAPSHOT_H

#include "util/buf.h"
#include "util/err.h"

typedef struct sources sources_t;

/* `overrides` are the KEY=VALUE texts of --set. */
sources_t *sources_create(const char *project_path, const strings_t *overrides);
void sources_pack(const sources_t *sources, buf_t *out);
sources_t *sources_unpack(const char *data, size_t size, err_t *err);
void sources_destroy(sources_t *sources);

/* The project file as the user named it, and its directory as an absolute path. */
const char *sources_path(const sources_t *sources);
const char *sources_dir(const sources_t *sources);
/* NULL after the last. */
const char *sources_override(const sources_t *sources, int index);
/* A file by its path from the project's directory. The sources own the result. */
const buf_t *sources_read(sources_t *sources, const char *name, size_t limit, err_t *err);
bool sources_has_file(sources_t *sources, const char *name);
/* Further facts for those who load from the packed form. Recalling an unknown one gives NULL. */
void sources_note(sources_t *sources, const char *kind, const char *name, const void *data, size_t size);
const buf_t *sources_recall(const sources_t *sources, const char *kind, const char *name);

#endif
