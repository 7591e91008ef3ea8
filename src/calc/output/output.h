/* Reads a calculator's output as it streams by, keeping only what will be parsed. */
#ifndef TASKFARM_CALC_OUTPUT_OUTPUT_H
#define TASKFARM_CALC_OUTPUT_OUTPUT_H

#include "calc/output/pattern.h"
#include "data/result.h"
#include "project/project.h"

/* Set `spec`, `name` and `positions`, and zero the rest. */
typedef struct {
    const output_spec_t *spec;
    const char *name; /* for messages */
    const positions_t *positions;

    buf_t line;    /* what has come of the line being read */
    bool overlong; /* that line has been cut */
    long lines;
    long lines_before; /* those that `skip` and `after` passed over */
    bool reading;      /* past `skip` and `after` */

    buf_t kept;          /* the lines that will be parsed */
    bool overflow;       /* some of those did not fit */
    finding_t *findings; /* per pattern */
} output_t;

/* The pieces may end anywhere, even within a character. */
void output_feed(output_t *output, const char *data, size_t size);
int output_feed_file(output_t *output, const char *path, err_t *err);
/* Adds the values or the curve to `result`. */
int output_finish(output_t *output, result_t *result, err_t *err);
void output_clear(output_t *output);

#endif
