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

hash_t hash_bytes(const void *data, size_t size) {
    return canonical(XXH3_128bits(data, size));
}

uint64_t hash_word(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

bool hash_equal(hash_t a, hash_t b) {
    return memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}

hash_text_t hash_text(hash_t hash) {
    hash_text_t out;
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        snprintf(out.text + 2 * i, 3, "%02x", hash.bytes[i]);
    return out;
}

int hash_file(const char *path, hash_t *hash, err_t *err) {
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
