/* Private to the store: its formats, and the way from each to the next.
 *
 * A format is the SQL that makes it out of the one before, so a new store is made as an old one is
 * migrated. That SQL never changes once it has been released. A new format is a new item in
 * schema.c, with its tables in tables.h and a half-done store of the last under tests/fixtures.
 */
#ifndef TASKFARM_STORE_SCHEMA_H
#define TASKFARM_STORE_SCHEMA_H

#include "store/database.h"

/* The first four bytes of "tfrm", in the database's header. */
enum { SCHEMA_APPLICATION_ID = 0x7466726d };

/* An empty database has this format. */
enum { SCHEMA_EMPTY = 0 };

long schema_latest(void);
/* Fails if the database is another program's, or a newer taskfarm's. */
int schema_format(database_t *db, long *format, err_t *err);
/* In one transaction, so that a kill at any point leaves the old format or the new one. */
int schema_migrate(database_t *db, long from, long to, err_t *err);

#endif
