/* Locations in the user's files, and errors that point at them. */
#ifndef TASKFARM_LANG_LOCATION_H
#define TASKFARM_LANG_LOCATION_H

#include "util/err.h"

typedef struct {
    const char *name, *text;
    int lines_before; /* in the file, if the text is only a part of it */
} document_t;

typedef struct {
    const document_t *document;
    int line, column; /* from 1, in characters */
    /* In a YAML scalar, escapes and folding part the text from its source. A place in it is then so
     * many characters, white space aside, beyond the line and the column. */
    char quote; /* the scalar's, a space if it has none; 0 if the text is its own source */
    int ahead;
} location_t;

/* Writes "file:line:column: message", the line itself, and a caret under the column. */
void location_error(location_t location, err_t *err, const char *format, ...) PRINTF_LIKE(3, 4);
/* The same as an expression that gives -1, like errf. */
#define location_fail(...) (location_error(__VA_ARGS__), -1)
/* The location that lies `length` bytes of `text` further on. */
location_t location_advance(location_t location, const char *text, size_t length);

#endif
