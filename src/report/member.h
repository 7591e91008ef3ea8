/* Walks the members of a flat JSON object that this program printed. Listings and figures do so for
 * every model of a study, which parsing would make slow. */
#ifndef TASKFARM_REPORT_MEMBER_H
#define TASKFARM_REPORT_MEMBER_H

#include "util/buf.h"

/* Start with `next` at the object. The name and the value are raw JSON that points into it, without
 * a final NUL; the name is without its quotes. */
typedef struct {
    const char *next, *name, *value;
    size_t name_size, value_size;
} member_t;

/* Moves to the next member; false if there is none. */
bool member_next(member_t *member);
/* `name` is raw JSON without its quotes. */
bool member_is_named(const member_t *member, const char *name);
/* Appends the text of a raw JSON string, given with its quotes. */
void member_unquote(const char *json, size_t size, buf_t *out);

#endif
