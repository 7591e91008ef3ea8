#include "util/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "util/files.h"

static hash_t canonical(XXH128_hash_t value) {
    XXH128_canonical_t bytes;
    hash_t hash;
    XXH128_canonicalFromHash(&bytes, value);
    memcpy(hash.bytes, bytes.digest, sizeof hash.bytes);
    return hash;
}

hash_t hash_bytes(const void *data, size_t size) { return canonical(XXH3_128bits(data, size)); }

uint64_t hash_word(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

bool hash_equal(hash_t a, hash_t b) { return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0; }

hash_text_t hash_text(hash_t hash) {
    hash_text_t out;
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        snprintf(out.text + 2 * i, 3, "%02x", hash.bytes[i]);
    return out;
}

static int hash_file(const char *path, hash_t *hash, err_t *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    XXH3_state_t *state = fd < 0 ? NULL : XXH3_createState();
    ssize_t n = -1;
    if (state) {
        char chunk[65536];
        XXH3_128bits_reset(state);
        while ((n = read(fd, chunk, sizeof chunk)) > 0)
            XXH3_128bits_update(state, chunk, (size_t)n);
        *hash = canonical(XXH3_128bits_digest(state));
        XXH3_freeState(state);
    }
    int rc = n < 0 ? errf(err, "cannot read %s: %s", path, strerror(errno)) : 0;
    fd_close(&fd);
    return rc;
}

static bool counts(const char *path, const hash_skip_t *skip) {
    static const char *const passing[] = {".*.sw?", "*~", ".#*", "#*#", ".nfs*"}; /* of editors and NFS */
    for (int i = 0; i < COUNT_OF(passing); i++)
        if (fnmatch(passing[i], path_base(path), 0) == 0)
            return false;
    size_t base = skip->count ? strlen(skip->base) : 0;
    for (int i = 0; i < skip->count && strncmp(path, skip->base, base) == 0 && path[base] == '/'; i++)
        if (fnmatch(skip->globs[i], path + base + (strncmp(path + base, "/./", 3) == 0 ? 3 : 1), 0) == 0)
            return false;
    if (!path_is_dir(path))
        return path_is_file(path);
    const char *name = path_base(path);
    char *store = path_join(path, "results.sqlite");
    bool changes_itself = strcmp(name, "__pycache__") == 0 || strcmp(name, ".git") == 0 || path_exists(store);
    free(store);
    return !changes_itself;
}

int hash_path(const char *path, const hash_skip_t *skip, hash_t *hash, err_t *err) {
    if (!path_is_dir(path))
        return hash_file(path, hash, err);
    strings_t names = {0};
    buf_t listing = {0};
    int rc = dir_list(path, &names) < 0 ? errf(err, "cannot read %s: %s", path, strerror(errno)) : 0;
    for (int i = 0; rc == 0 && i < names.count; i++) {
        char *child = path_join(path, names.items[i]);
        if (counts(child, skip)) {
            rc = hash_path(child, skip, hash, err);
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

uint64_t hash_stamp(const char *path, const hash_skip_t *skip, bool *directory) {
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
        stamp = hash_word(&stamp, sizeof stamp, counts(child, skip) ? hash_stamp(child, skip, &below) : 0);
        free(child);
    }
    strings_free(&names);
    return stamp;
}
