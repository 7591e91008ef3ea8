/* Private to the store: removing results that must not stay, and making a study's totals agree with
 * the rows that are left. A study that has lost a model is no longer complete. */
#ifndef TASKFARM_STORE_RECOUNT_H
#define TASKFARM_STORE_RECOUNT_H

#include "store/database.h"

typedef struct {
    long models, tasks;
} loss_t;

/* Each works inside a transaction, which it begins if need be, and adds to `loss`. */

/* Looks at every study. */
int recount_all(database_t *db, loss_t *loss, err_t *err);
/* Removes the tasks that retraction_rows names, their copies, and the models that they are in. */
int recount_retracted(database_t *db, loss_t *loss, err_t *err);
/* Removes the models that were finished after one that is missing. Their tasks stay. */
int recount_after_gap(database_t *db, long study, loss_t *loss, err_t *err);

/* Removes the models `first` to `last`, with their tasks, whose calculations it doubts. */
int recount_without(database_t *db, long study, long first, long last, loss_t *loss, err_t *err);

#endif
