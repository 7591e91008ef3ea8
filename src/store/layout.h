/* The name of every file and directory in an output directory. taskfarm(1) describes them. */
#ifndef TASKFARM_STORE_LAYOUT_H
#define TASKFARM_STORE_LAYOUT_H

#include "util/mem.h"

typedef enum {
    LAYOUT_STORE,     /* the database */
    LAYOUT_SIDE_FILE, /* results that could not be committed yet */
    LAYOUT_JOURNAL,   /* SQLite's, during a transaction */
    LAYOUT_DAMAGED,   /* a database that has been rebuilt */
    LAYOUT_SEAL,      /* as in seal.h */
    LAYOUT_LOCK,
    LAYOUT_STATUS,
    LAYOUT_CONTROL, /* requests to stop, and marks of dead ranks */
    LAYOUT_LOG,
    LAYOUT_MODELS,
    LAYOUT_MODELS_MARK, /* how much of that file the next run may keep */
    LAYOUT_BEST,
    LAYOUT_REPORT,
    LAYOUT_WORK,   /* products of prepare steps */
    LAYOUT_KEPT,   /* files that `keep` asks for */
    LAYOUT_FAILED, /* directories of failed tasks */
    LAYOUT_TRY,
    LAYOUT_GATHERED, /* the products of `gather` */
    LAYOUT_JOBS,     /* the script, the state and the logs of `submit` */
    LAYOUT_ENTRIES
} layout_entry_t;

const char *layout_name(layout_entry_t entry);
/* The caller frees the path. */
NEVER_NULL char *layout_path(const char *out_dir, layout_entry_t entry);

#endif
