/* Tells the farm's troubles from the calculator's failures. A full disk, or a lack of descriptors,
 * processes or memory, says nothing about a model, and so must not be stored as its failure. */
#ifndef TASKFARM_CALC_TROUBLE_H
#define TASKFARM_CALC_TROUBLE_H

#include "data/result.h"

/* Whether a message of our own tells of such a trouble. */
bool trouble_in_message(const char *message);
/* Whether a program that has failed blames a full disk or a failed fork, on standard error. If so,
 * that becomes the result's error. */
bool trouble_in_log(result_t *result);
/* Warns if a shell has said on standard error that a program is missing. A pipeline succeeds all
 * the same. */
void trouble_note_missing_program(result_t *result);
/* Whether the disk of that directory is full. If so, that becomes the result's error. */
bool trouble_on_disk(const char *dir, result_t *result);

#endif
