#include "comm/letters.h"

#include <stdlib.h>

void letters_push(letters_t *letters, buf_t *message) {
    letter_t *letter = xcalloc(1, sizeof *letter);
    letter->bytes = *message;
    *message = (buf_t){0};
    if (letters->first)
        letters->last->next = letter;
    else
        letters->first = letter;
    letters->last = letter;
}

buf_t letters_pop(letters_t *letters) {
    letter_t *letter = letters->first;
    buf_t bytes = letter->bytes;
    letters->first = letter->next;
    free(letter);
    return bytes;
}

void letters_drop_first(letters_t *letters) {
    buf_t bytes = letters_pop(letters);
    buf_free(&bytes);
}

void letters_clear(letters_t *letters) {
    while (letters->first)
        letters_drop_first(letters);
}
