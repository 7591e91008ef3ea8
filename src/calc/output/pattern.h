/* Named values that regular expressions pick from a calculator's output. */
#ifndef TASKFARM_CALC_OUTPUT_PATTERN_H
#define TASKFARM_CALC_OUTPUT_PATTERN_H

#include "project/project.h"

/* A pattern's last match so far. Zeroed, there is none. */
typedef struct {
    buf_t text;
    buf_t whole; /* the number of which `text` is only a part; else empty */
} finding_t;

/* A line that would match if NaN or ***** were a number matches with that word, so that an earlier
 * iteration's value cannot stand in for it. */
void pattern_scan(const pattern_t *pattern, const char *line, finding_t *match);
void finding_clear(finding_t *match);

#endif
