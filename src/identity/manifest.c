#include "identity/manifest.h"

void manifest_add(manifest_t *m, hash_t hash, const char *kind, const char *name) {
    buf_printf(&m->text, "%s %s%s", hash_text(hash).text, kind, *name ? " " : "");
    for (; *name; name++)
        buf_putc(&m->text, (char)(*name == '\n' ? ' ' : *name));
    buf_putc(&m->text, '\n');
}
