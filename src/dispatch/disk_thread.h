/* A thread that does rank 0's errands on the disk: it looks for requests and the finish file,
 * writes status.json, and tidies the shelf. */
#ifndef TASKFARM_DISPATCH_DISK_THREAD_H
#define TASKFARM_DISPATCH_DISK_THREAD_H

#include "calc/keep.h"
#include "calc/products.h"
#include "store/control.h"
#include "study/errand.h"

typedef struct disk_thread disk_thread_t;

/* Borrows the shelf and the path. */
disk_thread_t *disk_thread_start(const study_dirs_t *dirs, const char *finish_file, uint64_t token,
                                 err_t *err);
/* Does the errands that are left. */
void disk_thread_stop(disk_thread_t *disk_thread);
void disk_thread_errand(void *disk_thread, errand_t errand, task_id_t id);
/* Takes over the text. Only the newest is written. */
void disk_thread_post_status(disk_thread_t *disk_thread, char *json);
/* Readable when there is news. */
int disk_thread_fd(const disk_thread_t *disk_thread);
/* What it saw last. Returns whether the finish file exists. */
bool disk_thread_news(disk_thread_t *disk_thread, requests_t *requests);

#endif
