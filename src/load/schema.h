/* The keys of keys.h as a JSON Schema, of draft 7, which editors know best. */
#ifndef TASKFARM_LOAD_SCHEMA_H
#define TASKFARM_LOAD_SCHEMA_H

#include "util/buf.h"

void schema_write(buf_t *out);

#endif
