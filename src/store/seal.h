/* Private to the store: a note that the database was sound when a run closed it.
 *
 * While the file has not been written to since, the next run need not verify all of its pages and
 * results again. Damage that leaves the file's times alone, as from a failing disk, is still found
 * by whoever reads the row. That reader breaks the seal, and so the next run repairs the store.
 */
#ifndef TASKFARM_STORE_SEAL_H
#define TASKFARM_STORE_SEAL_H

#include <stdbool.h>

bool seal_holds(const char *out_dir);
/* Call it after the database has been closed. A seal that cannot be written only costs time. */
void seal_set(const char *out_dir);
void seal_break(const char *out_dir);

#endif
