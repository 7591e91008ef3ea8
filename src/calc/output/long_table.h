/* A printout's entries for a table that is far longer than what the scans compare of it: in the
 * place of its lines, a vicinity for each way in which they read it. */
#ifndef TASKFARM_CALC_OUTPUT_LONG_TABLE_H
#define TASKFARM_CALC_OUTPUT_LONG_TABLE_H

#include "calc/output/printout.h"

/* The output has been fed all of a file that `scan` reads in this way. `crop` is as the scan has it
 * on rank 0, or NULL. Returns false, and adds nothing, if the lines are better kept.
 */
bool long_table_add(buf_t *printout, const project_t *project, const scan_t *scan,
                    const interval_t *crop, const reading_t *reading, output_t *output);

/* Whether the printout has all the rows that the scan needs. */
bool long_table_serves(const char *printout, const scan_t *scan, const reading_t *reading);
/* Gives the curve at some of its positions, as output_finish would. */
int long_table_read(const char *printout, const scan_t *scan, const reading_t *reading,
                    const positions_t *positions, result_t *result, err_t *err);

#endif
