/* Private to the files that implement store.h. */
#ifndef TASKFARM_STORE_PRIVATE_H
#define TASKFARM_STORE_PRIVATE_H

#include "store/store.h"
#include "store/writer.h"

struct store {
    char *dir, *path;
    bool is_verified;  /* it is open for writing, and was found sound or made so */
    long data_version; /* then; SQLite changes it when another program commits */
    database_t db;
    transaction_t transaction;
    store_finder_t finder;
    writer_t *writer;
    batch_t open; /* not yet flushed */
    buf_t warning;
};

#endif
