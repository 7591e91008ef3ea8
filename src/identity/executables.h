/* Private to identity: adds the programs that commands run to a manifest, wherever they lie. */
#ifndef TASKFARM_IDENTITY_EXECUTABLES_H
#define TASKFARM_IDENTITY_EXECUTABLES_H

#include "identity/manifest.h"

/* Adds the programs and scripts that a command runs, and fails if the first is missing. Those that
 * a value names, as in ./{{ method }}, go to the project's `chosen` instead. */
void executables_add(manifest_t *manifest, const program_t *program);
/* Adds one program, which must be there. */
void executables_require(manifest_t *manifest, const char *name, location_t location);

#endif
