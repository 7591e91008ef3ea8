#include "identity/contents.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "store/layout.h"
#include "util/files.h"

static bool counts(const char *path, const written_files_t *skip) {
    static const char *const passing[] = {".*.sw?", "*~", ".#*", "#*#",
                                          ".nfs*"}; /* of editors and NFS */
    for (int i = 0; i < COUNT_OF(passing); i++)
        if (fnmatch(passing[i], path_base(path), 0) == 0)
            return false;
    size_t base = skip->count ? strlen(skip->base) : 0;
    for (int i = 0; i < skip->count && strncmp(path, skip->base, base) == 0 && path[base] == '/';
         i++)
        if (fnmatch(skip->globs[i], path + base + (strncmp(path + base, "/./", 3) == 0 ? 3 : 1),
                    0) == 0)
            return false;
    if (!path_is_dir(path))
        return path_is_file(path);
    const char *name = path_base(path);
    char *store = layout_path(path, LAYOUT_STORE);
    bool changes_itself =
        strcmp(name, "__pycache__") == 0 || strcmp(name, ".git") == 0 || path_exists(store);
    free(store);
    return !changes_itself;
}

int contents_hash(const char *path, const written_files_t *skip, hash_t *hash, err_t *err) {
    if (!path_is_dir(path))
        return hash_file(path, hash, err);
    strings_t names = {0};
    buf_t listing = {0};
    int rc =
        dir_list(path, &names) < 0 ? errf(err, "cannot read %s: %s", path, strerror(errno)) : 0;
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *child = path_join(path, names.items[i]);
        if (counts(child, skip)) {
            rc = contents_hash(child, skip, hash, err);
            buf_add(&listing, names.items[i], strlen(names.items[i]) + 1);
            buf_add(&listing, hash, sizeof *hash);
        }
        free(child);
    }
    *hash = hash_bytes(buf_text(&listing), listing.len);
    buf_free(&listing);
    strings_free(&names);
    return rc;
}

uint64_t contents_stamp(const char *path, const written_files_t *skip, bool *directory) {
    struct stat st = {0};
    strings_t names = {0};
    bool below;
    *directory = stat(path, &st) == 0 && S_ISDIR(st.st_mode);
    int64_t facts[] = {(int64_t)st.st_ino, st.st_size, st.st_mtim.tv_sec, st.st_mtim.tv_nsec};
    uint64_t stamp = hash_word(facts, sizeof facts, 0);
    if (*directory)
        dir_list(path, &names);
    for (int i = 0; i < names.count; i++) {
        char *child = path_join(path, names.items[i]);
        stamp = hash_word(&stamp, sizeof stamp,
                          counts(child, skip) ? contents_stamp(child, skip, &below) : 0);
        free(child);
    }
    strings_free(&names);
    return stamp;
}
