/* Where a run speaks: the terminal or batch log, with its progress, and taskfarm.log. */
#ifndef TASKFARM_CLI_CONSOLE_H
#define TASKFARM_CLI_CONSOLE_H

#include "cli/cli.h"

typedef struct {
    const options_t *options;
    FILE *log;
    bool terminal, bar_shown;
    double next_line; /* the run's age at which progress is printed again */
    long details;     /* notes of NOTE_DETAIL so far */
} console_t;

console_t console_make(const options_t *options);
void console_open_log(console_t *console, const char *out_dir);
void console_close(console_t *console);

void console_note(console_t *console, note_t level, const char *text);
/* Notes lines that end in a newline, if there are any, and empties the buffer. */
void console_note_lines(console_t *console, note_t level, buf_t *lines);
void console_progress(console_t *console, const cJSON *status);

#endif
