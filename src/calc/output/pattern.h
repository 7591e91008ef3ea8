/* Named values that regular expressions pick from a calculator's output.
 *
 * Two slips would give a wrong number without a word, and are looked for. A loose pattern such as
 * E.*([0-9.]+) takes only the end of a number. And where the last iteration printed NaN, the last
 * match would be an earlier iteration's value.
 */
#ifndef TASKFARM_CALC_OUTPUT_PATTERN_H
#define TASKFARM_CALC_OUTPUT_PATTERN_H

#include "project/project.h"

/* A pattern's last match so far. Zeroed, there is none. */
typedef struct {
    buf_t text;
    buf_t whole; /* the number of which `text` is only a part; else empty */
} finding_t;

/* Replaces the finding if the line matches. A line that would match if its NaN or ***** were a
 * number matches with that word. */
void pattern_scan(const pattern_t *pattern, const char *line, finding_t *finding);
void pattern_clear_finding(finding_t *finding);

#endif
