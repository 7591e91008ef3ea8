/* Makes the result of a program that has exited, from its exit status and its output. */
#ifndef TASKFARM_CALC_VERDICT_H
#define TASKFARM_CALC_VERDICT_H

#include "calc/config.h"
#include "calc/reader.h"

/* Zeroed, it is ready for verdict_begin. */
typedef struct {
    const program_t *program;
    reader_t own;
    /* The rest is for a printout, if one is wanted. */
    const project_t *project;
    bool keeps_printout;
    reader_t *wishes;
    int wish_count;
    buf_t start_of_stdout; /* all of it, unless it is too long to be kept whole */
} verdict_t;

/* Comes just before the program starts in `cwd`, to tell an old output file from a new one. */
int verdict_begin(verdict_t *verdict, const project_t *project, task_t *task, const char *cwd,
                  err_t *err);
/* Takes a piece of standard output. */
void verdict_feed(verdict_t *verdict, const char *data, size_t size);
/* Fills in the result, or fails it. `status` is from waitpid. */
task_end_t verdict_judge(verdict_t *verdict, const task_t *task, int status, result_t *result);
/* Makes it ready for the next task. */
void verdict_end(verdict_t *verdict);

#endif
