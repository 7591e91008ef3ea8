/* The state that the stages of loading share, and how they fail.
 *
 * The first error sticks. After it, the accessors of setting.h return harmless defaults, so a stage
 * reads straight through and checks `failed` only before it relies on what it has read. Whatever
 * writes to `err` directly must not be called once the loader has failed.
 */
#ifndef TASKFARM_LOAD_LOADER_H
#define TASKFARM_LOAD_LOADER_H

#include "project/project.h"

typedef struct {
    project_t *project;
    arena_t *arena; /* owns all that is loaded */
    err_t *err;
    bool failed;
    int expressions;               /* so far, of those that count towards MAX_EXPRESSIONS */
    struct last_table *last_table; /* of measurement.c; or NULL */
} loader_t;

/* Fails at a location in a document. The arguments may point into the present error. */
void loader_fail(loader_t *l, location_t location, const char *format, ...) PRINTF_LIKE(3, 4);
/* Fails at a line of a table. */
void loader_fail_at_line(loader_t *l, const char *file, int line, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Notes what is probably a mistake. */
void loader_warn(loader_t *l, location_t location, const char *format, ...) PRINTF_LIKE(3, 4);

/* Takes the outcome of a call that was given `l->err`. Returns whether all is still well. */
static inline bool loader_check(loader_t *l, bool succeeded) {
    if (!succeeded)
        l->failed = true;
    return succeeded && !l->failed;
}

/* A file of the project as messages name it: from where the user stands. */
const char *loader_shown_path(loader_t *l, const char *name);
/* Fails with the error that reading a file of the project has just given, and with its remedy. */
void loader_fail_to_read(loader_t *l, location_t location);

#endif
