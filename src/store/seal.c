#include "store/seal.h"

#include <stdlib.h>
#include <unistd.h>

#include "store/layout.h"
#include "util/files.h"
#include "util/text.h"

static file_stamp_t stamp_of_store(const char *out_dir) {
    char *path = layout_path(out_dir, LAYOUT_STORE);
    file_stamp_t stamp = file_stamp(path);
    free(path);
    return stamp;
}

bool seal_holds(const char *out_dir) {
    char *path = layout_path(out_dir, LAYOUT_SEAL);
    file_stamp_t stamp = stamp_of_store(out_dir);
    buf_t sealed = {0};
    err_t ignored;
    bool holds = file_read(path, sizeof stamp.text, &sealed, &ignored) == 0 && sealed.len > 0 &&
                 streq(sealed.data, stamp.text);
    buf_free(&sealed);
    free(path);
    return holds;
}

void seal_set(const char *out_dir) {
    char *path = layout_path(out_dir, LAYOUT_SEAL);
    file_stamp_t stamp = stamp_of_store(out_dir);
    err_t ignored;
    file_replace(path, stamp.text, strlen(stamp.text), &ignored);
    free(path);
}

void seal_break(const char *out_dir) {
    char *path = layout_path(out_dir, LAYOUT_SEAL);
    unlink(path);
    free(path);
}
