/* What makes two studies the same. task_key.h does that for calculations.
 *
 * These hashes are stored. Changing how one is made would have every user calculate everything
 * again, so the texts that this folder hashes are part of the store's format.
 */
#ifndef TASKFARM_IDENTITY_IDENTITY_H
#define TASKFARM_IDENTITY_IDENTITY_H

#include "project/project.h"

/* Finds and hashes the programs and files of a wholly loaded project, and fills in its manifest,
 * its fingerprint and its scans' identities. Fails if a program or a file is missing. */
int identity_compute(project_t *project, err_t *err);

/* Studies with equal keys calculate the same things. A new one inherits the cut into regions from
 * such a study, so that it can reuse its results. */
hash_text_t identity_cut_key(const project_t *project);

/* Appends the names of the parts, such as "file data.txt", in which two manifests differ. */
void identity_changes(const char *before, const char *now, strings_t *names);

#endif
