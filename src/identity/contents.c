#include "identity/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "store/ownership.h"
#include "util/dict.h"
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
    return streq(name, "__pycache__") || streq(name, ".git") || ownership_has_run(directory);
}

bool contents_include(const char *path, const written_files_t *skip) {
    if (is_temporary(path) || is_written_by_tasks(path, skip))
        return false;
    if (path_is_dir(path))
        return !changes_by_itself(path);
    return path_is_file(path);
}

file_id_t contents_file_id(const char *path) {
    file_id_t id = {""};
    struct stat st;
    if (stat(path, &st) == 0)
        snprintf(id.text, sizeof id.text, "%llx.%llx", (unsigned long long)st.st_dev,
                 (unsigned long long)st.st_ino);
    return id;
}

typedef struct {
    const written_files_t *skip;
    dict_t seen; /* directories */
    err_t *err;
} walk_t;

static bool is_link(const char *path) {
    struct stat st;
    return lstat(path, &st) == 0 && S_ISLNK(st.st_mode);
}

static int hash_entry(walk_t *walk, const char *path, int links, hash_t *hash);

/* Hashes each entry's name, with its NUL, followed by the entry's own hash. */
static int hash_directory(walk_t *walk, const char *path, int links, hash_t *hash) {
    strings_t names = {0};
    int rc = 0;
    if (dir_list(path, &names) < 0)
        rc = errf(walk->err, "cannot read %s: %s", path, strerror(errno));

    buf_t listing = {0};
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *child = path_join(path, names.items[i]);
        if (contents_include(child, walk->skip)) {
            hash_t child_hash = {0};
            rc = hash_entry(walk, child, links, &child_hash);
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

/* A loop is followed until the kernel refuses, after 40 links; stored hashes depend on that. With
 * several loops the ways to a directory multiply, so it is hashed once per number of links. */
static int hash_entry(walk_t *walk, const char *path, int links, hash_t *hash) {
    if (!path_is_dir(path))
        return hash_file(path, hash, walk->err);
    links += is_link(path);
    if (links <= 1)
        return hash_directory(walk, path, links, hash);

    char *key = xprintf("%s %d", contents_file_id(path).text, links);
    const hash_t *known = dict_find(&walk->seen, key);
    int rc = 0;
    if (known) {
        *hash = *known;
    } else {
        rc = hash_directory(walk, path, links, hash);
        *(hash_t *)dict_enter(&walk->seen, key, sizeof *hash) = *hash;
    }
    free(key);
    return rc;
}

int contents_hash(const char *path, const written_files_t *skip, hash_t *hash, err_t *err) {
    walk_t walk = {.skip = skip, .err = err};
    int rc = hash_entry(&walk, path, 0, hash);
    dict_clear(&walk.seen);
    return rc;
}

static uint64_t stamp_entry(walk_t *walk, const char *path);

/* A directory's own times are left out, since they change with the entries that do not count. */
static uint64_t stamp_directory(walk_t *walk, const char *path) {
    bool *visited = dict_enter(&walk->seen, contents_file_id(path).text, sizeof *visited);
    if (*visited)
        return 0;
    *visited = true;

    uint64_t stamp = 1;
    strings_t names = {0};
    dir_list(path, &names);
    for (int i = 0; i < names.count; i++) {
        char *child = path_join(path, names.items[i]);
        if (contents_include(child, walk->skip))
            stamp =
                hash_word(names.items[i], strlen(names.items[i]), stamp + stamp_entry(walk, child));
        free(child);
    }
    strings_free(&names);
    return stamp;
}

static uint64_t stamp_entry(walk_t *walk, const char *path) {
    /* Without the flag, NFS would answer from its cache. */
    struct statx st;
    if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &st) < 0)
        return 0;
    if (S_ISDIR(st.stx_mode))
        return stamp_directory(walk, path);
    int64_t facts[] = {(int64_t)st.stx_ino,  (int64_t)st.stx_size, st.stx_mtime.tv_sec,
                       st.stx_mtime.tv_nsec, st.stx_ctime.tv_sec,  st.stx_ctime.tv_nsec};
    return hash_word(facts, sizeof facts, 0);
}

uint64_t contents_stamp(const char *path, const written_files_t *skip) {
    walk_t walk = {.skip = skip};
    uint64_t stamp = stamp_entry(&walk, path);
    dict_clear(&walk.seen);
    return stamp;
}
