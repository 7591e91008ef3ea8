#include "identity/contents.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "store/layout.h"
#include "util/files.h"
#include "util/text.h"

/* Editors and NFS make and remove such files as they go. */
static bool is_temporary(const char *path) {
    static const char *const globs[] = {".*.sw?", "*~", ".#*", "#*#", ".nfs*"};
    for (int i = 0; i < COUNT_OF(globs); i++) {
        if (fnmatch(globs[i], path_base(path), 0) == 0)
            return true;
    }
    return false;
}

static bool is_written_by_tasks(const char *path, const written_files_t *written) {
    if (written->count == 0 || !starts_with(path, written->base))
        return false;
    const char *below = path + strlen(written->base);
    if (*below != '/')
        return false;
    below++;
    if (starts_with(below, "./"))
        below += strlen("./");

    for (int i = 0; i < written->count; i++) {
        if (fnmatch(written->globs[i], below, 0) == 0)
            return true;
    }
    return false;
}

static bool changes_by_itself(const char *directory) {
    const char *name = path_base(directory);
    if (streq(name, "__pycache__") || streq(name, ".git"))
        return true;

    char *store = layout_path(directory, LAYOUT_STORE);
    bool is_output_directory = path_exists(store);
    free(store);
    return is_output_directory;
}

/* Whether an entry of a directory is a part of that directory's contents. */
static bool counts(const char *path, const written_files_t *skip) {
    if (is_temporary(path) || is_written_by_tasks(path, skip))
        return false;
    if (path_is_dir(path))
        return !changes_by_itself(path);
    return path_is_file(path);
}

/* Hashes each entry's name, with its NUL, followed by the entry's own hash. */
static int hash_directory(const char *path, const written_files_t *skip, hash_t *hash, err_t *err) {
    strings_t names = {0};
    int rc = 0;
    if (dir_list(path, &names) < 0)
        rc = errf(err, "cannot read %s: %s", path, strerror(errno));

    buf_t listing = {0};
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *child = path_join(path, names.items[i]);
        if (counts(child, skip)) {
            hash_t child_hash = {0};
            rc = contents_hash(child, skip, &child_hash, err);
            buf_add(&listing, names.items[i], strlen(names.items[i]) + 1);
            buf_add(&listing, &child_hash, sizeof child_hash);
        }
        free(child);
    }
    *hash = hash_bytes(buf_text(&listing), listing.len);

    buf_free(&listing);
    strings_free(&names);
    return rc;
}

int contents_hash(const char *path, const written_files_t *skip, hash_t *hash, err_t *err) {
    if (path_is_dir(path))
        return hash_directory(path, skip, hash, err);
    return hash_file(path, hash, err);
}

uint64_t contents_stamp(const char *path, const written_files_t *skip, bool *directory) {
    struct stat st = {0};
    *directory = stat(path, &st) == 0 && S_ISDIR(st.st_mode);
    int64_t facts[] = {(int64_t)st.st_ino, st.st_size, st.st_mtim.tv_sec, st.st_mtim.tv_nsec};
    uint64_t stamp = hash_word(facts, sizeof facts, 0);
    if (!*directory)
        return stamp;

    strings_t names = {0};
    dir_list(path, &names);
    for (int i = 0; i < names.count; i++) {
        char *child = path_join(path, names.items[i]);
        uint64_t child_stamp = 0;
        bool child_is_directory;
        if (counts(child, skip))
            child_stamp = contents_stamp(child, skip, &child_is_directory);
        stamp = hash_word(&stamp, sizeof stamp, child_stamp);
        free(child);
    }
    strings_free(&names);
    return stamp;
}
