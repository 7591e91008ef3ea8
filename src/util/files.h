/* Reading and writing files (files.c), and copying, moving and removing whole trees (fs.c).
 * Paths and directories come with this header, since nearly every user of files needs them.
 */
#ifndef TASKFARM_UTIL_FILES_H
#define TASKFARM_UTIL_FILES_H

#include <stdio.h>
#include <sys/stat.h>

#include "util/buf.h"
#include "util/dir.h"
#include "util/err.h"
#include "util/path.h"

/* Bytes per read(): few system calls, from a buffer that still fits on the stack. */
enum { FILE_CHUNK_BYTES = 64 << 10 };

/* Appends the file to `out`; fails if it has more than `limit` bytes. */
int file_read(const char *path, size_t limit, buf_t *out, err_t *err);
/* Creates or empties a file, and its directories if they are missing. Returns a descriptor. */
int file_create(const char *path, mode_t mode, err_t *err);
/* Creates or overwrites a file, and its directories if they are missing. */
int file_write(const char *path, const void *data, size_t size, err_t *err);
/* Replaces a file by rename, so that readers see the old or the new one whole. */
int file_replace(const char *path, const void *data, size_t size, err_t *err);
/* The same for contents that `fill` streams; if it fails, the old file stays. */
int file_replace_with(const char *path, int (*fill)(FILE *, void *, err_t *), void *context,
                      err_t *err);

/* A file that another thread makes meanwhile may come out closed to other users. */
mode_t file_umask(void);
/* Lets those run a file who may read it. */
void file_make_executable(const char *path);
/* A file system keeps times to a tick of the kernel's clock, or even to a second or two. If a write
 * from now on might leave this file's time as it is, this sets that back, and updates `status`. */
void file_expose_writes(const char *path, struct stat *status);

/* A word that changes when the file is written to or replaced. It is empty if there is none. */
typedef struct {
    char text[96];
} file_stamp_t;
file_stamp_t file_stamp(const char *path);

/* Writes everything, or returns -1 with errno set. */
int fd_write(int fd, const void *data, size_t size);
/* Copies what is left to read, or returns -1 with errno set. */
int fd_copy(int in, int out);
/* Closes *fd if it is open, and sets it to -1. */
void fd_close(int *fd);

/* Copies a file or directory, following links, into files that share nothing with the originals. */
int fs_copy(const char *from, const char *to, err_t *err);
/* Replaces `to` by hard links to a file, or to all in a directory; by copies where there are none.
 */
int fs_link(const char *from, const char *to, err_t *err);

/* Renames; or copies and removes, between file systems or into a directory of another group. */
int fs_move(const char *from, const char *to, err_t *err);
/* Removes what it can, never following links. */
void fs_remove(const char *path);

#endif
