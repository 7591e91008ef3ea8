/* Private to identity: the list of what a calculation or a study is made of. */
#ifndef TASKFARM_IDENTITY_MANIFEST_H
#define TASKFARM_IDENTITY_MANIFEST_H

#include "load/loader.h"

typedef struct {
    loader_t *loader;
    buf_t text;     /* a line per part: its hash, and what it is */
    usage_t *usage; /* gains what scripts read from the environment; may be NULL */
} manifest_t;

void manifest_add(manifest_t *manifest, hash_t hash, const char *kind, const char *name);

/* Adds the programs and scripts that a command runs. The load fails if the first is missing. */
void executables_add(manifest_t *manifest, const program_t *program);
/* Adds one program, which must be there. */
void executables_require(manifest_t *manifest, const char *name, location_t location);
/* Adds those that the lines of `format: lines` run, and sets the model's `line_programs`. */
void executables_add_lines(manifest_t *manifest);

#endif
