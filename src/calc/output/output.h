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
    buf_t line, kept;
    finding_t *matches; /* per pattern */
    long lines, lines_before;
    bool reading;  /* past `skip` and `after` */
    bool overlong; /* the line being read, or for a number the last one, was cut */
    bool overflow;
} output_t;

void output_feed(output_t *output, const char *data, size_t size);
int output_feed_file(output_t *output, const char *path, err_t *err);
/* Adds the values or the curve to `result`. */
int output_finish(output_t *output, result_t *result, err_t *err);
void output_clear(output_t *output);
/* Reads one JSON result. */
int output_json(const cJSON *json, const positions_t *positions, result_t *result, err_t *err);

#endif
