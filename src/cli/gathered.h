/* The directory gathered/: the products of `gather`, and in .made what they were made from.
 *
 * Users work in this directory. A file goes only if it is still as a step made it, and only when
 * all steps have succeeded again. */
#ifndef TASKFARM_CLI_GATHERED_H
#define TASKFARM_CLI_GATHERED_H

#include "util/buf.h"
#include "util/err.h"
#include "util/hash.h"

/* Zeroed, it says that nothing has been gathered. The lists are those of identity/reads.h. */
typedef struct {
    long study;
    hash_t inputs;   /* the results and the settings that the steps were given */
    strings_t reads; /* a list for each step */
    buf_t products;  /* a list of the files */
} gathered_t;

/* The caller frees the path. */
char *gathered_path(const char *out_dir, const char *name);

gathered_t gathered_read(const char *out_dir);
void gathered_clear(gathered_t *gathered);

typedef struct {
    long present, missing;
} product_count_t;
/* `edited`, unless it is NULL, gets the paths of the products whose contents have changed. */
product_count_t gathered_inspect(const char *out_dir, const gathered_t *gathered,
                                 strings_t *edited);

/* Moves all that is in `from` into the place of the `last` products, lists it in `now`, and writes
 * that down. A file of the user's that is in the way gets another name, and a warning says so. */
int gathered_publish(const char *out_dir, const char *from, const gathered_t *last, gathered_t *now,
                     strings_t *warnings, err_t *err);

#endif
