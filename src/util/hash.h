/* 128-bit content hashes (XXH3). They are stored, so their values must never change. */
#ifndef TASKFARM_UTIL_HASH_H
#define TASKFARM_UTIL_HASH_H

#include <stdint.h>

#include "util/buf.h"
#include "util/err.h"

typedef struct {
    unsigned char bytes[16];
} hash_t;

typedef struct {
    char text[33];
} hash_text_t;

hash_t hash_bytes(const void *data, size_t size);
uint64_t hash_word(const void *data, size_t size, uint64_t seed);
bool hash_equal(hash_t a, hash_t b);
hash_text_t hash_text(hash_t hash);

/* Entries of a directory that do not count: globs for paths below `base`. */
typedef struct {
    const char *base, **globs;
    int count;
} hash_skip_t;

/* Hashes a file's contents, or the names and contents below a directory. Python's bytecode caches,
 * Git's data, the passing files of editors and NFS, and taskfarm's output directories change by
 * themselves and are left out. */
int hash_path(const char *path, const hash_skip_t *skip, hash_t *hash, err_t *err);
/* A number that changes when what hash_path reads is written to, and that reads no contents. */
uint64_t hash_stamp(const char *path, const hash_skip_t *skip, bool *directory);

#endif
