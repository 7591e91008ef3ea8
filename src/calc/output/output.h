/* Reads a calculator's output as it streams by, keeping only what will be parsed. */
#ifndef TASKFARM_CALC_OUTPUT_OUTPUT_H
#define TASKFARM_CALC_OUTPUT_OUTPUT_H

#include "calc/output/pattern.h"
#include "data/result.h"
#include "project/project.h"

/* Set the first four, and zero the rest. */
typedef struct {
    const output_spec_t *spec;
    const char *name; /* for messages */
    const positions_t *positions;
    bool as_printed; /* a table's rows are not matched to the positions: see tree_curve_rows */

    buf_t encoded;     /* all that has come, if it has an `encoding` and cannot be read by lines */
    buf_t line;        /* what has come of the line being read */
    bool overlong;     /* that line has been cut */
    bool looks_binary; /* by its first piece; that then explains a failure */
    long lines;
    long lines_before; /* those that `skip` and `after` passed over */
    bool reading;      /* past `skip` and `after` */
    bool ended;        /* at `until` */

    buf_t kept;          /* the lines that will be parsed */
    bool overflow;       /* some of those did not fit */
    finding_t *findings; /* per pattern */
} output_t;

/* The pieces may end anywhere, even within a character. */
void output_feed(output_t *output, const char *data, size_t size);
int output_feed_file(output_t *output, const char *path, err_t *err);
/* Whether only the exit status counts, as it does without `output` and without a curve. */
bool output_is_ignored(const output_t *output);
/* After the last piece. It fails if `kept` is not all that the result needs. */
int output_end(output_t *output, err_t *err);
/* After that: the kept lines as a table, read with these settings. The caller destroys it. */
table_t *output_parse_table(const output_t *output, const output_spec_t *spec, err_t *err);
/* Ends it, and adds the values or the curve to `result`. */
int output_finish(output_t *output, result_t *result, err_t *err);
void output_clear(output_t *output);

#endif
