/* Private to the store: finding damage, and saving what is sound. */
#ifndef TASKFARM_STORE_SALVAGE_H
#define TASKFARM_STORE_SALVAGE_H

#include "store/database.h"

/* Whether SQLite finds fault with the file's structure. */
int salvage_check_pages(database_t *db, bool *damaged, err_t *err);
/* Whether any row fails its checksum; without `results_too`, any of the few that describe the
 * studies. The database must have the latest format. */
int salvage_check_rows(database_t *db, bool results_too, bool *damaged, err_t *err);

/* Makes a new database of the latest format at `path`, from all that is sound in a damaged one. */
int salvage_rebuild(database_t *damaged, const char *path, err_t *err);

#endif
