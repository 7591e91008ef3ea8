/* Whether a directory is taskfarm's to write in. A run replaces and removes names there. */
#ifndef TASKFARM_STORE_OWNERSHIP_H
#define TASKFARM_STORE_OWNERSHIP_H

#include <stdbool.h>

#include "project/own_files.h"
#include "util/err.h"

bool ownership_is_ours(const char *dir);
/* Whether it is taskfarm's, and has a store. */
bool ownership_has_run(const char *dir);
/* Fails if the directory is not taskfarm's, and holds a name that taskfarm uses. Otherwise it makes
 * the directory, and marks it as taskfarm's. */
int ownership_claim(const char *dir, err_t *err);

#endif
