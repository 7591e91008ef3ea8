/* Private to identity: the programs that the lines of `format: lines` run.
 *
 * Each line gets a hash of its own, so that an edited script repeats only the lines that run it.
 */
#ifndef TASKFARM_IDENTITY_LINE_PROGRAMS_H
#define TASKFARM_IDENTITY_LINE_PROGRAMS_H

#include "identity/manifest.h"

/* Sets the model's `line_programs`, and adds one part for them all to the manifest. */
void line_programs_add(manifest_t *manifest);

#endif
