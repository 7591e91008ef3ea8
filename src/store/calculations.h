/* The calculations that a run could reuse, for a reader: it cannot make the index by which a run
 * looks them up, and so asks for all in one pass. */
#ifndef TASKFARM_STORE_CALCULATIONS_H
#define TASKFARM_STORE_CALCULATIONS_H

#include "store/store.h"

typedef void calculation_fn(void *context, hash_t key, long reading, origin_t origin);

/* Visits those that have one of the keys, oldest first. It sorts the keys. */
int store_each_calculation(store_t *store, long reuse_from, hash_t *keys, size_t count,
                           calculation_fn *visit, void *context, err_t *err);
int store_count_calculations(store_t *store, long reuse_from, long *count, err_t *err);

#endif
