/* Private to comm: messages that wait their turn, oldest first. */
#ifndef TASKFARM_COMM_LETTERS_H
#define TASKFARM_COMM_LETTERS_H

#include "util/buf.h"

typedef struct letter {
    struct letter *next;
    buf_t bytes;
} letter_t;

/* Zeroed, it is empty. */
typedef struct {
    letter_t *first, *last;
} letters_t;

/* Takes the buffer's contents. */
void letters_push(letters_t *letters, buf_t *message);
/* Removes the oldest, which must exist. The caller frees it. */
buf_t letters_pop(letters_t *letters);
void letters_drop_first(letters_t *letters);
void letters_clear(letters_t *letters);

#endif
