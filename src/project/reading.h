/* How one task's output is read: the settings of `output`, with their templates filled in. */
#ifndef TASKFARM_PROJECT_READING_H
#define TASKFARM_PROJECT_READING_H

#include "project/project.h"

/* It must not be copied. */
typedef struct {
    output_spec_t spec;
    const char *file; /* NULL for standard output */
    arena_t arena;
} reading_t;

/* The caller clears the reading, also after a failure. */
int reading_render(reading_t *reading, const output_spec_t *spec, lookup_fn *lookup, void *context,
                   err_t *err);
void reading_clear(reading_t *reading);
/* Gives a column the header, or the number, that a template stands for. */
int reading_render_column(const template_t *template, lookup_fn *lookup, void *context,
                          arena_t *arena, column_t *column, err_t *err);

/* Appends all that decides which lines of a file are read. It is hashed, so it must not change. */
void reading_describe_lines(const reading_t *reading, buf_t *out);
/* The same for all that decides the result. */
void reading_describe(const reading_t *reading, buf_t *out);

#endif
