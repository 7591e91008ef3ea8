/* A thread that does rank 0's errands on the disk: it looks for requests and the finish file, writes
 * status.json, and tidies the shelf. */
#ifndef TASKFARM_DISPATCH_DISK_THREAD_H
#define TASKFARM_DISPATCH_DISK_THREAD_H

#include "calc/shelf.h"
#include "store/control.h"

typedef struct clerk clerk_t;

typedef enum { ERRAND_END_NODE, ERRAND_END_MODEL, ERRAND_END_BEST_MODEL, ERRAND_EVICT } errand_t;

/* Borrows the shelf and the path. */
clerk_t *clerk_start(const shelf_t *shelf, const char *finish_file, uint64_t token, err_t *err);
/* Does the errands that are left. */
void clerk_stop(clerk_t *clerk);
void clerk_errand(clerk_t *clerk, errand_t errand, task_id_t id);
/* Takes over the text. Only the newest is written. */
void clerk_post_status(clerk_t *clerk, char *json);
/* Readable when there is news. */
int clerk_fd(const clerk_t *clerk);
/* What it saw last. Returns whether the finish file exists. */
bool clerk_news(clerk_t *clerk, requests_t *requests);

#endif
