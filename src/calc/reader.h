/* One way of reading a program's output: a task's own, or one that another task wishes for. */
#ifndef TASKFARM_CALC_READER_H
#define TASKFARM_CALC_READER_H

#include <sys/stat.h>

#include "calc/output/printout.h"
#include "calc/task.h"

/* It must not be moved. */
typedef struct {
    const scan_t *scan; /* whose wish it is; else NULL */
    reading_t reading;
    output_t output;
    char *path;        /* of the file; NULL for standard output */
    bool file_existed; /* before the program started */
    struct stat old_file;
} reader_t;

/* These come just before the program starts in `cwd`, to tell an old file from a new one. The
 * caller clears the reader, also after a failure. */
int reader_begin(reader_t *reader, task_t *task, const char *cwd, err_t *err);
void reader_begin_wish(reader_t *reader, const task_t *task, const project_t *project,
                       const cJSON *wish, const char *cwd);
void reader_clear(reader_t *reader);

/* Feeds the output from the file, if there is one. */
int reader_read_file(reader_t *reader, err_t *err);
/* Appends the file, if the program has written it and it is small enough to be kept whole. */
bool reader_copy_small_file(const reader_t *reader, buf_t *out);

#endif
