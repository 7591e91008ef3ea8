#include "dispatch/observer.h"

#include <stdarg.h>

void observer_note(const observer_t *observer, note_t level, const char *format, ...) {
    err_t note;
    va_list args;
    va_start(args, format);
    vsnprintf(note.text, sizeof note.text, format, args);
    va_end(args);
    observer->note(observer->context, level, note.text);
}
