/* Private to the store: the open transaction. What is applied becomes safe at the next commit, in
 * the database or, if a reader is in the way, in the side file. */
#ifndef TASKFARM_STORE_TRANSACTION_H
#define TASKFARM_STORE_TRANSACTION_H

#include "store/record.h"

typedef struct {
    record_player_t player;
    char *side_path;
    char *reader_path; /* see copy.h */
    buf_t unsaved;     /* records that are neither committed nor in the side file */
    size_t uncommitted;
    bool has_side_file;
    double reader_mark;  /* the time in the reader's request, when it was last looked at */
    double reader_since; /* on clock_now() */
} transaction_t;

void transaction_init(transaction_t *transaction, database_t *db, const char *dir);
/* Does not commit. */
void transaction_clear(transaction_t *transaction);

/* Empties `records`. */
int transaction_apply(transaction_t *transaction, buf_t *records, err_t *err);
/* Applies the side file, if there is one. With `mend`, cuts off a frame that is not whole. */
int transaction_take_side_file(transaction_t *transaction, bool mend, err_t *err);
/* Waits up to `patience` seconds for readers. */
int transaction_commit(transaction_t *transaction, double patience, err_t *err);
/* Puts what is unsaved into the side file. */
int transaction_set_aside(transaction_t *transaction, err_t *err);

#endif
