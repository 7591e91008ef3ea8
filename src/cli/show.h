/* What taskfarm try shows of a task that has ended. All of it goes to standard output. */
#ifndef TASKFARM_CLI_SHOW_H
#define TASKFARM_CLI_SHOW_H

#include "data/result.h"
#include "tree/cut.h"

/* The last lines of a text under a title; nothing if it is empty or NULL. */
void show_tail(const char *title, const char *text);
/* The start and the end of a file, if it can be read. `role` is "input" or "output". */
void show_file(const char *role, const char *dir, const char *name);
/* The values and the first points that were read from a task of this slice of the scan. */
void show_reading(const result_t *result, const scan_t *scan, const slice_t *slice);
/* What the scan's calculator has to print, in words. */
void show_expectation(const scan_t *scan);

#endif
