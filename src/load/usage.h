/* What the templates of programs refer to, of the things that differ from task to task.
 *
 * That decides what a task's key holds, and in which form a calculator is told its positions.
 */
#ifndef TASKFARM_LOAD_USAGE_H
#define TASKFARM_LOAD_USAGE_H

#include "project/project.h"

/* Adds what one program's templates refer to. */
void usage_add_program(const program_t *program, usage_t *usage);
/* The same without the templates of its output. */
void usage_add_seen(const program_t *program, usage_t *usage);
/* What a scan's calculator and the prepare steps refer to. */
usage_t usage_of_scan(const project_t *project, const scan_t *scan);
/* Whether a template of a scan's calculator or of a prepare step holds the text. */
bool usage_mentions(const project_t *project, const scan_t *scan, const char *text);

#endif
