/* The files under examples/, which build-aux/embed builds into the program. */
#ifndef TASKFARM_CLI_EXAMPLES_H
#define TASKFARM_CLI_EXAMPLES_H

#include <stddef.h>

typedef struct {
    const char *path;          /* EXAMPLE/FILE */
    const unsigned char *data; /* followed by a NUL */
    size_t size;
} example_file_t;

/* The list ends with a NULL path. */
extern const example_file_t example_files[];

#endif
