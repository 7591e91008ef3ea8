/* From a file's bytes to UTF-8 with \n line ends and no byte-order mark. */
#ifndef TASKFARM_UTIL_DECODE_H
#define TASKFARM_UTIL_DECODE_H

#include "util/buf.h"
#include "util/err.h"

/* A line on which, outside a # comment, something could not be kept. */
typedef struct {
    int line;
    bool nul; /* which has become a space; or else a bad byte, which has become '?' */
} flaw_t;

/* The caller clears it. */
typedef struct {
    buf_t text;
    const char *encoding;
    flaw_t *flaws;
    size_t flaw_count;
} decoded_t;

bool decode_is_known(const char *encoding);
/* UTF-16 by its mark or its zeros, else UTF-8 if that is marked or valid, else Windows-1252. */
const char *decode_usual_encoding(const char *data, size_t size);
/* The encoding is one that is known, or NULL for the usual one. */
decoded_t decode(const char *data, size_t size, const char *encoding);
void decoded_clear(decoded_t *decoded);

/* Fails with "NAME:LINE:" if a line from `first` to `last` has a flaw. The text's own lines are
 * counted on from `lines_before`. */
int decoded_check(const decoded_t *decoded, const char *name, int lines_before, int first, int last,
                  err_t *err);

#endif
