/* The contents of the files and directories that a calculation depends on. */
#ifndef TASKFARM_IDENTITY_CONTENTS_H
#define TASKFARM_IDENTITY_CONTENTS_H

#include "project/project.h"

/* Whether an entry of a directory is a part of that directory's contents. Python's bytecode caches,
 * Git's data, the temporary files of editors and NFS, and taskfarm's output directories change by
 * themselves and are not. */
bool contents_include(const char *path, const written_files_t *skip);
/* Hashes a file's contents, or the names and contents below a directory. */
int contents_hash(const char *path, const written_files_t *skip, hash_t *hash, err_t *err);
/* A number that changes when what contents_hash reads is written to, and that reads no contents. */
uint64_t contents_stamp(const char *path, const written_files_t *skip);

/* The same text for all names of one file. Empty if there is no such file. */
typedef struct {
    char text[40];
} file_id_t;
file_id_t contents_file_id(const char *path);

#endif
