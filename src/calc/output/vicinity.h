/* Those rows of a long table that lie near what some scans want of it, as numbers.
 *
 * They give the same curve as the whole table wherever enough of them surround a position. */
#ifndef TASKFARM_CALC_OUTPUT_VICINITY_H
#define TASKFARM_CALC_OUTPUT_VICINITY_H

#include "calc/output/match.h"
#include "util/buf.h"
#include "util/interval.h"

typedef struct {
    const positions_t *positions;
    const interval_t *range; /* unless NULL, all rows in it are wanted instead, as tree_crop does */
} want_t;

typedef struct {
    printed_curve_t curve;
    arena_t arena;
} vicinity_t;

/* Appends it as JSON, which is stored, and returns true; unless the rows would not be few. */
bool vicinity_write(const printed_curve_t *table, const want_t *wants, size_t count, buf_t *json);
/* Returns whether that JSON has all that is wanted. The caller clears the arena in any case. */
bool vicinity_read(vicinity_t *vicinity, const buf_t *json, want_t want);

#endif
