#include "util/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "util/files.h"

/* The bytes in an order that is the same on every processor. */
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

bool hash_is_zero(hash_t hash) {
    return hash_equal(hash, (hash_t){0});
}

hash_t hash_parse(const char *text) {
    enum { HEXADECIMAL = 16 };
    hash_t hash = {0};
    if (strspn(text, "0123456789abcdef") < 2 * sizeof hash.bytes)
        return hash;
    for (size_t i = 0; i < sizeof hash.bytes; i++)
        hash.bytes[i] =
            (unsigned char)strtol((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, HEXADECIMAL);
    return hash;
}

hash_text_t hash_text(hash_t hash) {
    static const char digits[] = "0123456789abcdef";
    hash_text_t out = {""};
    for (size_t i = 0; i < sizeof hash.bytes; i++) {
        out.text[2 * i] = digits[hash.bytes[i] >> 4];
        out.text[2 * i + 1] = digits[hash.bytes[i] & 0xf];
    }
    return out;
}

/* Returns -1 with errno set if it fails. */
static int hash_to_end(int fd, hash_t *hash) {
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return -1;
    XXH3_128bits_reset(state);

    char chunk[FILE_CHUNK_BYTES];
    ssize_t got = read(fd, chunk, sizeof chunk);
    while (got > 0) {
        XXH3_128bits_update(state, chunk, (size_t)got);
        got = read(fd, chunk, sizeof chunk);
    }

    *hash = canonical(XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return got < 0 ? -1 : 0;
}

int hash_file(const char *path, hash_t *hash, err_t *err) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    int rc = 0;
    if (fd < 0 || hash_to_end(fd, hash) < 0)
        rc = errf(err, "cannot read %s: %s", path, strerror(errno));
    fd_close(&fd);
    return rc;
}
