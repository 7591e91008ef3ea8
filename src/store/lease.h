/* The right to run in an output directory.
 *
 * It is a lock on the file `lock`, which also names the holder. Where locks are refused, or reach
 * only one host, the name and the pulse of status.json tell a live holder from a dead one.
 */
#ifndef TASKFARM_STORE_LEASE_H
#define TASKFARM_STORE_LEASE_H

#include <stdbool.h>

#include "util/err.h"

typedef struct lease lease_t;

lease_t *lease_take(const char *dir, err_t *err);
void lease_release(lease_t *lease);
typedef enum {
    LEASE_FREE,
    LEASE_HELD,
    LEASE_HELD_UNSEEN, /* by a live run whose locks do not show here */
} lease_state_t;

/* Each may watch for a few seconds if the last holder was on another host. */
lease_state_t lease_state(const char *dir);
bool lease_is_held(const char *dir);
/* Whether the directory's file system grants locks. */
bool lease_locks_work(const char *dir);

#endif
