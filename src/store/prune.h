/* The room that studies take in the store, and removing them.
 *
 * A calculation that a kept study has reused stays, with its log and its printout, under the number
 * of the study that made it. So do the lists of reads, of entries and of steps' products, which are
 * small, and on which any later result may rest. */
#ifndef TASKFARM_STORE_PRUNE_H
#define TASKFARM_STORE_PRUNE_H

#include "store/store.h"

/* Appends the number of each study, as a long, in order. */
int store_list_studies(store_t *store, buf_t *ids, err_t *err);
/* Estimates the bytes of a study's rows and curves; other studies may share the curves. */
int store_study_bytes(store_t *store, long study, double *bytes, err_t *err);

/* `studies` are numbers with commas between them. This estimates what their removal frees. */
int store_prune_bytes(store_t *store, const char *studies, double *bytes, err_t *err);
/* Does the same, removes them in one transaction, and gives the room back in another. */
int store_prune(store_t *store, const char *studies, double *bytes, err_t *err);

#endif
