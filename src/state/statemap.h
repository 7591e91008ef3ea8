/* The shared map: nested maps of JSON values in one flat block of memory.
 *
 * The block holds offsets, not pointers, so processes may map it anywhere. One process writes.
 * Others may read while it does: they never fault or loop, but must discard what they read unless
 * statemap_version was even, and the same, before and after.
 */
#ifndef TASKFARM_STATE_STATEMAP_H
#define TASKFARM_STATE_STATEMAP_H

#include <stdint.h>

#include "data/json.h"

typedef struct statemap statemap_t;

/* Told of each entry that a committed transaction changed: its dotted key and its JSON, which is
 * "{}" for a map and NULL if it was deleted. */
typedef void statemap_change_fn(void *context, const char *key, const char *json);

/* The writer formats the block; a reader attaches to a block that has been, or will be. */
statemap_t *statemap_open(void *block, size_t size, bool writer);
void statemap_close(statemap_t *map);
uint64_t statemap_version(const statemap_t *map);

/* Appends the value at a dotted key; "" is the whole map. Returns whether there is one. */
bool statemap_get(const statemap_t *map, const char *key, buf_t *json);
/* Changes, which last only if statemap_commit follows. After a failure, roll back. */
int statemap_set(statemap_t *map, const char *key, const cJSON *value, err_t *err);
int statemap_delete(statemap_t *map, const char *key, err_t *err);
/* `changed` may be NULL. */
void statemap_commit(statemap_t *map, statemap_change_fn *changed, void *context);
void statemap_rollback(statemap_t *map);

#endif
