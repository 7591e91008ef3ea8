/* What a calculation printed, kept so that any scan can read it without another run.
 *
 * A small file is kept whole. Of a larger one there is an excerpt for each way in which it was to
 * be read: the lines that are parsed, or the values that patterns found; long_table.h may have
 * less. Each entry is a line of a hash, the number of lines passed over, and the text with %XX for
 * each byte that is not plain ASCII. Printouts are stored, so that form must not change. */
#ifndef TASKFARM_CALC_OUTPUT_PRINTOUT_H
#define TASKFARM_CALC_OUTPUT_PRINTOUT_H

#include "calc/output/output.h"
#include "project/reading.h"

enum { PRINTOUT_WHOLE_BYTES = 64 << 10 };

/* Starts one that has no entries. */
void printout_begin(buf_t *printout);
/* Whether it has all that this reading needs. */
bool printout_has(const char *printout, const reading_t *reading);
void printout_add_whole(buf_t *printout, const reading_t *reading, const buf_t *contents);
/* The output has been fed all of the file. Nothing is added if it lacks what is looked for. */
void printout_add_excerpt(buf_t *printout, const reading_t *reading, output_t *output);

/* Entries of another kind, by a hash of the caller's. The second appends to `text`. */
void printout_add_entry(buf_t *printout, hash_text_t key, const buf_t *text);
bool printout_get_entry(const char *printout, hash_text_t key, buf_t *text);

/* Notes the hash of a file that `keep` has taken, so that it can be read in place of a run for as
 * long as nobody edits it. `name` is the one that it had in the task's directory. */
void printout_add_kept(buf_t *printout, const char *name, const char *path);
bool printout_find_kept(const char *printout, const char *name, hash_t *hash);

/* Reads it as the calculator's own output would be. `output` is set up, but has not been fed. */
int printout_read(const char *printout, const reading_t *reading, output_t *output,
                  result_t *result, err_t *err);

#endif
