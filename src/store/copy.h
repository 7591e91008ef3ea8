/* Private to the store: a reader's private copy of the database.
 *
 * A reader never writes the store. It works on a copy where there is a journal to roll back, a side
 * file to take in or a format to migrate, and where its locks do not reach the run that is writing.
 * In that last case it asks the run, through a file, to use the side file until the copy is made.
 */
#ifndef TASKFARM_STORE_COPY_H
#define TASKFARM_STORE_COPY_H

#include <stdbool.h>

#include "util/err.h"

/* Copies the database as of one commit, with its journal if it needs one, into the directory `to`.
 */
int copy_database(const char *dir, const char *to, bool run_is_writing, err_t *err);

#endif
