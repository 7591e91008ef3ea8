/* Private to the store: the file that holds records while a reader keeps the database from
 * committing. It is a series of frames; one that a crash cut short fails its check, and ends it. */
#ifndef TASKFARM_STORE_SIDE_FILE_H
#define TASKFARM_STORE_SIDE_FILE_H

#include "util/buf.h"
#include "util/err.h"

/* Adds a frame, and waits until it is on the disk. */
int side_file_append(const char *path, const buf_t *records, err_t *err);
/* Appends the records of all whole frames. With `mend`, cuts the file off after them. */
int side_file_read(const char *path, bool mend, buf_t *records, err_t *err);

#endif
