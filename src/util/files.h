/* Paths, files and directory trees. The caller frees every returned string. */
#ifndef TASKFARM_UTIL_FILES_H
#define TASKFARM_UTIL_FILES_H

#include <stdio.h>

#include "util/buf.h"
#include "util/err.h"

/* `name` if it is absolute, else dir/name. */
NEVER_NULL char *path_join(const char *dir, const char *name);
/* Anchors a path at the working directory. */
NEVER_NULL char *path_absolute(const char *path);
NEVER_NULL char *path_parent(const char *path);
/* The last component; points into `path`. */
const char *path_base(const char *path);
/* Whether a relative path names something below the directory that it starts from. */
bool path_stays_inside(const char *path);
bool path_exists(const char *path);
bool path_is_file(const char *path);
bool path_is_dir(const char *path);
/* Looks a bare program name up in a list such as PATH's; NULL if it is not there. */
char *path_search(const char *name, const char *list);

/* Appends the file to `out`; fails if it has more than `limit` bytes. */
int file_read(const char *path, size_t limit, buf_t *out, err_t *err);
/* Creates or overwrites a file, and its directories if they are missing. */
int file_write(const char *path, const void *data, size_t size, err_t *err);
/* Writes everything, or returns -1 with errno set. */
int fd_write(int fd, const void *data, size_t size);
/* Closes *fd if it is open, and sets it to -1. */
void fd_close(int *fd);

/* Replaces a file by rename, so that readers see the old or the new one whole. */
int file_replace(const char *path, const void *data, size_t size, err_t *err);
/* The same for contents that `fill` streams; if it fails, the old file stays. */
int file_replace_with(const char *path, int (*fill)(FILE *, void *, err_t *), void *context,
                      err_t *err);

/* Makes a directory and its parents. */
int dir_make(const char *path, err_t *err);
/* Appends the entries' names, sorted. Returns -1 if the directory cannot be read. */
int dir_list(const char *path, strings_t *names);
/* Copies a file or directory, following links, into files that share nothing with the originals. */
int fs_copy(const char *from, const char *to, err_t *err);
/* Renames, or copies and removes between file systems. */
int fs_move(const char *from, const char *to, err_t *err);
/* Removes what it can, never following links. */
void fs_remove(const char *path);

#endif
